//! The API for node kinds. It validates them, resolves their meshes, and delegates to [`KindTables`].

use std::mem::discriminant;
use std::sync::{Arc, LazyLock};

use glam::Vec3;

use super::component::{Component, NodeRemap, Tables};
use super::error::require_finite;
use super::render_attributes::{MeshUse, NO_MESH};
use super::{Scene, SceneError};
use crate::asset::Mesh;
use crate::math::check_vector;
use crate::node::{Kind, KindTables, KindValue, Terrain};
use crate::tree::{NodeId, Slot};

static DEFAULT_PARTICLE_MESH: LazyLock<Arc<Mesh>> = LazyLock::new(|| Mesh::puff().into());

/// # Kinds
impl Scene {
    /// What the node is, with its mesh, camera, switch or whatever else it holds.
    pub fn kind(&self, node: NodeId) -> Result<Kind, SceneError> {
        Ok(self.get_kind(self.slot(node)?))
    }

    /// What the node holds, if it is of the kind that holds a `T`.
    ///
    /// ```
    /// # use phalanx::{Camera, Node, Scene, Switch};
    /// # let mut scene = Scene::new();
    /// let door = scene.spawn(scene.root(), Node::switch(Switch::One(0)))?;
    /// assert_eq!(scene.get::<Switch>(door)?, Switch::One(0));
    /// assert!(scene.get::<Camera>(door).is_err());
    /// # Ok::<(), phalanx::SceneError>(())
    /// ```
    pub fn get<T: KindValue>(&self, node: NodeId) -> Result<T, SceneError> {
        let kind = self.kind(node)?;
        let found = kind.name();
        T::of(kind).ok_or(SceneError::WrongKind { node, wanted: T::NAME, found })
    }

    /// Replaces what the node holds, if it is of that kind already: `scene.set(door, Switch::One(2))`.
    /// An emitter keeps its live particles, unless its [`Space`](crate::Space) changes.
    pub fn set<T: KindValue>(&mut self, node: NodeId, value: T) -> Result<(), SceneError> {
        self.get::<T>(node)?;
        self.set_kind(node, value.into())
    }

    /// Changes what the node is, to the same kind or another. Its children stay.
    pub fn set_kind(&mut self, node: NodeId, kind: Kind) -> Result<(), SceneError> {
        let slot = self.slot(node)?;
        self.check_kind(&kind)?;
        self.content.kinds.invalidate_children(&mut self.tree, slot);
        if self.content.kinds.values.get(slot).map(discriminant) != Some(discriminant(&kind)) {
            self.invalidate_draw_order();
        }
        self.content.kinds.prepare_replacement(slot, &kind);
        let (mesh_use, materials) = (self.store_kind(slot, kind), self.get_assigned_materials(slot).to_vec());
        self.edit_style(slot, |style| *style = style.with_mesh_use(mesh_use));
        self.restore_materials(slot, &materials);
        self.content.kinds.invalidate_children(&mut self.tree, slot);
        self.tree.touch();
        Ok(())
    }

    /// Gives the node a mesh of its own, which is freed when no node uses it.
    /// This is the way to draw geometry that changes each frame.
    pub fn set_geometry(&mut self, node: NodeId, mesh: Mesh) -> Result<(), SceneError> {
        self.slot(node)?;
        let mesh = self.meshes.add_streamed(mesh);
        self.set_kind(node, Kind::Mesh(mesh))
    }

    /// The point of a terrain's surface that lies over or under `point`, along the terrain's own Y,
    /// or `None` beyond its edges. Both are in world space.
    #[doc(alias = "terrain_height")]
    pub fn ground(&self, terrain: NodeId, point: impl Into<Vec3>) -> Result<Option<Vec3>, SceneError> {
        let (heights, point) = (self.get::<Terrain>(terrain)?, check_vector(point.into(), "point")?);
        let local = self.inverse_world(self.slot(terrain)?)?.transform_point3(point.as_dvec3()).as_vec3();
        let world = self.world(terrain)?;
        Ok(heights.height_at(local.x, local.z).map(|height| world.transform_point3(local.with_y(height))))
    }
}

impl Scene {
    pub(super) fn get_kind(&self, slot: Slot) -> Kind {
        let mesh = || self.meshes.get_base(self.attributes.get_mesh_index(slot)).map(|(id, _)| Kind::Mesh(id));
        self.content.kinds.values.get(slot).cloned().or_else(mesh).unwrap_or_default()
    }

    #[inline(always)]
    pub(super) fn check_kind(&self, kind: &Kind) -> Result<(), SceneError> {
        match kind {
            Kind::Group | Kind::Switch(_) => Ok(()),
            Kind::Mesh(id) => self.mesh(*id).map(drop),
            Kind::Camera(camera) => camera.is_valid().ok_or(SceneError::BadCamera(*camera)),
            Kind::Light(light) => {
                require_finite(light.color().is_finite(), "color", light.color())?;
                light.check().map_err(SceneError::Invalid)
            }
            Kind::Canvas(canvas) => canvas.check().map_err(SceneError::Invalid),
            Kind::Sprite(sprite) => sprite.check().map_err(SceneError::Invalid),
            Kind::Shape(shape) => shape.check().map_err(SceneError::Invalid),
            Kind::Text(text) => self.content.kinds.texts.check(text).map_err(SceneError::Invalid),
            Kind::Lod(lod) => lod.check().map_err(SceneError::Invalid),
            Kind::Terrain(terrain) => terrain.check().map_err(SceneError::Invalid),
            Kind::Emitter(emitter) => {
                emitter.check()?;
                emitter.0.mesh.map_or(Ok(()), |id| self.mesh(id).map(drop))
            }
        }
    }

    /// Stores a validated kind, and returns the mesh for the node's style.
    #[inline(always)]
    pub(super) fn store_kind(&mut self, slot: Slot, kind: Kind) -> MeshUse {
        match kind {
            Kind::Group => MeshUse::Instance(NO_MESH),
            Kind::Mesh(id) => MeshUse::Instance(id.index),
            rare => self.store_rare_kind(slot, rare),
        }
    }

    fn store_rare_kind(&mut self, slot: Slot, kind: Kind) -> MeshUse {
        let mesh_use = match &kind {
            Kind::Emitter(emitter) => MeshUse::Template(
                emitter.0.mesh.map_or_else(|| self.meshes.share(&DEFAULT_PARTICLE_MESH), |id| id.index),
            ),
            // Clones share one mesh, and so one copy of the heights on the GPU.
            Kind::Terrain(terrain) => MeshUse::Template(self.meshes.share(&terrain.mesh)),
            Kind::Canvas(_) | Kind::Sprite(_) | Kind::Shape(_) | Kind::Text(_) => MeshUse::Template(NO_MESH),
            _ => MeshUse::Instance(NO_MESH),
        };
        let time = self.time();
        self.content.kinds.insert(slot, kind, time);
        mesh_use
    }
}

impl Component for KindTables {
    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, _: &mut NodeRemap<'_>) {
        // The style is copied here, since it holds the mesh of the kind.
        scene.store_content(copy, scene.get_kind(original), None, *scene.attributes.styles.get(original));
        scene.content.kinds.invalidate_children(&mut scene.tree, copy);
        scene.content.kinds.copy_state(original, copy);
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        tables.content.kinds.remove_node(slot);
    }
}
