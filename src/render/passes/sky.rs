//! The sky: one triangle at the far plane, drawn after the opaque surfaces so that covered pixels cost nothing.

use crate::render::Format;
use crate::render::gpu::device::Gpu;
use crate::render::pipelines::descriptor::{ColorOutput, DepthState, DepthTest, PipelineDescriptor};
use crate::render::pipelines::{PipelineKey, Pipelines, shaders};

pub(super) fn get_pipeline(
    gpu: &Gpu,
    pipelines: &mut Pipelines,
    format: Format,
    has_clouds: bool,
) -> wgpu::RenderPipeline {
    pipelines.get_or_create(format, PipelineKey::Sky { has_clouds }, |pipelines| {
        let descriptor = PipelineDescriptor {
            module: &shaders::compile(&gpu.device, "sky", shaders::SKY),
            vertex: "sky_vertex",
            fragment: Some("sky_fragment"),
            options: &[
                ("ENCODE_SRGB", format.shader_encodes().into()),
                ("CLOUDS", has_clouds.into()),
                ("FAR_DEPTH", format.far_depth().into()),
            ],
            buffers: &[],
            layouts: [Some(&pipelines.view_layout), None, None, None],
            primitive: wgpu::PrimitiveState::default(),
            color: ColorOutput::Replace,
            writes_survey: false,
            // It lies exactly at the cleared depth.
            depth: Some(DepthState { test: DepthTest::NearerOrEqual, writes: false }),
        };
        descriptor.create(gpu, format)
    })
}

pub(super) fn draw(pass: &mut wgpu::RenderPass<'_>, pipeline: &wgpu::RenderPipeline, view_group: &wgpu::BindGroup) {
    pass.set_pipeline(pipeline);
    pass.set_bind_group(0, view_group, &[]);
    pass.draw(0..3, 0..1);
}
