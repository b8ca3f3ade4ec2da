//! A log's agents as nodes of a scene.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{DAffine3, DQuat, DVec3, Quat, Vec3};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::sample::{Cursor, Pose, Sample};
use super::{Log, trails};
use crate::asset::Mesh;
use crate::error::require_valid;
use crate::math::{Bounds, Color, Transform};
use crate::node::{Kind, Node};
use crate::scene::{Keep, Scene, SceneError};
use crate::tree::NodeId;

/// The origin is a multiple of this, so a site near zero keeps its own coordinates.
const ORIGIN_STEP: f64 = 1000.0;

/// Sampling fewer agents is over before another thread could help.
const AGENTS_PER_TASK: usize = 256;

/// For agents that the log gives no colour, in turn.
const PALETTE: [u32; 8] = [0xff4b3e, 0xffc233, 0x1fc8c0, 0x3d8bff, 0xf2569f, 0x8fd14f, 0xff8526, 0xa98bff];

#[derive(Debug)]
pub(super) struct Actor {
    /// Has the agent's pose, and its children.
    pub node: NodeId,
    /// What shows. It is hidden apart from the children, which exist in their own right.
    pub body: NodeId,
    /// The nodes of the body that take the agent's colour.
    pub meshes: SmallVec<NodeId, 1>,
    pub parent: Option<usize>,
    cursor: Cursor,
}

/// Shows a [`Log`] in a scene: a node for each agent, named by its id.
///
/// The scene has Y up, and its coordinates count from [`Self::origin`], so that those of a map keep their precision.
#[derive(Debug)]
pub struct Replay {
    pub(super) log: Log,
    pub(super) top: NodeId,
    pub(super) actors: Vec<Actor>,
    origin: DVec3,
    bounds: Bounds,
    /// The length of a body at a scale of 1.
    body_length: f32,
    trail_seconds: f64,
    trail_node: Option<NodeId>,
}

impl Replay {
    /// Adds a group under `parent` with an aircraft for each agent, [large enough to see](Self::visible_length).
    pub fn new(scene: &mut Scene, parent: NodeId, log: Log) -> Result<Self, SceneError> {
        scene.slot(parent)?;
        let aircraft = Node::mesh(scene.add_transient_mesh(Mesh::aircraft()));
        let replay = Self::spawn(scene, parent, log, 1.0, |scene, agent, node, facing| {
            scene.spawn(node, aircraft.clone().rotation(facing * Quat::from_rotation_y(PI)).color(palette(agent)))
        })?;
        replay.set_length(scene, replay.visible_length()).map(|()| replay)
    }

    /// As [`Self::new`], with a copy of `model` for each agent, at its own size. As in glTF, the
    /// model faces +Z and has +Y up. Every node is copied, so keep lights outside `model`.
    pub fn with_model(scene: &mut Scene, parent: NodeId, log: Log, model: NodeId) -> Result<Self, SceneError> {
        let length = scene.bounds(model)?.map_or(0.0, |bounds| bounds.size().max_element());
        require_valid(length.is_normal(), "model", model, "a subtree with visible geometry of finite, non-zero size")?;
        let is_inside_model = parent == model || scene.ancestors(parent)?.any(|ancestor| ancestor == model);
        require_valid(!is_inside_model, "parent", parent, "a node outside the subtree of `model`")?;
        Self::spawn(scene, parent, log, length, |scene, _, node, facing| {
            let body = scene.spawn(node, Node::group().rotation(facing))?;
            scene.clone_subtree(model, body).map(|_| body)
        })
    }

    /// `body` is given the agent, its node, and the rotation that turns +Z forward.
    fn spawn(
        scene: &mut Scene,
        parent: NodeId,
        log: Log,
        body_length: f32,
        body: impl Fn(&mut Scene, usize, NodeId, Quat) -> Result<NodeId, SceneError>,
    ) -> Result<Self, SceneError> {
        let (top, facing) = (scene.spawn(parent, Node::group())?, log.up.to_scene(log.up.axes()[0]));
        let facing = Quat::from_rotation_arc(Vec3::Z, facing.as_vec3());
        let actor = |agent: usize| {
            let node = scene.spawn(top, Node::group().name(Arc::clone(&log.agents[agent].id)))?;
            let body = body(scene, agent, node, facing)?;
            let meshes = scene.descendants(node)?.filter(|&it| matches!(scene.kind(it), Ok(Kind::Mesh(_)))).collect();
            Ok(Actor { node, body, meshes, parent: None, cursor: Cursor::default() })
        };
        let actors = (0..log.agents.len()).map(actor).collect::<Result<_, SceneError>>();
        let actors = actors.inspect_err(|_| _ = scene.remove(top))?;
        let (origin, bounds) = survey(&log);
        let mut replay = Self { log, top, actors, origin, bounds, body_length, trail_seconds: 0.0, trail_node: None };
        replay.pose(scene, replay.log.span[0]).inspect_err(|_| _ = scene.remove(top)).map(|()| replay)
    }

    /// The log that it shows.
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// The group that holds all agents.
    pub fn top(&self) -> NodeId {
        self.top
    }

    /// The node of each agent, in the order of [`Log::ids`].
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeId> {
        self.actors.iter().map(|actor| actor.node)
    }

    /// The point of the log's space that lies at the top node: whole kilometres, near the middle of the site.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    /// From the log's axes and origin to the top node's space.
    pub fn get_scene_from_log(&self) -> DAffine3 {
        let [x, y, z] = DVec3::AXES.map(|axis| self.log.up.to_scene(axis));
        DAffine3::from_cols(x, y, z, self.log.up.to_scene(-self.origin))
    }

