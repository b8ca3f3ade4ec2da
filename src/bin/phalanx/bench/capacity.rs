//! Finds the largest node count that holds a frame rate.

use anyhow::Result;

/// The search stops when the counts that pass and that fail are within this factor.
const TOLERANCE: f64 = 1.05;

/// Doubles or halves the count from `start`, and then bisects. The last count that passes is the largest.
pub fn search_counts(
    start: usize,
    counts: std::ops::RangeInclusive<usize>,
    mut is_fast_enough: impl FnMut(usize) -> Result<bool>,
) -> Result<()> {
    let mut largest_passed = None;
    let mut least_failed = None;
    let mut count = start;
    loop {
        *if is_fast_enough(count)? { &mut largest_passed } else { &mut least_failed } = Some(count);
        count = match (largest_passed, least_failed) {
            (Some(passed), Some(failed)) if failed as f64 > TOLERANCE * passed as f64 && failed > passed + 1 => {
                passed.midpoint(failed)
            }
            (Some(passed), None) if passed < *counts.end() => (2 * passed).min(*counts.end()),
            (None, Some(failed)) if failed > *counts.start() => (failed / 2).max(*counts.start()),
            _ => return Ok(()),
        };
    }
}
