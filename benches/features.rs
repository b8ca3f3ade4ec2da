//! Times each feature, small and large: `cargo bench --bench features [-- PART_OF_A_NAME]`.
//!
//! Scenes are scattered at random. The rows for plain cubes are the floor that the others are ranked against.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use phalanx::glam::{Affine3A, Quat, Vec2, Vec3};
use phalanx::{
    Billboard, Canvas, Clip, Color, Emitter, Format, Image, Keys, Light, Lod, Material, MaterialId, Mesh, Node, NodeId,
    Orbit, Playback, Renderer, Scene, Shape, Terrain, Text, Texture, Transform, gltf,
};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const SIZE: [u32; 2] = [1280, 720];
const FRAMES: usize = 9;

fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let _kept = black_box(work()?);
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn median(mut time: impl FnMut() -> Result<f64>) -> Result<f64> {
    let mut times = (0..FRAMES).map(|_| time()).collect::<Result<Vec<_>>>()?;
    Ok(*times.select_nth_unstable_by(FRAMES / 2, f64::total_cmp).1)
}

fn anywhere() -> Vec3 {
    Vec3::from([(); 3].map(|()| fastrand::f32() - 0.5)) * 100.0
}

fn scatter(scene: &mut Scene, top: NodeId, count: usize, mut node: impl FnMut(&mut Scene) -> Result<Node>) -> Result {
    (0..count).try_for_each(|_| {
        let node = node(scene)?.at(anywhere());
        Ok(scene.spawn(top, node).map(drop)?)
    })
}

fn cubes(scene: &mut Scene, top: NodeId, count: usize, dress: impl Fn(Node) -> Node) -> Result {
    let cube = dress(Node::mesh(scene.add_mesh(Mesh::cube())));
    scatter(scene, top, count, |_| Ok(cube.clone()))
}

fn shard() -> Result<Mesh> {
    Ok(Mesh::builder((0..36).map(|_| anywhere() / 100.0)).build()?)
}

fn textured(scene: &mut Scene) -> Result<Node> {
    let image = Image::new([64; 2], fastrand::u32(..).to_le_bytes().repeat(64 * 64))?;
    Ok(Node::mesh(scene.add_mesh(Mesh::cube().material(Material::default().texture(Texture::new(image))))))
}

/// Each is a chain of 19 joints and a skin, and sways out of step.
fn crowd(scene: &mut Scene, top: NodeId, count: usize) -> Result {
    let pulls = (0..38 * 3).map(|vertex| ([vertex / 6, 0, 0, 0], [1.0, 0.0, 0.0, 0.0]));
    let body = scene.add_mesh(Mesh::builder(pulls.clone().map(|_| anywhere() / 100.0)).joints(pulls).build()?);
    let (figure, mut clip) = (scene.spawn_detached(Node::mesh(body))?, Clip::builder());
    let mut joints = vec![figure.top()];
    for joint in 0..19 {
        joints.push(scene.spawn(joints[joint], Node::group().name(joint.to_string()).at([0.0, 0.1, 0.0]))?);
        let keys = (0..20).map(|key| (key as f32 / 9.0, Quat::from_rotation_x(fastrand::f32() / 9.0)));
        clip = clip.rotation(&joint.to_string(), Keys::linear(keys));
    }
    scene.bind_skin(figure.top(), &joints[1..])?;
    let clip = clip.build()?;
    (0..count).try_for_each(|_| {
        let copy = scene.clone_subtree(figure.top(), top)?;
        scene.set_position(copy, anywhere())?;
        Ok(scene.play(copy, &clip, Playback::looping().at(fastrand::f32()))?)
    })
}

fn painted(scene: &mut Scene, top: NodeId, count: usize, node: impl Fn() -> Node) -> Result {
    let canvas = scene.spawn(top, Node::canvas(Canvas::new()))?;
    let place = || Vec2::new(fastrand::f32() * 1280.0, fastrand::f32() * 720.0);
    (0..count).try_for_each(|_| Ok(scene.spawn(canvas, node().xy(place())).map(drop)?))
}

type Builder = fn(&mut Scene, NodeId, usize) -> Result;

