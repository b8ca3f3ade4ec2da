//! Poses the camera of `render` and `view` as their flags say.

mod flags;

use std::f32::consts::FRAC_PI_2;

use anyhow::{Context, Result, ensure};
use phalanx::glam::{DAffine3, DMat4, Quat, Vec3};
use phalanx::{Bounds, Camera, CameraMatrices, Eye, Intrinsics, Node, NodeId, Orbit, Scene, Subtree, Transform};
use serde_json::{Value, json};

pub use flags::CameraFlags;
use flags::ViewDirection;

/// The near plane, as a fraction of the distance or the size of what the camera is for.
const NEAR_FRACTION: f32 = 0.001;

/// The fraction of an orthographic image that the scene spans.
const FILL_FRACTION: f32 = 0.9;

/// A chase camera's distance, in lengths of its subject, and its angle above that.
const CHASE_LENGTHS: f32 = 2.5;
const CHASE_PITCH: f32 = 0.3;

/// The default vertical field of view on board.
const RIDE_FOV_Y: f32 = 1.2;

/// How the input's own coordinates relate to the scene's.
#[derive(Clone, Copy)]
pub struct InputSpace {
    pub scene_from_input: DAffine3,
    /// The direction in which an agent or a node faces, in its own space.
    pub forward: Vec3,
}

impl InputSpace {
    /// Of a glTF file.
    pub const GLTF: Self = Self { scene_from_input: DAffine3::IDENTITY, forward: Vec3::Z };

    /// The record that `render` writes of a camera.
    pub fn describe_camera(&self, camera: &CameraMatrices) -> Value {
        let world_from_camera = DMat4::from(self.scene_from_input.inverse()) * camera.world_from_camera.as_dmat4();
        let intrinsics = camera.intrinsics.map(|Intrinsics { fx, fy, cx, cy }| [fx, fy, cx, cy]);
        json!({"world_from_camera": world_from_camera.to_cols_array(), "intrinsics": intrinsics})
    }
}

/// The node that a camera follows or rides.
pub struct Vehicle {
    pub node: NodeId,
    pub length: f32,
}

pub struct CameraRig {
    flags: CameraFlags,
    pub space: InputSpace,
    vehicle: Option<Vehicle>,
    /// A camera node, for what an orbit cannot do. It is detached, so that it is not saved.
    node: Option<Subtree>,
}

impl CameraRig {
    /// `find_vehicle` looks up the name that the flags give.
    pub fn new(
        flags: &CameraFlags,
        scene: &mut Scene,
        space: InputSpace,
        find_vehicle: impl FnOnce(&mut Scene, &str) -> Result<Option<Vehicle>>,
    ) -> Result<Self> {
        let vehicle = flags.follow.as_deref().or(flags.ride.as_deref()).map(|name| {
            find_vehicle(scene, name)?
                .with_context(|| format!("no agent or node is named {name:?}: `phalanx info` lists them"))
        });
        let vehicle = vehicle.transpose()?;
        let needs_node = flags.intrinsics.is_some() || flags.view.is_some() || flags.ride.is_some();
        let node = needs_node.then(|| scene.spawn_detached(Node::camera(Camera::default()))).transpose()?;
        if let (Some(camera), Some(vehicle), Some(_)) = (&node, &vehicle, &flags.ride) {
            scene.set_excluded_subtree(camera.top(), vehicle.node)?;
        }
        Ok(Self { flags: flags.clone(), space, vehicle, node })
    }

    /// Whether it gives a camera node, and not an orbit.
    pub fn has_node(&self) -> bool {
        self.node.is_some()
    }

    /// Whether the camera can differ from frame to frame, even if the default orbit does not.
    pub fn is_moving(&self) -> bool {
        self.vehicle.is_some() || self.flags.view.is_some()
    }

