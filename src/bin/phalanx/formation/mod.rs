//! The formation: wings of squadrons of flights, wheeling over the clouds.
//!
//! ```text
//! armada -> wings -> 10 squadrons each -> 20 flight leaders each -> 4 wingmen each
//! ```
//!
//! Only the leaders are ever moved; the tree carries the rest. Every pose is a function of the
//! time alone, so any moment can be drawn without the ones before it.

mod patterns;

use std::f32::consts::{PI, TAU};
use std::path::PathBuf;

use anyhow::Result;
use phalanx::glam::{Quat, Vec3};
use phalanx::{Color, Light, Mesh, MeshId, Node, NodeId, Orbit, Scene, SceneError, Sky, Transform};

use crate::pattern::{Models, Pattern, node_count};
use patterns::{FLIGHTS_PER_SQUADRON, SQUADRON_CELL, WINGMEN, flight_pose, wave, wedge};

const AIRCRAFT_PER_FLIGHT: usize = 1 + WINGMEN.len();
const SQUADRONS_PER_WING: usize = 10;

/// The room that a wing takes up: four rows of squadrons, and a lane.
const WING_CELL: Vec3 = Vec3::new(4.3 * SQUADRON_CELL.x, 0.0, 4.1 * SQUADRON_CELL.z);

/// The armada flies a circle of this radius, once in this many seconds.
const CIRCUIT_RADIUS: f32 = 1500.0;
const CIRCUIT_SECONDS: f64 = 240.0;

/// The angle between the first aircraft's path and the last one's.
const ARC_RADIANS: f32 = 0.7;

const FOV_Y: f32 = 0.95;

/// The squadrons take these colours in turn.
const LIVERIES: [u32; 7] = [0xff4b3e, 0xffc233, 0xf4f1ea, 0x1fc8c0, 0xff8526, 0x3d8bff, 0xf2569f];

#[derive(clap::Args, Clone)]
#[group(id = "formation")]
pub struct Args {
    /// The number of aircraft
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = node_count())]
    pub nodes: usize,
    #[command(flatten)]
    pub models: Models,
}

pub struct Formation {
    /// That of the model which it copies.
    pub copyright: Option<String>,
    /// The files that the model was read from.
    pub source_paths: Vec<PathBuf>,
    armada: NodeId,
    wings: Vec<NodeId>,
    squadrons: Vec<NodeId>,
    leaders: Vec<NodeId>,
    /// From the first nose to the last tail.
    length: f32,
}

/// What each aircraft is made from.
enum Airframe {
    Jet(MeshId),
    Model(Pattern),
}

impl Airframe {
    /// Makes a model about as large as the jet, and face the same way.
    fn fit(scene: &mut Scene, pattern: Pattern, copies: usize) -> Result<Self> {
        // glTF models face +Z.
        pattern.fit(scene, 0.85, Quat::from_rotation_y(PI))?;
        pattern.check_copies(scene, copies).map(|()| Self::Model(pattern))
    }

    fn spawn(&self, scene: &mut Scene, parent: NodeId, position: Vec3) -> Result<NodeId, SceneError> {
        match self {
            Self::Jet(mesh) => scene.spawn(parent, Node::mesh(*mesh).at(position)),
            Self::Model(pattern) => {
                let copy = pattern.spawn_copy(scene, parent)?;
                scene.set_position(copy, position).map(|()| copy)
            }
        }
    }
}

impl Formation {
    /// A model plays `animation`, or else its first. Its lights are not used, since the formation has its own.
    pub fn build(args: &Args, animation: Option<&str>) -> Result<(Scene, Self)> {
        let mut scene = Scene::new();
        let pattern = args.models.load_pattern(&mut scene, animation)?;
        let copyright = pattern.as_ref().and_then(|pattern| pattern.copyright.clone());
        let source_paths = pattern.as_ref().map(|pattern| pattern.source_paths.clone()).unwrap_or_default();
        let airframe = match pattern {
            Some(pattern) => Airframe::fit(&mut scene, pattern, args.nodes)?,
            None => Airframe::Jet(scene.add_mesh(Mesh::aircraft())),
        };
        // A model has colours of its own, which a full tint would drown.
        let paleness = if args.models.model.is_some() { 0.3 } else { 0.0 };

        let flights = args.nodes.div_ceil(AIRCRAFT_PER_FLIGHT);
        let armada = scene.spawn(scene.root(), Node::group().name("armada"))?;
        let wings =
            units(flights.div_ceil(FLIGHTS_PER_SQUADRON * SQUADRONS_PER_WING), |_| scene.spawn(armada, Node::group()))?;
        let squadrons = units(flights.div_ceil(FLIGHTS_PER_SQUADRON), |index| {
            let livery = Color::hex(LIVERIES[index % LIVERIES.len()]).lerp(Color::WHITE, paleness);
            scene.spawn(wings[index / SQUADRONS_PER_WING], Node::group().tint(livery))
        })?;
        let leaders =
            units(flights, |index| airframe.spawn(&mut scene, squadrons[index / FLIGHTS_PER_SQUADRON], Vec3::ZERO))?;
        let places = leaders.iter().flat_map(|&leader| WINGMEN.map(|position| (leader, position)));
        for (leader, position) in places.take(args.nodes - flights) {
            airframe.spawn(&mut scene, leader, position)?;
        }

        let last = |count: usize, most: usize| count.min(most) - 1;
        let length = wedge(wings.len() - 1).z * WING_CELL.z
            + wedge(last(squadrons.len(), SQUADRONS_PER_WING)).z * SQUADRON_CELL.z
            + flight_pose(last(flights, FLIGHTS_PER_SQUADRON), 0.0).0.z
            + 3.0;
        set_evening(&mut scene, length)?;
        Ok((scene, Self { copyright, source_paths, armada, wings, squadrons, leaders, length }))
    }

