//! Getters, integer handles, bulk operations, streams, errors and the life cycle of components.

use std::assert_matches;
use std::error::Error;
use std::io::{self, Read};

use phalanx::glam::{Affine3A, Quat, Vec2, Vec3};
use phalanx::gltf::{ErrorKind, Loader, SaveError, Saver};
use phalanx::{
    Alpha, Billboard, Blend, Color, Dof, Emitter, Filter, Image, Inherit, Light, Lod, LoopMode, Material, Mesh, Node,
    NodeId, PathSegment, Playback, Scene, SceneError, Shape, ShapeGeometry, Sky, Space, Sprite, Switch, Tags, Terrain,
    TerrainError, Texture, Topology, Transform, Wrap, tracks,
};
use serde_json::json;
use tempfile::TempDir;

use crate::files::write;
use crate::fixture::{RenderFixture, at};
use crate::gltf_files::{triangle, triangle_bytes, with};

type TestResult = Result<(), Box<dyn Error>>;

const RED: Color = Color::linear(1.0, 0.0, 0.0);
const BLUE: Color = Color::linear(0.0, 0.0, 1.0);

fn create_image() -> Image {
    Image::new([4, 2], (0..32).map(|byte| byte * 8).collect()).unwrap()
}

fn create_transforms(count: usize) -> Vec<Transform> {
    let create = |index: usize| Transform {
        position: Vec3::new(index as f32, 1.0, 2.0),
        rotation: Quat::from_rotation_y(index as f32),
        ..Transform::IDENTITY
    };
    (0..count).map(create).collect()
}

#[test]
fn emitter_getters_return_what_was_set() -> TestResult {
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(Mesh::cube());
    let emitter = Emitter::new().rate(1.0).radius(2.0).spread(3.0).drag(4.0).burst(0.5, 7).lifetime(5.0..=6.0);
    let emitter = emitter.velocity(Vec3::X).gravity(Vec3::NEG_Y).sizes([0.1, 0.2]).colors([RED, BLUE]);
    let node = scene.spawn(scene.root(), Node::emitter(emitter.space(Space::Local).additive().mesh(mesh).seed(9)))?;

    let emitter: Emitter = scene.get(node)?;
    assert_eq!([emitter.get_rate(), emitter.get_radius(), emitter.get_spread(), emitter.get_drag()], [1., 2., 3., 4.]);
    assert_eq!((emitter.bursts(), emitter.get_lifetime()), (&[(0.5, 7)][..], 5.0..=6.0));
    assert_eq!([emitter.get_velocity(), emitter.get_gravity()], [Vec3::X, Vec3::NEG_Y]);
    assert_eq!((emitter.get_sizes(), emitter.get_colors()), (&[0.1, 0.2][..], &[RED, BLUE][..]));
    assert_eq!((emitter.get_space(), emitter.is_additive()), (Space::Local, true));
    assert_eq!((emitter.get_mesh(), emitter.get_seed()), (Some(mesh), Some(9)));
    Ok(())
}

