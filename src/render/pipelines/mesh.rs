//! The pipelines that draw meshes, in any pass.

use std::mem::offset_of;

use wgpu::{VertexAttribute, VertexBufferLayout, VertexFormat, VertexStepMode};

use super::descriptor::{ColorOutput, DepthState, DepthTest, PipelineDescriptor};
use super::key::{AlphaTest, MeshPipelineKey, VertexVariant};
use super::shaders::{self, HostShader, RigidShader};
use super::{PipelineKey, Pipelines};
use crate::asset::{ShadingModel, Topology};
use crate::render::Format;
use crate::render::gpu::device::Gpu;
use crate::render::resources::geometry::GpuVertex;
use crate::render::uniforms::Lighting;
use crate::visibility::{Instance, InstanceId, ParticleInstance, Pass};

const fn describe_attribute(shader_location: u32, format: VertexFormat, offset: usize) -> VertexAttribute {
    VertexAttribute { format, offset: offset as u64, shader_location }
}

/// Each vertex shader takes a prefix of these.
const VERTEX_ATTRIBUTES: [VertexAttribute; 7] = [
    describe_attribute(0, VertexFormat::Float32x3, offset_of!(GpuVertex, position)),
    describe_attribute(1, VertexFormat::Float32x3, offset_of!(GpuVertex, normal)),
    describe_attribute(2, VertexFormat::Unorm16x4, offset_of!(GpuVertex, color)),
    describe_attribute(12, VertexFormat::Uint32, offset_of!(GpuVertex, part_index)),
    describe_attribute(3, VertexFormat::Float32x4, offset_of!(GpuVertex, uvs)),
    describe_attribute(11, VertexFormat::Snorm16x4, offset_of!(GpuVertex, tangent)),
    describe_attribute(10, VertexFormat::Uint32, offset_of!(GpuVertex, deformation)),
];

const INSTANCE_ATTRIBUTES: [VertexAttribute; 6] =
    wgpu::vertex_attr_array![4 => Float32x4, 5 => Float32x4, 6 => Float32x4, 7 => Unorm16x4, 8 => Float32, 9 => Uint32];

const ID_ATTRIBUTES: [VertexAttribute; 1] = wgpu::vertex_attr_array![13 => Uint32];

const PARTICLE_ATTRIBUTES: [VertexAttribute; 2] = [
    describe_attribute(4, VertexFormat::Float32x4, 0),
    describe_attribute(9, VertexFormat::Uint32, offset_of!(ParticleInstance, record)),
];

#[derive(Debug)]
pub(in crate::render) struct MeshPipeline {
    pub pipeline: wgpu::RenderPipeline,
    /// Whether its first bind group has the punctual lights and the shadow maps.
    pub reads_lights: bool,
}

struct EntryPoints {
    vertex: &'static str,
    fragment: Option<&'static str>,
    vertex_attribute_count: usize,
}

/// Whether the part is lit at each vertex, and not at each pixel.
fn is_vertex_lit(key: MeshPipelineKey, pass: Pass, lighting: Lighting) -> bool {
    pass.is_camera_pass()
        && key.allows_vertex_lighting()
        && (key.shading_model == ShadingModel::Unlit || !lighting.needs_pixel_lighting())
}

/// Whether its fragment shader refers to the lights. That of a survey does too, although it is unlit.
fn reads_lights(key: MeshPipelineKey, pass: Pass, lighting: Lighting) -> bool {
    pass.is_camera_pass() && !is_vertex_lit(key, pass, lighting)
}

/// Whether the pipeline reads only the position of each corner of a triangle but the first.
pub(in crate::render) fn allows_welding(key: MeshPipelineKey, pass: Pass, lighting: Lighting) -> bool {
    let is_faceted = is_vertex_lit(key, pass, lighting) && lighting.parts.are_vertex_lit_parts_faceted;
    key.topology == Topology::Triangles && (is_faceted || reads_only_positions(key, pass))
}

fn reads_only_positions(key: MeshPipelineKey, pass: Pass) -> bool {
    key.vertex_variant == VertexVariant::Rigid && choose_fragment_entry_point(key, pass).is_none()
}

fn choose_fragment_entry_point(key: MeshPipelineKey, pass: Pass) -> Option<&'static str> {
    match pass {
        Pass::Color | Pass::Survey | Pass::ColorAndSurvey => Some("surface_fragment"),
        Pass::Shadow => (key.alpha_test != AlphaTest::None).then_some("shadow_fragment"),
        Pass::Prepass => None,
    }
}

fn choose_entry_points(key: MeshPipelineKey, pass: Pass, lighting: Lighting) -> EntryPoints {
    let fragment = choose_fragment_entry_point(key, pass);
    let (vertex, fragment, vertex_attribute_count) = match key.vertex_variant {
        _ if is_vertex_lit(key, pass, lighting) => ("rigid_vertex", Some("rigid_fragment"), 4),
        _ if reads_only_positions(key, pass) => ("depth_vertex", None, 1),
        VertexVariant::Rigid => ("surface_vertex", fragment, 6),
        VertexVariant::Deformed => ("deform_vertex", fragment, 7),
        VertexVariant::Terrain => ("terrain_vertex", fragment, 7),
        VertexVariant::Particle => ("particle_vertex", fragment, 6),
    };
    EntryPoints { vertex, fragment, vertex_attribute_count }
}

