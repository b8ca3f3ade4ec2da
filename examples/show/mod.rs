//! Shows an example in a window or, given a file name, saves one moment of it.

use std::error::Error;

use phalanx::{NodeId, Orbit, Renderer, Scene, Viewer};

/// The camera keeps `subject` at the middle of its orbit, offset by the orbit's own target.
pub fn show(mut scene: Scene, subject: NodeId, mut orbit: Orbit, best_moment: f32) -> Result<(), Box<dyn Error>> {
    if let Some(file) = std::env::args_os().nth(1) {
        scene.seek(best_moment)?;
        orbit.target += scene.world_position(subject)?;
        return Ok(Renderer::new()?.capture(&mut scene, orbit, [1280, 720])?.save(file)?);
    }
    let mut followed = phalanx::glam::Vec3::ZERO;
    Ok(Viewer::new(scene).orbit(orbit).run(|frame| {
        // The viewer would advance the scene after this, and so leave the camera a frame behind.
        frame.scene.advance(std::mem::take(&mut frame.dt).min(0.1))?;
        let here = frame.scene.world_position(subject)?;
        frame.orbit.target += here - std::mem::replace(&mut followed, here);
        Ok(())
    })?)
}
