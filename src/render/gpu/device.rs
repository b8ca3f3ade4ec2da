//! A device and its queue, with wgpu's errors turned into values.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use wgpu::{BufferUsages, ErrorFilter, Features, PollError};

use crate::render::RenderError;
use crate::serial::create_serial;

const OPTIONAL_FEATURES: Features =
    Features::INDIRECT_FIRST_INSTANCE.union(Features::TIMESTAMP_QUERY).union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);

/// Opens the fastest adapter, with all of its limits and the features that phalanx can use.
pub(in crate::render) async fn request(
    instance: &wgpu::Instance,
    surface: Option<&wgpu::Surface<'_>>,
) -> Result<(wgpu::Device, wgpu::Queue, wgpu::Adapter), RenderError> {
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
        compatible_surface: surface,
        ..Default::default()
    };
    let adapter = instance.request_adapter(&options).await.map_err(|_| RenderError::NoAdapter)?;
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("phalanx"),
        required_features: adapter.features() & OPTIONAL_FEATURES,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    let opened = adapter.request_device(&descriptor).await;
    let (device, queue) = opened.map_err(RenderError::from_wgpu_error)?;
    Ok((device, queue, adapter))
}

/// Never given out twice in a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::render) struct Serial(u64);

impl Serial {
    pub fn next() -> Self {
        Self(create_serial())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    /// Of a device that phalanx opened, on an instance of its own.
    pub(in crate::render) serial: Option<Serial>,
    /// Whether the driver runs on the CPU.
    pub(in crate::render) is_software: bool,
    unsupported_reason: Option<&'static str>,
}

/// Why a device would draw wrong images, or none.
fn find_unsupported_reason(device: &wgpu::Device) -> Option<&'static str> {
    match device.limits() {
        // It cannot view a texture without sRGB, and on Mesa it loses terrain, particles and some sprites.
        _ if device.adapter_info().backend == wgpu::Backend::Gl => Some("it is driven through OpenGL"),
        wgpu::Limits { max_compute_invocations_per_workgroup: ..256, .. } => {
            Some("it cannot run compute shaders of 256 threads")
        }
        wgpu::Limits { max_storage_buffers_per_shader_stage: ..8, .. } => {
            Some("it has fewer than 8 storage buffers for each shader stage")
        }
        _ => None,
    }
}

/// Mesa's software driver frees megabytes of small blocks after each pass. glibc returns those to the kernel, and
/// faulting them in again can take a third of a frame. Freeing one mapped block raises its threshold for that to twice
/// the block's size, as mallopt(3) describes. No page of the block is touched.
fn raise_heap_trim_threshold() {
    if cfg!(target_env = "gnu") {
        // Just under the largest size that counts.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20)));
    }
}