impl Pipelines {
    pub fn get_mesh_pipeline(
        &mut self,
        gpu: &Gpu,
        format: Format,
        key: MeshPipelineKey,
        pass: Pass,
        lighting: Lighting,
    ) -> MeshPipeline {
        let pipeline = self.get_or_create(format, PipelineKey::Mesh(key, pass, lighting), |pipelines| {
            pipelines.create_mesh_pipeline(gpu, format, key, pass, lighting)
        });
        MeshPipeline { pipeline, reads_lights: reads_lights(key, pass, lighting) }
    }

    fn create_mesh_pipeline(
        &mut self,
        gpu: &Gpu,
        format: Format,
        key: MeshPipelineKey,
        pass: Pass,
        lighting: Lighting,
    ) -> wgpu::RenderPipeline {
        let is_vertex_lit = is_vertex_lit(key, pass, lighting);
        let EntryPoints { vertex, fragment, vertex_attribute_count } = choose_entry_points(key, pass, lighting);
        let (instance_stride, instance_attributes) = match key.vertex_variant {
            VertexVariant::Particle => (size_of::<ParticleInstance>(), &PARTICLE_ATTRIBUTES[..]),
            // Only the rows of the matrix.
            _ if reads_only_positions(key, pass) => (size_of::<Instance>(), &INSTANCE_ATTRIBUTES[..3]),
            _ => (size_of::<Instance>(), &INSTANCE_ATTRIBUTES[..]),
        };
        let describe_buffer = |stride: usize, step_mode, attributes| {
            Some(VertexBufferLayout { array_stride: stride as u64, step_mode, attributes })
        };
        let buffers = [
            describe_buffer(
                size_of::<GpuVertex>(),
                VertexStepMode::Vertex,
                &VERTEX_ATTRIBUTES[..vertex_attribute_count],
            ),
            describe_buffer(instance_stride, VertexStepMode::Instance, instance_attributes),
            describe_buffer(size_of::<InstanceId>(), VertexStepMode::Instance, &ID_ATTRIBUTES),
        ];
        let topology = match key.topology {
            Topology::Points => wgpu::PrimitiveTopology::PointList,
            Topology::Lines => wgpu::PrimitiveTopology::LineList,
            Topology::Triangles => wgpu::PrimitiveTopology::TriangleList,
        };
        let are_colors_shared = if key.allows_vertex_lighting() {
            lighting.parts.are_vertex_lit_colors_shared
        } else {
            lighting.parts.are_all_colors_shared
        };
        let cull_mode = (!key.double_sided).then_some(wgpu::Face::Back);
        let rigid_options = [
            ("ENCODE_SRGB", format.shader_encodes().into()),
            ("LIT", (key.shading_model != ShadingModel::Unlit).into()),
            ("DIRECTIONAL_COUNT", lighting.directional_count as f64),
            ("READS_MATERIAL_COLOR", (!are_colors_shared).into()),
            ("POSE_RECORD", key.has_pose_record.into()),
        ];
        let surface_options = [
            ("PHYSICAL", (key.shading_model == ShadingModel::Physical).into()),
            ("SHEEN", key.has_sheen.into()),
            ("MAPS", key.maps.into()),
            ("PUNCTUAL_LIGHTS", lighting.has_punctual_lights.into()),
            ("SHADOWS", lighting.has_shadows.into()),
            ("HAZE", lighting.has_haze.into()),
            ("EMISSIVE", key.is_emissive.into()),
            ("DECAL", key.is_decal.into()),
            ("BLENDED", key.blended.into()),
            ("ALPHA_TEST", (key.alpha_test as u8).into()),
            ("USES_ALPHA", key.uses_alpha.into()),
            ("ADDITIVE", key.additive.into()),
        ];
        // wgpu rejects a constant that the module does not declare.
        let mut options = rigid_options.to_vec();
        options.extend(pass.writes_ids().then_some(("NORMALS", format.outputs.has_normals.into())));
        let module = if is_vertex_lit || reads_only_positions(key, pass) {
            let shader = RigidShader {
                has_survey: pass.writes_ids(),
                is_faceted: lighting.parts.are_vertex_lit_parts_faceted,
                has_fog: lighting.has_haze && key.shading_model != ShadingModel::Unlit,
            };
            let compile = || shaders::compile(&gpu.device, "rigid", shader.get_source());
            self.rigid_modules.entry(shader).or_insert_with(compile).clone()
        } else {
            options.extend(surface_options);
            let host = if pass.writes_ids() { HostShader::ForwardWithSurvey } else { HostShader::Forward };
            self.effects.get_module(gpu, host, key.program)
        };
        // Particles show only in colour.
        let writes_survey = pass.writes_ids() && key.vertex_variant != VertexVariant::Particle;
        let descriptor = PipelineDescriptor {
            module: &module,
            vertex,
            fragment,
            options: &options,
            buffers: &buffers[..if writes_survey { 3 } else { 2 }],
            layouts: [
                Some(if reads_lights(key, pass, lighting) { &self.lights_layout } else { &self.view_layout }),
                (!is_vertex_lit && pass != Pass::Prepass).then_some(&self.material_layout),
                Some(&self.tables_layout),
                (key.program != 0).then_some(&self.effects.layout),
            ],
            primitive: wgpu::PrimitiveState { topology, cull_mode, ..Default::default() },
            color: match pass {
                Pass::Shadow | Pass::Prepass => ColorOutput::None,
                _ if key.blended => ColorOutput::Blend(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                _ => ColorOutput::Replace,
            },
            writes_survey,
            depth: Some(DepthState {
                test: if key.is_decal { DepthTest::Decal } else { DepthTest::Nearer },
                writes: !key.blended,
            }),
        };
        descriptor.create(gpu, format)
    }
}
