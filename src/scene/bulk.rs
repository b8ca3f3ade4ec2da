//! Spawning, writing and reading many nodes in one call.

use std::sync::atomic::{AtomicBool, Ordering};

use glam::{Affine3A, Quat, Vec3};

use super::error::require_finite;
use super::render_attributes::Style;
use super::{Scene, SceneError};
use crate::math::{Color, Transform};
use crate::node::Node;
use crate::parallel;
use crate::tree::{LocalPart, NodeId, Position, Rotation, Scale, Slot, WriteIndex};

/// Checking this many writes costs about as much as computing one row.
const CHECKS_PER_COMPUTED_ROW: usize = 4;

/// How a transform setter writes its list.
#[derive(Clone, Copy)]
enum WriteRoute {
    Serial,
    Scatter,
    Gather,
}

/// # Bulk operations
///
/// A call that takes slices validates all of them first, and changes nothing if it fails. If a node is listed twice,
/// its last value is used. The transform setters write long lists on all cores. They are fastest if
/// the nodes are listed breadth first, as siblings from [`Self::spawn_many`] are.
impl Scene {
    /// Adds a copy of `template` for each of `transforms`, as the last children of `parent`, and returns them in order.
    /// Each transform replaces the template's own.
    ///
    /// ```
    /// # use phalanx::{Mesh, Node, Scene, Transform, glam::Vec3};
    /// # let mut scene = Scene::new();
    /// let cube = Node::mesh(scene.add_mesh(Mesh::cube()));
    /// let transforms = [Vec3::X, Vec3::Y].map(|position| Transform { position, ..Transform::IDENTITY });
    /// let cubes = scene.spawn_many(scene.root(), &cube, &transforms)?;
    /// assert_eq!(scene.position(cubes[1])?, Vec3::Y);
    /// # Ok::<(), phalanx::SceneError>(())
    /// ```
    #[doc(alias("spawn_batch", "instantiate"))]
    pub fn spawn_many(
        &mut self,
        parent: NodeId,
        template: &Node,
        transforms: &[Transform],
    ) -> Result<Vec<NodeId>, SceneError> {
        let Node { ref kind, local: _, ref name, color, tint, opacity, visible, ref extras } = *template;
        let style = Style { color, tint, opacity, visible, ..Style::default() };
        let parent = self.slot(parent)?;
        self.check_content(kind, style, extras.as_deref())?;
        if let Some(user_id) = extras.as_ref().and_then(|extras| extras.user_id)
            && transforms.len() > 1
        {
            return Err(SceneError::IdTaken(user_id));
        }
        self.require_capacity(transforms.len())?;
        let is_normalized = self.validate_inputs(&[], None, transforms, Transform::are_normalized, Transform::check)?;

        let link = |&transform| self.link_new(Some(parent), normalize::<Transform>(transform, is_normalized).into());
        let slots: Vec<_> = transforms.iter().map(link).collect();
        self.store_shared_content(&slots, kind, name, style);
        if let Some(extras) = extras {
            for &slot in &slots {
                self.store_extras(slot, (**extras).clone());
            }
        }
        Ok(slots.into_iter().map(|slot| self.id(slot)).collect())
    }

    /// Sets the [colour](Self::set_color) of each of `nodes`.
    pub fn set_colors(&mut self, nodes: &[NodeId], colors: &[Color]) -> Result<(), SceneError> {
        require_same_length(nodes, colors)?;
        let are_finite = |colors: &[Color]| colors.iter().all(|color| color.is_finite());
        self.validate_inputs(nodes, None, colors, are_finite, |color| {
            require_finite(color.is_finite(), "color", color)
        })?;
        for (&node, &color) in nodes.iter().zip(colors) {
            // The mesh does not change, so this skips the user counts that `edit_style` maintains.
            let slot = Slot::of_checked(node);
            if self.attributes.styles.get(slot).color != color {
                self.attributes.styles.get_mut(slot).color = color;
                self.tree.mark_attributes_dirty(slot);
            }
        }
        Ok(())
    }

