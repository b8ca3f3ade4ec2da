//! Materials that a scene holds, and their assignment to nodes.

use foldhash::HashSet;

use super::component::{Component, NodeRemap, Tables};
use super::{Scene, SceneError};
use crate::asset::Material;
use crate::error::require_valid;
use crate::node::{Extras, MaterialId, MeshId};
use crate::tree::{NodeId, Slot};

/// # Materials
impl Scene {
    /// Stores a material, for any number of nodes to use in place of their meshes' own.
    ///
    /// ```
    /// # use phalanx::{Color, Material, Mesh, Node, Scene};
    /// # let mut scene = Scene::new();
    /// let sphere = scene.add_mesh(Mesh::sphere());
    /// let ball = scene.spawn(scene.root(), Node::mesh(sphere))?;
    /// let gold = scene.add_material(Material::pbr(Color::hex(0xffd27a), 1.0, 0.25));
    /// scene.set_material(ball, gold)?;
    /// scene.edit_material(gold, |material| material.emissive(Color::hex(0x402000)))?;
    /// # Ok::<(), phalanx::SceneError>(())
    /// ```
    pub fn add_material(&mut self, material: Material) -> MaterialId {
        self.meshes.variants.add_material(material)
    }

    /// The material behind a handle.
    pub fn material(&self, id: MaterialId) -> Result<&Material, SceneError> {
        Ok(&self.meshes.variants.get_material(id)?.material)
    }

    /// Replaces a material by what `edit` makes of it, for every node that uses it.
    /// No geometry is uploaded, unless a normal map needs tangents that the mesh lacks.
    ///
    /// Its cost follows the number of distinct meshes that use it. A change between opaque and blended is O(nodes).
    pub fn edit_material(&mut self, id: MaterialId, edit: impl FnOnce(Material) -> Material) -> Result<(), SceneError> {
        let material = edit(self.material(id)?.clone());
        let reclassified: HashSet<u32> = self.meshes.replace_material(id, material)?;
        if !reclassified.is_empty() {
            // Culling caches which rows are opaque, until their styles change.
            for (slot, _) in self.attributes.styles.iter().filter(|(_, style)| reclassified.contains(&style.mesh)) {
                self.tree.mark_attributes_dirty(slot);
            }
        }
        self.tree.touch();
        Ok(())
    }

    /// Drops a material that no node uses.
    pub fn remove_material(&mut self, id: MaterialId) -> Result<(), SceneError> {
        self.free_dropped();
        match self.meshes.count_material_users(id)? {
            0 => self.meshes.variants.remove_material(id),
            node_count => return Err(SceneError::MaterialInUse(node_count)),
        }
        Ok(())
    }

    /// Draws every part of a mesh node with `material`, or with `None`, with the mesh's own materials again.
    ///
    /// A node that is then given another mesh keeps the material.
    pub fn set_material(&mut self, node: NodeId, material: impl Into<Option<MaterialId>>) -> Result<(), SceneError> {
        let material = material.into();
        self.get::<MeshId>(node)?;
        self.check_material(material)?;
        self.assign_materials(self.slot(node)?, |_, _| material);
        Ok(())
    }

    /// As [`Self::set_material`], for the part at `part_index` in [`Mesh::parts`](crate::Mesh::parts).
    pub fn set_part_material(
        &mut self,
        node: NodeId,
        part_index: usize,
        material: impl Into<Option<MaterialId>>,
    ) -> Result<(), SceneError> {
        let (material, slot) = (material.into(), self.slot(node)?);
        self.part_material(node, part_index)?;
        self.check_material(material)?;
        self.assign_materials(slot, |index, previous| if index == part_index { material } else { previous });
        Ok(())
    }

    /// The material that a part of a mesh node was given, or `None` if it has the mesh's own.
    pub fn part_material(&self, node: NodeId, part_index: usize) -> Result<Option<MaterialId>, SceneError> {
        let part_count = self.mesh(self.get(node)?)?.parts.len();
        require_valid(part_index < part_count, "part_index", part_index, format_args!("less than {part_count}"))?;
        Ok(self.get_assigned_materials(self.slot(node)?).get(part_index).copied().flatten())
    }
}

impl Scene {
    fn check_material(&self, material: Option<MaterialId>) -> Result<(), SceneError> {
        material.map_or(Ok(()), |id| self.material(id).map(drop))
    }

    /// For each part of the node's mesh. It is empty if no part has one.
    pub(super) fn get_assigned_materials(&self, slot: Slot) -> &[Option<MaterialId>] {
        self.meshes.get_variant_key(self.attributes.get_mesh_index(slot)).map_or(&[], |key| &key.materials)
    }

    /// Gives a node's new mesh the materials of its `previous` one: one that covered all parts, or else by part index.
    pub(super) fn restore_materials(&mut self, slot: Slot, previous: &[Option<MaterialId>]) {
        let Some(&first) = previous.first() else { return };
        let is_uniform = previous.iter().all(|&material| material == first);
        self.assign_materials(slot, |index, _| if is_uniform { first } else { *previous.get(index)? });
    }

    /// Has no effect on a node that is not a mesh node. The materials must exist.
    fn assign_materials(&mut self, slot: Slot, get_material: impl Fn(usize, Option<MaterialId>) -> Option<MaterialId>) {
        let style = self.attributes.styles.get(slot);
        if !style.is_template
            && let Some(index) = self.meshes.share_with_materials(style.mesh, get_material)
        {
            self.edit_style(slot, |style| style.mesh = index);
        }
    }
}

impl Component for MaterialId {
    fn validate(scene: &Scene, extras: &Extras) -> Result<(), SceneError> {
        scene.check_material(extras.material)
    }

    fn store(scene: &mut Scene, slot: Slot, extras: &mut Extras) {
        if extras.material.is_some() {
            scene.assign_materials(slot, |_, _| extras.material);
        }
    }

    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, _: &mut NodeRemap<'_>) {
        let mesh = scene.attributes.get_mesh_index(original);
        if scene.meshes.get_variant_key(mesh).is_some() {
            scene.edit_style(copy, |style| style.mesh = mesh);
        }
    }

    /// The variant is freed with the node's style.
    #[inline]
    fn remove_node(_: &mut Tables<'_>, _: Slot) {}
}
