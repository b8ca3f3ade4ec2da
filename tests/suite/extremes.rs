//! Scenes of every kind of node, from numbers of which some are absurd. A call may reject them, and may do no worse.

use std::panic::{AssertUnwindSafe, catch_unwind};

use phalanx::glam::{Affine3A, Quat, Vec2, Vec3};
use phalanx::{
    Alpha, Billboard, Camera, Camera2d, Canvas, Clip, Color, Corner, Dof, Easing, Emitter, Image, Inherit, Keep, Keys,
    Light, Lod, Material, Mesh, Node, NodeId, Orbit, Path2d, Picker, Playback, Ray, Rect, RenderError, Scene, Shape,
    Sky, Sprite, Tags, Terrain, Text, Texture, gltf,
};

use crate::fixture::RenderFixture;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// From 0 to 3, or now and then absurd. The generator is the thread's own.
fn number() -> f32 {
    const ABSURD: [f32; 10] = [0.0, 1e-44, 1e-30, 1e-7, 1.0, 9e6, 1e19, f32::MAX, f32::INFINITY, f32::NAN];
    match fastrand::u8(..24) {
        0 | 1 => fastrand::choice(ABSURD).unwrap(),
        2 => -fastrand::choice(ABSURD).unwrap(),
        _ => 3.0 * fastrand::f32(),
    }
}

fn count() -> u32 {
    fastrand::choice([0, 1, 1, 2, 2, 2, 3, u32::MAX]).unwrap()
}

fn point() -> Vec2 {
    Vec2::new(number(), number())
}

fn vector() -> Vec3 {
    point().extend(number())
}

fn rotation() -> Quat {
    Quat::from_vec4(vector().extend(number()))
}

fn color() -> Color {
    Color::linear(number(), 0.5, 0.5).with_alpha(number())
}

fn create_random_list<T>(make: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(make).take(fastrand::choice([0, 1, 2, 3, 3, 3, 6]).unwrap()).collect()
}

fn keys<T: Copy>(value: impl Fn() -> T) -> Keys<T> {
    let mut keys = create_random_list(|| (number(), value()));
    keys.sort_by(|a, b| a.0.total_cmp(&b.0));
    match fastrand::u8(..3) {
        0 => Keys::linear(keys),
        1 => Keys::smooth(keys),
        _ => Keys::eased(Easing::InOut, keys),
    }
}

fn mesh(image: Image) -> Result<Mesh> {
    let corners = create_random_list(vector);
    let plain = Mesh::builder(corners.clone()).uvs(corners.iter().map(|_| point()));
    let pulls = corners.iter().map(|_| ([0; 4], [number(), number(), 0.0, 0.0]));
    Ok(match fastrand::u8(..3) {
        0 => plain
            .build()?
            .material(Material::pbr(color(), number(), number()).normal_texture(Texture::new(image), number())),
        1 => plain.joints(pulls).morph(corners.iter().map(|_| vector())).build()?,
        _ => Mesh::cube().material(Material::lit(color()).alpha(Alpha::Mask(number()))),
    })
}

fn node(scene: &mut Scene) -> Result<Node> {
    let image = Image::new([4, 4], vec![200; 64])?;
    Ok(match fastrand::u8(..16) {
        0..3 => Node::mesh(scene.add_mesh(mesh(image)?)),
        3 => Node::camera(
            [Camera::perspective, Camera::orthographic][fastrand::usize(..2)](number()).clip(number() / 9.0, number()),
        ),
        4 => Node::light(Light::spot(color(), number() / 9.0, number() / 2.0).range(number())),
        5 => Node::lod(Lod::new(number(), create_random_list(number))),
        6 => {
            let flow =
                Emitter::new().rate(number().min(999.0)).burst(number() / 9.0, count()).lifetime(number()..=number());
            let motion = flow.velocity(vector()).gravity(vector()).drag(number()).spread(number()).radius(number());
            Node::emitter(motion.sizes(create_random_list(number)))
        }
        7 => Node::terrain(
            Terrain::from_fn([70, count()], point(), |x, _| if x < 0.0 { 0.0 } else { x })?.detail(number()),
        ),
        8 => Node::canvas(Canvas::new().camera(
            Camera2d::showing(Rect::new(point(), point())).angle(number()).viewport(Rect::new(point() / 9.0, point())),
        )),
        9 => {
            Node::sprite(Sprite::new(image).cell([count(); 2], [count(); 2]).anchor(point()).looping(count(), number()))
        }
        10 => Node::sprite(Sprite::new(image).repeat(Rect::new(point(), point()))),
        11 => Node::shape(Shape::rounded(point(), number()).outline(number(), color())),
        12 => Node::shape(Shape::polygon(create_random_list(point)).outline(number(), color())),
        13 => Node::shape(
            Shape::path(Path2d::new(point()).curve_to(point(), point(), point())).outline(number(), color()),
        ),
        14 => Node::shape(Shape::triangles(create_random_list(|| Corner::new(point(), color())), None)),
        _ => Node::text(Text::new("a b\n\0é").size(number()).wrap(number()).anchor(point())),
    })
}

