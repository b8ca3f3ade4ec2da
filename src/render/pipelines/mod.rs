//! Render pipelines, each created when a scene first needs it, and the bind group layouts that they share.

pub(super) mod descriptor;
pub(super) mod effects;
pub(super) mod key;
pub(super) mod mesh;
pub(super) mod rows;
pub(super) mod shaders;

use foldhash::HashMap;
use wgpu::TextureViewDimension::D2Array;
use wgpu::{BindingType, ShaderStages};

use super::Format;
use super::gpu::device::{Gpu, SAMPLER_BINDING, describe_buffer_binding, describe_image_binding};
use super::uniforms::Lighting;
use crate::asset::MAPS;
use crate::node::Blend;
use crate::visibility::Pass;
use effects::Effects;
use key::MeshPipelineKey;
use shaders::RigidShader;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum PipelineKey {
    Mesh(MeshPipelineKey, Pass, Lighting),
    Sky { has_clouds: bool },
    Canvas { features: u32, blend: Blend, program: u64, has_own_pass: bool },
}

impl PipelineKey {
    /// The serial of the user's shader, or 0.
    fn get_program(self) -> u64 {
        match self {
            Self::Mesh(MeshPipelineKey { program, .. }, ..) | Self::Canvas { program, .. } => program,
            Self::Sky { .. } => 0,
        }
    }
}

#[derive(Debug)]
pub(super) struct Pipelines {
    /// The view's uniforms.
    pub view_layout: wgpu::BindGroupLayout,
    /// The same, with the punctual lights, the shadow maps and the light clusters.
    pub lights_layout: wgpu::BindGroupLayout,
    pub material_layout: wgpu::BindGroupLayout,
    pub tables_layout: wgpu::BindGroupLayout,
    pub canvas_layout: wgpu::BindGroupLayout,
    pub effects: Effects,
    /// Each is compiled when a pipeline first needs it.
    rigid_modules: HashMap<RigidShader, wgpu::ShaderModule>,
    cache: HashMap<(Format, PipelineKey), wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        let all_stages = ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE;
        let uniform = describe_buffer_binding(wgpu::BufferBindingType::Uniform);
        let storage = describe_buffer_binding(wgpu::BufferBindingType::Storage { read_only: true });
        let image = describe_image_binding(D2Array);
        let sample_type = wgpu::TextureSampleType::Depth;
        let shadow_maps = BindingType::Texture { sample_type, view_dimension: D2Array, multisampled: false };
        let lights = [storage, shadow_maps, BindingType::Sampler(wgpu::SamplerBindingType::Comparison), storage];
        let lights = lights.map(|binding| (ShaderStages::FRAGMENT, binding));
        let material = [&[uniform], [[image, SAMPLER_BINDING]; MAPS].as_flattened()].concat();
        let canvas = [uniform, image, SAMPLER_BINDING, SAMPLER_BINDING];
        Self {
            view_layout: gpu.create_bind_group_layout(all_stages, &[uniform]),
            lights_layout: gpu.create_mixed_layout([(all_stages, uniform)].into_iter().chain(lights)),
            material_layout: gpu.create_bind_group_layout(ShaderStages::FRAGMENT, &material),
            tables_layout: gpu.create_bind_group_layout(ShaderStages::VERTEX, &[storage; 4]),
            canvas_layout: gpu.create_bind_group_layout(ShaderStages::VERTEX_FRAGMENT, &canvas),
            effects: Effects::new(gpu),
            rigid_modules: HashMap::default(),
            cache: HashMap::default(),
        }
    }

    /// Uploads the parameters of the user's shaders, and forgets those that have been dropped.
    pub fn update_effects(&mut self, gpu: &Gpu) {
        if self.effects.sync(gpu) {
            self.cache.retain(|(_, key), _| self.effects.is_alive(key.get_program()));
        }
    }

    pub fn get_or_create(
        &mut self,
        format: Format,
        key: PipelineKey,
        create: impl FnOnce(&mut Self) -> wgpu::RenderPipeline,
    ) -> wgpu::RenderPipeline {
        if let Some(pipeline) = self.cache.get(&(format, key)) {
            return pipeline.clone();
        }
        let pipeline = create(self);
        self.cache.insert((format, key), pipeline.clone());
        pipeline
    }
}
