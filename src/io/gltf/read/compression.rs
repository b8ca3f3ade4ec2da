//! Decodes meshopt and Draco data into buffers of its own, so that the rest of the reader sees a plain file.

use draco_core::{DecodeLimits, DecoderBuffer, DracoError, MeshDecoder};
use meshoptimizer_rs::{Workspace, codec};
use rayon::prelude::*;

use super::codes::{COMPONENTS, Component, shape_of};
use super::error::{Problem, Result, Within, invalid, lookup};
use super::file::Source;
use super::schema::{Accessor, BufferView, Draco, Meshopt, Primitive, Whole};
use super::source::{DecodedAccessor, SourceFile};

/// A little more than Draco's decoder takes for each face, with its tables.
const DRACO_FACE_BYTES: u64 = 128;

const DRACO_EXCEEDS_ACCESSORS: &str = "its Draco data holds more than its accessors say";

/// The most that a primitive's Draco data may decode to. Its own size says nothing of that, so the accessors must.
#[derive(Clone, Copy)]
struct Room {
    faces: u64,
    /// The bytes of one attribute.
    each: u64,
    /// Of all, with some that the primitive does not use.
    all: u64,
}

/// The elements of one accessor.
struct Stream {
    /// `None` for the indices.
    attribute: Option<String>,
    components: usize,
    count: usize,
    bytes: Vec<u8>,
}

impl From<DracoError> for Problem {
    fn from(error: DracoError) -> Self {
        let message = match error.kind() {
            draco_core::ErrorKind::LimitExceeded => DRACO_EXCEEDS_ACCESSORS,
            _ => "its Draco data cannot be decoded",
        };
        // The decoder's message may quote the file, so it is escaped.
        invalid(message).with_source(DracoError::new(error.kind(), error.message().escape_debug().to_string()))
    }
}

impl Source {
    pub(super) fn expand_meshopt(&mut self) -> Result<()> {
        for index in 0..self.document.buffer_views.len() {
            let view = &mut self.get_file_mut().document.buffer_views[index];
            let BufferView { byte_stride, byte_length, .. } = *view;
            let Some(json) = view.extensions.meshopt.take() else { continue };
            let bytes = self.decode_meshopt(&json, byte_length).within("buffer view", index)?;
            let decoded = BufferView { byte_stride, ..self.add_buffer(bytes) };
            self.get_file_mut().document.buffer_views[index] = decoded;
        }
        Ok(())
    }

    fn decode_meshopt(&self, json: &Meshopt, Whole(length): Whole) -> Result<Vec<u8>> {
        let (count, stride) = (json.count.0, json.byte_stride.0);
        let packed = self.get_buffer_bytes(json.buffer, json.byte_offset, json.byte_length)?;
        self.budget.spend(count, stride)?;
        if count * stride != length {
            return Err(invalid(format_args!(
                "it should hold {length} bytes, but its meshopt data has {count} times {stride}"
            )));
        }
        // The library's own call for a buffer view refuses the newer extension's streams.
        let decode = match json.mode.as_str() {
            "ATTRIBUTES" => codec::decode_vertex_buffer,
            "TRIANGLES" => codec::decode_index_buffer,
            "INDICES" => codec::decode_index_sequence,
            other => return Err(invalid(format_args!("{other:?} is not a meshopt mode"))),
        };
        let filter = match json.filter.as_deref() {
            None | Some("NONE") => |_: &mut [u8], _, _, _: &mut Workspace| Ok(()),
            Some(_) if json.mode != "ATTRIBUTES" => return Err(invalid("only attributes can have a meshopt filter")),
            Some("OCTAHEDRAL") => codec::decode_filter_oct,
            Some("QUATERNION") => codec::decode_filter_quat,
            Some("EXPONENTIAL") => codec::decode_filter_exp,
            Some("COLOR") => codec::decode_filter_color,
            Some(other) => return Err(invalid(format_args!("{other:?} is not a meshopt filter"))),
        };
        let mut workspace = Workspace::default();
        let decoded = decode(count, stride, packed, &mut workspace);
        let filtered = decoded.and_then(|mut bytes| filter(&mut bytes, count, stride, &mut workspace).map(|()| bytes));
        filtered.map_err(|error| invalid("its meshopt data cannot be decoded").with_source(error))
    }

