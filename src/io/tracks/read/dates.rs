//! Combines numeric times with a date column.
//!
//! The numbers are either seconds since each date's midnight, or a counter that ignores midnight.
//! Only the whole file can tell which, so the parsers record the range of numbers for each date.

use std::collections::BTreeMap;

use jiff::civil::Time;
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use rayon::prelude::*;

use super::error::Result;
use super::header::Header;
use super::iso8601::{self, INVALID_DATE};
use super::log::Block;
use super::row::Row;
use super::titles::Field;

/// With a leap second.
const MAX_DAY_SECONDS: f64 = 86_401.0;

/// Numbers that advance by no more than this across midnight are a counter, and not a pause of exactly 24 hours.
const MAX_COUNTER_STEP: f64 = 1.0;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Date {
    /// As a Unix time.
    Midnight(i64),
    /// The cell has a time of day of its own, so the number is not one.
    Timestamp,
    Invalid(Box<str>),
}

impl Date {
    pub fn parse(row: Row<'_>) -> Self {
        let cell = row.cell(Field::Date);
        let parse_midnight = || {
            let pieces = Pieces::parse(cell).ok().filter(|pieces| pieces.time().unwrap_or_default() == Time::MIN)?;
            let zone = iso8601::get_time_zone(&pieces).ok()?.or_else(|| iso8601::find_default_zone(row));
            zone.unwrap_or(TimeZone::UTC).to_timestamp(pieces.date().into()).ok()
        };
        match parse_midnight() {
            Some(midnight) => Self::Midnight(midnight.as_second()),
            None if cell.contains(&b':') => Self::Timestamp,
            None => Self::Invalid(String::from_utf8_lossy(cell).into()),
        }
    }
}

/// Consecutive rows that have the same date, and the range of their numeric times.
#[derive(Clone)]
pub(super) struct DateRun {
    pub date: Date,
    pub first_line: u32,
    pub min: f64,
    pub max: f64,
}

/// Adds each row's midnight to its time if the times are seconds of the day, and returns whether it did.
pub(super) fn add_midnights(blocks: &mut [Block], mut runs: Vec<DateRun>, header: &Header) -> Result<bool> {
    runs.sort_unstable_by_key(|run| run.first_line);
    if !are_seconds_of_day(&runs, header)? {
        return Ok(false);
    }
    let get_midnight = |run: &DateRun| match &run.date {
        Date::Midnight(midnight) => Ok(*midnight as f64),
        _ => Err(header.problem(run.first_line, Field::Date, format_args!("the date {INVALID_DATE}"))),
    };
    let midnights = runs.iter().map(get_midnight).collect::<Result<Vec<_>>>()?;
    blocks.par_iter_mut().for_each(|block| {
        for (time, &line) in block.times.iter_mut().zip(&block.lines) {
            *time += midnights[runs.partition_point(|run| run.first_line <= line) - 1];
        }
    });
    Ok(true)
}

/// `runs` are in the order of the file.
fn are_seconds_of_day(runs: &[DateRun], header: &Header) -> Result<bool> {
    let mut ranges = BTreeMap::new();
    for run in runs {
        let range = ranges.entry(&run.date).or_insert_with(|| run.clone());
        range.min = range.min.min(run.min);
        range.max = range.max.max(run.max);
    }
    if ranges.len() < 2 || ranges.contains_key(&Date::Timestamp) {
        return Ok(false);
    }
    let mut days: Vec<_> = ranges.into_values().collect();
    if days.iter().any(|day| matches!(day.date, Date::Invalid(_))) {
        days.sort_unstable_by_key(|day| day.first_line);
    }
    let fit_in_day = days.iter().all(|day| day.min >= 0.0 && day.max <= MAX_DAY_SECONDS);
    let restart = days.array_windows().find(|[earlier, later]| later.min <= earlier.min || later.max <= earlier.max);
    let gap = days.array_windows().find(|[earlier, later]| (later.min - earlier.max).abs() > MAX_COUNTER_STEP);
    match (restart, gap, fit_in_day) {
        (Some(_), _, true) => Ok(true),
        (None, None, _) | (None, _, false) => Ok(false),
        (Some([_, day]), _, false) | (None, Some([_, day]), true) => {
            let cause = "the date changes, and the numeric times may or may not count from midnight; \
                write them as 12:00:00, or rename the date column to ignore it";
            Err(header.problem(day.first_line, Field::Date, cause))
        }
    }
}
