//! One view's 3D pass: opaque surfaces, the sky, then blended surfaces. It writes colour, a survey, or both.

use wgpu::{BindingResource, BufferUsages};

use super::occlusion::OcclusionCulling;
use super::shadow::ShadowPass;
use super::sky;
use crate::render::commands::PassOptions;
use crate::render::draw_list::GpuDrawList;
use crate::render::frame::FrameContext;
use crate::render::gpu::device::Gpu;
use crate::render::resources::meshes::PartSummary;
use crate::render::tiles::Tile;
use crate::render::uniforms::{Lighting, ViewUniforms};
use crate::render::{Format, FrameStats, RenderError};
use crate::scene::{Background, Snapshot};
use crate::visibility::{
    Cascade, LightClusters, Lights, MAX_PUNCTUAL_LIGHTS, Pass, PunctualLight, SceneVisibility, Viewpoint,
};

pub(in crate::render) struct ForwardPass {
    pub list: GpuDrawList,
    pub occlusion: OcclusionCulling,
    pub shadows: ShadowPass,
    pub viewpoint: Viewpoint,
    lights: Lights,
    clusters: LightClusters,
    cascades: Vec<Cascade>,
    light_bindings: LightBindings,
    sky: Option<wgpu::RenderPipeline>,
}

/// The view's uniforms with the punctual lights, their clusters and the shadow maps, for the surfaces that are lit at each pixel.
struct LightBindings {
    light_buffer: wgpu::Buffer,
    mask_buffer: wgpu::Buffer,
    /// The lights that both buffers describe.
    uploaded: Vec<PunctualLight>,
    shadow_maps: wgpu::TextureView,
    bind_group: wgpu::BindGroup,
}

impl LightBindings {
    fn new(
        FrameContext { gpu, pipelines, .. }: &FrameContext<'_>,
        list: &GpuDrawList,
        shadows: &ShadowPass,
        lights: &[PunctualLight],
        masks: &[u32],
    ) -> Result<Self, RenderError> {
        let light_buffer = create_storage_buffer(gpu, "punctual lights", lights)?;
        let mask_buffer = create_storage_buffer(gpu, "light cluster masks", masks)?;
        let resources = [
            list.uniform_buffer.as_entire_binding(),
            light_buffer.as_entire_binding(),
            BindingResource::TextureView(&shadows.maps),
            BindingResource::Sampler(&shadows.sampler),
            mask_buffer.as_entire_binding(),
        ];
        let bind_group = gpu.create_bind_group(&pipelines.lights_layout, resources);
        Ok(Self { light_buffer, mask_buffer, uploaded: Vec::new(), shadow_maps: shadows.maps.clone(), bind_group })
    }
}

/// An empty buffer whose capacity is the length of `values`, rounded up to a power of two.
fn create_storage_buffer<T>(gpu: &Gpu, label: &str, values: &[T]) -> Result<wgpu::Buffer, RenderError> {
    let bytes = (values.len().next_power_of_two() * size_of::<T>()) as u64;
    gpu.check_buffer_size(bytes, BufferUsages::STORAGE)?;
    Ok(gpu.create_buffer(label, bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST))
}

impl ForwardPass {
    pub fn new(context: &FrameContext<'_>, viewpoint: Viewpoint) -> Result<Self, RenderError> {
        let list = GpuDrawList::new(context.gpu, context.pipelines);
        let shadows = ShadowPass::new(context.gpu)?;
        Ok(Self {
            light_bindings: LightBindings::new(context, &list, &shadows, &[], &[])?,
            list,
            occlusion: OcclusionCulling::default(),
            shadows,
            viewpoint,
            lights: Lights::default(),
            clusters: LightClusters::default(),
            cascades: Vec::new(),
            sky: None,
        })
    }

    pub fn cull_meshes(&mut self, scene: &Snapshot, visibility: &SceneVisibility) {
        self.list.cull(scene, visibility, &self.viewpoint);
    }

