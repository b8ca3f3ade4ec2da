//! `phalanx view`: a glTF file or a track file in a window.

use std::path::{Path, PathBuf};

use anyhow::Result;
use phalanx::{Bounds, Eye, FileRequest, Frame, Inspector, Orbit, Scene, Viewer};

use crate::camera::{CameraFlags, CameraRig};
use crate::input::{Moment, is_track_file};
use crate::interrupt::defer_signals;
use crate::output::note;
use crate::pattern::Models;
use crate::saving::save_show;
use crate::show::{self, Content, Looks, Request, Show};
use crate::usage::GivenFlags;

pub const SIZE: [u32; 2] = [1280, 720];

/// About what the inspector's panels leave of the window.
const FREE: [u32; 2] = [780, 720];

/// The flags of every window.
#[derive(clap::Args)]
pub struct Window {
    /// End after this many frames
    #[arg(long, value_name = "F", value_parser = clap::value_parser!(u64).range(1..))]
    pub frames: Option<u64>,
    /// Start with the inspector hidden. The I key shows it
    #[arg(long)]
    no_inspector: bool,
}

impl Window {
    pub fn inspector(&self) -> Inspector {
        let mut inspector = Inspector::default();
        (inspector.hidden, inspector.offers_saving) = (self.no_inspector, true);
        inspector.screenshot_writer = Some(|image, path| defer_signals(path, || image.save(path)));
        inspector
    }

    pub fn count(&self, frame: &mut Frame<'_>) {
        frame.close = self.frames == Some(frame.number + 1);
        frame.restless |= self.frames.is_some();
    }
}

#[derive(clap::Args)]
pub struct Args {
    /// A .gltf or .glb file, or a .csv track file
    file: PathBuf,
    #[command(flatten)]
    models: Models,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    tracks: show::Args,
    #[command(flatten)]
    looks: Looks,
    #[command(flatten)]
    window: Window,
}

pub fn run(args: &Args, flags: &GivenFlags) -> Result<()> {
    let Args { file, models, moment, tracks, looks, window } = args;
    flags.check_input(Some(file));
    let request = Request { path: file, models, tracks, moment, looks: Some(looks) };
    let mut inspector = window.inspector();
    let (scene, orbit, mut viewing) = Viewing::open(request, &looks.camera, &mut inspector)?;
    viewing.show.check_flags(&scene, flags, false)?;
    let viewer = Viewer::new(scene).size(SIZE).orbit(orbit).inspector(inspector);
    Ok(viewer.run(|frame| {
        window.count(frame);
        Ok(viewing.update(frame, request)?)
    })?)
}

/// A file in a window.
pub struct Viewing {
    show: Show,
    /// The animation and the time that the scene is posed for.
    posed: Option<(Option<usize>, f64)>,
    rig: CameraRig,
    framing: (Orbit, Option<Bounds>),
    /// Whether the rig has yet to set a camera that then stays where the user puts it.
    needs_camera: bool,
}

impl Viewing {
    fn open(request: Request<'_>, camera: &CameraFlags, inspector: &mut Inspector) -> Result<(Scene, Orbit, Self)> {
        let (mut scene, mut show) = Show::open(request)?;
        let (mut names, mut chosen) = (Vec::new(), None);
        if let Content::Model { model, clip } = &mut show.content {
            let clips = model.animations();
            chosen = clips.iter().position(|it| clip.as_ref().is_none_or(|clip| clip == it));
            *clip = chosen.map(|index| clips[index].clone());
            names.extend(
                clips
                    .iter()
                    .enumerate()
                    .map(|(index, clip)| format!("{index} {}", clip.name().unwrap_or_default().escape_debug())),
            );
        }
        let framing @ (orbit, _) = show.compute_framing(&mut scene, FREE)?;
        let rig = show.create_rig(&mut scene, camera, orbit)?;
        let timeline = &mut inspector.timeline;
        (timeline.animations, timeline.animation, timeline.span) = (names, chosen, Some(show.span()));
        (timeline.time, timeline.paused) = (show.time, request.moment.time.is_some());
        inspector.watched =
            [Some(request.path), request.models.model.as_deref().filter(|_| is_track_file(request.path))]
                .into_iter()
                .flatten()
                .map(Into::into)
                .collect();
        Ok((scene, orbit, Self { show, posed: None, rig, framing, needs_camera: true }))
    }