impl Gpu {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let is_software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
        if is_software {
            raise_heap_trim_threshold();
        }
        Self {
            limits: device.limits(),
            is_software,
            unsupported_reason: find_unsupported_reason(&device),
            device,
            queue,
            serial: None,
        }
    }

    /// wgpu tells the devices of one instance apart, but takes another instance's texture for one of its own.
    pub(in crate::render) fn check_owns(&self, device_serial: Option<Serial>) -> Result<(), RenderError> {
        if self.serial.zip(device_serial).is_some_and(|(own, its)| own != its) {
            Err(RenderError::OtherDevice)
        } else {
            Ok(())
        }
    }

    /// Runs `work` if the device is fit for it, and returns as an error what wgpu would otherwise panic over.
    pub fn checked<T>(&self, work: impl FnOnce() -> Result<T, RenderError>) -> Result<T, RenderError> {
        if let Some(reason) = self.unsupported_reason {
            return Err(RenderError::UnsuitableAdapter { name: self.device.adapter_info().name, reason });
        }
        let is_lost = || self.capture_errors(|| self.submit(None)).err() == Some(RenderError::DeviceLost);
        match self.capture_errors(work) {
            // A lost device creates only invalid objects, whose use is reported as some other error.
            Err(RenderError::Device(_)) if is_lost() => Err(RenderError::DeviceLost),
            result => result,
        }
    }

    /// An error that wgpu reports during `work` replaces its result.
    fn capture_errors<T>(&self, work: impl FnOnce() -> Result<T, RenderError>) -> Result<T, RenderError> {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = work();
        // Scopes pop in reverse, so running out of memory wins over the invalid objects that it leaves.
        let errors = scopes.into_iter().rev().filter_map(|scope| {
            // Native backends know the answer at once, and a browser must not be waited for.
            match pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(error) => error,
                Poll::Pending => None,
            }
        });
        errors.reduce(|first, _| first).map_or(result, |error| Err(RenderError::from_wgpu_error(error)))
    }

    /// Submits the queue's pending writes, and then `encoder`. Call it inside [`Self::checked`].
    ///
    /// wgpu reports the loss of a device only to one callback, which belongs to the host. But it rejects a wait for a
    /// submission that it has dropped, and loss is the only cause of that which no error scope reports.
    pub fn submit(&self, encoder: Option<wgpu::CommandEncoder>) -> Result<wgpu::SubmissionIndex, RenderError> {
        let index = self.queue.submit(encoder.map(wgpu::CommandEncoder::finish));
        // The wait is instant once the queue is empty. One with a timeout can fail an assertion in wgpu, if another thread polls.
        if self.poll(wgpu::PollType::Poll)?.is_queue_empty() {
            self.wait_for(index.clone())?;
        }
        Ok(index)
    }

    /// Blocks until the GPU has finished all that was submitted.
    pub fn wait(&self) -> Result<(), RenderError> {
        self.checked(|| self.wait_for(self.submit(None)?))
    }

    /// Blocks until the GPU has finished that submission.
    pub fn wait_for(&self, index: wgpu::SubmissionIndex) -> Result<(), RenderError> {
        self.poll(wgpu::PollType::Wait { submission_index: Some(index), timeout: None }).map(drop)
    }

    fn poll(&self, poll_type: wgpu::PollType) -> Result<wgpu::PollStatus, RenderError> {
        // wgpu panics, past any error scope, if the driver loses the device during the wait.
        match catch_unwind(AssertUnwindSafe(|| self.device.poll(poll_type))) {
            Ok(Ok(status)) => Ok(status),
            Ok(Err(error @ PollError::Timeout)) => Err(RenderError::from_wgpu_error(error)),
            Ok(Err(PollError::WrongSubmissionIndex(..))) | Err(_) => Err(RenderError::DeviceLost),
        }
    }

    pub fn create_encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    pub fn create_buffer(&self, label: &str, size: u64, usage: BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A uniform buffer that always holds `value`. wgpu's `create_buffer_init` would panic on a lost device.
    pub fn create_uniform_buffer<T: bytemuck::Pod>(&self, value: &T) -> wgpu::Buffer {
        let buffer =
            self.create_buffer("uniform", size_of::<T>() as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        self.queue.write_buffer(&buffer, 0, bytemuck::bytes_of(value));
        buffer
    }

    pub fn create_clamping_sampler(
        &self,
        filter: wgpu::FilterMode,
        compare: Option<wgpu::CompareFunction>,
    ) -> wgpu::Sampler {
        self.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter,
            min_filter: filter,
            compare,
            ..Default::default()
        })
    }

    /// The largest buffer that can be used whole in this way.
    pub fn get_max_buffer_size(&self, usage: BufferUsages) -> u64 {
        let binding =
            if usage.contains(BufferUsages::STORAGE) { self.limits.max_storage_buffer_binding_size } else { u64::MAX };
        self.limits.max_buffer_size.min(binding)
    }

    pub fn check_buffer_size(&self, bytes: u64, usage: BufferUsages) -> Result<(), RenderError> {
        let limit = self.get_max_buffer_size(usage);
        if bytes <= limit { Ok(()) } else { Err(RenderError::BufferSize { bytes, limit }) }
    }

    pub(in crate::render) fn create_texture(
        &self,
        label: &str,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
        layers: TextureLayers,
    ) -> Result<wgpu::Texture, RenderError> {
        let limit = self.limits.max_texture_dimension_2d;
        if ![width, height].iter().all(|side| (1..=limit).contains(side)) {
            return Err(RenderError::TextureSize { size: [width, height], limit });
        }
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        let dimension = wgpu::TextureDimension::D2;
        let (size, mip_level_count, sample_count) = match layers {
            TextureLayers::Samples(count) => (size, 1, count),
            TextureLayers::MipmappedArray(count) => {
                (wgpu::Extent3d { depth_or_array_layers: count, ..size }, size.max_mips(dimension), 1)
            }
            TextureLayers::Array(count) => (wgpu::Extent3d { depth_or_array_layers: count, ..size }, 1, 1),
            TextureLayers::Levels(count) => (size, count, 1),
            TextureLayers::WithLinearView => (size, 1, 1),
        };
        let (label, linear_format) = (Some(label), [format.remove_srgb_suffix()]);
        let view_formats = if let TextureLayers::WithLinearView = layers { &linear_format[..] } else { &[] };
        let descriptor = wgpu::TextureDescriptor {
            label,
            size,
            mip_level_count,
            sample_count,
            dimension,
            format,
            usage,
            view_formats,
        };
        Ok(self.device.create_texture(&descriptor))
    }

    pub fn write_texels(
        &self,
        destination: wgpu::TexelCopyTextureInfo<'_>,
        [width, height]: [u32; 2],
        texels: &[[u8; 4]],
    ) {
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width), ..Default::default() };
        let extent = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        self.queue.write_texture(destination, texels.as_flattened(), layout, extent);
    }

    /// A bind group whose bindings count up from 0.
    pub fn create_bind_group<const N: usize>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: [wgpu::BindingResource<'_>; N],
    ) -> wgpu::BindGroup {
        let entry =
            |binding: usize| wgpu::BindGroupEntry { binding: binding as u32, resource: resources[binding].clone() };
        let entries: [_; N] = std::array::from_fn(entry);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }

    /// A layout whose bindings count up from 0.
    pub fn create_bind_group_layout(
        &self,
        visibility: wgpu::ShaderStages,
        types: &[wgpu::BindingType],
    ) -> wgpu::BindGroupLayout {
        self.create_mixed_layout(types.iter().map(|&ty| (visibility, ty)))
    }

    /// The same, with each binding seen by stages of its own.
    pub fn create_mixed_layout(
        &self,
        bindings: impl IntoIterator<Item = (wgpu::ShaderStages, wgpu::BindingType)>,
    ) -> wgpu::BindGroupLayout {
        let entry = |(binding, (visibility, ty))| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    }

    pub fn create_compute_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        entry_point: &str,
        layouts: &[Option<&wgpu::BindGroupLayout>],
        constants: &[(&str, f64)],
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: Some(&self.create_pipeline_layout(layouts)),
            module,
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions { constants, ..Default::default() },
            cache: None,
        })
    }

    pub fn create_pipeline_layout(
        &self,
        bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
    ) -> wgpu::PipelineLayout {
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() })
    }
}

