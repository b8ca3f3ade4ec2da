//! What the quadric error counts besides positions (Hoppe 1999). An attribute of weight 1 that changes by 1 across a
//! distance counts as a displacement by that distance.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use crate::asset::merged_parts::MergedParts;
use crate::asset::{Deform, Part};
use crate::math::Color;

const COLOR_WEIGHT: f32 = 1.0;
/// A triangle between two charts of an atlas shows unrelated texels, although its UVs differ by well under 1.
const UV_WEIGHT: f32 = 3.0;
/// A joint that rotates by a radian displaces a vertex by about its distance.
const JOINT_WEIGHT: f32 = 1.0;
/// For morph offsets in radii, over a triangle that is a quarter of a radius wide.
const MORPH_WEIGHT: f32 = 4.0;
/// Materials can change while the levels last, and one may emit, so a region may change parts only if it is about a
/// tenth as wide as the level's error.
const PART_WEIGHT: f32 = 10.0;

pub(super) const ATTRIBUTE_COUNT: usize = size_of::<Attributes>() / size_of::<f32>();

/// Of one vertex, or the weight of each.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct Attributes {
    pub normal: Vec3,
    pub color: [f32; 4],
    pub uvs: [Vec2; 2],
    joints: Vec3,
    morphs: Vec3,
    part: Vec3,
}

impl Attributes {
    /// Of a vertex of `merged`, which has `parts` of a mesh of this `radius`.
    pub fn new(merged: &MergedParts, parts: &[&Part], index: usize, radius: f32) -> Self {
        let (vertex, part_index) = (&merged.part.vertices[index], merged.vertex_parts[index]);
        let [joints, morphs] = merged.part.get_deform().map_or_default(|it| project_deformation(it, index, radius));
        Self {
            normal: vertex.normal,
            color: Color::from_unorm16(vertex.color).to_vec4().to_array(),
            uvs: if parts[part_index].reads_uvs() { vertex.uvs } else { [Vec2::ZERO; 2] },
            joints,
            morphs,
            part: embed_index(part_index),
        }
    }
}

/// The weight is 0 for a value that all `vertices` share, and the simplifier then skips it.
pub(super) fn choose_weights(vertices: &[Attributes], normal_weight: f32) -> [f32; ATTRIBUTE_COUNT] {
    let weights: [f32; ATTRIBUTE_COUNT] = bytemuck::cast(Attributes {
        normal: Vec3::splat(normal_weight),
        color: [COLOR_WEIGHT; 4],
        uvs: [Vec2::splat(UV_WEIGHT); 2],
        joints: Vec3::splat(JOINT_WEIGHT),
        morphs: Vec3::splat(MORPH_WEIGHT),
        part: Vec3::splat(PART_WEIGHT),
    });
    let vertices: &[[f32; ATTRIBUTE_COUNT]] = bytemuck::cast_slice(vertices);
    std::array::from_fn(|index| {
        if vertices.iter().all(|vertex| vertex[index] == vertices[0][index]) { 0.0 } else { weights[index] }
    })
}

/// A point of a low-discrepancy sequence in a cube about the origin, so that few indices are close together.
fn embed_index(index: usize) -> Vec3 {
    2.0 * (Vec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5) * (index + 1) as f32).fract() - 1.0
}

/// Projects the joint weights and the morph offsets of a vertex onto three values each. Where those vary linearly, so
/// does the deformation, and vertices can go.
fn project_deformation(deform: &Deform, vertex: usize, radius: f32) -> [Vec3; 2] {
    let influences = deform.influences[vertex].iter_weights();
    let total_weight = influences.clone().map(|(_, weight)| weight).sum::<f32>().max(1.0);
    let joints = influences.map(|(joint, weight)| embed_index(joint) * weight / total_weight);
    let morphs = deform
        .targets
        .iter()
        .enumerate()
        .map(|(target, shifts)| embed_index(target).signum() * shifts[vertex].position);
    [joints.sum(), morphs.sum::<Vec3>() / radius]
}
