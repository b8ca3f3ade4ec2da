//! `phalanx convert`: loads a file, and saves it as a `.glb`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use phalanx::glam::DVec3;
use phalanx::tracks::Replay;
use phalanx::{Scene, gltf};
use serde_json::{Map, Value, json};

use crate::collisions::{Output, reject_collisions};
use crate::input::Moment;
use crate::interrupt::defer_signals;
use crate::output::{note, print_json};
use crate::pattern::Models;
use crate::saving::create_saver;
use crate::show::{self, Content, Request, Show};
use crate::usage::GivenFlags;

#[derive(clap::Args)]
pub struct Args {
    /// A .gltf or .glb file, or a .csv track file
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The .glb file to write
    #[arg(value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    models: Models,
    #[command(flatten)]
    tracks: show::Args,
    /// Leave out what cannot be saved, in place of failing
    #[arg(long)]
    skip_unsupported: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, flags: &GivenFlags, out: &mut impl Write) -> Result<()> {
    let Args { input, output, models, tracks, .. } = args;
    flags.check_input(Some(input));
    let request = Request { path: input, models, tracks, moment: &Moment::default(), looks: None };
    let (mut scene, Show { content, copyright, source_paths, .. }) = Show::open(request)?;
    reject_collisions(&source_paths, &[Output::file("the output", output)]);
    let saver = create_saver(copyright.as_deref());
    let saver = if args.skip_unsupported { saver.skip_unsupported() } else { saver };
    let (top, saved) = match content {
        Content::Model { model, .. } => {
            (model.top(), defer_signals(output, || saver.like(&model).save(&scene, model.top(), output)))
        }
        Content::Tracks(replay) => {
            let top = replay.top();
            store_offsets(&mut scene, &replay)?;
            for warning in replay.clip_warnings() {
                note(format_args!("{input:?}: {warning}"));
            }
            let clip = replay.into_clip(&mut scene).with_context(|| format!("cannot convert {input:?}"))?;
            (top, defer_signals(output, || saver.animation(top, &clip).save(&scene, top, output)))
        }
    };
    let skipped = saved.with_context(|| format!("cannot convert {input:?}"))?;
    skipped.iter().for_each(|node| note(format_args!("left out {node}")));

    let nodes = scene.descendants(top)?.count();
    let metadata = output.metadata()?;
    // A FIFO or a device has no length.
    let bytes = metadata.is_file().then_some(metadata.len());
    if args.json {
        return print_json(out, &json!({"nodes": nodes, "skipped": skipped.len(), "bytes": bytes}));
    }
    let size = bytes.map(|bytes| format!(": {bytes} bytes")).unwrap_or_default();
    Ok(writeln!(out, "Wrote {output:?}{size}")?)
}

/// Records what the animation's f32 coordinates and times count from in the scene's extras, and reports it.
fn store_offsets(scene: &mut Scene, replay: &Replay) -> Result<()> {
    let (origin, time_offset) = (replay.origin(), replay.clip_time_offset());
    let offsets = [
        ("origin", "coordinates count from", (origin != DVec3::ZERO).then(|| json!(origin.to_array()))),
        ("start_time", "times count from the log's second", (time_offset != 0.0).then(|| json!(time_offset))),
        ("epoch", "the log's times count from the Unix time", replay.log().epoch().map(|epoch| json!(epoch))),
    ];
    let mut extras = Map::new();
    for (name, meaning, value) in offsets {
        if let Some(value) = value {
            note(format_args!("{meaning} {value}, which the scene's extras hold as {name:?}"));
            extras.insert(name.into(), value);
        }
    }
    if !extras.is_empty() {
        scene.set_data(replay.top(), Value::Object(extras).to_string().parse::<gltf::Extras>()?)?;
    }
    Ok(())
}
