//! A camera's projection and world pose.

use glam::{Affine3A, Mat4, Quat, Vec3};

use super::Orbit;
use crate::math::{Decomposed, Transform};
use crate::node::{Camera, Unprojection};
use crate::scene::{CameraScope, SceneError, Snapshot};
use crate::tree::{NodeId, Slot};

/// What a scene is seen from. Calls that take one also take a [`NodeId`] or an [`Orbit`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("camera", "viewpoint"))]
pub enum Eye {
    /// A camera node of the scene, or a canvas to be seen by itself.
    Node(NodeId),
    /// A camera node with no canvas painted on top, as for a mirror.
    Bare(NodeId),
    /// A camera that is no part of the scene.
    Orbit(Orbit),
}

#[cfg(feature = "window")]
impl Eye {
    /// A viewer looks through its camera node while it has one.
    pub(crate) fn node_or(camera: Option<NodeId>, orbit: Orbit) -> Self {
        camera.map_or(Self::Orbit(orbit), Self::Node)
    }
}

impl Eye {
    pub(crate) fn node(self) -> Option<NodeId> {
        if let Self::Node(node) | Self::Bare(node) = self { Some(node) } else { None }
    }

    /// Any orbit counts as the last one, moved.
    pub(crate) fn is_same_camera(self, other: Self) -> bool {
        self == other || matches!((self, other), (Self::Orbit(_), Self::Orbit(_)))
    }
}

impl From<NodeId> for Eye {
    fn from(camera: NodeId) -> Self {
        Self::Node(camera)
    }
}

impl From<&NodeId> for Eye {
    fn from(camera: &NodeId) -> Self {
        Self::Node(*camera)
    }
}

impl From<Orbit> for Eye {
    fn from(orbit: Orbit) -> Self {
        Self::Orbit(orbit)
    }
}

/// A node's rotation in the world, whatever its scale and shear.
pub(super) fn get_world_rotation(scene: &Snapshot, slot: Slot) -> Quat {
    Decomposed::new(Affine3A::from(scene.tree().world(slot)), Vec3::ZERO).transform.rotation
}

/// The pass that meshes are drawn in. Culling, batching and the choice of pipelines all follow it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pass {
    Color,
    Shadow,
    /// The depth of the occluders.
    Prepass,
    /// Ids and depths.
    Survey,
    /// Both at once, for a scene that has nothing which the two treat differently.
    ColorAndSurvey,
}

impl Pass {
    /// Whether its draws take an [`InstanceId`](super::InstanceId) for each instance.
    pub fn writes_ids(self) -> bool {
        matches!(self, Self::Survey | Self::ColorAndSurvey)
    }

    /// Whether it writes more than depth.
    pub fn is_camera_pass(self) -> bool {
        self.writes_color() || self.writes_ids()
    }

    pub fn writes_color(self) -> bool {
        matches!(self, Self::Color | Self::ColorAndSurvey)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Viewpoint {
    pub eye: Vec3,
    pub rotation: Quat,
    pub projection: Camera,
    /// Width over height.
    pub aspect: f32,
    pub scope: CameraScope,
    pub pass: Pass,
    /// The greatest error of an automatic level of detail, as a fraction of the image's height.
    pub lod_error: f32,
    /// It replaces that of the camera, which still chooses levels of detail and rotates billboards.
    pub shadow_projection: Option<Mat4>,
}

impl Viewpoint {
    pub fn new(scene: &Snapshot, eye: Eye, [width, height]: [u32; 2]) -> Result<Self, SceneError> {
        let aspect = width.max(1) as f32 / height.max(1) as f32;
        let scope = eye.node().map_or(Ok(CameraScope::default()), |camera| scene.find_camera_scope(camera))?;
        let (eye, rotation, projection) = match eye {
            Eye::Node(camera) | Eye::Bare(camera) => {
                let projection = scene.get(camera)?;
                (scene.world(camera)?.translation.into(), get_world_rotation(scene, scene.slot(camera)?), projection)
            }
            Eye::Orbit(orbit) => {
                let Transform { position, rotation, .. } = orbit.transform().checked()?;
                let projection = orbit.get_projection();
                projection.is_valid().ok_or(SceneError::BadCamera(projection))?;
                (position, rotation, projection)
            }
        };
        Ok(Self {
            eye,
            rotation,
            projection,
            aspect,
            scope,
            pass: Pass::Color,
            lod_error: 0.0,
            shadow_projection: None,
        })
    }

    /// The ray through a point of an image of `size`, and the distances along it of the near and far planes.
    #[cfg(feature = "picking")]
    pub fn create_ray(&self, point: glam::Vec2, size: [u32; 2]) -> (crate::math::Ray, [f32; 2]) {
        let ndc = super::camera_matrices::convert_to_ndc(point, size);
        let [origin, direction] = self.get_unprojection().get_ray(ndc).map(|vector| self.rotation * vector);
        let distances = self.projection.range().map(|depth| depth * direction.length());
        (crate::math::Ray::new(self.eye + origin, direction), distances)
    }

    pub fn get_unprojection(&self) -> Unprojection {
        Unprojection::new(&self.projection.clip_from_view(self.aspect))
    }

    pub fn for_shadow_map(&self, clip_from_centered: Mat4) -> Self {
        // What the camera leaves out still casts its shadow.
        let scope = CameraScope { excluded: None, ..self.scope };
        Self { scope, pass: Pass::Shadow, shadow_projection: Some(clip_from_centered), ..*self }
    }

    pub fn forward(&self) -> Vec3 {
        self.rotation * Vec3::NEG_Z
    }

    /// From world axes centred on the eye, where f32 is precise however far the eye has travelled.
    pub fn clip_from_centered(&self) -> Mat4 {
        let compose = || self.projection.clip_from_view(self.aspect) * Mat4::from_quat(self.rotation.inverse());
        self.shadow_projection.unwrap_or_else(compose)
    }

    pub fn clip_from_world(&self) -> Mat4 {
        self.clip_from_centered() * Mat4::from_translation(-self.eye)
    }
}
