//! Why a scene was not saved.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// A message lists no more items than this.
const MAX_LISTED: usize = 20;

/// Why a file was not written. Any earlier one is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// [`Saver::skip_unsupported`](super::Saver::skip_unsupported) leaves these out.
    #[error("these cannot be saved; --skip-unsupported or Saver::skip_unsupported leaves them out:{}", format_list(.0))]
    Unsupported(Vec<Unsupported>),
    /// A node is gone, or a clip names one that is not there.
    #[error(transparent)]
    Scene(#[from] SceneError),
    /// The file cannot be written, has the wrong extension, or would pass the format's limit of 4 GiB.
    #[error("cannot write {path:?}")]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        #[source]
        cause: std::io::Error,
    },
    /// The stream cannot be written, or the output would pass the format's limit of 4 GiB.
    #[error("cannot write the stream")]
    Stream(#[source] std::io::Error),
}

fn format_list(items: &[Unsupported]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        items.iter().take(MAX_LISTED).try_for_each(|item| write!(f, "\n  {item}"))?;
        if items.len() > MAX_LISTED { write!(f, "\n  and {} more", items.len() - MAX_LISTED) } else { Ok(()) }
    })
}

/// A node that glTF cannot express, or something of a loaded file that cannot be kept.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unsupported {
    /// The node. For something of a loaded file, it is the top of the saved subtree.
    pub node: NodeId,
    /// Its name, if it has one.
    pub name: Option<Arc<str>>,
    /// What cannot be saved, such as `"emitter"` or `"billboard"`.
    pub feature: &'static str,
    /// For something of a loaded file, its name there, such as that of an extension or an image.
    pub detail: Option<String>,
}

impl Unsupported {
    pub(super) fn new(scene: &Scene, node: NodeId, feature: &'static str) -> Result<Self, SceneError> {
        Ok(Self { node, name: scene.name(node)?.map(Into::into), feature, detail: None })
    }
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.detail, &self.name) {
            (Some(detail), _) => write!(f, "{detail:?}: {}", self.feature),
            (None, Some(name)) => write!(f, "node {} {name:?}: {}", self.node, self.feature),
            (None, None) => write!(f, "node {}: {}", self.node, self.feature),
        }
    }
}
