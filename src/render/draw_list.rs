//! One draw list on the GPU: what a camera sees, or what casts into one shadow map.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use wgpu::BufferUsages;

use super::commands::{DrawCommands, PassOptions, StreamPages, add_welded_indices};
use super::frame::FrameContext;
use super::gpu::device::Gpu;
use super::gpu::pages::{Pages, get_max_page_len};
use super::passes::gather::GatherBuffers;
use super::pipelines::Pipelines;
use super::resources::meshes::{GpuMesh, MeshRow, MeshTable};
use super::uniforms::{Lighting, ViewUniforms};
use super::{FrameStats, RenderError};
use crate::scene::Snapshot;
use crate::visibility::{Changes, DrawList, ParticleInstance, Pass, Record, SceneVisibility, Stream, Viewpoint};

/// All that the draw commands depend on, besides the list.
#[derive(Clone, Copy, PartialEq)]
struct CommandKey {
    options: PassOptions,
    mesh_generation: u64,
}

pub(super) struct GpuDrawList {
    pub list: DrawList,
    pub commands: DrawCommands,
    pub uniform_buffer: wgpu::Buffer,
    pub view_group: wgpu::BindGroup,
    /// For [`Stream::Rows`].
    pub gather_buffers: GatherBuffers,
    /// For [`Stream::Instances`]. The gather pass fills in those that were not uploaded.
    pub dynamic_buffers: GatherBuffers,
    /// Whether the last upload changed the gathered rows or overwrote their draws, which occlusion culling rewrites.
    pub has_new_row_draws: bool,
    /// Whether the last upload brought the instance table up to date.
    pub has_updated_instance_table: bool,
    /// What culling has changed since the last upload.
    changes: Changes,
    uniforms: Option<ViewUniforms>,
    command_key: Option<CommandKey>,
    particles: Pages<ParticleInstance>,
    /// Never more than one page, since any instance may refer to any record.
    records: Pages<Record>,
    mesh_rows: MeshRows,
    /// Keeps ranges and texture layers from being reused while the host may draw them. The renderer's own views
    /// upload before each draw, so they hold none.
    held_meshes: Option<Arc<[Arc<GpuMesh>]>>,
}

impl GpuDrawList {
    pub fn new(gpu: &Gpu, pipelines: &Pipelines) -> Self {
        let uniform = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let vertex = BufferUsages::VERTEX | BufferUsages::COPY_DST;
        let uniform_buffer = gpu.create_buffer("view", size_of::<ViewUniforms>() as u64, uniform);
        let mesh_rows = Pages::for_storage(gpu, "mesh table");
        Self {
            list: DrawList::default(),
            commands: DrawCommands::default(),
            view_group: gpu.create_bind_group(&pipelines.view_layout, [uniform_buffer.as_entire_binding()]),
            uniform_buffer,
            gather_buffers: GatherBuffers::new(gpu),
            dynamic_buffers: GatherBuffers::new(gpu),
            has_new_row_draws: false,
            has_updated_instance_table: false,
            changes: Changes::default(),
            uniforms: None,
            command_key: None,
            particles: Pages::new("particles", get_max_page_len::<ParticleInstance>(&gpu.limits), vertex),
            records: Pages::for_storage(gpu, "records"),
            mesh_rows: MeshRows { rows: Vec::new(), buffer: mesh_rows },
            held_meshes: None,
        }
    }

    pub fn cull(&mut self, scene: &Snapshot, visibility: &SceneVisibility, viewpoint: &Viewpoint) {
        self.changes = self.list.refresh(scene, visibility, viewpoint);
    }

    /// Whether drawing it again could give another image. A user's shader may discard other fragments in each frame.
    pub fn has_changed(&self, meshes: &MeshTable) -> bool {
        self.changes.rows
            || self.changes.dynamic
            || self.commands.has_effects()
            || self.command_key.is_none_or(|key| key.mesh_generation != meshes.generation)
    }

