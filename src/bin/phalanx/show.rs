//! A glTF file or a track file in a scene, ready to be set to any moment.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use phalanx::glam::DVec3;
use phalanx::tracks::Replay;
use phalanx::{Bounds, Clip, Light, NodeId, Orbit, Playback, Scene, SceneError, gltf};
use serde_json::json;

use crate::camera::{CameraFlags, CameraRig, InputSpace, Vehicle};
use crate::input::{FileAccess, Moment, TrackFormat, choose_animation, is_track_file};
use crate::model_lights::list_lights;
use crate::output::note;
use crate::pattern::{Models, Pattern};
use crate::usage::{GivenFlags, LOADED_RULES, Loaded, TIME_RULES};

/// The steps in which a motion is sampled for a camera.
const SAMPLE_STEP_COUNT: u8 = 48;

/// How a track file is read, and what its agents look like.
#[derive(clap::Args, Default)]
#[group(id = "tracks")]
pub struct Args {
    #[command(flatten)]
    format: TrackFormat,
    /// Make each agent of a track file this long [default: large enough to see, or a model's own size]
    #[arg(long, value_name = "METRES", value_parser = positive)]
    agent_size: Option<f64>,
}

/// What only pictures have.
#[derive(clap::Args, Default)]
pub struct Looks {
    /// Draw where each agent of a track file has been: all the way, or for so many seconds
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "inf", value_parser = positive)]
    trails: Option<f64>,
    /// Let the sun cast shadows
    #[arg(long)]
    shadows: bool,
    /// Multiply the light that surfaces reflect and emit [default: automatic, for a glTF file's lights]
    #[arg(long, value_name = "FACTOR", value_parser = parse_non_negative)]
    exposure: Option<f32>,
    /// The largest screen-space error of automatic LOD; 0 draws full detail [default: 0.5]
    #[arg(long, value_name = "PIXELS", value_parser = parse_non_negative)]
    lod_error: Option<f32>,
    #[command(flatten)]
    pub camera: CameraFlags,
}

impl Looks {
    pub fn apply(&self, scene: &mut Scene) -> Result<(), SceneError> {
        scene.set_shadows(self.shadows);
        scene.set_lod_error(self.lod_error.unwrap_or(Scene::DEFAULT_LOD_ERROR))?;
        scene.set_exposure(self.exposure)
    }
}

pub fn parse_non_negative(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|factor: &f32| factor.is_finite() && *factor >= 0.0).ok_or("expected a finite number >= 0")
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&number| number > 0.0).ok_or("it must be a number above zero")
}

pub enum Content {
    Model { model: Box<gltf::Model>, clip: Option<Clip> },
    Tracks(Box<Replay>),
}

pub struct Show {
    pub path: PathBuf,
    pub content: Content,
    /// What `--time` asks for, on the file's own axis.
    pub time: f64,
    /// That of the model whose copies a log moves.
    pub copyright: Option<String>,
    /// Every file that was read.
    pub source_paths: Vec<PathBuf>,
}

/// The flags that say what to load.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub path: &'a Path,
    pub models: &'a Models,
    pub tracks: &'a Args,
    pub moment: &'a Moment,
    /// `None` if the scene is not for looking at.
    pub looks: Option<&'a Looks>,
}

impl Show {
    pub fn open(request: Request<'_>) -> Result<(Scene, Self)> {
        let mut scene = Scene::new();
        if let Some(looks) = request.looks {
            looks.apply(&mut scene)?;
        }
        let load = if is_track_file(request.path) { Self::load_log } else { Self::load_gltf };
        let show = load(&mut scene, request)?;
        Ok((scene, show))
    }