    /// Puts every leader where it is at `time`, and sets the scene's clock to that.
    pub fn fly(&self, scene: &mut Scene, time: f64) -> Result<(), SceneError> {
        scene.seek(time)?;
        scene.set_transform(self.armada, circuit(time))?;
        for (index, &wing) in self.wings.iter().enumerate() {
            let place = wedge(index) * WING_CELL;
            let phase = -(place.z + 0.6 * place.x) / 700.0;
            // The wings follow an arc, as if pulling out of a dive, so that the last ones show too.
            let radius = self.length / ARC_RADIANS;
            let along = |distance: f32| Quat::from_rotation_x(-distance / radius);
            let on_arc = Vec3::Y * radius + along(place.z) * Vec3::new(place.x, -radius, 0.0);
            scene.set_position(wing, on_arc + Vec3::X * 2.0 * wave(time, 19.0, phase))?;
            let bank = Quat::from_rotation_z(0.1 * wave(time, 19.0, phase + 0.1));
            scene.set_rotation(wing, along(place.z + WING_CELL.z.min(self.length) / 2.0) * bank)?;
        }
        for (index, &squadron) in self.squadrons.iter().enumerate() {
            let place = wedge(index % SQUADRONS_PER_WING) * SQUADRON_CELL;
            let phase = -place.z / 160.0 + place.x / 300.0;
            scene.set_position(squadron, place + Vec3::Y * 1.5 * wave(time, 13.0, phase))?;
            scene.set_rotation(squadron, Quat::from_rotation_z(0.14 * wave(time, 11.0, phase)))?;
        }
        for (wing, leaders) in self.leaders.chunks(FLIGHTS_PER_SQUADRON * SQUADRONS_PER_WING).enumerate() {
            // Each wing flies the same display, a little after the one before.
            let poses: [_; FLIGHTS_PER_SQUADRON] =
                std::array::from_fn(|flight| flight_pose(flight, time - wing as f64 * 4.5));
            for (&leader, &(position, rotation)) in leaders.iter().zip(poses.iter().cycle()) {
                scene.set_position(leader, position)?;
                scene.set_rotation(leader, rotation)?;
            }
        }
        Ok(())
    }

    /// From ahead of the first aircraft, looking back over all the others.
    pub fn overview(&self, time: f64, [width, height]: [u32; 2]) -> Orbit {
        let Transform { position, rotation, .. } = circuit(time);
        let narrowness = (16.0 / 9.0 * height as f32 / width as f32).max(1.0);
        Orbit {
            target: position + rotation * Vec3::new(0.0, 0.027, 0.07) * self.length,
            distance: (0.08 * self.length + (1.7 * self.length.sqrt()).min(16.0)) * narrowness,
            yaw: heading(time) + PI + 0.025,
            pitch: 0.07,
            fov_y: FOV_Y,
        }
    }

    /// From just behind the leader of one flight, chosen by `choice` from all over the formation.
    pub fn chase(&self, scene: &Scene, time: f64, choice: usize) -> Result<Orbit, SceneError> {
        let leader = self.leaders[choice.wrapping_mul(7919) % self.leaders.len()];
        Ok(Orbit {
            target: scene.world_position(leader)?,
            distance: 5.5,
            yaw: heading(time) + 0.45,
            pitch: 0.26,
            fov_y: FOV_Y,
        })
    }
}

fn units(count: usize, spawn: impl FnMut(usize) -> Result<NodeId, SceneError>) -> Result<Vec<NodeId>, SceneError> {
    (0..count).map(spawn).collect()
}

fn heading(time: f64) -> f32 {
    (time / CIRCUIT_SECONDS).fract() as f32 * TAU
}

/// The armada's pose: it wheels to the left, and banks into the turn.
fn circuit(time: f64) -> Transform {
    let rotation = Quat::from_rotation_y(heading(time));
    Transform { rotation: rotation * Quat::from_rotation_z(0.1), ..Transform::at(rotation * Vec3::X * CIRCUIT_RADIUS) }
}

/// A low sun over a deck of clouds, with haze to suit a formation of this length.
fn set_evening(scene: &mut Scene, length: f32) -> Result<(), SceneError> {
    let depth = length.max(300.0);
    let sky = Sky::new(Color::hex(0x081a4a), Color::hex(0xff9f6e), Color::hex(0x06122e));
    scene.set_background(sky.clouds(Color::hex(0x2e3a6e), -0.6 * depth, 0.55 * depth).haze(25.0 * depth))?;
    scene.set_ambient(Color::linear(0.42, 0.44, 0.58), Color::linear(0.16, 0.14, 0.2))?;
    let sun = Node::light(Light::directional(Color::linear(1.25, 1.0, 0.75))).name("sun");
    scene.spawn(scene.root(), sun.looking_at([0.75, -0.55, 0.25])).map(drop)
}
