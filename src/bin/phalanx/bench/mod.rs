//! `phalanx bench`: times the workloads that the peers run too.

mod canvas;
mod capacity;
mod city;
mod measure;
mod memory;
mod models;
mod moving;
mod render_setup;
mod stage_times;
mod swarm;
mod table;
mod workload;

use std::io::Write;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use clap::builder::RangedU64ValueParser;
use phalanx::Scene;
use serde::Serialize;

use crate::collisions::{Output, reject_collisions};
use crate::output::{exit_with_usage_error, print_json};
use crate::pattern::{MAX_NODES, Models, node_count};
use crate::show::parse_non_negative;
use crate::usage::{GivenFlags, Rule};
use measure::{Report, measure};
use render_setup::View;
use swarm::{Order, Variant};
use workload::{Motion, Shape};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Job {
    /// The motion, and bringing every world matrix up to date
    Propagate,
    /// That, and drawing every node as a cube at 1280x720
    Frame,
    /// As `frame`, with an animated copy of --model on every node, and 4x MSAA
    Models,
    /// Drawing as many still buildings as --nodes says, from a camera that moves along a street
    City,
    /// Sampling a clip on rigs of 25 nodes, and bringing every world matrix up to date
    Animate,
    /// Running as many particles as --nodes says, and making them ready to draw
    Particles,
    /// The motion, and drawing every node as a sprite of 16x16
    Sprites,
    /// Drawing as many labelled health bars as --nodes says, while some change, come and go
    Labels,
}

impl Job {
    fn draws(self) -> bool {
        !matches!(self, Self::Propagate | Self::Animate)
    }

    /// The valid values of `--nodes`.
    fn get_node_counts(self) -> RangeInclusive<usize> {
        match self {
            Self::Animate => moving::RIG_NODES..=MAX_NODES,
            Self::Labels => 1..=MAX_NODES / 3,
            _ => 1..=MAX_NODES,
        }
    }
}

#[derive(clap::Args, Clone)]
pub struct Args {
    /// What to time
    job: Option<Job>,
    /// The shape of the tree
    #[arg(long, value_enum, default_value_t = Shape::Formation)]
    shape: Shape,
    /// The number of nodes
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = node_count())]
    nodes: usize,
    /// What happens each frame
    #[arg(long, value_enum, default_value_t = Motion::All)]
    motion: Motion,
    /// The frames to time, after ten to warm up
    #[arg(long, value_name = "F", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    frames: u32,
    /// Where the camera of `frame`, `models` and `particles` stands
    #[arg(long, value_enum, default_value_t = View::Wide)]
    view: View,
    /// How the motion `all` is written
    #[arg(long, value_enum, default_value_t = Variant::Visit)]
    variant: Variant,
    /// How the tree is put together
    #[arg(long, value_enum, default_value_t = Order::Down)]
    order: Order,
    /// The emitters that share the work of `particles`
    #[arg(long, value_name = "E", default_value_t = 10, value_parser = RangedU64ValueParser::<usize>::new().range(1..=100_000))]
    emitters: usize,
    #[command(flatten)]
    models: Models,
    /// The largest screen-space error of automatic LOD in `models`; 0 draws full detail
    #[arg(long, value_name = "PIXELS", default_value_t = Scene::DEFAULT_LOD_ERROR, value_parser = parse_non_negative)]
    lod_error: f32,
    /// Run with each of these thread counts, such as 1,2,4,8 [default: one thread for each core]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    threads: Vec<usize>,
    /// Find the largest node count whose median frame holds this rate, starting from --nodes
    #[arg(long, value_name = "FPS", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    target_fps: Option<u32>,
    /// Save the last frame as a .png or .ppm file
    #[arg(long, value_name = "FILE")]
    image: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Args {
    /// With no job, the table includes each of those that a flag can be meant for.
    fn runs_any_of(&self, jobs: &[Job]) -> bool {
        self.job.is_none_or(|job| jobs.contains(&job))
    }
}

