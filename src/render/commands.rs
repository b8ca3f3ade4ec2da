//! Turns a draw list into as few draw calls as the device allows.

use std::ops::Range;

use wgpu::util::DrawIndexedIndirectArgs;
use wgpu::{BufferUsages, Features};

use super::gpu::device::{Gpu, OrderedBindGroup};
use super::gpu::pages::{Pages, split};
use super::gpu::staging::Uploads;
use super::pipelines::key::{AlphaTest, MeshPipelineKey};
use super::pipelines::mesh::{MeshPipeline, allows_welding};
use super::resources::meshes::{GpuPart, MeshTable};
use super::uniforms::Lighting;
use super::{Format, RenderError};
use crate::asset::Topology;
use crate::visibility::{DrawBatch, DrawList, InstanceId, Pass, Stream};

/// What an instance costs besides its triangles, in triangles.
const INSTANCE_OVERHEAD: f64 = 4.0;

/// The least instance count of a batch that amortizes the welding of its indices.
const MIN_WELDED_INSTANCES: usize = 256;

/// How a list is drawn.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct PassOptions {
    pub format: Format,
    pub pass: Pass,
    pub lighting: Lighting,
    /// Whether occlusion culling writes the rows and the indirect draws, and gathers the instances.
    pub is_occlusion_culled: bool,
}

impl PassOptions {
    /// The parts that `batch` shows in this pass, each with its pipeline key.
    fn iter_parts<'a>(
        self,
        meshes: &'a MeshTable,
        batch: &DrawBatch,
    ) -> impl Iterator<Item = (&'a GpuPart, MeshPipelineKey)> {
        let parts = meshes.get_parts(batch.mesh, batch.level).iter();
        // A small part can lose its triangles to its neighbours.
        let parts = parts.filter(|part| !part.get_geometry(batch.level).is_empty());
        parts.filter_map(move |part| Some((part, part.key.for_batch(batch)?.for_pass(self.pass)?)))
    }
}

/// Adds the welded indices that the commands for `list` will use. Returns the number of bytes uploaded.
pub(super) fn add_welded_indices(
    gpu: &Gpu,
    meshes: &mut MeshTable,
    list: &DrawList,
    options: PassOptions,
) -> Result<usize, RenderError> {
    let mut geometries = Vec::new();
    for batch in list.opaque_batches().filter(|batch| prefers_welding(batch)) {
        let parts = options.iter_parts(meshes, batch);
        let parts = parts.filter(|&(_, key)| allows_welding(key, options.pass, options.lighting));
        geometries.extend(parts.map(|(part, _)| part.get_geometry(batch.level).clone()));
    }
    geometries.iter().map(|geometry| meshes.geometry.weld(gpu, geometry)).sum()
}

/// Welding rotates triangles, which can change how their depths round. So only the present frame decides.
fn prefers_welding(batch: &DrawBatch) -> bool {
    batch.instances.len() >= MIN_WELDED_INSTANCES
}

/// An indirect draw of gathered instances.
pub(super) struct RowDraw {
    pub index: u32,
    pub instances: Range<u32>,
    /// In triangles.
    pub instance_cost: f64,
}

/// What must be the same for batches to share a call.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct State<'a> {
    key: MeshPipelineKey,
    material: &'a OrderedBindGroup,
    effect: Option<&'a OrderedBindGroup>,
    stream: Stream,
    page: usize,
}

/// The vertex buffers of a [`Stream`], in pages of `page_len` instances.
pub(super) struct StreamPages<'a> {
    instances: &'a [wgpu::Buffer],
    /// Empty unless the pass writes ids.
    ids: &'a [wgpu::Buffer],
    page_len: usize,
}

impl<'a> StreamPages<'a> {
    pub fn new<T: bytemuck::Pod>(instances: &'a Pages<T>, ids: Option<&'a Pages<InstanceId>>) -> Self {
        let (instances, page_len) = instances.pages();
        Self { instances, ids: ids.map_or(&[], |ids| ids.pages().0), page_len }
    }
}

