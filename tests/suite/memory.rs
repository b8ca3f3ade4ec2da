//! What a scene allocates, counted on the thread that runs it.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use phalanx::glam::Quat;
use phalanx::{
    Alpha, Canvas, Emitter, Format, Image, Keep, Material, Mesh, Node, NodeId, Scene, Sprite, Terrain, Text, Texture,
    gltf, tracks,
};

use crate::files::write;
use crate::fixture::RenderFixture;
use crate::gltf_files::triangle;

thread_local! {
    static BYTES: Cell<isize> = const { Cell::new(0) };
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to `System` unchanged, and the counters never allocate.
#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES.set(BYTES.get() + layout.size() as isize);
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Runs `work` with a pool of one thread, so that it is all counted.
fn on_one_thread(work: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(work);
}

fn build(scene: &mut Scene, ids: &mut Vec<NodeId>, count: usize, mut parent_of: impl FnMut(usize) -> usize) {
    ids.push(scene.root());
    for node in 1..count {
        ids.push(scene.spawn(ids[parent_of(node)], Node::group().at([1.0, 0.0, 0.0])).unwrap());
    }
    scene.update();
}

#[test]
fn a_saved_geometry_in_many_colours_is_loaded_once() {
    const COLOR_COUNT: u8 = 200;
    let directory = tempfile::TempDir::new().unwrap();
    let path = directory.path().join("colours.glb");
    let (mut scene, sphere) = (Scene::new(), Mesh::sphere());
    let geometry_bytes = 48 * sphere.parts().next().unwrap().positions().len();
    let mesh = scene.add_mesh(sphere);
    for red in 0..COLOR_COUNT {
        scene.spawn(scene.root(), Node::mesh(mesh).color(phalanx::Color::srgb(red, 0, 0))).unwrap();
    }
    gltf::save(&scene, scene.root(), &path).unwrap();
    on_one_thread(|| {
        let (before, mut scene) = (BYTES.get(), Scene::new());
        let root = scene.root();
        let model = gltf::load(&mut scene, root, &path).unwrap();
        let bytes_each = (BYTES.get() - before) as usize / usize::from(COLOR_COUNT);
        assert!(
            model.meshes().len() == usize::from(COLOR_COUNT) && bytes_each < geometry_bytes / 4,
            "{bytes_each} bytes"
        );
    });
}

#[test]
fn a_bare_node_takes_at_most_140_bytes() {
    let shapes: [fn(usize) -> usize; 4] = [
        |node| (node - 1) / 10,
        |_| 0,
        |node| if node % 100 == 1 { 0 } else { node - 1 },
        |node| fastrand::Rng::with_seed(node as u64).usize(..node),
    ];
    on_one_thread(|| {
        for (shape, count) in shapes.into_iter().flat_map(|shape| [(shape, 66_000), (shape, 100_000)]) {
            let mut ids = Vec::with_capacity(count);
            let (before, mut scene) = (BYTES.get(), Scene::new());
            build(&mut scene, &mut ids, count, shape);
            let each = (BYTES.get() - before) / count as isize;
            assert!((100..=140).contains(&each), "{each} bytes for each of {count} nodes");
        }
    });
}

#[test]
fn a_steady_update_allocates_nothing() {
    on_one_thread(|| {
        let (mut scene, mut ids) = (Scene::new(), Vec::new());
        build(&mut scene, &mut ids, 20_000, |node| (node - 1) / 10);
        let mesh = scene.add_mesh(Mesh::cube());
        let mut leaf = ids[19_999];
        let mut frame = |frame: usize| {
            let rotation = Quat::from_rotation_y(frame as f32);
            match frame % 3 {
                0 => scene.visit_transforms(|_, local| local.rotation = rotation).unwrap(),
                1 => ids.iter().step_by(97).for_each(|&id| scene.set_rotation(id, rotation).unwrap()),
                _ => scene.reparent(ids[500], ids[1 + frame % 2 * 19], Keep::Local).unwrap(),
            }
            scene.remove(leaf).unwrap();
            leaf = scene.spawn(ids[1999], Node::mesh(mesh)).unwrap();
            scene.update();
        };
        (0..12).for_each(&mut frame);
        let before = ALLOCATIONS.get();
        (12..60).for_each(&mut frame);
        assert_eq!(ALLOCATIONS.get(), before);
    });
}

#[test]
fn memory_is_bounded_while_a_thousand_nodes_are_replaced_each_frame() {
    on_one_thread(|| {
        let mut fixture = RenderFixture::new();
        fixture.target = fixture.renderer.create_target([8, 8], Format::default().samples(1)).unwrap();
        let dot = fixture.node(Mesh::plane());
        let (mut living, mut rng) = (VecDeque::new(), fastrand::Rng::with_seed(7));
        let mut peaks = [(0, 0); 2];
        for frame in 0..10_000 {
            // Ten families of a hundred, whose depth varies from frame to frame.
            for _ in 0..10 {
                let mut family = vec![fixture.add(dot.clone())];
                for _ in 1..100 {
                    family.push(fixture.scene.spawn(family[rng.usize(..family.len())], dot.clone()).unwrap());
                }
                living.push_back(family[0]);
            }
            living.drain(..living.len().saturating_sub(50)).for_each(|top| fixture.scene.remove(top).unwrap());
            fixture.scene.update();
            if frame % 100 == 99 {
                fixture.render_and_read();
                note_peak(&fixture, &mut peaks[frame / 5000]);
            }
        }
        assert_eq!(fixture.stats.drawn, 5000);
        assert_memory_is_bounded(peaks);
    });
}

/// `PHALANX_FRAMES=100000` makes it a long run.
#[test]
fn memory_is_bounded_while_nodes_of_every_kind_are_replaced() {
    let frames: usize = std::env::var("PHALANX_FRAMES").map_or(1200, |frames| frames.parse().unwrap());
    let directory = tempfile::tempdir().unwrap();
    let model = write(&directory, "a.gltf", triangle().to_string());
    let log = write(&directory, "a.csv", "time,id,x,y,z\n0,a,0,0,0\n1,a,1,0,0\n");
    let add_things = |scene: &mut Scene, canvas: NodeId, frame: usize| {
        let share = (frame % 997) as f32 / 997.0;
        let image = |side: usize| Image::new([side as u32; 2], vec![255; 4 * side * side]);
        let [top, flat] = [scene.root(), canvas].map(|parent| scene.spawn(parent, Node::group()).unwrap());
        let material =
            Material::default().texture(Texture::new(image(2 + frame % 9)?)).alpha(Alpha::Mask(0.1 + share / 2.0));
        scene.set_geometry(top, Mesh::cube().material(material))?;
        // Large enough for the atlas to fill, and start afresh, several times.
        scene.spawn(flat, Node::sprite(Sprite::new(image(200 + frame % 50)?)))?;
        scene.spawn(flat, Node::text(Text::new(frame.to_string()).size(8.0 + 20.0 * share)))?;
        match frame % 8 {
            0 => _ = gltf::load(scene, top, &model)?,
            1 => _ = tracks::Replay::new(scene, top, tracks::read(&log)?)?,
            2 => _ = scene.spawn(top, Node::terrain(Terrain::from_fn([9, 9], [1.0; 2], |_, _| share)?))?,
            3 => _ = scene.spawn(top, Node::emitter(Emitter::new().rate(60.0)))?,
            _ => {}
        }
        Ok::<_, Box<dyn std::error::Error>>([top, flat])
    };
    on_one_thread(|| {
        let mut fixture = RenderFixture::new();
        fixture.target = fixture.renderer.create_target([16, 16], Format::default().samples(1)).unwrap();
        let (canvas, mut living, mut peaks) = (fixture.add(Node::canvas(Canvas::new())), VecDeque::new(), [(0, 0); 2]);
        for frame in 0..frames {
            living.extend(add_things(&mut fixture.scene, canvas, frame).unwrap());
            living.drain(..living.len().saturating_sub(16)).for_each(|top| fixture.scene.remove(top).unwrap());
            fixture.scene.advance(1.0 / 60.0).unwrap();
            fixture.render_and_read();
            note_peak(&fixture, &mut peaks[2 * frame / frames]);
        }
        assert!(fixture.stats.drawn >= 24 && fixture.scene.mesh_count() == 12, "{:?}", fixture.scene.mesh_count());
        assert_memory_is_bounded(peaks);
    });
}

/// The most bytes held, by this thread and on the GPU.
type Peak = (isize, u64);

fn note_peak(fixture: &RenderFixture, peak: &mut Peak) {
    let gpu = fixture.renderer.device().generate_allocator_report().map(|it| it.total_allocated_bytes);
    // Vulkan and DirectX 12 report their memory. Metal does not.
    assert!(gpu.is_some() || cfg!(target_vendor = "apple"));
    *peak = (peak.0.max(BYTES.get()), peak.1.max(gpu.unwrap_or(0)));
}

#[track_caller]
fn assert_memory_is_bounded([early, late]: [Peak; 2]) {
    println!("peak bytes on the CPU and the GPU: {early:?} in the first half, {late:?} in the second");
    assert!(late.0 <= early.0 + (128 << 10) && late.1 <= early.1 + (128 << 10));
}

#[test]
fn unawaited_frames_do_not_accumulate_memory() {
    let mut fixture = RenderFixture::new();
    let cube = fixture.node(Mesh::cube()).scale([0.01; 3]);
    let swarm = fixture.add(Node::group());
    (0..10_000).for_each(|_| _ = fixture.scene.spawn(swarm, cube.clone()));
    let RenderFixture { scene, camera, renderer, target, .. } = &mut fixture;
    let drawn = Arc::new(AtomicUsize::new(0));
    for submitted in 1..=20 {
        scene.translate(swarm, [0.01, 0.0, 0.0]).unwrap();
        renderer.render(scene, *camera, target).unwrap();
        let counter = Arc::clone(&drawn);
        renderer.queue().on_submitted_work_done(move || _ = counter.fetch_add(1, Ordering::Relaxed));
        assert!(submitted - drawn.load(Ordering::Relaxed) <= 3);
    }
}
