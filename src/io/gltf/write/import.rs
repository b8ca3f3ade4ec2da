//! Copies objects from source files into the output, with all that they refer to.

use std::collections::hash_map::Entry;
use std::ops::Index;

use foldhash::HashMap;

use super::codes::QUANTIZATION;
use super::json::Json;
use super::output::Output;
use super::references::{List, PerList, has_known_references};
use super::schema::{Accessor, BufferView, Whole};
use super::source::SourceFile;
use super::source_document::SourceDocument;

/// Stands for an index that was out of range in its source, so that it cannot alias another object.
const INVALID_INDEX: Whole = Whole(u32::MAX as usize);

const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20\xbb";

/// One source file, and the output index of each of its objects that has been copied.
pub(super) struct Importer<'a> {
    pub document: SourceDocument<'a>,
    pub indices: PerList<Vec<Option<Whole>>>,
    /// Whether each object is in the output at its own index, so that unknown extensions stay valid.
    pub preserves_indices: bool,
}

/// An importer for each source file, by its address.
#[derive(Default)]
pub(super) struct Importers<'a>(HashMap<usize, Importer<'a>>);

impl<'a> Importers<'a> {
    pub fn get(&mut self, file: &'a SourceFile) -> &mut Importer<'a> {
        match self.0.entry(std::ptr::from_ref(file).addr()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let document = SourceDocument::new(file);
                let indices = PerList::from_fn(|list, _| vec![None; document.lists[list].len()]);
                entry.insert(Importer { document, indices, preserves_indices: false })
            }
        }
    }
}

/// Panics unless [`Importers::get`] has been called for the file.
impl<'a> Index<&SourceFile> for Importers<'a> {
    type Output = Importer<'a>;

    fn index(&self, file: &SourceFile) -> &Importer<'a> {
        &self.0[&std::ptr::from_ref(file).addr()]
    }
}

