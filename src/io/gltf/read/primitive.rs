//! Reads the vertices and indices of a primitive.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::codes::MODES;
use super::error::{Result, invalid, lookup};
use super::file::Source;
use super::repair;
use super::schema::{Attributes, Primitive, Whole};
use crate::asset::{Mesh, MeshBuilder, MeshError, Topology, Vertex};
use crate::math::{Bounds, Color};

/// What a morph target takes for each vertex, as given and as stored.
const MORPH_BYTES: usize = 48;

/// What MikkTSpace takes for each corner, while it runs.
const TANGENT_BYTES: u64 = 256;

/// All that decides a primitive's vertices and indices. Primitives with equal keys share them.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct GeometryKey<'a> {
    attributes: &'a Attributes,
    targets: &'a [Attributes],
    indices: Option<Whole>,
    mode: usize,
    /// The numbers of the file's sets of UVs that become the first and the second.
    uv_sets: [usize; 2],
    /// Which of those two a normal texture needs tangents for.
    tangent_uv_set: Option<usize>,
}

impl<'a> GeometryKey<'a> {
    pub fn new(json: &'a Primitive, uv_sets: [usize; 2], tangent_uv_set: Option<usize>) -> Self {
        let mode = json.mode.map_or(4, |mode| mode.0);
        Self {
            attributes: &json.attributes,
            targets: &json.targets,
            indices: json.indices,
            mode,
            uv_sets,
            tangent_uv_set,
        }
    }

    fn get_attribute(&self, name: &str) -> Option<Whole> {
        self.attributes.get(name).copied()
    }
}

pub(super) struct Geometry {
    builder: MeshBuilder,
    tangent_uv_set: Option<usize>,
    /// What building takes temporarily.
    pub scratch_bytes: u64,
}

impl Geometry {
    /// A mesh of one part.
    pub fn build(self) -> std::result::Result<Mesh, MeshError> {
        let mut mesh = self.builder.build()?;
        if let Some(uv_set) = self.tangent_uv_set {
            mesh.parts[0].add_missing_tangents(uv_set);
        }
        Ok(mesh)
    }
}

pub(super) struct GeometryReader<'a> {
    source: &'a Source,
    /// Many primitives may each use a few vertices of one long accessor, so each is decoded once.
    /// The keys are its index and its component count.
    decoded: HashMap<(usize, usize), Vec<f32>>,
    /// The number of elements that each accessor of the present primitive must have.
    vertex_count: usize,
    /// The vertices that the present primitive uses.
    used: Vec<u32>,
}

