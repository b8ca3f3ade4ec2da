//! What a view needs to know of each mesh, side by side.

use crate::asset::{Alpha, Coverage, DetailLevel, Mesh, Topology};
use crate::math::Bounds;
use crate::scene::Snapshot;

/// A scene with fewer triangles in its simplifiable meshes, counted for each node, is drawn at full detail.
const MIN_SCENE_TRIANGLES: usize = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub(crate) struct MeshMetadata {
    pub bounds: Bounds,
    /// Half the diagonal of the bounds.
    pub radius: f32,
    /// Whether all of its fragments lie within its bounds. Lines and points are wider, and decals have a depth bias.
    pub is_occludable: bool,
    /// The finest simplified level that is drawn, or `None` if it is always drawn at full detail.
    pub finest_level: Option<DetailLevel>,
    /// Its index in [`MeshMetadataTable::simplifiable`], if it is there.
    pub simplifiable_index: u32,
    pub opaque_parts: u32,
    pub blended_parts: u32,
    /// Whether joints or morph targets can deform it.
    pub is_deformable: bool,
    pub masks_by_node_alpha: bool,
    /// A part of mixed coverage counts once here, and as both an opaque and a blended part.
    pub part_count: u32,
    /// The material colour of all parts, which the instances carry, unless it is white or the parts differ.
    pub shared_color: Option<[u16; 4]>,
}

impl MeshMetadata {
    const NONE: Self = Self {
        bounds: Bounds::EMPTY,
        radius: 0.0,
        is_occludable: false,
        finest_level: None,
        simplifiable_index: 0,
        opaque_parts: 0,
        blended_parts: 0,
        is_deformable: false,
        masks_by_node_alpha: false,
        part_count: 0,
        shared_color: None,
    };

    fn of(mesh: &Mesh) -> Self {
        let count_other_than = |coverage| mesh.parts.iter().filter(|it| it.get_coverage() != coverage).count() as u32;
        Self {
            bounds: mesh.bounds(),
            radius: mesh.get_radius(),
            is_occludable: mesh
                .parts
                .iter()
                .all(|part| part.topology == Topology::Triangles && part.alpha() == Alpha::Opaque),
            opaque_parts: count_other_than(Coverage::Translucent),
            blended_parts: count_other_than(Coverage::Opaque),
            is_deformable: mesh.is_deformable(),
            masks_by_node_alpha: mesh.parts.iter().all(|part| part.material.masks_by_node_alpha),
            part_count: mesh.parts.len() as u32,
            shared_color: mesh.get_shared_color().filter(|&color| color != [u16::MAX; 4]),
            ..Self::NONE
        }
    }
}

/// By the mesh's index in the scene.
#[derive(Debug, Default)]
pub(crate) struct MeshMetadataTable {
    meshes: Vec<MeshMetadata>,
    version: u64,
    /// The index and the triangle count of each mesh that can have automatic levels of detail.
    pub simplifiable: Vec<(u32, usize)>,
    /// Changes whenever some [`MeshMetadata::finest_level`] does.
    pub lod_version: u64,
    /// Whether some mesh has one.
    pub has_levels: bool,
}

impl MeshMetadataTable {
    pub fn get_all(&self) -> &[MeshMetadata] {
        &self.meshes
    }

    pub fn refresh(&mut self, scene: &Snapshot) -> &[MeshMetadata] {
        if self.version != scene.meshes().version {
            self.version = scene.meshes().version;
            self.meshes.clear();
            self.meshes
                .extend(scene.meshes().iter().map(|mesh| mesh.map_or(MeshMetadata::NONE, |it| MeshMetadata::of(it.1))));
            let fixed_meshes = scene.meshes().iter().flatten().filter(|(id, _)| !scene.meshes().is_streamed(id.index));
            self.simplifiable.clear();
            for (id, mesh) in fixed_meshes.filter(|(_, mesh)| mesh.is_simplifiable()) {
                self.meshes[id.index as usize].simplifiable_index = self.simplifiable.len() as u32;
                self.simplifiable.push((id.index, mesh.triangle_count()));
            }
            self.lod_version += u64::from(self.has_levels);
        }
        &self.meshes
    }

    /// Building levels takes as long as many draws, so a mesh has none until they save many triangles.
    pub(super) fn update_finest_levels(&mut self, scene: &Snapshot) {
        let count_triangles = |&(mesh, each): &(u32, usize)| each * scene.meshes().count_users(mesh);
        self.has_levels = self.simplifiable.iter().map(count_triangles).sum::<usize>() >= MIN_SCENE_TRIANGLES;
        for entry @ &(mesh, _) in &self.simplifiable {
            let finest_level = self.has_levels.then(|| DetailLevel::find_finest_useful(count_triangles(entry)));
            if std::mem::replace(&mut self.meshes[mesh as usize].finest_level, finest_level) != finest_level {
                self.lod_version += 1;
            }
        }
    }
}