#[derive(Debug)]
struct Call {
    pipeline: MeshPipeline,
    /// For the occluders in a list with occlusion culling.
    prepass_pipeline: Option<MeshPipeline>,
    stream: Stream,
    material: OrderedBindGroup,
    effect: Option<OrderedBindGroup>,
    instances: wgpu::Buffer,
    ids: Option<wgpu::Buffer>,
    batches: Range<usize>,
}

/// All that a render pass needs, with handles of its own to every buffer.
#[derive(Debug, Default)]
pub(super) struct DrawCommands {
    /// The opaque ones, then the blended ones.
    calls: Vec<Call>,
    opaque_call_count: usize,
    /// What `shaders/tables.wesl` reads.
    tables: Option<([wgpu::Buffer; 4], wgpu::BindGroup)>,
    batches: Vec<DrawIndexedIndirectArgs>,
    vertices_and_indices: Option<[wgpu::Buffer; 2]>,
    /// A copy of `batches`, if the device can multi-draw from it and some call has several, or if the list is culled.
    indirect: Option<wgpu::Buffer>,
    /// Whether the GPU rewrites the indirect draws of gathered instances.
    is_occlusion_culled: bool,
    /// Where those are in `indirect`, for each of their calls.
    uploaded_row_draws: Vec<Range<usize>>,
    row_cost: Option<f64>,
    pub triangle_count: usize,
}

