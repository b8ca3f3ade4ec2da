//! The compute pass that turns a list of rows into instance attributes.

use wgpu::{BufferBindingType, BufferUsages};

use crate::render::draw_list::GpuDrawList;
use crate::render::frame::FrameContext;
use crate::render::gpu::device::{Gpu, describe_buffer_binding};
use crate::render::gpu::pages::{Pages, get_max_page_len, split};
use crate::render::gpu::staging::Uploads;
use crate::render::pipelines::rows::RowPipeline;
use crate::render::pipelines::shaders;
use crate::render::resources::instances::InstanceTable;
use crate::visibility::{Instance, InstanceId};

/// As `shaders/gather.wesl` and the shaders of occlusion culling declare.
pub(in crate::render) const WORKGROUP_SIZE: usize = 256;

/// A view's list of rows, and the instances gathered from it, in pages of the same length.
#[derive(Debug)]
pub(in crate::render) struct GatherBuffers {
    pub list: Pages<u32>,
    pub gathered: Pages<Instance>,
    pub ids: Pages<InstanceId>,
    pub page_len: usize,
    /// Whether the gather pass must run for them in this frame.
    pub needs_gather: bool,
    len: usize,
}

impl GatherBuffers {
    pub fn new(gpu: &Gpu) -> Self {
        let one_dispatch = gpu.limits.max_compute_workgroups_per_dimension as usize * WORKGROUP_SIZE;
        let page_len = get_max_page_len::<Instance>(&gpu.limits).min(one_dispatch);
        let vertex = BufferUsages::VERTEX | BufferUsages::COPY_DST;
        Self {
            list: Pages::new("draw list", page_len, BufferUsages::STORAGE | BufferUsages::COPY_DST),
            gathered: Pages::new("instances", page_len, vertex | BufferUsages::STORAGE),
            ids: Pages::new("instance ids", page_len, vertex),
            page_len,
            needs_gather: false,
            len: 0,
        }
    }

    /// Makes `len` the length of the list, and uploads the `ids`. Its rows come from the CPU or from occlusion culling.
    pub fn resize<'data>(&mut self, gpu: &Gpu, uploads: &mut Uploads<'_, 'data>, len: usize, ids: &'data [InstanceId]) {
        self.len = len;
        self.gathered.fit(gpu, len);
        self.list.fit(gpu, len);
        self.ids.fill(gpu, uploads, ids);
    }
}

/// The rows of a list that are gathered.
#[derive(Clone, Copy)]
pub(in crate::render) enum GatherCount<'a> {
    All,
    /// As many from the start as the workgroup counts in this buffer cover.
    Indirect(&'a wgpu::Buffer),
}

#[derive(Debug)]
pub(in crate::render) struct GatherPipeline {
    layout: wgpu::BindGroupLayout,
    pipeline: RowPipeline,
}

impl GatherPipeline {
    pub fn new(gpu: &Gpu, view_layout: &wgpu::BindGroupLayout) -> Self {
        let [read, write] =
            [true, false].map(|read_only| describe_buffer_binding(BufferBindingType::Storage { read_only }));
        let types = [describe_buffer_binding(BufferBindingType::Uniform), read, read, read, read, write, read, read];
        let layout = gpu.create_bind_group_layout(wgpu::ShaderStages::COMPUTE, &types);
        let module = shaders::compile(&gpu.device, "gather", shaders::GATHER);
        let pipeline = RowPipeline::new(gpu, module, "gather", [view_layout, &layout]);
        Self { layout, pipeline }
    }

    /// Records a dispatch for each pair of a list page and a row page. Most scenes have one of each.
    pub fn record(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::ComputePass<'_>,
        instances: &InstanceTable,
        list: &GpuDrawList,
        buffers: &GatherBuffers,
        count: GatherCount<'_>,
    ) {
        pass.set_pipeline(self.pipeline.get_variant(gpu, instances));
        pass.set_bind_group(0, &list.view_group, &[]);
        for (page, range) in split(0..buffers.len, buffers.page_len) {
            for [first_row, worlds, colors, meshes, billboards] in instances.bindings() {
                let rows = buffers.list.bind_page(page, range.len());
                let gathered = buffers.gathered.bind_page(page, range.len());
                let resources = [first_row, worlds, colors, meshes, rows, gathered, billboards, list.bind_mesh_rows()];
                pass.set_bind_group(1, &gpu.create_bind_group(&self.layout, resources), &[]);
                match count {
                    GatherCount::All => pass.dispatch_workgroups(range.len().div_ceil(WORKGROUP_SIZE) as u32, 1, 1),
                    GatherCount::Indirect(buffer) => pass.dispatch_workgroups_indirect(buffer, 0),
                }
            }
        }
    }
}

/// Records one pass for all of `lists` that need it.
pub(in crate::render) fn record_pass<'a>(context: &mut FrameContext<'_>, lists: impl Iterator<Item = &'a GpuDrawList>) {
    let FrameContext { gpu, encoder, gather, instances, timestamps, .. } = context;
    let jobs = lists.flat_map(|list| [(list, &list.gather_buffers), (list, &list.dynamic_buffers)]);
    let mut jobs = jobs.filter(|(_, buffers)| buffers.needs_gather && buffers.len > 0).peekable();
    if jobs.peek().is_none() {
        return;
    }
    let timestamp_writes = timestamps.time_compute_pass(|times| &mut times.upload);
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some("gather"), timestamp_writes });
    for (list, buffers) in jobs {
        gather.record(gpu, &mut pass, instances, list, buffers, GatherCount::All);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::visibility::{BillboardCamera, BillboardRow};

    #[test]
    fn layout_and_workgroup_size_match_wgsl() {
        shaders::assert_layout!(shaders::GATHER, Instance: matrix, color, normal_scale, record);
        shaders::assert_layout!(shaders::GATHER, BillboardRow: axis, screen_size, origin, is_billboard);
        shaders::assert_layout!(shaders::GATHER, BillboardCamera: rotation, heights, padding);
        let module = wgpu::naga::front::wgsl::parse_str(shaders::GATHER).unwrap();
        assert_eq!(module.entry_points[0].workgroup_size, [WORKGROUP_SIZE as u32, 1, 1]);
    }
}
