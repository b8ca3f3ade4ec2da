//! A temporary file that can take another file's name.
//!
//! On Linux it has no name until then, so no signal or crash can leave it behind.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::{Builder, TempPath};

/// It is deleted when it is dropped, unless [`Self::persist`] has succeeded.
pub(crate) struct TemporaryFile {
    file: File,
    path: Option<TempPath>,
}

impl TemporaryFile {
    /// Has the permissions of any new file, or with `is_private` access for its owner only.
    pub fn create(directory: &Path, is_private: bool) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Ok(file) = unnamed::create(directory, is_private) {
            return Ok(Self { file, path: None });
        }
        let named = if is_private {
            Builder::new().tempfile_in(directory)
        } else {
            Builder::new().make_in(directory, |path| File::create_new(path))
        };
        let (file, path) = named?.into_parts();
        Ok(Self { file, path: Some(path) })
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// `None` for an unnamed file.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Gives the file the name `destination`, atomically replacing any file that has it.
    pub fn persist(&mut self, destination: &Path) -> io::Result<()> {
        self.file.sync_data()?;
        #[cfg(target_os = "linux")]
        if self.path.is_none() {
            return unnamed::persist(&self.file, destination);
        }
        match self.path.take().map(|path| path.persist(destination)) {
            Some(Err(failure)) => {
                self.path = Some(failure.path);
                Err(failure.error)
            }
            _ => Ok(()),
        }
    }
}

/// `O_TMPFILE`, as open(2) describes it.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;
    use std::path::PathBuf;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{Builder, File, Path, io};

    /// Fails if the file system does not support it, or `/proc` is not mounted.
    pub fn create(directory: &Path, is_private: bool) -> io::Result<File> {
        let mode = Mode::from_raw_mode(if is_private { 0o600 } else { 0o666 });
        let file = File::from(rustix::fs::open(directory, OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC, mode)?);
        get_descriptor_path(&file).metadata()?;
        Ok(file)
    }

    pub fn persist(file: &File, destination: &Path) -> io::Result<()> {
        let source = get_descriptor_path(file);
        let link = |path: &Path| io::Result::Ok(rustix::fs::linkat(CWD, &source, CWD, path, AtFlags::SYMLINK_FOLLOW)?);
        match link(destination) {
            // Only `rename` replaces a file, and it needs a name to start from.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                let directory = destination.parent().unwrap_or(destination);
                Ok(Builder::new().make_in(directory, link)?.persist(destination)?)
            }
            result => result,
        }
    }

    fn get_descriptor_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}