impl DrawCommands {
    pub fn build<'a>(
        &mut self,
        list: &DrawList,
        meshes: &MeshTable,
        options: PassOptions,
        pages: impl Fn(Stream) -> StreamPages<'a>,
        mut pipeline: impl FnMut(MeshPipelineKey, Pass) -> MeshPipeline,
    ) {
        let PassOptions { pass, is_occlusion_culled, .. } = options;
        let draws = &mut Vec::with_capacity(self.batches.len());
        list.opaque_batches().for_each(|batch| add_draws(draws, batch, meshes, options, pages(batch.stream).page_len));
        // A stable sort keeps the order of the meshes, which does not depend on where their geometry was allocated.
        draws.sort_by(|a, b| a.0.cmp(&b.0));
        for batch in &list.dynamic.blended_batches {
            add_draws(draws, batch, meshes, options, pages(batch.stream).page_len);
        }

        self.calls.clear();
        self.batches.clear();
        self.opaque_call_count = 0;
        self.triangle_count = 0;
        self.is_occlusion_culled = is_occlusion_culled;
        for call in draws.chunk_by(|a, b| a.0 == b.0) {
            let (State { key, material, effect, stream, page }, first) = (call[0].0, self.batches.len());
            self.batches.extend(call.iter().map(|&(_, batch)| batch));
            self.opaque_call_count += usize::from(!key.blended);
            if key.topology == Topology::Triangles {
                let count_triangles =
                    |batch: &DrawIndexedIndirectArgs| batch.index_count as usize / 3 * batch.instance_count as usize;
                self.triangle_count += self.batches[first..].iter().map(count_triangles).sum::<usize>();
            }
            let prepass_key = key.for_pass(Pass::Prepass).filter(|_| is_occlusion_culled && stream == Stream::Rows);
            self.calls.push(Call {
                pipeline: pipeline(key, pass),
                prepass_pipeline: prepass_key.map(|key| pipeline(key, Pass::Prepass)),
                stream,
                material: material.clone(),
                effect: effect.cloned(),
                instances: pages(stream).instances[page].clone(),
                ids: pages(stream).ids.get(page).cloned(),
                batches: first..self.batches.len(),
            });
        }
        self.row_cost = Some(self.iter_row_draws().map(|draw| draw.instance_cost * draw.instances.len() as f64).sum());
        self.vertices_and_indices =
            Some([&meshes.geometry.vertices.buffer, &meshes.geometry.indices.buffer].map(Clone::clone));
    }

    pub fn iter_row_draws(&self) -> impl Iterator<Item = RowDraw> {
        let calls = self.calls.iter().filter(|call| call.stream == Stream::Rows);
        calls.flat_map(|call| call.batches.clone()).map(|index| {
            let DrawIndexedIndirectArgs { index_count, first_instance, instance_count, .. } = self.batches[index];
            RowDraw {
                index: index as u32,
                instances: first_instance..first_instance + instance_count,
                instance_cost: f64::from(index_count / 3) + INSTANCE_OVERHEAD,
            }
        })
    }

    /// What all gathered instances cost, in triangles, unless nothing has been built yet.
    pub fn get_row_cost(&self) -> Option<f64> {
        self.row_cost
    }

    pub fn get_indirect_buffer(&self) -> Option<&wgpu::Buffer> {
        self.indirect.as_ref()
    }

    pub fn bind_tables(&mut self, gpu: &Gpu, layout: &wgpu::BindGroupLayout, buffers: [&wgpu::Buffer; 4]) {
        if self.tables.as_ref().is_none_or(|(bound, _)| bound.each_ref() != buffers) {
            let bind_group = gpu.create_bind_group(layout, buffers.map(wgpu::Buffer::as_entire_binding));
            self.tables = Some((buffers.map(Clone::clone), bind_group));
        }
    }

    pub fn has_effects(&self) -> bool {
        self.calls.iter().any(|call| call.effect.is_some())
    }

    /// Unless `have_row_draws_changed`, it tries to keep the draws that occlusion culling has rewritten. Returns
    /// whether it overwrote them.
    pub fn upload<'data>(
        &'data mut self,
        gpu: &Gpu,
        uploads: &mut Uploads<'_, 'data>,
        have_row_draws_changed: bool,
    ) -> bool {
        let bytes = size_of_val(&*self.batches) as u64;
        // Without this feature an indirect draw that starts past instance 0 may vanish.
        let can_multi_draw = gpu.device.features().contains(Features::INDIRECT_FIRST_INSTANCE);
        let usage = BufferUsages::INDIRECT | BufferUsages::STORAGE | BufferUsages::COPY_DST;
        let has_multi_draw =
            can_multi_draw && self.batches.len() > self.calls.len() && 2 * bytes <= gpu.get_max_buffer_size(usage);
        if !(has_multi_draw || self.is_occlusion_culled) {
            self.indirect = None;
            return false;
        }
        self.indirect.take_if(|buffer| buffer.size() < bytes);
        let row_draws = self.calls.iter().filter(|call| call.stream == Stream::Rows).map(|call| call.batches.clone());
        let keeps_row_draws = self.is_occlusion_culled
            && !have_row_draws_changed
            && self.indirect.is_some()
            && row_draws.clone().eq(self.uploaded_row_draws.iter().cloned());
        self.uploaded_row_draws.clear();
        self.uploaded_row_draws.extend(row_draws);
        let buffer = self.indirect.get_or_insert_with(|| gpu.create_buffer("batches", 2 * bytes, usage));
        let mut first = 0;
        for kept in self.uploaded_row_draws.iter().filter(|_| keeps_row_draws) {
            uploads.write(buffer, first, &self.batches[first..kept.start]);
            first = kept.end;
        }
        uploads.write(buffer, first, &self.batches[first..]);
        !keeps_row_draws
    }

    pub fn count_prepass_calls(&self) -> usize {
        self.calls.iter().filter(|call| call.prepass_pipeline.is_some()).count()
    }

    pub fn draw_calls(&self) -> usize {
        if self.indirect.is_some() { self.calls.len() } else { self.batches.len() }
    }

    pub fn batches(&self) -> usize {
        self.batches.len()
    }

    /// `view_groups` are the view's bind group without its lights and shadow maps, and with them.
    pub fn record_opaque(&self, pass: &mut wgpu::RenderPass<'_>, view_groups: [&wgpu::BindGroup; 2]) {
        self.record(&self.calls[..self.opaque_call_count], pass, view_groups);
    }

    pub fn record_blended(&self, pass: &mut wgpu::RenderPass<'_>, view_groups: [&wgpu::BindGroup; 2]) {
        self.record(&self.calls[self.opaque_call_count..], pass, view_groups);
    }

    /// Draws the depth of the gathered instances that hide what is behind them.
    pub fn record_prepass(&self, pass: &mut wgpu::RenderPass<'_>, view_group: &wgpu::BindGroup) {
        self.bind_geometry(pass);
        pass.set_bind_group(0, view_group, &[]);
        for call in &self.calls {
            if let Some(MeshPipeline { pipeline, .. }) = &call.prepass_pipeline {
                pass.set_pipeline(pipeline);
                self.record_draws(call, pass);
            }
        }
    }

    fn bind_geometry(&self, pass: &mut wgpu::RenderPass<'_>) {
        if let Some([vertices, indices]) = &self.vertices_and_indices {
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.set_bind_group(2, self.tables.as_ref().map(|(_, bind_group)| bind_group), &[]);
        }
    }

    fn record(&self, calls: &[Call], pass: &mut wgpu::RenderPass<'_>, view_groups: [&wgpu::BindGroup; 2]) {
        if !calls.is_empty() {
            self.bind_geometry(pass);
        }
        for call in calls {
            pass.set_pipeline(&call.pipeline.pipeline);
            pass.set_bind_group(0, view_groups[usize::from(call.pipeline.reads_lights)], &[]);
            pass.set_bind_group(1, &call.material.bind_group, &[]);
            if let Some(effect) = &call.effect {
                pass.set_bind_group(3, &effect.bind_group, &[]);
            }
            self.record_draws(call, pass);
        }
    }

    fn record_draws(&self, call: &Call, pass: &mut wgpu::RenderPass<'_>) {
        pass.set_vertex_buffer(1, call.instances.slice(..));
        if let Some(ids) = &call.ids {
            pass.set_vertex_buffer(2, ids.slice(..));
        }
        let is_indirect = call.batches.len() > 1 || (self.is_occlusion_culled && call.stream == Stream::Rows);
        if let Some(indirect) = self.indirect.as_ref().filter(|_| is_indirect) {
            let offset = call.batches.start * size_of::<DrawIndexedIndirectArgs>();
            return pass.multi_draw_indexed_indirect(indirect, offset as u64, call.batches.len() as u32);
        }
        for batch in &self.batches[call.batches.clone()] {
            let indices = batch.first_index..batch.first_index + batch.index_count;
            pass.draw_indexed(
                indices,
                batch.base_vertex,
                batch.first_instance..batch.first_instance + batch.instance_count,
            );
        }
    }
}

