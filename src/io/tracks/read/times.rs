//! Reads each row's time, and determines what a log's times count from.

use super::annotations::Notation;
use super::dates::{self, Date, DateRun};
use super::error::Result;
use super::header::Header;
use super::iso8601::{self, ParsedTime};
use super::log::Block;
use super::numbers::Marks;
use super::row::Row;
use super::titles::Field;

/// No simulation runs for three years, and no log is from before 1973.
const MIN_UNIX_TIME: f64 = 1e8;

/// In seconds this is the year 5138, and in milliseconds 1973.
const MAX_UNIX_TIME: f64 = 1e11;

/// The ways to write a time, of which a file must use only one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    Number,
    Zoned,
    Local,
    Clock,
    ZonedClock,
}

const STYLE_NAMES: [&str; 5] = [
    "a number",
    "a date with a time zone",
    "a date with no time zone",
    "a time with no date",
    "a time with a UTC offset and no date",
];

/// What the time cells of some rows have shown about the whole file.
#[derive(Default)]
pub(super) struct TimeSummary {
    /// For each [`Style`], the first line that has it.
    first_lines: [Option<u32>; STYLE_NAMES.len()],
    /// Whether a number has had leading zeros, as `093000` has.
    has_zero_padding: bool,
    date_runs: Vec<DateRun>,
    /// The first line of each distinct time zone cell that could not be applied. Each parser keeps two at most.
    unapplied_zones: Vec<(u32, Box<[u8]>)>,
}

/// One thread's reader of times. Consecutive rows often share a time, so it caches the last.
#[derive(Default)]
pub(super) struct TimeReader {
    time_cell: Vec<u8>,
    date_cell: Vec<u8>,
    zone_cell: Vec<u8>,
    /// The value of these cells. `None` at the start of a block.
    seconds: Option<f64>,
    pub summary: TimeSummary,
}

impl TimeReader {
    /// Another thread may have read the preceding block, so a [`DateRun`] must not continue into this one.
    pub fn start_block(&mut self) {
        self.seconds = None;
    }

    #[inline(always)]
    pub fn read(&mut self, row: Row<'_>, marks: &mut Marks) -> Result<f64> {
        let cell = row.cell(Field::Time);
        let has_context = row.header.column(Field::Date).is_some() || row.header.column(Field::TimeZone).is_some();
        if let Some(seconds) = self.seconds
            && self.time_cell == cell
            && (!has_context || self.date_cell == row.cell(Field::Date) && self.zone_cell == row.cell(Field::TimeZone))
        {
            return Ok(seconds);
        }
        let may_be_number =
            !cell.contains(&b':') && row.header.get_annotation(Field::Time).notation == Notation::Unspecified;
        let number = if may_be_number { row.parse_number(Field::Time, marks) } else { None };
        let time = match number {
            Some(seconds) if seconds.is_finite() => {
                self.summary.has_zero_padding |= matches!(cell, [b'0', b'0'..=b'9', _, _, _, b'0'..=b'9', ..]);
                ParsedTime { seconds, style: Style::Number }
            }
            _ => iso8601::parse_time(row)?,
        };
        self.summary.first_lines[time.style as usize].get_or_insert(row.line);
        if has_context {
            self.record_context(row, &time);
        }
        cell.clone_into(&mut self.time_cell);
        self.seconds = Some(time.seconds);
        Ok(time.seconds)
    }

    /// Records the date and the time zone that `time` does not include.
    fn record_context(&mut self, row: Row<'_>, &ParsedTime { seconds, style }: &ParsedTime) {
        let date_cell = row.cell(Field::Date);
        let zone_cell = row.cell(Field::TimeZone);
        let needs_date = style == Style::Number && row.header.column(Field::Date).is_some();
        if needs_date {
            let runs = &mut self.summary.date_runs;
            let new_date = match runs.last().filter(|_| self.seconds.is_some()) {
                Some(_) if self.date_cell == date_cell => None,
                last_run => Some(Date::parse(row)).filter(|date| last_run.is_none_or(|run| run.date != *date)),
            };
            if let Some(date) = new_date {
                runs.push(DateRun { date, first_line: row.line, min: seconds, max: seconds });
            } else if let Some(run) = runs.last_mut() {
                run.min = run.min.min(seconds);
                run.max = run.max.max(seconds);
            }
        }
        let zones = &mut self.summary.unapplied_zones;
        let needs_zone = matches!(style, Style::Local | Style::Clock) || (needs_date && seconds < MIN_UNIX_TIME);
        if needs_zone && zones.len() < 2 && zones.iter().all(|(_, zone)| **zone != *zone_cell) {
            zones.push((row.line, zone_cell.into()));
        }
        date_cell.clone_into(&mut self.date_cell);
        zone_cell.clone_into(&mut self.zone_cell);
    }
}