    pub(super) fn expand_draco(&mut self) -> Result<()> {
        let mut meshes = std::mem::take(&mut self.get_file_mut().document.meshes);
        let mut packed = Vec::new();
        for (mesh, json) in meshes.iter_mut().enumerate() {
            let primitives = json.primitives.iter_mut().enumerate();
            packed.extend(
                primitives.filter_map(|(index, json)| Some((mesh, index, json.extensions.draco.take()?, json))),
            );
        }
        let rooms = packed.iter().map(|(mesh, index, draco, primitive)| {
            self.pay_for_draco(draco, primitive).within("primitive", *index).within("mesh", *mesh)
        });
        let rooms = rooms.collect::<Result<Vec<_>>>()?;
        self.budget.check_scratch(rooms.iter().map(|room| room.faces * DRACO_FACE_BYTES + room.all))?;
        let decoded: Vec<_> =
            packed.par_iter().zip(rooms).map(|((_, _, draco, _), room)| self.decode_draco(draco, room)).collect();
        for ((mesh, index, _, primitive), streams) in packed.into_iter().zip(decoded) {
            streams
                .and_then(|streams| self.redirect(mesh, index, primitive, streams))
                .within("primitive", index)
                .within("mesh", mesh)?;
        }
        self.get_file_mut().document.meshes = meshes;
        Ok(())
    }

    fn pay_for_draco(&self, json: &Draco, primitive: &Primitive) -> Result<Room> {
        const SLACK: u64 = 64;
        const VALUE_BYTES: usize = size_of::<[f32; 4]>();
        let points = primitive.attributes.values().try_fold(0, |most, it| self.count(it.0).map(|it| it.max(most)))?;
        let corners = primitive.indices.map_or(Ok(points), |indices| self.count(indices.0))?;
        let is_list = primitive.indices.is_some() && primitive.mode.is_none_or(|mode| mode.0 == 4);
        let faces = if is_list { corners / 3 } else { corners.saturating_mul(2) };
        self.budget.spend(faces, size_of::<[u32; 3]>())?;
        self.budget.spend(points, json.attributes.len() * VALUE_BYTES)?;
        // Some exporters count the vertices before Draco splits them at seams.
        let each = (2 * points as u64 + SLACK) * VALUE_BYTES as u64;
        Ok(Room { faces: faces as u64 + SLACK, each, all: each * (json.attributes.len() as u64 + 1) })
    }

    fn decode_draco(&self, json: &Draco, room: Room) -> Result<Vec<Stream>> {
        let mut mesh = draco_core::Mesh::new();
        let limits = DecodeLimits::default().with_max_decoded_bytes(room.all).with_max_faces(room.faces);
        let mut packed = DecoderBuffer::new(self.get_view(json.buffer_view.0)?.0).with_limits(limits);
        MeshDecoder::new().decode(&mut packed, &mut mesh)?;

        let bytes = mesh.faces().iter().flatten().flat_map(|corner| corner.0.to_le_bytes()).collect();
        let indices = Stream { attribute: None, components: 1, count: 3 * mesh.num_faces(), bytes };
        let attributes = json.attributes.iter().map(|(name, &Whole(id))| {
            let values = mesh.attribute_by_unique_id(id as u32);
            let values = values.ok_or_else(|| invalid(format_args!("its Draco data has no attribute {id}")))?;
            let (count, components) = (mesh.num_points(), usize::from(values.num_components()));
            if count as u64 * (components * size_of::<f32>()) as u64 > room.each {
                let expected = room.each / size_of::<f32>() as u64;
                return Err(invalid(format_args!(
                    "{DRACO_EXCEEDS_ACCESSORS}: {name:?} has {count} x {components} values, expected at most {expected}"
                )));
            }
            let bytes = values.read_f32s(count, components).into_iter().flat_map(f32::to_le_bytes).collect();
            Ok(Stream { attribute: Some(name.clone()), components, count, bytes })
        });
        attributes.chain([Ok(indices)]).collect()
    }

    /// Gives the primitive new accessors, since others may share its own.
    fn redirect(&mut self, mesh: usize, primitive: usize, json: &mut Primitive, streams: Vec<Stream>) -> Result<()> {
        for Stream { attribute, components, count, mut bytes } in streams {
            let decoded = Whole(self.document.accessors.len());
            let (component, declared) = if let Some(name) = &attribute {
                let Some(declared) = json.attributes.insert(name.clone(), decoded) else {
                    return Err(invalid("its Draco data has an attribute that it does not list"));
                };
                lookup(&self.document.accessors, "accessor", declared.0)?.normalize(&mut bytes)?;
                (Component::F32, Some(declared))
            } else {
                json.mode = None;
                (Component::U32, json.indices.replace(decoded))
            };
            let view = self.add_buffer(bytes);
            let SourceFile { document, decoded_accessors, .. } = self.get_file_mut();
            document.accessors.push(Accessor {
                buffer_view: Some(Whole(document.buffer_views.len())),
                component_type: COMPONENTS.code(component),
                count: Whole(count),
                shape: shape_of(components).into(),
                ..Accessor::default()
            });
            document.buffer_views.push(view);
            decoded_accessors.push(DecodedAccessor { mesh, primitive, attribute, declared, decoded });
        }
        Ok(())
    }
}
