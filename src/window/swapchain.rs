//! Gets a frame from a surface, through resizes and every surface error.

use wgpu::CurrentSurfaceTexture;

use super::error::{ViewerError, window_error};

/// wgpu reports a surface that is outdated, lost or busy while it is configured just as it does a wrong configuration.
const MAX_FAILURES: u32 = 10;

/// A window's surface, or a mock.
pub(super) trait Surface {
    fn configure(&mut self, size: [u32; 2]) -> Result<(), ViewerError>;
    fn recreate(&mut self) -> Result<(), ViewerError>;
    fn next_texture(&mut self) -> CurrentSurfaceTexture;
}

#[derive(Debug)]
pub(super) struct Swapchain<S> {
    pub surface: S,
    /// `None` if it must be configured before the next frame.
    configured: Option<[u32; 2]>,
    /// The times in a row that configuring has failed.
    failures: u32,
}

impl<S: Surface> Swapchain<S> {
    pub fn new(surface: S) -> Self {
        Self { surface, configured: None, failures: 0 }
    }

    /// The texture to draw into for a window of this size, or `None` if this frame is to be skipped.
    pub fn acquire(&mut self, size: [u32; 2]) -> Result<Option<wgpu::SurfaceTexture>, ViewerError> {
        if size.contains(&0) {
            return Ok(None);
        }
        if self.configured != Some(size) {
            if let Err(error) = self.surface.configure(size) {
                (self.configured, self.failures) = (None, self.failures + 1);
                return if self.failures < MAX_FAILURES { self.surface.recreate().map(|()| None) } else { Err(error) };
            }
            (self.configured, self.failures) = (Some(size), 0);
        }
        match self.surface.next_texture() {
            CurrentSurfaceTexture::Success(texture) => return Ok(Some(texture)),
            CurrentSurfaceTexture::Suboptimal(texture) => {
                // A surface cannot be configured while one of its textures is out.
                self.configured = None;
                return Ok(Some(texture));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated => self.configured = None,
            CurrentSurfaceTexture::Lost => {
                self.configured = None;
                self.surface.recreate()?;
            }
            CurrentSurfaceTexture::Validation => {
                return Err(window_error("acquiring a surface texture failed validation"));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use CurrentSurfaceTexture::{Lost, Occluded, Outdated, Timeout, Validation};

    use super::*;

    #[derive(Default)]
    struct MockSurface {
        next_result: Option<CurrentSurfaceTexture>,
        calls: Vec<String>,
        failure_count: u32,
    }

    impl Surface for MockSurface {
        fn configure(&mut self, [width, height]: [u32; 2]) -> Result<(), ViewerError> {
            self.calls.push(format!("configure {width}x{height}"));
            self.failure_count = self.failure_count.saturating_sub(1);
            if self.failure_count == 0 { Ok(()) } else { Err(window_error("configuration failed")) }
        }

        fn recreate(&mut self) -> Result<(), ViewerError> {
            self.calls.push("recreate".into());
            Ok(())
        }

        fn next_texture(&mut self) -> CurrentSurfaceTexture {
            self.calls.push("acquire".into());
            self.next_result.take().unwrap_or(Timeout)
        }
    }

    #[test]
    fn an_empty_window_skips_frames_and_then_resumes() {
        let mut swapchain = Swapchain::new(MockSurface::default());
        for size in [[800, 600], [0, 0], [800, 0], [800, 600], [640, 480]] {
            assert!(swapchain.acquire(size).unwrap().is_none());
        }
        assert_eq!(
            swapchain.surface.calls,
            ["configure 800x600", "acquire", "acquire", "configure 640x480", "acquire"]
        );
    }

    #[test]
    fn failed_configuration_recreates_the_surface_a_limited_number_of_times() {
        let mut swapchain = Swapchain::new(MockSurface { failure_count: 2, ..MockSurface::default() });
        (0..2).for_each(|_| assert!(swapchain.acquire([8, 8]).unwrap().is_none()));
        assert_eq!(swapchain.surface.calls, ["configure 8x8", "recreate", "configure 8x8", "acquire"]);
        swapchain.surface.failure_count = u32::MAX;
        assert_eq!((1..).find(|_| swapchain.acquire([9, 9]).is_err()), Some(MAX_FAILURES));
    }

    #[test]
    fn recovers_from_each_surface_error() {
        let cases: [(_, &[&str]); 4] = [
            (Timeout, &["acquire"]),
            (Occluded, &["acquire"]),
            (Outdated, &["configure 8x8", "acquire"]),
            (Lost, &["recreate", "configure 8x8", "acquire"]),
        ];
        for (next_result, expected_calls) in cases {
            let mut swapchain =
                Swapchain::new(MockSurface { next_result: Some(next_result), ..MockSurface::default() });
            assert!(swapchain.acquire([8, 8]).unwrap().is_none());
            swapchain.acquire([8, 8]).unwrap();
            assert_eq!(swapchain.surface.calls[2..], *expected_calls);
        }
        let mut swapchain = Swapchain::new(MockSurface { next_result: Some(Validation), ..MockSurface::default() });
        assert_matches!(swapchain.acquire([8, 8]), Err(ViewerError::Window(_)));
    }
}
