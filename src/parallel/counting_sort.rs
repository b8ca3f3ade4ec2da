//! The steps of a stable counting sort that follow the counting, for an input in chunks that each have their own counts.
//!
//! The output is ordered by key, and within a key by chunk. Cutting it up takes a step for each key of each chunk.
//! That is shared out too, because the number of chunks grows with the number of threads.

use std::ops::Range;
use std::slice::IterMut;

use smallvec::SmallVec;

use super::{for_each, for_each_chunk, task_count};

/// Adding this many counts costs about as much as one row of a dense sweep.
const SUMS_PER_ROW: usize = 16;

/// Cutting off this many output slices costs about as much as one row of a dense sweep.
const SLICES_PER_ROW: usize = 4;

/// Sets each key's entry of `totals` to the sum of its counts in all chunks.
pub(crate) fn sum_counts<'a>(chunk_count: usize, get_counts: impl Fn(usize) -> &'a [u32] + Sync, totals: &mut [u32]) {
    for_each_chunk(chunk_count * totals.len() / SUMS_PER_ROW, totals, |first_key, totals| {
        totals.copy_from_slice(&get_counts(0)[first_key..][..totals.len()]);
        for chunk in 1..chunk_count {
            totals.iter_mut().zip(&get_counts(chunk)[first_key..]).for_each(|(total, count)| *total += count);
        }
    });
}

/// Calls `scatter` in parallel with the index of each chunk, and that chunk's slice of `output` for each key.
///
/// `get_count` takes a chunk and a key. `ends` has each key's end in `output`: the running sum of the totals.
pub(crate) fn scatter_by_key<T: Send>(
    chunk_count: usize,
    get_count: impl Fn(usize, usize) -> u32 + Sync,
    ends: &[u32],
    output: &mut [T],
    scatter: impl Fn(usize, &mut [IterMut<'_, T>]) + Sync,
) {
    if ends.is_empty() {
        return;
    }
    if chunk_count == 1 {
        return scatter(0, &mut split_output(1, &get_count, 0..ends.len(), output));
    }

    // Each group of consecutive keys has a contiguous part of the output, so one task can cut it up.
    let group_len = ends.len().div_ceil(task_count(chunk_count * ends.len() / SLICES_PER_ROW).min(chunk_count));
    let mut groups = Vec::from_fn(ends.len().div_ceil(group_len), |_| Vec::new());
    let (group_count, mut rest, mut start) = (groups.len(), output, 0);
    let tasks = groups.iter_mut().zip((0..).step_by(group_len)).map(|(slices, first_key)| {
        let keys = first_key..ends.len().min(first_key + group_len);
        let end = ends[keys.end - 1] as usize;
        let output = rest.split_off_mut(..end - start).unwrap_or_default();
        start = end;
        (slices, keys, output)
    });
    for_each(group_count, tasks, |(slices, keys, output)| {
        *slices = split_output(chunk_count, &get_count, keys, output)
    });

    let mut parts_by_chunk = Vec::from_fn(chunk_count, |_| Vec::with_capacity(group_count));
    for slices in &mut groups {
        let key_count = slices.len() / chunk_count;
        parts_by_chunk.iter_mut().zip(slices.chunks_mut(key_count)).for_each(|(parts, part)| parts.push(part));
    }
    for_each(chunk_count, parts_by_chunk.into_iter().enumerate(), |(chunk, parts)| {
        // A short table stays on this thread's stack, where it shares no cache line with another chunk's.
        let mut slices = SmallVec::<_, 32>::with_capacity(ends.len());
        parts.into_iter().for_each(|part| slices.extend(part.iter_mut().map(std::mem::take)));
        scatter(chunk, &mut slices);
    });
}

/// Cuts the `output` of `keys` into a slice for each key of each chunk, and returns them chunk by chunk.
fn split_output<'a, T>(
    chunk_count: usize,
    get_count: &impl Fn(usize, usize) -> u32,
    keys: Range<usize>,
    mut output: &'a mut [T],
) -> Vec<IterMut<'a, T>> {
    let key_count = keys.len();
    let mut split_off =
        |chunk, key| output.split_off_mut(..get_count(chunk, key) as usize).unwrap_or_default().iter_mut();
    if chunk_count == 1 {
        return keys.map(|key| split_off(0, key)).collect();
    }
    let mut slices = Vec::from_fn(chunk_count * key_count, |_| IterMut::default());
    for (index, key) in keys.enumerate() {
        for chunk in 0..chunk_count {
            slices[chunk * key_count + index] = split_off(chunk, key);
        }
    }
    slices
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parallel::run_on_each_pool;

    #[test]
    fn matches_a_stable_sort_on_any_number_of_threads() {
        run_on_each_pool(|thread_count| {
            let mut random = fastrand::Rng::with_seed(1);
            for (chunk_count, key_count) in [(1, 1), (1, 300), (2, 1), (3, 7), (5, 4096), (64, 4093), (40, 30_000)] {
                let items = Vec::from_fn(chunk_count * 100, |index| (random.usize(..key_count), index));
                let chunks: Vec<_> = items.chunks(100).collect();
                let mut counts = vec![vec![0; key_count]; chunk_count];
                items.iter().for_each(|&(key, index)| counts[index / 100][key] += 1);

                let mut ends = vec![u32::MAX; key_count];
                sum_counts(chunk_count, |chunk| &counts[chunk], &mut ends);
                (1..key_count).for_each(|key| ends[key] += ends[key - 1]);
                let mut output = vec![(0, usize::MAX); items.len()];
                let get_count = |chunk: usize, key: usize| counts[chunk][key];
                scatter_by_key(chunk_count, get_count, &ends, &mut output, |chunk, slices| {
                    chunks[chunk].iter().for_each(|&item| *slices[item.0].next().unwrap() = item);
                });

                let mut expected = items.clone();
                expected.sort_by_key(|&(key, _)| key);
                assert!(output == expected, "{chunk_count} chunks, {key_count} keys, {thread_count} threads");
            }
        });
    }
}