    /// The camera for the scene as it is posed. `default` is the orbit that no flag would give, and `bounds` is
    /// around all that is to be framed, if that is known.
    pub fn pose_camera(
        &self,
        scene: &mut Scene,
        default: Orbit,
        bounds: Option<Bounds>,
        size: [u32; 2],
    ) -> Result<Eye> {
        let projection = self.flags.get_projection(size);
        let mut orbit = default;
        if let Some((_, fov_y)) = projection {
            orbit.fov_y = fov_y;
            orbit = bounds.map_or(orbit, |bounds| orbit.framing_bounds(bounds, size));
        }
        let orbit = self.move_orbit(scene, orbit, size)?;
        let Some(camera) = self.node.as_ref().map(Subtree::top) else { return Ok(orbit.into()) };

        let perspective = projection.map_or(Camera::perspective(RIDE_FOV_Y), |(camera, _)| camera);
        let clip_for = |length: f32| perspective.clip(NEAR_FRACTION * length, f32::INFINITY);
        let ridden = self.vehicle.as_ref().filter(|_| self.flags.ride.is_some());
        let (transform, projection) = match (self.flags.view, ridden) {
            (Some(side), _) if bounds.is_some() => frame_from_side(side, bounds, size),
            (Some(side), _) => frame_from_side(side, scene.bounds(scene.root())?, size),
            (None, Some(vehicle)) => (self.compute_ride_pose(scene, vehicle.node)?, clip_for(vehicle.length)),
            (None, None) => (compute_pose(scene, orbit, size)?, clip_for(orbit.distance)),
        };
        scene.set_transform(camera, transform)?;
        scene.set(camera, projection)?;
        Ok(camera.into())
    }

    fn compute_ride_pose(&self, scene: &Scene, vehicle: NodeId) -> Result<Transform> {
        let (_, rotation, position) = scene.world(vehicle)?.to_scale_rotation_translation();
        // A node that is scaled to nothing has no rotation.
        let rotation = Some(rotation.normalize()).filter(|it| it.is_finite()).unwrap_or_default();
        let facing = Quat::from_rotation_y(compute_yaw(-self.space.forward));
        Ok(Transform { rotation: rotation * facing, ..Transform::at(position) })
    }

    /// Applies `--follow`, `--eye` and `--target`.
    fn move_orbit(&self, scene: &Scene, orbit: Orbit, size: [u32; 2]) -> Result<Orbit> {
        if let Some(Vehicle { node, length }) = self.vehicle {
            let world = scene.world(node)?;
            let yaw = compute_yaw(-world.transform_vector3(self.space.forward));
            let (target, distance) = (world.translation.into(), CHASE_LENGTHS * length);
            return Ok(Orbit { target, distance, yaw, pitch: CHASE_PITCH, ..orbit });
        }
        let [eye, target] = [self.flags.eye, self.flags.target]
            .map(|point| point.map(|point| self.space.scene_from_input.transform_point3(point).as_vec3()));
        if eye.or(target).is_none() {
            return Ok(orbit);
        }
        let target = target.unwrap_or(orbit.target);
        let offset = eye.unwrap_or(compute_pose(scene, orbit, size)?.position) - target;
        let distance = offset.length();
        ensure!(distance.is_normal(), "--eye and --target are {distance} apart, expected a finite distance above 0");
        let pitch = offset.y.atan2(offset.x.hypot(offset.z));
        Ok(Orbit { target, distance, yaw: compute_yaw(offset), pitch, ..orbit })
    }
}

/// The angle about Y from +Z to `direction`. It is 0 for a vertical one.
fn compute_yaw(direction: Vec3) -> f32 {
    // The sum turns a negative zero positive.
    direction.x.atan2(direction.z + 0.0)
}

fn compute_pose(scene: &Scene, orbit: Orbit, size: [u32; 2]) -> Result<Transform> {
    let (_, rotation, position) =
        CameraMatrices::new(scene, orbit, size)?.world_from_camera.to_scale_rotation_translation();
    Ok(Transform { rotation, ..Transform::at(position) })
}

fn frame_from_side(side: ViewDirection, bounds: Option<Bounds>, [width, height]: [u32; 2]) -> (Transform, Camera) {
    let rotation = match side {
        ViewDirection::Top => Quat::from_rotation_x(-FRAC_PI_2),
        ViewDirection::Front => Quat::IDENTITY,
        ViewDirection::Side => Quat::from_rotation_y(FRAC_PI_2),
    };
    let (center, size) = bounds.map_or_default(|bounds| (bounds.center(), bounds.size()));
    // A point or a line that is seen end on has no extent.
    let diagonal = Some(size.length()).filter(|length| length.is_normal()).unwrap_or(1.0);
    let extent = (rotation.inverse() * size).abs().max(Vec3::splat(NEAR_FRACTION * diagonal));
    let view_height = extent.y.max(extent.x * height as f32 / width as f32) / FILL_FRACTION;
    let position = center + rotation * Vec3::Z * diagonal;
    (Transform { rotation, ..Transform::at(position) }, Camera::orthographic(view_height).clip(0.0, 2.0 * diagonal))
}