    /// Writes the [world matrix](Self::world) of each of `nodes` to `worlds`, on all cores.
    /// Call [`Self::update`] first, or each costs O(depth).
    pub fn read_worlds(&self, nodes: &[NodeId], worlds: &mut [Affine3A]) -> Result<(), SceneError> {
        require_same_length(nodes, worlds)?;
        self.validate_inputs::<(), (), SceneError>(nodes, None, &[], |_| true, Ok)?;
        let (task_count, chunk_size) = plan_tasks(nodes.len());
        parallel::for_each(
            task_count,
            nodes.chunks(chunk_size).zip(worlds.chunks_mut(chunk_size)),
            |(nodes, worlds)| {
                self.tree.read_worlds(nodes.iter().map(|&node| Slot::of_checked(node)), worlds);
            },
        );
        Ok(())
    }

    /// Sets the position of each of `nodes`.
    pub fn set_positions(&mut self, nodes: &[NodeId], positions: &[Vec3]) -> Result<(), SceneError> {
        self.write_all::<Position>(nodes, positions)
    }

    /// Sets the rotation of each of `nodes`.
    pub fn set_rotations(&mut self, nodes: &[NodeId], rotations: &[Quat]) -> Result<(), SceneError> {
        self.write_all::<Rotation>(nodes, rotations)
    }

    /// Sets the scale of each of `nodes`.
    pub fn set_scales(&mut self, nodes: &[NodeId], scales: &[Vec3]) -> Result<(), SceneError> {
        self.write_all::<Scale>(nodes, scales)
    }

    /// Replaces the whole local transform of each of `nodes`.
    pub fn set_transforms(&mut self, nodes: &[NodeId], transforms: &[Transform]) -> Result<(), SceneError> {
        self.write_all::<Transform>(nodes, transforms)
    }

    /// Calls `visit` to edit the transform of every node, on all cores and in storage order. This is
    /// the fastest way to move most of a scene.
    ///
    /// It visits the root, cameras, lights and detached nodes too, and keeps any shear. Use
    /// [`NodeId::index`] to index your own data. A node left with a value that is not finite
    /// keeps its old transform, and is reported as [`SceneError::BadVisit`].
    ///
    /// ```
    /// # use phalanx::{Node, Scene, glam::Vec3};
    /// # let mut scene = Scene::new();
    /// # let node = scene.spawn(scene.root(), Node::group())?;
    /// let velocities = [Vec3::ZERO, Vec3::X];
    /// scene.visit_transforms(|node, local| local.position += velocities[node.index()] * 0.5)?;
    /// # assert_eq!(scene.position(node)?, Vec3::X * 0.5);
    /// # Ok::<(), phalanx::SceneError>(())
    /// ```
    pub fn visit_transforms(&mut self, visit: impl Fn(NodeId, &mut Transform) + Sync) -> Result<(), SceneError> {
        self.free_dropped();
        let outcome = self.tree.visit_locals(visit);
        self.content.joints.constrain_edited(&mut self.tree);
        outcome.map_err(|(slot, error)| SceneError::from_bad_visit(self.id(slot), error))
    }

    fn write_all<P: LocalPart>(&mut self, nodes: &[NodeId], values: &[P::Value]) -> Result<(), SceneError> {
        require_same_length(nodes, values)?;
        let is_ascending = self.tree.should_scatter(nodes);
        let is_indexed = !is_ascending && self.write_index.begin(&self.tree.layout, nodes.len(), nodes.len());
        let index = is_indexed.then_some(&self.write_index);
        let is_normalized = self.validate_inputs(nodes, index, values, P::are_normalized, P::check)?;

        let route = if is_indexed {
            WriteRoute::Gather
        } else if is_ascending {
            WriteRoute::Scatter
        } else {
            WriteRoute::Serial
        };
        // Two instantiations, so that the usual one has no branch for normalizing in its loops.
        if is_normalized {
            self.write_validated::<P>(nodes, route, move |index| values[index]);
        } else {
            self.write_validated::<P>(nodes, route, move |index| normalize::<P>(values[index], false));
        }
        if !self.content.joints.by_node.is_empty() {
            nodes.iter().for_each(|&node| self.content.joints.constrain(&mut self.tree, Slot::of_checked(node)));
        }
        Ok(())
    }

