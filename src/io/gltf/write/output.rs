//! The document and the binary chunk that become a GLB file.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, Write};

use bytemuck::Pod;
use serde::Serialize;

use super::codes::{COMPONENTS, Component, shape_of};
use super::json::Json;
use super::references::{List, PerList};
use super::schema::{Accessor, Asset, BufferView, Whole};

/// A file up to this size takes one write. A larger buffer would not stay in the cache.
const MAX_BUFFER_BYTES: usize = 1 << 18;

/// The `target` of a buffer view.
#[derive(Clone, Copy)]
pub(super) enum Usage {
    Vertices = 34962,
    Indices = 34963,
}

pub(super) trait Scalar: Pod {
    const COMPONENT: Component;
}

macro_rules! scalars {
    ($($type:ty: $component:ident),*) => {
        $(impl Scalar for $type { const COMPONENT: Component = Component::$component; })*
    };
}

scalars!(u8: U8, u16: U16, u32: U32, f32: F32);

/// Something of a source file that could not be written.
pub(super) struct Loss {
    pub feature: &'static str,
    pub detail: String,
}

#[derive(Default)]
pub(super) struct Output<'a> {
    /// All but the lists, the buffers and the names of extensions.
    pub root: Json<'a>,
    pub lists: PerList<Vec<Json<'a>>>,
    pub extensions_used: BTreeSet<String>,
    pub extensions_required: BTreeSet<String>,
    /// The first describes [`Self::binary`]. Any others have data URIs.
    pub buffers: Vec<Json<'a>>,
    pub binary: Vec<u8>,
    pub extra_chunks: &'a [u8],
    pub losses: Vec<Loss>,
}

/// Appends `bytes` at a multiple of four, which is the largest alignment that an accessor needs. Returns the offset.
pub(super) fn append_aligned(buffer: &mut Vec<u8>, bytes: &[u8]) -> usize {
    let offset = buffer.len();
    buffer.extend_from_slice(bytes);
    buffer.resize(buffer.len().next_multiple_of(4), 0);
    offset
}

impl<'a> Output<'a> {
    pub fn new() -> Self {
        let generator = Some(concat!("phalanx ", env!("CARGO_PKG_VERSION")).into());
        let mut output = Self { buffers: vec![Json::default()], ..Self::default() };
        output.root.set("asset", &Asset { version: "2.0".into(), generator, ..Asset::default() });
        output
    }

    pub fn add_json(&mut self, list: List, json: Json<'a>) -> Whole {
        self.lists[list].push(json);
        Whole(self.lists[list].len() - 1)
    }

    pub fn add(&mut self, list: List, object: &impl Serialize) -> Whole {
        self.add_json(list, Json::new(object))
    }

    pub fn use_extension(&mut self, name: &str) {
        if !self.extensions_used.contains(name) {
            self.extensions_used.insert(name.into());
        }
    }

    pub fn report_loss(&mut self, feature: &'static str, detail: impl Into<String>) {
        self.losses.push(Loss { feature, detail: detail.into() });
    }

    /// Appends `bytes` to the binary chunk, and describes a view of them.
    pub fn append_bytes(&mut self, bytes: &[u8]) -> BufferView {
        let byte_offset = Whole(append_aligned(&mut self.binary, bytes));
        BufferView { byte_offset, byte_length: Whole(bytes.len()), ..BufferView::default() }
    }

    pub fn add_view(&mut self, bytes: &[u8], usage: Option<Usage>) -> Whole {
        let view = BufferView { target: usage.map(|usage| Whole(usage as usize)), ..self.append_bytes(bytes) };
        self.add(List::BufferViews, &view)
    }

    /// Adds a view of `elements`, and describes an accessor for it.
    pub fn append_elements<T: Scalar, const N: usize>(
        &mut self,
        elements: impl IntoIterator<Item = [T; N]>,
        usage: Option<Usage>,
    ) -> Accessor {
        let elements: Vec<_> = elements.into_iter().collect();
        Accessor {
            buffer_view: Some(self.add_view(bytemuck::cast_slice(elements.as_flattened()), usage)),
            component_type: COMPONENTS.code(T::COMPONENT),
            count: Whole(elements.len()),
            shape: shape_of(N).into(),
            ..Accessor::default()
        }
    }

