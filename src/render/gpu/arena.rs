//! A buffer whose ranges are allocated and freed one by one, so that changing one uploads only that one.

use offset_allocator::{Allocation, Allocator};
use wgpu::BufferUsages;

use super::device::Gpu;
use crate::render::RenderError;

const MIN_BUFFER_BYTES: u64 = 1 << 16;

/// Adjacent writes are joined up to this size, since each costs wgpu an allocation.
const MAX_JOINED_BYTES: usize = 1 << 20;

/// A range of an [`Arena`], in elements. An empty one has no allocation.
#[derive(Default)]
pub(in crate::render) struct ArenaRange {
    allocation: Option<Allocation>,
    pub start: u32,
    pub len: u32,
}

/// The allocator manages the whole range of offsets, and the buffer grows to cover those in use.
pub(in crate::render) struct Arena<T> {
    pub buffer: wgpu::Buffer,
    label: &'static str,
    allocator: Allocator,
    /// The end of the highest range that has been allocated, in bytes.
    end: u64,
    allocated_count: u64,
    /// Elements that have yet to be written, from index `pending_start` on.
    pending: Vec<T>,
    pending_start: usize,
    written_bytes: usize,
}

impl<T: bytemuck::Pod> Arena<T> {
    /// It can hold several times `expected_range_count` ranges.
    pub fn new(gpu: &Gpu, label: &'static str, usage: BufferUsages, expected_range_count: usize) -> Self {
        let usage = usage | BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
        Self {
            buffer: gpu.create_buffer(label, MIN_BUFFER_BYTES.min(gpu.get_max_buffer_size(usage)) & !3, usage),
            label,
            allocator: Allocator::with_max_allocs(u32::MAX, 4 * expected_range_count as u32 + 256),
            end: 0,
            allocated_count: 0,
            pending: Vec::new(),
            pending_start: 0,
            written_bytes: 0,
        }
    }

    /// `None` if it has run out of ranges or offsets. Call [`Self::commit`] before writing to the range.
    pub fn allocate(&mut self, len: usize) -> Option<ArenaRange> {
        let len = u32::try_from(len).ok()?;
        if len == 0 {
            return Some(ArenaRange::default());
        }
        let allocation = self.allocator.allocate(len)?;
        let start = allocation.offset;
        self.allocated_count += u64::from(len);
        self.end = self.end.max((u64::from(start) + u64::from(len)) * size_of::<T>() as u64);
        Some(ArenaRange { allocation: Some(allocation), start, len })
    }

    /// Whether the device allows the buffer to grow by `len` elements.
    pub fn can_grow(&self, gpu: &Gpu, len: usize) -> bool {
        self.end + (len * size_of::<T>()) as u64 <= gpu.get_max_buffer_size(self.buffer.usage())
    }

    pub fn free(&mut self, range: ArenaRange) {
        if let Some(allocation) = range.allocation {
            self.allocator.free(allocation);
            self.allocated_count -= u64::from(range.len);
        }
    }

    /// Whether a new arena would take far less memory for the ranges in use.
    pub fn is_oversized(&self) -> bool {
        self.buffer.size() > 6 * self.allocated_count * size_of::<T>() as u64 + 4 * MIN_BUFFER_BYTES
    }

    /// Grows the buffer to cover all allocated ranges. The GPU copies the contents, and the old buffer stays valid.
    pub fn commit(&mut self, gpu: &Gpu) -> Result<(), RenderError> {
        if self.end <= self.buffer.size() {
            return Ok(());
        }
        let usage = self.buffer.usage();
        gpu.check_buffer_size(self.end, usage)?;
        let larger =
            gpu.create_buffer(self.label, (self.end + self.end / 2).min(gpu.get_max_buffer_size(usage)) & !3, usage);
        let mut encoder = gpu.create_encoder();
        encoder.copy_buffer_to_buffer(&self.buffer, 0, &larger, 0, self.buffer.size());
        gpu.submit(Some(encoder))?;
        self.buffer = larger;
        Ok(())
    }

    pub fn write(&mut self, gpu: &Gpu, range: &ArenaRange, elements: impl IntoIterator<Item = T>) {
        let start = range.start as usize;
        if start != self.pending_start + self.pending.len() || size_of_val(&*self.pending) > MAX_JOINED_BYTES {
            self.write_pending(gpu);
            self.pending_start = start;
        }
        self.pending.reserve(range.len as usize);
        self.pending.extend(elements);
    }

    /// As [`Self::write`], but a long slice is not copied first.
    pub fn write_slice(&mut self, gpu: &Gpu, range: &ArenaRange, elements: &[T]) {
        if size_of_val(elements) <= MAX_JOINED_BYTES {
            return self.write(gpu, range, elements.iter().copied());
        }
        let offset = u64::from(range.start) * size_of::<T>() as u64;
        gpu.queue.write_buffer(&self.buffer, offset, bytemuck::cast_slice(elements));
        self.written_bytes += size_of_val(elements);
    }

    /// Returns the number of bytes written since the last call.
    pub fn flush(&mut self, gpu: &Gpu) -> usize {
        self.write_pending(gpu);
        self.pending = Vec::new();
        std::mem::take(&mut self.written_bytes)
    }

    fn write_pending(&mut self, gpu: &Gpu) {
        if !self.pending.is_empty() {
            let offset = (self.pending_start * size_of::<T>()) as u64;
            gpu.queue.write_buffer(&self.buffer, offset, bytemuck::cast_slice(&self.pending));
            self.written_bytes += size_of_val(&*self.pending);
            self.pending.clear();
        }
    }
}
