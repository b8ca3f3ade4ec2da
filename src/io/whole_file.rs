//! Writes a file so that it appears whole or not at all, and otherwise as a plain write would.
//!
//! The contents go to a temporary file, which then replaces the destination atomically. Where replacing it would
//! change more than its contents (hard links, owner, ACL, a FIFO or a device), they are copied into it instead.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::temporary_file::TemporaryFile;

/// Linux's limit on the symbolic links in one path.
const MAX_LINK_COUNT: usize = 40;

/// Writes a file of your own, such as one beside an image, as phalanx writes its files: it appears whole or not at all.
pub fn save_bytes(path: impl AsRef<Path>, bytes: &[u8]) -> io::Result<()> {
    write_whole(path.as_ref(), |file| file.write_all(bytes))
}

/// An output that is being written. If it is dropped before [`Self::commit`], the destination is unchanged.
pub(crate) struct PendingFile {
    temporary: TemporaryFile,
    /// Absolute, and not a symbolic link.
    path: PathBuf,
    /// The destination, open for writing, if it exists.
    existing: Option<File>,
}

impl PendingFile {
    /// Fails if a plain write to `path` would. For a FIFO, it blocks until there is a reader.
    pub fn create(path: &Path) -> io::Result<Self> {
        let existing = match File::options().write(true).open(path) {
            Ok(file) => Some(file),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let path = follow_links(path)?;
        let directory = path.parent().unwrap_or(&path);
        let create_elsewhere = || TemporaryFile::create(&std::env::temp_dir(), true);
        let temporary = match &existing {
            None => TemporaryFile::create(directory, false),
            Some(file) if !file.metadata()?.is_file() => create_elsewhere(),
            Some(_) => TemporaryFile::create(directory, true).or_else(|error| match error.kind() {
                io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => create_elsewhere(),
                _ => Err(error),
            }),
        }?;
        Ok(Self { temporary, path, existing })
    }

    /// Where the contents go, for a writer that cannot use [`Self::write`].
    pub fn temporary(&self) -> &TemporaryFile {
        &self.temporary
    }

    /// Lets `fill` write the contents, and commits them.
    pub fn write(self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut writer = BufWriter::new(self.temporary.file());
        fill(&mut writer)?;
        writer.into_inner()?;
        self.commit()
    }

    /// Moves the temporary file's contents to the destination.
    pub fn commit(mut self) -> io::Result<()> {
        let Some(mut existing) = self.existing else { return self.temporary.persist(&self.path) };
        if !existing.metadata()?.is_file() {
            return copy_from_offset(self.temporary.file(), 0, u64::MAX, &mut existing);
        }
        if copy_metadata(&existing, self.temporary.file()).unwrap_or(false) {
            match self.temporary.persist(&self.path) {
                // The destination is a mount point, or its directory is not writable.
                Err(error) if is_rename_forbidden(&error) => {}
                result => return result,
            }
        }
        overwrite_contents(self.temporary.file(), &mut existing)
    }
}

pub(crate) fn write_whole(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    PendingFile::create(path)?.write(fill)
}

/// Unlike `canonicalize`, it also follows a link whose target does not exist.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINK_COUNT {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }
    Ok(path)
}

fn is_rename_forbidden(error: &io::Error) -> bool {
    use io::ErrorKind::{CrossesDevices, PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(error.kind(), CrossesDevices | PermissionDenied | ReadOnlyFilesystem | ResourceBusy)
}

/// Returns whether `replacement` can now replace `existing` with no change but to the contents.
fn copy_metadata(existing: &File, replacement: &File) -> io::Result<bool> {
    let metadata = existing.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if metadata.nlink() != 1 {
            return Ok(false);
        }
        // Before the permissions, since it clears the set-user-ID bit.
        fchown(replacement, Some(metadata.uid()), Some(metadata.gid()))?;
    }
    replacement.set_permissions(metadata.permissions())?;
    cfg_select! {
        target_os = "linux" => Ok(read_extended_attributes(existing)? == read_extended_attributes(replacement)?),
        _ => Ok(true),
    }
}

/// The value for each name. They include the ACL and the security label.
#[cfg(target_os = "linux")]
fn read_extended_attributes(file: &File) -> io::Result<std::collections::BTreeMap<Vec<u8>, Vec<u8>>> {
    use rustix::fs::{fgetxattr, flistxattr};
    /// The kernel's limit on the list of names, and on a value.
    const MAX_BYTES: usize = 1 << 16;
    let mut names = vec![0; MAX_BYTES];
    let length = match flistxattr(file, &mut names[..]) {
        Err(rustix::io::Errno::NOTSUP) => 0,
        result => result?,
    };
    let read_attribute = |name: &[u8]| {
        let mut value = vec![0; MAX_BYTES];
        let length = fgetxattr(file, name, &mut value[..])?;
        value.truncate(length);
        Ok((name.to_vec(), value))
    };
    names[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(read_attribute).collect()
}

/// Appends the part beyond the old length first, so that a full disk fails before any old byte is overwritten.
fn overwrite_contents(source: &File, destination: &mut File) -> io::Result<()> {
    let old_length = destination.seek(SeekFrom::End(0))?;
    if let Err(error) = copy_from_offset(source, old_length, u64::MAX, destination) {
        destination.set_len(old_length)?;
        return Err(error);
    }
    destination.rewind()?;
    copy_from_offset(source, 0, old_length, destination)?;
    destination.set_len(source.metadata()?.len())?;
    destination.sync_data()
}

fn copy_from_offset(mut source: &File, offset: u64, max_length: u64, destination: &mut File) -> io::Result<()> {
    source.seek(SeekFrom::Start(offset))?;
    io::copy(&mut source.take(max_length), destination).map(drop)
}