/// A bind group that sorts by when it was made, so that the order of draws never depends on addresses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::render) struct OrderedBindGroup {
    pub number: u64,
    pub bind_group: wgpu::BindGroup,
}

/// What a texture has several of.
#[derive(Clone, Copy)]
pub(in crate::render) enum TextureLayers {
    Samples(u32),
    Levels(u32),
    MipmappedArray(u32),
    Array(u32),
    /// Views of its own format, and of the same without sRGB.
    WithLinearView,
}

pub(in crate::render) const fn describe_buffer_binding(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub(in crate::render) const fn describe_image_binding(view_dimension: wgpu::TextureViewDimension) -> wgpu::BindingType {
    wgpu::BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: true },
        view_dimension,
        multisampled: false,
    }
}

pub(in crate::render) const SAMPLER_BINDING: wgpu::BindingType =
    wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);

/// A pass into one colour texture, with no depth and one sample.
pub(crate) fn begin_color_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
    timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let color_attachments =
        &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments,
        timestamp_writes,
        ..Default::default()
    })
}

/// A pass that clears a depth texture and stores it, with no colour.
pub(in crate::render) fn begin_depth_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    view: &wgpu::TextureView,
    far_depth: f32,
    timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
) -> wgpu::RenderPass<'a> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(far_depth), store: wgpu::StoreOp::Store });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }),
        timestamp_writes,
        ..Default::default()
    })
}
