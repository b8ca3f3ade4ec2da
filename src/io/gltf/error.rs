//! Why a file did not load, and where in it.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{SharedError, format_path_prefix};
use crate::scene::SceneError;

/// Why a glTF file did not load. Its message names the file, the object in it and what failed.
///
/// `source()` returns the underlying error, if there is one: an [`io::Error`], a [`SceneError`], a
/// [`MeshError`](crate::MeshError), a [`ClipError`](crate::ClipError), or that of a parser or decoder.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{message}", format_path_prefix(.path))]
pub struct Error {
    /// `None` for a stream.
    path: Option<PathBuf>,
    kind: ErrorKind,
    message: String,
    source: Option<SharedError>,
}

impl Error {
    /// The kind of cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The file, or one that it refers to, cannot be read.
    Unreadable,
    /// It breaks the glTF specification, or the scene rejected its nodes.
    Invalid,
    /// It needs another version of glTF, or an extension that phalanx lacks.
    Unsupported,
    /// It refers to a hidden file, or to one outside its directory. [`Loader::root`](super::Loader::root) allows that.
    OutsideRoot,
    /// It would take more than [`MAX_BYTES`](super::MAX_BYTES) allows.
    TooLarge,
}

/// An error that does not know its file yet. Text from the file goes in with `{:?}`, which escapes it.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    kind: ErrorKind,
    message: String,
    source: Option<SharedError>,
}

pub(super) type Result<T> = std::result::Result<T, Problem>;

impl Problem {
    /// Whether the cause is a size limit or an access rule, as opposed to missing or damaged data.
    pub fn is_denial(&self) -> bool {
        matches!(self.kind, ErrorKind::OutsideRoot | ErrorKind::TooLarge)
    }

    pub fn from_io_error(message: impl Display, error: io::Error) -> Self {
        ErrorKind::Unreadable.because(message).with_source(error)
    }

    pub fn with_source(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self { source: Some(SharedError::new(source)), ..self }
    }

    /// The message, followed by that of the source if there is one.
    pub fn format_with_source(&self) -> String {
        match &self.source {
            Some(source) => format!("{}: {source}", self.message),
            None => self.message.clone(),
        }
    }

    pub fn into_error(self, path: Option<&Path>) -> Error {
        Error { path: path.map(Into::into), kind: self.kind, message: self.message, source: self.source }
    }
}

impl From<SceneError> for Problem {
    fn from(error: SceneError) -> Self {
        invalid("cannot add it to the scene").with_source(error)
    }
}

impl From<crate::asset::MeshError> for Problem {
    fn from(error: crate::asset::MeshError) -> Self {
        invalid("invalid geometry").with_source(error)
    }
}

impl ErrorKind {
    pub(super) fn because(self, cause: impl Display) -> Problem {
        Problem { kind: self, message: cause.to_string(), source: None }
    }
}

pub(super) fn invalid(cause: impl Display) -> Problem {
    ErrorKind::Invalid.because(cause)
}

pub(super) trait Within {
    /// Puts the location, such as "mesh 3", in front of an error's message.
    fn within(self, what: &str, index: usize) -> Self;
}

impl<T> Within for Result<T> {
    fn within(self, what: &str, index: usize) -> Self {
        self.map_err(|problem| Problem { message: format!("{what} {index}: {}", problem.message), ..problem })
    }
}

/// `items[index]`, or an error that names what is missing.
pub(super) fn lookup<'a, T>(items: &'a [T], what: &str, index: usize) -> Result<&'a T> {
    items.get(index).ok_or_else(|| invalid(format_args!("there is no {what} {index}")))
}
