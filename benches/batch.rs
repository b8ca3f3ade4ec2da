//! Times batches against a loop over the same cameras: `cargo bench --bench batch`.

use std::error::Error;
use std::time::Instant;

use phalanx::glam::{Quat, Vec3};
use phalanx::{Camera, Format, Mesh, Node, NodeId, Renderer, Scene};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const CAMERA_COUNT: usize = 256;
const STEP_COUNT: usize = 7;

fn create_random_vector() -> Vec3 {
    Vec3::from([(); 3].map(|()| fastrand::f32() - 0.5))
}

/// Agents at random in a cube of side 100, of which the first carry a camera. Returns the agents and the cameras.
fn spawn_swarm(scene: &mut Scene, mesh: Mesh, agent_count: usize) -> Result<[Vec<NodeId>; 2]> {
    let (agent, mut agents) = (Node::mesh(scene.add_mesh(mesh)), Vec::new());
    for _ in 0..agent_count {
        let rotation = Quat::from_scaled_axis(6.0 * create_random_vector());
        agents.push(scene.spawn(scene.root(), agent.clone().at(100.0 * create_random_vector()).rotation(rotation))?);
    }
    let camera = Node::camera(Camera::perspective(60_f32.to_radians())).at([0.0, 0.0, -1.0]);
    let cameras = agents[..CAMERA_COUNT].iter().map(|&agent| scene.spawn(agent, camera.clone()));
    Ok([agents.clone(), cameras.collect::<std::result::Result<_, _>>()?])
}

/// The median of some steps, in each of which all agents turn and `render` draws all cameras.
fn measure_views_per_second(
    scene: &mut Scene,
    agents: &[NodeId],
    mut render: impl FnMut(&mut Scene) -> Result,
) -> Result<f64> {
    let mut rates = Vec::new();
    for _ in 0..STEP_COUNT {
        let start = Instant::now();
        agents.iter().try_for_each(|&agent| scene.rotate(agent, Quat::from_rotation_y(0.02)))?;
        render(scene)?;
        rates.push(CAMERA_COUNT as f64 / start.elapsed().as_secs_f64());
    }
    Ok(*rates.select_nth_unstable_by(STEP_COUNT / 2, f64::total_cmp).1)
}

fn main() -> Result {
    fastrand::seed(1);
    println!("| agents | size | views a second, batch / loop |");
    for (name, mesh, agent_count, side) in
        [("cubes", Mesh::cube(), 10_000, 64), ("aircraft", Mesh::aircraft(), 2_000, 128)]
    {
        let (mut scene, mut renderer, size) = (Scene::new(), Renderer::new()?, [side; 2]);
        let [agents, cameras] = spawn_swarm(&mut scene, mesh, agent_count)?;
        let render_batch = |scene: &mut Scene| Ok(renderer.render_batch(scene, &cameras, size).map(drop)?);
        let batch_rate = measure_views_per_second(&mut scene, &agents, render_batch)?;
        let loop_rate = measure_views_per_second(&mut scene, &agents, |scene| {
            cameras.iter().try_for_each(|&camera| {
                let color = renderer.start_capture(scene, camera, size, Format::default().samples(1))?;
                renderer.survey(scene, camera, size)?;
                Ok(color.wait().map(drop)?)
            })
        })?;
        println!("| {agent_count} {name} | {side}x{side} | {batch_rate:.0} / {loop_rate:.0} |");
    }
    Ok(())
}
