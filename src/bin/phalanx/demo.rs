//! `phalanx demo`: the formation in a window, or headless where there is no display.

use std::error::Error;
use std::f32::consts::{PI, TAU};
use std::io::Write;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use phalanx::glam::Vec3;
use phalanx::winit::keyboard::KeyCode::{ControlLeft, ControlRight, SuperLeft, SuperRight};
use phalanx::{FileRequest, Format, Frame, Orbit, Renderer, SceneError, Viewer, ViewerError};

use crate::collisions::{Output, reject_collisions};
use crate::formation::{self, Formation};
use crate::input::Moment;
use crate::output::{note, save_picture};
use crate::pattern::MAX_NODES;
use crate::saving::{create_saver, save_subtree};
use crate::show::{self, Looks};
use crate::timing::{milliseconds, quantile};
use crate::usage::GivenFlags;
use crate::view::{self, SIZE, Viewing};

const HEADLESS_FRAMES: u64 = 30;
const HEADLESS_PICTURE: &str = "formation.png";

/// The camera covers two thirds of the way to a new subject in about this time.
const GLIDE_SECONDS: f32 = 0.35;

const KEYS: &str = "F: follow   O: overview   +/-: ten times more or fewer   I: inspector";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    formation: formation::Args,
    /// The model's animation to play, in place of its first: a number or a name
    #[arg(long, value_name = "I")]
    animation: Option<String>,
    #[command(flatten)]
    window: view::Window,
}

pub fn run(args: &Args, flags: &GivenFlags, out: &mut impl Write) -> Result<()> {
    flags.check_input(None);
    let (scene, formation) = Formation::build(&args.formation, args.animation.as_deref())?;
    let anchor = formation.overview(0.0, SIZE);
    let mut demo = Demo {
        args: args.formation.clone(),
        animation: args.animation.clone(),
        formation,
        requested_node_count: args.formation.nodes,
        time: None,
        followed: None,
        anchor,
        glide: None,
    };
    let defaults_for_drops = show::Request {
        path: Path::new(""),
        models: &args.formation.models,
        tracks: &show::Args::default(),
        moment: &Moment { animation: args.animation.clone(), time: None },
        looks: Some(&Looks::default()),
    };
    let mut dropped = None::<Viewing>;
    let result = Viewer::new(scene).size(SIZE).orbit(anchor).inspector(args.window.inspector()).run(|frame| {
        args.window.count(frame);
        while dropped.is_none()
            && let Some(request) = frame.requests.split_off_first()
        {
            match request {
                FileRequest::Open(path) => dropped = Viewing::replace(frame, defaults_for_drops, path, false),
                FileRequest::Save(path) => {
                    save_subtree(frame, &create_saver(demo.formation.copyright.as_deref()), frame.scene.root(), path)
                }
                FileRequest::Replace => demo.resize(frame),
                _ => {}
            }
        }
        match &mut dropped {
            Some(viewing) => Ok(viewing.update(frame, defaults_for_drops)?),
            None => demo.update(frame),
        }
    });
    if let Err(ViewerError::NoDisplay(_)) = result {
        note("there is no display, so the formation flies headless");
        return fly_headless(args, out);
    }
    Ok(result?)
}

struct Demo {
    args: formation::Args,
    animation: Option<String>,
    formation: Formation,
    /// What + and - have asked for. It takes effect once the viewer has asked about any unsaved edits.
    requested_node_count: usize,
    /// What the formation is posed for.
    time: Option<f64>,
    /// Counts the presses of F, or is `None` in the overview.
    followed: Option<usize>,
    /// Where the camera would be if the user had not moved it.
    anchor: Orbit,
    /// The seconds since the subject changed, while the camera is still on its way there.
    glide: Option<f32>,
}

impl Demo {
    fn update(&mut self, frame: &mut Frame<'_>) -> Result<(), Box<dyn Error + Send + Sync>> {
        let mut node_count = self.args.nodes;
        for key in frame.typed.chars().filter(|_| {
            !frame.keys.iter().any(|key| matches!(key, ControlLeft | ControlRight | SuperLeft | SuperRight))
        }) {
            match key.to_ascii_lowercase() {
                'f' => (self.followed, self.glide) = (Some(self.followed.unwrap_or(0) + 1), Some(0.0)),
                'o' => (self.followed, self.glide) = (None, Some(0.0)),
                '+' | '=' if node_count <= MAX_NODES / 10 => node_count *= 10,
                '-' | '_' if node_count >= 10 => node_count /= 10,
                _ => {}
            }
        }
        if node_count != self.args.nodes {
            self.requested_node_count = node_count;
            frame.inspector.wants_replacement = true;
        }
        let time = frame.inspector.timeline.time;
        if self.time != Some(time) {
            self.time = Some(time);
            self.formation.fly(frame.scene, time)?;
            frame.inspector.edits.apply(frame.scene)?;
        }
        self.move_camera(frame, time)?;
        *frame.caption = format!("{} aircraft\n{KEYS}", self.args.nodes);
        frame.restless |= self.glide.is_some();
        // The formation has set the scene's clock itself.
        frame.dt = 0.0;
        Ok(())
    }

