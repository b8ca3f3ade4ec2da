//! One frame, from top to bottom: update, visibility, upload, passes.

use std::time::{Duration, Instant};

use super::gpu::device::{Gpu, Serial};
use super::gpu::staging::Staging;
use super::gpu::timestamps::Timestamps;
use super::passes::gather::{self, GatherPipeline};
use super::passes::occlusion::OcclusionPipelines;
use super::pipelines::Pipelines;
use super::resources::instances::InstanceTable;
use super::resources::meshes::MeshTable;
use super::{FrameStats, RenderError, Target, View, WorldMatrices};
use crate::parallel;
use crate::scene::Snapshot;
use crate::visibility::SceneVisibility;

/// A view, and its target unless the host draws it in a pass of its own.
pub(super) struct FrameView<'a> {
    pub view: &'a mut View,
    pub target: Option<&'a Target>,
}

/// Where a frame is recorded.
pub(super) struct Recorder<'a> {
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub timestamps: &'a mut Timestamps,
    pub is_submitted_by_host: bool,
}

/// All that the views of one frame share.
pub(super) struct FrameContext<'a> {
    pub gpu: &'a Gpu,
    pub scene: &'a Snapshot,
    pub visibility: &'a SceneVisibility,
    pub meshes: &'a mut MeshTable,
    pub instances: &'a mut InstanceTable,
    pub pipelines: &'a mut Pipelines,
    pub gather: &'a GatherPipeline,
    /// Created when a view is first culled.
    pub occlusion: &'a mut Option<OcclusionPipelines>,
    pub staging: &'a mut Staging,
    pub encoder: &'a mut wgpu::CommandEncoder,
    pub timestamps: &'a mut Timestamps,
    pub is_submitted_by_host: bool,
    /// Identifies the [`GpuScene`].
    pub scene_serial: Serial,
}

/// What a renderer keeps from frame to frame.
pub(super) struct FrameResources {
    pub pipelines: Pipelines,
    gather: GatherPipeline,
    occlusion: Option<OcclusionPipelines>,
    staging: Staging,
    scene: Option<GpuScene>,
    /// What the visibility stage of the last frame took.
    pub cull_time: Duration,
}

/// The tables of one scene.
struct GpuScene {
    tree_id: u32,
    serial: Serial,
    visibility: SceneVisibility,
    meshes: MeshTable,
    /// For the renderer's encoders, and for the host's. The renderer's may overtake uploads that wait in the host's.
    instances: [InstanceTable; 2],
}

impl FrameResources {
    pub fn new(gpu: &Gpu) -> Self {
        let pipelines = Pipelines::new(gpu);
        let gather = GatherPipeline::new(gpu, &pipelines.view_layout);
        Self {
            pipelines,
            gather,
            occlusion: None,
            staging: Staging::new(&gpu.device),
            scene: None,
            cull_time: Duration::ZERO,
        }
    }

