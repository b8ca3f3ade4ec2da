//! What bends a mesh: the joints that pull on each vertex, and morph targets.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};

use super::{Mesh, Vertex};
use crate::math::Bounds;

/// Up to four joints with their weights. With no weight at all, the vertex stays with its node.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(crate) struct Influence {
    pub joints: [u16; 4],
    /// Relative to each other.
    pub weights: [u16; 4],
}

impl Influence {
    pub(super) fn new(joints: [u16; 4], weights: Vec4) -> Self {
        let weights = weights.max(Vec4::ZERO);
        let weights = (weights / weights.max_element() * 65535.0).round().to_array().map(|weight| weight as u16);
        // Files put any number beside a weight of zero.
        Self { joints: std::array::from_fn(|i| if weights[i] == 0 { 0 } else { joints[i] }), weights }
    }

    /// Each joint that has a weight, with that weight.
    pub(super) fn iter_weights(self) -> impl Iterator<Item = (usize, f32)> + Clone {
        let pairs = self.joints.into_iter().zip(self.weights);
        pairs.filter(|&(_, weight)| weight > 0).map(|(joint, weight)| (joint.into(), weight.into()))
    }
}

/// What a morph target adds to one vertex at a weight of 1.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shift {
    pub position: Vec3,
    pub normal: Vec3,
}

/// Each list has an entry for each vertex of one part.
#[derive(Debug)]
pub(crate) struct Deform {
    pub influences: Vec<Influence>,
    pub targets: Vec<Vec<Shift>>,
}

impl Deform {
    /// The entries of these vertices.
    pub(super) fn picked(&self, vertices: &[usize]) -> Self {
        fn pick<T: Copy>(all: &[T], indices: &[usize]) -> Vec<T> {
            indices.iter().map(|&index| all[index]).collect()
        }
        let targets = self.targets.iter().map(|shifts| pick(shifts, vertices)).collect();
        Self { influences: pick(&self.influences, vertices), targets }
    }
}

/// Per-joint and per-target boxes, which bound any pose without reading the vertices.
#[derive(Clone, Debug)]
pub(crate) struct JointBounds {
    /// Around the vertices that no joint pulls on.
    pub rigid: Bounds,
    /// For each joint, around the vertices that it pulls on. Some may be empty.
    pub joints: Vec<Bounds>,
    /// For each morph target, around its offsets and zero.
    pub targets: Vec<Bounds>,
    /// For each joint, the sum of its normalized weights.
    joint_weights: Vec<f32>,
    /// The joint with the greatest of those.
    pub dominant_joint: usize,
}

impl JointBounds {
    pub fn rigid(bounds: Bounds) -> Self {
        Self { rigid: bounds, joints: Vec::new(), targets: Vec::new(), joint_weights: Vec::new(), dominant_joint: 0 }
    }

    pub(super) fn new(vertices: &[Vertex], deform: &Deform) -> Self {
        let mut joint_bounds = Self::rigid(Bounds::EMPTY);
        for (vertex, &influence) in vertices.iter().zip(&deform.influences) {
            joint_bounds.include_vertex(vertex.position, influence);
            let total: f32 = influence.weights.map(f32::from).iter().sum();
            for (joint, weight) in influence.iter_weights() {
                joint_bounds.add_joint_weight(joint, weight / total);
            }
        }
        let bound_offsets = |target: &Vec<Shift>| {
            target.iter().fold(Bounds::at(Vec3::ZERO), |all, shift| all.union(Bounds::at(shift.position)))
        };
        Self { targets: deform.targets.iter().map(bound_offsets).collect(), ..joint_bounds }
    }

    /// The boxes around the vertices of `mesh` as `weights` morph them. It visits every vertex.
    pub fn from_morphed(mesh: &Mesh, weights: &[f32]) -> Self {
        let mut joint_bounds = Self::rigid(Bounds::EMPTY);
        for part in &mesh.parts {
            let deform = part.get_deform();
            let mut positions: Vec<_> = part.vertices.iter().map(|vertex| vertex.position).collect();
            for (target, &weight) in deform.iter().flat_map(|deform| &deform.targets).zip(weights) {
                if weight != 0.0 {
                    positions.iter_mut().zip(target).for_each(|(position, shift)| *position += shift.position * weight);
                }
            }
            // Vertices that no index refers to do not count.
            for index in part.indices.iter().map(|&index| index as usize) {
                joint_bounds.include_vertex(positions[index], deform.map_or_default(|deform| deform.influences[index]));
            }
        }
        joint_bounds
    }

    fn include_vertex(&mut self, position: Vec3, influence: Influence) {
        let point = Bounds::at(position);
        influence.iter_weights().for_each(|(joint, _)| widen(&mut self.joints, joint, point));
        if influence.weights == [0; 4] {
            self.rigid = self.rigid.union(point);
        }
    }

    fn add_joint_weight(&mut self, joint: usize, weight: f32) {
        self.joint_weights.resize(self.joint_weights.len().max(joint + 1), 0.0);
        self.joint_weights[joint] += weight;
        if self.joint_weights[joint] > self.joint_weights[self.dominant_joint] {
            self.dominant_joint = joint;
        }
    }

    pub(super) fn include(&mut self, other: &Self) {
        self.rigid = self.rigid.union(other.rigid);
        other.joints.iter().enumerate().for_each(|(joint, &bounds)| widen(&mut self.joints, joint, bounds));
        other.targets.iter().enumerate().for_each(|(target, &bounds)| widen(&mut self.targets, target, bounds));
        other.joint_weights.iter().enumerate().for_each(|(joint, &weight)| self.add_joint_weight(joint, weight));
    }
}

fn widen(boxes: &mut Vec<Bounds>, index: usize, bounds: Bounds) {
    if index >= boxes.len() {
        boxes.resize(index + 1, Bounds::EMPTY);
    }
    boxes[index] = boxes[index].union(bounds);
}
