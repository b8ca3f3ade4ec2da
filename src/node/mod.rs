//! The node kinds, each with its description, its table and its update; and [`Node`], which describes a node to spawn.

mod billboard;
mod camera;
mod canvas;
mod dof;
mod emitter;
mod kind;
mod light;
mod selector;
mod skin;
mod tables;
mod tags;
mod terrain;

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};

pub use billboard::Billboard;
pub(crate) use billboard::{BillboardTable, BillboardView};
pub(crate) use camera::Unprojection;
pub use camera::{Camera, Intrinsics};
pub use canvas::{Align, Blend, Camera2d, Canvas, Corner, FontId, Geometry, Path2d, PathSegment, Shape, Sprite, Text};
pub(crate) use canvas::{
    DrawEntry, GlyphImage, GlyphKey, Layering, LayeringTable, Tessellation, TextLayout, Typesetter,
};
pub use dof::Dof;
pub(crate) use dof::JointTable;
pub use emitter::{Emitter, Space};
pub(crate) use emitter::{EmitterState, ParticleRange};
pub use kind::{Kind, KindValue, MaterialId, MeshId};
pub(crate) use light::AttachedLight;
pub use light::Light;
pub(crate) use selector::ChildVisibility;
pub use selector::{Lod, Switch};
pub(crate) use skin::DeformationTable;
pub use skin::Skin;
pub(crate) use tables::KindTables;
pub use tags::Tags;
pub use terrain::{Terrain, TerrainError};

use crate::math::{Color, Decomposed, Inherit, Transform, looking_along};

/// A description of a node, for [`Scene::spawn`](crate::Scene::spawn), which checks its values.
///
/// ```
/// # use phalanx::{Color, Mesh, Node, Scene};
/// # let mut scene = Scene::new();
/// let cube = scene.add_mesh(Mesh::cube());
/// let crate_ = Node::mesh(cube).at([2.0, 0.0, 0.0]).scale([1.0, 0.5, 1.0]).color(Color::hex(0xc08040));
/// scene.spawn(scene.root(), crate_)?;
/// # Ok::<(), phalanx::SceneError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Node {
    pub(crate) kind: Kind,
    pub(crate) local: Decomposed,
    pub(crate) name: Option<Arc<str>>,
    pub(crate) color: Color,
    pub(crate) tint: Color,
    pub(crate) opacity: f32,
    pub(crate) visible: bool,
    pub(crate) extras: Option<Box<Extras>>,
}

/// What few nodes have. It is boxed, so that it does not slow the spawning of other nodes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {
    pub description: Option<Arc<str>>,
    pub user_id: Option<u64>,
    pub tags: Tags,
    pub inherit: Inherit,
    pub dof: Option<Dof>,
    pub billboard: Option<Billboard>,
    pub layering: Layering,
    pub material: Option<MaterialId>,
}

impl Node {
    #[inline]
    pub(crate) fn new(kind: Kind) -> Self {
        let local = Transform::IDENTITY.into();
        Self {
            kind,
            local,
            name: None,
            color: Color::WHITE,
            tint: Color::WHITE,
            opacity: 1.0,
            visible: true,
            extras: None,
        }
    }

    fn with_extra(mut self, edit: impl FnOnce(&mut Extras)) -> Self {
        edit(self.extras.get_or_insert_default());
        self
    }

    /// A node that only groups its children.
    #[inline]
    pub fn group() -> Self {
        Self::new(Kind::Group)
    }

    /// A node that shows `mesh`. All nodes that share a mesh are drawn together.
    #[inline]
    pub fn mesh(mesh: MeshId) -> Self {
        Self::new(Kind::Mesh(mesh))
    }

    /// A node to render from. It looks along its -Z, with its +Y up, and ignores scale.
    pub fn camera(camera: Camera) -> Self {
        Self::new(Kind::Camera(camera))
    }

    /// A node that shines along its -Z.
    pub fn light(light: Light) -> Self {
        Self::new(Kind::Light(light))
    }

    /// A node that shows only some of its children.
    pub fn switch(switch: Switch) -> Self {
        Self::new(Kind::Switch(switch))
    }

    /// A node that shows one of its children, by its size on screen.
    pub fn lod(lod: Lod) -> Self {
        Self::new(Kind::Lod(lod))
    }

