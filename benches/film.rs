//! Times 100 frames to PNG against drawing alone and encoding alone: `cargo bench --bench film`.
//!
//! The target is at most 1.3 times the slower of the two, where there are cores for both. On a
//! software driver, `LP_NUM_THREADS` says how many of them draw.

use std::error::Error;
use std::time::Instant;

use phalanx::glam::Vec3;
use phalanx::{Color, Film, Format, Mesh, Node, Orbit, Renderer, Scene};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const FRAMES: u64 = 100;
const SIZE: [u32; 2] = [1280, 720];

fn seconds(work: impl FnOnce() -> Result) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> Result {
    let (mut renderer, folder) = (Renderer::new()?, tempfile::tempdir()?);
    println!("| cubes | samples | drawing, s | encoding, s | film, s | ratio |");
    for (cubes, samples) in [(10, 1), (1_000, 1), (10_000, 4)] {
        let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(1));
        let cube = scene.add_mesh(Mesh::cube());
        for _ in 0..cubes {
            let place = Vec3::from([(); 3].map(|()| rng.f32() - 0.5)) * 100.0;
            scene.spawn(scene.root(), Node::mesh(cube).at(place).color(Color::hex(rng.u32(..1 << 24))))?;
        }
        let format = Format::default().samples(samples);
        let target = renderer.create_target(SIZE, format)?;
        let camera = |frame: u64| Orbit { distance: 150.0, yaw: frame as f32 / 50.0, ..Orbit::default() };
        let mut pictures = Vec::new();
        for frame in 0..FRAMES {
            renderer.render(&mut scene, camera(frame), &target)?;
            pictures.push(renderer.start_read(&target)?.wait()?);
        }

        let drawing = seconds(|| {
            (0..FRAMES).try_for_each(|frame| renderer.render(&mut scene, camera(frame), &target).map(drop))?;
            Ok(renderer.wait()?)
        })?;
        let path = |frame: usize| folder.path().join(format!("alone{frame}.png"));
        let encoding = seconds(|| Ok(pictures.iter().zip(0..).try_for_each(|(it, frame)| it.save(path(frame)))?))?;
        let both = seconds(|| {
            let mut film = Film::create(folder.path().join("%d.png"), SIZE, 30.0)?;
            for frame in 0..FRAMES {
                film.add(frame, renderer.start_capture(&mut scene, camera(frame), SIZE, format)?)?;
            }
            Ok(film.finish()?)
        })?;
        let ratio = both / drawing.max(encoding);
        println!("| {cubes} | {samples} | {drawing:.2} | {encoding:.2} | {both:.2} | {ratio:.2} |");
    }
    Ok(())
}
