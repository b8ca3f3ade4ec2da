//! Why a log was not read, and where in it.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{SharedIoError, format_path_prefix};

/// Why a log was not read. Its message names the file, the line, the column and the cause.
/// If reading failed, the cause is the [`io::Error`] that `source()` returns.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{problem}", format_path_prefix(.path))]
pub struct Error {
    /// `None` for a stream.
    path: Option<PathBuf>,
    problem: Problem,
    source: Option<SharedIoError>,
}

impl Error {
    /// The line of the file, from 1, if the fault lies in one.
    pub fn line(&self) -> Option<u32> {
        self.problem.line
    }

    /// The column, from 1, if the fault lies in one.
    pub fn column(&self) -> Option<usize> {
        self.problem.column.as_ref().map(|(index, _)| index + 1)
    }
}

/// An error that does not know its file yet. Text from the file goes in with `{:?}`, which escapes it.
#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub line: Option<u32>,
    /// Its index and its title.
    pub column: Option<(usize, Box<str>)>,
    pub cause: String,
    pub io_error: Option<SharedIoError>,
}

pub(super) type Result<T> = std::result::Result<T, Problem>;

impl Problem {
    pub fn new(line: impl Into<Option<u32>>, cause: impl Display) -> Self {
        Self { line: line.into(), column: None, cause: cause.to_string(), io_error: None }
    }

    pub fn from_io_error(error: io::Error) -> Self {
        Self { io_error: Some(error.into()), ..Self::new(None, "cannot read the log") }
    }

    pub fn into_error(self, path: Option<&Path>) -> Error {
        Error { path: path.map(Into::into), source: self.io_error.clone(), problem: self }
    }
}

impl Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, &self.column) {
            (Some(line), Some((index, title))) => write!(f, "line {line}, column {} ({title:?}): ", index + 1)?,
            (Some(line), None) => write!(f, "line {line}: ")?,
            (None, _) => {}
        }
        f.write_str(&self.cause)
    }
}
