//! What a load retains of its file, so that saving can write back what the scene does not model.
//!
//! Nodes, mesh parts and skins each refer to their origin in the file. The file is released with the last of them.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::error::{Result, Within, invalid, lookup};
use super::schema::{self, Document, Whole};
use crate::math::{Color, Transform};
use crate::node::Kind;
use crate::tree::NodeId;

/// A range of the bytes of a file.
#[derive(Clone, Default)]
pub(super) struct SharedBytes {
    pub file: Arc<Vec<u8>>,
    pub range: Range<usize>,
}

impl From<Vec<u8>> for SharedBytes {
    fn from(bytes: Vec<u8>) -> Self {
        Self { range: 0..bytes.len(), file: bytes.into() }
    }
}

impl std::ops::Deref for SharedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.file[self.range.clone()]
    }
}

/// An accessor that was decoded from a primitive's Draco data. Attributes hold `f32`, and indices `u32`.
pub(super) struct DecodedAccessor {
    pub mesh: usize,
    pub primitive: usize,
    /// `None` for the indices.
    pub attribute: Option<String>,
    /// The accessor that the file declares for this data.
    pub declared: Option<Whole>,
    pub decoded: Whole,
}

#[derive(Default)]
pub(super) struct SourceFile {
    /// The JSON text, as the file has it.
    pub json: SharedBytes,
    /// The parsed JSON, with compressed data redirected to decoded buffers, views and accessors that follow the file's.
    pub document: Document,
    pub buffers: Vec<SharedBytes>,
    /// For each image that has a URI, the encoded bytes or why they could not be read.
    pub images: Vec<Option<Result<SharedBytes>>>,
    pub decoded_accessors: Vec<DecodedAccessor>,
    /// The chunks of a GLB file that extensions define, with their headers.
    pub extra_chunks: SharedBytes,
}

impl SourceFile {
    pub fn get_buffer_bytes(&self, buffer: Whole, offset: Whole, length: Whole) -> Result<&[u8]> {
        let tail = lookup(&self.buffers, "buffer", buffer.0)?.get(offset.0..);
        tail.and_then(|tail| tail.get(..length.0)).ok_or_else(|| invalid("it runs past the end of its buffer"))
    }

    /// The bytes of a buffer view, and its stride if it has one.
    pub fn get_view(&self, index: usize) -> Result<(&[u8], Option<usize>)> {
        let view = lookup(&self.document.buffer_views, "buffer view", index)?;
        let bytes = self.get_buffer_bytes(view.buffer, view.byte_offset, view.byte_length);
        // Some exporters write a stride of 0 for none.
        let stride = view.byte_stride.map(|stride| stride.0).filter(|&stride| stride != 0);
        Ok((bytes.within("buffer view", index)?, stride))
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SourceFile").finish_non_exhaustive()
    }
}

/// What a scene node stands for in a file's node. A scene node has one kind, so the rest become generated children.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The file's node itself.
    Node {
        mesh_child_count: usize,
    },
    /// One instance of one submesh. Children are ordered by submesh, then by instance.
    MeshChild {
        index: usize,
    },
    CameraChild,
    LightChild,
}

/// The origin of a node, and its state when it was loaded. It is attached as data in an `Arc`, which clones share.
pub(super) struct SourceNode {
    pub file: Arc<SourceFile>,
    pub index: usize,
    pub role: Role,
    /// The node that the load spawned, as opposed to its clones.
    pub original: NodeId,
    pub kind: Kind,
    pub transform: Transform,
    pub color: Color,
}

impl SourceNode {
    pub fn get_json(&self) -> &schema::Node {
        &self.file.document.nodes[self.index]
    }
}

/// The origin of a part of a mesh.
pub(super) struct SourcePrimitive {
    pub file: Arc<SourceFile>,
    pub mesh: usize,
    pub primitive: usize,
    /// Its index among the mesh's primitives that have something to draw, and their number.
    pub drawn_index: usize,
    pub drawn_count: usize,
    /// The node colour with which it shows the file's material unchanged.
    pub node_color: Color,
}

/// The origin of a skin.
pub(super) struct SourceSkin {
    pub file: Arc<SourceFile>,
    pub index: usize,
}

/// Marks a clip whose animation has a channel that clips cannot drive, with that channel's pointer.
pub(super) struct OmittedChannel(pub String);
