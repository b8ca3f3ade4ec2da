//! Bounds the frames that wait for the GPU.

use std::collections::VecDeque;

use super::device::Gpu;
use crate::render::RenderError;

/// Each frame holds staging memory until the GPU has drawn it, so the queue must not grow for ever.
const MAX_FRAMES_IN_FLIGHT: usize = 3;

#[derive(Debug, Default)]
pub(in crate::render) struct FrameQueue {
    in_flight: VecDeque<wgpu::SubmissionIndex>,
}

impl FrameQueue {
    /// Submits what `record` records. It first waits if the GPU has fallen too far behind.
    pub fn submit<T>(
        &mut self,
        gpu: &Gpu,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        if self.in_flight.len() == MAX_FRAMES_IN_FLIGHT
            && let Some(oldest) = self.in_flight.pop_front()
        {
            gpu.wait_for(oldest)?;
        }
        let mut encoder = gpu.create_encoder();
        let result = record(&mut encoder)?;
        self.in_flight.push_back(gpu.submit(Some(encoder))?);
        Ok(result)
    }

    /// Call it after a failure, since a submission that failed cannot be waited for.
    pub fn clear(&mut self) {
        self.in_flight.clear();
    }
}
