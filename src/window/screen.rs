//! A window with the renderer that draws into it.

use std::sync::Arc;

use winit::event_loop::ActiveEventLoop;
use winit::window::{Window, WindowAttributes};

use super::cached_frame::CachedFrame;
use super::error::{ViewerError, window_error};
use super::overlay::Overlay;
use super::swapchain::{Surface, Swapchain};
use crate::render::{Format, Gpu, Renderer};
use crate::scene::Scene;
use crate::visibility::Eye;

struct WindowSurface {
    /// `None` only while it is being replaced: a window can have one surface at a time.
    surface: Option<wgpu::Surface<'static>>,
    window: Arc<Window>,
    instance: wgpu::Instance,
    gpu: Gpu,
    config: wgpu::SurfaceConfiguration,
}

impl Surface for WindowSurface {
    fn configure(&mut self, size: [u32; 2]) -> Result<(), ViewerError> {
        [self.config.width, self.config.height] = size;
        let configure = || {
            if let Some(surface) = &self.surface {
                surface.configure(&self.gpu.device, &self.config);
            }
            // Device loss bypasses error scopes, and would leave a surface that panics when asked for a frame.
            self.gpu.submit(None).map(drop)
        };
        Ok(self.gpu.checked(configure)?)
    }

    fn recreate(&mut self) -> Result<(), ViewerError> {
        self.surface = None;
        self.surface = Some(self.instance.create_surface(self.window.clone()).map_err(window_error)?);
        Ok(())
    }

    fn next_texture(&mut self) -> wgpu::CurrentSurfaceTexture {
        // With a scope in place wgpu returns `Validation`, where it would otherwise panic.
        let _scope = self.gpu.device.push_error_scope(wgpu::ErrorFilter::Validation);
        self.surface.as_ref().map_or(wgpu::CurrentSurfaceTexture::Lost, wgpu::Surface::get_current_texture)
    }
}

pub(super) struct Screen {
    pub window: Arc<Window>,
    /// In pixels, as of the last frame.
    pub size: [u32; 2],
    /// Whether its frames may be viewed without sRGB.
    has_non_srgb_view: bool,
    pub overlay: Overlay,
    pub renderer: Renderer,
    swapchain: Swapchain<WindowSurface>,
    cached_frame: Option<CachedFrame>,
}

impl Screen {
    pub fn open(event_loop: &ActiveEventLoop, attributes: WindowAttributes) -> Result<Self, ViewerError> {
        let window = Arc::new(event_loop.create_window(attributes).map_err(window_error)?);
        let display = Box::new(event_loop.owned_display_handle());
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_with_display_handle_from_env(display));
        // With no driver there is no surface either, and the driver is the error to report.
        let surface = instance.create_surface(window.clone());
        let (renderer, adapter) = Renderer::open(&instance, surface.as_ref().ok())?;
        let surface = surface.map_err(window_error)?;

        let config = surface.get_default_config(&adapter, 1, 1);
        let mut config = config.ok_or_else(|| window_error("the adapter cannot present to it"))?;
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let formats = surface.get_capabilities(&adapter).formats;
        config.format = formats.into_iter().find(wgpu::TextureFormat::is_srgb).unwrap_or(config.format);

        let has_non_srgb_view =
            adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::SURFACE_VIEW_FORMATS);
        config.view_formats.extend(has_non_srgb_view.then_some(config.format.remove_srgb_suffix()));
        // Metal allows no second view of a frame that is only ever drawn into.
        if has_non_srgb_view && adapter.get_info().backend == wgpu::Backend::Metal {
            config.usage |= wgpu::TextureUsages::COPY_SRC;
        }
        let (gpu, overlay) = (renderer.gpu().clone(), Overlay::new(&window, renderer.device(), config.format));
        let surface = WindowSurface { surface: Some(surface), window: window.clone(), instance, gpu, config };
        Ok(Self {
            window,
            size: [0; 2],
            has_non_srgb_view,
            overlay,
            renderer,
            swapchain: Swapchain::new(surface),
            cached_frame: None,
        })
    }

    /// The texture for the next frame, or `None` if there is to be none just now.
    pub fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>, ViewerError> {
        let limit = self.renderer.device().limits().max_texture_dimension_2d;
        self.size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.min(limit));
        // A lost device looks like a failure of the surface.
        self.swapchain.acquire(self.size).or_else(|error| Err(self.renderer.wait().map(|()| error)?))
    }

    /// Returns false if it could show the last image again, which it keeps only while the timeline `is_stopped`.
    pub fn draw(
        &mut self,
        frame: &wgpu::Texture,
        scene: &mut Scene,
        camera: Eye,
        is_stopped: bool,
    ) -> Result<bool, ViewerError> {
        let kept = self.cached_frame.take().filter(|cached| cached.matches_size(frame));
        if is_stopped {
            let cached = self.cached_frame.insert(kept.map_or_else(|| CachedFrame::new(&self.renderer, frame), Ok)?);
            return Ok(cached.show(&mut self.renderer, scene, camera, frame)?);
        }
        let target = self.renderer.wrap(frame, self.has_non_srgb_view, Format::default())?;
        self.renderer.render(scene, camera, &target)?;
        Ok(true)
    }

    /// Paints the overlay over the frame and shows it.
    pub fn present(&mut self, frame: wgpu::SurfaceTexture) -> Result<(), ViewerError> {
        let (device, queue) = (self.renderer.device(), self.renderer.queue());
        Ok(self.renderer.gpu().checked(|| {
            self.overlay.paint(device, queue, &frame.texture);
            self.window.pre_present_notify();
            queue.present(frame);
            Ok(())
        })?)
    }
}
