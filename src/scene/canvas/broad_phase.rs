//! Finds the rectangles that overlap, by halving the plane at the median until few pairs are left in each region.
//!
//! A body that straddles a split goes to both sides, and a pair counts in the region that holds the corner of its
//! overlap.

use glam::Vec2;

use crate::math::Rect;
use crate::tree::NodeId;

/// With so few pairs left, testing each is quicker than dividing further.
const MAX_BRUTE_FORCE_PAIRS: usize = 1024;

/// The median of so many bodies is near enough to that of all.
const SAMPLE_COUNT: usize = 15;

#[derive(Clone, Copy)]
pub(super) struct Body {
    pub rect: Rect,
    pub node: NodeId,
    /// Whether it may be the first of a pair, and the second.
    pub sides: [bool; 2],
}

struct Region {
    area: Rect,
    /// The axis to try to split first.
    axis: usize,
    /// Those that may be first, and second.
    sides: [Vec<Body>; 2],
}

impl Region {
    fn count_tests(&self) -> usize {
        self.sides[0].len() * self.sides[1].len()
    }

    /// `None` if that would save too little.
    fn split(&self, axis: usize) -> Option<[Self; 2]> {
        let most = &self.sides[usize::from(self.sides[0].len() < self.sides[1].len())];
        let mut corners: [f32; SAMPLE_COUNT] =
            std::array::from_fn(|nth| most[nth * most.len() / SAMPLE_COUNT].rect.min[axis]);
        let split_position = *corners.select_nth_unstable_by(SAMPLE_COUNT / 2, f32::total_cmp).1;
        let (mut before, mut after) = (self.area, self.area);
        (before.max[axis], after.min[axis]) =
            (split_position.min(self.area.max[axis]), split_position.max(self.area.min[axis]));
        let halves = [
            (before, self.filter_bodies(|rect| rect.min[axis] < split_position)),
            (after, self.filter_bodies(|rect| (rect.max[axis] > split_position) | (rect.min[axis] >= split_position))),
        ];
        let halves = halves.map(|(area, sides)| Self { area, axis: 1 - axis, sides });
        (halves[0].count_tests() + halves[1].count_tests() < self.count_tests() - self.count_tests() / 32)
            .then_some(halves)
    }

    /// Half of them pass, at random, so a branch would be mispredicted.
    fn filter_bodies(&self, test: impl Fn(&Rect) -> bool) -> [Vec<Body>; 2] {
        self.sides.each_ref().map(|all| {
            let (mut kept, mut count) = (all.clone(), 0);
            for body in all {
                kept[count] = *body;
                count += usize::from(test(&body.rect));
            }
            kept.truncate(count);
            kept
        })
    }

    fn collect_pairs(&self, pairs: &mut Vec<(NodeId, NodeId)>) {
        for a in &self.sides[0] {
            let overlaps = |b: &&Body| a.rect.overlaps(&b.rect);
            let is_listed_once = |b: &Body| !(a.sides[1] && b.sides[0]) || a.node < b.node;
            let counts = |b: &&Body| self.area.contains(a.rect.min.max(b.rect.min)) && is_listed_once(b);
            pairs.extend(self.sides[1].iter().filter(overlaps).filter(counts).map(|b| (a.node, b.node)));
        }
    }
}

pub(super) fn find_pairs(bodies: Vec<Body>) -> Vec<(NodeId, NodeId)> {
    let sides = [0, 1].map(|side| bodies.iter().filter(|body| body.sides[side]).copied().collect());
    let mut regions = vec![Region { area: Rect { min: Vec2::NEG_INFINITY, max: Vec2::INFINITY }, axis: 0, sides }];
    let mut pairs = Vec::new();
    while let Some(region) = regions.pop() {
        let mut axes =
            [region.axis, 1 - region.axis].into_iter().filter(|_| region.count_tests() > MAX_BRUTE_FORCE_PAIRS);
        match axes.find_map(|axis| region.split(axis)) {
            Some(halves) => regions.extend(halves),
            None => region.collect_pairs(&mut pairs),
        }
    }
    pairs
}