    /// Keeps the current formation if the new one cannot be built.
    fn resize(&mut self, frame: &mut Frame<'_>) {
        let args = formation::Args { nodes: self.requested_node_count, ..self.args.clone() };
        match Formation::build(&args, self.animation.as_deref()) {
            Ok((scene, formation)) => {
                *frame.scene = scene;
                self.formation = formation;
                self.args = args;
                self.glide = Some(0.0);
                self.time = None;
            }
            Err(error) => {
                note(format_args!("{error:#}"));
                frame.inspector.notice = Some(Err(format!("{error:#}")));
            }
        }
    }

    /// Carries the camera along with its subject, and keeps whatever the user has done to it.
    fn move_camera(&mut self, frame: &mut Frame<'_>, time: f64) -> Result<(), SceneError> {
        let anchor = match self.followed {
            Some(choice) => self.formation.chase(frame.scene, time, choice)?,
            None => self.formation.overview(time, SIZE),
        };
        let (before, orbit) = (std::mem::replace(&mut self.anchor, anchor), &mut *frame.orbit);
        if frame.steered {
            self.glide = None;
            return Ok(());
        }
        if self.glide != Some(0.0) {
            orbit.target += anchor.target - before.target;
            orbit.yaw += shorter_way(anchor.yaw - before.yaw);
        }
        if let Some(seconds) = self.glide {
            let share = 1.0 - (-frame.real_dt / GLIDE_SECONDS).exp();
            orbit.target = Vec3::lerp(orbit.target, anchor.target, share);
            orbit.turn(shorter_way(anchor.yaw - orbit.yaw) * share, (anchor.pitch - orbit.pitch) * share);
            orbit.zoom((anchor.distance / orbit.distance).powf(share));
            let arrived =
                seconds > 4.0 * GLIDE_SECONDS && orbit.target.distance(anchor.target) < anchor.distance / 100.0;
            self.glide = (!arrived).then_some(seconds + frame.real_dt.max(f32::EPSILON));
        }
        Ok(())
    }
}

fn shorter_way(angle: f32) -> f32 {
    (angle + PI).rem_euclid(TAU) - PI
}

fn fly_headless(args: &Args, out: &mut impl Write) -> Result<()> {
    let mut renderer = Renderer::new()?;
    let target = renderer.create_target(SIZE, Format::default())?;
    let (mut scene, formation) = Formation::build(&args.formation, args.animation.as_deref())?;
    reject_collisions(&formation.source_paths, &[Output::file("the output", HEADLESS_PICTURE.as_ref())]);

    let (mut cpu_ms, mut frame_ms, mut stats) = (Vec::new(), Vec::new(), phalanx::FrameStats::default());
    for frame in 0..args.window.frames.unwrap_or(HEADLESS_FRAMES) {
        let (start, time) = (Instant::now(), frame as f64 / 60.0);
        formation.fly(&mut scene, time)?;
        stats = renderer.render(&mut scene, formation.overview(time, SIZE), &target)?;
        cpu_ms.push(milliseconds(start.elapsed()));
        renderer.wait()?;
        frame_ms.push(milliseconds(start.elapsed()));
    }
    save_picture(&renderer.read(&target)?, Path::new(HEADLESS_PICTURE))?;

    writeln!(
        out,
        "Flew {} aircraft for {} frames on {}",
        args.formation.nodes,
        frame_ms.len(),
        renderer.device().adapter_info().name
    )?;
    let (median, p95, cpu) = (quantile(&frame_ms, 0.5), quantile(&frame_ms, 0.95), quantile(&cpu_ms, 0.5));
    writeln!(out, "frame: {median:.2} ms (p95 {p95:.2} ms), of which phalanx on the CPU: {cpu:.2} ms")?;
    writeln!(out, "drawn: {}, draw calls: {}", stats.drawn, stats.draw_calls)?;
    Ok(writeln!(out, "Wrote {HEADLESS_PICTURE}")?)
}
