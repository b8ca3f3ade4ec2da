//! The depth buffer of the occluders, and the pyramid that is reduced from it.

use glam::UVec2;
use wgpu::BindingResource::TextureView;
use wgpu::{TextureUsages, TextureViewDescriptor};

use super::pipelines::{OcclusionPipelines, PYRAMID_FORMAT, ReductionSource};
use crate::render::gpu::device::{Gpu, TextureLayers, begin_depth_pass};
use crate::render::{Format, RenderError};

/// As `shaders/depth_pyramid.wesl` declares.
const WORKGROUP_SIDE: u32 = 16;

/// The test reads this many texels along each axis, so it needs no smaller level.
const TOP_SIDE: u32 = 3;

/// The texels of a level that cover a target of `size`.
fn get_level_size(size: UVec2, level: u32) -> UVec2 {
    size.map(|side| side.div_ceil(2 << level))
}

pub(super) struct DepthPyramid {
    format: Format,
    size: UVec2,
    depth: wgpu::TextureView,
    /// All levels, and each level alone.
    pub levels: wgpu::TextureView,
    level_views: Vec<wgpu::TextureView>,
    /// For each level, once it has been reduced.
    bind_groups: Vec<wgpu::BindGroup>,
}

impl DepthPyramid {
    /// For a pass of this format and size.
    pub fn new(gpu: &Gpu, format: Format, size: UVec2) -> Result<Self, RenderError> {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let samples = TextureLayers::Samples(format.samples);
        let depth = gpu.create_texture("occluder depth", size.into(), format.for_prepass().depth, usage, samples)?;

        let level_count =
            1 + (0..).take_while(|&level| get_level_size(size, level).max_element() > TOP_SIDE).count() as u32;
        // The sizes of a texture's levels are rounded down, so the padding keeps each as large as it must be.
        let pad = |side: u32| side.next_multiple_of(1 << (level_count - 1)).min(side.next_power_of_two());
        let base_size = get_level_size(size, 0).map(pad);
        let usage = TextureUsages::STORAGE_BINDING | TextureUsages::TEXTURE_BINDING;
        let pyramid = gpu.create_texture(
            "depth pyramid",
            base_size.into(),
            PYRAMID_FORMAT,
            usage,
            TextureLayers::Levels(level_count),
        )?;
        let create_level_view = |base_mip_level| {
            pyramid.create_view(&TextureViewDescriptor {
                base_mip_level,
                mip_level_count: Some(1),
                ..Default::default()
            })
        };
        Ok(Self {
            format,
            size,
            depth: depth.create_view(&Default::default()),
            levels: pyramid.create_view(&Default::default()),
            level_views: (0..level_count).map(create_level_view).collect(),
            bind_groups: Vec::new(),
        })
    }

    pub fn matches(&self, format: Format, size: UVec2) -> bool {
        (self.format, self.size) == (format, size)
    }

    pub fn begin_prepass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
    ) -> wgpu::RenderPass<'a> {
        begin_depth_pass(encoder, "prepass", &self.depth, self.format.far_depth(), timestamp_writes)
    }

    pub fn record_reduction(
        &mut self,
        gpu: &Gpu,
        pass: &mut wgpu::ComputePass<'_>,
        pipelines: &mut OcclusionPipelines,
    ) {
        let sources = [&self.depth].into_iter().chain(&self.level_views);
        for (level, (source, destination)) in sources.zip(&self.level_views).enumerate() {
            let kind = match level {
                0 => ReductionSource::Depth {
                    is_multisampled: self.format.samples > 1,
                    is_reversed: self.format.is_reversed,
                },
                _ => ReductionSource::FinerLevel,
            };
            let (layout, pipeline) = pipelines.get_reduction(gpu, kind);
            if level == self.bind_groups.len() {
                self.bind_groups.push(gpu.create_bind_group(layout, [TextureView(destination), TextureView(source)]));
            }
            let [width, height] = get_level_size(self.size, level as u32).to_array();
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &self.bind_groups[level], &[]);
            pass.dispatch_workgroups(width.div_ceil(WORKGROUP_SIDE), height.div_ceil(WORKGROUP_SIDE), 1);
        }
    }
}
