//! The instance table: each row's world matrix, colour, mesh and billboard, in storage buffers.
//!
//! A block is uploaded when a view lists it and it has changed since its last upload, so what no
//! camera sees, and what stands still, costs no bandwidth.

use wgpu::BufferUsages;

use crate::math::MatrixRows;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::pages::{Pages, get_max_page_len, split};
use crate::render::gpu::staging::Uploads;
use crate::scene::{BlockVersions, Snapshot};
use crate::tree::BLOCK_ROWS;
use crate::visibility::{BillboardRow, DrawList, SceneVisibility};

/// One column, and the version that the GPU holds of each of its blocks.
#[derive(Debug)]
struct Column<T> {
    pages: Pages<T>,
    uploaded: BlockVersions,
}

impl<T: bytemuck::Pod> Column<T> {
    fn new(label: &'static str, page_len: usize) -> Self {
        let pages = Pages::new(label, page_len, BufferUsages::STORAGE | BufferUsages::COPY_DST);
        Self { pages, uploaded: BlockVersions::default() }
    }

    fn upload<'data>(
        &mut self,
        gpu: &Gpu,
        uploads: &mut Uploads<'_, 'data>,
        values: &'data [T],
        versions: &BlockVersions,
        blocks: impl Iterator<Item = usize>,
    ) {
        if self.pages.fit(gpu, values.len()) {
            self.uploaded = BlockVersions::default();
        }
        let stale_rows = blocks.filter_map(|block| {
            if self.uploaded.get(block) == versions.get(block) {
                return None;
            }
            self.uploaded.stamp(block, versions.get(block));
            Some(block * BLOCK_ROWS..values.len().min((block + 1) * BLOCK_ROWS))
        });
        self.pages.write_ranges(uploads, values, stale_rows);
    }
}

/// The storage buffers that hold a scene's world matrices, for shaders of your own.
///
/// Each matrix is its top three rows: `array<mat3x4f>` in WGSL, where `vec4f(point, 1.0) * matrix` is
/// the point in the world. A node's is at its [row](crate::Scene::row). A later frame may have other buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorldMatrices {
    /// There is one, unless the scene passes the device's limit on a binding.
    pub buffers: Vec<wgpu::Buffer>,
    /// Row `r` is element `r % rows_per_buffer` of buffer `r / rows_per_buffer`.
    pub rows_per_buffer: usize,
}

fn worlds(scene: &Snapshot) -> &[MatrixRows] {
    &scene.world_rows()[..scene.tree().layout.rows()]
}

#[derive(Debug)]
pub(in crate::render) struct InstanceTable {
    worlds: Column<MatrixRows>,
    colors: Column<[u16; 4]>,
    meshes: Column<u32>,
    billboards: Column<BillboardRow>,
    /// The length of that column, which may be shorter than the others.
    billboard_len: usize,
    /// One row that is no billboard, for the pages that it does not reach.
    no_billboards: wgpu::Buffer,
    /// For each page, a uniform that holds its first row.
    first_rows: Vec<wgpu::Buffer>,
    page_len: usize,
    len: usize,
}

impl InstanceTable {
    pub fn new(gpu: &Gpu) -> Self {
        let page_len = get_max_page_len::<MatrixRows>(&gpu.limits);
        Self {
            worlds: Column::new("world matrices", page_len),
            colors: Column::new("colours", page_len),
            meshes: Column::new("mesh indices", page_len),
            billboards: Column::new("billboards", page_len),
            billboard_len: 0,
            no_billboards: gpu.create_buffer("no billboards", size_of::<BillboardRow>() as u64, BufferUsages::STORAGE),
            first_rows: Vec::new(),
            page_len,
            len: 0,
        }
    }

    /// Brings the rows that `list` names up to date.
    pub fn upload<'data>(
        &mut self,
        gpu: &Gpu,
        uploads: &mut Uploads<'_, 'data>,
        scene: &'data Snapshot,
        visibility: &'data SceneVisibility,
        list: &DrawList,
    ) {
        self.len = scene.color_rows().len();
        self.worlds.upload(gpu, uploads, worlds(scene), scene.world_versions(), list.iter_gathered_blocks());
        self.colors.upload(gpu, uploads, scene.color_rows(), scene.attribute_versions(), list.iter_gathered_blocks());
        self.meshes.upload(gpu, uploads, scene.mesh_rows(), scene.attribute_versions(), list.iter_gathered_blocks());
        let billboards = &visibility.billboards;
        self.billboard_len = billboards.rows.len();
        if self.billboard_len > 0 {
            self.billboards.upload(gpu, uploads, &billboards.rows, &billboards.versions, list.iter_gathered_blocks());
        }
        for page in self.first_rows.len()..self.len.div_ceil(self.page_len) {
            self.first_rows.push(gpu.create_uniform_buffer(&[(page * self.page_len) as u32, 0, 0, 0]));
        }
    }

    /// Brings every world matrix up to date, whether or not any view lists it.
    pub fn upload_all_worlds<'data>(
        &mut self,
        gpu: &Gpu,
        uploads: &mut Uploads<'_, 'data>,
        scene: &'data Snapshot,
    ) -> WorldMatrices {
        self.worlds.upload(
            gpu,
            uploads,
            worlds(scene),
            scene.world_versions(),
            0..worlds(scene).len().div_ceil(BLOCK_ROWS),
        );
        WorldMatrices { buffers: self.worlds.pages.pages().0.into(), rows_per_buffer: self.page_len }
    }

    pub fn has_billboards(&self) -> bool {
        self.billboard_len > 0
    }

    /// For each page: its first row, its world matrices, its colours, its meshes and its billboards.
    pub fn bindings(&self) -> impl Iterator<Item = [wgpu::BindingResource<'_>; 5]> {
        split(0..self.len, self.page_len).map(|(page, rows)| {
            [
                self.first_rows[page].as_entire_binding(),
                self.worlds.pages.bind_page(page, rows.len()),
                self.colors.pages.bind_page(page, rows.len()),
                self.meshes.pages.bind_page(page, rows.len()),
                match self.billboard_len.saturating_sub(page * self.page_len).min(rows.len()) {
                    0 => self.no_billboards.as_entire_binding(),
                    len => self.billboards.pages.bind_page(page, len),
                },
            ]
        })
    }
}
