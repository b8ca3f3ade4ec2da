//! One view's canvases on the GPU: their quads, their atlas, and the calls that draw them.

use std::ops::Range;

use foldhash::HashMap;
use glam::{UVec2, Vec2};
use wgpu::{BindingResource, BufferUsages, TextureUsages};

use crate::asset::{Picture, Pixels};
use crate::node::Blend;
use crate::render::gpu::device::{Gpu, OrderedBindGroup, TextureLayers};
use crate::render::gpu::pages::{Pages, get_max_page_len, split};
use crate::render::gpu::staging::Uploads;
use crate::render::pipelines::descriptor::{ColorOutput, DepthState, DepthTest, PipelineDescriptor};
use crate::render::pipelines::shaders::HostShader;
use crate::render::pipelines::{PipelineKey, Pipelines};
use crate::render::target::LivePicture;
use crate::render::tiles::Tile;
use crate::render::{Format, FrameStats, RenderError};
use crate::scene::Snapshot;
use crate::visibility::{
    ATLAS_SIDE, Atlas, CanvasDrawList, CanvasSelection, QuadInstance, features, premultiply_pixels,
};

/// The pass that canvases are drawn in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::render) struct CanvasOutput {
    pub tile: Tile,
    pub format: Format,
    /// Whether it is a pass of their own, with no depth and one sample.
    pub has_own_pass: bool,
}

#[derive(Debug)]
struct Call {
    pipeline: wgpu::RenderPipeline,
    texture: wgpu::BindGroup,
    effect: Option<OrderedBindGroup>,
    quads: wgpu::Buffer,
    instances: Range<u32>,
    clip: [u32; 4],
}

/// A texture, bound for one tile.
#[derive(Debug)]
struct CanvasTexture {
    view: wgpu::TextureView,
    layers: u32,
    bind_group: Option<(Tile, wgpu::BindGroup)>,
}

#[derive(Debug)]
pub(in crate::render) struct CanvasPass {
    draw_list: CanvasDrawList,
    /// Whether the last culling changed the quads.
    have_quads_changed: bool,
    quads: Pages<QuadInstance>,
    atlas: Option<CanvasTexture>,
    /// The images in view that are not in the atlas, by their addresses, which they keep.
    standalone_textures: HashMap<usize, (Picture, CanvasTexture)>,
    /// What [`Self::iter_live_features`] gave when the calls were made.
    built_features: Vec<u32>,
    /// Smooth, then nearest.
    samplers: [wgpu::Sampler; 2],
    calls: Vec<Call>,
    pass: Option<CanvasOutput>,
}