    /// The direction in which an agent faces, in the space of its node.
    pub fn get_forward(&self) -> Vec3 {
        self.log.up.to_scene(self.log.up.axes()[0]).as_vec3()
    }

    /// A box around where the agents go, in the top node's space.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// A length at which agents show in a picture of the whole site, and seldom touch.
    pub fn visible_length(&self) -> f32 {
        let length = self.bounds.size().max_element() * (0.4 / (self.actors.len() as f32).sqrt()).min(0.05);
        if length.is_normal() { length } else { self.body_length }
    }

    /// Makes each aircraft or model this long, before the log's own scale.
    pub fn set_length(&self, scene: &mut Scene, length: f32) -> Result<(), SceneError> {
        self.actors.iter().try_for_each(|actor| scene.set_scale(actor.body, Vec3::splat(length / self.body_length)))
    }

    /// From the next pose on, draws a line along where each agent has been for so many seconds,
    /// which may be infinite. At 0 there are none.
    pub fn set_trails(&mut self, seconds: f64) {
        self.trail_seconds = seconds;
    }

    /// Puts each agent where it is at this time of the log, and hides those that do not exist then.
    pub fn pose(&mut self, scene: &mut Scene, time: f64) -> Result<(), SceneError> {
        if time.is_nan() {
            return Err(SceneError::NotFinite(crate::InvalidValue::new("time", time, "a value that is not NaN")));
        }
        let (log, actors) = (&self.log, self.actors.par_iter_mut().enumerate().with_min_len(AGENTS_PER_TASK));
        let samples: Vec<_> =
            actors.map(|(agent, it)| (log.sample(agent, time, &mut it.cursor), log.exists(agent, time))).collect();

        // By way of the top, so that two which change places never form a cycle.
        let moving: Vec<_> =
            (0..samples.len()).filter(|&agent| self.actors[agent].parent != samples[agent].0.parent).collect();
        moving.iter().try_for_each(|&agent| self.hand_over(scene, agent, None))?;
        moving.iter().try_for_each(|&agent| self.hand_over(scene, agent, samples[agent].0.parent))?;
        for (actor, &(Sample { pose, parent, color }, exists)) in self.actors.iter().zip(&samples) {
            scene.set_transform(actor.node, self.transform(pose, parent))?;
            scene.set_visible(actor.body, exists)?;
            color
                .iter()
                .try_for_each(|&color| actor.meshes.iter().try_for_each(|&mesh| scene.set_color(mesh, color)))?;
        }

        let color = |agent: usize| samples[agent].0.color.unwrap_or_else(|| palette(agent));
        match (trails::mesh(&self.log, time, self.trail_seconds, self.origin, color), self.trail_node) {
            (Some(mesh), Some(node)) => scene.set_geometry(node, mesh),
            (Some(mesh), None) => {
                let node = *self.trail_node.insert(scene.spawn(self.top, Node::group().name("trails"))?);
                scene.set_annotation(node, true)?;
                scene.set_geometry(node, mesh)
            }
            (None, _) => self.trail_node.take().map_or(Ok(()), |node| scene.remove(node)),
        }
    }

    pub(super) fn hand_over(
        &mut self,
        scene: &mut Scene,
        agent: usize,
        parent: Option<usize>,
    ) -> Result<(), SceneError> {
        scene.reparent(
            self.actors[agent].node,
            parent.map_or(self.top, |parent| self.actors[parent].node),
            Keep::Local,
        )?;
        self.actors[agent].parent = parent;
        Ok(())
    }

    /// What is subtracted from a logged position that is relative to `parent`.
    pub(super) fn get_local_origin(&self, parent: Option<usize>) -> DVec3 {
        if parent.is_none() { self.origin } else { DVec3::ZERO }
    }

    pub(super) fn transform(&self, Pose { position, rotation, scale }: Pose, parent: Option<usize>) -> Transform {
        let up = self.log.up;
        let origin = self.get_local_origin(parent);
        Transform {
            rotation: DQuat::from_vec4(up.to_scene(rotation.xyz()).extend(rotation.w)).as_quat(),
            scale: Vec3::splat(scale as f32),
            ..Transform::at(up.to_scene(position - origin).as_vec3())
        }
    }
}

fn palette(agent: usize) -> Color {
    Color::hex(PALETTE[agent % PALETTE.len()])
}

/// The origin and the bounds. The origin is a median, which a stray row at (0, 0, 0) does not move.
fn survey(log: &Log) -> (DVec3, Bounds) {
    let middle = |agent: usize| {
        let row = log.rows(agent)[log.rows(agent).len() / 2];
        log.parent_at(row).map_or(log.position(row), |_| log.world_pose(Some(agent), log.time(row)).position)
    };
    let mut middles: Vec<_> = (0..log.agents.len()).into_par_iter().map(middle).collect();
    let median =
        |axis: usize| middles.select_nth_unstable_by(log.agents.len() / 2, |a, b| a[axis].total_cmp(&b[axis])).1[axis];
    let origin = (DVec3::from([0, 1, 2].map(median)) / ORIGIN_STEP).round() * ORIGIN_STEP + 0.0;
    let points = middles.into_iter().chain(log.extent).map(|point| log.up.to_scene(point - origin).as_vec3());
    (origin, Bounds::around(points.filter(|point| point.is_finite())).unwrap_or(Bounds::at(Vec3::ZERO)))
}
