//! Occlusion culling of one view's gathered instances, on the GPU.
//!
//! 1. The instances that were visible in the last frame are drawn, at their present poses, into a depth buffer.
//! 2. That is reduced to a depth pyramid.
//! 3. Blocks of rows, and then the instances in the blocks that pass, are tested against the pyramid.
//! 4. The survivors are compacted in list order and gathered, and the forward pass draws them with indirect calls.
//!
//! The test is conservative and the order is fixed, so the history decides only the cost and never the image.

mod compaction;
mod feedback;
mod pipelines;
mod pyramid;
mod schedule;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3};
use wgpu::{BindingResource, TextureFormat};

use crate::render::draw_list::GpuDrawList;
use crate::render::frame::FrameContext;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::pages::Pages;
use crate::render::passes::gather::{GatherCount, WORKGROUP_SIZE};
use crate::render::tiles::Tile;
use crate::render::{Format, FrameStats, RenderError};
use crate::visibility::{BillboardCamera, BlockBox, OcclusionInput, Viewpoint, select_occluders};
use compaction::Compaction;
use feedback::Feedback;
pub(in crate::render) use pipelines::OcclusionPipelines;
use pyramid::DepthPyramid;
use schedule::{Schedule, Step, Workload};

/// `shaders/occlusion.wesl` explains the members.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
struct OcclusionUniforms {
    clip_from_centered: Mat4,
    eye: Vec3,
    depth_tolerance: f32,
    target_size: Vec2,
    sample_offset: f32,
    padding: f32,
    billboard_camera: BillboardCamera,
}

impl OcclusionUniforms {
    fn new(viewpoint: &Viewpoint, format: Format, tile: Tile) -> Self {
        let depth_tolerance = match format.depth {
            TextureFormat::Depth32Float | TextureFormat::Depth32FloatStencil8 if format.is_reversed => 0.0,
            TextureFormat::Depth16Unorm => 2.0 / f32::from(u16::MAX),
            _ => 4.0 * f32::EPSILON,
        };
        Self {
            clip_from_centered: tile.get_crop_matrix() * viewpoint.clip_from_centered(),
            eye: viewpoint.eye,
            depth_tolerance,
            target_size: tile.size.as_vec2(),
            sample_offset: if format.samples == 1 { 0.0 } else { 0.5 },
            padding: 0.0,
            billboard_camera: BillboardCamera::new(viewpoint),
        }
    }
}

/// One view's state.
#[derive(Default)]
pub(in crate::render) struct OcclusionCulling {
    schedule: Schedule,
    step: Step,
    /// Of the last frame.
    uniforms: Option<OcclusionUniforms>,
    /// Whether this frame records the passes. Otherwise it draws what an earlier frame left, or is not culled.
    needs_passes: bool,
    /// Whether the last passes had no history, so that another round would cull more.
    was_seeded: bool,
    /// Only a view that is large enough to cull has any.
    resources: Option<Box<Resources>>,
}

struct Resources {
    input: OcclusionInput,
    uniform_buffer: wgpu::Buffer,
    block_boxes: Pages<BlockBox>,
    /// A bit for each row: those in the blocks that passed, and the instances that passed.
    block_mask: Pages<u64>,
    visible_mask: Pages<u64>,
    compaction: Compaction,
    pyramid: DepthPyramid,
    feedback: Feedback,
}

impl Resources {
    fn new(gpu: &Gpu, pyramid: DepthPyramid) -> Self {
        Self {
            input: OcclusionInput::default(),
            uniform_buffer: gpu.create_uniform_buffer(&OcclusionUniforms::zeroed()),
            block_boxes: Pages::for_storage(gpu, "block boxes"),
            block_mask: Pages::for_storage(gpu, "block mask"),
            visible_mask: Pages::for_storage(gpu, "visible mask"),
            compaction: Compaction::new(gpu),
            pyramid,
            feedback: Feedback::new(gpu),
        }
    }
}

impl OcclusionCulling {
    /// Decides whether this frame is culled, before `list` is uploaded.
    pub fn plan(&mut self, context: &FrameContext<'_>, list: &GpuDrawList, format: Format, tile: Tile) -> bool {
        let workload = Workload {
            // Before the first draw commands are built, each instance counts as a cube.
            triangle_count: list.commands.get_row_cost().unwrap_or(12.0 * list.list.rows.len() as f64),
            sample_count: tile.size.as_dvec2().element_product() * f64::from(format.samples),
            is_software_device: context.gpu.is_software,
        };
        let result = self.resources.as_mut().and_then(|resources| resources.feedback.receive());
        self.step = self.schedule.advance(list.can_be_occlusion_culled(context).then_some(workload), result);
        if self.step == Step::Release {
            self.resources = None;
        }
        self.step.is_culled()
    }