    fn load_gltf(scene: &mut Scene, Request { path, models, moment, looks, .. }: Request<'_>) -> Result<Self> {
        // What is not drawn is still saved.
        let load = if looks.is_some() { FileAccess::load } else { FileAccess::load_silently };
        let model = load(&models.access, scene, scene.root(), path)?;
        let clip =
            moment.animation.as_ref().map(|choice| choose_animation(&model, choice, path).cloned()).transpose()?;
        Ok(Self {
            path: path.into(),
            time: moment.time.unwrap_or(0.0),
            copyright: None,
            source_paths: model.source_paths().into(),
            content: Content::Model { model: model.into(), clip },
        })
    }

    fn load_log(scene: &mut Scene, request: Request<'_>) -> Result<Self> {
        let Request { path, models, tracks, moment, .. } = request;
        let pattern = models.load_pattern(scene, moment.animation.as_deref())?;
        let replay = create_replay(scene, request, pattern.as_ref())?;
        let mut source_paths = vec![path.into()];
        let mut copyright = None;
        if let Some(pattern) = pattern {
            source_paths.extend(pattern.source_paths);
            copyright = pattern.copyright;
            if let Some(lights) = pattern.directional_lights {
                scene.set_rotation(lights.top(), tracks.format.get_rest_rotation())?;
                scene.attach(replay.top(), lights).map_err(SceneError::from)?;
            }
        }
        scene.update();
        let time = moment.in_log(replay.log(), path);
        Ok(Self { path: path.into(), content: Content::Tracks(replay.into()), time, copyright, source_paths })
    }

    /// Exits with a usage error if a flag has no effect on what was loaded.
    pub fn check_flags(&self, scene: &Scene, flags: &GivenFlags, is_video: bool) -> Result<(), SceneError> {
        flags.check(TIME_RULES, &!matches!(self.content, Content::Model { clip: None, .. }));
        let lights = list_lights(scene, scene.root())?;
        let loaded = Loaded {
            has_duration: self.span().start() < self.span().end(),
            is_video,
            // A scene with no light gets a default directional one.
            has_directional_light: lights.is_empty()
                || lights.iter().any(|(_, light)| matches!(light, Light::Directional { .. })),
        };
        flags.check(LOADED_RULES, &loaded);
        Ok(())
    }

    /// The times between which something moves.
    pub fn span(&self) -> RangeInclusive<f64> {
        match &self.content {
            Content::Model { clip, .. } => 0.0..=clip.as_ref().map_or(0.0, |clip| clip.duration().into()),
            Content::Tracks(replay) => replay.log().span(),
        }
    }

    pub fn pose(&mut self, scene: &mut Scene, time: f64) -> Result<(), SceneError> {
        match &mut self.content {
            Content::Model { clip: None, .. } => Ok(()),
            Content::Model { model, clip: Some(clip) } if scene.clip_time(model.top(), clip).is_err() => {
                scene.play(model.top(), clip, Playback::once().speed(0.0).at(time))
            }
            Content::Model { model, .. } => scene.set_clip_time(model.top(), time),
            // The scene's clock turns the models' own rotors and legs.
            Content::Tracks(replay) => {
                scene.seek(time - replay.log().span().start()).and_then(|()| replay.pose(scene, time))
            }
        }
    }

    /// Times that are spread over the whole motion, with both of its ends.
    fn sample_times(&self, step_count: u8) -> impl Iterator<Item = f64> + use<> {
        let (start, end) = self.span().into_inner();
        let steps = 0..=if start < end { step_count } else { 0 };
        steps.map(move |step| start + (end - start) * f64::from(step) / f64::from(step_count))
    }

    /// A box around the whole course of the motion, and an orbit that frames it at any time.
    /// The scene's pose afterwards is unspecified.
    pub fn compute_framing(&mut self, scene: &mut Scene, size: [u32; 2]) -> Result<(Orbit, Option<Bounds>)> {
        let (mut boxes, step_count) = match &self.content {
            Content::Model { .. } => (Vec::new(), SAMPLE_STEP_COUNT),
            Content::Tracks(replay) => (vec![replay.bounds()], 1),
        };
        for time in self.sample_times(step_count) {
            self.pose(scene, time)?;
            boxes.extend(scene.bounds(scene.root())?);
        }
        let bounds = boxes.into_iter().reduce(Bounds::union);
        let orbit = bounds.map_or_else(Orbit::default, |bounds| Orbit::default().framing_bounds(bounds, size));
        ensure!((orbit.target + orbit.distance).is_finite(), "{:?} is too large to frame", self.path);
        Ok((orbit, bounds))
    }