impl<'a> Importer<'a> {
    /// An object as the source has it, to edit and then [`relocate`](Self::relocate).
    pub fn clone_object(&self, list: List, index: usize) -> Json<'a> {
        self.document.lists[list].get(index).cloned().unwrap_or_default()
    }

    pub fn clone_primitive(&mut self, mesh: usize, primitive: usize) -> Json<'a> {
        let primitives = self.document.lists[List::Meshes][mesh].get("primitives").and_then(Json::as_array);
        primitives.and_then(|primitives| primitives.get(primitive).cloned()).unwrap_or_default()
    }

    pub fn relocate_primitive(&mut self, output: &mut Output<'a>, primitive: Json<'a>) -> Json<'a> {
        let mut mesh = Json::default();
        mesh.insert("primitives", Json::Array(vec![primitive]));
        self.relocate(output, List::Meshes, &mut mesh);
        mesh.get("primitives").and_then(Json::as_array).and_then(Vec::pop).unwrap_or_default()
    }

    /// The output index of an object, which is copied at the first call. The caller writes nodes itself.
    pub fn import(&mut self, output: &mut Output<'a>, list: List, index: usize) -> Whole {
        match self.indices[list].get(index) {
            Some(&Some(imported)) => return imported,
            Some(None) if list != List::Nodes => {}
            _ => return INVALID_INDEX,
        }
        let mut json = self.clone_object(list, index);
        if list == List::BufferViews {
            json.merge(Json::new(&output.append_bytes(&self.document.views[index].bytes)));
        }
        self.relocate_object(output, list, index, &mut json);
        let imported = output.add_json(list, json);
        self.indices[list][index] = Some(imported);
        imported
    }

    /// As [`Self::relocate`], for the source's own object at `index`. It also moves that object's data.
    pub fn relocate_object(&mut self, output: &mut Output<'a>, list: List, index: usize, json: &mut Json<'a>) {
        let view = match list {
            List::Accessors if !self.preserves_indices => self.repack_accessor(output, json),
            List::Images => self.embed_image(output, index, json),
            _ => None,
        };
        self.relocate(output, list, json);
        if let Some(view) = view {
            json.set("bufferView", &view);
        }
    }

    /// Rewrites the references in `json` to output indices, and imports their targets.
    pub fn relocate(&mut self, output: &mut Output<'a>, list: List, json: &mut Json<'a>) {
        if self.preserves_indices {
            return;
        }
        self.declare_extensions(output, list, json);
        for &(pattern, target) in list.get_references() {
            json.visit(pattern, &mut |reference| {
                if let Some(Whole(index)) = reference.parse() {
                    *reference = Json::new(&self.import(output, target, index));
                }
            });
        }
    }

    /// As [`Self::declare_extensions`], for the source's node at `index` and so for all its later clones.
    pub fn declare_node_extensions(&mut self, output: &mut Output<'a>, index: usize) {
        if !self.preserves_indices {
            let mut json = std::mem::take(&mut self.document.lists[List::Nodes][index]);
            self.declare_extensions(output, List::Nodes, &mut json);
            self.document.lists[List::Nodes][index] = json;
        }
    }

    /// Declares the extensions that `json` uses, and removes those that cannot be renumbered.
    fn declare_extensions(&self, output: &mut Output<'a>, list: List, json: &mut Json<'a>) {
        let required = &self.document.file.document.extensions_required;
        let declare = |output: &mut Output<'a>, name: &str| {
            output.use_extension(name);
            if required.iter().any(|other| other == name) {
                output.extensions_required.insert(name.into());
            }
        };
        // It changes the types that accessors may have, and has no object of its own.
        if list == List::Accessors && required.iter().any(|name| name == QUANTIZATION) {
            declare(output, QUANTIZATION);
        }
        for pattern in list.get_extensible_paths() {
            json.visit(pattern, &mut |object| {
                let Some(extensions) = object.get("extensions").and_then(Json::as_object) else { return };
                for (name, _) in extensions.extract_if(.., |name, _| !has_known_references(&name.0)) {
                    output.report_loss("unknown extension outside its own file", name.0);
                }
                extensions.keys().for_each(|name| declare(output, &name.0));
                if extensions.is_empty() {
                    object.remove("extensions");
                }
            });
        }
    }

    /// Gives an accessor a view of its own elements, unless its view is in the output already. Exporters
    /// put many meshes in one view, and those that are not saved must not come along.
    fn repack_accessor(&self, output: &mut Output<'a>, json: &mut Json<'a>) -> Option<Whole> {
        let accessor: Accessor = json.parse()?;
        let Whole(index) = accessor.buffer_view?;
        if self.indices[List::BufferViews].get(index)?.is_some() {
            return None;
        }
        let mut view_json = self.clone_object(List::BufferViews, index);
        let view: BufferView = view_json.parse()?;
        let size = accessor.get_element_size().ok()?;
        let source_stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride != 0);
        // Only vertex attributes have a stride, and each of their elements starts at a multiple of four.
        let stride = if source_stride.is_some() { size.next_multiple_of(4) } else { size };
        let source = self.document.views[index].bytes.get(accessor.byte_offset.0..)?;
        let mut packed = vec![0; stride * accessor.count.0];
        for (destination, element) in packed.chunks_mut(stride).zip(source.chunks(source_stride.unwrap_or(size))) {
            destination[..size].copy_from_slice(element.get(..size)?);
        }
        view_json.remove("byteStride");
        let byte_stride = source_stride.map(|_| Whole(stride));
        view_json.merge(Json::new(&BufferView { byte_stride, ..output.append_bytes(&packed) }));
        self.declare_extensions(output, List::BufferViews, &mut view_json);
        json.remove("bufferView");
        json.remove("byteOffset");
        Some(output.add_json(List::BufferViews, view_json))
    }

    /// Moves an image that has a URI into the binary chunk. One that is missing or remote keeps its URI.
    fn embed_image(&self, output: &mut Output<'a>, index: usize, json: &mut Json<'a>) -> Option<Whole> {
        let file = self.document.file;
        let uri = file.document.images.get(index)?.uri.as_deref();
        let bytes = match file.images.get(index)?.as_ref()? {
            Ok(bytes) => bytes,
            Err(problem) => {
                if problem.is_denial() {
                    output.report_loss("image that may not be read", uri.unwrap_or_default());
                }
                return None;
            }
        };
        let format = image::guess_format(bytes).ok().map(|format| format.to_mime_type());
        let Some(mime_type) = format.or(bytes.starts_with(KTX2_SIGNATURE).then_some("image/ktx2")) else {
            // A data URI stays as it is. A file of another type may be anything that lay beside the model.
            if let Some(uri) = uri {
                output.report_loss("image file of unknown format", uri);
            }
            return None;
        };
        json.remove("uri");
        json.remove("bufferView");
        json.set("mimeType", &mime_type);
        Some(output.add_view(bytes, None))
    }
}