impl<'a> GeometryReader<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, decoded: HashMap::default(), vertex_count: 0, used: Vec::new() }
    }

    /// `None` if there is nothing to draw. `report` is called with each defect that is repaired.
    pub fn read_geometry(&mut self, key: &GeometryKey<'_>, report: &mut impl FnMut(&str)) -> Result<Option<Geometry>> {
        let source = self.source;
        let Some(positions) = key.get_attribute("POSITION") else { return Ok(None) };
        self.vertex_count = source.count(positions.0)?;
        let (corner_count, stored_count) = self.count_in_budget(key)?;
        let corners =
            key.indices.map_or_else(|| Ok((0..self.vertex_count as u32).collect()), |it| source.indices(it.0))?;
        let (topology, mut indices) = as_list(key.mode, corners)?;
        if indices.is_empty() {
            return Ok(None);
        }
        self.used = renumber(&mut indices, self.vertex_count)?;
        let positions = self.read_attribute::<3>(positions)?;

        let mut normals = key.get_attribute("NORMAL").map(|it| self.read_attribute::<3>(it)).transpose()?;
        if repair::repair_normals(&mut normals, &positions, &indices, topology) {
            report("non-finite or zero normals");
        }
        let mut tangents = key.get_attribute("TANGENT").map(|it| self.read_attribute::<4>(it)).transpose()?;
        if tangents.take_if(|tangents| !tangents.as_flattened().iter().all(|part| part.is_finite())).is_some() {
            report("non-finite tangents");
        }
        let has_tangents = tangents.is_some() && normals.is_some();

        let mut builder = Mesh::builder(positions).indices(indices).topology(topology);
        if let Some(normals) = normals {
            builder = builder.normals(normals);
        }
        if let Some(tangents) = tangents {
            builder = builder.tangents(tangents);
        }
        if let Some(colors) = key.get_attribute("COLOR_0") {
            builder = if lookup(&source.document.accessors, "accessor", colors.0)?.shape == "VEC4" {
                let colors = self.read_finite::<4>(colors, 1.0, "colours", report)?;
                builder.colors(colors.into_iter().map(|color| Color::from_vec4(color.into())))
            } else {
                builder.colors(self.read_finite::<3>(colors, 1.0, "colours", report)?.into_iter().map(Color::from_rgb))
            };
        }
        for (uv_set, number) in key.uv_sets.into_iter().enumerate() {
            let Some(uvs) = key.get_attribute(&format!("TEXCOORD_{number}")) else { continue };
            let uvs = self.read_finite::<2>(uvs, 0.0, "UVs", report)?;
            builder = if uv_set == 0 { builder.uvs(uvs) } else { builder.second_uvs(uvs) };
        }
        builder = self.add_joints(builder, key, report)?;
        for target in key.targets {
            let zeros = |count| Ok(vec![[0.0; 3]; count]);
            let count = self.used.len();
            let offsets = target.get("POSITION").map_or_else(|| zeros(count), |&it| self.read_attribute(it))?;
            let normals = target.get("NORMAL").map(|&it| self.read_finite(it, 0.0, "morph normals", report));
            builder = builder.morph_with_normals(offsets, normals.unwrap_or_else(|| zeros(count))?);
        }

        let tangent_uv_set = key.tangent_uv_set.filter(|_| topology == Topology::Triangles && !has_tangents);
        let tangent_bytes = tangent_uv_set.map_or(0, |_| corner_count as u64 * TANGENT_BYTES);
        let scratch_bytes = tangent_bytes.max(stored_count as u64 * size_of::<Vertex>() as u64);
        Ok(Some(Geometry { builder, tangent_uv_set, scratch_bytes }))
    }

    /// Counts what the primitive will take, before any of it is read. Returns its corner count and its vertex count.
    fn count_in_budget(&self, key: &GeometryKey<'_>) -> Result<(usize, usize)> {
        let budget = &self.source.budget;
        let corner_count = key.indices.map_or(Ok(self.vertex_count), |indices| self.source.count(indices.0))?;
        let corner_count = corner_count.saturating_mul(if matches!(key.mode, 0 | 1 | 4) { 1 } else { 3 });
        // A flat triangle has corners of its own.
        let is_flat = key.get_attribute("NORMAL").is_none();
        let vertex_count = if is_flat { corner_count } else { corner_count.min(self.vertex_count) };
        budget.spend(4, size_of::<Geometry>())?;
        budget.spend(corner_count, 2 * size_of::<u32>())?;
        budget.spend(vertex_count, size_of::<Vertex>())?;
        // Even a target of one vertex has its lists and its bounds.
        budget.spend(vertex_count.saturating_add(4), key.targets.len().saturating_mul(MORPH_BYTES))?;
        Ok((corner_count, vertex_count))
    }

    /// The elements of the vertices that the present primitive uses.
    fn read_attribute<const N: usize>(&mut self, Whole(accessor): Whole) -> Result<Vec<[f32; N]>> {
        let floats = match self.decoded.entry((accessor, N)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(self.source.floats::<N>(accessor)?.into_flattened()),
        };
        let elements = floats.as_chunks().0;
        let (found, expected) = (elements.len(), self.vertex_count);
        if found != expected {
            return Err(invalid(format_args!("accessor {accessor} has {found} elements for {expected} positions")));
        }
        Ok(self.used.iter().map(|&index| elements[index as usize]).collect())
    }

    /// As [`Self::read_attribute`], with `replacement` for each component that is not finite.
    fn read_finite<const N: usize>(
        &mut self,
        accessor: Whole,
        replacement: f32,
        name: &str,
        report: &mut impl FnMut(&str),
    ) -> Result<Vec<[f32; N]>> {
        let mut elements = self.read_attribute(accessor)?;
        if repair::replace_non_finite(elements.as_flattened_mut(), replacement) {
            report(&format!("non-finite {name}"));
        }
        Ok(elements)
    }

    /// Of more than four joints to a vertex, the four with the greatest weights are kept.
    fn add_joints(
        &mut self,
        builder: MeshBuilder,
        key: &GeometryKey<'_>,
        report: &mut impl FnMut(&str),
    ) -> Result<MeshBuilder> {
        let get_attribute = |name: &str, set: usize| key.get_attribute(&format!("{name}_{set}"));
        let mut kept: Vec<([u16; 4], [f32; 4])> = Vec::new();
        for (joints, weights) in (0..).map_while(|set| get_attribute("JOINTS", set).zip(get_attribute("WEIGHTS", set)))
        {
            self.source.budget.spend(self.used.len(), size_of::<[f32; 16]>())?;
            kept.resize(self.used.len(), Default::default());
            let joints = self.read_attribute::<4>(joints)?;
            let weights = self.read_finite::<4>(weights, 0.0, "joint weights", report)?;
            for ((kept_joints, kept_weights), (joints, weights)) in kept.iter_mut().zip(joints.into_iter().zip(weights))
            {
                for (joint, weight) in joints.into_iter().zip(weights) {
                    let least =
                        (1..4).fold(0, |least, i| if kept_weights[i] < kept_weights[least] { i } else { least });
                    if weight > kept_weights[least] {
                        kept_joints[least] = joint as u16;
                        kept_weights[least] = weight;
                    }
                }
            }
        }
        let highest = kept.iter().flat_map(|(joints, _)| joints).max();
        self.source.budget.spend(highest.map_or(0, |&joint| joint.into()), 2 * size_of::<Bounds>())?;
        Ok(if kept.is_empty() { builder } else { builder.joints(kept) })
    }
}

