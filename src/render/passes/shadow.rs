//! One view's cascaded shadow maps. A map is drawn again only when its casters or its projection have changed.

use wgpu::{TextureUsages, TextureViewDescriptor, TextureViewDimension};

use crate::render::commands::PassOptions;
use crate::render::draw_list::GpuDrawList;
use crate::render::frame::FrameContext;
use crate::render::gpu::device::{Gpu, TextureLayers, begin_depth_pass};
use crate::render::uniforms::{Lighting, ViewUniforms};
use crate::render::{Format, FrameStats, RenderError};
use crate::visibility::{Cascade, Pass, SHADOW_SIDE, Viewpoint};

pub(in crate::render) struct ShadowPass {
    /// A layer for each list, or one texel that nothing reads.
    pub maps: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    lists: Vec<GpuDrawList>,
    /// The maps that this frame draws, each by its layer.
    stale_maps: Vec<(usize, Viewpoint)>,
}

fn get_format() -> Format {
    Format::default().samples(1)
}

fn create_maps(gpu: &Gpu, layer_count: usize) -> Result<wgpu::TextureView, RenderError> {
    let side = if layer_count == 0 { 1 } else { SHADOW_SIDE };
    let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
    let layers = TextureLayers::Array(layer_count.max(1) as u32);
    let texture = gpu.create_texture("shadows", [side; 2], get_format().depth, usage, layers)?;
    let dimension = Some(TextureViewDimension::D2Array);
    Ok(texture.create_view(&TextureViewDescriptor { dimension, ..Default::default() }))
}

impl ShadowPass {
    pub fn new(gpu: &Gpu) -> Result<Self, RenderError> {
        let sampler = gpu.create_clamping_sampler(wgpu::FilterMode::Linear, Some(wgpu::CompareFunction::GreaterEqual));
        Ok(Self { maps: create_maps(gpu, 0)?, sampler, lists: Vec::new(), stale_maps: Vec::new() })
    }

    /// It may replace [`Self::maps`].
    pub fn cull(
        &mut self,
        context: &FrameContext<'_>,
        camera: &Viewpoint,
        cascades: &[Cascade],
    ) -> Result<(), RenderError> {
        let is_released = !context.scene.has_shadows() && !self.lists.is_empty();
        if is_released || cascades.len() > self.lists.len() {
            self.maps = create_maps(context.gpu, cascades.len())?;
            self.lists = cascades.iter().map(|_| GpuDrawList::new(context.gpu, context.pipelines)).collect();
        }
        self.stale_maps.clear();
        for (layer, (list, cascade)) in self.lists.iter_mut().zip(cascades).enumerate() {
            let viewpoint = camera.for_shadow_map(cascade.clip_from_centered);
            list.cull(context.scene, context.visibility, &viewpoint);
            if list.has_changed(context.meshes) {
                self.stale_maps.push((layer, viewpoint));
            }
        }
        Ok(())
    }

    pub fn upload(&mut self, context: &mut FrameContext<'_>) -> Result<FrameStats, RenderError> {
        let mut total = FrameStats::default();
        for (layer, viewpoint) in &self.stale_maps {
            let uniforms = ViewUniforms::unlit(viewpoint);
            let options = PassOptions {
                format: get_format(),
                pass: Pass::Shadow,
                lighting: Lighting::default(),
                is_occlusion_culled: false,
            };
            let stats = self.lists[*layer].upload(context, uniforms, options)?;
            total = total.plus(FrameStats { drawn: 0, ..stats });
        }
        Ok(total)
    }

    pub fn iter_stale_lists(&self) -> impl Iterator<Item = &GpuDrawList> {
        self.stale_maps.iter().map(|&(layer, _)| &self.lists[layer])
    }

    pub fn record_passes(&self, context: &mut FrameContext<'_>) {
        for &(layer, _) in &self.stale_maps {
            let view = &self.maps.texture().create_view(&TextureViewDescriptor {
                dimension: Some(TextureViewDimension::D2),
                base_array_layer: layer as u32,
                array_layer_count: Some(1),
                ..Default::default()
            });
            let timestamp_writes = context.timestamps.time_render_pass(|times| &mut times.shadows);
            let mut pass = begin_depth_pass(context.encoder, "shadows", view, 0.0, timestamp_writes);
            let list = &self.lists[layer];
            list.commands.record_opaque(&mut pass, [&list.view_group; 2]);
        }
    }
}