const SCENES: [(&str, [usize; 2], Builder); 13] = [
    ("plain cubes", [1_000, 100_000], |scene, top, count| cubes(scene, top, count, |node| node)),
    ("blended cubes", [1_000, 100_000], |scene, top, count| cubes(scene, top, count, |node| node.opacity(0.5))),
    ("billboards", [1_000, 100_000], |scene, top, count| {
        cubes(scene, top, count, |it| it.billboard(Billboard::free()))
    }),
    ("LODs", [1_000, 100_000], |scene, top, count| {
        let cube = Node::mesh(scene.add_mesh(Mesh::cube()));
        (0..count).try_for_each(|_| {
            let lod = scene.spawn(top, Node::lod(Lod::new(1.0, [0.01])).at(anywhere()))?;
            (0..2).try_for_each(|_| Ok(scene.spawn(lod, cube.clone()).map(drop)?))
        })
    }),
    ("distinct meshes", [1_000, 30_000], |scene, top, count| {
        scatter(scene, top, count, |scene| Ok(Node::mesh(scene.add_mesh(shard()?))))
    }),
    ("distinct textures", [100, 1_000], |scene, top, count| scatter(scene, top, count, textured)),
    ("distinct textures, with shadows", [100, 1_000], |scene, top, count| {
        scene.set_shadows(true);
        scatter(scene, top, count, textured)
    }),
    ("point lights", [8, 1_000], |scene, top, count| {
        let ground = Node::mesh(scene.add_mesh(Mesh::plane()));
        scene.spawn(top, ground.at([0.0, -1.0, 0.0]).scale([200.0; 3]))?;
        let light = Node::light(Light::point(Color::WHITE).range(3.0));
        (0..count).try_for_each(|_| Ok(scene.spawn(top, light.clone().at(anywhere().with_y(0.0))).map(drop)?))
    }),
    ("skinned figures", [100, 10_000], crowd),
    ("particles", [3_000, 300_000], |scene, top, count| {
        let emitter = Emitter::new().rate(300.0).spread(9.0).sizes([0.3]);
        scatter(scene, top, count / 300, |_| Ok(Node::emitter(emitter.clone())))?;
        Ok(scene.advance(1.0)?)
    }),
    ("terrain samples", [257 * 257, 4097 * 4097], |scene, top, count| {
        let ground = Terrain::from_fn([count.isqrt() as u32; 2], [150.0; 2], |x, z| (x * z / 99.0) % 3.0)?;
        Ok(scene.spawn(top, Node::terrain(ground)).map(drop)?)
    }),
    ("labels", [300, 30_000], |scene, top, count| {
        painted(scene, top, count, || Node::text(Text::new(format!("Unit {}", fastrand::u32(..99_999))).size(11.0)))
    }),
    ("polygons", [300, 30_000], |scene, top, count| {
        let corner = |nth: u8| Vec2::from_angle(f32::from(nth) * 0.9) * (4.0 + 4.0 * fastrand::f32());
        painted(scene, top, count, || Node::shape(Shape::polygon((0..7).map(corner))))
    }),
];

/// In each frame the clock runs, the whole scene turns and the camera moves.
fn time_scene(name: &str, count: usize, build: Builder) -> Result {
    let (mut scene, mut renderer) = (Scene::new(), Renderer::new()?);
    let (target, top) = (renderer.create_target(SIZE, Format::default())?, scene.spawn(scene.root(), Node::group())?);
    let building = milliseconds(|| build(&mut scene, top, count))?;
    let (mut camera, mut whole) = (Orbit { distance: 200.0, ..Orbit::default() }, Vec::new());
    let mut frame = || {
        camera.yaw += 0.01;
        let until_submit = milliseconds(|| {
            scene.advance(1.0 / 60.0)?;
            scene.translate(top, Vec3::X)?;
            Ok(renderer.render(&mut scene, camera, &target)?)
        })?;
        whole.push(until_submit + milliseconds(|| Ok(renderer.wait()?))?);
        Ok(until_submit)
    };
    let (first, cpu) = (frame()?, median(frame)?);
    let (frame, each) = (median(|| Ok(whole.pop().unwrap_or_default()))?, cpu * 1e6 / count as f64);
    let calls = renderer.stats().draw_calls;
    println!("| {name} | {count} | {building:.1} | {first:.1} | {cpu:.2} | {each:.1} | {frame:.1} | {calls} |");
    Ok(())
}

type Call = fn(&mut Scene, NodeId, &std::path::Path) -> Result;

const CALLS: [(&str, Call); 6] = [
    ("walk", |scene, top, _| Ok(_ = black_box(scene.descendants(top)?.count()))),
    ("find, in vain", |scene, top, _| Ok(_ = black_box(scene.find(top, "part 1234567")))),
    ("bounds", |scene, top, _| Ok(_ = black_box(scene.bounds(top)?))),
    ("clone and remove", |scene, top, _| Ok(scene.clone_subtree(top, top).and_then(|copy| scene.remove(copy))?)),
    ("save", |scene, top, path| Ok(gltf::save(scene, top, path)?)),
    ("load", |_, _, path| {
        let mut scene = Scene::new();
        let root = scene.root();
        Ok(gltf::load(&mut scene, root, path).map(drop)?)
    }),
];