    /// After `list` is uploaded.
    pub fn upload(
        &mut self,
        context: &mut FrameContext<'_>,
        list: &GpuDrawList,
        viewpoint: &Viewpoint,
        format: Format,
        tile: Tile,
    ) -> Result<FrameStats, RenderError> {
        let uniforms = OcclusionUniforms::new(viewpoint, format, tile);
        let has_view_changed = self.uniforms.replace(uniforms) != Some(uniforms);
        self.needs_passes = self.step.is_culled()
            && (list.has_new_row_draws || has_view_changed || self.was_seeded || self.step == Step::Probe);
        let FrameContext { gpu, scene, visibility, instances, staging, encoder, .. } = context;
        let mut stats = FrameStats::default();
        if self.needs_passes {
            let resources = match &mut self.resources {
                Some(resources) => resources,
                none => none.insert(Resources::new(gpu, DepthPyramid::new(gpu, format, tile.size)?).into()),
            };
            let Resources { input, uniform_buffer, block_boxes, block_mask, visible_mask, compaction, pyramid, .. } =
                &mut **resources;
            if !pyramid.matches(format, tile.size) {
                *pyramid = DepthPyramid::new(gpu, format, tile.size)?;
            }
            input.update(&list.list, scene, visibility, viewpoint);
            block_mask.fit(gpu, visibility.count_blocks());
            self.was_seeded = visible_mask.fit(gpu, visibility.count_blocks()) || self.step == Step::Probe;
            let occluders = self.was_seeded.then(|| select_occluders(&list.list, scene, visibility, viewpoint.eye));

            let mut uploads = staging.begin(encoder);
            // Another view may have replaced the table's buffers since these rows last changed.
            if !list.has_updated_instance_table {
                instances.upload(gpu, &mut uploads, scene, visibility, &list.list);
            }
            uploads.write(uniform_buffer, 0, std::slice::from_ref(&uniforms));
            block_boxes.fill(gpu, &mut uploads, &input.block_boxes);
            if let Some(occluders) = &occluders {
                visible_mask.write_at(&mut uploads, 0, occluders);
            }
            compaction.upload(gpu, &mut uploads, input, &list.commands);
            stats.uploaded_bytes = uploads.finish()?;
            stats.prepass_draw_calls = list.commands.count_prepass_calls();
        }
        if let Some(resources) = self.resources.as_ref().filter(|_| self.step.is_culled()) {
            stats.occluded = resources.feedback.occluded_count.min(list.list.rows.len());
        }
        Ok(stats)
    }

    pub fn record_passes(&mut self, context: &mut FrameContext<'_>, list: &GpuDrawList) {
        let Some(resources) = self.resources.as_deref_mut().filter(|_| self.needs_passes) else { return };
        let Resources { input, uniform_buffer, block_boxes, block_mask, visible_mask, compaction, pyramid, feedback } =
            resources;
        let FrameContext { gpu, occlusion, gather, instances, encoder, timestamps, visibility, .. } = context;
        let pipelines = occlusion.get_or_insert_with(|| OcclusionPipelines::new(gpu));
        let [block_words, visible_words] =
            [&*block_mask, visible_mask].map(|it| it.bind_page(0, visibility.count_blocks()));
        let gather_survivors = |pass: &mut wgpu::ComputePass<'_>, pipelines: &OcclusionPipelines| {
            compaction.record(gpu, pass, pipelines, visible_words.clone(), list);
            gather.record(
                gpu,
                pass,
                instances,
                list,
                &list.gather_buffers,
                GatherCount::Indirect(&compaction.survivors),
            );
        };

        let timestamp_writes = timestamps.time_compute_pass(|times| &mut times.occlusion);
        let descriptor = wgpu::ComputePassDescriptor { label: Some("select occluders"), timestamp_writes };
        gather_survivors(&mut encoder.begin_compute_pass(&descriptor), pipelines);

        let timestamp_writes = timestamps.time_render_pass(|times| &mut times.prepass);
        list.commands.record_prepass(&mut pyramid.begin_prepass(encoder, timestamp_writes), &list.view_group);

        encoder.clear_buffer(&visible_mask.pages().0[0], 0, None);
        let timestamp_writes = timestamps.time_compute_pass(|times| &mut times.occlusion);
        let mut pass =
            encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: Some("cull"), timestamp_writes });
        pyramid.record_reduction(gpu, &mut pass, pipelines);
        let view_resources = [uniform_buffer.as_entire_binding(), BindingResource::TextureView(&pyramid.levels)];
        let view_group = gpu.create_bind_group(&pipelines.view_layout, view_resources);

        let boxes = block_boxes.bind_page(0, input.block_boxes.len());
        pass.set_pipeline(&pipelines.test_blocks);
        pass.set_bind_group(0, &view_group, &[]);
        pass.set_bind_group(1, &gpu.create_bind_group(&pipelines.blocks_layout, [boxes, block_words.clone()]), &[]);
        pass.dispatch_workgroups(input.block_boxes.len().div_ceil(WORKGROUP_SIZE) as u32, 1, 1);
        compaction.record(gpu, &mut pass, pipelines, block_words, list);

        for [_, worlds, _, meshes, billboards] in instances.bindings() {
            let candidates = compaction.survivors.as_entire_binding();
            let resources = [
                worlds,
                meshes,
                list.bind_mesh_rows(),
                list.bind_rows(),
                candidates,
                visible_words.clone(),
                billboards,
            ];
            pass.set_pipeline(pipelines.test_instances.get_variant(gpu, instances));
            pass.set_bind_group(0, &view_group, &[]);
            pass.set_bind_group(1, &gpu.create_bind_group(&pipelines.instances_layout, resources), &[]);
            pass.dispatch_workgroups_indirect(&compaction.survivors, 0);
        }
        gather_survivors(&mut pass, pipelines);
        drop(pass);
        feedback.request(encoder, &compaction.survivors, list.list.rows.len(), self.was_seeded);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::pipelines::shaders::{OCCLUSION, assert_layout};

    #[test]
    fn layouts_match_wgsl() {
        assert_layout!(OCCLUSION, OcclusionUniforms: clip_from_centered, eye, depth_tolerance, target_size, sample_offset, padding,
            billboard_camera);
        assert_layout!(OCCLUSION, BlockBox: center, block, half_size, padding);
    }
}