    /// Puts a file in place of the window's scene, or else shows why not and keeps that. A reload keeps the camera and the time.
    pub fn replace(frame: &mut Frame<'_>, flags: Request<'_>, path: &Path, is_reload: bool) -> Option<Self> {
        let (before, had_shadows) = (frame.inspector.timeline.clone(), frame.scene.has_shadows());
        // In a log, --animation refers to the --model, which stays the same.
        let is_for_model = is_track_file(path) && flags.models.model.is_some();
        let moment = Moment { animation: flags.moment.animation.clone().filter(|_| is_for_model), time: None };
        // Camera flags name the nodes and the coordinates of one file.
        let camera = flags.looks.filter(|_| path == flags.path).map_or_default(|looks| looks.camera.clone());
        let (scene, orbit, mut viewing) =
            match Self::open(Request { path, moment: &moment, ..flags }, &camera, frame.inspector) {
                Ok(opened) => opened,
                Err(error) => {
                    note(format_args!("{error:#}"));
                    frame.inspector.notice = Some(Err(format!("{error:#}")));
                    return None;
                }
            };
        // A notice of success stays, since it may name the file that the edits have just been saved to.
        frame.inspector.notice.take_if(|notice| notice.is_err());
        *frame.scene = scene;
        frame.scene.set_shadows(had_shadows);
        viewing.needs_camera = !is_reload || viewing.rig.has_node();
        let timeline = &mut frame.inspector.timeline;
        if is_reload {
            let is_there = before.animation.is_none_or(|index| index < timeline.animations.len());
            (timeline.time, timeline.paused) = (before.time, before.paused);
            timeline.animation =
                if is_there && !before.animations.is_empty() { before.animation } else { timeline.animation };
        } else {
            *frame.orbit = orbit;
        }
        Some(viewing)
    }

    pub fn update(&mut self, frame: &mut Frame<'_>, flags: Request<'_>) -> Result<()> {
        for request in frame.requests {
            let replacement = match request {
                FileRequest::Open(path) => Self::replace(frame, flags, path, false),
                FileRequest::Reload => Self::replace(frame, flags, &self.show.path, true),
                FileRequest::Save(path) => {
                    save_show(frame, &self.show, path)?;
                    self.posed = None;
                    None
                }
                _ => None,
            };
            if let Some(replacement) = replacement {
                *self = replacement;
            }
        }
        let timeline = &mut frame.inspector.timeline;
        if let Content::Model { model, clip } = &mut self.show.content
            && self.posed.is_none_or(|(animation, _)| animation != timeline.animation)
        {
            frame.scene.stop(model.top())?;
            *clip = timeline.animation.map(|index| model.animations()[index].clone());
            timeline.span = Some(self.show.span());
        }
        let pose = Some((timeline.animation, timeline.time));
        if self.posed != pose {
            self.posed = pose;
            self.show.pose(frame.scene, timeline.time)?;
            frame.inspector.edits.apply(frame.scene)?;
        }
        if std::mem::take(&mut self.needs_camera) || (self.rig.is_moving() && !frame.steered) {
            let (orbit, bounds) = self.framing;
            match self.rig.pose_camera(frame.scene, orbit, bounds, frame.size)? {
                Eye::Orbit(orbit) => *frame.orbit = orbit,
                Eye::Node(camera) => *frame.camera = Some(camera),
                _ => {}
            }
        }
        // Posing has set the scene's clock.
        (frame.dt, *frame.caption) = (0.0, self.show.path.file_name().unwrap_or_default().to_string_lossy().into());
        Ok(())
    }
}