/// Returns which of `count` vertices to keep, and makes `indices` refer to that list.
fn renumber(indices: &mut [u32], count: usize) -> Result<Vec<u32>> {
    if let Some(&index) = indices.iter().find(|&&index| index as usize >= count) {
        return Err(MeshError::IndexOutOfRange { index, vertices: count }.into());
    }
    if indices.len() >= count {
        return Ok((0..count as u32).collect());
    }
    let mut used = indices.to_vec();
    used.sort_unstable();
    used.dedup();
    indices.iter_mut().for_each(|index| *index = used.partition_point(|other| other < index) as u32);
    Ok(used)
}

/// Unrolls loops, strips and fans, in the vertex order that the specification gives.
fn as_list(mode: usize, corners: Vec<u32>) -> Result<(Topology, Vec<u32>)> {
    let strip = |corners: &[u32]| corners.array_windows::<2>().flatten().copied().collect();
    Ok(match mode {
        2 => (Topology::Lines, strip(&[&corners[..], corners.get(..1).unwrap_or_default()].concat())),
        3 => (Topology::Lines, strip(&corners)),
        5 => {
            let triangle = |(index, &[a, b, c]): (usize, &[u32; 3])| if index % 2 == 0 { [a, b, c] } else { [a, c, b] };
            (Topology::Triangles, corners.array_windows().enumerate().flat_map(triangle).collect())
        }
        6 => (Topology::Triangles, corners.array_windows().flat_map(|&[_, b, c]| [b, c, corners[0]]).collect()),
        _ => (MODES.find(Whole(mode)).ok_or_else(|| invalid(format_args!("{mode} is not a primitive mode")))?, corners),
    })
}
