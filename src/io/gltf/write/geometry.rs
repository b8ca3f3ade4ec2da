//! Writes the vertices and indices of a part that did not come from a file.

use glam::{Vec3, Vec4};

use super::codes::MODES;
use super::output::{Output, Usage};
use super::references::List;
use super::schema::{Accessor, Attributes, Primitive};
use super::skin::Skinning;
use crate::asset::{Deform, Influence, Mesh, Part, Shift, Topology};

const VERTICES: Option<Usage> = Some(Usage::Vertices);

pub(super) fn write_primitive(
    output: &mut Output<'_>,
    mesh: &Mesh,
    part: &Part,
    skinning: Option<Skinning>,
) -> Primitive {
    let deform = part.get_deform();
    let mut attributes = write_attributes(output, part);
    if let Some(Skinning { joint_count, .. }) = skinning {
        let get_influence = |vertex: usize| deform.map(|deform| deform.influences[vertex]).unwrap_or_default();
        let influences = (0..part.vertices.len()).map(get_influence);
        let (joints, weights): (Vec<_>, Vec<_>) =
            influences.map(|influence| normalize_influence(influence, joint_count - 1)).unzip();
        attributes.insert("JOINTS_0".into(), output.add_accessor(joints, VERTICES));
        attributes.insert("WEIGHTS_0".into(), output.add_accessor(weights, VERTICES));
    }
    let mut indices = part.indices.to_vec();
    if part.topology == Topology::Triangles && skinning.is_some_and(|skinning| skinning.reverses_winding) {
        indices.as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
    // The greatest value of each type is reserved for primitive restart.
    let indices = if part.vertices.len() <= u16::MAX.into() {
        output.add_accessor(indices.iter().map(|&index| [index as u16]), Some(Usage::Indices))
    } else {
        output.add_accessor(indices.iter().map(|&index| [index]), Some(Usage::Indices))
    };
    Primitive {
        attributes,
        indices: Some(indices),
        mode: Some(MODES.code(part.topology)),
        targets: (0..mesh.morph_count()).map(|index| write_morph_target(output, part, deform, index)).collect(),
        ..Primitive::default()
    }
}

fn write_attributes(output: &mut Output<'_>, part: &Part) -> Attributes {
    let vertices = || part.vertices.iter();
    let mut all = Attributes::new();
    all.insert("POSITION".into(), output.add_bounded_accessor(vertices().map(|it| it.position.into()), VERTICES));
    if part.has_normals {
        all.insert("NORMAL".into(), output.add_accessor(vertices().map(|it| it.normal.to_array()), VERTICES));
    }
    if part.has_tangents() {
        let unpack =
            |parts: [i16; 4]| Vec4::from(parts.map(f32::from)).truncate().normalize().extend(parts[3].signum().into());
        all.insert("TANGENT".into(), output.add_accessor(vertices().map(|it| unpack(it.tangent).to_array()), VERTICES));
    }
    if vertices().any(|it| it.color != [u16::MAX; 4]) {
        let colors = Accessor { normalized: true, ..output.append_elements(vertices().map(|it| it.color), VERTICES) };
        all.insert("COLOR_0".into(), output.add(List::Accessors, &colors));
    }
    let has_set = |&set: &usize| {
        part.material.iter_textures().any(|(_, texture)| texture.uv_set == set)
            || vertices().any(|it| it.uvs[set] != glam::Vec2::ZERO)
    };
    for set in 0..(0..2).rfind(has_set).map_or(0, |last| last + 1) {
        all.insert(
            format!("TEXCOORD_{set}"),
            output.add_accessor(vertices().map(|it| it.uvs[set].to_array()), VERTICES),
        );
    }
    all
}

/// Weights that add up to 1, with no joint twice. A vertex that has none goes to `own_joint`.
fn normalize_influence(Influence { mut joints, weights }: Influence, own_joint: usize) -> ([u16; 4], [f32; 4]) {
    let mut weights = weights.map(f32::from);
    for later in 1..4 {
        if let Some(earlier) = (0..later).find(|&it| joints[it] == joints[later] && weights[it] > 0.0) {
            weights[earlier] += std::mem::take(&mut weights[later]);
            joints[later] = 0;
        }
    }
    match weights.iter().sum::<f32>() {
        0.0 => ([own_joint as u16, 0, 0, 0], [1.0, 0.0, 0.0, 0.0]),
        total => (joints, weights.map(|weight| weight / total)),
    }
}

/// All primitives of a mesh must have as many targets, so those that a part lacks are zeros.
fn write_morph_target(output: &mut Output<'_>, part: &Part, deform: Option<&Deform>, index: usize) -> Attributes {
    let own = deform.and_then(|deform| deform.targets.get(index));
    let shifts = (0..part.vertices.len()).map(|vertex| own.map_or(Shift::default(), |own| own[vertex]));
    let positions = output.add_bounded_accessor(shifts.clone().map(|it| it.position.into()), VERTICES);
    let mut all = Attributes::from([("POSITION".into(), positions)]);
    if part.has_normals && shifts.clone().any(|it| it.normal != Vec3::ZERO) {
        all.insert("NORMAL".into(), output.add_accessor(shifts.map(|it| it.normal.to_array()), VERTICES));
    }
    all
}
