//! Reads back how much of a frame survived culling, without ever waiting for the GPU.

use std::sync::{Arc, OnceLock};

use wgpu::BufferUsages;

use super::compaction::{COST_SCALE, Survivors};
use super::schedule::CullResult;
use crate::render::gpu::device::Gpu;

const BYTES: u64 = size_of::<Survivors>() as u64;

pub(super) struct Feedback {
    buffer: wgpu::Buffer,
    pending: Option<PendingRead>,
    /// In the latest frame whose result has arrived.
    pub occluded_count: usize,
}

struct PendingRead {
    is_mapped: Arc<OnceLock<bool>>,
    instance_count: usize,
    was_seeded: bool,
}

impl Feedback {
    pub fn new(gpu: &Gpu) -> Self {
        let buffer = gpu.create_buffer("occlusion feedback", BYTES, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        Self { buffer, pending: None, occluded_count: 0 }
    }

    /// Starts to read `survivors`, unless an earlier read is still under way.
    pub fn request(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        survivors: &wgpu::Buffer,
        instance_count: usize,
        was_seeded: bool,
    ) {
        if self.pending.is_none() {
            let is_mapped = Arc::new(OnceLock::new());
            self.pending = Some(PendingRead { is_mapped: Arc::clone(&is_mapped), instance_count, was_seeded });
            encoder.copy_buffer_to_buffer(survivors, 0, &self.buffer, 0, BYTES);
            encoder.map_buffer_on_submit(&self.buffer, wgpu::MapMode::Read, .., move |result| {
                _ = is_mapped.set(result.is_ok())
            });
        }
    }

    /// The result, if one has arrived since the last call.
    pub fn receive(&mut self) -> Option<CullResult> {
        let pending = self.pending.take_if(|pending| pending.is_mapped.get().is_some());
        let PendingRead { instance_count, was_seeded, .. } = pending.filter(|it| it.is_mapped.get() == Some(&true))?;
        let survivors: Survivors = bytemuck::pod_read_unaligned(&self.buffer.get_mapped_range(..).ok()?);
        self.buffer.unmap();
        self.occluded_count = instance_count.saturating_sub(survivors.count as usize);
        Some(CullResult { surviving_fraction: f64::from(survivors.cost) / COST_SCALE, was_seeded })
    }
}