#[test]
fn material_and_texture_getters_return_what_was_set() {
    let texture = Texture::new(create_image()).wrap(Wrap::Clamp, Wrap::Mirror).filter(Filter::Nearest);
    let texture = texture.shrink(Filter::Smooth, None).second_uvs().transform([1.0, 2.0], 3.0, [4.0, 5.0]);
    assert_eq!(**texture.image(), create_image());
    assert_eq!((texture.get_wrap(), texture.get_filter()), ([Wrap::Clamp, Wrap::Mirror], Filter::Nearest));
    assert_eq!((texture.get_shrink(), texture.uv_set()), ((Filter::Smooth, None), 1));
    assert_eq!((texture.offset(), texture.rotation(), texture.scale()), (Vec2::new(1., 2.), 3., Vec2::new(4., 5.)));

    let tagged = |tag: f32| texture.clone().transform(Vec2::ZERO, tag, Vec2::ONE);
    let material = Material::pbr(RED, 0.1, 0.2).emissive(BLUE).specular(RED, 0.3).sheen(BLUE, 0.4);
    let material = material.texture(tagged(1.0)).metallic_roughness_texture(tagged(2.0)).emissive_texture(tagged(3.0));
    let material = material.normal_texture(tagged(4.0), 0.5).occlusion_texture(tagged(5.0), 0.6).alpha(Alpha::Add);
    assert_eq!([material.color(), material.get_emissive()], [RED, BLUE]);
    assert_eq!([material.get_specular(), material.get_sheen()], [(RED, 0.3), (BLUE, 0.4)]);
    assert_eq!([material.metallic(), material.roughness()], [0.1, 0.2]);
    assert_eq!([material.normal_scale(), material.occlusion_strength()], [0.5, 0.6]);
    let textures = [
        material.get_texture(),
        material.get_metallic_roughness_texture(),
        material.get_emissive_texture(),
        material.get_normal_texture(),
        material.get_occlusion_texture(),
    ];
    assert_eq!(textures.map(|texture| texture.unwrap().rotation()), [1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_eq!((material.get_alpha(), material.is_double_sided()), (Some(Alpha::Add), false));
    let models = [Material::unlit(RED), Material::lit(RED), material].map(|it| (it.is_lit(), it.is_pbr()));
    assert_eq!(models, [(false, false), (true, false), (true, true)]);
}

#[test]
fn lod_dof_sky_and_playback_getters_return_what_was_set() {
    let lod = Lod::new(12.0, [0.2, 0.02]);
    assert_eq!((lod.size(), lod.thresholds()), (12.0, &[0.2, 0.02][..]));
    let dof = Dof::new().pitch(-1.0..=2.0).yaw(-3.0..=4.0).slide(Vec3::ZERO, Vec3::Y);
    assert_eq!([dof.get_pitch(), dof.get_yaw(), dof.get_roll()], [-1.0..=2.0, -3.0..=4.0, 0.0..=0.0]);
    assert_eq!(dof.get_slide(), [Vec3::ZERO, Vec3::Y]);
    let sky = Sky::new(RED, BLUE, Color::BLACK).clouds(Color::WHITE, 1.0, 2.0).haze(3.0);
    assert_eq!([sky.zenith(), sky.horizon(), sky.ground()], [RED, BLUE, Color::BLACK]);
    assert_eq!(sky.get_clouds().map(|clouds| (clouds.altitude, clouds.size)), Some((1.0, 2.0)));
    assert_eq!(sky.get_haze(), Some(3.0));
    let playback = Playback::ping_pong().speed(2.0).at(3.0).weight(0.5).fade(0.25);
    assert_eq!((playback.loop_mode(), playback.start_time()), (LoopMode::PingPong, Some(3.0)));
    assert_eq!([playback.get_speed(), playback.get_weight(), playback.get_fade()], [2.0, 0.5, 0.25]);
}

#[test]
fn sprite_and_shape_getters_return_what_was_set() {
    let sprite = Sprite::new(create_image()).cell([1, 0], [1, 2]).centered().flip(true, false).looping(3, 12.0);
    assert_eq!(**sprite.picture().image().unwrap(), create_image());
    assert_eq!((sprite.get_cell(), sprite.get_anchor()), (([1, 0], [1, 2]), Vec2::splat(0.5)));
    assert_eq!((sprite.get_flip(), sprite.get_repeat(), sprite.get_filter()), ([true, false], None, Filter::Smooth));
    assert_eq!((sprite.frame_count(), sprite.frame_rate(), sprite.is_looping()), (3, Some(12.0), true));

    let circle = Shape::circle(2.0).fill(RED).outline(3.0, BLUE);
    assert_eq!((circle.get_fill(), circle.get_outline()), (Some(RED), (3.0, BLUE)));
    assert_matches!(circle.geometry(), ShapeGeometry::Rounded { radius: 2.0, .. });
    let segments = [PathSegment::Move(Vec2::X), PathSegment::Line(Vec2::Y)];
    let line = Shape::line([Vec2::X, Vec2::Y], 1.0);
    assert_matches!(line.geometry(), ShapeGeometry::Path(path) if path.segments() == segments);
}

#[test]
fn mesh_parts_return_their_vertices_and_materials() -> TestResult {
    let positions = [Vec3::ZERO, Vec3::X, Vec3::Y];
    let uvs = [Vec2::ZERO, Vec2::X, Vec2::Y];
    let triangle = Mesh::builder(positions).normals([Vec3::Z * 2.0; 3]).colors([RED, BLUE, RED]).uvs(uvs);
    let line = Mesh::builder([Vec3::ZERO, Vec3::Z]).topology(Topology::Lines).build()?;
    let mesh = triangle.indices([2, 0, 1]).build()?.join(line.material(Material::unlit(BLUE.with_alpha(0.5))));

    let [triangle, line] = mesh.parts().collect::<Vec<_>>()[..] else { panic!("expected two parts") };
    assert!(triangle.positions().eq(positions));
    assert!(triangle.normals().unwrap().eq([Vec3::Z; 3]));
    assert!(triangle.colors().eq([RED, BLUE, RED]));
    assert!(triangle.uvs().eq(uvs) && triangle.second_uvs().eq([Vec2::ZERO; 3]));
    assert_eq!((triangle.indices(), triangle.topology()), (&[2, 0, 1][..], Topology::Triangles));
    assert!(line.normals().is_none() && !line.material().is_lit());
    assert_eq!([triangle.alpha(), line.alpha()], [Alpha::Opaque, Alpha::Blend]);
    Ok(())
}

#[test]
fn node_bits_round_trip_and_reject_stale_foreign_and_unissued_handles() -> TestResult {
    let mut scene = Scene::new();
    let node = scene.spawn(scene.root(), Node::group())?;
    let bits = node.to_bits();
    assert_eq!((scene.node_from_bits(bits)?, bits as u32 as usize), (node, node.index()));
    assert_matches!(scene.node_from_bits(0), Err(SceneError::Invalid(_)));
    for _ in 0..100 {
        let mut other = Scene::new();
        other.spawn(other.root(), Node::group())?;
        assert_matches!(other.node_from_bits(bits), Err(SceneError::Invalid(error)) if error.parameter() == "bits");
    }

    scene.remove(node)?;
    let next_generation = bits.wrapping_add(1 << 32);
    assert_matches!(scene.node_from_bits(next_generation), Err(SceneError::Invalid(_)));
    let successor = scene.spawn(scene.root(), Node::group())?;
    assert_eq!(scene.node_from_bits(next_generation)?, successor);
    assert_eq!(scene.node_from_bits(bits), Err(SceneError::Removed(node)));
    Ok(())
}

#[test]
fn bulk_operations_match_the_loop() -> TestResult {
    // Enough for the parallel path.
    let mut transforms = create_transforms(70_000);
    transforms[5].rotation = Quat::from_xyzw(0.0, 2.0, 0.0, 0.0);
    let mut scene = Scene::new();
    let template = Node::mesh(scene.add_mesh(Mesh::cube())).name("cube").tint(RED).tags(Tags(2)).at(Vec3::ONE);
    let parent = scene.spawn(scene.root(), Node::group().at(Vec3::Z))?;
    let nodes = scene.spawn_many(parent, &template, &transforms)?;
    assert!(scene.children(parent)?.eq(nodes.iter().copied()));
    let colors: Vec<_> = (0..nodes.len()).map(|index| RED.lerp(BLUE, index as f32 / 1e5)).collect();
    scene.set_colors(&nodes, &colors)?;

    let mut stale_worlds = vec![Affine3A::ZERO; nodes.len()];
    let mut worlds = stale_worlds.clone();
    scene.read_worlds(&nodes, &mut stale_worlds)?;
    scene.update();
    scene.read_worlds(&nodes, &mut worlds)?;
    assert!(worlds == stale_worlds);
    for (index, &node) in nodes.iter().enumerate() {
        let expected = scene.spawn(parent, template.clone().transform(transforms[index]))?;
        assert_eq!((worlds[index], scene.color(node)?), (scene.world(expected)?, colors[index]));
        assert_eq!((scene.kind(node)?, scene.name(node)?), (scene.kind(expected)?, Some("cube")));
        assert_eq!((scene.tint(node)?, scene.tags(node)?), (RED, Tags(2)));
    }
    Ok(())
}

#[test]
fn bulk_spawned_nodes_are_drawn_and_counted_as_users_of_their_mesh() -> TestResult {
    let mut fixture = RenderFixture::new();
    let root = fixture.scene.root();
    let mesh = fixture.scene.add_mesh(Mesh::cube().material(Material::unlit(Color::WHITE)));
    let nodes = fixture.scene.spawn_many(root, &Node::mesh(mesh), &[Transform::IDENTITY; 3])?;
    assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), [255; 4]);
    assert_eq!(fixture.stats.drawn, 3);
    fixture.scene.set_colors(&nodes, &[RED; 3])?;
    assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), [255, 0, 0, 255]);
    assert_eq!(fixture.scene.remove_mesh(mesh), Err(SceneError::MeshInUse(3)));

    let switches = fixture.scene.spawn_many(root, &Node::switch(Switch::All), &[Transform::IDENTITY; 2])?;
    assert_eq!(fixture.scene.get::<Switch>(switches[1])?, Switch::All);
    assert_eq!(fixture.scene.spawn_many(root, &Node::mesh(mesh), &[])?, []);
    Ok(())
}

