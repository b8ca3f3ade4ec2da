//! What several commands take: how to read a file, and a moment in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use phalanx::glam::{Quat, Vec3};
use phalanx::{Clip, NodeId, Scene, gltf, tracks};

use crate::output::{exit_with_usage_error, note, progress_bar};

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|time: &f64| time.abs() <= Scene::MAX_SECONDS)
        .ok_or("a time is a number of seconds, up to 4 billion")
}

#[derive(clap::Args, Default)]
pub struct Moment {
    /// Pose the file by this animation alone: its number or its name
    #[arg(long, value_name = "I")]
    pub animation: Option<String>,
    /// The time in that animation, in a track file, or of the formation [default: the start]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub time: Option<f64>,
}

impl Moment {
    /// The time in a log. If that holds dates, a Unix time near them will do too.
    pub fn in_log(&self, log: &tracks::Log, path: &Path) -> f64 {
        let (start, end) = log.span().into_inner();
        let time = self.time.unwrap_or(start);
        let time = log.epoch().filter(|epoch| time > end.max(epoch / 2.0)).map_or(time, |epoch| time - epoch);
        if !log.span().contains(&time) {
            note(format_args!("no agent exists at {time} s: {path:?} runs from {start} to {end} s"));
        }
        time
    }
}

pub fn choose_animation<'a>(model: &'a gltf::Model, choice: &str, path: &Path) -> Result<&'a Clip> {
    let clips = model.animations();
    let by_number = choice.parse().ok().and_then(|index: usize| clips.get(index));
    by_number.or_else(|| model.animation(choice)).with_context(|| {
        let count = clips.len();
        format!("{path:?} has no animation {choice:?}: it has {count}, which `phalanx info` lists")
    })
}

pub fn is_track_file(path: &Path) -> bool {
    path.extension()
        .is_some_and(|found| ["csv", "tsv", "tab", "txt", "log"].iter().any(|it| found.eq_ignore_ascii_case(it)))
}

#[derive(clap::Args, Clone)]
pub struct FileAccess {
    /// Let a glTF file read anything under this directory, besides its own
    #[arg(long, value_name = "DIRECTORY")]
    root: Option<PathBuf>,
}

impl FileAccess {
    /// Also says what the file has that was not loaded.
    pub fn load(&self, scene: &mut Scene, parent: NodeId, path: &Path) -> Result<gltf::Model> {
        let model = self.load_silently(scene, parent, path)?;
        if !model.omitted().is_empty() {
            note(format_args!("{path:?} is loaded without: {}", model.omitted().join(", ")));
        }
        Ok(model)
    }

    pub fn load_silently(&self, scene: &mut Scene, parent: NodeId, path: &Path) -> Result<gltf::Model> {
        let loader = match &self.root {
            Some(root) => gltf::Loader::default().root(root),
            None => gltf::Loader::default(),
        };
        Ok(loader.load(scene, parent, path)?)
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Up {
    #[default]
    Z,
    Y,
}

#[derive(Clone, Copy, ValueEnum)]
enum Angles {
    #[value(alias = "radians")]
    Rad,
    #[value(alias = "degrees")]
    Deg,
}

#[derive(clap::Args, Default)]
pub struct TrackFormat {
    /// The axis of a track file that points up
    #[arg(long, value_enum, ignore_case = true, default_value_t = Up::Z)]
    up: Up,
    /// The unit of a track file's roll, pitch and yaw, where its header names none [default: rad, up to a full turn]
    #[arg(long, value_enum, ignore_case = true)]
    angles: Option<Angles>,
}

impl TrackFormat {
    /// Turns a glTF model, which faces +Z, the way that an agent faces at rest.
    pub fn get_rest_rotation(&self) -> Quat {
        match self.up {
            Up::Z => Quat::from_rotation_arc(Vec3::Z, Vec3::X),
            Up::Y => Quat::IDENTITY,
        }
    }

    /// Shows its progress if standard error is a terminal.
    pub fn read(&self, path: &Path) -> Result<tracks::Log> {
        const STEPS: f32 = 1000.0;
        let reader = tracks::Reader::default().up(if let Up::Y = self.up { tracks::Up::Y } else { tracks::Up::Z });
        let reader = match self.angles {
            Some(Angles::Rad) => reader.angles(tracks::Angles::Radians),
            Some(Angles::Deg) => reader.angles(tracks::Angles::Degrees),
            None => reader,
        };
        let bar = progress_bar("reading", STEPS as u64)?;
        let log = reader.read_with_progress(path, move |share| bar.set_position((share * STEPS) as u64))?;
        if self.angles.is_some() && !log.has_unitless_angles() {
            exit_with_usage_error("--angles has no effect without a roll, pitch or yaw column that names no unit");
        }
        if !log.ignored_columns().is_empty() {
            note(format_args!("left out of {path:?}: the columns {:?}", log.ignored_columns()));
        }
        for warning in log.warnings() {
            note(format_args!("{path:?}: {warning}"));
        }
        Ok(log)
    }
}
