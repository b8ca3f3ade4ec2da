//! Turns the canvases that a view sees into quads, in draw order.

mod atlas;
mod batcher;
mod quad;
mod quad_transform;
mod shapes;

use std::fmt;

use glam::{Mat4, Vec2};

pub(crate) use atlas::{ATLAS_SIDE, Atlas, premultiply_pixels};
pub(crate) use quad::{QuadInstance, Span, features};

use crate::math::Rect;
use crate::node::{Canvas, DrawEntry, Kind};
use crate::parallel;
use crate::scene::{Snapshot, Version};
use crate::tree::{NodeId, Slot};
use batcher::{CanvasViewport, QuadBatcher, QuadChunk};

/// Batching a node costs about as much as this many rows of a dense sweep.
const NODE_COST: usize = 4;

/// Each task's quads are a copy command of their own, which costs as much as batching hundreds.
const MIN_TASK_NODES: usize = 1536;

/// What the canvases are seen with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CanvasSelection {
    /// One canvas by itself.
    Alone(Slot),
    /// All of them, over a 3D image that this matrix projects.
    Over(Mat4),
}

struct DrawOrder {
    canvas: Slot,
    nodes: Vec<DrawEntry>,
    /// The tree's count of relinks for which they hold, unless they are sorted by y.
    relink_count: Option<u64>,
}

#[derive(Default)]
pub(crate) struct CanvasDrawList {
    pub atlas: Atlas,
    /// What each task made, in order. Those beyond `used` are kept to save the allocations.
    chunks: Vec<QuadChunk>,
    used: usize,
    orders: Vec<DrawOrder>,
    /// All canvases depth first, and the count of reparentings for which that holds.
    stack: (Vec<NodeId>, u64),
    cache_key: Option<(Version, f64, CanvasSelection, [u32; 2])>,
}

impl CanvasDrawList {
    /// Catches up with an updated scene. Returns false if all is as it was.
    pub fn refresh(&mut self, scene: &Snapshot, selection: CanvasSelection, size: [u32; 2]) -> bool {
        let (time, chunks) = (scene.time(), &self.chunks[..self.used]);
        let is_cache_valid = |(version, then, shown, old_size)| {
            let is_other_camera = matches!((shown, selection), (CanvasSelection::Over(_), CanvasSelection::Over(_)));
            (version, old_size) == (scene.version(), size)
                && (then == time || !chunks.iter().any(|it| it.is_animated))
                && (shown == selection || is_other_camera && !chunks.iter().any(|it| it.has_followers))
        };
        if self.cache_key.replace((scene.version(), time, selection, size)).is_some_and(is_cache_valid) {
            return false;
        }
        self.list_canvases(scene, selection);
        loop {
            self.build_quads(scene, selection, size);
            let mut requests = self.chunks[..self.used].iter_mut().filter_map(QuadChunk::take_requests).peekable();
            if requests.peek().is_none() {
                break;
            }
            requests.for_each(|requested| self.atlas.add(requested, scene));
        }
        self.atlas.reserve_spare_layers();
        true
    }

    fn list_canvases(&mut self, scene: &Snapshot, selection: CanvasSelection) {
        let canvases: Vec<Slot> = match selection {
            CanvasSelection::Alone(canvas) => vec![canvas],
            CanvasSelection::Over(_) => {
                self.sort_canvases(scene);
                let all = self.stack.0.iter().map(|&canvas| Slot::of_checked(canvas));
                all.filter(|&slot| get_canvas(scene, slot).is_some_and(|canvas| !canvas.is_offscreen)).collect()
            }
        };
        self.orders.truncate(canvases.len());
        for (index, canvas) in canvases.into_iter().enumerate() {
            if index == self.orders.len() {
                self.orders.push(DrawOrder { canvas, nodes: Vec::new(), relink_count: None });
            }
            let (order, relinks) = (&mut self.orders[index], scene.tree().relinks);
            if (order.canvas, order.relink_count) != (canvas, Some(relinks)) {
                (order.canvas, order.relink_count) =
                    (canvas, scene.build_draw_order(canvas, &mut order.nodes).then_some(relinks));
            }
        }
    }

    /// Sorting walks past the canvases' siblings, so it is done only when their order may have changed.
    fn sort_canvases(&mut self, scene: &Snapshot) {
        let (all, slots, (stack, reparenting_count)) = (scene.canvases(), scene.slots(), &mut self.stack);
        let is_listed = |&canvas: &NodeId| slots.resolve(canvas).is_some_and(|slot| all.contains(&slot));
        if *reparenting_count != scene.tree().reparentings || stack.len() != all.len() || !stack.iter().all(is_listed) {
            (*stack, *reparenting_count) =
                (all.iter().map(|&slot| slots.id(slot)).collect(), scene.tree().reparentings);
            stack.sort_by_cached_key(|&canvas| slots.get_sibling_path(Slot::of_checked(canvas)));
        }
    }

    fn build_quads(&mut self, scene: &Snapshot, selection: CanvasSelection, size: [u32; 2]) {
        let target = Rect::new(Vec2::ZERO, size.map(|side| side as f32));
        let mut jobs = Vec::new();
        for order in &self.orders {
            let each =
                order.nodes.len().div_ceil(parallel::task_count(order.nodes.len() * NODE_COST)).max(MIN_TASK_NODES);
            for camera in get_canvas(scene, order.canvas).into_iter().flat_map(|canvas| canvas.cameras(size)) {
                let frame = camera.frame(size);
                let clip = Rect { min: frame.min.round().max(target.min), max: frame.max.round().min(target.max) };
                let viewport =
                    CanvasViewport { screen_from_world: camera.screen_from_world(size), clip, target, selection };
                jobs.extend(order.nodes.chunks(each).filter(|_| clip.is_proper()).map(|nodes| (viewport, nodes)));
            }
        }
        self.used = jobs.len();
        self.chunks.resize_with(self.chunks.len().max(self.used), QuadChunk::default);
        let tasks = parallel::task_count(jobs.iter().map(|(_, nodes)| nodes.len() * NODE_COST).sum()).min(self.used);
        parallel::for_each(tasks, jobs.into_iter().zip(&mut self.chunks), |((viewport, nodes), chunks)| {
            QuadBatcher::new(scene, &self.atlas, viewport, chunks).build_quads(nodes);
        });
    }

    /// All quads, one chunk at a time.
    pub fn quads(&self) -> impl Iterator<Item = &[QuadInstance]> {
        self.chunks[..self.used].iter().map(|chunks| &chunks.quads[..])
    }

    /// The fewest spans that cover them.
    pub fn spans(&self) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for span in self.chunks[..self.used].iter().flat_map(|chunks| &chunks.spans) {
            match spans.last_mut() {
                Some(last) if last.can_merge_with(span) => {
                    (last.len, last.features) = (last.len + span.len, last.features | span.features)
                }
                _ => spans.push(span.clone()),
            }
        }
        spans
    }

    /// The nodes and the particles that have quads.
    pub fn counts(&self) -> (usize, usize) {
        self.chunks[..self.used].iter().fold((0, 0), |sums, it| (sums.0 + it.nodes, sums.1 + it.particles))
    }
}

fn get_canvas(scene: &Snapshot, slot: Slot) -> Option<&Canvas> {
    if let Some(Kind::Canvas(canvas)) = scene.kinds().get(slot) { Some(canvas) } else { None }
}

impl fmt::Debug for CanvasDrawList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CanvasDrawList").finish_non_exhaustive()
    }
}