#[test]
fn failed_bulk_operations_change_nothing() -> TestResult {
    let mut scene = Scene::new();
    let root = scene.root();
    let mut transforms = create_transforms(3);
    assert_eq!(scene.spawn_many(root, &Node::group().user_id(7), &transforms), Err(SceneError::IdTaken(7)));
    transforms[2].scale = Vec3::NAN;
    let result = scene.spawn_many(root, &Node::group(), &transforms);
    assert_matches!(result, Err(SceneError::NotFinite(error)) if error.parameter() == "scale");
    assert_eq!(scene.node_count(), 1);

    let nodes = scene.spawn_many(root, &Node::group(), &transforms[..2])?;
    assert_matches!(scene.set_colors(&nodes, &[RED, RED.with_alpha(f32::NAN)]), Err(SceneError::NotFinite(_)));
    assert_eq!(scene.set_colors(&nodes, &[RED]), Err(SceneError::LengthMismatch { nodes: 2, values: 1 }));
    scene.remove(nodes[1])?;
    assert_eq!(scene.set_colors(&nodes, &[RED; 2]), Err(SceneError::Removed(nodes[1])));
    assert_eq!(scene.color(nodes[0])?, Color::WHITE);
    let mut worlds = [Affine3A::ZERO; 2];
    assert_eq!(scene.read_worlds(&nodes, &mut worlds), Err(SceneError::Removed(nodes[1])));
    assert_eq!(worlds, [Affine3A::ZERO; 2]);
    Ok(())
}

