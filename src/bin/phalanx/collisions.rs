//! Rejects an output that would overwrite an input, or another output of the same command.
//!
//! Files are compared by identity, so links and other spellings of a path are found too.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use phalanx::FramePattern;

use crate::output::exit_with_usage_error;

/// Linux's limit on the symbolic links in one path.
const MAX_LINK_COUNT: u32 = 40;

/// A file, or a numbered sequence of them, that a command is about to write.
pub struct Output<'a> {
    /// The argument that names it, for messages.
    pub argument: &'static str,
    pub path: &'a Path,
    /// If `path` is a pattern, the frames that are written.
    pub frames: Option<Range<u64>>,
}

impl<'a> Output<'a> {
    pub fn file(argument: &'static str, path: &'a Path) -> Self {
        Self { argument, path, frames: None }
    }
}

/// Exits with a usage error if an output is an input, another output, or the file that standard output goes to.
pub fn reject_collisions(inputs: &[PathBuf], outputs: &[Output<'_>]) {
    if let Err(Collision { output, other }) = find_collision(inputs, outputs) {
        exit_with_usage_error(format_args!("{output} would overwrite {other}: they are the same file"));
    }
}

/// Two descriptions of one file.
struct Collision {
    output: String,
    other: String,
}

fn describe_file(argument: &str, path: &Path) -> String {
    format!("{argument} {path:?}")
}

fn find_collision(inputs: &[PathBuf], outputs: &[Output<'_>]) -> Result<(), Collision> {
    let mut descriptions = HashMap::default();
    if cfg!(unix) {
        descriptions.extend(FileId::of_existing("/dev/stdout".as_ref()).map(|id| (id, "standard output".into())));
    }
    for input in inputs {
        descriptions.extend(FileId::of_existing(input).map(|id| (id, describe_file("the input", input))));
    }

    let mut sequences = Vec::new();
    for output in outputs {
        let paths = match Sequence::new(output) {
            Some(sequence) => sequences.push_mut(sequence).list_existing_files(),
            None => vec![output.path.into()],
        };
        for path in paths {
            if let Some(id) = FileId::of_output(&path)
                && let Some(other) = descriptions.insert(id, describe_file(output.argument, &path))
            {
                return Err(Collision { output: describe_file(output.argument, &path), other });
            }
        }
    }

    // The frames that do not exist yet are too many to look up, so they are compared by name.
    for (index, sequence) in sequences.iter().enumerate() {
        for (id, other) in &descriptions {
            if let FileId::Path(path) = id
                && !path.exists()
                && let Some(frame) = sequence.find_frame(path)
            {
                return Err(Collision { output: sequence.describe_frame(frame), other: other.clone() });
            }
        }
        for earlier in sequences[..index].iter().filter(|earlier| earlier.may_overlap(sequence)) {
            for earlier_frame in earlier.frames.clone() {
                if let Some(frame) = sequence.find_frame(&earlier.get_resolved_path(earlier_frame)) {
                    let other = earlier.describe_frame(earlier_frame);
                    return Err(Collision { output: sequence.describe_frame(frame), other });
                }
            }
        }
    }
    Ok(())
}

#[derive(PartialEq, Eq, Hash)]
enum FileId {
    #[cfg(unix)]
    Inode { device: u64, inode: u64 },
    /// A resolved path, for a file that has no inode number to compare.
    Path(PathBuf),
}

impl FileId {
    /// `None` unless it is a regular file: writing to a FIFO or a device overwrites nothing.
    fn of_existing(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(Metadata::is_file);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            metadata.map(|metadata| Self::Inode { device: metadata.dev(), inode: metadata.ino() })
        }
        #[cfg(not(unix))]
        metadata.map(|_| Self::Path(resolve_path(path)))
    }

    fn of_output(path: &Path) -> Option<Self> {
        let resolved = resolve_path(path);
        if resolved.exists() { Self::of_existing(&resolved) } else { Some(Self::Path(resolved)) }
    }
}

/// The files that a pattern names.
struct Sequence {
    argument: &'static str,
    pattern: FramePattern,
    resolved_directory: PathBuf,
    frames: Range<u64>,
}

impl Sequence {
    fn new(output: &Output<'_>) -> Option<Self> {
        Some(Self {
            argument: output.argument,
            frames: output.frames.clone()?,
            pattern: FramePattern::new(output.path)?,
            resolved_directory: resolve_path(output.path.parent()?),
        })
    }

    fn describe_frame(&self, frame: u64) -> String {
        describe_file(self.argument, &self.pattern.path(frame))
    }

    fn get_resolved_path(&self, frame: u64) -> PathBuf {
        self.resolved_directory.join(self.pattern.path(frame).file_name().unwrap_or_default())
    }

    fn parse_frame(&self, file_name: &OsStr) -> Option<u64> {
        self.pattern.parse_frame(file_name).filter(|frame| self.frames.contains(frame))
    }

    fn find_frame(&self, resolved_path: &Path) -> Option<u64> {
        self.parse_frame(resolved_path.file_name()?)
            .filter(|_| resolved_path.parent() == Some(&self.resolved_directory))
    }

    /// Includes dangling links.
    fn list_existing_files(&self) -> Vec<PathBuf> {
        let Ok(entries) = self.resolved_directory.read_dir() else { return Vec::new() };
        let frames = entries.flatten().filter_map(|entry| self.parse_frame(&entry.file_name()));
        frames.map(|frame| self.pattern.path(frame)).collect()
    }

    /// Whether the two paths are equal but for their digits, as `%d.npy` and `1%d.npy` are.
    fn may_overlap(&self, other: &Self) -> bool {
        let strip_digits = |sequence: &Self| {
            sequence.get_resolved_path(0).to_string_lossy().replace(|it: char| it.is_ascii_digit(), "")
        };
        strip_digits(self) == strip_digits(other)
    }
}

/// As `canonicalize`, for a path that may not exist yet or may be a dangling link.
fn resolve_path(path: &Path) -> PathBuf {
    let mut resolved = std::env::current_dir().unwrap_or_default();
    append_resolved(&mut resolved, path, &mut 0);
    resolved
}

fn append_resolved(resolved: &mut PathBuf, path: &Path, link_count: &mut u32) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(component),
        }
        if *link_count < MAX_LINK_COUNT
            && let Ok(target) = resolved.read_link()
        {
            *link_count += 1;
            resolved.pop();
            append_resolved(resolved, &target, link_count);
        } else if let Ok(canonical) = resolved.canonicalize() {
            // This settles the letter case, where the file system ignores it.
            *resolved = canonical;
        }
    }
}
