//! The vertices, indices and deformation data of all of a scene's parts, in one buffer each.
//!
//! Parts that share their vertices share one copy here, whatever their materials.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::{Vec2, Vec3};
use wgpu::BufferUsages;

use super::deformation;
use crate::asset::{Deformation, Mesh, Part, PartData, Vertex, weld_triangles};
use crate::render::RenderError;
use crate::render::gpu::arena::{Arena, ArenaRange};
use crate::render::gpu::device::Gpu;
use crate::visibility::Record;

/// A vertex, as the vertex buffer holds it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(in crate::render) struct GpuVertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub color: [u16; 4],
    pub uvs: [Vec2; 2],
    pub tangent: [i16; 4],
    /// The index of its part within its mesh. With the instance's mesh, that selects the material.
    pub part_index: u32,
    /// Its first entry in the deformation buffer.
    pub deformation: u32,
}

/// One part of a mesh, at any level of detail.
#[derive(Clone, Copy)]
pub(in crate::render) struct PartGeometry<'a> {
    pub mesh: &'a Mesh,
    pub part_index: usize,
    pub part: &'a Part,
}

/// The addresses of a part's data, and all else that its [`GpuVertex`]es depend on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GeometryKey {
    addresses: [usize; 3],
    part_index: usize,
    deformation_stride: usize,
}

impl GeometryKey {
    fn new(PartGeometry { mesh, part_index, part }: PartGeometry<'_>) -> Self {
        Self {
            addresses: part.get_data_addresses(),
            part_index,
            deformation_stride: deformation::get_stride(mesh, part),
        }
    }
}

struct Geometry {
    vertices: ArenaRange,
    /// The indices, then the same reversed, so that mirrored instances need no other pipeline.
    indices: ArenaRange,
    /// The [welded](weld_triangles) indices, then the same mirrored. It holds `None` if they did not fit.
    welded_indices: OnceLock<Option<ArenaRange>>,
    deformation: ArenaRange,
    /// It is set when the vertices are written, while they are in the cache.
    is_faceted: AtomicBool,
    source: PartData,
}

/// A geometry, with a copy of what a draw needs, so that building thousands of draws follows no pointer to it.
#[derive(Clone)]
pub(in crate::render) struct GeometryHandle {
    pub base_vertex: i32,
    first_index: u32,
    index_count: u32,
    geometry: Arc<Geometry>,
}

impl GeometryHandle {
    fn new(geometry: &Arc<Geometry>) -> Self {
        Self {
            base_vertex: geometry.vertices.start as i32,
            first_index: geometry.indices.start,
            index_count: geometry.indices.len / 2,
            geometry: Arc::clone(geometry),
        }
    }

    pub fn is_faceted(&self) -> bool {
        self.geometry.is_faceted.load(Ordering::Relaxed)
    }

    pub fn is_empty(&self) -> bool {
        self.index_count == 0
    }

    /// With `prefers_welded`, those that [`GeometryStore::weld`] has added, if any.
    pub fn get_indices(&self, is_mirrored: bool, prefers_welded: bool) -> Range<u32> {
        let welded = if prefers_welded { self.geometry.welded_indices.get().and_then(Option::as_ref) } else { None };
        let start = welded.map_or(self.first_index, |it| it.start) + if is_mirrored { self.index_count } else { 0 };
        start..start + self.index_count
    }
}

pub(in crate::render) struct GeometryStore {
    pub vertices: Arena<GpuVertex>,
    pub indices: Arena<u32>,
    pub deformation: Arena<Record>,
    geometries: HashMap<GeometryKey, Arc<Geometry>>,
}

