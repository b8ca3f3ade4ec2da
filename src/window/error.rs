//! Why a viewer stopped.

use std::error::Error;

use crate::render::RenderError;

/// Why a [`Viewer`](super::Viewer) did not open, or stopped early.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ViewerError {
    /// There is no window system to talk to.
    #[error("no display was found")]
    NoDisplay(#[source] Box<dyn Error + Send + Sync>),
    /// The window system, or the window's surface, failed.
    #[error("the window failed")]
    Window(#[source] Box<dyn Error + Send + Sync>),
    /// Drawing failed.
    #[error(transparent)]
    Render(#[from] RenderError),
    /// What your `update` returned.
    #[error(transparent)]
    Update(Box<dyn Error + Send + Sync>),
}

pub(super) fn window_error(error: impl Into<Box<dyn Error + Send + Sync>>) -> ViewerError {
    ViewerError::Window(error.into())
}
