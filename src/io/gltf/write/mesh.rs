//! Writes meshes. glTF's nodes have no colour, so each colour of a mesh is a mesh of its own, with the same accessors.
//!
//! A part that came from a file is written as that file's primitive, with all that the scene does not model.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::Writer;
use super::geometry::write_primitive;
use super::json::Json;
use super::material::{Coloring, MaterialCache};
use super::output::Output;
use super::plan::Entry;
use super::references::List;
use super::schema::{Primitive, Whole};
use super::skin::Skinning;
use super::source::SourcePrimitive;
use crate::asset::{Mesh, Part, Texture};
use crate::io::gltf::read::uv_sets;
use crate::math::Color;
use crate::node::MeshId;
use crate::scene::SceneError;
use crate::tree::NodeId;

/// A material whose base colour follows a node's animated colour, times `factor`.
pub(super) struct AnimatedMaterial {
    pub index: Whole,
    pub factor: Color,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct MeshKey {
    first_submesh: MeshId,
    submesh_count: usize,
    skinning: Option<Skinning>,
    color_bits: [u32; 4],
    is_tint_opaque: bool,
}

/// All that a part's accessors depend on. Nodes that only assign other materials to a mesh share them.
#[derive(PartialEq, Eq, Hash)]
struct PrimitiveKey {
    base_mesh: MeshId,
    part_index: usize,
    /// Tangents make other vertices.
    vertices_address: usize,
    max_uv_set: Option<usize>,
    skinning: Option<Skinning>,
}

#[derive(Default)]
pub(super) struct MeshCache {
    meshes: HashMap<MeshKey, Whole>,
    primitives: HashMap<PrimitiveKey, Primitive>,
    materials: MaterialCache,
    /// The nodes whose colour channels must be written from their clips.
    pub animated_materials: HashMap<NodeId, Vec<AnimatedMaterial>>,
    /// For a material of the edited document, by its output index, its copies in other colours.
    pub recolored_materials: HashMap<Whole, BTreeSet<Whole>>,
}

/// Whether the parts are all that one mesh of a file draws, in order.
pub(super) fn is_whole_source_mesh<'a>(parts: impl IntoIterator<Item = &'a Part, IntoIter: Clone>) -> bool {
    let sources = parts.into_iter().map(|part| part.origin.get::<SourcePrimitive>());
    let Some(Some(first)) = sources.clone().next() else { return false };
    let is_in_sequence = |(index, source): (usize, Option<&SourcePrimitive>)| {
        source.is_some_and(|it| Arc::ptr_eq(&it.file, &first.file) && (it.mesh, it.drawn_index) == (first.mesh, index))
    };
    sources.clone().count() == first.drawn_count && sources.enumerate().all(is_in_sequence)
}

/// A scene mesh, as one node shows it.
struct Submesh<'a, 'plan> {
    entry: &'plan Entry<'a>,
    /// Of the variant, if the node was assigned materials.
    id: MeshId,
    mesh: &'a Mesh,
    color: Color,
    /// Whether it needs materials of its own, for colour channels that no material of the edited document has.
    is_animated: bool,
}

impl<'a> Submesh<'a, '_> {
    /// The part's primitive in its file, if that suits the material, the skin and the other parts' morph targets.
    fn find_source(&self, part: &'a Part, skinning: Option<Skinning>) -> Option<&'a SourcePrimitive> {
        let source = part.origin.get::<SourcePrimitive>()?;
        let primitive = &source.file.document.meshes[source.mesh].primitives[source.primitive];
        let material = primitive.material.and_then(|index| source.file.document.materials.get(index.0));
        let loaded_uv_sets = material.map_or([0, 1], uv_sets);
        let has_uv_set = |(_, &Texture { uv_set, .. })| {
            loaded_uv_sets[uv_set] == uv_set && primitive.attributes.contains_key(&format!("TEXCOORD_{uv_set}"))
        };
        let suits_material = part.has_source_material || part.material.iter_textures().all(has_uv_set);
        let suits_targets =
            primitive.targets.len() == self.mesh.morph_count() || is_whole_source_mesh(&self.mesh.parts);
        let suits_skin = skinning.is_none_or(|skinning| !skinning.has_own_joint && !skinning.reverses_winding);
        (suits_material && suits_targets && suits_skin).then_some(source)
    }

    fn keeps_material(&self, part: &Part, source: &SourcePrimitive) -> bool {
        part.has_source_material && !self.is_animated && self.color == source.node_color.saturated()
    }

    fn get_coloring(&self, part: &Part) -> Coloring {
        let is_faded = if part.material.masks_by_node_alpha {
            self.entry.tint.alpha() < 1.0
        } else {
            self.color.alpha() < 1.0 || (self.is_animated && self.entry.animation.by_any_channel.alpha)
        };
        Coloring { color: self.color, is_faded }
    }

    /// Adds the part's material. One whose colour is animated is not shared, and is recorded in `animated`.
    fn add_material(
        &self,
        output: &mut Output<'a>,
        shared: &mut MaterialCache,
        animated: &mut HashMap<NodeId, Vec<AnimatedMaterial>>,
        part: &Part,
        material: Json<'a>,
    ) -> Whole {
        if !self.is_animated {
            return shared.add_shared(output, material);
        }
        let index = output.add_json(List::Materials, material.into_compact());
        let factor = self.get_coloring(part).get_material_color(part) * self.entry.tint;
        animated.entry(self.entry.node).or_default().push(AnimatedMaterial { index, factor });
        index
    }
}

