//! Turns a replay into a clip, which needs no log and can be saved.

use glam::Vec4;

use super::clip_times::{select_keys, to_key_time};
use super::course::Course;
use super::sample::{Cursor, Sample};
use super::{Log, Replay};
use crate::animation::{Clip, ClipBuilder, Keys, Mark, Property};
use crate::error::InvalidValue;
use crate::math::Transform;
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// Between two rows, a path that bends is cut into at most so many straight pieces.
const MAX_PIECES: f64 = 256.0;

impl Replay {
    /// Leaves the agents at their start, and returns a clip that moves them as the log does, to play on [`Self::top`].
    ///
    /// Its times count from [`Self::clip_time_offset`], and each key is within one f32 step of its row's time.
    /// An agent whose parent changes is put under the top, with its poses in the world. There are no trails.
    pub fn into_clip(mut self, scene: &mut Scene) -> Result<Clip, SceneError> {
        let start = self.log.span[0];
        self.set_trails(0.0);
        self.pose(scene, start)?;
        let time_offset = self.clip_time_offset();
        let mut baker = Baker { scene, builder: Clip::builder().name("tracks"), load: Mark::next_load(), time_offset };
        for agent in 0..self.actors.len() {
            let is_handed_over =
                self.log.rows(agent).array_windows().any(|&[a, b]| self.log.parent_at(a) != self.log.parent_at(b));
            let (times, samples) = match is_handed_over {
                true => in_world(&self.log, agent),
                false => as_logged(&self.log, agent, row_times(&self.log, agent).collect()),
            };
            let poses_of =
                |samples: &[Sample]| Vec::from_iter(samples.iter().map(|it| self.transform(it.pose, it.parent)));
            let poses = poses_of(&samples);
            let turns = self.log.course(agent).filter(|_| !is_handed_over).map(|course| {
                let (times, samples) = as_logged(&self.log, agent, in_order(course.times().collect()));
                (times, poses_of(&samples))
            });
            if is_handed_over {
                self.hand_over(baker.scene, agent, None)?;
                baker.scene.set_transform(self.actors[agent].node, poses[0])?;
            }
            let actor = &self.actors[agent];
            let keys = (&times[..], &poses[..]);
            baker.poses(actor.node, keys, turns.as_ref().map_or(keys, |(times, poses)| (times, poses)))?;
            let colors: Vec<_> = samples.iter().filter_map(|sample| Some(sample.color?.to_vec4())).collect();
            for &mesh in actor.meshes.iter().filter(|_| varies(&colors)) {
                baker.add_linear(mesh, Property::Color, &times, &colors)?;
            }
            baker.add_visibility(actor.body, self.log.life(agent).into_inner().into(), self.log.span)?;
        }
        let expected = "a log of at most 4 billion seconds, with poses in the range of f32";
        baker.builder.build().map_err(|error| InvalidValue::new("log", format_args!("{error}"), expected).into())
    }
}

fn row_times(log: &Log, agent: usize) -> impl Iterator<Item = f64> {
    log.rows(agent).iter().map(|&row| log.time(row))
}

fn in_order(mut times: Vec<f64>) -> Vec<f64> {
    times.sort_by(f64::total_cmp);
    times.dedup();
    times
}

fn as_logged(log: &Log, agent: usize, times: Vec<f64>) -> (Vec<f64>, Vec<Sample>) {
    let mut cursor = Cursor::default();
    times.into_iter().map(|time| (time, log.sample(agent, time, &mut cursor))).unzip()
}

/// The times of the rows and turns of `agent`, and those of each ancestor while it is one.
fn collect_world_times(log: &Log, agent: usize) -> Vec<f64> {
    let (first, last) = log.life(agent).into_inner();
    let mut times = vec![last];
    let mut pending = vec![(agent, first..last)];
    while let Some((agent, interval)) = pending.pop() {
        let rows = &log.rows(agent)[log.key_at(agent, interval.start)..=log.key_at(agent, interval.end)];
        let course = log.course(agent);
        let own_times = rows.iter().map(|&row| log.time(row)).chain(course.iter().flat_map(Course::times));
        times.extend(own_times.filter(|time| interval.contains(time)));

        let mut start = interval.start;
        let mut runs = rows.chunk_by(|&a, &b| log.parent_at(a) == log.parent_at(b)).peekable();
        while let Some(run) = runs.next() {
            let end = runs.peek().map_or(interval.end, |next| log.time(next[0]));
            if let Some(parent) = log.parent_at(run[0])
                && start < end
            {
                pending.push((parent, start..end));
            }
            start = end;
        }
    }
    in_order(times)
}