#[test]
fn the_scene_can_be_edited_in_a_loop_over_a_collected_iterator() -> TestResult {
    let mut scene = Scene::new();
    let root = scene.root();
    let child = scene.spawn(root, Node::group())?;
    let leaf = scene.spawn(child, Node::group().name("leaf"))?;
    for node in scene.descendants(root)?.collect::<Vec<_>>() {
        scene.translate(node, Vec3::X)?;
    }
    for (node, depth) in scene.descendants_with_depth(root)?.collect::<Vec<_>>() {
        scene.translate(node, Vec3::Y * depth as f32)?;
    }
    for node in scene.ancestors(leaf)?.collect::<Vec<_>>() {
        scene.translate(node, Vec3::Z)?;
    }
    for node in scene.find_all(root, "leaf")?.collect::<Vec<_>>() {
        scene.translate(node, Vec3::X * 10.0)?;
    }
    assert_eq!(scene.world_position(leaf)?, Vec3::new(12.0, 3.0, 2.0));
    for node in scene.children(root)?.collect::<Vec<_>>() {
        scene.remove(node)?;
    }
    assert_eq!(scene.node_count(), 1);
    Ok(())
}

#[test]
fn gltf_round_trips_through_bytes() -> TestResult {
    let mut scene = Scene::new();
    let root = scene.root();
    let model = Loader::default().load_from(&mut scene, root, triangle().to_string().as_bytes())?;
    assert!(model.source_paths().is_empty());
    let mut bytes = Vec::new();
    Saver::default().save_to(&scene, model.top(), &mut bytes)?;
    let directory = TempDir::new()?;
    Saver::default().save(&scene, model.top(), directory.path().join("a.glb"))?;
    assert_eq!(bytes, std::fs::read(directory.path().join("a.glb"))?);
    let reloaded = Loader::default().load_from(&mut scene, root, &bytes[..])?;
    assert_eq!(scene.bounds(reloaded.top())?.unwrap(), scene.bounds(model.top())?.unwrap());

    scene.spawn(model.top(), Node::emitter(Emitter::new()))?;
    bytes.clear();
    assert_matches!(Saver::default().save_to(&scene, model.top(), &mut bytes), Err(SaveError::Unsupported(_)));
    assert!(bytes.is_empty());
    Ok(())
}

