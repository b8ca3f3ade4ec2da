//! The built-in aircraft: a twin-tailed delta jet, with few enough triangles to fly by the million.

use glam::Vec3;

use super::Mesh;
use crate::math::Color;

// The right half. The left is its mirror image.
const NOSE: Vec3 = Vec3::new(0.0, -0.012, -0.5);
const WINDSCREEN: Vec3 = Vec3::new(0.0, 0.026, -0.31);
const CANOPY: Vec3 = Vec3::new(0.0, 0.078, -0.16);
const SILL: Vec3 = Vec3::new(0.036, 0.034, -0.15);
const SPINE: Vec3 = Vec3::new(0.0, 0.058, 0.04);
const CHINE: Vec3 = Vec3::new(0.07, 0.0, -0.16);
const STRAKE: Vec3 = Vec3::new(0.125, 0.0, 0.03);
const TIP_FRONT: Vec3 = Vec3::new(0.4, -0.008, 0.3);
const TIP_BACK: Vec3 = Vec3::new(0.4, -0.008, 0.37);
const WING_ROOT: Vec3 = Vec3::new(0.09, 0.0, 0.34);
const NOZZLE: Vec3 = Vec3::new(0.055, 0.0, 0.46);
const TAIL_TOP: Vec3 = Vec3::new(0.0, 0.032, 0.45);
const TAIL_BOTTOM: Vec3 = Vec3::new(0.0, -0.028, 0.45);
const KEEL: Vec3 = Vec3::new(0.0, -0.055, -0.06);
const FIN_FRONT: Vec3 = Vec3::new(0.058, 0.004, 0.21);
const FIN_BACK: Vec3 = Vec3::new(0.052, 0.0, 0.43);
const FIN_TIP: Vec3 = Vec3::new(0.135, 0.17, 0.5);

// Greys, which a node's colour multiplies.
const PAINT: Color = Color::WHITE;
const TRIM: Color = Color::linear(0.6, 0.6, 0.6);
const BELLY: Color = Color::linear(0.75, 0.75, 0.75);
const DARK: Color = Color::linear(0.02, 0.025, 0.035);

/// Anticlockwise as seen from outside.
const RIGHT_HALF: [([Vec3; 3], Color); 21] = [
    ([NOSE, WINDSCREEN, CHINE], PAINT),
    ([WINDSCREEN, SILL, CHINE], PAINT),
    ([WINDSCREEN, CANOPY, SILL], DARK),
    ([CANOPY, SPINE, SILL], DARK),
    ([SILL, SPINE, CHINE], PAINT),
    ([CHINE, SPINE, STRAKE], PAINT),
    ([STRAKE, SPINE, WING_ROOT], PAINT),
    ([STRAKE, WING_ROOT, TIP_FRONT], PAINT),
    ([TIP_FRONT, WING_ROOT, TIP_BACK], TRIM),
    ([SPINE, TAIL_TOP, WING_ROOT], PAINT),
    ([WING_ROOT, TAIL_TOP, NOZZLE], TRIM),
    ([TAIL_TOP, TAIL_BOTTOM, NOZZLE], DARK),
    ([NOSE, CHINE, KEEL], BELLY),
    ([CHINE, STRAKE, KEEL], BELLY),
    ([STRAKE, WING_ROOT, KEEL], BELLY),
    ([STRAKE, TIP_FRONT, WING_ROOT], BELLY),
    ([TIP_FRONT, TIP_BACK, WING_ROOT], BELLY),
    ([KEEL, WING_ROOT, TAIL_BOTTOM], BELLY),
    ([WING_ROOT, NOZZLE, TAIL_BOTTOM], TRIM),
    ([FIN_FRONT, FIN_TIP, FIN_BACK], PAINT),
    ([FIN_FRONT, FIN_BACK, FIN_TIP], PAINT),
];

impl Mesh {
    /// A jet of length 1, with its nose towards -Z and its fins towards +Y.
    pub fn aircraft() -> Self {
        let mirrored = |corner: Vec3| corner.with_x(-corner.x);
        let left_half = RIGHT_HALF.map(|([a, b, c], color)| ([a, c, b].map(mirrored), color));
        let faces = RIGHT_HALF.iter().chain(&left_half);
        let builder = Self::builder(faces.clone().flat_map(|&(corners, _)| corners));
        builder.colors(faces.flat_map(|&(_, color)| [color; 3])).build().expect("the aircraft is valid")
    }
}
