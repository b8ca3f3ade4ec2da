//! Maps a log's f64 times to a clip's f32 key times.

use super::{Log, Replay};

/// Up to this start time, in seconds, a clip always keeps the log's times.
const MAX_UNCONDITIONAL_START: f64 = 1000.0;

/// A later start is kept only if f32 resolves this many seconds, so that playback stays smooth.
const MAX_TIME_STEP: f64 = 1e-3;

/// A smaller rounding error, in metres, does not count as a loss.
const POSITION_TOLERANCE: f64 = 1e-3;

impl Replay {
    /// The log's time, in seconds, at time 0 of the clip from [`Self::into_clip`].
    ///
    /// It is 0 if the log starts from 0 to 1,000 s, or if f32 key times hold the log's own to a millisecond and
    /// to a millimetre of motion. Otherwise it is the log's start time.
    pub fn clip_time_offset(&self) -> f64 {
        let [start, end] = self.log.span;
        let step = compute_f32_step(end);
        let keeps_times = (0.0..=MAX_UNCONDITIONAL_START).contains(&start)
            || (start > 0.0 && step <= MAX_TIME_STEP && is_resolved(&self.log, step));
        if keeps_times { 0.0 } else { start }
    }

    /// What the f32 keys of the clip from [`Self::into_clip`] cannot hold: one message for each kind of loss.
    pub fn clip_warnings(&self) -> Vec<String> {
        let log = &self.log;
        let offset = self.clip_time_offset();
        let mut merged_row_count = 0;
        let mut max_coordinate = 0.0_f64;
        for agent in 0..log.agents.len() {
            let mut times: Vec<_> = log.rows(agent).iter().map(|&row| log.time(row)).collect();
            times.dedup();
            merged_row_count += times.len() - select_keys(&times, offset).len();
            for &row in log.rows(agent) {
                let origin = self.get_local_origin(log.parent_at(row));
                max_coordinate = max_coordinate.max((log.position(row) - origin).abs().max_element());
            }
        }
        let mut messages = Vec::new();
        if merged_row_count > 0 {
            let milliseconds = compute_f32_step(log.span[1] - offset) * 1e3;
            messages.push(format!(
                "merged {merged_row_count} of {} rows into adjacent keys: f32 key times are up to {milliseconds:.3} ms apart",
                log.row_count()
            ));
        }
        let position_error = compute_f32_step(max_coordinate) / 2.0;
        if position_error > POSITION_TOLERANCE {
            messages.push(format!(
                "f32 rounds positions {max_coordinate:.0} m from the origin by up to {position_error:.3} m"
            ));
        }
        messages
    }
}

/// The spacing of f32 values at `value`, which must not be negative.
fn compute_f32_step(value: f64) -> f64 {
    f64::from((value as f32).next_up() - value as f32)
}

/// Whether rounding times to multiples of `step` keeps all rows distinct, and their positions within tolerance.
fn is_resolved(log: &Log, step: f64) -> bool {
    (0..log.agents.len()).flat_map(|agent| log.rows(agent).array_windows()).all(|&[from, to]| {
        let duration = log.time(to) - log.time(from);
        let has_same_parent = log.parent_at(from) == log.parent_at(to);
        let distance = if has_same_parent { log.position(from).distance(log.position(to)) } else { 0.0 };
        duration == 0.0 || (duration >= step && distance / duration * step / 2.0 <= POSITION_TOLERANCE)
    })
}

pub(super) fn to_key_time(time: f64, offset: f64) -> f32 {
    (time - offset) as f32
}

/// Returns strictly increasing key times, each with the index of its entry in the sorted `times`.
/// No key is more than one f32 step from its entry.
///
/// Of the times that round to one key, the nearest takes it. The first and the last of them take the adjacent
/// f32 values if those are free: otherwise a jump within one step would be spread over the whole next interval.
pub(super) fn select_keys(times: &[f64], offset: f64) -> Vec<(f32, usize)> {
    let mut keys: Vec<(f32, usize)> = Vec::with_capacity(times.len());
    let mut first = 0;
    for group in times.chunk_by(|&a, &b| to_key_time(a, offset) == to_key_time(b, offset)) {
        let last = first + group.len() - 1;
        let key = to_key_time(group[0], offset);
        // Rounded, so that the two sides of a discontinuity tie, and the later one wins.
        let get_distance = |&index: &usize| ((times[index] - offset - f64::from(key)).abs() * 1e9) as u64;
        let nearest = (first..=last).rev().min_by_key(get_distance).unwrap_or(last);
        if times[first] < times[nearest] && keys.last().map_or(key > 0.0, |&(time, _)| time < key.next_down()) {
            keys.push((key.next_down(), first));
        }
        keys.push((key, nearest));
        if nearest < last && times.get(last + 1).is_none_or(|&time| key.next_up() < to_key_time(time, offset)) {
            keys.push((key.next_up(), last));
        }
        first = last + 1;
    }
    keys
}
