//! Times each pass of a frame on the GPU's own clock.
//!
//! Timestamps are written by the passes themselves, since Metal writes none for an empty pass.

use std::time::Duration;

use wgpu::{BufferUsages, Features};

use super::device::Gpu;
use super::readback::Readback;
use crate::render::RenderError;

/// How long the GPU took over each part of a frame. A pass that did not run took no time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuTimes {
    /// Gathering the instances, and copying what changed into the storage buffers. The copies
    /// count only on a device with `TIMESTAMP_QUERY_INSIDE_ENCODERS`.
    pub upload: Duration,
    /// The depth of the occluders, in a frame with occlusion culling.
    pub prepass: Duration,
    /// The rest of occlusion culling: the depth pyramid, the tests, and gathering the instances that pass.
    pub occlusion: Duration,
    /// The shadow maps that were drawn.
    pub shadows: Duration,
    /// The 3D pass: opaque surfaces, the sky, and blended surfaces.
    pub draw: Duration,
    /// The 2D pass.
    pub canvas: Duration,
}

impl GpuTimes {
    /// The sum of all parts.
    pub fn total(&self) -> Duration {
        self.upload + self.prepass + self.occlusion + self.shadows + self.draw + self.canvas
    }
}

/// The field of [`GpuTimes`] that an interval counts towards.
pub(in crate::render) type TimedField = fn(&mut GpuTimes) -> &mut Duration;

/// Far more than the passes of a view. Any beyond are not timed.
const MAX_INTERVALS: u32 = 32;
const BYTES: u64 = (2 * MAX_INTERVALS * wgpu::QUERY_SIZE) as u64;

/// While it is disabled, or on a device without timestamps, it records nothing.
#[derive(Debug, Default)]
pub(in crate::render) struct Timestamps {
    queries: Option<(wgpu::QuerySet, wgpu::Buffer)>,
    /// Interval `i` lies between the queries `2 * i` and `2 * i + 1`.
    intervals: Vec<TimedField>,
    can_time_copies: bool,
}

impl Timestamps {
    pub fn new(gpu: &Gpu) -> Self {
        let features = gpu.device.features();
        let count = 2 * MAX_INTERVALS;
        let queries = features.contains(Features::TIMESTAMP_QUERY).then(|| {
            let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
            let resolved = gpu.create_buffer("timestamps", BYTES, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
            (gpu.device.create_query_set(&descriptor), resolved)
        });
        let can_time_copies = features.contains(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);
        Self { queries, intervals: Vec::new(), can_time_copies }
    }

    pub fn begin_frame(&mut self) {
        self.intervals.clear();
    }

    /// The query set, and the first of the interval's two queries.
    fn add_interval(&mut self, field: TimedField) -> Option<(&wgpu::QuerySet, u32)> {
        let index = self.intervals.len() as u32;
        let (query_set, _) = self.queries.as_ref().filter(|_| index < MAX_INTERVALS)?;
        self.intervals.push(field);
        Some((query_set, 2 * index))
    }

    pub fn time_render_pass(&mut self, field: TimedField) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        self.add_interval(field).map(|(query_set, first)| wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        })
    }

    pub fn time_compute_pass(&mut self, field: TimedField) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        self.add_interval(field).map(|(query_set, first)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(first),
            end_of_pass_write_index: Some(first + 1),
        })
    }

    /// Returns the argument for [`Self::end_copies`].
    pub fn begin_copies(&mut self, encoder: &mut wgpu::CommandEncoder) -> Option<u32> {
        let (query_set, first) = self.can_time_copies.then(|| self.add_interval(|times| &mut times.upload))??;
        encoder.write_timestamp(query_set, first);
        Some(first + 1)
    }

    pub fn end_copies(&self, encoder: &mut wgpu::CommandEncoder, query: Option<u32>) {
        if let Some(((query_set, _), query)) = self.queries.as_ref().zip(query) {
            encoder.write_timestamp(query_set, query);
        }
    }

    pub fn end_frame(&self, encoder: &mut wgpu::CommandEncoder) {
        if let Some((query_set, resolved)) = self.queries.as_ref().filter(|_| !self.intervals.is_empty()) {
            encoder.resolve_query_set(query_set, 0..2 * self.intervals.len() as u32, resolved, 0);
        }
    }

    /// `None` if no frame has been timed, or the driver has left a timestamp unwritten.
    pub fn read(&self, gpu: &Gpu) -> Result<Option<GpuTimes>, RenderError> {
        let Some((_, resolved)) = self.queries.as_ref().filter(|_| !self.intervals.is_empty()) else { return Ok(None) };
        let copy = |encoder: &mut wgpu::CommandEncoder, buffer: &wgpu::Buffer| {
            encoder.copy_buffer_to_buffer(resolved, 0, buffer, 0, BYTES);
        };
        let ticks: Vec<[u64; 2]> = Readback::start(gpu, BYTES, copy)?.finish(bytemuck::pod_collect_to_vec)?;
        let period = f64::from(gpu.queue.get_timestamp_period());
        let mut times = GpuTimes::default();
        for (get_field, [begin, end]) in self.intervals.iter().zip(ticks) {
            if begin == 0 || end == 0 {
                return Ok(None);
            }
            *get_field(&mut times) += Duration::from_nanos((end.saturating_sub(begin) as f64 * period) as u64);
        }
        Ok(Some(times))
    }
}
