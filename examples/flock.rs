//! 100,000 birds of a body and two wings each. The simulation takes 20 steps a second, and each
//! frame writes all poses in bulk, a share of the way from one step to the next.

use std::error::Error;

use phalanx::glam::{Quat, Vec3};
use phalanx::{Color, Inspector, Material, Mesh, Node, NodeId, Orbit, Scene, Transform, Viewer};
use rayon::prelude::*;

const BIRDS: usize = 100_000;
const STEP_SECONDS: f32 = 1.0 / 20.0;
const SPEED: f32 = 14.0;

/// Birds see the others in their own cell of a grid, which repeats beyond its edges.
const CELL_WIDTH: f32 = 9.0;
const CELLS_ACROSS: i32 = 48;

#[derive(Clone, Copy)]
struct Bird {
    velocity: Vec3,
    /// At the last two steps.
    poses: [Transform; 2],
}

/// The sums over the birds in one cell.
#[derive(Clone, Copy, Default)]
struct Cell {
    count: f32,
    positions: Vec3,
    velocities: Vec3,
}

/// The grid shifts with each step, so that its walls leave no mark on the flock.
fn cell_of(position: Vec3, time: f32) -> usize {
    let place = (position / CELL_WIDTH + Vec3::new(7.3, 11.9, 5.1) * time)
        .floor()
        .as_ivec3()
        .map(|it| it.rem_euclid(CELLS_ACROSS));
    (place.x + CELLS_ACROSS * (place.y + CELLS_ACROSS * place.z)) as usize
}

fn step(birds: &mut [Bird], cells: &mut [Cell], time: f32) {
    cells.fill(Cell::default());
    for Bird { velocity, poses: [_, pose] } in &*birds {
        let cell = &mut cells[cell_of(pose.position, time)];
        *cell = Cell {
            count: cell.count + 1.0,
            positions: cell.positions + pose.position,
            velocities: cell.velocities + velocity,
        };
    }
    let roost = Vec3::new((0.21 * time).sin(), 0.3 * (0.37 * time).sin(), (0.13 * time).cos()) * 50.0;
    birds.par_iter_mut().for_each(|Bird { velocity, poses }| {
        let position = poses[1].position;
        let Cell { count, positions, velocities } = cells[cell_of(position, time)];
        let alignment = 1.5 * (velocities / count - *velocity);
        // They draw together while there is room, and apart when there is none.
        let spacing = (positions / count - position) * (1.0 - count / 40.0).max(-6.0);
        let homing = (roost - position) * Vec3::new(0.03, 0.09, 0.03);
        *velocity = (*velocity + (alignment + spacing + homing) * STEP_SECONDS).normalize_or(Vec3::X) * SPEED;
        let (yaw, pitch) = (f32::atan2(-velocity.x, -velocity.z), velocity.y.atan2(velocity.x.hypot(velocity.z)));
        let rotation = Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch);
        *poses = [poses[1], Transform { rotation, ..Transform::at(position + *velocity * STEP_SECONDS) }];
    });
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(1));
    let feathers = Material::unlit(Color::hex(0x10141c)).double_sided();
    let body = scene.add_mesh(
        Mesh::builder([[0.0, 0.0, -0.35], [0.0, 0.08, 0.4], [0.0, -0.1, 0.1]]).build()?.material(feathers.clone()),
    );
    let wing = scene
        .add_mesh(Mesh::builder([[0.0, 0.0, -0.15], [0.0, 0.0, 0.15], [0.6, 0.0, 0.2]]).build()?.material(feathers));
    let (mut birds, mut bodies, mut wings) = (Vec::new(), Vec::<NodeId>::new(), Vec::<NodeId>::new());
    for _ in 0..BIRDS {
        let way = Vec3::from([(); 3].map(|()| rng.f32() - 0.5)).normalize_or(Vec3::X);
        let place = way * rng.f32().cbrt() * Vec3::new(110.0, 40.0, 110.0);
        birds.push(Bird {
            velocity: place.cross(Vec3::Y).normalize_or(Vec3::X) * SPEED,
            poses: [Transform::at(place); 2],
        });
        let bird = *bodies.push_mut(scene.spawn(scene.root(), Node::mesh(body).at(place))?);
        wings.extend([
            scene.spawn(bird, Node::mesh(wing))?,
            scene.spawn(bird, Node::mesh(wing).scale([-1.0, 1.0, 1.0]))?,
        ]);
    }

    let (mut cells, mut steps) = (vec![Cell::default(); CELLS_ACROSS.pow(3) as usize], 0.0);
    let (mut poses, mut flaps) = (Vec::new(), Vec::new());
    let orbit = Orbit { distance: 260.0, pitch: -0.2, ..Orbit::default() };
    Ok(Viewer::new(scene).orbit(orbit).inspector(Inspector::default()).run(|frame| {
        let time = frame.scene.time() as f32;
        while steps * STEP_SECONDS <= time {
            step(&mut birds, &mut cells, steps * STEP_SECONDS);
            steps += 1.0;
        }
        let share = 1.0 - (steps - time / STEP_SECONDS);
        birds.par_iter().map(|bird| bird.poses[0].lerp(bird.poses[1], share)).collect_into_vec(&mut poses);
        let flap = |wing: usize| Quat::from_rotation_z([0.7, -0.7][wing % 2] * (14.0 * time + (wing / 2) as f32).sin());
        (0..wings.len()).into_par_iter().map(flap).collect_into_vec(&mut flaps);
        frame.scene.set_transforms(&bodies, &poses)?;
        Ok(frame.scene.set_rotations(&wings, &flaps)?)
    })?)
}
