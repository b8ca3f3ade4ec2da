//! Reads flight logs from CSV files, and replays them.
//!
//! A row is `time,id,x,y,z`, optionally with `qx,qy,qz,qw` or `roll,pitch,yaw`, and with `parent`,
//! `scale` and `color`. `docs/tracks.md` has the whole format.
//!
//! ```no_run
//! use phalanx::{Orbit, Scene, Viewer, tracks};
//!
//! let mut scene = Scene::new();
//! let root = scene.root();
//! let mut replay = tracks::Replay::new(&mut scene, root, tracks::read("flight.csv")?)?;
//! replay.set_trails(5.0);
//! let start = *replay.log().span().start();
//! let orbit = Orbit::default().framing_bounds(replay.bounds(), [1280, 720]);
//! Viewer::new(scene).orbit(orbit).run(|frame| Ok(replay.pose(frame.scene, start + frame.scene.time())?))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod axes;
mod bake;
mod clip_times;
mod course;
mod error;
mod log;
mod read;
mod replay;
mod sample;
mod trails;

use std::io::Read;
use std::path::Path;

pub use axes::Up;
pub use error::Error;
pub use log::Log;
pub use replay::Replay;

/// The largest file that is read.
pub const MAX_BYTES: u64 = 8 << 30;

/// The most parents that may lie above an agent.
pub const MAX_DEPTH: usize = 1000;

/// Reads a log with the default [`Reader`].
pub fn read(path: impl AsRef<Path>) -> Result<Log, Error> {
    Reader::default().read(path)
}

/// The unit of `roll`, `pitch` and `yaw`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "AngleUnit")]
pub enum Angles {
    /// A full turn is 2π.
    Radians,
    /// A full turn is 360.
    Degrees,
}

/// Settings for reading.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Reader {
    up: Up,
    angles: Option<Angles>,
}

impl Reader {
    /// Sets the axis that points up where the header names none. The default is Z.
    pub fn up(self, up: Up) -> Self {
        Self { up, ..self }
    }

    /// Sets the unit of angles whose header names none. Without it they are radians, and one
    /// beyond a full turn is an error.
    pub fn angles(self, angles: Angles) -> Self {
        Self { angles: Some(angles), ..self }
    }

    /// Reads a whole file, on all cores.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Log, Error> {
        self.read_with_progress(path, |_| ())
    }

    /// As [`Self::read`], and tells `progress` from time to time what fraction of the file has been read.
    pub fn read_with_progress(&self, path: impl AsRef<Path>, progress: impl FnMut(f32) + Send) -> Result<Log, Error> {
        let path = path.as_ref();
        read::read_file(path, *self, progress).map_err(|problem| problem.into_error(Some(path)))
    }

    /// As [`Self::read`], from a stream or a `&[u8]`.
    #[doc(alias("from_bytes", "from_reader", "parse"))]
    pub fn read_from(&self, mut reader: impl Read + Send) -> Result<Log, Error> {
        read::read_stream(&mut reader, *self, &mut |_| ()).map_err(|problem| problem.into_error(None))
    }
}
