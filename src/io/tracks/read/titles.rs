//! What the title of a column says: which field it is, and in which unit.

use std::f64::consts::PI;

use super::annotations::{self, Annotation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Time,
    Id,
    X,
    Y,
    Z,
    Qx,
    Qy,
    Qz,
    Qw,
    Roll,
    Pitch,
    Yaw,
    Parent,
    Scale,
    Color,
    Red,
    Green,
    Blue,
    Date,
    TimeZone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Quantity {
    Time,
    Length,
    Angle,
    Ratio,
    Other,
}

/// Each field's names, without case or punctuation. Of several columns, the one with the earliest name counts.
pub(super) const FIELDS: [(Field, Quantity, &[&str]); 20] = [
    (Field::Time, Quantity::Time, &["time", "timestamp", "datetime", "t"]),
    (
        Field::Id,
        Quantity::Other,
        &["id", "agentid", "droneid", "vehicleid", "trackid", "agent", "drone", "vehicle", "name"],
    ),
    (Field::X, Quantity::Length, &["x", "posx", "positionx"]),
    (Field::Y, Quantity::Length, &["y", "posy", "positiony"]),
    (Field::Z, Quantity::Length, &["z", "posz", "positionz"]),
    (Field::Qx, Quantity::Other, &["qx", "quatx"]),
    (Field::Qy, Quantity::Other, &["qy", "quaty"]),
    (Field::Qz, Quantity::Other, &["qz", "quatz"]),
    (Field::Qw, Quantity::Other, &["qw", "quatw"]),
    (Field::Roll, Quantity::Angle, &["roll"]),
    (Field::Pitch, Quantity::Angle, &["pitch"]),
    (Field::Yaw, Quantity::Angle, &["yaw"]),
    (Field::Parent, Quantity::Other, &["parent", "parentid"]),
    (Field::Scale, Quantity::Ratio, &["scale"]),
    (Field::Color, Quantity::Other, &["color", "colour"]),
    (Field::Red, Quantity::Other, &["red", "r"]),
    (Field::Green, Quantity::Other, &["green", "g"]),
    (Field::Blue, Quantity::Other, &["blue", "b"]),
    (Field::Date, Quantity::Other, &["date"]),
    (Field::TimeZone, Quantity::Other, &["timezone", "tz", "utcoffset", "tzoffset"]),
];

/// So many of it make so many seconds, metres or radians. Dividing, unlike multiplying by the
/// inverse, takes 300 ms to the very number that is written 0.3.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Unit {
    count: f64,
    worth: f64,
}

impl Unit {
    pub const ONE: Self = Self::new(1.0, 1.0);
    pub const DEGREE: Self = Self::new(180.0, PI);

    const fn new(count: f64, worth: f64) -> Self {
        Self { count, worth }
    }

    #[inline]
    pub fn apply(self, number: f64) -> f64 {
        number * self.worth / self.count
    }
}

/// The replacement character is what is left of a µ or a ° that was not saved as UTF-8.
const UNITS: [(Quantity, Unit, &[&str]); 15] = [
    (Quantity::Time, Unit::ONE, &["s", "sec", "secs", "second", "seconds"]),
    (Quantity::Time, Unit::new(1e3, 1.0), &["ms", "msec", "millis", "milliseconds"]),
    (Quantity::Time, Unit::new(1e6, 1.0), &["us", "\u{b5}s", "\u{3bc}s", "\u{fffd}s", "usec", "microseconds"]),
    (Quantity::Time, Unit::new(1e9, 1.0), &["ns", "nsec", "nanoseconds"]),
    (Quantity::Time, Unit::new(1.0, 60.0), &["min", "minutes"]),
    (Quantity::Time, Unit::new(1.0, 3600.0), &["h", "hours"]),
    (Quantity::Length, Unit::ONE, &["m", "metre", "metres", "meter", "meters"]),
    (Quantity::Length, Unit::new(1e2, 1.0), &["cm"]),
    (Quantity::Length, Unit::new(1e3, 1.0), &["mm"]),
    (Quantity::Length, Unit::new(1.0, 1e3), &["km"]),
    (Quantity::Length, Unit::new(1e4, 3048.0), &["ft", "feet"]),
    (Quantity::Angle, Unit::ONE, &["rad", "radian", "radians"]),
    (Quantity::Angle, Unit::DEGREE, &["deg", "degree", "degrees", "°", "º", "\u{fffd}"]),
    (Quantity::Ratio, Unit::ONE, &["1"]),
    (Quantity::Ratio, Unit::new(100.0, 1.0), &["%"]),
];

