//! Finds rows that contradict each other.

use rayon::prelude::*;

use super::error::Result;
use super::header::Header;
use super::log::{Log, RowId};
use super::titles::Field;

/// A row may stand twice, but an agent cannot have two poses at one time.
pub(super) fn repeats(log: &Log, are_sorted: &[bool], header: &Header) -> Result<()> {
    let content = |row: RowId| {
        let attitude = log.cell(row, |block| &block.attitudes).map(|it| it.to_array().map(f32::to_bits));
        let color = log.cell(row, |block| &block.colors).map(|it| it.to_array().map(f32::to_bits));
        (log.position(row), log.parent_at(row), attitude, color, log.cell(row, |block| &block.scales).map(f32::to_bits))
    };
    let clashes = (0..log.agents.len()).into_par_iter().filter(|&agent| !are_sorted[agent]).flat_map_iter(|agent| {
        let pairs =
            log.rows(agent).array_windows().filter(|&&[a, b]| log.time(a) == log.time(b) && content(a) != content(b));
        pairs.map(move |&[a, b]| (log.line(a).max(log.line(b)), log.line(a).min(log.line(b)), agent))
    });
    clashes.min().map_or(Ok(()), |(later, earlier, agent)| {
        let cause = format!("line {earlier} has other values for {:?} at the same time", log.agents[agent].id);
        Err(header.problem(later, Field::Time, cause))
    })
}