/// On a random tree of named cubes.
fn time_calls(count: usize, is_selected: impl Fn(&str) -> bool) -> Result {
    let (mut scene, folder) = (Scene::new(), tempfile::tempdir()?);
    let (cube, mut nodes) = (scene.add_mesh(Mesh::cube()), vec![scene.spawn(scene.root(), Node::group())?]);
    for number in 1..count {
        let parent = nodes[fastrand::usize(number.saturating_sub(50)..number) / 5];
        nodes.push(scene.spawn(parent, Node::mesh(cube).at(anywhere()).name(format!("part {number}")))?);
    }
    let path = folder.path().join("tree.glb");
    for (name, call) in CALLS.into_iter().filter(|(name, _)| is_selected(name)) {
        gltf::save(&scene, nodes[0], &path)?;
        let time = median(|| milliseconds(|| call(&mut scene, nodes[0], &path).map(|()| scene.update())))?;
        println!("| {name} | {count} | {time:.3} | {:.1} |", time * 1e6 / count as f64);
    }
    Ok(())
}

/// The nodes are cubes under the root, each with a material of `materials`.
struct BulkInputs {
    cube: Node,
    nodes: Vec<NodeId>,
    transforms: Vec<Transform>,
    colors: Vec<Color>,
    worlds: Vec<Affine3A>,
    materials: Vec<MaterialId>,
}

type BulkCall = fn(&mut Scene, &mut BulkInputs) -> Result;

const BULK_CALLS: [(&str, BulkCall); 8] = [
    ("spawn in a loop", |scene, BulkInputs { cube, transforms, .. }| {
        let parent = scene.spawn(scene.root(), Node::group())?;
        Ok(transforms.iter().try_for_each(|&it| scene.spawn(parent, cube.clone().transform(it)).map(drop))?)
    }),
    ("spawn_many", |scene, BulkInputs { cube, transforms, .. }| {
        let parent = scene.spawn(scene.root(), Node::group())?;
        Ok(scene.spawn_many(parent, cube, transforms).map(drop)?)
    }),
    ("set_color in a loop", |scene, BulkInputs { nodes, colors, .. }| {
        Ok(nodes.iter().zip(colors).try_for_each(|(&node, color)| scene.set_color(node, *color))?)
    }),
    ("set_colors", |scene, BulkInputs { nodes, colors, .. }| Ok(scene.set_colors(nodes, colors)?)),
    ("world in a loop", |scene, BulkInputs { nodes, worlds, .. }| {
        Ok(nodes.iter().zip(worlds).try_for_each(|(&node, world)| scene.world(node).map(|it| *world = it))?)
    }),
    ("read_worlds", |scene, BulkInputs { nodes, worlds, .. }| Ok(scene.read_worlds(nodes, worlds)?)),
    ("set_material in a loop", |scene, BulkInputs { nodes, materials, .. }| {
        Ok(nodes.iter().zip(materials.iter().cycle()).try_for_each(|(&node, &id)| scene.set_material(node, id))?)
    }),
    ("edit_material, all 100", |scene, BulkInputs { materials, colors, .. }| {
        Ok(materials.iter().try_for_each(|&id| scene.edit_material(id, |_| Material::lit(colors[0])))?)
    }),
];

fn time_bulk_call(name: &str, count: usize, call: BulkCall) -> Result {
    let mut scene = Scene::new();
    let cube = Node::mesh(scene.add_mesh(Mesh::cube()));
    let transforms: Vec<_> = (0..count).map(|_| Transform { position: anywhere(), ..Transform::IDENTITY }).collect();
    let nodes = scene.spawn_many(scene.root(), &cube, &transforms)?;
    let materials: Vec<_> = (0..100).map(|_| scene.add_material(Material::default())).collect();
    nodes.iter().zip(materials.iter().cycle()).try_for_each(|(&node, &id)| scene.set_material(node, id))?;
    let colors = (0..count).map(|_| Color::hex(fastrand::u32(..1 << 24))).collect();
    let mut inputs = BulkInputs { cube, nodes, transforms, colors, worlds: vec![Affine3A::ZERO; count], materials };
    let time = median(|| {
        // Each run must change every value.
        inputs.colors.rotate_left(1);
        inputs.materials.rotate_left(1);
        scene.update();
        milliseconds(|| call(&mut scene, &mut inputs))
    })?;
    println!("| {name} | {count} | {time:.3} | {:.1} |", time * 1e6 / count as f64);
    Ok(())
}

fn main() -> Result {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    fastrand::seed(1);
    println!("| scene | count | building, ms | first frame's CPU, ms | CPU, ms | ns each | frame, ms | calls |");
    for (name, counts, build) in SCENES.into_iter().filter(|(name, ..)| name.contains(&filter)) {
        counts.into_iter().try_for_each(|count| time_scene(name, count, build))?;
    }
    println!("\n| call | nodes | ms | ns each |");
    for count in [3_000, 300_000] {
        time_calls(count, |name| name.contains(&filter))?;
        for (name, call) in BULK_CALLS.into_iter().filter(|(name, _)| name.contains(&filter)) {
            time_bulk_call(name, count, call)?;
        }
    }
    Ok(())
}
