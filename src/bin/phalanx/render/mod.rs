//! `phalanx render`: pictures and films, with no window.

mod subject;
mod surveys;

use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use phalanx::{Background, CameraMatrices, Color, Film, Format, FrameStats, Renderer};
use serde_json::{Value, json};

use crate::collisions::{Output, reject_collisions};
use crate::formation;
use crate::input::Moment;
use crate::interrupt::{check_deferred, defer_signals};
use crate::output::{exit_with_usage_error, print_json, progress_bar, save_picture};
use crate::show::{self, Looks};
use crate::usage::GivenFlags;
use subject::Subject;
use surveys::Surveys;

#[derive(clap::Args)]
pub struct Args {
    /// A .gltf or .glb file, or a .csv track file. Without one, the formation is drawn
    file: Option<PathBuf>,
    /// What to write: a .png or .ppm file; or with --frames a .gif, an .mp4, or a pattern such as out/%05d.png
    #[arg(short, long = "output", value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    formation: formation::Args,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    tracks: show::Args,
    #[command(flatten)]
    looks: Looks,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
    /// Look through the file's I-th camera, instead of framing the scene
    #[arg(long, value_name = "I", conflicts_with_all = ["eye", "target", "fov", "intrinsics", "view", "follow", "ride"])]
    camera: Option<usize>,
    /// A plain colour in place of the sky, or `transparent`
    #[arg(long, value_name = "RRGGBB", value_parser = background)]
    background: Option<Background>,
    /// Draw frames A up to but not including B. Frame N is at N / fps seconds
    #[arg(long, value_name = "A..B", value_parser = frames, conflicts_with = "time")]
    frames: Option<Range<u64>>,
    /// Frames a second
    #[arg(long, value_name = "N", default_value_t = 30.0, value_parser = rate)]
    fps: f64,
    /// Start the file's animation or log again at its end, in place of holding its last pose
    #[arg(long = "loop")]
    loops: bool,
    /// Also write each pixel's distance along the view's axis, as float32. With --frames it is a pattern
    #[arg(long, value_name = "FILE.npy")]
    depth: Option<PathBuf>,
    /// Also write the id of each pixel's node, as uint32. With --frames it is a pattern
    #[arg(long, value_name = "FILE.npy")]
    ids: Option<PathBuf>,
    /// Samples for each pixel
    #[arg(long, default_value = "4", value_parser = PossibleValuesParser::new(["1", "4"]).try_map(|it| it.parse::<u32>()))]
    msaa: u32,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

fn size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.trim().parse().ok().filter(|&side| side > 0);
    let sides = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("a size is two whole numbers above zero, such as 1280x720")
}

fn background(text: &str) -> Result<Background, String> {
    let color = || text.parse::<Color>().map(Into::into).map_err(|error| format!("{error}, or `transparent`"));
    if ["transparent", "none"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
        Ok(Background::Transparent)
    } else {
        color()
    }
}

fn frames(text: &str) -> Result<Range<u64>, &'static str> {
    let number = |text: &str| text.trim().parse::<u32>().ok().map(u64::from);
    let range = text.split_once("..").and_then(|(first, end)| Some(number(first)?..number(end)?));
    range
        .filter(|range| !range.is_empty())
        .ok_or("frames are two ascending whole numbers, such as 0..100, where 100 is left out")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| Film::RATES.contains(rate)).ok_or("a rate is from 0.001 to 100,000")
}

impl Args {
    /// Whether the output is one file for all frames.
    fn is_video(&self) -> bool {
        let extension = self.output.extension().unwrap_or_default();
        extension.eq_ignore_ascii_case("gif") || extension.eq_ignore_ascii_case("mp4")
    }

    /// A film writes the camera of each frame beside its depth image.
    fn get_camera_path(&self) -> Option<PathBuf> {
        self.depth.as_ref().filter(|_| self.frames.is_some()).map(|path| path.with_extension("json"))
    }

    fn list_outputs<'a>(&'a self, camera_path: &'a Option<PathBuf>) -> Vec<Output<'a>> {
        let frames = if self.is_video() { None } else { self.frames.clone() };
        let mut outputs = vec![Output { argument: "--output", path: &self.output, frames }];
        for (argument, path) in
            [("--depth", &self.depth), ("--ids", &self.ids), ("the camera beside --depth", camera_path)]
        {
            if let Some(path) = path {
                outputs.push(Output { argument, path, frames: self.frames.clone() });
            }
        }
        outputs
    }
}

pub fn run(args: &Args, flags: &GivenFlags, out: &mut impl Write) -> Result<()> {
    flags.check_input(args.file.as_deref());
    if args.frames.is_none() && args.is_video() {
        exit_with_usage_error("a .gif or an .mp4 needs --frames, such as --frames 0..100");
    }
    let mut surveys = Surveys::new(args);
    let (mut scene, mut subject) = Subject::open(args, flags)?;
    reject_collisions(subject.source_paths(), &args.list_outputs(&args.get_camera_path()));
    args.background.map_or(Ok(()), |background| scene.set_background(background))?;
    let mut renderer = Renderer::new()?;
    let mut camera_record = Value::Null;
    let mut draw = |time: Option<f64>| {
        let camera = subject.pose(&mut scene, time, args)?;
        let image = renderer.start_capture(&mut scene, camera, args.size, Format::default().samples(args.msaa))?;
        camera_record = subject.rig.space.describe_camera(&CameraMatrices::new(&scene, camera, args.size)?);
        anyhow::Ok((image, surveys.take(&mut renderer, &mut scene, camera)?.map(|it| (it, camera_record.clone()))))
    };

    if let Some(frames) = args.frames.clone() {
        defer_signals(&args.output, || {
            let mut film = Film::create(&args.output, args.size, args.fps)?;
            for frame in progress_bar("drawing", frames.end - frames.start)?.wrap_iter(frames) {
                let (image, survey) = draw(Some(film.time(frame)))?;
                surveys::save(survey, args, Some(frame))?;
                film.add(frame, image)?;
                check_deferred()?;
            }
            anyhow::Ok(film.finish()?)
        })?;
    } else {
        let (image, survey) = draw(None)?;
        save_picture(&image.wait()?, &args.output)?;
        surveys::save(survey, args, None)?;
    }

    let (adapter, nodes) = (renderer.device().adapter_info().name, scene.node_count());
    let FrameStats { drawn, draw_calls, batches, triangles, .. } = renderer.stats();
    if args.json {
        let mut report = json!({"adapter": adapter, "nodes": nodes, "drawn": drawn, "draw_calls": draw_calls, "batches": batches, "triangles": triangles, "camera": camera_record});
        if args.ids.is_some() {
            report["ids"] = subject.describe(&scene, surveys.seen);
        }
        return print_json(out, &report);
    }
    writeln!(out, "Wrote {:?} on {adapter}", args.output)?;
    Ok(writeln!(out, "nodes: {nodes}, drawn: {drawn}, draw calls: {draw_calls}, batches: {batches}")?)
}
