//! What is drawn: the formation or a file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use phalanx::glam::Vec3;
use phalanx::{Bounds, Eye, NodeId, Orbit, Scene};
use serde_json::{Value, json};

use super::Args;
use crate::camera::{CameraRig, InputSpace, Vehicle};
use crate::formation::{self, Formation};
use crate::output::note;
use crate::show::{Content, Request, Show};
use crate::usage::GivenFlags;

pub struct Subject {
    source: Source,
    pub rig: CameraRig,
}

enum Source {
    Formation(Formation),
    File(Box<Show>, Framing),
}

enum Framing {
    FileCamera(NodeId),
    Default(Orbit, Option<Bounds>),
}

impl Subject {
    pub fn open(args: &Args, flags: &GivenFlags) -> Result<(Scene, Self)> {
        let Args { formation: formation::Args { models, .. }, moment, tracks, looks, .. } = args;
        let Some(path) = &args.file else {
            let (mut scene, formation) = Formation::build(&args.formation, moment.animation.as_deref())?;
            looks.apply(&mut scene)?;
            let space = InputSpace { forward: Vec3::NEG_Z, ..InputSpace::GLTF };
            let rig = CameraRig::new(&looks.camera, &mut scene, space, |scene, name| {
                let Some(node) = scene.find_all(scene.root(), name)?.next() else { return Ok(None) };
                Ok(Some(Vehicle { node, length: scene.bounds(node)?.map_or(1.0, |it| it.size().max_element()) }))
            })?;
            return Ok((scene, Self { source: Source::Formation(formation), rig }));
        };
        let (mut scene, mut show) = Show::open(Request { path, models, tracks, moment, looks: Some(looks) })?;
        show.check_flags(&scene, flags, args.is_video())?;
        if let Content::Model { model, clip: None } = &show.content
            && args.frames.is_some()
            && !model.animations().is_empty()
        {
            note(format_args!("{path:?} stays at rest. --animation 0 plays its first animation"));
        }
        let (start, end) = show.span().into_inner();
        if let Some(frames) = args.frames.as_ref().filter(|_| start < end && !args.loops) {
            let first = (start * args.fps).ceil();
            if (frames.start as f64) < first {
                note(format_args!("{path:?} starts at {start:.3} s, so no agent shows before frame {first}"));
            }
            if (frames.end - 1) as f64 / args.fps > end {
                note(format_args!("{path:?} ends at {end:.3} s, before the last frame. --loop starts it again"));
            }
        }
        let (framing, orbit) = match args.camera {
            Some(index) => (Framing::FileCamera(show.camera(index)?), Orbit::default()),
            None => show.compute_framing(&mut scene, args.size).map(|it| (Framing::Default(it.0, it.1), it.0))?,
        };
        let rig = show.create_rig(&mut scene, &looks.camera, orbit)?;
        Ok((scene, Self { source: Source::File(show.into(), framing), rig }))
    }

    /// Every file that was read.
    pub fn source_paths(&self) -> &[PathBuf] {
        match &self.source {
            Source::Formation(formation) => &formation.source_paths,
            Source::File(show, _) => &show.source_paths,
        }
    }

    /// Poses the scene for `time`, or else for what `--time` says.
    pub fn pose(&mut self, scene: &mut Scene, time: Option<f64>, args: &Args) -> Result<Eye> {
        match &mut self.source {
            Source::Formation(formation) => {
                let time = time.or(args.moment.time).unwrap_or(0.0);
                formation.fly(scene, time)?;
                self.rig.pose_camera(scene, formation.overview(time, args.size), None, args.size)
            }
            Source::File(show, framing) => {
                let (start, end) = show.span().into_inner();
                let time = match time {
                    Some(time) if args.loops && start < end => start + (time - start).rem_euclid(end - start),
                    Some(time) => time.min(end),
                    None => show.time,
                };
                show.pose(scene, time)?;
                match *framing {
                    Framing::FileCamera(camera) => Ok(camera.into()),
                    Framing::Default(orbit, bounds) => self.rig.pose_camera(scene, orbit, bounds, args.size),
                }
            }
        }
    }

    /// What the report says of each id. A mesh that belongs to an agent goes by the agent's name.
    pub fn describe(&self, scene: &Scene, seen: BTreeMap<u32, NodeId>) -> Value {
        let mut indices = BTreeMap::new();
        match &self.source {
            Source::File(show, _) => match &show.content {
                Content::Model { model, .. } => indices
                    .extend(model.nodes().iter().zip(0..).filter_map(|(&node, index)| Some((node?, Some(index))))),
                Content::Tracks(replay) => indices.extend(replay.nodes().map(|node| (node, None::<usize>))),
            },
            Source::Formation(_) => {}
        }
        let describe = |(id, node): (u32, NodeId)| {
            let mut path = std::iter::once(node).chain(scene.ancestors(node).into_iter().flatten());
            let owner = path.find(|above| indices.contains_key(above)).unwrap_or(node);
            let name = scene.name(owner).unwrap_or_default();
            (id.to_string(), json!({"index": indices.get(&owner), "name": name}))
        };
        Value::Object(seen.into_iter().map(describe).collect())
    }
}
