//! The few fields that differ between render pipelines, and the whole pipeline that follows from them.

use wgpu::{BlendState, ColorTargetState, ColorWrites, CompareFunction, VertexBufferLayout};

use super::shaders::mangle_option;
use crate::render::Format;
use crate::render::gpu::device::Gpu;

pub(in crate::render) struct PipelineDescriptor<'a> {
    pub module: &'a wgpu::ShaderModule,
    pub vertex: &'a str,
    pub fragment: Option<&'a str>,
    /// Of `shaders/options.wesl`.
    pub options: &'a [(&'a str, f64)],
    pub buffers: &'a [Option<VertexBufferLayout<'a>>],
    pub layouts: [Option<&'a wgpu::BindGroupLayout>; 4],
    pub primitive: wgpu::PrimitiveState,
    pub color: ColorOutput,
    /// Whether it writes those targets of a survey that the pass has.
    pub writes_survey: bool,
    /// `None` for a pass with no depth attachment and one sample.
    pub depth: Option<DepthState>,
}

#[derive(Clone, Copy)]
pub(in crate::render) enum ColorOutput {
    None,
    Replace,
    Blend(BlendState),
}

#[derive(Clone, Copy)]
pub(in crate::render) struct DepthState {
    pub test: DepthTest,
    pub writes: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::render) enum DepthTest {
    Nearer,
    NearerOrEqual,
    /// It also passes against a surface in the same plane.
    Decal,
    Always,
}

impl DepthTest {
    fn get_compare_function(self, is_reversed: bool) -> CompareFunction {
        match (self, is_reversed) {
            (Self::Nearer, true) => CompareFunction::Greater,
            (Self::Nearer, false) => CompareFunction::Less,
            (Self::NearerOrEqual | Self::Decal, true) => CompareFunction::GreaterEqual,
            (Self::NearerOrEqual | Self::Decal, false) => CompareFunction::LessEqual,
            (Self::Always, _) => CompareFunction::Always,
        }
    }
}

/// Two triangulations of one plane differ by the rounding of the depth, and by that of their vertices to the
/// rasteriser's grid, which is a 256th of a pixel. `shaders/surface.wesl` adds a bias for the rounding of positions.
fn get_decal_bias(format: Format) -> wgpu::DepthBiasState {
    let toward_eye = if format.is_reversed { 1 } else { -1 };
    wgpu::DepthBiasState { constant: 2 * toward_eye, slope_scale: toward_eye as f32 / 32.0, clamp: 0.0 }
}

impl PipelineDescriptor<'_> {
    pub fn create(&self, gpu: &Gpu, format: Format) -> wgpu::RenderPipeline {
        let &Self { module, vertex, fragment, options, buffers, layouts, primitive, color, writes_survey, depth } =
            self;
        let names: Vec<_> = options.iter().map(|(name, _)| mangle_option(name)).collect();
        let constants = &Vec::from_iter(names.iter().zip(options).map(|(name, &(_, value))| (name.as_str(), value)));
        let compilation_options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let blend = if let ColorOutput::Blend(blend) = color { Some(blend) } else { None };
        let write_mask = if writes_survey { ColorWrites::ALL } else { ColorWrites::empty() };
        let [color_format, survey_formats @ ..] = format.get_target_formats();
        let mut targets = vec![color_format.map(|format| ColorTargetState { blend, ..format.into() })];
        targets
            .extend(survey_formats.into_iter().flatten().map(|it| Some(ColorTargetState { write_mask, ..it.into() })));
        // WebGPU allows a bias only for triangles.
        let can_bias = primitive.topology == wgpu::PrimitiveTopology::TriangleList;
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: fragment.or(Some(vertex)),
            layout: Some(
                &gpu.create_pipeline_layout(&layouts[..=layouts.iter().rposition(Option::is_some).unwrap_or(0)]),
            ),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: compilation_options.clone(),
                buffers,
            },
            primitive,
            depth_stencil: depth.map(|DepthState { test, writes }| wgpu::DepthStencilState {
                format: format.depth,
                depth_write_enabled: Some(writes),
                depth_compare: Some(test.get_compare_function(format.is_reversed)),
                stencil: Default::default(),
                bias: if test == DepthTest::Decal && can_bias { get_decal_bias(format) } else { Default::default() },
            }),
            multisample: wgpu::MultisampleState { count: depth.map_or(1, |_| format.samples), ..Default::default() },
            fragment: fragment.map(|fragment| wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options,
                targets: if let ColorOutput::None = color { &[] } else { &targets },
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
