//! The mesh table: for each of a scene's meshes, its parts' geometry and materials on the GPU.
//!
//! A removed mesh keeps its ranges and texture layers while any draw list holds it, so a view that was prepared stays valid.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use smallvec::SmallVec;
use wgpu::BufferUsages;

use super::geometry::{GeometryHandle, GeometryStore, PartGeometry};
use super::levels::{LevelCache, MeshLevels, uses_proxy};
use super::materials::{GpuMaterial, MaterialRow, MaterialStore};
use crate::asset::{DetailLevel, Levels, Material, Mesh, Part};
use crate::node::MeshId;
use crate::render::RenderError;
use crate::render::gpu::arena::{Arena, ArenaRange};
use crate::render::gpu::device::{Gpu, OrderedBindGroup};
use crate::render::pipelines::Pipelines;
use crate::render::pipelines::key::MeshPipelineKey;
use crate::scene::Snapshot;
use crate::visibility::{DrawBatch, compute_padded_half_size};

const WHITE: [u16; 4] = [u16::MAX; 4];

pub(in crate::render) struct GpuPart {
    pub key: MeshPipelineKey,
    pub material: GpuMaterial,
    pub effect: Option<OrderedBindGroup>,
    is_faceted: bool,
    geometry: GeometryHandle,
    simplified: Levels<GeometryHandle>,
}

impl GpuPart {
    pub fn get_geometry(&self, level: DetailLevel) -> &GeometryHandle {
        self.simplified.find(level).unwrap_or(&self.geometry)
    }
}

pub(in crate::render) struct GpuMesh {
    id: MeshId,
    /// A row of the material table for each part, and then one for the proxy.
    material_rows: ArenaRange,
    pub row: MeshRow,
    /// `None` until they have been built.
    levels: Option<Arc<MeshLevels>>,
    pub parts: SmallVec<GpuPart, 1>,
    proxy: Option<Box<GpuProxy>>,
}

/// It replaces all parts of its mesh, from its finest level on.
struct GpuProxy {
    /// `None` if simplification gave no level.
    part: Option<(DetailLevel, GpuPart)>,
    _levels: Arc<Levels<Part>>,
}

/// A row of the mesh table. `shaders/mesh_table.wesl` explains the members.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
pub(in crate::render) struct MeshRow {
    center: Vec3,
    first_material_row: u32,
    half_size: Vec3,
    padding: u32,
    shared_color: [u16; 4],
    end_padding: [u32; 2],
}

/// What holds for all parts of a scene, or for all that [allow vertex lighting](MeshPipelineKey::allows_vertex_lighting).
/// One shader variant for all keeps them in one multi-draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::render) struct PartSummary {
    /// Whether the corners of each primitive share one colour and one normal.
    pub are_vertex_lit_parts_faceted: bool,
    /// Whether the instances carry every material colour. That saves each vertex three reads of the tables, which cost
    /// a software driver almost as much as the rest of the vertex shader.
    pub are_vertex_lit_colors_shared: bool,
    /// The same for all parts, since a vertex-lit one is lit at each pixel when it is faded.
    pub are_all_colors_shared: bool,
}

pub(in crate::render) struct MeshTable {
    pub geometry: GeometryStore,
    pub material_rows: Arena<MaterialRow>,
    /// By the mesh's index in the scene.
    pub meshes: Vec<Option<Arc<GpuMesh>>>,
    /// Meshes that have left the scene, and that draw lists may still hold.
    retired: Vec<Arc<GpuMesh>>,
    materials: MaterialStore,
    /// `None` once the levels have passed the device's limits, after which all meshes are drawn at full detail.
    levels: Option<LevelCache>,
    pub max_part_count: usize,
    /// Stands in for any material in a pass that reads none.
    pub default_material: GpuMaterial,
    pub part_summary: PartSummary,
    /// Changes whenever `meshes` does.
    pub generation: u64,
    scene_version: u64,
}

