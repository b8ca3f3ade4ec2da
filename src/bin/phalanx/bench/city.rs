//! The job `city`: still buildings on a grid, seen from a camera that moves along a street.

use anyhow::Result;
use phalanx::glam::{Quat, Vec3};
use phalanx::{Camera, MeshId, Node, NodeId, Scene};

use super::canvas::Mover;

/// In metres.
const LOT_SIDE: f32 = 20.0;
const BUILDING_SIDE: f32 = 14.0;
const MIN_HEIGHT: f32 = 10.0;
const MAX_HEIGHT: f32 = 60.0;
const EYE_HEIGHT: f32 = 2.0;
const STEP_LENGTH: f32 = 0.5;

/// Adds the buildings row by row, and returns them with what moves `camera`.
pub fn build_city(scene: &mut Scene, cube: MeshId, camera: NodeId, count: usize) -> Result<(Vec<NodeId>, Mover)> {
    let side = count.isqrt().max(1);
    let spawn_building = |index: usize| {
        // Multiples of the golden ratio spread evenly.
        let fraction = ((index as f64).powi(2) * std::f64::consts::GOLDEN_RATIO).fract() as f32;
        let height = MIN_HEIGHT + (MAX_HEIGHT - MIN_HEIGHT) * fraction;
        let position = [(index % side) as f32 * LOT_SIDE, height / 2.0, -((index / side) as f32) * LOT_SIDE];
        scene.spawn(scene.root(), Node::mesh(cube).at(position).scale([BUILDING_SIDE, height, BUILDING_SIDE]))
    };
    let buildings = (0..count).map(spawn_building).collect::<Result<_, _>>()?;

    scene.set_kind(camera, Camera::perspective(60_f32.to_radians()).clip(0.5, f32::INFINITY).into())?;
    let street_x = ((side / 2) as f32 - 0.5) * LOT_SIDE;
    let move_camera: Mover = Box::new(move |scene, _, frame| {
        let distance = frame as f32 * STEP_LENGTH;
        scene.set_position(camera, Vec3::new(street_x, EYE_HEIGHT, -distance % (side as f32 * LOT_SIDE)))?;
        scene.set_rotation(camera, Quat::from_rotation_y(0.3 * (distance / 40.0).sin()))
    });
    Ok((buildings, move_camera))
}
