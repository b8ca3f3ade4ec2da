//! Builds one workload, runs its frames and reports their times.

use std::time::{Duration, Instant};

use anyhow::Result;
use phalanx::{Format, FrameStats, Scene};
use serde::Serialize;

use super::canvas::{self, Mover};
use super::render_setup::RenderSetup;
use super::stage_times::{StageDurations, StageTimes, compute_median};
use super::swarm::{Order, Swarm, Variant};
use super::workload::{Motion, Shape, Workload};
use super::{Args, Job, city, get_value_name, models, moving};
use crate::output::save_picture;
use crate::timing::{milliseconds, quantile};

const WARM_UP_FRAMES: usize = 10;

/// Timing the stages slows a frame down a little, so that is done in this many frames of their own.
const STAGE_TIMED_FRAMES: usize = 5;

/// `particles` draws this many frames after those that it times, for its image and its `cpu_ms`.
const DRAWN_PARTICLE_FRAMES: usize = 7;

#[derive(Serialize)]
pub struct Report {
    peer: &'static str,
    version: &'static str,
    variant: Variant,
    pub job: Job,
    pub shape: Shape,
    pub motion: Motion,
    order: Order,
    pub view: String,
    pub nodes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    emitters: Option<usize>,
    pub threads: usize,
    frames: u32,
    pub median_ms: f64,
    pub p95_ms: f64,
    setup_ms: f64,
    peak_rss_mb: Option<f64>,
    checksum: f64,
    checksum_basis: f64,
    #[serde(flatten)]
    pub drawing: Option<Drawing>,
    #[serde(flatten)]
    pub stages: StageTimes,
}

#[derive(Serialize)]
pub struct Drawing {
    pub adapter: String,
    drawn: usize,
    occluded: usize,
    triangles: usize,
    particles: usize,
    draw_calls: usize,
    prepass_draw_calls: usize,
    pub cpu_ms: f64,
}

pub fn measure(job: Job, args: &Args) -> Result<Report> {
    let workload = Workload::new(args.shape, args.nodes);

    let start = Instant::now();
    let mut scene = Scene::new();
    scene.set_lod_error(args.lod_error)?;
    let format = if job == Job::Models { Format::default() } else { Format::default().samples(1).linear() };
    let mut render_setup = job.draws().then(|| RenderSetup::new(&mut scene, args.view, format)).transpose()?;
    let clock: Mover = Box::new(|scene, _, _| scene.advance(moving::FRAME_SECONDS));
    let special = match (job, &mut render_setup) {
        (Job::Animate, _) => Some((moving::spawn_rigs(&mut scene, &workload, args.nodes)?, clock)),
        (Job::Particles, _) => Some((moving::spawn_fountains(&mut scene, args.emitters, args.nodes)?, clock)),
        (Job::City, Some(render_setup)) => {
            Some(city::build_city(&mut scene, render_setup.cube, render_setup.camera, args.nodes)?)
        }
        (Job::Sprites, Some(render_setup)) => {
            let canvas = render_setup.use_canvas(&mut scene)?;
            Some(canvas::spawn_sprites(&mut scene, canvas, &workload)?)
        }
        (Job::Labels, Some(render_setup)) => {
            let canvas = render_setup.use_canvas(&mut scene)?;
            Some((Vec::new(), canvas::spawn_health_bars(&mut scene, canvas, args.nodes)?))
        }
        _ => None,
    };
    let cube = render_setup.as_ref().filter(|_| job != Job::Models).map(|render_setup| render_setup.cube);
    let (mut swarm, mover) = match special {
        Some((ids, mover)) => (Swarm::of(scene, ids), Some(mover)),
        None => (Swarm::build(scene, cube, &workload, args.order)?, None),
    };
    if job == Job::Models {
        models::attach_models(&mut swarm.scene, args, &swarm.ids)?;
    }
    let setup_ms = milliseconds(start.elapsed());

    let mut run = Run { job, args, workload, swarm, mover, render_setup, draws: job != Job::Particles, frame: 0 };
    run.run_frames(WARM_UP_FRAMES)?;
    let samples = run.run_frames(args.frames as usize)?;
    let [checksum, checksum_basis] = run.swarm.compute_checksums()?;
    let peak_rss_mb = super::memory::peak_bytes().map(|bytes| bytes as f64 / f64::from(1 << 20));
    let frame_ms: Vec<_> = samples.iter().map(|sample| milliseconds(sample.total)).collect();
    let samples = if job == Job::Particles {
        run.draws = true;
        run.run_frames(DRAWN_PARTICLE_FRAMES)?
    } else {
        samples
    };
    Ok(Report {
        peer: "phalanx",
        version: env!("CARGO_PKG_VERSION"),
        variant: args.variant,
        job,
        shape: args.shape,
        motion: args.motion,
        order: args.order,
        view: if matches!(job, Job::Frame | Job::Models | Job::Particles) {
            get_value_name(&args.view)
        } else {
            String::new()
        },
        nodes: args.nodes,
        emitters: (job == Job::Particles).then_some(args.emitters),
        threads: rayon::current_num_threads(),
        frames: args.frames,
        median_ms: quantile(&frame_ms, 0.5),
        p95_ms: quantile(&frame_ms, 0.95),
        setup_ms,
        peak_rss_mb,
        checksum,
        // A matrix in 2D has no 1 for Z.
        checksum_basis: checksum_basis - if job == Job::Sprites { args.nodes as f64 } else { 0.0 },
        drawing: run.summarize_drawing(&samples)?,
        stages: run.time_stages()?,
    })
}

