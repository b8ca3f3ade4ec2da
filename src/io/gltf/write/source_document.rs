//! A source file as editable JSON, with its compression undone.

use std::borrow::Cow;

use foldhash::HashSet;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::codes::{COMPONENTS, Component, DRACO, MESHOPT};
use super::json::{Json, Members, Name};
use super::output::{Usage, compute_bounds};
use super::references::{List, PerList};
use super::schema::{Accessor, BufferView, Whole};
use super::source::{DecodedAccessor, SourceFile};

/// The contents of a buffer view.
pub(super) struct ViewData<'a> {
    /// An index into the file's buffers, and the offset there. `None` if the bytes were converted for saving.
    pub location: Option<(usize, usize)>,
    pub bytes: Cow<'a, [u8]>,
}

pub(super) struct SourceDocument<'a> {
    pub file: &'a SourceFile,
    /// All but the lists.
    pub root: Json<'a>,
    pub lists: PerList<Vec<Json<'a>>>,
    /// For each of the buffer views.
    pub views: Vec<ViewData<'a>>,
}

/// Splits the root into its members and the lists into their objects, in one scan of the text instead of two.
struct RootVisitor;

impl<'de> Visitor<'de> for RootVisitor {
    type Value = Members<'de>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        let mut members = Members::new();
        while let Some(name) = access.next_key::<Name<'de>>()? {
            // A path with a `/` names a nested list. A root member of that name is unknown, and may have any type.
            let is_list = List::ALL.iter().any(|&(_, path)| path == name.0 && !path.contains('/'));
            let value = if is_list { Json::Array(access.next_value()?) } else { access.next_value()? };
            members.insert(name, value);
        }
        Ok(members)
    }
}

impl<'a> SourceDocument<'a> {
    pub fn new(file: &'a SourceFile) -> Self {
        let members = serde_json::Deserializer::from_slice(&file.json).deserialize_map(RootVisitor);
        // A member that a later one of the same name overrules may have any type.
        let members = members.or_else(|_| serde_json::from_slice(&file.json));
        let mut root = Json::Object(members.expect("the load has parsed this text"));
        let mut lists = PerList::from_fn(|_, path| {
            root.remove(path).and_then(|mut list| list.as_array().map(std::mem::take)).unwrap_or_default()
        });
        let mut views = Vec::new();
        for (index, (json, view)) in lists[List::BufferViews].iter_mut().zip(&file.document.buffer_views).enumerate() {
            for name in MESHOPT {
                json.remove(&format!("extensions/{name}"));
            }
            let bytes = file.get_view(index).map_or_default(|(bytes, _)| bytes).into();
            views.push(ViewData { location: Some((view.buffer.0, view.byte_offset.0)), bytes });
        }
        let mut document = Self { file, root, lists, views };
        document.store_draco_accessors();
        document
    }

    /// Gives the accessors of Draco primitives their decoded data, in place of the compressed data.
    fn store_draco_accessors(&mut self) {
        let mut filled_accessors = HashSet::default();
        let mut compressed_views = Vec::new();
        for decoded in &self.file.decoded_accessors {
            let declared = decoded.declared.and_then(|index| self.lists[List::Accessors].get(index.0));
            let json = self.convert_accessor(decoded, declared.cloned().unwrap_or_default());
            // An accessor that is shared, or has uncompressed data of its own, must stay as it is.
            let vacant = decoded.declared.filter(|index| {
                let accessor = self.file.document.accessors.get(index.0);
                index.0 < decoded.decoded.0 && accessor.is_some_and(|accessor| accessor.buffer_view.is_none())
            });
            let accessors = &mut self.lists[List::Accessors];
            let index = match vacant {
                Some(Whole(index)) if index < accessors.len() && filled_accessors.insert(index) => index,
                _ => {
                    accessors.push(Json::default());
                    accessors.len() - 1
                }
            };
            accessors[index] = json;

            let primitives = self.lists[List::Meshes][decoded.mesh].get("primitives").and_then(Json::as_array);
            let Some(primitive) = primitives.and_then(|all| all.get_mut(decoded.primitive)) else { continue };
            if let Some(attribute) = &decoded.attribute {
                *primitive.get_or_insert("attributes").get_or_insert(attribute) = Json::new(&index);
                continue;
            }
            primitive.set("indices", &index);
            // Draco decodes strips to lists, which are the default.
            if primitive.get("mode").is_some_and(|mode| mode.parse() != Some(Whole(4))) {
                primitive.remove("mode");
            }
            let extension = primitive.remove(&format!("extensions/{DRACO}"));
            compressed_views.extend(extension.and_then(|mut json| json.get("bufferView")?.parse::<Whole>()));
        }
        self.shrink_compressed_views(compressed_views);
    }

