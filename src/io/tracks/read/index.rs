//! Joins what the parsers have made: one numbering of the agents, and each agent's rows by time.

use std::sync::Arc;

use glam::DVec3;
use rayon::prelude::*;

use super::checks;
use super::coordinates::CoordinateSystem;
use super::error::{Problem, Result};
use super::header::Header;
use super::log::{Agent, Block, Log, NO_PARENT, RowId};
use super::numbers::{Marks, is_blank};
use super::parser::{Name, Parsed, Parser};
use super::times::{self, TimeBase, TimeSummary};
use super::titles::Field;
use super::warnings::Warnings;

/// Each task of the listing reads all rows, so more gain little.
const MAX_LISTING_TASKS: usize = 4;

pub(super) fn assemble(
    mut parsers: Vec<Parser<'_>>,
    header: &Header,
    coordinate_system: CoordinateSystem,
    mut warnings: Warnings,
) -> Result<Log> {
    parsers.iter().fold(Marks::default(), |all, parser| all.merged(&parser.marks)).check(header)?;
    let mut time_summary = TimeSummary::default();
    for parser in &mut parsers {
        time_summary.merge(std::mem::take(&mut parser.times.summary));
        warnings.merge(&parser.warnings);
    }
    let color_scale = if parsers.iter().any(|parser| parser.brightest > 1.0) { 255.0 } else { 1.0 };
    let agents = agents(parsers.iter().flat_map(|parser| &parser.names));
    if agents.is_empty() {
        return Err(explain_empty_log(&parsers, header, &warnings));
    }
    if let Some(other) =
        header.second_id().filter(|_| agents.len() > 2 && agents.iter().all(|agent| agent.rows.len() == 1))
    {
        let cause =
            format!("no id stands twice, so these may be row numbers, and {other:?} the agents. Rename one of the two");
        return Err(header.problem(header.line, Field::Id, cause));
    }
    let (mut blocks, owners) = renumbered(parsers, &agents, header)?;
    let time_base = time_summary.resolve(&mut blocks, header)?;
    let has_quaternions = coordinate_system.convert(&mut blocks, header.column(Field::Qw).is_some());
    let (order, are_sorted) = list(&blocks, &owners, &agents);
    drop(owners);

    let extent = blocks.par_iter().map(extent).reduce(|| NO_EXTENT, |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let mut log = Log {
        warnings: warnings.format_messages(order.len()),
        skipped_row_count: warnings.count_skipped_rows(),
        has_unitless_angles: header.has_unitless_angles,
        ignored_columns: header.ignored(),
        up: coordinate_system.up,
        span: [0.0; 2],
        epoch: None,
        blocks,
        agents,
        order,
        has_quaternions,
        extent,
    };
    sort(&mut log, &are_sorted);
    checks::repeats(&log, &are_sorted, header)?;

    let lives = (0..log.agents.len()).map(|agent| log.life(agent).into_inner());
    log.span = lives.fold([f64::INFINITY, f64::NEG_INFINITY], |span, life| [span[0].min(life.0), span[1].max(life.1)]);
    if let Some(origin) = time_base.find_origin(log.span, log.line(log.order[0]), header)? {
        log.blocks
            .par_iter_mut()
            .flat_map_iter(|block| &mut block.times)
            .for_each(|time| *time = times::subtract_origin(*time, origin));
        log.span = log.span.map(|time| times::subtract_origin(time, origin));
        log.epoch = (time_base != TimeBase::Midnight).then_some(origin);
    }
    log.blocks.par_iter_mut().flat_map_iter(|block| &mut block.colors).for_each(|color| *color /= color_scale);
    fill_blanks(&mut log, |block| &mut block.attitudes, |it| it.is_nan());
    fill_blanks(&mut log, |block| &mut block.scales, |it| it.is_nan());
    fill_blanks(&mut log, |block| &mut block.colors, |it| it.is_nan());
    Ok(log)
}

fn explain_empty_log(parsers: &[Parser<'_>], header: &Header, warnings: &Warnings) -> Problem {
    let dropouts = parsers.iter().filter_map(|parser| parser.first_dropout.as_ref());
    if let Some(problem) = dropouts.min_by_key(|problem| problem.line) {
        return Problem { cause: format!("{}, and no other row has a position", problem.cause), ..problem.clone() };
    }
    let mut causes = warnings.format_messages(0);
    causes.insert(0, "there are no rows beneath the header".into());
    Problem::new(header.line, causes.join("; "))
}

/// The text before its last digits, and then those as a number.
fn natural(id: &str) -> (&str, usize, &str) {
    let (stem, digits) = id.split_at(id.trim_end_matches(|it: char| it.is_ascii_digit()).len());
    (stem, digits.len(), digits)
}

fn agents<'a>(names: impl Iterator<Item = &'a Name>) -> Vec<Agent> {
    let mut names: Vec<_> = names.filter(|name| name.rows > 0).map(|name| (natural(&name.text), name)).collect();
    names.par_sort_unstable_by_key(|&(key, _)| key);
    let mut end = 0;
    let agent = |same: &[(_, &Name)]| {
        let start = end;
        end += same.iter().map(|(_, name)| name.rows).sum::<usize>();
        Agent { id: Arc::clone(&same[0].1.text), rows: start..end, legs: Default::default() }
    };
    names.chunk_by(|a, b| a.0 == b.0).map(agent).collect()
}

/// The blocks in the order of the file, and for each of their rows its agent.
fn renumbered(parsers: Vec<Parser<'_>>, agents: &[Agent], header: &Header) -> Result<(Vec<Block>, Vec<Vec<u32>>)> {
    let find =
        |id: &str| agents.binary_search_by_key(&natural(id), |agent| natural(&agent.id)).ok().map(|it| it as u32);
    let resolve = |name: &Name| {
        let text = &*name.text;
        // pandas and NumPy write a column of ids as 1.0 or 1.000e+00.
        let number = text.replace(',', ".").parse::<f64>().map(|number| number.to_string());
        let whole = number.as_deref().unwrap_or(text);
        let means_none = is_blank(text.as_bytes()) || ["-1", "0", "world"].contains(&whole);
        find(text).or_else(|| find(whole)).or(means_none.then_some(NO_PARENT))
    };
    let numbers: Vec<Vec<_>> = parsers.iter().map(|parser| parser.names.par_iter().map(resolve).collect()).collect();
    let names = parsers.iter().flat_map(|parser| &parser.names).zip(numbers.iter().flatten());
    if let Some((name, _)) = names.filter(|(_, number)| number.is_none()).min_by_key(|(name, _)| name.first_line) {
        return Err(header.problem(name.first_line, Field::Parent, format_args!("no row has the id {:?}", name.text)));
    }

    let parsed = parsers
        .into_iter()
        .zip(&numbers)
        .flat_map(|(parser, numbers)| parser.parsed.into_iter().map(move |it| (it, numbers)));
    let mut parsed: Vec<_> = parsed.collect();
    parsed.sort_unstable_by_key(|(parsed, _)| parsed.number);
    let renumber = |(Parsed { mut block, mut agents, .. }, numbers): (_, &Vec<Option<u32>>)| {
        for name in agents.iter_mut().chain(&mut block.parents) {
            *name = numbers.get(*name as usize).copied().flatten().unwrap_or(NO_PARENT);
        }
        (block, agents)
    };
    Ok(parsed.into_par_iter().map(renumber).unzip())
}

/// A counting sort. It also says for each agent whether its times rose all the way.
fn list(blocks: &[Block], owners: &[Vec<u32>], agents: &[Agent]) -> (Vec<RowId>, Vec<bool>) {
    let mut order: Vec<RowId> = bytemuck::zeroed_vec(agents.last().map_or(0, |last| last.rows.end));
    // For each agent, the rest of its room and its last time. NaN stays, and marks a time that did not rise.
    let mut states: Vec<_> = rooms(&mut order, agents).map(|room| (room.iter_mut(), f64::NEG_INFINITY)).collect();
    let each = agents.len().div_ceil(rayon::current_num_threads().min(MAX_LISTING_TASKS));
    states.par_chunks_mut(each).enumerate().for_each(|(task, states)| {
        for (number, (block, owners)) in blocks.iter().zip(owners).enumerate() {
            for (row, (&agent, time)) in owners.iter().zip(&block.times).enumerate() {
                let Some((room, last)) = states.get_mut((agent as usize).wrapping_sub(task * each)) else { continue };
                room.next().into_iter().for_each(|entry| *entry = RowId::new(number, row));
                *last = if *time > *last { *time } else { f64::NAN };
            }
        }
    });
    let are_sorted = states.into_iter().map(|(_, last)| !last.is_nan()).collect();
    (order, are_sorted)
}

fn rooms<'a>(mut order: &'a mut [RowId], agents: &[Agent]) -> impl Iterator<Item = &'a mut [RowId]> {
    agents.iter().map(move |agent| order.split_off_mut(..agent.rows.len()).unwrap_or_default())
}

