//! The meshes of a scene.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::mesh_variants::{VariantKey, VariantTable};
use super::{Scene, SceneError};
use crate::asset::{Map, Material, Mesh, Part};
use crate::node::{MaterialId, MeshId};
use crate::serial::create_serial;

#[derive(Debug)]
struct Entry {
    mesh: Arc<Mesh>,
    serial: u64,
    users: usize,
    /// Whether it is freed with its last user.
    transient: bool,
    /// Whether it was given to `set_geometry`, and so may last only one frame.
    is_streamed: bool,
    /// Whether one of its materials has been edited, which may happen again in each frame.
    is_edited: bool,
    /// The users of a variant count as users of its base mesh too.
    variant: Option<VariantKey>,
    /// Its parts with the tangents that its variants' normal maps need, by part index and UV set.
    parts_with_tangents: BTreeMap<(usize, usize), Part>,
}

impl Entry {
    /// One of its parts with another material.
    fn create_variant_part(&mut self, part_index: usize, material: &Material) -> Part {
        let own_part = &self.mesh.parts[part_index];
        let mut part = match material.map(Map::Normal) {
            None => own_part.clone(),
            Some(texture) => {
                let add_tangents = || {
                    let mut part = own_part.clone();
                    part.add_missing_tangents(texture.uv_set);
                    part
                };
                self.parts_with_tangents.entry((part_index, texture.uv_set)).or_insert_with(add_tangents).clone()
            }
        };
        part.set_material(material.clone());
        part
    }
}

#[derive(Debug, Default)]
pub(crate) struct Meshes {
    entries: Vec<Option<Entry>>,
    free: Vec<u32>,
    /// The indices of those that were [shared](Self::share), by their addresses.
    shared: HashMap<usize, u32>,
    pub(super) variants: VariantTable,
    /// Reused, so that looking up a variant does not allocate.
    scratch_key: VariantKey,
    /// Counts additions, removals and edits.
    pub version: u64,
}

