//! The parts that the error types of several modules share.

use std::error::Error;
use std::fmt::{self, Debug, Display};
use std::io;
use std::ops::Deref;
use std::sync::Arc;

/// A value that a call rejected, with the name of its parameter and what was expected.
///
/// It displays as ``invalid `weight`: -0.5, expected a finite value >= 0``.
// Boxed, so that a `Result` that holds it stays small.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid `{}`: {}, expected {}", .0.parameter, .0.value, .0.expected)]
pub struct InvalidValue(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    parameter: &'static str,
    value: String,
    expected: String,
}

impl InvalidValue {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(parameter: &'static str, value: impl Debug, expected: impl Display) -> Self {
        Self(Box::new(Details { parameter, value: format!("{value:?}"), expected: expected.to_string() }))
    }

    /// The name of the parameter, or of the builder method that set the value.
    pub fn parameter(&self) -> &'static str {
        self.0.parameter
    }

    /// The rejected value, as text. For a list, it is the first invalid element.
    pub fn value(&self) -> &str {
        &self.0.value
    }

    /// A description of the valid values.
    pub fn expected(&self) -> &str {
        &self.0.expected
    }
}

/// Fails unless `is_valid`. `value` and `expected` are formatted only on failure.
#[inline]
pub(crate) fn require_valid(
    is_valid: bool,
    parameter: &'static str,
    value: impl Debug,
    expected: impl Display,
) -> Result<(), InvalidValue> {
    if is_valid { Ok(()) } else { Err(InvalidValue::new(parameter, value, expected)) }
}

#[inline]
pub(crate) fn require_non_negative(parameter: &'static str, value: f32) -> Result<(), InvalidValue> {
    require_valid(value >= 0.0 && value.is_finite(), parameter, value, "a finite value >= 0")
}

#[inline]
pub(crate) fn require_positive(parameter: &'static str, value: f32) -> Result<(), InvalidValue> {
    require_valid(value > 0.0 && value.is_finite(), parameter, value, "a finite value > 0")
}

/// The cause inside an error that can be cloned and compared. It dereferences to the cause.
// It does not implement `Error`, so that `source()` returns the cause itself, which callers can downcast.
#[derive(Debug)]
pub struct SharedError<E: ?Sized = dyn Error + Send + Sync>(Arc<E>);

/// A [`SharedError`] that dereferences to an [`io::Error`].
pub type SharedIoError = SharedError<io::Error>;

impl SharedError {
    pub(crate) fn new(cause: impl Error + Send + Sync + 'static) -> Self {
        Self(Arc::new(cause))
    }
}

impl From<io::Error> for SharedIoError {
    fn from(error: io::Error) -> Self {
        Self(Arc::new(error))
    }
}

impl<E: ?Sized> Clone for SharedError<E> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<E: ?Sized> Deref for SharedError<E> {
    type Target = E;

    fn deref(&self) -> &E {
        &self.0
    }
}

impl<E: Display + ?Sized> Display for SharedError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.0, f)
    }
}

/// Errors with the same message are equal.
impl PartialEq for SharedError {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

/// Errors with the same kind and message are equal.
impl PartialEq for SharedIoError {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind() && self.to_string() == other.to_string()
    }
}

/// The prefix of an error message: the quoted path and a colon, or nothing for a stream.
#[cfg(any(feature = "gltf", feature = "tracks"))]
pub(crate) fn format_path_prefix(path: &Option<std::path::PathBuf>) -> impl Display {
    fmt::from_fn(move |f| path.as_ref().map_or(Ok(()), |path| write!(f, "{path:?}: ")))
}
