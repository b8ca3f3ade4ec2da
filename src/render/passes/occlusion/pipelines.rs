//! The compute pipelines of occlusion culling, which are created when a view first needs them.

use foldhash::HashMap;
use wgpu::{BindingType, BufferBindingType, ShaderStages, TextureSampleType, TextureViewDimension};

use crate::render::gpu::device::{Gpu, describe_buffer_binding};
use crate::render::pipelines::rows::RowPipeline;
use crate::render::pipelines::shaders;

pub(super) const PYRAMID_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

/// What a level of the depth pyramid is reduced from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ReductionSource {
    Depth { is_multisampled: bool, is_reversed: bool },
    FinerLevel,
}

#[derive(Debug)]
pub(in crate::render) struct OcclusionPipelines {
    pub(super) compaction_layout: wgpu::BindGroupLayout,
    pub(super) count_groups: wgpu::ComputePipeline,
    pub(super) scan_groups: wgpu::ComputePipeline,
    pub(super) scatter: wgpu::ComputePipeline,
    pub(super) view_layout: wgpu::BindGroupLayout,
    pub(super) blocks_layout: wgpu::BindGroupLayout,
    pub(super) instances_layout: wgpu::BindGroupLayout,
    pub(super) test_blocks: wgpu::ComputePipeline,
    pub(super) test_instances: RowPipeline,
    reductions: HashMap<ReductionSource, (wgpu::BindGroupLayout, wgpu::ComputePipeline)>,
}

const fn describe_texture(sample_type: TextureSampleType, multisampled: bool) -> BindingType {
    BindingType::Texture { sample_type, view_dimension: TextureViewDimension::D2, multisampled }
}

impl OcclusionPipelines {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let uniform = describe_buffer_binding(BufferBindingType::Uniform);
        let [read, write] =
            [true, false].map(|read_only| describe_buffer_binding(BufferBindingType::Storage { read_only }));
        let create_layout = |types: &[BindingType]| gpu.create_bind_group_layout(ShaderStages::COMPUTE, types);

        let compaction_layout = create_layout(&[read, read, write, write, write, write, read, write]);
        let module = shaders::compile(&gpu.device, "compact", shaders::COMPACT);
        let [count_groups, scan_groups, scatter] = ["count_groups", "scan_groups", "scatter"]
            .map(|entry_point| gpu.create_compute_pipeline(&module, entry_point, &[Some(&compaction_layout)], &[]));

        let view_layout = create_layout(&[uniform, describe_texture(TextureSampleType::Uint, false)]);
        let blocks_layout = create_layout(&[read, write]);
        let instances_layout = create_layout(&[read, read, read, read, uniform, write, read]);
        let module = shaders::compile(&gpu.device, "occlusion", shaders::OCCLUSION);
        let test_blocks =
            gpu.create_compute_pipeline(&module, "test_blocks", &[Some(&view_layout), Some(&blocks_layout)], &[]);
        let test_instances = RowPipeline::new(gpu, module, "test_instances", [&view_layout, &instances_layout]);
        Self {
            compaction_layout,
            count_groups,
            scan_groups,
            scatter,
            view_layout,
            blocks_layout,
            instances_layout,
            test_blocks,
            test_instances,
            reductions: HashMap::default(),
        }
    }

    pub(super) fn get_reduction(
        &mut self,
        gpu: &Gpu,
        source: ReductionSource,
    ) -> &(wgpu::BindGroupLayout, wgpu::ComputePipeline) {
        self.reductions.entry(source).or_insert_with(|| {
            let destination = BindingType::StorageTexture {
                access: wgpu::StorageTextureAccess::WriteOnly,
                format: PYRAMID_FORMAT,
                view_dimension: TextureViewDimension::D2,
            };
            let (entry_point, source_type, far_depth) = match source {
                ReductionSource::Depth { is_multisampled, is_reversed } => (
                    if is_multisampled { "reduce_samples" } else { "copy_depth" },
                    describe_texture(TextureSampleType::Float { filterable: false }, is_multisampled),
                    f64::from(!is_reversed),
                ),
                ReductionSource::FinerLevel => ("reduce_level", describe_texture(TextureSampleType::Uint, false), 0.0),
            };
            let layout = gpu.create_bind_group_layout(ShaderStages::COMPUTE, &[destination, source_type]);
            let module = shaders::compile(&gpu.device, "depth pyramid", shaders::DEPTH_PYRAMID);
            let option = shaders::mangle_option("FAR_DEPTH");
            let constants = [(option.as_str(), far_depth)];
            let pipeline = gpu.create_compute_pipeline(&module, entry_point, &[Some(&layout)], &constants);
            (layout, pipeline)
        })
    }
}