    /// Removing these views would renumber the others, so each keeps the least length that is valid.
    fn shrink_compressed_views(&mut self, indices: Vec<Whole>) {
        let document = &self.file.document;
        let sparse_views = document.accessors.iter().filter_map(|accessor| accessor.sparse.as_ref());
        let used: HashSet<_> = (document.accessors.iter().filter_map(|accessor| accessor.buffer_view))
            .chain(sparse_views.flat_map(|sparse| [sparse.indices.buffer_view, sparse.values.buffer_view]))
            .chain(document.images.iter().filter_map(|image| image.buffer_view))
            .collect();
        for index in indices.into_iter().filter(|index| !used.contains(index)) {
            if let Some(view) = self.views.get_mut(index.0) {
                *view = ViewData { location: None, bytes: Cow::Borrowed(&[0]) };
            }
        }
    }

    /// Adds a view of the decoded data, in the component type that `json` declares if that holds it exactly.
    fn convert_accessor(&mut self, decoded: &DecodedAccessor, mut json: Json<'a>) -> Json<'a> {
        let accessor = &self.file.document.accessors[decoded.decoded.0];
        let declared: Accessor = json.parse().unwrap_or_default();
        let declared_type = COMPONENTS.find(declared.component_type);
        let view = accessor.buffer_view.and_then(|view| self.file.get_view(view.0).ok());
        let words = view.map_or_default(|(bytes, _)| bytes).as_chunks().0.iter().copied();
        let component_count = (words.len() / accessor.count.0.max(1)).max(1);

        let mut stored = Accessor { buffer_view: Some(Whole(self.views.len())), ..accessor.clone() };
        let (component, values, usage): (_, Vec<f64>, _) = if decoded.attribute.is_some() {
            let floats: Vec<_> = words.map(f32::from_le_bytes).collect();
            let quantized = declared_type.and_then(|component| quantize(&floats, component, declared.normalized));
            stored.normalized = quantized.is_some() && declared.normalized;
            let (component, floats) = declared_type.zip(quantized).unwrap_or((Component::F32, floats));
            if json.get("min").is_some() || decoded.attribute.as_deref() == Some("POSITION") {
                (stored.min, stored.max) = compute_bounds(&floats, component_count);
            }
            (component, floats.into_iter().map(f64::from).collect(), Usage::Vertices)
        } else {
            let indices: Vec<_> = words.map(u32::from_le_bytes).map(f64::from).collect();
            // The greatest value of each type is reserved for primitive restart.
            let fits_u16 = indices.iter().all(|&index| index < f64::from(u16::MAX));
            (if fits_u16 { Component::U16 } else { Component::U32 }, indices, Usage::Indices)
        };
        stored.component_type = COMPONENTS.code(component);

        let element_size = component_count * component.size();
        let stride = if let Usage::Vertices = usage { element_size.next_multiple_of(4) } else { element_size };
        let mut bytes = vec![0; stride * accessor.count.0];
        for (element, values) in bytes.chunks_mut(stride).zip(values.chunks(component_count)) {
            for (destination, &value) in element.chunks_mut(component.size()).zip(values) {
                let word = if component == Component::F32 { (value as f32).to_bits() } else { value as i64 as u32 };
                destination.copy_from_slice(&word.to_le_bytes()[..component.size()]);
            }
        }
        let byte_stride = (stride != element_size).then_some(Whole(stride));
        let view = BufferView { byte_stride, target: Some(Whole(usage as usize)), ..BufferView::default() };
        self.lists[List::BufferViews].push(Json::new(&view));
        self.views.push(ViewData { location: None, bytes: bytes.into() });

        for name in ["normalized", "min", "max", "sparse"] {
            json.remove(name);
        }
        json.merge(Json::new(&stored));
        json
    }
}

/// The integers that `values` were stored as, or `None` unless the integer type `component` holds them all.
fn quantize(values: &[f32], component: Component, normalized: bool) -> Option<Vec<f32>> {
    let range = component.get_integer_range()?;
    let quantize_value = |&value: &f32| {
        let integer = if normalized { (value * range.end()).round() } else { value.round() };
        let restored = if normalized { component.normalize(integer) } else { integer };
        (range.contains(&integer) && restored == value).then_some(integer)
    };
    values.iter().map(quantize_value).collect()
}