#[test]
fn a_gltf_stream_reads_external_files_only_under_its_root() -> TestResult {
    let directory = TempDir::new()?;
    write(&directory, "root/inside.bin", triangle_bytes());
    let outside = write(&directory, "outside.bin", triangle_bytes());
    let load = |loader: &Loader, uri: &str| {
        let mut scene = Scene::new();
        let root = scene.root();
        let document = with(triangle(), "/buffers/0/uri", json!(uri)).to_string();
        let model = loader.load_from(&mut scene, root, document.as_bytes());
        model.map(|model| model.source_paths().len()).map_err(|error| error.kind())
    };
    let rooted = Loader::default().root(directory.path().join("root"));
    assert_eq!(load(&rooted, "inside.bin"), Ok(1));
    assert_eq!(load(&rooted, "../outside.bin"), Err(ErrorKind::OutsideRoot));
    assert_eq!(load(&Loader::default(), outside.to_str().unwrap()), Err(ErrorKind::OutsideRoot));
    Ok(())
}

#[test]
fn logs_images_and_height_maps_are_read_from_bytes() -> TestResult {
    let log = tracks::Reader::default().read_from(&b"time,id,x,y,z\n0,a,0,0,0\n2,a,1,0,0\n"[..])?;
    assert_eq!((log.row_count(), log.span()), (2, 0.0..=2.0));
    let error = tracks::Reader::default().read_from(&b"time,id,x,y,z\n0,a,0,0,0\n1,a,oops,0,0\n"[..]).unwrap_err();
    assert!(error.to_string().starts_with("line 3, column 3"), "{error}");

    let mut png = Vec::new();
    create_image().write_png(&mut png)?;
    assert_eq!(Image::decode(&png)?, create_image());
    let mut ppm = Vec::new();
    Image::new([1, 1], vec![255, 0, 0, 128])?.write_ppm(&mut ppm)?;
    assert_eq!(Image::decode(&ppm)?.pixels(), [[128, 0, 0, 255]]);
    assert_eq!(Image::decode(b"P5 16000 16000 255 ").unwrap_err().kind(), io::ErrorKind::FileTooLarge);

    let terrain = Terrain::decode(b"P5 2 2 255 \xff\xff\xff\xff", [1.0, 3.0, 1.0])?;
    assert_eq!(terrain.height_at(0.0, 0.0), Some(3.0));
    assert_matches!(Terrain::decode(b"not an image", Vec3::ONE), Err(TerrainError::Decode(_)));
    Ok(())
}

#[test]
fn a_survey_is_written_to_a_stream() -> TestResult {
    let mut fixture = RenderFixture::new();
    let square = fixture.square();
    fixture.add(square);
    let survey = fixture.renderer.survey(&mut fixture.scene, fixture.camera, [16, 16])?;
    let (mut ids, mut depths) = (Vec::new(), Vec::new());
    survey.write_ids(&mut ids)?;
    survey.write_depths(&mut depths)?;
    assert!(ids.starts_with(b"\x93NUMPY") && survey.ids().iter().any(|&id| id != 0));
    assert_eq!(&ids[128..], bytemuck::cast_slice::<_, u8>(survey.ids()));
    assert_eq!(&depths[128..], bytemuck::cast_slice::<_, u8>(survey.depths()));
    Ok(())
}