/// What the times of a log count from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum TimeBase {
    /// Plain numbers, which are Unix times if they are large enough.
    Unspecified,
    Midnight,
    UnixEpoch,
}

impl TimeSummary {
    pub fn merge(&mut self, other: Self) {
        for (line, other_line) in self.first_lines.iter_mut().zip(other.first_lines) {
            *line = line.iter().copied().chain(other_line).min();
        }
        self.has_zero_padding |= other.has_zero_padding;
        self.date_runs.extend(other.date_runs);
        self.unapplied_zones.extend(other.unapplied_zones);
    }

    /// Checks that the times have one meaning, and adds their dates to those that are seconds of the day.
    pub fn resolve(mut self, blocks: &mut [Block], header: &Header) -> Result<TimeBase> {
        let styles = self.first_lines.into_iter().zip(STYLE_NAMES);
        let mut styles: Vec<_> = styles.filter_map(|(line, name)| Some((line?, name))).collect();
        styles.sort_unstable();
        if let [(first_line, first_style), (line, style), ..] = styles[..] {
            let cause = format_args!("it is {style}, but line {first_line} has {first_style}");
            return Err(header.problem(line, Field::Time, cause));
        }
        self.unapplied_zones.sort_unstable();
        if let Some((first_line, first_zone)) = self.unapplied_zones.first()
            && let Some((line, _)) = self.unapplied_zones.iter().find(|(_, zone)| zone != first_zone)
        {
            let cause = format_args!(
                "the time zone differs from that of line {first_line}, and cannot be applied; \
                write times as 2027-01-31T12:00:00, and time zones as +01:00 or Europe/Berlin"
            );
            return Err(header.problem(*line, Field::TimeZone, cause));
        }
        let find_line = |style: Style| self.first_lines[style as usize];
        let Some(line) = find_line(Style::Number) else {
            let has_dates = find_line(Style::Zoned).or(find_line(Style::Local)).is_some();
            return Ok(if has_dates { TimeBase::UnixEpoch } else { TimeBase::Midnight });
        };
        let has_unit = header.column(Field::Time).is_some_and(|column| column.unit.is_some());
        if !has_unit && resemble_compact_clock(blocks, self.has_zero_padding) {
            let cause = "the times could be seconds or hhmmss; title the column \"time (s)\" or \"time (hhmmss)\"";
            return Err(header.problem(line, Field::Time, cause));
        }
        let are_unix_times = self.date_runs.iter().all(|run| run.min >= MIN_UNIX_TIME);
        let has_dates = !are_unix_times && dates::add_midnights(blocks, self.date_runs, header)?;
        Ok(if has_dates { TimeBase::UnixEpoch } else { TimeBase::Unspecified })
    }
}

/// Whether all numbers are valid as `hhmmss`, and reading them so would change the intervals between rows.
fn resemble_compact_clock(blocks: &[Block], has_zero_padding: bool) -> bool {
    let times = || blocks.iter().flat_map(|block| &block.times).copied();
    let range = if has_zero_padding { 0.0..240_000.0 } else { 10_000.0..240_000.0 };
    if !times().all(|time| range.contains(&time) && time % 100.0 < 60.0 && time % 10_000.0 < 6000.0) {
        return false;
    }
    let mut minutes = times().map(|time| (time / 100.0).floor());
    let first_minute = minutes.next();
    // Five digits are also common as seconds of the day, so they count only if they run up to the end of a minute.
    minutes.any(|minute| Some(minute) != first_minute)
        && (has_zero_padding || times().any(|time| time >= 100_000.0 || time % 100.0 >= 55.0))
}

impl TimeBase {
    /// The time to count from, if not zero. `first` and `last` are the extreme times. An error names `line`.
    pub fn find_origin(self, [first, last]: [f64; 2], line: u32, header: &Header) -> Result<Option<f64>> {
        let reject = |cause: &str| Err(header.problem(line, Field::Time, cause));
        match self {
            Self::Midnight if last - first > 12.0 * 3600.0 => {
                reject("the times may run past midnight; add their dates, as in 2027-01-31")
            }
            Self::Unspecified if last.max(-first) > MAX_UNIX_TIME => {
                reject("the times are too large to be seconds; name their unit in the header, as in \"time [ms]\"")
            }
            Self::Unspecified if first < MIN_UNIX_TIME => Ok(None),
            _ => Ok(Some(first)),
        }
    }
}

/// An f64 holds a date to a quarter of a microsecond, so the result is rounded to whole microseconds.
#[inline]
pub(super) fn subtract_origin(time: f64, origin: f64) -> f64 {
    ((time - origin) * 1e6 + 0.5) as i64 as f64 / 1e6
}