    /// `default` is what [`Self::compute_framing`] gives.
    /// The scene's pose afterwards is unspecified.
    pub fn create_rig(&mut self, scene: &mut Scene, flags: &CameraFlags, default: Orbit) -> Result<CameraRig> {
        let space = match &self.content {
            Content::Model { .. } => InputSpace::GLTF,
            Content::Tracks(it) => InputSpace { scene_from_input: it.get_scene_from_log(), forward: it.get_forward() },
        };
        CameraRig::new(flags, scene, space, |scene, name| {
            let node = match &self.content {
                Content::Model { model, .. } => scene.find_all(model.top(), name)?.next(),
                Content::Tracks(replay) => replay.nodes().find(|&node| scene.name(node) == Ok(Some(name))),
            };
            let Some(node) = node else { return Ok(None) };
            // An agent shows only while it exists, and a joint never does.
            for time in self.sample_times(SAMPLE_STEP_COUNT) {
                self.pose(scene, time)?;
                if let Some(length) = scene.bounds(node)?.map(|it| it.size().max_element()).filter(|it| it.is_normal())
                {
                    return Ok(Some(Vehicle { node, length }));
                }
            }
            Ok(Some(Vehicle { node, length: default.distance / 10.0 }))
        })
    }

    pub fn camera(&self, index: usize) -> Result<NodeId> {
        let path = &self.path;
        let Content::Model { model, .. } = &self.content else { bail!("{path:?} is a track file, so has no cameras") };
        let count = model.cameras().len();
        let camera =
            model.cameras().get(index).with_context(|| format!("{path:?} has no camera {index}: it has {count}"))?;
        camera.with_context(|| format!("{path:?} does not place camera {index} in its default scene"))
    }
}

fn create_replay(
    scene: &mut Scene,
    Request { path, tracks, looks, .. }: Request<'_>,
    pattern: Option<&Pattern>,
) -> Result<Replay> {
    /// A model at less than this share of a length that shows well is a dot at most.
    const INVISIBLE: f32 = 0.25;
    let root = scene.root();
    let mut length = tracks.agent_size.map(|size| size as f32);
    let mut replay = if let Some(pattern) = pattern {
        let Pattern { path: file, top, bounds, clip, .. } = pattern;
        if let Some(clip) = clip {
            scene.play(*top, clip, Playback::looping())?;
        }
        let log = tracks.format.read(path)?;
        pattern.check_copies(scene, log.ids().len())?;
        let replay = Replay::with_model(scene, root, log, *top).with_context(|| format!("cannot copy {file:?}"))?;
        let (own, visible) = (bounds.size().max_element(), replay.visible_length());
        if length.is_none() && looks.is_some() && own < INVISIBLE * visible {
            note(format_args!(
                "{file:?} is enlarged to {visible:.3} m to be seen. Its own size is --agent-size {own:.3}"
            ));
            length = Some(visible);
        }
        replay
    } else {
        Replay::new(scene, root, tracks.format.read(path)?)?
    };
    length.map_or(Ok(()), |length| replay.set_length(scene, length)).context("--agent-size is too large")?;
    replay.set_trails(looks.and_then(|looks| looks.trails).unwrap_or(0.0));
    if replay.origin() != DVec3::ZERO {
        let extras = json!({"origin": replay.origin().to_array()}).to_string();
        scene.set_data(replay.top(), extras.parse::<gltf::Extras>()?)?;
    }
    Ok(replay)
}