    /// Records a frame of an updated scene for all of `views`.
    pub fn record_frame(
        &mut self,
        gpu: &Gpu,
        scene: &Snapshot,
        views: &mut [FrameView<'_>],
        recorder: Recorder<'_>,
    ) -> Result<FrameStats, RenderError> {
        let result = self.record_stages(gpu, scene, views, Recorder { encoder: &mut *recorder.encoder, ..recorder });
        // Even after a failure, or a host could not submit its encoder.
        self.staging.unmap(recorder.encoder);
        result
    }

    fn record_stages(
        &mut self,
        gpu: &Gpu,
        scene: &Snapshot,
        views: &mut [FrameView<'_>],
        Recorder { encoder, timestamps, is_submitted_by_host }: Recorder<'_>,
    ) -> Result<FrameStats, RenderError> {
        // Update: the tables catch up with the scene's meshes and materials.
        let tables = GpuScene::select(&mut self.scene, gpu, &self.pipelines, scene)?;
        for FrameView { view, .. } in views.iter() {
            view.resolve_camera(scene)?;
        }
        let uploaded_mesh_bytes = tables.meshes.update(gpu, &mut self.pipelines, scene)?;
        let mut stats = FrameStats { uploaded_mesh_bytes, ..FrameStats::default() };

        // Visibility: first what no camera changes, then each view and its shadow cascades.
        let cull_start = Instant::now();
        tables.visibility.update(scene);
        let context = &mut FrameContext {
            gpu,
            scene,
            visibility: &tables.visibility,
            meshes: &mut tables.meshes,
            instances: &mut tables.instances[usize::from(is_submitted_by_host)],
            pipelines: &mut self.pipelines,
            gather: &self.gather,
            occlusion: &mut self.occlusion,
            staging: &mut self.staging,
            encoder,
            timestamps,
            is_submitted_by_host,
            scene_serial: tables.serial,
        };
        for FrameView { view, .. } in views.iter_mut() {
            view.begin_cull(context)?;
        }
        let visibility = context.visibility;
        parallel::for_each(views.len(), views.iter_mut(), |it| it.view.cull_meshes(scene, visibility));
        for FrameView { view, .. } in views.iter_mut() {
            view.cull_lights(context)?;
        }
        self.cull_time = cull_start.elapsed();

        // Upload: the levels of detail that are new, the rows in view that have changed, the lists, and the uniforms.
        let lists = views.iter().flat_map(|FrameView { view, .. }| view.iter_draw_lists());
        let batches = lists.flat_map(|list| list.list.iter_simplified_batches());
        stats.uploaded_mesh_bytes += context.meshes.add_levels(gpu, context.pipelines, scene, batches)?;
        context.timestamps.begin_frame();
        let copies = context.timestamps.begin_copies(context.encoder);
        for FrameView { view, target } in views.iter_mut() {
            stats = stats.plus(view.upload(context, *target)?);
        }
        context.pipelines.update_effects(gpu);
        context.timestamps.end_copies(context.encoder, copies);

        // Passes.
        gather::record_pass(context, views.iter().flat_map(|FrameView { view, .. }| view.iter_draw_lists()));
        for FrameView { view, target } in views.iter_mut() {
            view.record_occlusion_passes(context);
            view.record_shadow_passes(context);
            if let Some(target) = target {
                view.record_forward_pass(context, target);
                view.record_canvas_pass(context, target);
            }
        }
        context.timestamps.end_frame(context.encoder);
        Ok(stats)
    }

    /// Records the upload of every world matrix that has changed, into the host's encoder.
    pub fn upload_world_matrices(
        &mut self,
        gpu: &Gpu,
        scene: &Snapshot,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<WorldMatrices, RenderError> {
        let [_, instances] = &mut GpuScene::select(&mut self.scene, gpu, &self.pipelines, scene)?.instances;
        let mut uploads = self.staging.begin(encoder);
        let matrices = instances.upload_all_worlds(gpu, &mut uploads, scene);
        let result = uploads.finish();
        self.staging.unmap(encoder);
        result.map(|_| matrices)
    }

    /// Whether one pass can draw both the colour and the survey of an updated scene.
    pub fn can_share_pass(&mut self, gpu: &Gpu, scene: &Snapshot) -> Result<bool, RenderError> {
        let visibility = &mut GpuScene::select(&mut self.scene, gpu, &self.pipelines, scene)?.visibility;
        visibility.update(scene);
        Ok(visibility.can_share_pass(scene))
    }
}

impl GpuScene {
    /// The tables in `cache`, which are replaced if they are another scene's.
    fn select<'a>(
        cache: &'a mut Option<Self>,
        gpu: &Gpu,
        pipelines: &Pipelines,
        scene: &Snapshot,
    ) -> Result<&'a mut Self, RenderError> {
        if scene.tree().is_stale() {
            return Err(RenderError::NotUpdated);
        }
        let tree_id = scene.slots().tree();
        cache.take_if(|tables| tables.tree_id != tree_id);
        match cache {
            Some(tables) => Ok(tables),
            None => Ok(cache.insert(Self {
                tree_id,
                serial: Serial::next(),
                visibility: SceneVisibility::default(),
                meshes: MeshTable::new(gpu, pipelines)?,
                instances: [(); 2].map(|()| InstanceTable::new(gpu)),
            })),
        }
    }
}
