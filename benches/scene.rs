//! The cost of each way to read and edit a scene. `phalanx bench` times whole frames.

use std::hint::black_box;

use criterion::{Criterion, criterion_group, criterion_main};
use phalanx::glam::{Quat, Vec3, Vec3A};
use phalanx::{Canvas, Color, Keep, Mesh, Node, NodeId, Picker, Ray, Scene, Shape, Tags};

const SIZES: [usize; 2] = [3_000, 300_000];

/// Seven children to a node, each a cube, with their handles.
fn build(nodes: usize) -> (Scene, Vec<NodeId>) {
    let mut scene = Scene::new();
    let cube = Node::mesh(scene.add_mesh(Mesh::cube())).at(Vec3::ONE);
    let mut ids = vec![scene.root()];
    for node in 1..nodes {
        ids.push(scene.spawn(ids[(node - 1) / 7], cube.clone()).unwrap());
    }
    scene.update();
    (scene, ids)
}

/// Times `edit` and the update after it. `edit` gets a rotation that differs each time.
fn time_edit(criterion: &mut Criterion, name: &str, mut edit: impl FnMut(&mut Scene, &[NodeId], Quat)) {
    for nodes in SIZES {
        let (mut built, mut angle) = (None, 0.0);
        criterion.bench_function(&format!("{name}/{nodes}"), |bencher| {
            let (scene, ids) = built.get_or_insert_with(|| build(nodes));
            bencher.iter(|| {
                angle = (angle + 0.1) % 6.0;
                edit(scene, ids, Quat::from_rotation_y(angle));
                scene.update();
            });
        });
    }
}

fn edits(criterion: &mut Criterion) {
    time_edit(criterion, "nothing", |_, _, _| ());
    time_edit(criterion, "turn one leaf", |scene, ids, turn| scene.set_rotation(ids[ids.len() - 1], turn).unwrap());
    time_edit(criterion, "turn the root", |scene, ids, turn| scene.set_rotation(ids[0], turn).unwrap());
    time_edit(criterion, "turn all by visit", |scene, _, turn| {
        scene.visit_transforms(|_, local| local.rotation = turn).unwrap();
    });
    time_edit(criterion, "turn all by handle", |scene, ids, turn| {
        ids.iter().for_each(|&id| scene.set_rotation(id, turn).unwrap());
    });
    let mut turns = Vec::new();
    time_edit(criterion, "turn all from a slice", |scene, ids, turn| {
        turns.clear();
        turns.resize(ids.len(), turn);
        scene.set_rotations(ids, &turns).unwrap();
    });
    time_edit(criterion, "tint the root", |scene, ids, turn| scene.set_tint(ids[0], Color::WHITE * turn.y).unwrap());
    time_edit(criterion, "reparent a leaf and back", |scene, ids, _| {
        for parent in [ids[0], ids[60]] {
            scene.reparent(ids[ids.len() - 1], parent, Keep::World).unwrap();
            scene.update();
        }
    });
    time_edit(criterion, "clone a seventh and remove it", |scene, ids, _| {
        let copy = scene.clone_subtree(ids[7], ids[0]).unwrap();
        scene.update();
        scene.remove(copy).unwrap();
    });
    time_edit(criterion, "read every world matrix", |scene, ids, _| {
        ids.iter().for_each(|&id| _ = black_box(scene.world(id)));
    });
}

/// Squares of two sides, at the same density whatever their number.
fn canvas_queries(criterion: &mut Criterion) {
    for nodes in SIZES {
        let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(1));
        let canvas = scene.spawn(scene.root(), Node::canvas(Canvas::new())).unwrap();
        let (square, side) = (Node::shape(Shape::rectangle([8.0; 2])), 30.0 * (nodes as f32).sqrt());
        for node in 0..nodes {
            let placed = square.clone().xy([rng.f32() * side, rng.f32() * side]);
            scene.spawn(canvas, placed.tags(Tags(1 << (node % 2)))).unwrap();
        }
        scene.update();
        criterion.bench_function(&format!("node at a point/{nodes}"), |bencher| {
            bencher.iter(|| scene.node_at(canvas, [side / 2.0; 2]))
        });
        criterion.bench_function(&format!("overlapping pairs/{nodes}"), |bencher| {
            bencher.iter(|| scene.overlaps(Tags(1), Tags(2)))
        });
    }
}

/// A million cubes at random, against a ray tested on the bounds of each in a plain loop.
fn picking(criterion: &mut Criterion) {
    let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(1));
    let (cube, mut point) = (scene.add_mesh(Mesh::cube()), move || Vec3::from([(); 3].map(|()| rng.f32() * 1000.0)));
    let ids: Vec<_> =
        (0..1_000_000).map(|_| scene.spawn(scene.root(), Node::mesh(cube).at(point())).unwrap()).collect();
    let (mut ray, bounds) =
        (move || Ray::new(Vec3::splat(-100.0), point() + 100.0), scene.mesh(cube).unwrap().bounds());
    scene.update();
    let mut group = criterion.benchmark_group("pick among a million");
    group.sample_size(20).bench_function("testing every node", |bencher| {
        bencher.iter(|| {
            let ray = ray();
            let (origin, inverse) = (Vec3A::from(ray.origin), Vec3A::from(ray.direction.recip()));
            let is_met = |&&id: &&NodeId| {
                let placed = bounds.transformed(&scene.world(id).unwrap());
                let [low, high] = [placed.min(), placed.max()].map(|corner| (Vec3A::from(corner) - origin) * inverse);
                low.min(high).max_element() <= low.max(high).min_element()
            };
            ids.iter().filter(is_met).count()
        })
    });
    for (name, moved) in [("still", None), ("one node moving", Some(ids[500_000])), ("all moving", Some(scene.root()))]
    {
        let mut picker = Picker::new();
        picker.prepare(&mut scene);
        group.bench_function(name, |bencher| {
            let mut time_one = |_| {
                moved.into_iter().for_each(|node| scene.translate(node, Vec3::X * 1e-3).unwrap());
                scene.update();
                let (ray, start) = (ray(), std::time::Instant::now());
                black_box(picker.cast(&mut scene, ray).unwrap());
                start.elapsed()
            };
            bencher.iter_custom(|count| (0..count).map(&mut time_one).sum())
        });
    }
    group.bench_function("building the BVH", |bencher| bencher.iter(|| Picker::new().prepare(&mut scene)));
}

criterion_group!(benches, edits, canvas_queries, picking);
criterion_main!(benches);
