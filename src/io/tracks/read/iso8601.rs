//! Parses a time that is not a plain number, together with its row's date and time zone.

use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::{DateTimeParser, Pieces};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::annotations::Notation;
use super::error::Result;
use super::row::Row;
use super::times::Style;
use super::titles::Field;

pub(super) const INVALID_DATE: &str = "is not an ISO 8601 date such as 2027-01-31";
const UNKNOWN_ZONE: &str = "has an unknown time zone; expected UTC, an offset such as +01:00, \
    or a name such as Europe/Berlin together with a date";

pub(super) struct ParsedTime {
    /// Since 1970, or since midnight if there is no date.
    pub seconds: f64,
    pub style: Style,
}

/// The time zone is the first that is given by the time cell, the date cell, the time zone cell or the title.
/// An unknown one in the time zone cell leaves the time local.
pub(super) fn parse_time(row: Row<'_>) -> Result<ParsedTime> {
    let annotation = row.header.get_annotation(Field::Time);
    let reject = |cause: &str| row.refuse(Field::Time, cause);
    let (text, zone_suffix) = split_zone_suffix(row.cell(Field::Time));
    let clock = add_placeholder_date(text, annotation.notation);
    let stamp = clock.as_deref().unwrap_or(text);
    // Eight digits would parse as a date.
    let Some(pieces) = Pieces::parse(stamp).ok().filter(|_| !stamp.iter().all(u8::is_ascii_digit)) else {
        return Err(reject(match annotation.notation {
            Notation::Unspecified => {
                "is neither a number nor an ISO 8601 time such as 2027-01-31T12:00:00Z or 12:00:00"
            }
            _ => "is not an ISO 8601 time such as 2027-01-31T12:00:00Z or 12:00:00, as the column title requires",
        }));
    };
    let time = pieces.time().unwrap_or_default();
    let convert = |datetime: DateTime, offset: Offset, style: Style| {
        let timestamp = offset.to_timestamp(datetime).map_err(|_| reject("is out of range"))?;
        let leap_second = f64::from(time.second() == 59 && has_second_60(stamp));
        Ok(ParsedTime { seconds: timestamp.as_duration().as_secs_f64() + leap_second, style })
    };
    let mut date = pieces.date();
    if let (Some(offset), None, None) = (pieces.to_numeric_offset(), &clock, zone_suffix) {
        return convert(date.to_datetime(time), offset, Style::Zoned);
    }
    let mut zone = get_time_zone(&pieces).map_err(|_| reject(UNKNOWN_ZONE))?;
    if let Some(suffix) = zone_suffix {
        zone = zone.or(Some(parse_time_zone(suffix).ok_or_else(|| reject(UNKNOWN_ZONE))?));
    }

    let has_date = clock.is_none() || !row.cell(Field::Date).is_empty();
    if clock.is_some() && has_date {
        let date_pieces = Pieces::parse(row.cell(Field::Date)).map_err(|_| row.refuse(Field::Date, INVALID_DATE))?;
        if date_pieces.time().is_some_and(|own| own != Time::midnight() && own.duration_until(time).as_secs() != 0) {
            return Err(row.refuse(Field::Date, "has a time of day that differs from the time column's"));
        }
        date = date_pieces.date();
        zone = zone.or(get_time_zone(&date_pieces).map_err(|_| row.refuse(Field::Date, UNKNOWN_ZONE))?);
    }

    // The offset of a named time zone depends on the date.
    let is_usable = |zone: &TimeZone| has_date || zone.to_fixed_offset().is_ok();
    if !zone.as_ref().is_none_or(is_usable) {
        return Err(reject(UNKNOWN_ZONE));
    }
    let zone = zone.or_else(|| find_default_zone(row).filter(is_usable));
    let style = match (has_date, zone.is_some()) {
        (true, true) => Style::Zoned,
        (true, false) => Style::Local,
        (false, true) => Style::ZonedClock,
        (false, false) => Style::Clock,
    };
    let datetime = date.to_datetime(time);
    match zone.map(|zone| zone.to_ambiguous_timestamp(datetime).offset()) {
        None => convert(datetime, Offset::UTC, style),
        Some(AmbiguousOffset::Unambiguous { offset }) => convert(datetime, offset, style),
        Some(_) => Err(reject("is skipped or repeated by a clock change in its time zone; add its UTC offset")),
    }
}

/// The time zone in the row's time zone cell, or else in the time column's title.
pub(super) fn find_default_zone(row: Row<'_>) -> Option<TimeZone> {
    parse_time_zone(row.cell(Field::TimeZone)).or(row
        .header
        .get_annotation(Field::Time)
        .utc_offset
        .map(TimeZone::fixed))
}

/// Parses `UTC`, `+01:00`, `GMT-5` or `Europe/Berlin`. Abbreviations such as `CST` have several meanings.
pub(super) fn parse_time_zone(text: &[u8]) -> Option<TimeZone> {
    let is_utc = |name: &[u8]| [&b"utc"[..], b"gmt", b"z"].iter().any(|utc| utc.eq_ignore_ascii_case(name));
    if is_utc(text) {
        return Some(TimeZone::UTC);
    }
    let parser = DateTimeParser::new();
    match text.split_at_checked(3).filter(|(prefix, _)| is_utc(prefix)).map_or(text, |(_, offset)| offset) {
        [sign @ (b'+' | b'-'), hours @ ..] if matches!(hours, [_] | [_, b':', ..]) => {
            parser.parse_time_zone([&[*sign, b'0'], hours].concat()).ok()
        }
        offset @ [b'+' | b'-', ..] => parser.parse_time_zone(offset).ok(),
        name if name.contains(&b'/') => parser.parse_time_zone(name).ok(),
        _ => None,
    }
}

/// An offset takes precedence over a bracketed name, since it alone determines the instant.
pub(super) fn get_time_zone(pieces: &Pieces<'_>) -> std::result::Result<Option<TimeZone>, jiff::Error> {
    pieces.to_numeric_offset().map_or_else(|| pieces.to_time_zone(), |offset| Ok(Some(TimeZone::fixed(offset))))
}

/// Splits off a last word that does not start with a digit, as in `12:00:00 UTC`.
fn split_zone_suffix(cell: &[u8]) -> (&[u8], Option<&[u8]>) {
    match cell.iter().rposition(|&byte| byte == b' ').map(|index| (&cell[..index], &cell[index + 1..])) {
        Some((time, suffix)) if !suffix.first().is_some_and(u8::is_ascii_digit) => (time, Some(suffix)),
        _ => (cell, None),
    }
}

/// Puts a time of day on 1970-01-01, because jiff returns an offset only together with a date.
/// `None` if `text` is no time of day. With one colon it could be hours and minutes, or minutes and seconds.
fn add_placeholder_date(text: &[u8], notation: Notation) -> Option<Vec<u8>> {
    let digit_count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let padded_count = match (digit_count, &text[digit_count..]) {
        (1 | 2, [b':', _, _, b':', ..]) => 2,
        (1..=6, [] | [b'.' | b',', ..]) if notation == Notation::CompactClock => 6,
        (6, suffix) if suffix.iter().any(|byte| b"Zz+-".contains(byte)) => 6,
        _ => return None,
    };
    Some([b"1970-01-01T", &b"000000"[digit_count..padded_count], text].concat())
}

/// jiff clamps second 60 to 59, which would sort the row a second too early.
fn has_second_60(stamp: &[u8]) -> bool {
    let clock = stamp.iter().skip_while(|byte| !b"Tt ".contains(byte));
    clock.filter(|byte| byte.is_ascii_digit()).nth(4) == Some(&b'6')
}