impl CanvasPass {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            draw_list: CanvasDrawList::default(),
            have_quads_changed: false,
            quads: Pages::new(
                "quads",
                get_max_page_len::<QuadInstance>(&gpu.limits),
                BufferUsages::VERTEX | BufferUsages::COPY_DST,
            ),
            atlas: None,
            standalone_textures: HashMap::default(),
            built_features: Vec::new(),
            samplers: [wgpu::FilterMode::Linear, wgpu::FilterMode::Nearest]
                .map(|filter| gpu.create_clamping_sampler(filter, None)),
            calls: Vec::new(),
            pass: None,
        }
    }

    /// Turns the visible canvases into quads.
    pub fn cull(&mut self, scene: &Snapshot, selection: CanvasSelection, tile: Tile) {
        self.have_quads_changed = self.draw_list.refresh(scene, selection, tile.image_size.into());
    }

    /// Returns what will be drawn, apart from the bytes uploaded.
    pub fn upload<'data>(
        &'data mut self,
        gpu: &Gpu,
        pipelines: &mut Pipelines,
        uploads: &mut Uploads<'_, 'data>,
        pass: CanvasOutput,
    ) -> Result<FrameStats, RenderError> {
        let have_quads_changed = self.have_quads_changed;
        if have_quads_changed {
            self.update_atlas(gpu)?;
            self.quads.fit(gpu, self.draw_list.quads().map(<[_]>::len).sum());
        }
        let has_new_features = !self.iter_live_features().eq(self.built_features.iter().copied());
        let previous_pass = self.pass.replace(pass);
        if have_quads_changed || has_new_features || previous_pass != Some(pass) {
            self.build_calls(gpu, pipelines, pass)?;
            self.built_features = self.iter_live_features().collect();
        }
        let mut first = 0;
        for quads in self.draw_list.quads().filter(|_| have_quads_changed) {
            self.quads.write_at(uploads, first, quads);
            first += quads.len();
        }
        let ((drawn, particles), calls) = (self.draw_list.counts(), self.calls.len());
        Ok(FrameStats { drawn, particles, draw_calls: calls, batches: calls, ..FrameStats::default() })
    }

    /// They depend on what was last drawn into each target.
    fn iter_live_features(&self) -> impl Iterator<Item = u32> {
        self.standalone_textures.values().filter_map(|(picture, _)| as_live_picture(picture)).map(LivePicture::features)
    }

    fn update_atlas(&mut self, gpu: &Gpu) -> Result<(), RenderError> {
        let atlas: &mut Atlas = &mut self.draw_list.atlas;
        // Shapes alone read no texture, but their pipeline has a binding for one.
        let (side, layers) = if atlas.layer_count() == 0 { (1, 1) } else { (ATLAS_SIDE, atlas.layer_count()) };
        self.atlas.take_if(|it| (it.view.texture().width(), it.layers) != (side, layers));
        let bound = match &mut self.atlas {
            Some(bound) => bound,
            none => none.insert(CanvasTexture::new(gpu, [side; 2], layers)?),
        };
        for (cell, pixels) in atlas.pending.drain(..) {
            bound.write(gpu, cell.corner, cell.layer, cell.size, &pixels);
        }
        Ok(())
    }

    fn build_calls(&mut self, gpu: &Gpu, pipelines: &mut Pipelines, pass: CanvasOutput) -> Result<(), RenderError> {
        let (mut unused, mut first) = (std::mem::take(&mut self.standalone_textures), 0);
        self.calls.clear();
        for span in self.draw_list.spans() {
            let mut features = span.features;
            let bound = match &span.picture {
                None => self.atlas.as_mut(),
                Some(picture) => {
                    let address = picture.address();
                    let known = self.standalone_textures.remove(&address).or_else(|| unused.remove(&address));
                    let entry =
                        known.map_or_else(|| CanvasTexture::of(gpu, picture).map(|it| (picture.clone(), it)), Ok)?;
                    features |= as_live_picture(picture).map_or(0, LivePicture::features);
                    Some(&mut self.standalone_textures.entry(address).or_insert(entry).1)
                }
            };
            let Some(texture) = bound.map(|it| it.get_bind_group(gpu, pipelines, &self.samplers, pass.tile)) else {
                continue;
            };
            let effect = span.shader.as_ref().map(|shader| pipelines.effects.bind(gpu, shader));
            let program = span.shader.as_ref().map_or(0, |shader| shader.program.serial);
            let pipeline =
                get_pipeline(gpu, pipelines, pass, features::select_pipeline_features(features), span.blend, program);
            let (buffers, page_len) = self.quads.pages();
            let pages = split(first..first + span.len, page_len);
            first += span.len;
            let Some(clip) = pass.tile.scissor(span.clip) else { continue };
            self.calls.extend(pages.map(|(page, range)| Call {
                pipeline: pipeline.clone(),
                texture: texture.clone(),
                effect: effect.clone(),
                quads: buffers[page].clone(),
                instances: range.start as u32..range.end as u32,
                clip,
            }));
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    /// `corner` is that of the pass's viewport, which a scissor does not follow. `limit` is its scissor, before and after.
    pub fn record(&self, pass: &mut wgpu::RenderPass<'_>, corner: UVec2, limit: [u32; 4]) {
        let ends = |[x, y, width, height]: [u32; 4]| {
            [UVec2::new(x, y), UVec2::new(x, y).saturating_add([width, height].into())]
        };
        let ([min, max], mut scissor) = (ends(limit), limit);
        let mut clip_to = |pass: &mut wgpu::RenderPass<'_>, clip @ [x, y, width, height]: [u32; 4]| {
            if std::mem::replace(&mut scissor, clip) != clip {
                pass.set_scissor_rect(x, y, width, height);
            }
        };
        for call in &self.calls {
            let [start, end] = ends(call.clip).map(|it| it.saturating_add(corner).clamp(min, max));
            clip_to(pass, [start.x, start.y, end.x - start.x, end.y - start.y]);
            pass.set_pipeline(&call.pipeline);
            pass.set_bind_group(0, &call.texture, &[]);
            if let Some(effect) = &call.effect {
                pass.set_bind_group(3, &effect.bind_group, &[]);
            }
            pass.set_vertex_buffer(0, call.quads.slice(..));
            pass.draw(0..4, call.instances.clone());
        }
        clip_to(pass, limit);
    }
}

const QUAD_ATTRIBUTES: [wgpu::VertexAttribute; 5] =
    wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x2, 2 => Uint32x4, 3 => Uint32x2, 4 => Uint32x4];

