//! Turns a glTF mesh into a [`Mesh`], with a part for each primitive.

use foldhash::HashMap;
use rayon::prelude::*;

use super::error::{Problem, Result, Within, lookup};
use super::file::Source;
use super::material::LoadedMaterial;
use super::omissions::Repairs;
use super::primitive::{GeometryKey, GeometryReader};
use super::schema::Primitive;
use super::source::SourcePrimitive;
use crate::asset::{Map, Material, Mesh, Notes, Origin};
use crate::math::Color;

/// What a primitive takes with no vertices, in lists that may be half empty.
const PRIMITIVE_BYTES: usize = 4 * size_of::<PendingPart>();

/// Primitives that one node can show. A mesh has several only if some have an animated colour of their own.
pub(super) struct Submesh<T> {
    pub mesh: T,
    /// The index of the material whose colour is the node's.
    pub animated_material: Option<usize>,
    pub node_color: Color,
}

/// A primitive that has something to draw.
struct PendingPart {
    mesh: usize,
    primitive: usize,
    /// An index into the geometries, which primitives with the same accessors share.
    geometry: usize,
    material: Material,
    node_color: Option<Color>,
}

/// The submeshes of each of the file's meshes.
pub(super) fn read_all(
    source: &Source,
    materials: &[LoadedMaterial],
    repairs: &mut Repairs,
) -> Result<Vec<Vec<Submesh<Mesh>>>> {
    let default_material = LoadedMaterial::default();
    let mut reader = GeometryReader::new(source);
    let mut geometry_indices = HashMap::default();
    let mut geometries = Vec::new();
    let mut parts = Vec::new();
    let mut read_primitive = |mesh: usize, primitive: usize| {
        let json = &source.document.meshes[mesh].primitives[primitive];
        source.budget.spend(1, PRIMITIVE_BYTES)?;
        let loaded = json.material.map_or(Ok(&default_material), |index| lookup(materials, "material", index.0))?;
        let mut report = |defect: &str| repairs.add(format_args!("{defect} of mesh {mesh}, primitive {primitive}"));
        let material = remove_unplaced_textures(json, loaded, &mut report);
        let key = GeometryKey::new(json, loaded.uv_sets, material.map(Map::Normal).map(|texture| texture.uv_set));
        let geometry = match geometry_indices.get(&key) {
            Some(&known) => known,
            None => {
                let geometry = reader.read_geometry(&key, &mut report)?.map(|geometry| {
                    geometries.push((mesh, primitive, geometry));
                    geometries.len() - 1
                });
                *geometry_indices.entry(key).or_insert(geometry)
            }
        };
        let node_color = loaded.node_color;
        parts.extend(geometry.map(|geometry| PendingPart { mesh, primitive, geometry, material, node_color }));
        Ok(())
    };
    for (mesh, json) in source.document.meshes.iter().enumerate() {
        for primitive in 0..json.primitives.len() {
            read_primitive(mesh, primitive).within("primitive", primitive).within("mesh", mesh)?;
        }
    }
    drop(reader);

    source.budget.check_scratch(geometries.iter().map(|(_, _, geometry)| geometry.scratch_bytes))?;
    // Making tangents takes far longer than reading. The first error must be the same on any number of threads.
    let built: Vec<_> = (geometries.into_par_iter())
        .map(|(mesh, index, geometry)| {
            geometry.build().map_err(Problem::from).within("primitive", index).within("mesh", mesh)
        })
        .collect();
    let geometries = built.into_iter().collect::<Result<Vec<_>>>()?;
    join_parts(source, parts, &geometries)
}

/// The material without the textures whose set of UVs the primitive lacks.
fn remove_unplaced_textures(json: &Primitive, loaded: &LoadedMaterial, report: &mut impl FnMut(&str)) -> Material {
    let mut material = loaded.material.clone();
    for (uv_set, number) in loaded.uv_sets.into_iter().enumerate() {
        let is_in_set = |&map: &Map| loaded.material.map(map).is_some_and(|texture| texture.uv_set == uv_set);
        let mut maps = Map::ALL.into_iter().filter(is_in_set).peekable();
        if maps.peek().is_some() && !json.attributes.contains_key(&format!("TEXCOORD_{number}")) {
            maps.for_each(|map| material.remove_map(map));
            report(&format!("textures on the missing TEXCOORD_{number}"));
        }
    }
    material
}

fn join_parts(source: &Source, parts: Vec<PendingPart>, geometries: &[Mesh]) -> Result<Vec<Vec<Submesh<Mesh>>>> {
    let mut meshes: Vec<Vec<Submesh<Mesh>>> = source.document.meshes.iter().map(|_| Vec::new()).collect();
    for parts in parts.chunk_by(|a, b| a.mesh == b.mesh) {
        let json = &source.document.meshes[parts[0].mesh];
        let submeshes = &mut meshes[parts[0].mesh];
        for (drawn_index, &PendingPart { mesh, primitive, geometry, ref material, node_color }) in
            parts.iter().enumerate()
        {
            let geometry = &geometries[geometry];
            source
                .budget
                .spend(geometry.joint_count() + geometry.morph_count(), 2 * size_of::<crate::math::Bounds>())?;
            let animated_material = node_color.and(json.primitives[primitive].material).map(|index| index.0);
            let node_color = node_color.unwrap_or(Color::WHITE);
            let (file, drawn_count) = (source.file.clone(), parts.len());
            let mut part = geometry.clone().material(material.clone());
            part.parts[0].has_source_material = true;
            part.parts[0].origin =
                Origin::new(SourcePrimitive { file, mesh, primitive, drawn_index, drawn_count, node_color });
            let mesh = match submeshes.pop_if(|last| last.animated_material == animated_material) {
                Some(last) => last.mesh.join(part),
                None => Mesh { notes: Notes::read(&json.name, &json.extras), ..part },
            };
            submeshes.push(Submesh { mesh, animated_material, node_color });
        }
    }
    Ok(meshes)
}