    /// Occlusion culling needs indirect draws from any instance, and each of its arrays in one page.
    pub fn can_be_occlusion_culled(&self, context: &FrameContext<'_>) -> bool {
        let max_draw_count = self.list.row_batches().len() * context.meshes.max_part_count;
        context.gpu.device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE)
            && !self.list.rows.is_empty()
            && context.scene.mesh_rows().len().max(max_draw_count) < self.gather_buffers.page_len
    }

    /// The rows of a list that has one page.
    pub fn bind_rows(&self) -> wgpu::BindingResource<'_> {
        self.gather_buffers.list.bind_page(0, self.list.rows.len())
    }

    pub fn bind_mesh_rows(&self) -> wgpu::BindingResource<'_> {
        self.mesh_rows.buffer.bind_page(0, self.mesh_rows.rows.len())
    }

    /// Records the copies of what has changed, and builds the draw commands.
    pub fn upload(
        &mut self,
        context: &mut FrameContext<'_>,
        uniforms: ViewUniforms,
        options: PassOptions,
    ) -> Result<FrameStats, RenderError> {
        let FrameContext { gpu, scene, visibility, encoder, pipelines, staging, instances, meshes, .. } = context;
        // Uploads that are begun must be finished, or their copies would read stale staging memory.
        gpu.check_buffer_size(size_of_val(&*self.list.dynamic.records) as u64, BufferUsages::STORAGE)?;
        gpu.check_buffer_size((meshes.meshes.len() * size_of::<MeshRow>()) as u64, BufferUsages::STORAGE)?;
        let PassOptions { format, lighting, is_occlusion_culled, .. } = options;
        let uploaded_mesh_bytes = add_welded_indices(gpu, meshes, &self.list, options)?;
        let key = CommandKey { options, mesh_generation: meshes.generation };
        let previous_key = self.command_key.replace(key);
        let previous_uniforms = self.uniforms.replace(uniforms);
        let mut uploads = staging.begin(encoder);
        if previous_uniforms != Some(uniforms) {
            uploads.write(&self.uniform_buffer, 0, std::slice::from_ref(&uniforms));
        }

        let mut have_mesh_rows_changed = false;
        if previous_key.is_none_or(|previous| previous.mesh_generation != meshes.generation) {
            self.held_meshes = context.is_submitted_by_host.then(|| meshes.meshes.iter().flatten().cloned().collect());
            let previous_count = self.mesh_rows.rows.len();
            let dirty = self.mesh_rows.update(gpu, meshes);
            have_mesh_rows_changed = !dirty.is_empty() && dirty.start < previous_count;
            self.mesh_rows.buffer.write(&mut uploads, &self.mesh_rows.rows, dirty);
        }

        // Instances are relative to the eye and carry material colours, so they are gathered again when those change.
        let have_rows_changed = self.changes.rows
            || have_mesh_rows_changed
            || previous_uniforms.is_none_or(|previous| previous.eye != uniforms.eye)
            || previous_key.is_none_or(|previous| previous.options.is_occlusion_culled != is_occlusion_culled);
        let DrawList { rows, ids, dynamic, .. } = &self.list;
        self.gather_buffers.needs_gather = have_rows_changed && !is_occlusion_culled;
        self.dynamic_buffers.needs_gather = self.changes.dynamic && dynamic.has_gathered_instances();
        self.has_updated_instance_table = have_rows_changed || self.dynamic_buffers.needs_gather;
        if self.has_updated_instance_table {
            instances.upload(gpu, &mut uploads, scene, visibility, &self.list);
        }
        if have_rows_changed {
            self.gather_buffers.resize(gpu, &mut uploads, rows.len(), ids);
        }
        if self.changes.dynamic {
            self.dynamic_buffers.resize(gpu, &mut uploads, dynamic.rows.len(), &dynamic.ids);
            let built_ranges = dynamic.iter_built_indices().map(|index| index..index + 1);
            self.dynamic_buffers.gathered.write_ranges(&mut uploads, &dynamic.instances, built_ranges);
            self.particles.fill(gpu, &mut uploads, dynamic.particles());
            self.records.fill(gpu, &mut uploads, &dynamic.records);
        }
        for (buffers, rows) in [(&self.gather_buffers, rows), (&self.dynamic_buffers, &dynamic.rows)] {
            if buffers.needs_gather {
                buffers.list.write_at(&mut uploads, 0, rows);
            }
        }
        self.has_new_row_draws = have_rows_changed || previous_key != Some(key);
        if self.has_new_row_draws || self.changes.dynamic {
            let get_pages = |stream| match stream {
                Stream::Rows => StreamPages::new(&self.gather_buffers.gathered, Some(&self.gather_buffers.ids)),
                Stream::Instances => StreamPages::new(&self.dynamic_buffers.gathered, Some(&self.dynamic_buffers.ids)),
                Stream::Particles => StreamPages::new(&self.particles, None),
            };
            let get_pipeline = |key, pass| match pass {
                Pass::Prepass => pipelines.get_mesh_pipeline(gpu, format.for_prepass(), key, pass, Lighting::default()),
                _ => pipelines.get_mesh_pipeline(gpu, format, key, pass, lighting),
            };
            self.commands.build(&self.list, meshes, options, get_pages, get_pipeline);
            // A binding that nothing reads may be any buffer.
            let deformation = &meshes.geometry.deformation.buffer;
            let records = self.records.pages().0.first().unwrap_or(deformation);
            let mesh_table = self.mesh_rows.buffer.pages().0.first().unwrap_or(deformation);
            let buffers = [deformation, records, mesh_table, &meshes.material_rows.buffer];
            self.commands.bind_tables(gpu, &pipelines.tables_layout, buffers);
            self.has_new_row_draws |= self.commands.upload(gpu, &mut uploads, self.has_new_row_draws);
        }
        let uploaded_bytes = uploads.finish()?;
        if let Some(held_meshes) = self.held_meshes.clone() {
            // The host may drop or prepare the view again before it submits, and writes through the queue run first.
            context.encoder.on_submitted_work_done(move || drop(held_meshes));
        }

        Ok(FrameStats {
            drawn: self.list.rows.len() + self.list.dynamic.nodes,
            particles: self.list.dynamic.particles().len(),
            draw_calls: self.commands.draw_calls(),
            batches: self.commands.batches(),
            triangles: self.commands.triangle_count,
            uploaded_bytes,
            uploaded_mesh_bytes,
            ..FrameStats::default()
        })
    }
}

/// The mesh table as of a list's last upload.
struct MeshRows {
    rows: Vec<MeshRow>,
    buffer: Pages<MeshRow>,
}

impl MeshRows {
    /// Returns the range of rows to upload.
    fn update(&mut self, gpu: &Gpu, table: &MeshTable) -> Range<usize> {
        let count = table.meshes.len();
        let is_replaced = self.buffer.fit(gpu, count);
        // Rows past the previous count are dirty whatever their value.
        let mut dirty = if is_replaced { 0..count } else { self.rows.len().min(count)..0 };
        if self.rows.len() < count {
            dirty.end = count;
        }
        self.rows.resize(count, MeshRow::zeroed());
        for (index, (row, mesh)) in self.rows.iter_mut().zip(&table.meshes).enumerate() {
            if let Some(mesh) = mesh.as_ref().filter(|mesh| mesh.row != *row) {
                *row = mesh.row;
                dirty = dirty.start.min(index)..dirty.end.max(index + 1);
            }
        }
        if dirty.is_empty() { 0..0 } else { dirty }
    }
}
