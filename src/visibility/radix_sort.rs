//! Sorts by 32-bit keys in two counting passes, both in parallel.
//!
//! The first splits the range that the keys span into buckets that fit the L1 cache. The second orders each bucket by
//! enough further bits that few items share them. A comparison sort then orders those, which breaking ties would need anyway.

use crate::parallel;

const BUCKET_BITS: u32 = 8;
const BUCKET_COUNT: usize = 1 << BUCKET_BITS;

/// Wider digits would need more counts than the L1 cache holds.
const MAX_DIGIT_BITS: u32 = 13;

/// Fewer items are sorted by comparison alone.
const MIN_COUNTED_ITEMS: usize = 64;

/// Replaces `sorted` with the items of all `chunks`, in the order of `get_key` and then of `get_tiebreaker`.
/// `scratch` only saves an allocation.
pub(super) fn sort_by_key<T: Copy + Send + Sync, K: Ord>(
    chunks: &[&[T]],
    sorted: &mut Vec<T>,
    scratch: &mut Vec<T>,
    get_key: impl Fn(&T) -> u32 + Sync,
    get_tiebreaker: impl Fn(&T) -> K + Sync,
) {
    let Some(&filler) = chunks.iter().find_map(|chunk| chunk.first()) else { return sorted.clear() };
    let len = chunks.iter().map(|chunk| chunk.len()).sum();
    let mut ranges = vec![(u32::MAX, 0); chunks.len()];
    parallel::for_each(chunks.len(), chunks.iter().zip(&mut ranges), |(chunk, range)| {
        *range = chunk.iter().map(&get_key).fold(*range, |(min, max), key| (key.min(min), key.max(max)));
    });
    let (min, max) = ranges.into_iter().fold((u32::MAX, 0), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let shift = (max - min).bit_width().saturating_sub(BUCKET_BITS);
    scratch.resize(len, filler);
    let totals = distribute_by_bucket(chunks, scratch, |item| ((get_key(item) - min) >> shift) as usize);

    sorted.resize(len, filler);
    let (mut inputs, mut outputs) = (&scratch[..], &mut sorted[..]);
    let buckets = totals
        .into_iter()
        .filter(|&total| total > 0)
        .filter_map(|total| inputs.split_off(..total as usize).zip(outputs.split_off_mut(..total as usize)));
    parallel::for_each(parallel::task_count(len), buckets, |(input, output)| {
        let sort = |items: &mut [T]| parallel::sort_by_key(items, |item| (get_key(item), get_tiebreaker(item)));
        if input.len() < MIN_COUNTED_ITEMS {
            output.copy_from_slice(input);
            return sort(output);
        }
        let digit_bits = (input.len().ilog2() + 3).min(MAX_DIGIT_BITS).min(shift);
        let get_digit = |item: &T| ((get_key(item) - min) >> (shift - digit_bits)) as usize % (1 << digit_bits);
        sort_by_digit(input, output, digit_bits, get_digit);
        output.chunk_by_mut(|a, b| get_digit(a) == get_digit(b)).filter(|run| run.len() > 1).for_each(sort);
    });
}

/// Groups the items of `chunks` by bucket, and returns the number in each.
fn distribute_by_bucket<T: Copy + Send + Sync>(
    chunks: &[&[T]],
    output: &mut [T],
    get_bucket: impl Fn(&T) -> usize + Sync,
) -> [u32; BUCKET_COUNT] {
    let mut counts = vec![[0; BUCKET_COUNT]; chunks.len()];
    parallel::for_each(chunks.len(), chunks.iter().zip(&mut counts), |(chunk, counts)| {
        chunk.iter().for_each(|item| counts[get_bucket(item)] += 1);
    });
    let mut totals = [0; BUCKET_COUNT];
    parallel::sum_counts(chunks.len(), |chunk| &counts[chunk], &mut totals);
    let mut end = 0;
    let ends = totals.map(|total| {
        end += total;
        end
    });
    let get_count = |chunk: usize, bucket: usize| counts[chunk][bucket];
    parallel::scatter_by_key(chunks.len(), get_count, &ends, output, |chunk, outputs| {
        for item in chunks[chunk] {
            *outputs[get_bucket(item)].next().expect("each item was counted") = *item;
        }
    });
    totals
}

/// A counting sort.
fn sort_by_digit<T: Copy>(input: &[T], output: &mut [T], digit_bits: u32, get_digit: impl Fn(&T) -> usize) {
    let mut cursors = vec![0_u32; 1 << digit_bits];
    input.iter().for_each(|item| cursors[get_digit(item)] += 1);
    let mut total = 0;
    for cursor in &mut cursors {
        total += std::mem::replace(cursor, total);
    }
    for item in input {
        let cursor = &mut cursors[get_digit(item)];
        output[*cursor as usize] = *item;
        *cursor += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sorting_matches_the_standard_library_for_any_range_of_keys() {
        let (mut rng, mut sorted, mut scratch) = (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
        for len in [0, 1, 2, 3, 100, 20_000, 50] {
            for keys in [7..=7, 0..=40, 1 << 30..=(1 << 30) + 70_000, u32::MAX - 9..=u32::MAX, 0..=u32::MAX] {
                for outlier in [None, Some(0), Some(u32::MAX)] {
                    let mut items = Vec::from_fn(len, |_| (rng.u32(keys.clone()), rng.u16(..)));
                    items.extend(outlier.map(|key| (key, 0)));
                    let chunks = Vec::from_iter(items.chunks(rng.usize(len / 7 + 1..len + 2)).chain([&[][..]]));
                    sort_by_key(&chunks, &mut sorted, &mut scratch, |item| item.0, |item| item.1);
                    items.sort_unstable();
                    assert!(sorted == items, "{len} keys in {keys:?}, and {outlier:?}");
                }
            }
        }
    }
}