/// What one frame took.
struct Sample {
    total: Duration,
    until_submit: Duration,
    stats: FrameStats,
}

struct Run<'a> {
    job: Job,
    args: &'a Args,
    workload: Workload,
    swarm: Swarm,
    /// What moves the scene, if the swarm does not.
    mover: Option<Mover>,
    render_setup: Option<RenderSetup>,
    /// Whether frames go on past being prepared.
    draws: bool,
    frame: usize,
}

impl Run<'_> {
    fn run_frames(&mut self, count: usize) -> Result<Vec<Sample>> {
        (0..count).map(|_| self.next_frame()).collect()
    }

    /// Chooses the next frame's edits, and then applies them. Returns the time at which it began to apply them.
    fn edit_scene(&mut self) -> Result<Instant> {
        self.frame += 1;
        let edits = self.workload.next_edits(self.args.motion);
        let start = Instant::now();
        match &mut self.mover {
            Some(mover) => mover(&mut self.swarm.scene, &edits, self.frame)?,
            // A visit would rotate the models' own nodes too.
            None if self.job == Job::Models => {
                self.swarm.edit(&self.workload, &edits, Variant::Slices, self.frame)?;
                self.swarm.scene.advance(moving::FRAME_SECONDS)?;
            }
            None => self.swarm.edit(&self.workload, &edits, self.args.variant, self.frame)?,
        }
        Ok(start)
    }

    fn next_frame(&mut self) -> Result<Sample> {
        let start = self.edit_scene()?;
        let Some(render_setup) = &mut self.render_setup else {
            self.swarm.scene.update();
            let total = start.elapsed();
            return Ok(Sample { total, until_submit: total, stats: FrameStats::default() });
        };
        if !self.draws {
            self.swarm.scene.update();
            let (stats, encoder) = render_setup.prepare(&self.swarm.scene)?;
            let total = start.elapsed();
            render_setup.renderer.queue().submit([encoder.finish()]);
            render_setup.renderer.wait()?;
            return Ok(Sample { total, until_submit: total, stats });
        }
        let RenderSetup { renderer, target, camera, .. } = render_setup;
        let stats = renderer.render(&mut self.swarm.scene, *camera, target)?;
        let until_submit = start.elapsed();
        renderer.wait()?;
        Ok(Sample { total: start.elapsed(), until_submit, stats })
    }

    /// Also saves the last frame, with `--image`.
    fn summarize_drawing(&self, samples: &[Sample]) -> Result<Option<Drawing>> {
        let (Some(RenderSetup { renderer, target, .. }), Some(last)) = (&self.render_setup, samples.last()) else {
            return Ok(None);
        };
        if let Some(path) = &self.args.image {
            save_picture(&renderer.read(target)?, path)?;
        }
        let FrameStats { drawn, occluded, triangles, particles, draw_calls, prepass_draw_calls, .. } = last.stats;
        Ok(Some(Drawing {
            adapter: renderer.device().adapter_info().name,
            drawn,
            occluded,
            triangles,
            particles,
            draw_calls,
            prepass_draw_calls,
            cpu_ms: compute_median(samples, |sample| sample.until_submit),
        }))
    }

    fn time_stages(&mut self) -> Result<StageTimes> {
        let frames: Result<Vec<_>> = (0..STAGE_TIMED_FRAMES).map(|_| self.time_frame_stages()).collect();
        Ok(StageTimes::new(&frames?))
    }

    fn time_frame_stages(&mut self) -> Result<StageDurations> {
        let mut durations = StageDurations { edit: self.edit_scene()?.elapsed(), ..StageDurations::default() };
        let update_start = Instant::now();
        self.swarm.scene.update();
        durations.update = update_start.elapsed();
        if let Some(RenderSetup { renderer, target, camera, .. }) = &mut self.render_setup {
            renderer.set_timing(true);
            let render_start = Instant::now();
            renderer.render(&mut self.swarm.scene, *camera, target)?;
            durations.cull = renderer.cull_time();
            durations.record = render_start.elapsed().saturating_sub(durations.cull);
            renderer.wait()?;
            durations.gpu = renderer.gpu_times()?;
        }
        Ok(durations)
    }
}
