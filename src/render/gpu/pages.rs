//! Arrays on the GPU that may be longer than one buffer binding allows.

use std::marker::PhantomData;
use std::ops::Range;

use wgpu::BufferUsages;

use crate::render::gpu::device::Gpu;
use crate::render::gpu::staging::Uploads;

/// Sending this many bytes that need not be sent costs about as much as one more copy command.
const MAX_GAP_BYTES: usize = 8192;

/// An array of `T` in buffers of `page_len` elements each; the last may be shorter.
#[derive(Debug)]
pub(in crate::render) struct Pages<T> {
    buffers: Vec<wgpu::Buffer>,
    page_len: usize,
    capacity: usize,
    label: &'static str,
    usage: BufferUsages,
    element: PhantomData<T>,
}

impl<T: bytemuck::Pod> Pages<T> {
    pub fn new(label: &'static str, page_len: usize, usage: BufferUsages) -> Self {
        Self { buffers: Vec::new(), page_len, capacity: 0, label, usage, element: PhantomData }
    }

    /// Storage buffers that uploads can fill, each as long as a binding allows.
    pub fn for_storage(gpu: &Gpu, label: &'static str) -> Self {
        Self::new(label, get_max_page_len::<T>(&gpu.limits), BufferUsages::STORAGE | BufferUsages::COPY_DST)
    }

    /// Allocates capacity for `len` elements, and frees memory if that is far less than before.
    /// Returns true if the buffers were replaced, so that their contents are gone.
    pub fn fit(&mut self, gpu: &Gpu, len: usize) -> bool {
        const SMALL: usize = 1024;
        if len <= self.capacity && self.capacity <= 4 * len.max(SMALL) {
            return false;
        }
        self.capacity = (len + len / 4).max(SMALL);
        let buffer =
            |page: Range<usize>| gpu.create_buffer(self.label, (page.len() * size_of::<T>()) as u64, self.usage);
        self.buffers = split(0..self.capacity, self.page_len).map(|(_, page)| buffer(page)).collect();
        true
    }

    /// Uploads `values[range]` to the same indices here.
    pub fn write<'data>(&self, uploads: &mut Uploads<'_, 'data>, values: &'data [T], range: Range<usize>) {
        self.write_at(uploads, range.start, &values[range]);
    }

    /// As [`Self::write`] for each of `ranges`, which must ascend. It also uploads the short gaps between them.
    pub fn write_ranges<'data>(
        &self,
        uploads: &mut Uploads<'_, 'data>,
        values: &'data [T],
        ranges: impl Iterator<Item = Range<usize>>,
    ) {
        let mut merged = 0..0;
        for range in ranges {
            if merged.is_empty() || (range.start - merged.end) * size_of::<T>() > MAX_GAP_BYTES {
                self.write(uploads, values, merged.clone());
                merged.start = range.start;
            }
            merged.end = range.end;
        }
        self.write(uploads, values, merged);
    }

    /// Uploads `values` to the indices from `first` on.
    pub fn write_at<'data>(&self, uploads: &mut Uploads<'_, 'data>, first: usize, values: &'data [T]) {
        for (page, part) in split(first..first + values.len(), self.page_len) {
            uploads.write(
                &self.buffers[page],
                part.start,
                &values[page * self.page_len + part.start - first..][..part.len()],
            );
        }
    }

    /// Replaces all that it holds.
    pub fn fill<'data>(&mut self, gpu: &Gpu, uploads: &mut Uploads<'_, 'data>, values: &'data [T]) {
        self.fit(gpu, values.len());
        self.write(uploads, values, 0..values.len());
    }

    /// The buffers, and the capacity of each, in elements.
    pub fn pages(&self) -> (&[wgpu::Buffer], usize) {
        (&self.buffers, self.page_len)
    }

    /// Binds the first `len` elements of a page.
    pub fn bind_page(&self, page: usize, len: usize) -> wgpu::BindingResource<'_> {
        let size = wgpu::BufferSize::new((len * size_of::<T>()) as u64);
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.buffers[page], offset: 0, size })
    }
}

/// Each page that `range` overlaps, with the overlap counted from the start of that page.
pub(in crate::render) fn split(range: Range<usize>, page_len: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let pages = if range.is_empty() { 0..0 } else { range.start / page_len..range.end.div_ceil(page_len) };
    pages.map(move |page| {
        let first = page * page_len;
        (page, range.start.saturating_sub(first)..page_len.min(range.end - first))
    })
}

/// The most elements of `T` that one storage binding holds.
pub(in crate::render) fn get_max_page_len<T>(limits: &wgpu::Limits) -> usize {
    let bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
    (bytes / size_of::<T>() as u64).clamp(1, u32::MAX.into()) as usize
}
