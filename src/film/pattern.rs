//! File names with a frame's number in them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// A name such as `out/%05d.png`, where `%d` is replaced by a number, and `%05d` for one of at least five digits.
///
/// ```
/// # use phalanx::FramePattern;
/// assert_eq!(FramePattern::new("out/%05d.png").unwrap().path(42).to_str(), Some("out/00042.png"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FramePattern {
    directory: PathBuf,
    before: String,
    digits: u8,
    after: String,
}

impl FramePattern {
    /// `None` if the last part of the path has no number placeholder.
    pub fn new(path: impl AsRef<Path>) -> Option<Self> {
        let (before, rest) = path.as_ref().file_name()?.to_str()?.rsplit_once('%')?;
        let (digits, after) = rest.split_once('d')?;
        let digits = if digits.is_empty() { 0 } else { digits.parse().ok()? };
        Some(Self { directory: path.as_ref().parent()?.into(), before: before.into(), digits, after: after.into() })
    }

    /// The file for this frame.
    pub fn path(&self, frame: u64) -> PathBuf {
        self.directory.join(format!("{}{frame:0digits$}{}", self.before, self.after, digits = self.digits.into()))
    }

    /// The frame whose file has this name, if any: the inverse of [`Self::path`], without the directory.
    ///
    /// ```
    /// # use phalanx::FramePattern;
    /// let pattern = FramePattern::new("out/%03d.png").unwrap();
    /// assert_eq!(pattern.parse_frame("042.png"), Some(42));
    /// assert_eq!(pattern.parse_frame("42.png"), None);
    /// ```
    pub fn parse_frame(&self, file_name: impl AsRef<OsStr>) -> Option<u64> {
        let file_name = file_name.as_ref();
        let frame = file_name.to_str()?.strip_prefix(&self.before)?.strip_suffix(&self.after)?.parse().ok()?;
        (self.path(frame).file_name()? == file_name).then_some(frame)
    }

    /// Makes the directory that the files go into, unless it is there.
    pub fn make_folder(&self) -> std::io::Result<()> {
        std::fs::create_dir_all(&self.directory)
    }
}