/// Samples the world pose at [`collect_world_times`], and between those wherever the path bends.
fn in_world(log: &Log, agent: usize) -> (Vec<f64>, Vec<Sample>) {
    let times = collect_world_times(log, agent);
    let mut cursor = Cursor::default();
    let mut key = |time: f64| {
        let own = log.sample(agent, time, &mut cursor);
        (time, Sample { pose: log.world_pose(own.parent, time) * own.pose, parent: None, ..own })
    };
    let mut keys = vec![key(times[0])];
    for &[start, end] in times.array_windows() {
        // A change of parent may turn it at once, so the moment before a row may need a key of its own.
        let (before, last) = (key(end.next_down()), key(end));
        let is_jump = !before.1.pose.is_near(last.1.pose);
        let mut waiting = vec![if is_jump { before } else { last }];
        while let Some(to) = waiting.pop() {
            let from = keys[keys.len() - 1];
            let middle = key(from.0.midpoint(to.0));
            if middle.0 - from.0 < (end - start) / MAX_PIECES || middle.1.pose.is_near(from.1.pose.lerp(to.1.pose, 0.5))
            {
                keys.push(to);
            } else {
                waiting.extend([to, middle]);
            }
        }
        keys.extend(is_jump.then_some(last));
    }
    keys.into_iter().unzip()
}

fn varies(values: &[Vec4]) -> bool {
    values.iter().any(|value| *value != values[0])
}

/// Times, and the pose at each.
type Poses<'a> = (&'a [f64], &'a [Transform]);

struct Baker<'a> {
    scene: &'a mut Scene,
    builder: ClipBuilder,
    load: u32,
    /// The log's time at the clip's 0.
    time_offset: f64,
}

impl Baker<'_> {
    fn add_channel(&mut self, node: NodeId, property: Property, keys: Keys<Vec4>) -> Result<(), SceneError> {
        let target = self.scene.mark(node, Mark { load: self.load, node: node.index() as u32 })?;
        self.builder = std::mem::take(&mut self.builder).channel(target, property, keys);
        Ok(())
    }

    fn add_linear(
        &mut self,
        node: NodeId,
        property: Property,
        times: &[f64],
        values: &[Vec4],
    ) -> Result<(), SceneError> {
        let keys = select_keys(times, self.time_offset).into_iter().map(|(time, index)| (time, values[index]));
        self.add_channel(node, property, Keys::linear(keys))
    }

    /// The rotations are those of `turns`.
    fn poses(&mut self, node: NodeId, keys: Poses<'_>, turns: Poses<'_>) -> Result<(), SceneError> {
        let mut add = |property: Property, (times, poses): Poses<'_>, part: fn(&Transform) -> Vec4| {
            let values: Vec<_> = poses.iter().map(part).collect();
            let is_needed = property == Property::Position || varies(&values);
            if is_needed { self.add_linear(node, property, times, &values) } else { Ok(()) }
        };
        add(Property::Position, keys, |pose| pose.position.extend(0.0))?;
        add(Property::Rotation, turns, |pose| pose.rotation.into())?;
        add(Property::Scale, keys, |pose| pose.scale.extend(0.0))
    }

    /// Hides `body` during the part of the log's `span` that is outside the agent's `lifetime`.
    fn add_visibility(&mut self, body: NodeId, lifetime: [f64; 2], span: [f64; 2]) -> Result<(), SceneError> {
        let [first, last] = lifetime.map(|time| to_key_time(time, self.time_offset));
        let [start, end] = span.map(|time| to_key_time(time, self.time_offset));
        let mut keys = vec![(first, Vec4::ONE)];
        if first > start {
            keys.insert(0, (start, Vec4::ZERO));
        }
        if last < end {
            // The margin keeps the key time from being subnormal if `last` is 0.
            keys.push(((last + 1e-6).max(last.next_up()), Vec4::ZERO));
        }
        if keys.len() > 1 { self.add_channel(body, Property::Visible, Keys::step(keys)) } else { Ok(()) }
    }
}
