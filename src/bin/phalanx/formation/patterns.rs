//! Where each member of a unit flies, relative to the unit. Forward is -Z, and an aircraft is 1 long.

use std::f32::consts::{PI, TAU};

use phalanx::glam::{Quat, Vec3};

pub const FLIGHTS_PER_SQUADRON: usize = 20;

/// The width and depth that a flight takes up.
const FLIGHT_CELL: Vec3 = Vec3::new(3.7, 0.0, 2.3);

/// The width and depth that a squadron takes up.
pub const SQUADRON_CELL: Vec3 = Vec3::new(23.0, 0.0, 15.5);

/// The seconds for which a squadron holds a pattern, and then takes to reach the next.
const HOLD_SECONDS: f64 = 5.0;
const CHANGE_SECONDS: f64 = 4.0;

/// The four followers of a flight's leader, in a V.
pub const WINGMEN: [Vec3; 4] =
    [Vec3::new(-0.7, 0.0, 0.75), Vec3::new(0.7, 0.0, 0.75), Vec3::new(-1.4, 0.0, 1.5), Vec3::new(1.4, 0.0, 1.5)];

/// Place `index` among rows of the given lengths, in cells: centred across, and front to back.
fn in_rows(index: usize, lengths: impl IntoIterator<Item = usize>) -> Vec3 {
    let (mut column, mut row) = (index, 0.0);
    for length in lengths {
        if column < length {
            return Vec3::new(column as f32 - (length - 1) as f32 / 2.0, 0.0, row);
        }
        (column, row) = (column - length, row + 1.0);
    }
    Vec3::Z * row
}

/// Rows of 1, 2, 3 and so on, in cells.
pub fn wedge(index: usize) -> Vec3 {
    in_rows(index, 1..)
}

/// Each pattern numbers its places front to back and left to right, so that few paths cross.
fn pattern(number: i64, flight: usize) -> Vec3 {
    match number.rem_euclid(4) {
        // A diamond.
        0 => in_rows(flight, [1, 2, 3, 4, 4, 3, 2, 1]) * FLIGHT_CELL,
        // Four chevrons.
        1 => {
            let place = in_rows(flight, [5; 4]);
            Vec3::new(place.x, 0.0, 1.5 * place.z + 1.2 * place.x.abs()) * FLIGHT_CELL
        }
        // A ring, tilted up at the back.
        2 => {
            let side = if flight % 2 == 1 { -1.0 } else { 1.0 };
            let (sin, cos) = (side * TAU * flight.div_ceil(2) as f32 / FLIGHTS_PER_SQUADRON as f32).sin_cos();
            Vec3::new(7.5 * sin, 1.5 * (1.0 - cos), 8.0 * (1.0 - cos))
        }
        // An arrowhead.
        _ => in_rows(flight, [1, 2, 3, 4, 5, 4, 1]) * FLIGHT_CELL * Vec3::new(1.0, 0.0, 1.2),
    }
}

fn flight_position(flight: usize, time: f64) -> Vec3 {
    let cycles = time / (HOLD_SECONDS + CHANGE_SECONDS);
    let seconds = cycles.rem_euclid(1.0) * (HOLD_SECONDS + CHANGE_SECONDS);
    let along = ((seconds - HOLD_SECONDS) / CHANGE_SECONDS).max(0.0) as f32;
    let eased = along.powi(3) * (10.0 + along * (6.0 * along - 15.0));
    // On the way, neighbours take different heights, so that they pass over one another.
    let clearance = Vec3::Y * (flight % 4) as f32 * 0.7 * (PI * along).sin().powi(2);
    let number = cycles.floor() as i64;
    pattern(number, flight).lerp(pattern(number + 1, flight), eased) + clearance
}

/// A flight's leader in its squadron. It points its nose, and banks, the way that it is moving.
pub fn flight_pose(flight: usize, time: f64) -> (Vec3, Quat) {
    const STEP: f64 = 0.25;
    let position = flight_position(flight, time);
    let drift = (flight_position(flight, time + STEP) - position) / STEP as f32;
    let roll = 0.14 * wave(time, 7.0, position.z * -0.03) - 0.6 * (drift.x * 0.3).tanh();
    (
        position,
        Quat::from_rotation_y(-0.03 * drift.x) * Quat::from_rotation_x(0.06 * drift.y) * Quat::from_rotation_z(roll),
    )
}

/// A sine wave. The phase is in turns, and is reduced in f64 so that late times stay smooth.
pub fn wave(time: f64, period: f64, phase: f32) -> f32 {
    (((time / period).fract() as f32 + phase) * TAU).sin()
}
