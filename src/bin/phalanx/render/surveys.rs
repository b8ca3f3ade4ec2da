//! Depth and id images.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use phalanx::{Eye, FramePattern, NodeId, Renderer, Scene, Survey};
use serde_json::Value;

use super::Args;
use crate::interrupt::defer_signals;
use crate::output::exit_with_usage_error;

/// The depth and id images that were asked for.
pub struct Surveys<'a> {
    args: &'a Args,
    /// The nodes that have shown in any.
    pub seen: BTreeMap<u32, NodeId>,
}

impl<'a> Surveys<'a> {
    pub fn new(args: &'a Args) -> Self {
        for path in args.depth.iter().chain(&args.ids) {
            let is_numbered = args
                .frames
                .as_ref()
                .is_none_or(|frames| frames.end - frames.start == 1 || FramePattern::new(path).is_some());
            if !(is_numbered && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))) {
                exit_with_usage_error(
                    "--depth and --ids take a .npy file, or with --frames a pattern such as ids/%05d.npy",
                );
            }
        }
        Self { args, seen: BTreeMap::new() }
    }

    /// `None` if neither image is wanted.
    pub fn take(&mut self, renderer: &mut Renderer, scene: &mut Scene, camera: Eye) -> Result<Option<Survey>> {
        let Args { depth, ids, size, .. } = self.args;
        let survey = (depth.is_some() || ids.is_some()).then(|| renderer.survey(scene, camera, *size)).transpose()?;
        self.seen.extend(survey.iter().flat_map(Survey::nodes).copied());
        Ok(survey)
    }
}

/// `survey` comes with the record of its camera. With a `frame`, the caller has deferred signals for the whole film.
pub fn save(survey: Option<(Survey, Value)>, args: &Args, frame: Option<u64>) -> Result<()> {
    let Some((survey, camera_record)) = survey else { return Ok(()) };
    let write = |path: &Option<PathBuf>, save: &dyn Fn(&Path) -> std::io::Result<()>| {
        let Some(path) = path else { return Ok(()) };
        let result = match (frame, FramePattern::new(path)) {
            (Some(frame), Some(pattern)) => pattern.make_folder().and_then(|()| save(&pattern.path(frame))),
            (Some(_), None) => save(path),
            (None, _) => defer_signals(path, || save(path)),
        };
        result.with_context(|| format!("cannot write {path:?}"))
    };
    write(&args.depth, &|path| survey.save_depths(path))?;
    write(&args.ids, &|path| survey.save_ids(path))?;
    write(&args.get_camera_path(), &|path| phalanx::save_bytes(path, format!("{camera_record}\n").as_bytes()))
}