#[test]
fn invalid_values_name_the_parameter_the_value_and_the_expected_range() {
    let mut scene = Scene::new();
    let root = scene.root();
    let error = scene.set_exposure(-0.5).unwrap_err();
    assert_eq!(error.to_string(), "invalid `exposure`: -0.5, expected a finite value >= 0");
    let cases = [
        (Node::emitter(Emitter::new().drag(-1.0)), "drag", "-1.0"),
        (Node::emitter(Emitter::new().sizes([1.0, f32::NAN])), "sizes", "NaN"),
        (Node::emitter(Emitter::new().lifetime(2.0..=1.0)), "lifetime", "2.0..=1.0"),
        (Node::lod(Lod::new(1.0, [0.1, 0.2])), "thresholds", "0.2"),
        (Node::light(Light::spot(RED, 0.5, 0.25)), "inner", "0.5"),
        (Node::group().dof(Dof::new().yaw(1.0..=-1.0)), "yaw", "1.0..=-1.0"),
        (Node::group().billboard(Billboard::free().screen_size(0.0)), "screen_size", "0.0"),
        (Node::shape(Shape::circle(-2.0)), "radius", "-2.0"),
        (Node::sprite(Sprite::new(create_image()).cell([0, 0], [2, 2]).once(3, 1.0)), "count", "3"),
    ];
    for (node, parameter, value) in cases {
        let Err(SceneError::Invalid(error)) = scene.spawn(root, node) else { panic!("{parameter} was not rejected") };
        assert_eq!((error.parameter(), error.value()), (parameter, value));
    }
    assert!(size_of::<Result<(), SceneError>>() <= 48);
}

#[test]
fn non_finite_values_and_zero_rotations_are_named_with_their_value() {
    let mut scene = Scene::new();
    let root = scene.root();
    let cases = [
        (scene.set_position(root, [1.0, f32::NAN, 0.0]), "position", "Vec3(1.0, NaN, 0.0)"),
        (scene.set_opacity(root, f32::INFINITY), "opacity", "inf"),
        (scene.set_background(Sky::default().haze(0.0)), "haze", "0.0"),
    ];
    for (result, parameter, value) in cases {
        assert_matches!(result, Err(SceneError::NotFinite(error)) if (error.parameter(), error.value()) == (parameter, value));
    }
    let error = scene.set_rotation(root, phalanx::glam::Quat::from_array([0.0; 4])).unwrap_err();
    assert_matches!(error, SceneError::BadRotation(_));
    assert_eq!(
        error.to_string(),
        "invalid `rotation`: Quat(0.0, 0.0, 0.0, 0.0), expected a finite, non-zero quaternion"
    );
}

#[test]
fn gltf_content_errors_are_returned_by_source() {
    let load_invalid = |pointer, value| {
        let mut scene = Scene::new();
        let root = scene.root();
        let document = with(triangle(), pointer, value).to_string();
        Loader::default().load_from(&mut scene, root, document.as_bytes()).unwrap_err()
    };
    let error = load_invalid("/nodes/1/rotation", json!([0, 0, 0, 0]));
    assert_matches!(error.source().unwrap().downcast_ref(), Some(SceneError::BadRotation(_)));
    let error = load_invalid("/accessors/0/count", json!(2));
    assert_matches!(error.source().unwrap().downcast_ref(), Some(phalanx::MeshError::IndexOutOfRange { .. }));
    assert!(load_invalid("/nodes/1/mesh", json!(-1)).source().unwrap().is::<serde_json::Error>());
}

struct FailingReader;

impl Read for FailingReader {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::ErrorKind::TimedOut.into())
    }
}