    /// Writes `get_value(index)` to each of `nodes`, serially if a parallel `route` fails.
    fn write_validated<P: LocalPart>(
        &mut self,
        nodes: &[NodeId],
        route: WriteRoute,
        get_value: impl Fn(usize) -> P::Value + Copy + Sync,
    ) {
        let is_written = match route {
            WriteRoute::Serial => false,
            WriteRoute::Scatter => self.tree.try_scatter::<P>(nodes, get_value),
            WriteRoute::Gather => self.tree.try_gather(&mut self.write_index, move |locals, index, _, value_index| {
                P::try_set(locals, index, get_value(value_index))
            }),
        };
        if !is_written {
            for (index, &node) in nodes.iter().enumerate() {
                self.tree.edit(Slot::of_checked(node), |locals, row| P::set(locals, row, get_value(index)));
            }
        }
    }

    /// Checks the handles and the values in one parallel pass, which also adds the handles to `index`. Returns whether
    /// all values are normalized. The slices have the same length, or one is empty.
    ///
    /// `are_normalized` is the fast test for many values, and `check` decides about those that fail it.
    #[inline]
    fn validate_inputs<T: Copy + Sync, U, E: Into<SceneError>>(
        &self,
        nodes: &[NodeId],
        index: Option<&WriteIndex<1>>,
        values: &[T],
        are_normalized: impl Fn(&[T]) -> bool + Sync,
        check: impl Fn(T) -> Result<U, E> + Sync,
    ) -> Result<bool, SceneError> {
        let item_count = nodes.len().max(values.len());
        let (task_count, chunk_size) = plan_tasks(item_count);
        let (is_valid, is_normalized) = (AtomicBool::new(true), AtomicBool::new(true));
        parallel::for_each(task_count, (0..item_count).step_by(chunk_size), |start| {
            let range = start..item_count.min(start + chunk_size);
            let (nodes, values) = (nodes.get(range.clone()).unwrap_or_default(), values.get(range).unwrap_or_default());
            let mut is_chunk_valid = match index.and_then(|index| index.writer(self.tree.slots())) {
                Some(mut writer) => nodes.iter().zip(start..).all(|(&node, index)| writer.insert(node, 0, index)),
                None => nodes.iter().all(|&node| self.contains(node)),
            };
            if !are_normalized(values) {
                is_normalized.store(false, Ordering::Relaxed);
                is_chunk_valid &= values.iter().all(|&value| check(value).is_ok());
            }
            if !is_chunk_valid {
                is_valid.store(false, Ordering::Relaxed);
            }
        });
        if !is_valid.into_inner() {
            // Serially, so that the error is the same on any number of threads.
            nodes.iter().try_for_each(|&node| self.slot(node).map(drop))?;
            values.iter().try_for_each(|&value| check(value).map(drop).map_err(E::into))?;
        }
        Ok(is_normalized.into_inner())
    }
}

/// Returns a valid `value` as it is to be stored.
#[inline(always)]
fn normalize<P: LocalPart>(value: P::Value, is_normalized: bool) -> P::Value {
    if is_normalized { value } else { P::check(value).unwrap_or(value) }
}

#[inline]
fn require_same_length<T>(nodes: &[NodeId], values: &[T]) -> Result<(), SceneError> {
    if nodes.len() != values.len() {
        return Err(SceneError::LengthMismatch { nodes: nodes.len(), values: values.len() });
    }
    Ok(())
}

/// The task count and the chunk size for one pass over `item_count` items.
#[inline]
fn plan_tasks(item_count: usize) -> (usize, usize) {
    parallel::plan_chunks(item_count / CHECKS_PER_COMPUTED_ROW, item_count)
}