    /// Culls and clusters the lights, and then culls the casters of each cascade. It follows [`Self::cull_meshes`].
    pub fn cull_lights(&mut self, context: &FrameContext<'_>) -> Result<(), RenderError> {
        let FrameContext { scene, visibility, .. } = *context;
        if !self.viewpoint.pass.writes_color() {
            return Ok(());
        }
        let lights = Lights::new(scene, &self.viewpoint);
        if lights.punctual.len() > MAX_PUNCTUAL_LIGHTS {
            return Err(RenderError::TooManyLights(lights.punctual.len()));
        }
        if lights.punctual != self.lights.punctual {
            self.clusters.assign_lights(&lights.punctual);
        }
        self.lights = lights;
        let caster = self.lights.directional.first().filter(|_| scene.has_shadows());
        self.cascades = caster.map_or_default(|light| {
            Cascade::fit_all(
                &self.viewpoint,
                light.toward.truncate(),
                self.list.list.get_bounds(scene, visibility, &self.viewpoint),
            )
        });
        self.shadows.cull(context, &self.viewpoint, &self.cascades)
    }

    pub fn upload(
        &mut self,
        context: &mut FrameContext<'_>,
        format: Format,
        tile: Tile,
    ) -> Result<FrameStats, RenderError> {
        let pass = self.viewpoint.pass;
        let (uniforms, lighting) = if pass.writes_color() {
            let parts = context.meshes.part_summary;
            ViewUniforms::new(context.scene, &self.viewpoint, &self.lights, self.clusters.grid, &self.cascades, parts)
        } else {
            // Unless it writes normals, a survey reads nothing that differs between the corners of a triangle.
            let parts = PartSummary {
                are_vertex_lit_parts_faceted: !format.outputs.has_normals,
                are_vertex_lit_colors_shared: true,
                are_all_colors_shared: context.meshes.part_summary.are_all_colors_shared,
            };
            (ViewUniforms::unlit(&self.viewpoint), Lighting { parts, ..Lighting::default() })
        };
        let has_sky = pass.writes_color() && matches!(context.scene.background(), Background::Sky(_));
        self.sky = has_sky.then(|| sky::get_pipeline(context.gpu, context.pipelines, format, uniforms.shows_clouds()));

        let is_occlusion_culled = pass == Pass::Color && self.occlusion.plan(context, &self.list, format, tile);
        let options = PassOptions { format, pass, lighting, is_occlusion_culled };
        let stats = self.list.upload(context, uniforms.for_pass(format, tile), options)?;
        let stats = stats.plus(self.occlusion.upload(context, &self.list, &self.viewpoint, format, tile)?);
        let shadow_stats = self.shadows.upload(context)?;
        let uploaded_bytes = self.upload_lights(context)?;
        Ok(stats.plus(shadow_stats).plus(FrameStats { uploaded_bytes, ..FrameStats::default() }))
    }

    fn upload_lights(&mut self, context: &mut FrameContext<'_>) -> Result<usize, RenderError> {
        let lights = self.lights.punctual.as_slice();
        let masks = self.clusters.masks.as_slice();
        let bindings = &mut self.light_bindings;
        if bindings.shadow_maps != self.shadows.maps
            || bindings.light_buffer.size() < size_of_val(lights) as u64
            || bindings.mask_buffer.size() < size_of_val(masks) as u64
        {
            *bindings = LightBindings::new(context, &self.list, &self.shadows, lights, masks)?;
        }
        if bindings.uploaded == lights {
            return Ok(0);
        }
        lights.clone_into(&mut bindings.uploaded);
        let mut uploads = context.staging.begin(context.encoder);
        uploads.write(&bindings.light_buffer, 0, lights);
        uploads.write(&bindings.mask_buffer, 0, masks);
        uploads.finish()
    }

    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        let view_groups = [&self.list.view_group, &self.light_bindings.bind_group];
        self.list.commands.record_opaque(pass, view_groups);
        if let Some(pipeline) = &self.sky {
            sky::draw(pass, pipeline, &self.list.view_group);
        }
        self.list.commands.record_blended(pass, view_groups);
    }
}