fn sort(log: &mut Log, are_sorted: &[bool]) {
    let mut order = std::mem::take(&mut log.order);
    let unsorted: Vec<_> = rooms(&mut order, &log.agents).zip(are_sorted).filter(|(_, sorted)| !**sorted).collect();
    unsorted.into_par_iter().for_each_init(Vec::new, |timed, (rows, _)| {
        timed.extend(rows.iter().map(|&row| (log.time(row), row)));
        timed.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        rows.iter_mut().zip(timed.drain(..)).for_each(|(entry, (_, row))| *entry = row);
    });
    log.order = order;
}

const NO_EXTENT: [DVec3; 2] = [DVec3::INFINITY, DVec3::NEG_INFINITY];

fn extent(block: &Block) -> [DVec3; 2] {
    let free =
        block.positions.iter().enumerate().filter(|&(row, _)| block.parents.get(row).is_none_or(|&it| it == NO_PARENT));
    free.fold(NO_EXTENT, |[least, most], (_, &position)| [least.min(position), most.max(position)])
}

/// A blank takes its agent's value from before, or else the first to come.
fn fill_blanks<T: Copy + Sync>(
    log: &mut Log,
    column: impl Fn(&mut Block) -> &mut Vec<T> + Sync,
    is_blank: impl Fn(T) -> bool + Sync,
) {
    let mut columns: Vec<_> = log.blocks.iter_mut().map(column).collect();
    if !columns.par_iter().any(|cells| cells.iter().any(|&cell| is_blank(cell))) {
        return;
    }
    for agent in &log.agents {
        let locations = log.order[agent.rows.clone()].iter().map(|row| row.split());
        let Some(mut held) = locations.clone().map(|(block, row)| columns[block][row]).find(|&cell| !is_blank(cell))
        else {
            continue;
        };
        for (block, row) in locations {
            let cell = &mut columns[block][row];
            held = if is_blank(*cell) { held } else { *cell };
            *cell = held;
        }
    }
}
