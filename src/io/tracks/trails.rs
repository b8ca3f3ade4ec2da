//! The lines along which agents have come.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::Log;
use crate::asset::{Material, Mesh, Topology};
use crate::math::Color;

/// All trails together get about this many points, since their mesh is made anew for each frame.
const ALL_POINTS: usize = 100_000;
const POINTS_EACH: std::ops::RangeInclusive<usize> = 6..=1000;

/// The alpha at the oldest end of a trail.
const FAINTEST: f32 = 0.15;

/// `None` if there is nothing to draw.
pub(super) fn mesh(
    log: &Log,
    now: f64,
    seconds: f64,
    origin: DVec3,
    color: impl Fn(usize) -> Color + Sync,
) -> Option<Mesh> {
    let most = (ALL_POINTS / log.agents.len()).clamp(*POINTS_EACH.start(), *POINTS_EACH.end());
    let trail = |agent: usize| {
        let (from, to) = log.life(agent).into_inner();
        let (from, to, color) = (from.max(now - seconds), to.min(now), color(agent));
        let point = |(time, position): (f64, DVec3)| {
            let age = ((now - time) / seconds.min(now - log.span[0])) as f32;
            (log.up.to_scene(position - origin).as_vec3(), color.with_alpha(1.0 - (1.0 - FAINTEST) * age))
        };
        (from < to).then(|| path(log, agent, [from, to], most).into_iter().map(point).collect::<Vec<(Vec3, Color)>>())
    };
    let trails: Vec<_> =
        (0..if seconds > 0.0 { log.agents.len() } else { return None }).into_par_iter().filter_map(trail).collect();

    let (mut indices, mut end) = (Vec::new(), 0);
    for trail in &trails {
        indices.extend((end + 1..end + trail.len() as u32).flat_map(|point| [point - 1, point]));
        end += trail.len() as u32;
    }
    let points = || trails.iter().flatten();
    let lines = Mesh::builder(points().map(|point| point.0)).colors(points().map(|point| point.1)).indices(indices);
    Some(lines.topology(Topology::Lines).build().ok()?.material(Material::unlit(Color::WHITE)))
}

/// Times and positions in the world. Those in between keep to one grid, so that a trail does not crawl.
fn path(log: &Log, agent: usize, [from, to]: [f64; 2], most: usize) -> Vec<(f64, DVec3)> {
    let at = |time: f64| (time, log.world_pose(Some(agent), time).position);
    let ([first, last], rows) = ([from, to].map(|time| log.key_at(agent, time)), log.rows(agent));
    let mut path = vec![at(from)];
    if [first, last].into_iter().any(|key| log.parent_at(rows[key]).is_some()) {
        // The parent may turn and travel between the agent's own rows.
        let step = ((to - from) / most as f64).log2().ceil().exp2();
        let ticks = (1..=most).map(|tick| ((from / step).floor() + tick as f64) * step);
        path.extend(ticks.take_while(|&time| time < to).map(at));
    } else {
        let stride = (last - first).div_ceil(most).next_power_of_two();
        let rows = ((first + 1).next_multiple_of(stride)..=last).step_by(stride).map(|key| rows[key]);
        path.extend(
            rows.map(|row| log.parent_at(row).map_or((log.time(row), log.position(row)), |_| at(log.time(row)))),
        );
    }
    path.push(at(to));
    path
}