impl MeshTable {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines) -> Result<Self, RenderError> {
        let mut materials = MaterialStore::new();
        Ok(Self {
            geometry: GeometryStore::new(gpu, std::iter::empty()),
            material_rows: Arena::new(gpu, "materials", BufferUsages::STORAGE, 0),
            meshes: Vec::new(),
            retired: Vec::new(),
            default_material: materials.create_material(gpu, &pipelines.material_layout, &Material::default())?,
            materials,
            levels: Some(LevelCache::default()),
            max_part_count: 0,
            part_summary: PartSummary::default(),
            generation: 0,
            scene_version: 0,
        })
    }

    pub fn get_parts(&self, mesh: u32, level: DetailLevel) -> &[GpuPart] {
        let Some(mesh) = &self.meshes[mesh as usize] else { return &[] };
        match mesh.proxy.as_ref().and_then(|proxy| proxy.part.as_ref()) {
            Some((finest, proxy)) if *finest <= level => std::slice::from_ref(proxy),
            _ => &mesh.parts,
        }
    }

    /// Catches up with the scene, which must be the same one each time. Returns the number of bytes uploaded.
    pub fn update(&mut self, gpu: &Gpu, pipelines: &mut Pipelines, scene: &Snapshot) -> Result<usize, RenderError> {
        // Meshes stay retired until the next update, so that their replacements can take over their textures.
        let is_oversized = self.free_retired();
        let has_changed = std::mem::replace(&mut self.scene_version, scene.meshes().version) != scene.meshes().version;
        if has_changed {
            self.meshes.resize_with(scene.meshes().iter().len(), || None);
            for (stored, mesh) in self.meshes.iter_mut().zip(scene.meshes().iter()) {
                self.retired.extend(stored.take_if(|stored| Some(stored.id) != mesh.map(|(id, _)| id)));
            }
        }
        if !(has_changed || is_oversized) {
            return Ok(0);
        }
        self.upload_missing_meshes(gpu, pipelines, scene, is_oversized)
    }

    /// Builds and uploads what `batches` lack of their levels of detail. Returns the number of bytes uploaded.
    pub fn add_levels<'a>(
        &mut self,
        gpu: &Gpu,
        pipelines: &mut Pipelines,
        scene: &Snapshot,
        batches: impl Iterator<Item = &'a DrawBatch>,
    ) -> Result<usize, RenderError> {
        let Some(levels) = &mut self.levels else { return Ok(0) };
        // Meshes are replaced, since draw lists may hold them.
        let first = self.retired.len();
        let mut proxy_meshes = Vec::new();
        for &DrawBatch { mesh: index, level, .. } in batches {
            let Some((id, mesh)) = scene.meshes().at(index) else { continue };
            let has_proxy = levels.get_proxy(id).is_some();
            let is_proxy_stale = level >= DetailLevel::FINEST_PROXY && has_proxy != uses_proxy(scene, index);
            self.retired.extend(self.meshes[index as usize].take_if(|mesh| mesh.levels.is_none() || is_proxy_stale));
            match (is_proxy_stale, has_proxy) {
                (true, true) => levels.remove_proxy(id),
                (true, false) => proxy_meshes.push((id, mesh)),
                (false, _) => {}
            }
        }
        if self.retired.len() == first {
            return Ok(0);
        }
        levels.build(self.retired[first..].iter().filter_map(|mesh| Some(scene.meshes().at(mesh.id.index)?.1)));
        levels.build_proxies(proxy_meshes.into_iter());
        self.upload_missing_meshes(gpu, pipelines, scene, false)
    }

    fn upload_missing_meshes(
        &mut self,
        gpu: &Gpu,
        pipelines: &mut Pipelines,
        scene: &Snapshot,
        is_oversized: bool,
    ) -> Result<usize, RenderError> {
        self.generation += 1;
        // An arena that has run out of ranges, or is fragmented up to the device's limit, is packed afresh.
        let added = (!is_oversized).then(|| self.add_missing_meshes(gpu, pipelines, scene));
        let uploaded_bytes = match added {
            None | Some(Err(RenderError::OutOfMemory | RenderError::BufferSize { .. })) => {
                match self.repack(gpu, pipelines, scene) {
                    // The meshes may fit without their levels.
                    Err(RenderError::BufferSize { .. }) if self.levels.is_some() => {
                        self.levels = None;
                        self.repack(gpu, pipelines, scene)
                    }
                    result => result,
                }
            }
            Some(result) => result,
        }?;
        self.max_part_count = self.meshes.iter().flatten().map(|mesh| mesh.parts.len()).max().unwrap_or(0);
        let parts = self.meshes.iter().flatten().flat_map(|mesh| &mesh.parts);
        let vertex_lit_parts = parts.clone().filter(|part| part.key.allows_vertex_lighting());
        self.part_summary = PartSummary {
            are_vertex_lit_parts_faceted: vertex_lit_parts.clone().all(|part| part.is_faceted),
            are_vertex_lit_colors_shared: vertex_lit_parts.clone().all(|part| part.material.row.color == WHITE),
            are_all_colors_shared: parts.clone().all(|part| part.material.row.color == WHITE),
        };
        Ok(uploaded_bytes)
    }

    /// Returns whether new arenas would take far less memory.
    fn free_retired(&mut self) -> bool {
        let mut has_freed = false;
        for mesh in self.retired.extract_if(.., |mesh| Arc::strong_count(mesh) == 1).filter_map(Arc::into_inner) {
            self.material_rows.free(mesh.material_rows);
            has_freed = true;
        }
        if !has_freed {
            return false;
        }
        self.materials.trim();
        if let Some(levels) = &mut self.levels {
            levels.trim();
        }
        self.geometry.trim()
    }

    fn repack(&mut self, gpu: &Gpu, pipelines: &mut Pipelines, scene: &Snapshot) -> Result<usize, RenderError> {
        let meshes: Vec<_> = scene.meshes().iter().flatten().collect();
        self.geometry = GeometryStore::new(
            gpu,
            meshes.iter().flat_map(|&(id, mesh)| iter_geometries(id, mesh, self.levels.as_ref())).map(|it| it.part),
        );
        self.material_rows = Arena::new(gpu, "materials", BufferUsages::STORAGE, meshes.len());
        self.retired.clear();
        // Until they are replaced, they keep their textures from being uploaded again.
        let _previous: Vec<_> = self.meshes.iter_mut().map(Option::take).collect();
        self.add_missing_meshes(gpu, pipelines, scene)
    }

    fn add_missing_meshes(
        &mut self,
        gpu: &Gpu,
        pipelines: &mut Pipelines,
        scene: &Snapshot,
    ) -> Result<usize, RenderError> {
        let missing: Vec<(MeshId, &Mesh)> =
            scene.meshes().iter().flatten().filter(|(id, _)| self.meshes[id.index as usize].is_none()).collect();
        let cache = self.levels.as_ref();
        let get_proxy = |id| cache.and_then(|cache| cache.get_proxy(id));
        let count_rows = |&(id, mesh): &(MeshId, &Mesh)| mesh.parts.len() + usize::from(get_proxy(id).is_some());
        let row_ranges = missing.iter().map(|mesh| self.material_rows.allocate(count_rows(mesh)));
        let row_ranges = row_ranges.collect::<Option<Vec<_>>>().ok_or(RenderError::OutOfMemory)?;
        self.material_rows.commit(gpu)?;
        let (geometries, geometry_bytes) =
            self.geometry.add_parts(gpu, missing.iter().flat_map(|&(id, mesh)| iter_geometries(id, mesh, cache)))?;
        // In the order of `iter_geometries`.
        let mut geometries = geometries.into_iter();
        let mut take_geometry = || geometries.next().expect("each part and level has a geometry");

        self.materials.expect(missing.iter().flat_map(|(_, mesh)| &mesh.parts).map(|part| &part.material));
        for ((id, mesh), material_rows) in missing.into_iter().zip(row_ranges) {
            let is_deformable = mesh.is_deformable();
            let mut create_part = |part: &Part, simplified: &[(DetailLevel, Part)]| {
                let geometry = take_geometry();
                Ok::<_, RenderError>(GpuPart {
                    key: MeshPipelineKey::new(part, is_deformable),
                    material: self.materials.create_material(gpu, &pipelines.material_layout, &part.material)?,
                    effect: part.material.shader.as_ref().map(|shader| pipelines.effects.bind(gpu, shader)),
                    is_faceted: geometry.is_faceted(),
                    geometry,
                    simplified: Levels(simplified.iter().map(|(level, _)| (*level, take_geometry())).collect()),
                })
            };
            let mut parts = SmallVec::<_, 1>::with_capacity(mesh.parts.len());
            let levels = cache.and_then(|cache| cache.get(mesh)).cloned();
            for (index, part) in mesh.parts.iter().enumerate() {
                parts.push(create_part(part, levels.as_ref().map_or(&[], |levels| &levels.parts[index].0))?);
            }
            let mut proxy = None;
            if let Some(levels) = get_proxy(id) {
                let mut part = None;
                if let [(finest, source), coarser @ ..] = &levels.0[..] {
                    part = Some((*finest, create_part(source, coarser)?));
                }
                proxy = Some(Box::new(GpuProxy { part, _levels: Arc::clone(levels) }));
            }
            let shared_color = mesh.get_shared_color();
            if shared_color.is_some() {
                parts.iter_mut().for_each(|part| part.material.row.color = WHITE);
            }
            let row = MeshRow {
                center: mesh.bounds().center(),
                first_material_row: material_rows.start,
                half_size: compute_padded_half_size(mesh.bounds()),
                shared_color: shared_color.unwrap_or(WHITE),
                ..MeshRow::zeroed()
            };
            let proxy_row =
                proxy.as_ref().map(|it| it.part.as_ref().map_or(MaterialRow::zeroed(), |it| it.1.material.row));
            self.material_rows.write(gpu, &material_rows, parts.iter().map(|part| part.material.row).chain(proxy_row));
            self.meshes[id.index as usize] = Some(Arc::new(GpuMesh { id, material_rows, row, levels, parts, proxy }));
        }
        Ok(geometry_bytes + self.material_rows.flush(gpu))
    }
}

/// Each part of `mesh` with each of its levels that has been built, and then the levels of its proxy.
fn iter_geometries<'a>(
    id: MeshId,
    mesh: &'a Mesh,
    cache: Option<&'a LevelCache>,
) -> impl Iterator<Item = PartGeometry<'a>> + Clone {
    let mesh_levels = cache.and_then(|cache| cache.get(mesh));
    let parts = mesh.parts.iter().enumerate().flat_map(move |(part_index, part)| {
        let levels = mesh_levels.into_iter().flat_map(move |levels| &levels.parts[part_index].0);
        [part].into_iter().chain(levels.map(|(_, part)| part)).map(move |part| PartGeometry { mesh, part_index, part })
    });
    let proxy_levels = cache.and_then(|cache| cache.get_proxy(id)).into_iter().flat_map(|proxy| &proxy.0);
    parts.chain(proxy_levels.map(|(_, part)| PartGeometry { mesh, part_index: mesh.parts.len(), part }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::pipelines::shaders::{GATHER, assert_layout};

    #[test]
    fn layout_matches_wgsl() {
        assert_layout!(GATHER, MeshRow: center, first_material_row, half_size, padding, shared_color, end_padding);
    }
}