    pub fn add_accessor<T: Scalar, const N: usize>(
        &mut self,
        elements: impl IntoIterator<Item = [T; N]>,
        usage: Option<Usage>,
    ) -> Whole {
        let accessor = self.append_elements(elements, usage);
        self.add(List::Accessors, &accessor)
    }

    /// Adds an accessor with `min` and `max`, which those of positions and key times must have.
    pub fn add_bounded_accessor<const N: usize>(
        &mut self,
        elements: impl Iterator<Item = [f32; N]>,
        usage: Option<Usage>,
    ) -> Whole {
        let elements: Vec<_> = elements.collect();
        let (min, max) = compute_bounds(elements.as_flattened(), N);
        let accessor = Accessor { min, max, ..self.append_elements(elements, usage) };
        self.add(List::Accessors, &accessor)
    }

    pub fn write_glb(mut self, file: &mut dyn Write) -> io::Result<()> {
        let document = self.assemble_document();
        // The headers need the length first. Measuring it costs less than a copy of the whole text.
        let mut text_length = ByteCounter(0);
        document.write(&mut text_length)?;
        let json_length = text_length.0.next_multiple_of(4);
        let binary_chunk_length = if self.binary.is_empty() { 0 } else { 8 + self.binary.len() };
        let length = 12 + 8 + json_length + binary_chunk_length + self.extra_chunks.len();
        let too_large = |_| io::Error::new(io::ErrorKind::FileTooLarge, "a GLB file holds at most 4 GiB");
        let encode_word = |number: usize| u32::try_from(number).map(u32::to_le_bytes).map_err(too_large);
        let headers = [*b"glTF", encode_word(2)?, encode_word(length)?, encode_word(json_length)?, *b"JSON"];

        let mut file = BufWriter::with_capacity(length.min(MAX_BUFFER_BYTES), file);
        file.write_all(headers.as_flattened())?;
        document.write(&mut file)?;
        file.write_all(&b"   "[..json_length - text_length.0])?;
        if !self.binary.is_empty() {
            file.write_all([encode_word(self.binary.len())?, *b"BIN\0"].as_flattened())?;
            file.write_all(&self.binary)?;
        }
        file.write_all(self.extra_chunks)?;
        file.into_inner().map(drop).map_err(io::IntoInnerError::into_error)
    }

    /// glTF forbids empty arrays and empty buffers.
    fn assemble_document(&mut self) -> Json<'a> {
        let mut root = std::mem::take(&mut self.root);
        for (list, path) in List::ALL {
            if !self.lists[list].is_empty() {
                root.insert(path, Json::Array(std::mem::take(&mut self.lists[list])));
            }
        }
        for (path, names) in
            [("extensionsUsed", &self.extensions_used), ("extensionsRequired", &self.extensions_required)]
        {
            if !names.is_empty() {
                root.set(path, names);
            }
        }
        let is_annotated = self.buffers[0].as_object().is_some_and(|members| !members.is_empty());
        if !self.binary.is_empty() || is_annotated || self.buffers.len() > 1 {
            self.binary.resize(self.binary.len().max(4), 0);
            self.buffers[0].set("byteLength", &self.binary.len());
            root.insert("buffers", Json::Array(std::mem::take(&mut self.buffers)));
        }
        root
    }
}

/// Discards what is written to it, and sums the lengths.
struct ByteCounter(usize);

impl Write for ByteCounter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The least and the greatest value of each component.
pub(super) fn compute_bounds(values: &[f32], component_count: usize) -> (Vec<f32>, Vec<f32>) {
    let reduce = |select: fn(f32, f32) -> f32| {
        let reduce_component = |first| values.iter().skip(first).step_by(component_count).copied().reduce(select);
        (0..component_count).filter_map(reduce_component).collect()
    };
    (reduce(f32::min), reduce(f32::max))
}
