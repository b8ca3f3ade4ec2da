//! Meshes whose parts have been given a scene's materials.
//!
//! A variant is an entry of the mesh table that shares the geometry of its base mesh. So nodes with the same mesh and
//! materials are one batch, and culling, drawing, picking and saving need no special case.

use foldhash::{HashMap, HashSet};

use super::SceneError;
use crate::asset::Material;
use crate::node::MaterialId;
use crate::serial::create_serial;

/// Identifies a variant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct VariantKey {
    /// The index of the base mesh.
    pub base: u32,
    /// For each part. `None` keeps the base mesh's own.
    pub materials: Vec<Option<MaterialId>>,
}

#[derive(Debug)]
pub(super) struct MaterialEntry {
    pub material: Material,
    /// The mesh indices of the variants that use it.
    pub variants: HashSet<u32>,
}

/// A scene's materials, and the variants that use them.
#[derive(Debug, Default)]
pub(super) struct VariantTable {
    materials: HashMap<MaterialId, MaterialEntry>,
    mesh_indices: HashMap<VariantKey, u32>,
}

impl VariantTable {
    pub fn add_material(&mut self, material: Material) -> MaterialId {
        let id = MaterialId(create_serial());
        self.materials.insert(id, MaterialEntry { material, variants: HashSet::default() });
        id
    }

    pub fn get_material(&self, id: MaterialId) -> Result<&MaterialEntry, SceneError> {
        self.materials.get(&id).ok_or(SceneError::UnknownMaterial)
    }

    pub fn get_material_mut(&mut self, id: MaterialId) -> Result<&mut MaterialEntry, SceneError> {
        self.materials.get_mut(&id).ok_or(SceneError::UnknownMaterial)
    }

    pub fn remove_material(&mut self, id: MaterialId) {
        self.materials.remove(&id);
    }

    pub fn count_variants(&self) -> usize {
        self.mesh_indices.len()
    }

    pub fn find_variant(&self, key: &VariantKey) -> Option<u32> {
        self.mesh_indices.get(key).copied()
    }

    pub fn insert_variant(&mut self, key: VariantKey, mesh_index: u32) {
        self.edit_variant_sets(&key, |variants| variants.insert(mesh_index));
        self.mesh_indices.insert(key, mesh_index);
    }

    pub fn remove_variant(&mut self, key: &VariantKey, mesh_index: u32) {
        self.edit_variant_sets(key, |variants| variants.remove(&mesh_index));
        self.mesh_indices.remove(key);
    }

    fn edit_variant_sets(&mut self, key: &VariantKey, edit: impl Fn(&mut HashSet<u32>) -> bool) {
        for id in key.materials.iter().flatten() {
            if let Some(entry) = self.materials.get_mut(id) {
                edit(&mut entry.variants);
            }
        }
    }
}
