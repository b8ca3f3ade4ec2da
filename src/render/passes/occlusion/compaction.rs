//! Filters a draw list by a row mask, with `shaders/compact.wesl`.

use bytemuck::{Pod, Zeroable};
use wgpu::BufferUsages;

use super::pipelines::OcclusionPipelines;
use crate::render::commands::DrawCommands;
use crate::render::draw_list::GpuDrawList;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::pages::Pages;
use crate::render::gpu::staging::Uploads;
use crate::render::passes::gather::WORKGROUP_SIZE;
use crate::visibility::{OcclusionInput, RowSegment};

/// As the shader declares.
const GROUP_SEGMENTS: usize = 32;

/// The cost of a whole list, as an integer that atomics can sum.
pub(super) const COST_SCALE: f64 = (1 << 28) as f64;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct DrawRange {
    draw: u32,
    first_segment: u32,
    end_segment: u32,
    instance_cost: f32,
}

/// The result of the last compaction.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Survivors {
    workgroup_counts: [u32; 3],
    pub count: u32,
    pub cost: u32,
}

pub(super) struct Compaction {
    /// Holds [`Survivors`].
    pub survivors: wgpu::Buffer,
    segment_count: usize,
    segments: Pages<RowSegment>,
    segment_offsets: Pages<u32>,
    group_offsets: Pages<u32>,
    ranges: Vec<DrawRange>,
    range_buffer: Pages<DrawRange>,
}

impl Compaction {
    pub fn new(gpu: &Gpu) -> Self {
        let usage = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::INDIRECT | BufferUsages::COPY_SRC;
        Self {
            survivors: gpu.create_buffer("survivors", size_of::<Survivors>() as u64, usage),
            segment_count: 0,
            segments: Pages::for_storage(gpu, "row segments"),
            segment_offsets: Pages::for_storage(gpu, "segment offsets"),
            group_offsets: Pages::for_storage(gpu, "group offsets"),
            ranges: Vec::new(),
            range_buffer: Pages::for_storage(gpu, "draw ranges"),
        }
    }

    pub fn upload<'data>(
        &'data mut self,
        gpu: &Gpu,
        uploads: &mut Uploads<'_, 'data>,
        input: &'data OcclusionInput,
        commands: &DrawCommands,
    ) {
        let cost_scale = COST_SCALE / commands.get_row_cost().unwrap_or(1.0);
        self.ranges.clear();
        self.ranges.extend(commands.iter_row_draws().map(|draw| {
            let segments = input.find_segments(draw.instances);
            let instance_cost = (draw.instance_cost * cost_scale) as f32;
            DrawRange { draw: draw.index, first_segment: segments.start, end_segment: segments.end, instance_cost }
        }));
        self.range_buffer.fill(gpu, uploads, &self.ranges);
        self.segment_count = input.segments.len();
        self.segments.fill(gpu, uploads, &input.segments);
        self.segment_offsets.fit(gpu, self.segment_count);
        self.group_offsets.fit(gpu, self.segment_count.div_ceil(GROUP_SEGMENTS));
    }

    /// Overwrites the rows of `list`, and the instance ranges of its indirect draws.
    pub fn record(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::ComputePass<'_>,
        pipelines: &OcclusionPipelines,
        row_mask: wgpu::BindingResource<'_>,
        list: &GpuDrawList,
    ) {
        let Some(draws) = list.commands.get_indirect_buffer() else { return };
        let group_count = self.segment_count.div_ceil(GROUP_SEGMENTS);
        let resources = [
            self.segments.bind_page(0, self.segment_count),
            row_mask,
            self.segment_offsets.bind_page(0, self.segment_count),
            self.group_offsets.bind_page(0, group_count),
            list.bind_rows(),
            self.survivors.as_entire_binding(),
            self.range_buffer.bind_page(0, self.ranges.len()),
            draws.as_entire_binding(),
        ];
        pass.set_bind_group(0, &gpu.create_bind_group(&pipelines.compaction_layout, resources), &[]);
        for (pipeline, thread_count) in [
            (&pipelines.count_groups, group_count),
            (&pipelines.scan_groups, WORKGROUP_SIZE),
            (&pipelines.scatter, self.segment_count.max(self.ranges.len())),
        ] {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(thread_count.div_ceil(WORKGROUP_SIZE) as u32, 1, 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::pipelines::shaders::{COMPACT, assert_layout};

    #[test]
    fn layouts_match_wgsl() {
        assert_layout!(COMPACT, RowSegment: word, rows);
        assert_layout!(COMPACT, DrawRange: draw, first_segment, end_segment, instance_cost);
        assert_layout!(COMPACT, Survivors: workgroup_counts, count, cost);
    }
}
