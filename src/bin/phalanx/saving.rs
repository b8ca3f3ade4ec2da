//! Saves what a window shows.

use std::path::Path;

use phalanx::gltf::Saver;
use phalanx::{Frame, NodeId, SceneError};

use crate::interrupt::defer_signals;
use crate::output::note;
use crate::show::{Content, Show};

/// Settings for a scene that holds copies of a model with this copyright notice.
pub fn create_saver(copyright: Option<&str>) -> Saver<'_> {
    match copyright {
        Some(copyright) => Saver::default().copyright(copyright),
        None => Saver::default(),
    }
}

/// Reports the result in the window and on standard error, which outlasts a window that then closes.
pub fn save_subtree(frame: &mut Frame<'_>, saver: &Saver<'_>, top: NodeId, path: &Path) {
    let root = frame.scene.root();
    // The root is the only node outside `top` that the inspector can edit.
    let top = if frame.inspector.edits.contains(root) { root } else { top };
    let result = match defer_signals(path, || saver.save(frame.scene, top, path)) {
        Ok(_) => {
            frame.inspector.edits.mark_saved();
            Ok(format!("Wrote {path:?}"))
        }
        Err(error) => Err(format!("{:#}", anyhow::Error::new(error))),
    };
    let (Ok(message) | Err(message)) = &result;
    note(message);
    frame.inspector.notice = Some(result);
}

/// Saves a log in its current pose, or a model at rest with its animations; either with the user's edits.
/// A model is left at rest.
pub fn save_show(frame: &mut Frame<'_>, show: &Show, path: &Path) -> Result<(), SceneError> {
    match &show.content {
        Content::Model { model, .. } => {
            frame.scene.stop(model.top())?;
            frame.inspector.edits.apply(frame.scene)?;
            save_subtree(frame, &Saver::default().like(model), model.top(), path);
        }
        Content::Tracks(replay) => save_subtree(frame, &create_saver(show.copyright.as_deref()), replay.top(), path),
    }
    Ok(())
}