#[test]
fn io_errors_are_returned_by_source_and_not_repeated_in_the_message() {
    let directory = TempDir::new().unwrap();
    let missing = directory.path().join("missing/a.glb");
    let mut scene = Scene::new();
    let root = scene.root();
    let cases: [(Box<dyn Error>, _); 8] = [
        (Loader::default().load(&mut scene, root, &missing).unwrap_err().into(), io::ErrorKind::NotFound),
        (Loader::default().load_from(&mut scene, root, FailingReader).unwrap_err().into(), io::ErrorKind::TimedOut),
        (Saver::default().save(&scene, root, &missing).unwrap_err().into(), io::ErrorKind::NotFound),
        (Saver::default().save_to(&scene, root, &mut [0; 4][..]).unwrap_err().into(), io::ErrorKind::WriteZero),
        (tracks::read(&missing).unwrap_err().into(), io::ErrorKind::NotFound),
        (tracks::Reader::default().read_from(FailingReader).unwrap_err().into(), io::ErrorKind::TimedOut),
        (phalanx::Film::create(&missing, [1, 1], 30.0).unwrap_err().into(), io::ErrorKind::InvalidInput),
        (Terrain::load(&missing, Vec3::ONE).unwrap_err().into(), io::ErrorKind::NotFound),
    ];
    for (error, expected_kind) in cases {
        let source = error.source().and_then(|source| source.downcast_ref::<io::Error>());
        assert_eq!(source.map(io::Error::kind), Some(expected_kind), "{error}");
        assert!(!error.to_string().contains(&source.unwrap().to_string()), "{error}");
    }

    let subtree = scene.spawn_detached(Node::group()).unwrap();
    let error = scene.attach(subtree.top(), subtree).unwrap_err();
    assert_matches!(error.source().unwrap().downcast_ref(), Some(SceneError::Cycle { .. }));
}

/// Every per-node attribute that has a getter, as text.
fn describe_components(scene: &Scene, node: NodeId) -> Result<String, SceneError> {
    let identity = (scene.name(node)?, scene.description(node)?, scene.tags(node)?, scene.data::<u8>(node).ok());
    let appearance = (scene.kind(node)?, scene.tint(node)?, scene.billboard(node)?, scene.blend(node)?);
    Ok(format!("{identity:?} {appearance:?} {:?} {:?}", scene.inherit(node)?, scene.dof(node)?))
}

#[test]
fn components_are_cloned_with_remapped_handles_and_do_not_leak_into_reused_slots() -> TestResult {
    let mut scene = Scene::new();
    let root = scene.root();
    let top = scene.spawn(root, Node::group())?;
    let node = Node::switch(Switch::None).name("a").description("b").tags(Tags(1)).user_id(5).tint(RED);
    let node = scene.spawn(top, node.billboard(Billboard::free()).inherit(Inherit::Position).dof(Dof::new()))?;
    scene.set_blend(node, Blend::Add)?;
    scene.set_follow(node, top)?;
    scene.allow_cloning::<u8>();
    scene.set_data(node, 3_u8)?;
    scene.set_behaviour(node, |step| step.scene.scale_by(step.node, Vec3::splat(2.0)))?;

    let top_copy = scene.clone_subtree(top, root)?;
    let copy = scene.find(top_copy, "a")?;
    assert_eq!(describe_components(&scene, copy)?, describe_components(&scene, node)?);
    assert_eq!((scene.follow(copy)?, scene.user_id(copy)?), (Some(top_copy), None));

    scene.remove(node)?;
    let successor = scene.spawn(top, Node::group())?;
    assert_eq!(successor.index(), node.index());
    assert_eq!(describe_components(&scene, successor)?, describe_components(&scene, top)?);
    assert_eq!((scene.follow(successor)?, scene.find_user_id(5)), (None, None));
    scene.advance(1.0 / 60.0)?;
    assert_eq!([scene.scale(copy)?, scene.scale(successor)?], [Vec3::splat(2.0), Vec3::ONE]);
    Ok(())
}

#[test]
fn is_shown_and_bounds_agree_before_and_after_an_update() -> TestResult {
    let mut scene = Scene::new();
    let cube = Node::mesh(scene.add_mesh(Mesh::cube()));
    let switch = scene.spawn(scene.root(), Node::switch(Switch::Set([0, 2].into())))?;
    let children = scene.spawn_many(switch, &cube, &create_transforms(3))?;
    scene.set_visible(children[2], false)?;
    let grandchild = scene.spawn(children[2], cube)?;
    for _ in 0..2 {
        let visibility = [children[0], children[1], children[2], grandchild].map(|node| scene.is_shown(node).unwrap());
        assert_eq!(visibility, [true, false, false, false]);
        assert_eq!(scene.bounds(switch)?.unwrap(), scene.bounds(children[0])?.unwrap());
        scene.update();
    }
    Ok(())
}