impl GeometryStore {
    pub fn new<'a>(gpu: &Gpu, expected_parts: impl Iterator<Item = &'a Part> + Clone) -> Self {
        let part_count = expected_parts.clone().count();
        let deformed_count = expected_parts.filter(|part| !matches!(part.deformation, Deformation::Rigid)).count();
        Self {
            vertices: Arena::new(gpu, "vertices", BufferUsages::VERTEX, part_count),
            indices: Arena::new(gpu, "indices", BufferUsages::INDEX, part_count),
            deformation: Arena::new(gpu, "deformation", BufferUsages::STORAGE, deformed_count),
            geometries: HashMap::with_capacity_and_hasher(part_count, Default::default()),
        }
    }

    /// Uploads those of `parts` that it lacks. Returns a handle for each of `parts`, and the number of bytes.
    /// After an error it must be replaced.
    pub fn add_parts<'a>(
        &mut self,
        gpu: &Gpu,
        parts: impl Iterator<Item = PartGeometry<'a>>,
    ) -> Result<(Vec<GeometryHandle>, usize), RenderError> {
        let mut handles = Vec::new();
        let mut added = Vec::new();
        for source in parts {
            let key = GeometryKey::new(source);
            let handle = match self.geometries.get(&key) {
                Some(geometry) => GeometryHandle::new(geometry),
                None => {
                    let geometry = self.allocate(source.mesh, source.part).ok_or(RenderError::OutOfMemory)?;
                    added.push((source, handles.len()));
                    GeometryHandle::new(self.geometries.entry(key).or_insert(geometry.into()))
                }
            };
            handles.push(handle);
        }
        self.vertices.commit(gpu)?;
        self.indices.commit(gpu)?;
        self.deformation.commit(gpu)?;
        for (source, index) in added {
            self.write(gpu, source, &handles[index].geometry);
        }
        Ok((handles, self.vertices.flush(gpu) + self.indices.flush(gpu) + self.deformation.flush(gpu)))
    }

    /// Adds the welded indices of some triangles, unless it has them. Returns the number of bytes uploaded.
    pub fn weld(&mut self, gpu: &Gpu, GeometryHandle { geometry, .. }: &GeometryHandle) -> Result<usize, RenderError> {
        if geometry.welded_indices.get().is_some() {
            return Ok(0);
        }
        let len = geometry.indices.len as usize;
        let range = self.indices.can_grow(gpu, len).then(|| self.indices.allocate(len)).flatten();
        self.indices.commit(gpu)?;
        if let Some(range) = geometry.welded_indices.get_or_init(|| range) {
            let (vertices, indices, _) = &geometry.source;
            let triangles = weld_triangles(vertices, indices);
            let mirrored = triangles.iter().map(|&[provoking, b, c]| [provoking, c, b]);
            self.indices.write(gpu, range, triangles.iter().copied().chain(mirrored).flatten());
        }
        Ok(self.indices.flush(gpu))
    }

    fn allocate(&mut self, mesh: &Mesh, part: &Part) -> Option<Geometry> {
        Some(Geometry {
            vertices: self.vertices.allocate(part.vertices.len())?,
            indices: self.indices.allocate(2 * part.indices.len())?,
            welded_indices: OnceLock::new(),
            deformation: self.deformation.allocate(deformation::count_entries(mesh, part))?,
            is_faceted: AtomicBool::default(),
            source: part.retain_data(),
        })
    }

    fn write(&mut self, gpu: &Gpu, PartGeometry { mesh, part_index, part }: PartGeometry<'_>, geometry: &Geometry) {
        let deformation_stride = deformation::get_stride(mesh, part);
        let convert = |(index, vertex): (usize, &Vertex)| GpuVertex {
            position: vertex.position,
            normal: vertex.normal,
            color: vertex.color,
            uvs: vertex.uvs,
            tangent: vertex.tangent,
            part_index: part_index as u32,
            deformation: geometry.deformation.start + (index * deformation_stride) as u32,
        };
        self.vertices.write(gpu, &geometry.vertices, part.vertices.iter().enumerate().map(convert));
        self.indices.write(gpu, &geometry.indices, part.indices.iter().chain(part.indices.iter().rev()).copied());
        geometry.is_faceted.store(part.is_faceted(), Ordering::Relaxed);
        if geometry.deformation.len > 0 {
            self.deformation.write_slice(gpu, &geometry.deformation, &deformation::build_entries(mesh, part));
        }
    }

    /// Frees the geometry that no mesh holds. Returns whether a new store would take far less memory.
    pub fn trim(&mut self) -> bool {
        for (_, geometry) in self.geometries.extract_if(|_, geometry| Arc::strong_count(geometry) == 1) {
            if let Some(Geometry { vertices, indices, welded_indices, deformation, .. }) = Arc::into_inner(geometry) {
                self.vertices.free(vertices);
                self.indices.free(indices);
                self.indices.free(welded_indices.into_inner().flatten().unwrap_or_default());
                self.deformation.free(deformation);
            }
        }
        self.vertices.is_oversized() || self.indices.is_oversized() || self.deformation.is_oversized()
    }
}
