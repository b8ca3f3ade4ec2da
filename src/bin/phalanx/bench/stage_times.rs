//! The time that each stage of a frame takes.

use std::time::Duration;

use phalanx::GpuTimes;
use serde::Serialize;

use crate::timing::{milliseconds, quantile};

/// Of one frame.
#[derive(Clone, Copy, Default)]
pub struct StageDurations {
    pub edit: Duration,
    pub update: Duration,
    pub cull: Duration,
    pub record: Duration,
    pub gpu: Option<GpuTimes>,
}

/// Medians over several frames.
#[derive(Serialize)]
pub struct StageTimes {
    pub edit_ms: f64,
    pub update_ms: f64,
    pub cull_ms: f64,
    pub record_ms: f64,
    #[serde(flatten)]
    pub gpu: Option<GpuStageTimes>,
}

#[derive(Serialize)]
pub struct GpuStageTimes {
    /// The sum of the others.
    pub gpu_ms: f64,
    /// Copying and gathering instances.
    pub gpu_upload_ms: f64,
    pub gpu_prepass_ms: f64,
    pub gpu_occlusion_ms: f64,
    pub gpu_draw_ms: f64,
}

impl StageTimes {
    pub fn new(frames: &[StageDurations]) -> Self {
        let gpu: Option<Vec<_>> = frames.iter().map(|frame| frame.gpu).collect();
        Self {
            edit_ms: compute_median(frames, |frame| frame.edit),
            update_ms: compute_median(frames, |frame| frame.update),
            cull_ms: compute_median(frames, |frame| frame.cull),
            record_ms: compute_median(frames, |frame| frame.record),
            gpu: gpu.map(|gpu| GpuStageTimes {
                gpu_ms: compute_median(&gpu, GpuTimes::total),
                gpu_upload_ms: compute_median(&gpu, |times| times.upload),
                gpu_prepass_ms: compute_median(&gpu, |times| times.prepass),
                gpu_occlusion_ms: compute_median(&gpu, |times| times.occlusion),
                gpu_draw_ms: compute_median(&gpu, |times| times.shadows + times.draw + times.canvas),
            }),
        }
    }
}

/// In milliseconds.
pub fn compute_median<T>(items: &[T], get_duration: impl Fn(&T) -> Duration) -> f64 {
    quantile(&items.iter().map(|item| milliseconds(get_duration(item))).collect::<Vec<_>>(), 0.5)
}