/// A flag that names the workload may state its default for any job, so that one set of flags describes a cell of a
/// comparison to phalanx and to every peer.
const RULES: &[Rule<Args>] = &[
    Rule {
        flags: &["nodes", "motion", "image", "target-fps"],
        requirement: "a job",
        is_met: |args| args.job.is_some(),
    },
    Rule {
        flags: &["model", "root", "lod-error"],
        requirement: "the job `models`",
        is_met: |args| args.job == Some(Job::Models),
    },
    Rule { flags: &["image"], requirement: "a job that draws", is_met: |args| args.job.is_some_and(Job::draws) },
    Rule {
        flags: &["emitters"],
        requirement: "the job `particles`",
        is_met: |args| args.runs_any_of(&[Job::Particles]),
    },
    Rule {
        flags: &["shape"],
        requirement: "the job `propagate`, `frame`, `models` or `sprites`",
        is_met: |args| {
            args.shape == Shape::Formation || args.runs_any_of(&[Job::Propagate, Job::Frame, Job::Models, Job::Sprites])
        },
    },
    Rule {
        flags: &["motion"],
        requirement: "the job `propagate`, `frame` or `sprites`",
        is_met: |args| args.motion == Motion::All || args.runs_any_of(&[Job::Propagate, Job::Frame, Job::Sprites]),
    },
    Rule {
        flags: &["view"],
        requirement: "the job `frame`, `models` or `particles`",
        is_met: |args| args.view == View::Wide || args.runs_any_of(&[Job::Frame, Job::Models, Job::Particles]),
    },
    Rule {
        flags: &["order"],
        requirement: "the job `propagate` or `frame`",
        is_met: |args| args.order == Order::Down || args.runs_any_of(&[Job::Propagate, Job::Frame]),
    },
    Rule {
        flags: &["variant"],
        requirement: "the job `propagate` or `frame`, and the motion `all`",
        is_met: |args| {
            args.variant == Variant::Visit
                || (args.motion == Motion::All && args.runs_any_of(&[Job::Propagate, Job::Frame]))
        },
    },
];

pub fn run(args: &Args, flags: &GivenFlags, out: &mut impl Write) -> Result<()> {
    flags.check(RULES, args);
    if let Some(path) = &args.image {
        reject_collisions(&[], &[Output::file("--image", path)]);
    }
    if args.job == Some(Job::Models) && args.models.model.is_none() {
        exit_with_usage_error("the job `models` needs --model FILE");
    }
    if args.job == Some(Job::Sprites) && args.motion == Motion::Churn {
        exit_with_usage_error("the job `sprites` has no motion `churn`");
    }
    if args.job == Some(Job::Animate) && !Job::Animate.get_node_counts().contains(&args.nodes) {
        exit_with_usage_error(format_args!("--nodes is {}, and one rig has {} nodes", args.nodes, moving::RIG_NODES));
    }
    if args.job == Some(Job::Labels) && !Job::Labels.get_node_counts().contains(&args.nodes) {
        exit_with_usage_error(format_args!("a labelled bar is three nodes, and a command builds at most {MAX_NODES}"));
    }
    if !args.json {
        table::print_header(out)?;
    }
    let cases = args.job.map_or_else(|| list_default_cases(args), |job| vec![(job, args.clone())]);
    let thread_counts =
        if args.threads.is_empty() { vec![None] } else { args.threads.iter().copied().map(Some).collect() };
    let mut reports = Vec::new();
    for (job, case) in &cases {
        for &thread_count in &thread_counts {
            reports.push(run_case(*job, case, thread_count, out)?);
        }
    }
    match &reports[..] {
        _ if !args.json => Ok(table::print_footer(out, &reports)?),
        [report] if args.threads.len() <= 1 => print_json(out, report),
        _ => print_json(out, &serde_json::json!({ "results": reports })),
    }
}

/// Measures one workload, or with `--target-fps` searches for its size. Each measurement is a row of the table.
fn run_case(job: Job, args: &Args, thread_count: Option<usize>, out: &mut impl Write) -> Result<Report> {
    let pool = thread_count.map(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build()).transpose()?;
    let mut measure_and_print = |nodes| {
        let args = &Args { nodes, ..args.clone() };
        let report = pool.as_ref().map_or_else(|| measure(job, args), |pool| pool.install(|| measure(job, args)))?;
        if !args.json {
            table::print_row(out, &report)?;
        }
        anyhow::Ok(report)
    };
    let Some(rate) = args.target_fps else { return measure_and_print(args.nodes) };
    let mut largest = None;
    let counts = job.get_node_counts();
    capacity::search_counts(args.nodes, counts.clone(), |nodes| {
        let report = measure_and_print(nodes)?;
        let is_fast_enough = report.median_ms <= 1000.0 / f64::from(rate);
        if is_fast_enough {
            largest = Some(report);
        }
        Ok(is_fast_enough)
    })?;
    let report =
        largest.with_context(|| format!("--target-fps {rate} is not reached even with --nodes {}", counts.start()))?;
    if !args.json {
        writeln!(out, "{} nodes hold {rate} frames a second.", report.nodes)?;
    }
    Ok(report)
}

fn list_default_cases(args: &Args) -> Vec<(Job, Args)> {
    let motions = |nodes| Motion::value_variants().iter().map(move |&motion| Args { nodes, motion, ..args.clone() });
    let propagate = [10_000, 100_000, 1_000_000].into_iter().flat_map(motions).map(|args| (Job::Propagate, args));
    let frame = [View::Wide, View::Close].map(|view| (Job::Frame, Args { view, ..args.clone() }));
    propagate.chain(frame).chain([Job::Animate, Job::Particles, Job::Sprites].map(|job| (job, args.clone()))).collect()
}

/// The name of a value on the command line.
fn get_value_name(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}
