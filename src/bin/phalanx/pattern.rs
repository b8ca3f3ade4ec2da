//! A model that is loaded to be copied, and the limit on all copies.

use std::f64::consts::GOLDEN_RATIO;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use phalanx::glam::{Quat, Vec3};
use phalanx::{Bounds, Clip, Node, NodeId, Playback, Scene, SceneError, Subtree, Transform};

use crate::input::{FileAccess, choose_animation};
use crate::model_lights::{ModelLights, extract_lights};
use crate::output::note;

/// The most nodes that a command builds.
pub const MAX_NODES: usize = 20_000_000;

pub fn node_count() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=MAX_NODES as u64)
}

#[derive(clap::Args, Clone)]
pub struct Models {
    /// Make each aircraft, each agent of a track file, or each node of `bench models`, a copy of this .gltf or .glb file
    #[arg(long, value_name = "FILE")]
    pub model: Option<PathBuf>,
    #[command(flatten)]
    pub access: FileAccess,
}

pub struct Pattern {
    pub path: PathBuf,
    /// A group that is not drawn, with `top` as its only child.
    pub holder: Subtree,
    pub top: NodeId,
    pub bounds: Bounds,
    /// The animation that was asked for, or else the first.
    pub clip: Option<Clip>,
    pub copyright: Option<String>,
    /// The model's directional lights, which are no longer under `top`.
    pub directional_lights: Option<Subtree>,
    /// The files that it was read from.
    pub source_paths: Vec<PathBuf>,
}

impl Models {
    /// `None` without `--model`.
    pub fn load_pattern(&self, scene: &mut Scene, animation: Option<&str>) -> Result<Option<Pattern>> {
        let Some(path) = self.model.clone() else { return Ok(None) };
        let holder = scene.spawn_detached(Node::group())?;
        let model = self.access.load(scene, holder.top(), &path)?;
        let chosen = animation.map(|choice| choose_animation(&model, choice, &path)).transpose()?;
        let (top, clip) = (model.top(), chosen.or(model.animations().first()).cloned());
        let bounds = scene.bounds(top)?.with_context(|| format!("{path:?} has nothing to draw"))?;
        let ModelLights { directional, punctual_count } = extract_lights(scene, top)?;
        if punctual_count > 0 {
            note(format_args!("copies of {path:?} have none of its point and spot lights ({punctual_count})"));
        }
        Ok(Some(Pattern {
            path,
            holder,
            top,
            bounds,
            clip,
            copyright: model.copyright().map(Into::into),
            directional_lights: directional,
            source_paths: model.source_paths().into(),
        }))
    }
}

impl Pattern {
    /// Centres the model, rotates it, and scales its longest side to `length`.
    pub fn fit(&self, scene: &mut Scene, length: f32, rotation: Quat) -> Result<()> {
        let scale = Vec3::splat(length / self.bounds.size().max_element());
        let fitted = Transform { rotation, scale, origin: self.bounds.center(), ..Transform::IDENTITY };
        scene.set_transform(self.top, fitted).with_context(|| format!("{:?} has no size that can be scaled", self.path))
    }

    /// Adds a copy that loops the animation, if there is one.
    pub fn spawn_copy(&self, scene: &mut Scene, parent: NodeId) -> Result<NodeId, SceneError> {
        let copy = scene.clone_subtree(self.holder.top(), parent)?;
        if let Some(clip) = &self.clip {
            // Multiples of the golden ratio spread evenly, so no two near each other are in step.
            let phase = (copy.index() / (1 + scene.descendants(copy)?.count())) as f64 * GOLDEN_RATIO;
            scene.play(copy, clip, Playback::looping().at(phase.fract() * f64::from(clip.duration())))?;
        }
        Ok(copy)
    }

    /// Refuses more copies than a command builds.
    pub fn check_copies(&self, scene: &Scene, copies: usize) -> Result<()> {
        let (each, path) = (1 + scene.descendants(self.holder.top())?.count(), &self.path);
        let fits = each.saturating_mul(copies) <= MAX_NODES;
        ensure!(fits, "{copies} copies of {path:?}, at {each} nodes each, pass the limit of {MAX_NODES} nodes");
        Ok(())
    }
}
