//! From nodes in a scene to a `.glb` file.

mod animation;
mod base;
mod bindings;
mod camera_light;
mod contents;
mod error;
mod generated;
mod geometry;
mod import;
mod json;
mod material;
mod mesh;
mod nodes;
mod output;
mod plan;
mod pose;
mod references;
mod scenes;
mod skin;
mod source_document;
mod unsupported;

use std::io::Write;
use std::path::Path;

use foldhash::HashSet;

pub use error::{SaveError, Unsupported};

use super::{Extras, Model, codes, driven, schema, source};
use crate::animation::Clip;
use crate::io::whole_file::write_whole;
use crate::parallel;
use crate::scene::Scene;
use crate::tree::NodeId;
use bindings::Bindings;
use import::Importers;
use output::{Loss, Output};
use plan::Plan;

/// The length of JSON text that costs as much to parse as one row of a dense sweep.
const SOURCE_BYTES_PER_ROW: usize = 8;

/// Settings for saving.
///
/// ```no_run
/// # use phalanx::{Scene, gltf};
/// let mut scene = Scene::new();
/// let root = scene.root();
/// let model = gltf::load(&mut scene, root, "fox.gltf")?;
/// scene.remove(scene.find(model.top(), "collar")?)?;
/// gltf::Saver::default().like(&model).save(&scene, model.top(), "fox.glb")?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Saver<'a> {
    animations: Vec<(NodeId, Clip)>,
    model: Option<&'a Model>,
    copyright: Option<&'a str>,
    skips_unsupported: bool,
}

impl<'a> Saver<'a> {
    /// Adds an animation: `clip` as it would play on `top`. Clips that are playing are saved
    /// without being asked for, after these.
    pub fn animation(mut self, top: NodeId, clip: &Clip) -> Self {
        self.animations.push((top, clip.clone()));
        self
    }

    /// Writes the scene's edits into the document that `model` was loaded from, so that all else in it is kept:
    /// its animations, other scenes, unused objects and unknown extensions too.
    #[doc(alias = "round trip")]
    pub fn like(self, model: &'a Model) -> Self {
        Self { model: Some(model), ..self }
    }

    /// Sets the file's notice of copyright.
    pub fn copyright(self, notice: &'a str) -> Self {
        Self { copyright: Some(notice), ..self }
    }

    /// Leaves out what cannot be saved, in place of failing. An unsupported node takes all beneath it along.
    pub fn skip_unsupported(self) -> Self {
        Self { skips_unsupported: true, ..self }
    }

    /// Writes `top` and all beneath it as they stand now, and returns what was left out.
    /// The file appears whole or not at all: a failure leaves any earlier one as it was.
    ///
    /// A `top` that only holds its children becomes the file's scene, as [`load`](super::load) has it.
    pub fn save(&self, scene: &Scene, top: NodeId, path: impl AsRef<Path>) -> Result<Vec<Unsupported>, SaveError> {
        let path = path.as_ref();
        let file_error = |cause| SaveError::File { path: path.into(), cause };
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("glb")) {
            return Err(file_error(std::io::Error::new(std::io::ErrorKind::InvalidInput, "the name must end in .glb")));
        }
        let (output, unsupported) = self.build_output(scene, top)?;
        write_whole(path, |file| output.write_glb(file)).map_err(file_error)?;
        Ok(unsupported)
    }

    /// As [`Self::save`], to a stream or a `&mut Vec<u8>`. Nothing is written unless the scene can be saved.
    #[doc(alias("to_bytes", "to_writer"))]
    pub fn save_to(&self, scene: &Scene, top: NodeId, mut writer: impl Write) -> Result<Vec<Unsupported>, SaveError> {
        let (output, unsupported) = self.build_output(scene, top)?;
        output.write_glb(&mut writer).and_then(|()| writer.flush()).map_err(SaveError::Stream)?;
        Ok(unsupported)
    }

    fn build_output<'s>(&'s self, scene: &'s Scene, top: NodeId) -> Result<(Output<'s>, Vec<Unsupported>), SaveError> {
        let bindings = Bindings::collect(scene, top, self.model, &self.animations)?;
        let mut importers = Importers::default();
        let mut planned = None;
        // Parsing the model's source takes about as long as planning, and neither needs the other.
        parallel::join(
            self.model.map_or(0, |model| model.source.json.len() / SOURCE_BYTES_PER_ROW),
            || planned = Some(Plan::new(scene, top, &bindings, self.model)),
            || {
                if let Some(model) = self.model {
                    importers.get(&model.source);
                }
            },
        );
        let (mut plan, mut unsupported) = planned.expect("`join` runs both tasks")?;
        let mut output = Output::new();
        let mut base_indices = &[][..];
        if let Some(model) = self.model {
            let importer = importers.get(&model.source);
            base::import_document(&mut output, importer, &plan.get_source_node_states(model));
            base_indices = &importer.indices[references::List::Nodes];
        }
        plan.assign_indices(scene, base_indices, output.lists[references::List::Nodes].len())?;
        if let Some(notice) = self.copyright {
            output.root.set("asset/copyright", &notice);
        }

        let mut writer = Writer { scene, plan: &plan, model: self.model, output, importers };
        let (contents, meshes) = contents::write_contents(&mut writer)?;
        nodes::write_nodes(&mut writer, &contents)?;
        scenes::write_scene(&mut writer)?;
        animation::write_animations(&mut writer, &bindings, &meshes);

        let mut output = writer.output;
        let mut reported = HashSet::default();
        for Loss { feature, detail } in std::mem::take(&mut output.losses) {
            if reported.insert((feature, detail.clone())) {
                unsupported.push(Unsupported { detail: Some(detail), ..Unsupported::new(scene, top, feature)? });
            }
        }
        if !(self.skips_unsupported || unsupported.is_empty()) {
            return Err(SaveError::Unsupported(unsupported));
        }
        Ok((output, unsupported))
    }
}

/// What every stage of writing reads and appends to.
struct Writer<'a, 'plan> {
    scene: &'a Scene,
    plan: &'plan Plan<'a>,
    /// The model whose document the output started from.
    model: Option<&'a Model>,
    output: Output<'a>,
    importers: Importers<'a>,
}
