//! Per-frame uploads, through staging memory that is used again and filled on all cores.

use std::ops::Range;
use std::sync::OnceLock;

use smallvec::SmallVec;
use wgpu::util::StagingBelt;

use crate::parallel;
use crate::render::RenderError;

/// Every chunk of the belt has this size, so any of them can serve any later frame.
const CHUNK_BYTES: u64 = 4 << 20;

/// Longer writes are cut up: for the chunks, and so that threads can copy in parallel.
const MAX_COPY_BYTES: usize = 512 << 10;

/// Copying this many bytes costs about as much as a row of a dense sweep.
const BYTES_PER_ROW_OF_WORK: usize = 64;

#[derive(Debug)]
pub(in crate::render) struct Staging {
    belt: StagingBelt,
    max_copy_bytes: usize,
}

impl Staging {
    pub fn new(device: &wgpu::Device) -> Self {
        let chunk_bytes = CHUNK_BYTES.min(device.limits().max_buffer_size / wgpu::MAP_ALIGNMENT * wgpu::MAP_ALIGNMENT);
        Self {
            belt: StagingBelt::new(device.clone(), chunk_bytes),
            max_copy_bytes: MAX_COPY_BYTES.min(chunk_bytes as usize),
        }
    }

    pub fn begin<'a, 'data>(&'a mut self, encoder: &'a mut wgpu::CommandEncoder) -> Uploads<'a, 'data> {
        Uploads { staging: self, encoder, copies: SmallVec::new(), bytes: 0 }
    }

    /// Call it once, before `encoder` is submitted. Until then, all uploads share the chunks.
    pub fn unmap(&mut self, encoder: &wgpu::CommandEncoder) {
        self.belt.finish_and_recall_on_submit(encoder);
    }
}

struct PendingCopy<'data> {
    chunk: wgpu::Buffer,
    range: Range<u64>,
    data: &'data [u8],
}

/// Copies that are recorded in an encoder, and whose bytes [`Self::finish`] supplies.
pub(in crate::render) struct Uploads<'a, 'data> {
    staging: &'a mut Staging,
    encoder: &'a mut wgpu::CommandEncoder,
    copies: SmallVec<PendingCopy<'data>, 32>,
    bytes: usize,
}

impl<'data> Uploads<'_, 'data> {
    /// Writes `values` to `buffer`, from its element `first` on.
    pub fn write<T: bytemuck::Pod>(&mut self, buffer: &wgpu::Buffer, first: usize, values: &'data [T]) {
        let alignment = const { wgpu::BufferSize::new(wgpu::COPY_BUFFER_ALIGNMENT).unwrap() };
        let mut offset = (first * size_of::<T>()) as u64;
        for data in bytemuck::cast_slice::<T, u8>(values).chunks(self.staging.max_copy_bytes) {
            let size = wgpu::BufferSize::new(data.len() as u64).expect("a chunk of a slice is never empty");
            let slice = self.staging.belt.allocate(size, alignment);
            let range = slice.offset()..slice.offset() + size.get();
            self.encoder.copy_buffer_to_buffer(slice.buffer(), range.start, buffer, offset, size.get());
            self.copies.push(PendingCopy { chunk: slice.buffer().clone(), range, data });
            self.bytes += data.len();
            offset += size.get();
        }
    }

    /// Returns the number of bytes uploaded.
    pub fn finish(self) -> Result<usize, RenderError> {
        let first_error = OnceLock::new();
        let tasks = parallel::task_count(self.bytes / BYTES_PER_ROW_OF_WORK).min(self.copies.len());
        // Mapped memory cannot be sent between threads, so each task maps its own range.
        parallel::for_each(tasks, self.copies.iter(), |copy| {
            match copy.chunk.get_mapped_range_mut(copy.range.clone()) {
                Ok(mut memory) => memory.copy_from_slice(copy.data),
                Err(error) => _ = first_error.set(error),
            }
        });
        first_error.into_inner().map_or(Ok(self.bytes), |error| Err(RenderError::from_wgpu_error(error)))
    }
}
