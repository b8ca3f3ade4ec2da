//! Saving as glTF, and loading that again.

use std::fs;
use std::path::Path;

use phalanx::glam::{Affine3A, Mat3, Quat, Vec3};
use phalanx::gltf::{self, Extras, SaveError, Saver};
use phalanx::{
    Alpha, Billboard, Camera, Clip, Color, Easing, Emitter, Image, Keys, Light, Material, Mesh, Node, NodeId, Playback,
    Scene, SceneError, Texture, Topology,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::files::write;
use crate::fixture::{RenderFixture, count_covered_pixels, count_differing_pixels};
use crate::gltf_extensions::{
    add_pointer_animation, changing_colour, create_triangle_with_light, instanced, webp_textured,
};
use crate::gltf_files::{triangle, with};

pub fn document_of(path: &Path) -> Value {
    let bytes = fs::read(path).unwrap();
    serde_json::from_slice(&bytes[20..20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize]).unwrap()
}

/// All that can be saved, in view of a fixture's camera, with a clip that has just begun.
pub fn sampler(scene: &mut Scene) -> Result<NodeId, SceneError> {
    let top = scene.spawn(scene.root(), Node::group().name("sampler").tint(Color::hex(0xffe0c0)))?;
    let noise = Image::from_fn([8, 8], |x, y| {
        Color::srgb(100 + 9 * x as u8, 90 + 11 * y as u8, 230).with_alpha(x as f32 / 7.0)
    })
    .unwrap();
    let texture = Texture::new(noise).transform([0.1, 0.0], 0.3, [2.0, 1.0]);
    let physical =
        Material::pbr(Color::hex(0xd0a060), 0.7, 0.5).texture(texture.clone()).normal_texture(texture.clone(), 2.0);
    let physical = physical.metallic_roughness_texture(texture.clone()).occlusion_texture(texture.clone(), 0.5);
    let physical = physical
        .emissive(Color::linear(0.0, 0.0, 1.5))
        .emissive_texture(texture.clone())
        .sheen(Color::hex(0x802020), 0.5);
    let corners = [Vec3::ZERO, Vec3::X, Vec3::Y];
    let pulls = [([0; 4], [0.0; 4]), ([0, 1, 0, 0], [1.0, 1.0, 1.0, 0.0]), ([1, 0, 0, 0], [1.0, 0.0, 0.0, 0.0])];
    let figure = (0..5)
        .fold(Mesh::builder(corners).joints(pulls), |builder, step| builder.morph([Vec3::X * 0.1 * step as f32; 3]));
    let lines = Mesh::builder(corners)
        .indices([0, 1, 1, 2])
        .colors([Color::hex(0xff0000); 3])
        .topology(Topology::Lines)
        .build()?;
    let [cube, ball, fence, figure] = [
        Mesh::cube(),
        Mesh::sphere().material(physical),
        Mesh::quad()
            .material(Material::unlit(Color::WHITE).texture(texture).alpha(Alpha::Mask(0.4)).double_sided())
            .join(lines),
        figure.build()?.join(Mesh::quad()),
    ]
    .map(|mesh| Node::mesh(scene.add_mesh(mesh)));

    let shear = Affine3A::from_mat3_translation(
        Mat3::from_cols_array(&[1.0, 0.3, 0.2, 0.6, 1.0, 0.0, 0.1, 0.4, -1.0]),
        Vec3::new(0.0, 3.0, 0.0),
    );
    let nodes = [
        cube.clone().name("door").at([-3.0, 3.0, 0.0]).origin([0.5, 0.0, 0.0]).color(Color::hex(0x40a0ff)),
        cube.clone().name("slanted").matrix(shear),
        cube.clone().name("ghost").at([3.0, 3.0, 0.0]).opacity(0.5).origin([0.2; 3]),
        cube.clone().name("blinker").at([3.0, -3.0, 0.0]).visible(false),
        cube.name("chameleon").at([0.0, -3.0, 0.0]),
        ball.name("ball").scale([2.5; 3]),
        fence.name("fence").at([-3.0, 0.0, 0.0]).scale([-1.5, 1.5, 1.5]),
        figure.name("figure").at([2.5, 0.0, 0.0]),
        Node::group().name("hip").at([2.5, 0.0, 0.0]),
        Node::group().name("knee").at([2.5, 1.0, 0.0]),
        Node::light(Light::spot(Color::WHITE * 20.0, 0.4, 0.4).range(30.0)).name("spot").at([0.0, 0.0, 6.0]),
        Node::light(Light::directional(Color::hex(0x8090a0))).name("sun"),
        Node::camera(Camera::orthographic(3.0)).name("lens"),
    ];
    let ids = nodes.into_iter().map(|node| scene.spawn(top, node)).collect::<Result<Vec<_>, _>>()?;
    scene.bind_skin(ids[7], &ids[8..10])?;
    let clip = Clip::builder()
        .name("all")
        .rotation("door", Keys::eased(Easing::InOut, [(0.0, Quat::IDENTITY), (2.0, Quat::from_rotation_z(1.5))]))
        .position("knee", Keys::smooth([(0.0, [2.5, 1.0, 0.0]), (1.0, [2.0, 2.0, 0.0]), (2.0, [3.0, 1.5, 0.0])]))
        .scale("ball", Keys::linear([(-1.0, [1.0; 3]), (1.0, [2.0; 3]), (1.0, [3.0; 3]), (2.0, [2.0; 3])]))
        .morph_weights("figure", Keys::linear([(0.0, [0.0; 5]), (2.0, [0.0, 1.0, 0.0, 0.0, 1.0])]))
        .color("chameleon", Keys::linear([(0.0, Color::WHITE), (2.0, Color::hex(0x20ff20).with_alpha(0.3))]))
        .visible("blinker", [(0.0, false), (1.0, true)]);
    scene.play(top, &clip.build().unwrap(), Playback::once())?;
    Ok(top)
}

#[test]
fn a_saved_scene_has_the_same_nodes_motion_and_image() -> Result<(), Box<dyn std::error::Error>> {
    let (mut original, mut copy, directory) = (RenderFixture::new(), RenderFixture::new(), TempDir::new()?);
    let (top, path, root) = (sampler(&mut original.scene)?, directory.path().join("a.glb"), copy.scene.root());
    gltf::save(&original.scene, top, &path)?;
    let model = gltf::load(&mut copy.scene, root, &path)?;
    assert_eq!(model.omitted(), [""; 0]);
    copy.scene.play(model.top(), model.animation("all").unwrap(), Playback::once())?;

    for time in [0.0, 0.7, 1.0, 1.6] {
        [&mut original, &mut copy].into_iter().try_for_each(|fixture| fixture.scene.seek(time))?;
        for node in original.scene.descendants(top)? {
            let name = original.scene.name(node)?.unwrap();
            let twin = copy.scene.find(model.top(), name)?;
            assert_eq!(copy.scene.kind(twin)?.name(), original.scene.kind(node)?.name());
            assert!(copy.scene.world(twin)?.abs_diff_eq(original.scene.world(node)?, 2e-3), "{name} at {time}");
        }
        let (expected, found) = (original.render_and_read(), copy.render_and_read());
        assert!(
            count_covered_pixels(&expected) > 1400 && count_differing_pixels(&expected, &found, 2) <= 3,
            "{} at {time}",
            count_differing_pixels(&expected, &found, 2)
        );
    }
    Ok(())
}

#[test]
fn many_colours_of_a_mesh_share_its_vertices_and_copies_share_their_keys() -> Result<(), Box<dyn std::error::Error>> {
    let (mut scene, directory) = (Scene::new(), TempDir::new()?);
    let (root, jet) = (scene.root(), scene.add_mesh(Mesh::aircraft()));
    let clip = Clip::builder().position(Clip::TOP, Keys::linear([(0.0, Vec3::ZERO), (1.0, Vec3::X)])).build()?;
    for number in 0..100 {
        let node = scene.spawn(root, Node::mesh(jet).color(Color::srgb(number % 3, 0, 0)))?;
        scene.play(node, &clip, Playback::looping())?;
    }
    gltf::save(&scene, root, directory.path().join("a.glb"))?;
    let document = document_of(&directory.path().join("a.glb"));
    let lengths = ["/nodes", "/meshes", "/accessors", "/animations", "/animations/0/channels"];
    assert_eq!(lengths.map(|list| document.pointer(list).unwrap().as_array().unwrap().len()), [100, 3, 6, 1, 100]);
    Ok(())
}

#[test]
fn a_large_tree_is_saved_identically_on_any_number_of_threads() -> Result<(), Box<dyn std::error::Error>> {
    const NODE_COUNT: usize = 2001;
    let (mut scene, directory) = (Scene::new(), TempDir::new()?);
    let (root, cube) = (scene.root(), scene.add_mesh(Mesh::cube()));
    let format_name = |number: usize| format!("\"part\"\n\\ é {number}");
    let mut nodes = vec![root];
    for number in 1..=NODE_COUNT {
        let node = Node::mesh(cube).name(format_name(number)).at([number as f32, 0.0, 0.0]).visible(number % 7 > 0);
        nodes.push(scene.spawn(nodes[number / 3], node.color(Color::srgb(number as u8, 0, 0)))?);
    }
    let mut files = [Vec::new(), Vec::new()];
    for (thread_count, bytes) in [1, 4].into_iter().zip(&mut files) {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(thread_count).build()?;
        pool.install(|| Saver::default().save_to(&scene, root, bytes))?;
    }
    assert!(files[0] == files[1]);

    let document = document_of(&write(&directory, "a.glb", &files[1]));
    let saved_nodes = document["nodes"].as_array().unwrap();
    assert_eq!((saved_nodes.len(), document["meshes"].as_array().unwrap().len()), (NODE_COUNT, 256));
    for node in saved_nodes {
        let number = node["translation"][0].as_f64().unwrap() as usize;
        assert_eq!(node["name"], format_name(number));
        assert_eq!(node.get("extensions").is_none(), scene.visible(nodes[number])?);
        let children = node["children"].as_array().into_iter().flatten();
        let names = children.map(|child| saved_nodes[child.as_u64().unwrap() as usize]["name"].as_str());
        assert!(names.eq(scene.children(nodes[number])?.map(|child| scene.name(child).unwrap())), "node {number}");
    }
    Ok(())
}

#[test]
fn unsupported_features_are_listed_or_skipped_and_a_failure_preserves_the_old_file()
-> Result<(), Box<dyn std::error::Error>> {
    let (mut scene, directory) = (Scene::new(), TempDir::new()?);
    let (root, path) = (scene.root(), write(&directory, "a.glb", "precious"));
    let smoke = scene.spawn(root, Node::emitter(Emitter::new()).name("smoke\n"))?;
    let joint = scene.spawn(smoke, Node::group())?;
    scene.spawn(root, Node::group().billboard(Billboard::free()))?;
    let figure = scene.add_mesh(Mesh::builder([Vec3::ZERO, Vec3::X, Vec3::Y]).joints([([0; 4], [1.0; 4]); 3]).build()?);
    let figure = scene.spawn(root, Node::mesh(figure))?;
    scene.bind_skin(figure, &[joint])?;
    scene.spawn(root, Node::group().name("plain"))?;

    let error = gltf::save(&scene, root, &path).unwrap_err();
    assert!(error.to_string().contains(r#""smoke\n": emitter"#), "{error}");
    let SaveError::Unsupported(listed) = error else { panic!("{error}") };
    assert_eq!(
        Vec::from_iter(listed.iter().map(|it| it.feature)),
        ["emitter", "billboard", "skin with a joint that is not saved"]
    );
    let saver = Saver::default().skip_unsupported();
    assert!(
        ["a.gltf", "nowhere/a.glb"].iter().all(|name| saver.save(&scene, root, directory.path().join(name)).is_err())
    );
    assert_eq!((fs::read_to_string(&path)?, fs::read_dir(&directory)?.count()), ("precious".into(), 1));

    assert_eq!(saver.save(&scene, root, &path)?, listed);
    assert_eq!(document_of(&path)["nodes"], json!([{"name": "plain"}]));
    Ok(())
}

#[test]
fn converting_keeps_names_extras_credit_order_and_the_brightness_of_lights() {
    let (directory, extras) = (TempDir::new().unwrap(), json!({"id": u64::MAX, "tags": ["a\"b", 0.1]}));
    let mut document = create_triangle_with_light(json!({"type": "directional", "intensity": 683}));
    document = add_pointer_animation(document, "/cameras/0/perspective/yfov", "LINEAR", 1, &[1.0, 2.0]);
    let projection =
        |yfov: f32| json!({"type": "perspective", "perspective": {"yfov": yfov, "znear": 1.0, "aspectRatio": 1.5}});
    (document["cameras"], document["asset"]["copyright"]) =
        (json!([projection(0.75), projection(0.25), projection(0.5)]), "CC-BY Someone".into());
    document["nodes"].as_array_mut().unwrap().extend([json!({"camera": 1}), json!({"camera": 2})]);
    document["scenes"][0]["nodes"] = json!([2, 0, 3]);
    let objects = [
        "/scenes/0",
        "/nodes/1",
        "/meshes/0",
        "/materials/0",
        "/animations/0",
        "/cameras/1",
        "/extensions/KHR_lights_punctual/lights/0",
    ];
    for object in objects {
        document =
            with(with(document, &format!("{object}/extras"), extras.clone()), &format!("{object}/name"), object.into());
    }
    write(&directory, "a.gltf", document.to_string());
    json_of(&mut phalanx(directory.path(), "convert a.gltf b.glb"));

    let saved = document_of(&directory.path().join("b.glb"));
    let kept = objects.iter().flat_map(|object| [format!("{object}/extras"), format!("{object}/name")]);
    for pointer in kept.chain(["/cameras", "/asset/copyright", "/scenes/0/nodes"].map(String::from)) {
        assert_eq!(saved.pointer(&pointer), document.pointer(&pointer), "{pointer}");
    }
    assert!(
        (saved["extensions"]["KHR_lights_punctual"]["lights"][0]["intensity"].as_f64().unwrap() - 683.0).abs() < 0.01
    );
    assert_eq!(json_of(&mut phalanx(directory.path(), "info b.glb"))["animations"][0]["duration"], 3.0);

    let mut scene = Scene::new();
    let root = scene.root();
    let node = gltf::load(&mut scene, root, directory.path().join("b.glb")).unwrap().nodes()[1].unwrap();
    let copy = scene.clone_subtree(node, root).unwrap();
    assert_eq!(scene.data::<Extras>(copy).unwrap().json(), extras.to_string());
}

#[test]
fn a_converted_log_keeps_the_copyright_of_its_model() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", with(triangle(), "/asset/copyright", "CC BY".into()).to_string());
    write(&directory, "a.csv", crate::track_replay::HARBOUR);
    json_of(&mut phalanx(directory.path(), "convert a.csv b.glb --model a.gltf"));
    assert_eq!(document_of(&directory.path().join("b.glb"))["asset"]["copyright"], "CC BY");
}

#[test]
fn a_converted_log_keeps_its_start_time_or_stores_and_reports_it() {
    let directory = TempDir::new().unwrap();
    let cases = [
        ("1500", "1510", Value::Null),
        ("5000000", "5000010", json!({"start_time": 5e6})),
        ("2027-01-01T00:00:00Z", "2027-01-01T00:00:10Z", json!({"epoch": 1798761600.0})),
    ];
    for (start, end, extras) in cases {
        write(&directory, "a.csv", format!("time,id,x,y,z\n{start},a,0,0,0\n{end},a,100,0,0\n"));
        let output = phalanx(directory.path(), "convert a.csv a.glb").output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("count from"), !extras.is_null(), "{output:?}");
        assert_eq!(document_of(&directory.path().join("a.glb"))["scenes"][0]["extras"], extras);
        let time = if extras.is_null() { 1505 } else { 5 };
        let report = json_of(&mut phalanx(directory.path(), &format!("info a.glb --animation 0 --time {time}")));
        assert_eq!(report["nodes"][0]["position"][0], 50.0);
    }
}

#[test]
fn the_command_reports_the_rows_that_it_skips() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.csv", "time,id,x,y,z\n0,a,0,0,0\n1,a,,,\n2,a,2,0,0\n");
    let output = phalanx(directory.path(), "info a.csv").output().unwrap();
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains("line 3"), "{output:?}");
}

#[test]
fn a_converted_file_gives_the_same_image() {
    let directory = TempDir::new().unwrap();
    for (document, moment) in
        [(triangle(), ""), (instanced(), ""), (webp_textured(), ""), (changing_colour(), "--animation 0 --time 2")]
    {
        write(&directory, "a.gltf", document.to_string());
        json_of(&mut phalanx(directory.path(), "convert a.gltf b.glb"));
        let [before, after] = ["a.gltf", "b.glb"].map(|file| {
            json_of(&mut phalanx(directory.path(), &format!("render {file} -o f.png --size 64x64 {moment}")));
            Image::load(directory.path().join("f.png")).unwrap()
        });
        assert_eq!(before, after);
    }
}