fn edit(scene: &mut Scene, [node, other]: [NodeId; 2]) -> Result<()> {
    match fastrand::u8(..16) {
        0..3 => scene.set_scale(node, vector()),
        3 => scene.set_position(node, vector()),
        4 => scene.set_matrix(node, Affine3A::from_cols_array(&std::array::from_fn(|_| number()))),
        5 => scene.look_at(node, vector(), vector()),
        6 => scene.reparent(node, other, Keep::World),
        7 => scene.set_billboard(node, Billboard::about(vector()).screen_size(number())),
        8 => scene.set_dof(node, Dof::new().yaw(-number()..=number()).slide(-vector(), vector())),
        9 => scene.set_inherit(node, Inherit::Position),
        10 => scene.bind_skin(node, &[other]).and_then(|()| scene.set_morph_weights(node, &[number()])),
        11 => scene.set_tint(node, color()).and_then(|()| scene.set_opacity(node, number())),
        12 => scene.set_follow(node, other),
        13 => scene.set_background(Sky::default().clouds(color(), -number(), number()).haze(number())),
        _ => {
            let clip = Clip::builder().scale(Clip::TOP, keys(vector)).rotation(Clip::TOP, keys(rotation)).build()?;
            scene.play_also(
                node,
                &clip,
                Playback::ping_pong().speed(number()).at(number()).weight(number()).fade(number()),
            )
        }
    }
    .map_err(Into::into)
}

fn exercise_random_scene(RenderFixture { renderer, target, .. }: &mut RenderFixture, path: &std::path::Path) {
    let mut scene = Scene::new();
    let mut nodes = vec![scene.root(), scene.spawn(scene.root(), Node::canvas(Canvas::new())).unwrap()];
    let any = |nodes: &[NodeId]| *fastrand::choice(nodes).unwrap();
    for _ in 0..16 {
        nodes.extend(node(&mut scene).ok().and_then(|node| scene.spawn(any(&nodes), node.tags(Tags(1))).ok()));
        _ = edit(&mut scene, [any(&nodes), any(&nodes)]);
    }
    scene.set_shadows(fastrand::u8(..9) == 0);
    _ = scene.advance(number().clamp(-1.0, 1.0));

    let orbit = Orbit { distance: number(), fov_y: number(), ..Orbit::default() };
    for eye in [orbit.into(), orbit.framing(&scene, [count(); 2]).into(), phalanx::Eye::from(any(&nodes))] {
        let outcomes =
            [renderer.render(&mut scene, eye, target).map(drop), renderer.survey(&mut scene, eye, [4, 4]).map(drop)];
        assert!(outcomes.iter().all(|it| matches!(it, Ok(()) | Err(RenderError::Scene(_)))), "{outcomes:?}");
        _ = Picker::new().pick(&mut scene, eye, [count(); 2], point());
    }
    let mut picker = Picker::new();
    picker.prepare(&mut scene);
    _ = (picker.cast(&mut scene, Ray::new(vector(), -vector())), picker.within_sphere(&mut scene, vector(), number()));
    _ = (scene.node_at(nodes[1], point()), scene.overlaps(Tags(1), Tags(1)), scene.ground(any(&nodes), vector()));
    gltf::Saver::default().skip_unsupported().save(&scene, scene.root(), path).unwrap();
    gltf::load(&mut scene, nodes[0], path).unwrap();
}

/// `PHALANX_SEEDS` sets how many scenes are tried.
#[test]
fn extreme_values_cause_no_panic_device_error_or_unloadable_file() {
    let (mut fixture, directory) = (RenderFixture::new(), tempfile::tempdir().unwrap());
    fixture.target = fixture.renderer.create_target([8, 8], phalanx::Format::default().samples(1)).unwrap();
    let fails = |&seed: &u64| {
        fastrand::seed(seed);
        catch_unwind(AssertUnwindSafe(|| exercise_random_scene(&mut fixture, &directory.path().join("a.glb")))).is_err()
    };
    let seeds = std::env::var("PHALANX_SEEDS").map_or(150, |seeds| seeds.parse().unwrap());
    assert_eq!(Vec::from_iter((0..seeds).filter(fails)), [0; 0], "these seeds fail");
}
