//! Writes frame sequences as numbered images, a GIF or an MP4; and id and depth images to arrays.

mod gif;
mod mp4;
mod pattern;
mod pipeline;
mod survey_file;

use std::fmt::{Debug, Display};
use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

pub use pattern::FramePattern;

use crate::asset::Image;
use crate::error::InvalidValue;
use crate::render::{PendingImage, RenderError};
use pipeline::Pipeline;

/// Why a film was not made. Numbered images that were finished stay, and any other earlier file is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FilmError {
    /// A frame could not be read back.
    #[error(transparent)]
    Render(#[from] RenderError),
    /// The name, the size or the rate is invalid, `ffmpeg` is missing or failed, or the file cannot be written.
    #[error("cannot write {path:?}")]
    File {
        /// The film's name.
        path: PathBuf,
        /// The cause, which `source()` also returns. For an invalid parameter, it wraps an [`InvalidValue`].
        #[source]
        cause: io::Error,
    },
}

/// Takes frames from a renderer. Each is read back while the next is drawn, and encoded on other threads.
///
/// ```no_run
/// # use phalanx::{Film, Format, Orbit, Renderer, Scene};
/// # let (mut scene, camera) = (Scene::new(), Orbit::default());
/// let mut renderer = Renderer::new()?;
/// let mut film = Film::create("flight.mp4", [1280, 720], 30.0)?;
/// for frame in 0..300 {
///     scene.seek(film.time(frame))?;
///     film.add(frame, renderer.start_capture(&mut scene, camera, film.size(), Format::default())?)?;
/// }
/// film.finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
#[must_use = "a GIF or an MP4 appears only once it is finished"]
#[doc(alias("video", "recorder"))]
pub struct Film {
    path: PathBuf,
    size: [u32; 2],
    per_second: f64,
    pending_readback: Option<(u64, PendingImage)>,
    pipeline: Pipeline,
}

fn create_input_error(parameter: &'static str, value: impl Debug, expected: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, InvalidValue::new(parameter, value, expected))
}

impl Film {
    /// The frames that it may have in a second.
    pub const RATES: RangeInclusive<f64> = 1e-3..=1e5;

    /// `path` is a [pattern](FramePattern) of `.png` or `.ppm` files, whose directory is made if it is
    /// missing; a `.gif`, of at most 50 frames a second; or an `.mp4`, which needs `ffmpeg` on the `PATH`.
    ///
    /// Only PNG keeps partial transparency. The other formats composite it over black.
    pub fn create(path: impl AsRef<Path>, size: [u32; 2], frames_per_second: f64) -> Result<Self, FilmError> {
        let (path, per_second) = (path.as_ref(), frames_per_second);
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let pipeline = match (extension.to_str(), FramePattern::new(path)) {
            _ if !Self::RATES.contains(&per_second) => {
                Err(create_input_error("frames_per_second", per_second, "a rate from 0.001 to 100000"))
            }
            (Some("gif"), _) => gif::start(path, size, per_second),
            (Some("mp4"), _) => mp4::start(path, size, per_second),
            (Some("png" | "ppm"), Some(pattern)) => pattern.make_folder().and_then(|()| {
                Pipeline::start(move |number, image| image.save(pattern.path(number)), |saved| saved.collect())
            }),
            _ => Err(create_input_error("path", path, "a .gif, an .mp4, or a pattern such as out/%05d.png")),
        };
        let pipeline = pipeline.map_err(|cause| FilmError::File { path: path.into(), cause })?;
        Ok(Self { path: path.into(), size, per_second, pending_readback: None, pipeline })
    }

    /// The time of the frame with this number, in seconds.
    pub fn time(&self, frame: u64) -> f64 {
        frame as f64 / self.per_second
    }

    /// The width and height of each frame, in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Adds the next frame, and waits only for the one before. `number` names its file.
    pub fn add(&mut self, number: u64, image: PendingImage) -> Result<(), FilmError> {
        self.flush_readback()?;
        self.pending_readback = Some((number, image));
        Ok(())
    }

    /// Adds an image that is already in memory.
    pub fn add_image(&mut self, number: u64, image: Image) -> Result<(), FilmError> {
        self.flush_readback()?;
        let added = if image.size() == self.size {
            self.pipeline.add(number, image)
        } else {
            let expected = format_args!("the film's size, {:?}", self.size);
            Err(create_input_error("image", format_args!("the size {:?}", image.size()), expected))
        };
        added.map_err(|cause| FilmError::File { path: self.path.clone(), cause })
    }

    /// Waits until all frames are written.
    pub fn finish(mut self) -> Result<(), FilmError> {
        self.flush_readback()?;
        self.pipeline.finish().map_err(|cause| FilmError::File { path: self.path, cause })
    }

    fn flush_readback(&mut self) -> Result<(), FilmError> {
        self.pending_readback.take().map_or(Ok(()), |(number, pending)| self.add_image(number, pending.wait()?))
    }
}