fn get_pipeline(
    gpu: &Gpu,
    pipelines: &mut Pipelines,
    CanvasOutput { format, has_own_pass, .. }: CanvasOutput,
    features: u32,
    blend: Blend,
    program: u64,
) -> wgpu::RenderPipeline {
    pipelines.get_or_create(format, PipelineKey::Canvas { features, blend, program, has_own_pass }, |pipelines| {
        let is_straight = blend == Blend::None;
        let is_image_only =
            features::are_image_only(features) && program == 0 && format.shader_encodes() && !is_straight;
        let over = wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING;
        let color = match blend {
            Blend::None => ColorOutput::Replace,
            // Nothing shows through, so what lies beneath need not be read.
            Blend::Alpha if is_image_only && features & features::TRANSLUCENT == 0 => ColorOutput::Replace,
            Blend::Multiply => {
                let color = wgpu::BlendComponent { src_factor: wgpu::BlendFactor::Dst, ..over.color };
                ColorOutput::Blend(wgpu::BlendState { color, ..over })
            }
            _ => ColorOutput::Blend(over),
        };
        let descriptor = PipelineDescriptor {
            writes_survey: false,
            module: &pipelines.effects.get_module(gpu, HostShader::Canvas, program),
            vertex: if is_image_only { "canvas_image_vertex" } else { "canvas_vertex" },
            fragment: Some(if is_image_only { "canvas_image_fragment" } else { "canvas_fragment" }),
            options: &[
                ("FEATURES", features.into()),
                ("DECODE", (!format.shader_encodes()).into()),
                ("STRAIGHT", is_straight.into()),
            ],
            buffers: &[Some(wgpu::VertexBufferLayout {
                array_stride: size_of::<QuadInstance>() as u64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: &QUAD_ATTRIBUTES,
            })],
            layouts: [Some(&pipelines.canvas_layout), None, None, (program != 0).then_some(&pipelines.effects.layout)],
            primitive: wgpu::PrimitiveState { topology: wgpu::PrimitiveTopology::TriangleStrip, ..Default::default() },
            color,
            depth: (!has_own_pass).then_some(DepthState { test: DepthTest::Always, writes: false }),
        };
        descriptor.create(gpu, format)
    })
}

fn as_live_picture(picture: &Picture) -> Option<&LivePicture> {
    if let Pixels::Live(_, live) = &picture.0 { live.downcast_ref() } else { None }
}

impl CanvasTexture {
    fn new(gpu: &Gpu, size: [u32; 2], layers: u32) -> Result<Self, RenderError> {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let texture =
            gpu.create_texture("canvas", size, wgpu::TextureFormat::Rgba8Unorm, usage, TextureLayers::Array(layers))?;
        Ok(Self::wrap(&texture, texture.format(), layers))
    }

    fn wrap(texture: &wgpu::Texture, format: wgpu::TextureFormat, layers: u32) -> Self {
        let (format, dimension) = (Some(format), Some(wgpu::TextureViewDimension::D2Array));
        let view = texture.create_view(&wgpu::TextureViewDescriptor { format, dimension, ..Default::default() });
        Self { view, layers, bind_group: None }
    }

    fn of(gpu: &Gpu, picture: &Picture) -> Result<Self, RenderError> {
        if let Some(live) = as_live_picture(picture) {
            return gpu.check_owns(live.device_serial).map(|()| Self::wrap(&live.texture, live.format.color, 1));
        }
        let bound = Self::new(gpu, picture.size(), 1)?;
        if let Pixels::Image(image) = &picture.0 {
            bound.write(gpu, UVec2::ZERO, 0, image.size().into(), &premultiply_pixels(image));
        }
        Ok(bound)
    }

    fn write(&self, gpu: &Gpu, corner: UVec2, layer: u32, size: UVec2, pixels: &[[u8; 4]]) {
        let origin = wgpu::Origin3d { x: corner.x, y: corner.y, z: layer };
        let destination = wgpu::TexelCopyTextureInfo { origin, ..self.view.texture().as_image_copy() };
        gpu.write_texels(destination, size.into(), pixels);
    }

    fn get_bind_group(
        &mut self,
        gpu: &Gpu,
        pipelines: &Pipelines,
        samplers: &[wgpu::Sampler; 2],
        tile: Tile,
    ) -> wgpu::BindGroup {
        self.bind_group.take_if(|(bound_for, _)| *bound_for != tile);
        let bind = || {
            let texture = UVec2::new(self.view.texture().width(), self.view.texture().height());
            let frame = [2.0 / tile.size.as_vec2(), texture.as_vec2().recip(), tile.corner.as_vec2(), Vec2::ZERO];
            let frame = gpu.create_uniform_buffer(&frame);
            let resources = [
                frame.as_entire_binding(),
                BindingResource::TextureView(&self.view),
                BindingResource::Sampler(&samplers[0]),
                BindingResource::Sampler(&samplers[1]),
            ];
            (tile, gpu.create_bind_group(&pipelines.canvas_layout, resources))
        };
        self.bind_group.get_or_insert_with(bind).1.clone()
    }
}