    /// A node that emits particles.
    pub fn emitter(emitter: Emitter) -> Self {
        Self::new(Kind::Emitter(emitter))
    }

    /// A node that shows a height field.
    pub fn terrain(terrain: Terrain) -> Self {
        Self::new(Kind::Terrain(terrain))
    }

    /// Names the node. Names need not be unique.
    pub fn name(self, name: impl Into<Arc<str>>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Gives the node a human-readable description.
    pub fn description(self, description: impl Into<Arc<str>>) -> Self {
        self.with_extra(|extras| extras.description = Some(description.into()))
    }

    /// Gives the node a number of yours to be found by, which no other node of its scene may have.
    pub fn user_id(self, id: u64) -> Self {
        self.with_extra(|extras| extras.user_id = Some(id))
    }

    /// Sets the node's tags.
    pub fn tags(self, tags: Tags) -> Self {
        self.with_extra(|extras| extras.tags = tags)
    }

    /// Sets which parts of its parent's pose the node follows.
    pub fn inherit(self, inherit: Inherit) -> Self {
        self.with_extra(|extras| extras.inherit = inherit)
    }

    /// Limits how far the node can move from the pose that it is spawned in.
    pub fn dof(self, dof: Dof) -> Self {
        self.with_extra(|extras| extras.dof = Some(dof))
    }

    /// Makes the node and its descendants face each camera.
    pub fn billboard(self, billboard: Billboard) -> Self {
        self.with_extra(|extras| extras.billboard = Some(billboard))
    }

    /// Draws every part of a [mesh node](Self::mesh) with `material`, in place of the mesh's own.
    pub fn material(self, material: MaterialId) -> Self {
        self.with_extra(|extras| extras.material = Some(material))
    }

    /// Sets the position, in the parent's space.
    #[inline]
    pub fn at(mut self, position: impl Into<Vec3>) -> Self {
        self.local.transform.position = position.into();
        self
    }

    /// Sets the rotation.
    #[inline]
    pub fn rotation(mut self, rotation: Quat) -> Self {
        self.local.transform.rotation = rotation;
        self
    }

    /// Points -Z from the position given so far towards `target`, in the parent's space, with +Y up.
    pub fn looking_at(self, target: impl Into<Vec3>) -> Self {
        let Transform { position, rotation, .. } = self.local.transform;
        let forward = target.into().as_dvec3() - position.as_dvec3();
        // A non-finite target becomes a NaN rotation, which `spawn` rejects.
        self.rotation(if forward.is_finite() { looking_along(forward, glam::DVec3::Y, rotation) } else { Quat::NAN })
    }

    /// Sets the scale factor along each local axis.
    #[inline]
    pub fn scale(mut self, scale: impl Into<Vec3>) -> Self {
        self.local.transform.scale = scale.into();
        self
    }

    /// Sets the pivot: the point of the node's local space that maps to its position.
    #[inline]
    pub fn origin(mut self, origin: impl Into<Vec3>) -> Self {
        self.local.transform.origin = origin.into();
        self
    }

    /// Sets position, rotation, scale and origin at once.
    #[inline]
    pub fn transform(self, transform: Transform) -> Self {
        Self { local: transform.into(), ..self }
    }

    /// Sets the local transform from any affine matrix, as [`Scene::set_matrix`](crate::Scene::set_matrix) does.
    pub fn matrix(self, matrix: Affine3A) -> Self {
        Self { local: Decomposed::new(matrix, self.local.transform.origin), ..self }
    }

    /// Multiplies the colour of this node's mesh. Children do not inherit it.
    #[inline]
    pub fn color(self, color: Color) -> Self {
        Self { color, ..self }
    }

    /// Multiplies the colour of this node's mesh and of every descendant mesh.
    #[inline]
    pub fn tint(self, tint: Color) -> Self {
        Self { tint, ..self }
    }

    /// Fades this node and its descendants: 1 is opaque, and 0 is not drawn.
    #[inline]
    pub fn opacity(self, opacity: f32) -> Self {
        Self { opacity, ..self }
    }

    /// Shows or hides this node and its descendants.
    #[inline]
    pub fn visible(self, visible: bool) -> Self {
        Self { visible, ..self }
    }
}
