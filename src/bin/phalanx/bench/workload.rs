//! The benchmark scenes and their motions, as `docs/performance.md` defines them.
//!
//! Every peer builds the same trees from the same random numbers, so checksums can be compared.

use std::f64::consts::{SQRT_2, TAU};

use clap::ValueEnum;
use phalanx::glam::{DQuat, DVec3, Quat, Vec3};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Ten children to a node
    Formation,
    /// Two children to a node
    Binary,
    /// Every node under the first
    Flat,
    /// Chains of a hundred
    Chains,
    /// Each node under a random earlier one
    Random,
    /// One chain
    Deep,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Motion {
    /// Rotate every node
    All,
    /// Rotate the first node
    Root,
    /// Rotate one node in a hundred
    Sparse,
    /// Do nothing
    Still,
    /// Reparent one node in a thousand, and replace as many leaves
    Churn,
}

struct Random(u32);

impl Random {
    fn next(&mut self) -> u32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        self.0
    }

    fn below(&mut self, limit: usize) -> usize {
        ((u64::from(self.next()) * limit as u64) >> 32) as usize
    }

    fn signed(&mut self) -> f64 {
        f64::from(self.next() >> 8) / f64::from(1 << 23) - 1.0
    }
}

/// One frame's edits, chosen before the clock starts.
#[derive(Default)]
pub struct Edits {
    pub rotate_all: bool,
    pub rotate: Vec<usize>,
    /// Each node with its new parent.
    pub reparent: Vec<(usize, usize)>,
    /// Each leaf to remove, with the parent of the node that replaces it.
    pub respawn: Vec<(usize, usize)>,
}

pub struct Workload {
    pub parents: Vec<u32>,
    pub offsets: Vec<Vec3>,
    rotations: [Quat; 256],
    child_counts: Vec<u32>,
    picks: Random,
}

impl Workload {
    pub fn new(shape: Shape, nodes: usize) -> Self {
        let (mut tree, mut offset_random) = (Random(1), Random(2));
        let (mut parents, mut child_counts) = (vec![0; nodes], vec![0; nodes]);
        let (mut offsets, mut spreads) = (vec![Vec3::ZERO; nodes], vec![96.0_f32; nodes]);
        for node in 1..nodes {
            let parent = match shape {
                Shape::Formation => (node - 1) / 10,
                Shape::Binary => (node - 1) / 2,
                Shape::Flat => 0,
                Shape::Chains if (node - 1) % 100 == 0 => 0,
                Shape::Chains | Shape::Deep => node - 1,
                Shape::Random => tree.below(node),
            };
            parents[node] = parent as u32;
            child_counts[parent] += 1;
            spreads[node] = (spreads[parent] / 2.0).max(1.0);
            offsets[node] = Vec3::from([(); 3].map(|()| (offset_random.signed() * f64::from(spreads[node])) as f32));
        }
        let rotations = std::array::from_fn(|entry| {
            let (sin, cos) = (TAU * entry as f64 / 256.0).sin_cos();
            DQuat::from_axis_angle(DVec3::new(cos, 1.0, sin) / SQRT_2, 0.25 * sin).as_quat()
        });
        Self { parents, offsets, rotations, child_counts, picks: Random(3) }
    }

    /// The rotation of a node that is rotated at this frame.
    #[inline]
    pub fn rotation(&self, node: usize, frame: usize) -> Quat {
        self.rotations[(node + frame) % 256]
    }

    pub fn next_edits(&mut self, motion: Motion) -> Edits {
        let (nodes, none) = (self.parents.len(), Edits::default());
        match motion {
            Motion::All => Edits { rotate_all: true, ..none },
            Motion::Root => Edits { rotate: vec![0], ..none },
            Motion::Sparse => Edits { rotate: Vec::from_fn(nodes / 100, |_| self.pick()), ..none },
            Motion::Still => none,
            Motion::Churn => Edits {
                reparent: Vec::from_fn(nodes / 1000, |_| self.relink(Self::pick)),
                respawn: Vec::from_fn(nodes / 1000, |_| self.relink(Self::pick_leaf)),
                ..none
            },
        }
    }

    fn pick(&mut self) -> usize {
        1 + self.picks.below(self.parents.len() - 1)
    }

    fn pick_leaf(&mut self) -> usize {
        let first = self.pick();
        first + self.child_counts[first..].iter().take_while(|&&children| children > 0).count()
    }

    /// Picks a node and gives it a parent with a lower index, which rules out cycles.
    fn relink(&mut self, pick: fn(&mut Self) -> usize) -> (usize, usize) {
        let node = pick(self);
        let parent = self.picks.below(node);
        self.child_counts[self.parents[node] as usize] -= 1;
        self.child_counts[parent] += 1;
        self.parents[node] = parent as u32;
        (node, parent)
    }
}