impl MeshCache {
    /// Writes one glTF mesh that shows what the nodes of `entries` show together.
    pub fn write_mesh<'a>(
        &mut self,
        writer: &mut Writer<'a, '_>,
        entries: &[&Entry<'a>],
        skinning: Option<Skinning>,
    ) -> Result<Whole, SceneError> {
        let scene = writer.scene;
        let describe_submesh = |entry| -> Result<Submesh<'a, '_>, SceneError> {
            let &Entry { node, tint, animation, source, .. } = entry;
            let (id, mesh) = scene.snapshot().get_drawn_mesh(scene.slot(node)?).expect("each entry is of a mesh node");
            let color = (scene.color(node)? * tint).saturated();
            let is_as_loaded = source.is_some_and(|source| {
                source.kind == id.into() && source.color.saturated() == color && tint == Color::WHITE
            });
            let is_animated = animation.by_new_channels.color || (animation.by_any_channel.color && !is_as_loaded);
            Ok(Submesh { entry, id, mesh, color, is_animated })
        };
        let first = describe_submesh(entries[0])?;
        let key = MeshKey {
            first_submesh: first.id,
            submesh_count: entries.len(),
            skinning,
            color_bits: first.color.to_vec4().to_array().map(f32::to_bits),
            is_tint_opaque: first.entry.tint.alpha() >= 1.0,
        };
        if let Some(&index) = self.meshes.get(&key).filter(|_| !first.is_animated) {
            return Ok(index);
        }
        let submeshes = entries.iter().copied().map(describe_submesh).collect::<Result<Vec<_>, _>>()?;
        let index = self.add_mesh(writer, &submeshes, skinning);
        if !first.is_animated {
            self.meshes.insert(key, index);
        }
        Ok(index)
    }

    fn add_mesh<'a>(
        &mut self,
        writer: &mut Writer<'a, '_>,
        submeshes: &[Submesh<'a, '_>],
        skinning: Option<Skinning>,
    ) -> Whole {
        let parts = submeshes.iter().flat_map(|submesh| submesh.mesh.parts.iter().map(move |part| (submesh, part)));
        let first = &submeshes[0];
        let source = first.find_source(&first.mesh.parts[0], skinning);
        let mut json = Json::default();
        if let Some(source) = source.filter(|_| is_whole_source_mesh(parts.clone().map(|(_, part)| part))) {
            let importer = writer.importers.get(&source.file);
            let is_unchanged = |(submesh, part): (&Submesh<'a, '_>, &'a Part)| {
                submesh.find_source(part, skinning).is_some_and(|source| submesh.keeps_material(part, source))
            };
            if parts.clone().all(is_unchanged) {
                return importer.import(&mut writer.output, List::Meshes, source.mesh);
            }
            json = importer.clone_object(List::Meshes, source.mesh);
            json.remove("primitives");
            importer.relocate(&mut writer.output, List::Meshes, &mut json);
        } else {
            if let Some(name) = &first.mesh.notes.name {
                json.set("name", name);
            }
            if let Some(extras) = first.mesh.notes.to_extras() {
                json.set("extras", &extras);
            }
        }
        let mut primitives = Vec::new();
        for submesh in submeshes {
            let part_indices = 0..submesh.mesh.parts.len();
            primitives.extend(part_indices.map(|index| self.write_part(writer, submesh, index, skinning)));
        }
        json.insert("primitives", Json::Array(primitives));
        writer.output.add_json(List::Meshes, json.into_compact())
    }

    fn write_part<'a>(
        &mut self,
        writer: &mut Writer<'a, '_>,
        submesh: &Submesh<'a, '_>,
        part_index: usize,
        skinning: Option<Skinning>,
    ) -> Json<'a> {
        let Writer { scene, output, importers, .. } = writer;
        let part = &submesh.mesh.parts[part_index];
        let coloring = submesh.get_coloring(part);
        let Some(source) = submesh.find_source(part, skinning) else {
            let key = PrimitiveKey {
                base_mesh: scene.snapshot().meshes().get_base(submesh.id.index).map_or(submesh.id, |(id, _)| id),
                part_index,
                vertices_address: part.vertices.as_ptr().addr(),
                max_uv_set: part.material.iter_textures().map(|(_, texture)| texture.uv_set).max(),
                skinning,
            };
            let primitive =
                self.primitives.entry(key).or_insert_with(|| write_primitive(output, submesh.mesh, part, skinning));
            let material = self.materials.describe_material(output, part, coloring);
            primitive.material =
                Some(submesh.add_material(output, &mut self.materials, &mut self.animated_materials, part, material));
            return Json::new(primitive);
        };

        let importer = importers.get(&source.file);
        let mut primitive = importer.clone_primitive(source.mesh, source.primitive);
        if submesh.keeps_material(part, source) {
            return importer.relocate_primitive(output, primitive);
        }
        let source_material = primitive.remove("material").and_then(|index| index.parse());
        let mut base_material = None;
        let mut material = Json::default();
        if part.has_source_material {
            if let Some(Whole(index)) = source_material {
                base_material = importer.indices[List::Materials][index].filter(|_| submesh.entry.is_original);
                material = importer.clone_object(List::Materials, index);
                importer.relocate(output, List::Materials, &mut material);
            }
            coloring.apply(part, &mut material);
        } else {
            material = self.materials.describe_material(output, part, coloring);
        }
        let mut primitive = importer.relocate_primitive(output, primitive);
        let index = submesh.add_material(output, &mut self.materials, &mut self.animated_materials, part, material);
        if let Some(base_material) = base_material {
            self.recolored_materials.entry(base_material).or_default().insert(index);
        }
        primitive.set("material", &index);
        primitive
    }
}