impl Meshes {
    /// Each index in order, with its mesh if it has one.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<(MeshId, &Mesh)>> {
        (0..self.entries.len() as u32).map(|index| self.at(index))
    }

    pub fn at(&self, index: u32) -> Option<(MeshId, &Mesh)> {
        let entry = self.entries.get(index as usize)?.as_ref()?;
        Some((MeshId { index, serial: entry.serial }, &*entry.mesh))
    }

    /// The number of nodes that show the mesh at `index`, or a variant of it.
    pub fn count_users(&self, index: u32) -> usize {
        self.entries[index as usize].as_ref().map_or(0, |entry| entry.users)
    }

    /// Whether the mesh at `index`, or its base mesh, was given to `set_geometry`.
    pub fn is_streamed(&self, index: u32) -> bool {
        let base = self.get_variant_key(index).map_or(index, |key| key.base);
        self.entries[base as usize].as_ref().is_some_and(|entry| entry.is_streamed)
    }

    /// Whether a material of the mesh at `index` has been edited.
    pub fn is_edited(&self, index: u32) -> bool {
        self.entries[index as usize].as_ref().is_some_and(|entry| entry.is_edited)
    }

    /// Adds a transient mesh that may last only one frame.
    pub(super) fn add_streamed(&mut self, mesh: Mesh) -> MeshId {
        let id = self.add(mesh, true);
        if let Some(entry) = &mut self.entries[id.index as usize] {
            entry.is_streamed = true;
        }
        id
    }

    fn entry(&self, id: MeshId) -> Result<&Entry, SceneError> {
        let entry = self.entries.get(id.index as usize).and_then(Option::as_ref);
        entry.filter(|entry| entry.serial == id.serial).ok_or(SceneError::UnknownMesh)
    }

    /// Counts nodes that start or cease to show the mesh at `index`, if there is one.
    #[inline]
    pub(super) fn add_users(&mut self, index: u32, change: isize) {
        if let Some(Some(entry)) = self.entries.get_mut(index as usize) {
            entry.users = entry.users.strict_add_signed(change);
            if entry.transient {
                self.collect_garbage(index, change);
            }
        }
    }

    /// Passes a variant's `change` of users on to its base mesh, and removes either if it is transient and unused.
    #[inline(never)]
    fn collect_garbage(&mut self, index: u32, change: isize) {
        let base = self.get_variant_key(index).map(|key| key.base);
        if self.entries[index as usize].as_ref().is_some_and(|entry| entry.users == 0) {
            self.remove(index);
        }
        if let Some(base) = base {
            self.add_users(base, change);
        }
    }

    #[inline]
    pub(super) fn get_variant_key(&self, index: u32) -> Option<&VariantKey> {
        self.entries.get(index as usize)?.as_ref()?.variant.as_ref()
    }

    /// As [`Self::at`], but for a variant, its base mesh.
    pub fn get_base(&self, index: u32) -> Option<(MeshId, &Mesh)> {
        self.at(self.get_variant_key(index).map_or(index, |key| key.base))
    }

    /// The index of the mesh at `index` with other materials, which the caller must give a user. `get_material` maps a
    /// part's index and its assigned material to the new one, which must exist. Returns `None` if there is no such
    /// mesh.
    pub(super) fn share_with_materials(
        &mut self,
        index: u32,
        get_material: impl Fn(usize, Option<MaterialId>) -> Option<MaterialId>,
    ) -> Option<u32> {
        let (base, part_count) = self.get_base(index).map(|(id, mesh)| (id.index, mesh.parts.len()))?;
        let mut key = std::mem::take(&mut self.scratch_key);
        let assigned = self.get_variant_key(index).map(|key| &key.materials);
        key.base = base;
        key.materials.clear();
        key.materials.extend((0..part_count).map(|part| get_material(part, assigned.and_then(|all| all[part]))));
        let index = if key.materials.iter().any(Option::is_some) { self.share_variant(&key) } else { base };
        self.scratch_key = key;
        Some(index)
    }

    fn share_variant(&mut self, key: &VariantKey) -> u32 {
        if let Some(index) = self.variants.find_variant(key) {
            return index;
        }
        let mesh = self.create_variant_mesh(key);
        let index = self.add(mesh, true).index;
        if let Some(entry) = &mut self.entries[index as usize] {
            entry.variant = Some(key.clone());
        }
        self.variants.insert_variant(key.clone(), index);
        index
    }

    fn create_variant_mesh(&mut self, key: &VariantKey) -> Mesh {
        let base = self.entries[key.base as usize].as_mut().expect("a node shows the base mesh");
        let mut mesh = Mesh::clone(&base.mesh);
        for (part_index, id) in key.materials.iter().enumerate() {
            if let Some(Ok(entry)) = id.map(|id| self.variants.get_material(id)) {
                mesh.parts[part_index] = base.create_variant_part(part_index, &entry.material);
            }
        }
        mesh
    }

    /// Returns the indices of the variants in which a part has changed how it is blended or masked.
    pub(super) fn replace_material(&mut self, id: MaterialId, material: Material) -> Result<HashSet<u32>, SceneError> {
        let stored = self.variants.get_material_mut(id)?;
        stored.material = material;
        let mut reclassified = HashSet::default();
        let classify = |part: &Part| (part.get_coverage(), part.material.masks_by_node_alpha);
        for &index in &stored.variants {
            let Some(Entry { variant: Some(key), .. }) = &self.entries[index as usize] else { continue };
            let indices = [key.base as usize, index as usize];
            let Ok([Some(base), Some(entry)]) = self.entries.get_disjoint_mut(indices) else { continue };
            let assigned = entry.variant.iter().flat_map(|key| &key.materials);
            for (part_index, (part, material)) in
                Arc::make_mut(&mut entry.mesh).parts.iter_mut().zip(assigned).enumerate()
            {
                if *material == Some(id) {
                    let previous_class = classify(part);
                    *part = base.create_variant_part(part_index, &stored.material);
                    if classify(part) != previous_class {
                        reclassified.insert(index);
                    }
                }
            }
            // Renderers detect a changed entry by its serial number.
            entry.serial = create_serial();
            entry.is_edited = true;
            self.version += 1;
        }
        Ok(reclassified)
    }

    pub(super) fn count_material_users(&self, id: MaterialId) -> Result<usize, SceneError> {
        let variants = self.variants.get_material(id)?.variants.iter();
        Ok(variants.filter_map(|&index| self.entries[index as usize].as_ref()).map(|entry| entry.users).sum())
    }

    /// The index of a mesh that any number of nodes own, which is freed with the last of them.
    pub(super) fn share(&mut self, mesh: &Arc<Mesh>) -> u32 {
        let address = Arc::as_ptr(mesh).addr();
        let index = self.shared.get(&address).copied().unwrap_or_else(|| self.add(Arc::clone(mesh), true).index);
        self.shared.insert(address, index);
        index
    }

    /// Makes a mesh transient, if it still exists, so that it is freed when no node uses it.
    pub(super) fn release(&mut self, id: MeshId) {
        if let Some(Some(entry)) = self.entries.get_mut(id.index as usize)
            && entry.serial == id.serial
        {
            entry.transient = true;
            self.add_users(id.index, 0);
        }
    }

    fn add(&mut self, mesh: impl Into<Arc<Mesh>>, transient: bool) -> MeshId {
        let serial = create_serial();
        let index = self.free.pop().unwrap_or_else(|| {
            self.entries.push(None);
            self.entries.len() as u32 - 1
        });
        self.entries[index as usize] = Some(Entry {
            mesh: mesh.into(),
            serial,
            users: 0,
            transient,
            is_streamed: false,
            is_edited: false,
            variant: None,
            parts_with_tangents: BTreeMap::new(),
        });
        self.version += 1;
        MeshId { index, serial }
    }

    fn remove(&mut self, index: u32) {
        if let Some(entry) = self.entries[index as usize].take() {
            self.shared.remove(&Arc::as_ptr(&entry.mesh).addr());
            if let Some(key) = &entry.variant {
                self.variants.remove_variant(key, index);
            }
        }
        self.free.push(index);
        self.version += 1;
    }
}

/// # Meshes
impl Scene {
    /// Stores a mesh, for any number of nodes to show.
    pub fn add_mesh(&mut self, mesh: Mesh) -> MeshId {
        self.meshes.add(mesh, false)
    }

    /// Adds a mesh that is removed when its last node is.
    #[cfg(feature = "tracks")]
    pub(crate) fn add_transient_mesh(&mut self, mesh: Mesh) -> MeshId {
        self.meshes.add(mesh, true)
    }

    /// The number of meshes that it holds.
    pub fn mesh_count(&self) -> usize {
        self.meshes.entries.len() - self.meshes.free.len() - self.meshes.variants.count_variants()
    }

    /// The mesh behind a handle.
    pub fn mesh(&self, id: MeshId) -> Result<&Mesh, SceneError> {
        Ok(&self.meshes.entry(id)?.mesh)
    }

    /// Drops a mesh that no node shows. Renderers release its memory too.
    pub fn remove_mesh(&mut self, id: MeshId) -> Result<(), SceneError> {
        self.free_dropped();
        let users = self.meshes.entry(id)?.users;
        if users > 0 {
            return Err(SceneError::MeshInUse(users));
        }
        self.meshes.remove(id.index);
        Ok(())
    }
}
