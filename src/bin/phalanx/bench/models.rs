//! The job `models`: a copy of a glTF model on each node of the tree.

use anyhow::{Context, Result};
use phalanx::{NodeId, Scene};

use super::Args;
use crate::collisions::{Output, reject_collisions};

/// The longest side of a copy. The cubes of `frame` have sides of 1.
const MODEL_SIDE: f32 = 2.0;

/// Adds a copy under each of `parents`. The copies play the model's first animation, out of step.
pub fn attach_models(scene: &mut Scene, args: &Args, parents: &[NodeId]) -> Result<()> {
    let pattern = args.models.load_pattern(scene, None)?.context("the job `models` needs --model")?;
    if let Some(path) = &args.image {
        reject_collisions(&pattern.source_paths, &[Output::file("--image", path)]);
    }
    pattern.fit(scene, MODEL_SIDE, Default::default())?;
    pattern.check_copies(scene, parents.len())?;
    for &parent in parents {
        pattern.spawn_copy(scene, parent)?;
    }
    scene.update();
    Ok(())
}