/// Adds a draw for each page that the batch spans and each part that it shows.
fn add_draws<'a>(
    draws: &mut Vec<(State<'a>, DrawIndexedIndirectArgs)>,
    batch: &DrawBatch,
    meshes: &'a MeshTable,
    options: PassOptions,
    page_len: usize,
) {
    let PassOptions { pass, lighting, .. } = options;
    for (page, range) in split(batch.instances.start as usize..batch.instances.end as usize, page_len) {
        draws.extend(options.iter_parts(meshes, batch).map(|(part, key)| {
            // Where no colour is drawn, materials that cannot discard are all alike, and so share a call.
            let is_needed = pass.writes_color() || key.alpha_test != AlphaTest::None || key.program != 0;
            let state = State {
                key,
                material: &if is_needed { &part.material } else { &meshes.default_material }.bind_group,
                effect: part.effect.as_ref().filter(|_| is_needed),
                stream: batch.stream,
                page,
            };
            let geometry = part.get_geometry(batch.level);
            let indices =
                geometry.get_indices(batch.mirrored, prefers_welding(batch) && allows_welding(key, pass, lighting));
            let arguments = DrawIndexedIndirectArgs {
                index_count: indices.len() as u32,
                instance_count: range.len() as u32,
                first_index: indices.start,
                base_vertex: geometry.base_vertex,
                first_instance: range.start as u32,
            };
            (state, arguments)
        }));
    }
}