/// Words in brackets that are not units. [`Annotation`] interprets those that have an effect.
const REMARKS: [&str; 16] = [
    "utc", "gmt", "local", "iso", "iso8601", "unix", "epoch", "hh", "east", "north", "up", "utm", "zone", "time",
    "since", "enu",
];

#[derive(PartialEq)]
pub(super) struct Title {
    pub field: Field,
    /// The index of its name among the field's.
    pub rank: usize,
    /// `Err` has the units that it could have named.
    pub unit: Result<Option<Unit>, Vec<&'static str>>,
    pub annotation: Annotation,
}

impl Field {
    pub fn quantity(self) -> Quantity {
        FIELDS[self as usize].1
    }

    /// The unit of this field that `word` names.
    pub fn unit(self, word: &str) -> Option<Unit> {
        let is_percentage = word == "%" && matches!(self, Self::Red | Self::Green | Self::Blue);
        let quantity = if is_percentage { Quantity::Ratio } else { self.quantity() };
        UNITS.iter().find(|entry| entry.0 == quantity && entry.2.contains(&word)).map(|entry| entry.1)
    }
}

/// Reads `Time [ms]`, `yaw (deg)`, `pos_x_m` or `x / km`.
pub(super) fn read(title: &str) -> Option<Title> {
    let title = title.to_lowercase();
    let bare =
        |text: &str| text.chars().filter(|it| it.is_alphanumeric() || "°%\u{fffd}".contains(*it)).collect::<String>();
    if let Some((name, unit)) = title.split_once(['(', '[', '{']) {
        // `yaw (deg/s)` is another column.
        let words: Vec<_> = Some(unit)
            .filter(|unit| !unit.contains('/'))?
            .split([' ', ',', ';', ':', '=', '_', '(', '[', '+', '-'])
            .map(bare)
            .collect();
        let field = named(&bare(name), "")?.field;
        let is_known = |word: &String| REMARKS.contains(&word.as_str()) || annotations::is_keyword(field, word);
        let is_time = field == Field::Time;
        let is_format =
            |word: &String| is_time && word.chars().all(|it| "ymdhstzf".contains(it) || it.is_ascii_digit());
        // Any other word may be the unit, as in `x (deg east)`.
        let is_harmless = |word| is_known(word) || is_format(word) || !word.starts_with(char::is_alphabetic);
        let is_remark = words.iter().any(is_known) && words.iter().all(is_harmless);
        let stated =
            words.iter().filter_map(|word| named(&bare(name), word)).find(|title| matches!(title.unit, Ok(Some(_))));
        // `time (100 ns)` and `x (0.1 m)` name a multiple of the unit.
        let has_factor = stated.is_some() && ["00", "01", "10", "1e"].iter().any(|it| words[0].starts_with(it));
        let stated = stated.filter(|_| !has_factor);
        let title = stated.or_else(|| named(&bare(name), &bare(if is_remark && !has_factor { "" } else { unit })))?;
        return Some(Title { annotation: Annotation::parse(field, unit, &words), ..title });
    }
    named(&bare(&title), "").or_else(|| {
        let (name, unit) = title.trim().split_at(title.trim().rfind([' ', '_', '/', '.', '-', '°', '\u{fffd}'])?);
        // `x_speed` is another column, and not `x` in a unit that is not known.
        named(&bare(name), &bare(unit)).filter(|title| matches!(title.unit, Ok(Some(_))))
    })
}

fn named(name: &str, unit: &str) -> Option<Title> {
    let rank = |names: &[&str]| names.iter().position(|&other| other == name);
    let (field, quantity, rank) =
        FIELDS.iter().find_map(|&(field, quantity, names)| Some((field, quantity, rank(names)?)))?;
    let unit = match field.unit(unit) {
        Some(unit) => Ok(Some(unit)),
        None if unit.is_empty() || quantity == Quantity::Other => Ok(None),
        None => Err(UNITS.iter().filter(|entry| entry.0 == quantity).map(|entry| entry.2[0]).collect()),
    };
    Some(Title { field, rank, unit, annotation: Annotation::default() })
}
