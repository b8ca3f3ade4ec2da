//! What the bracketed part of a column title declares besides its unit: a direction, a notation or a UTC offset.

use glam::DVec3;
use jiff::tz::Offset;

use super::iso8601;
use super::titles::{Field, Quantity};

/// Directions in east-north-up coordinates. Forward is +X, as for an agent at rest.
const DIRECTIONS: [(DVec3, &[&str]); 6] = [
    (DVec3::X, &["e", "east", "easting", "eastward", "forward"]),
    (DVec3::NEG_X, &["w", "west", "westing", "westward", "back", "backward"]),
    (DVec3::Y, &["n", "north", "northing", "northward", "left"]),
    (DVec3::NEG_Y, &["s", "south", "southing", "southward", "right"]),
    (DVec3::Z, &["u", "up", "upward", "agl", "msl", "amsl", "altitude", "height"]),
    (DVec3::NEG_Z, &["d", "down", "downward", "depth", "below"]),
];

/// The directions of `x`, `y` and `z` in each named coordinate system.
const SYSTEMS: [(&str, [DVec3; 3]); 6] = [
    ("enu", [DVec3::X, DVec3::Y, DVec3::Z]),
    ("flu", [DVec3::X, DVec3::Y, DVec3::Z]),
    ("frd", [DVec3::X, DVec3::NEG_Y, DVec3::NEG_Z]),
    ("ned", [DVec3::Y, DVec3::X, DVec3::NEG_Z]),
    ("neu", [DVec3::Y, DVec3::X, DVec3::Z]),
    ("nwu", [DVec3::Y, DVec3::NEG_X, DVec3::Z]),
];

/// How a time column says that its cells are written.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Notation {
    #[default]
    Unspecified,
    /// `hhmmss`: digits are a time of day.
    CompactClock,
    /// Any other date or clock pattern, which a plain number does not match.
    Pattern,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Annotation {
    /// Of a position column, in east-north-up coordinates.
    pub direction: Option<DVec3>,
    /// Whether an attitude column follows the aerospace convention: yaw clockwise from north, pitch nose up.
    pub is_aerospace: bool,
    pub notation: Notation,
    pub utc_offset: Option<Offset>,
}

impl Annotation {
    /// `text` is the lowercase title after its opening bracket, and `words` are its words without punctuation.
    pub fn parse(field: Field, text: &str, words: &[String]) -> Self {
        let has_any = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
        let mut annotation = Self::default();
        match field {
            Field::X | Field::Y | Field::Z => annotation.direction = parse_direction(field, words),
            Field::Time => {
                if words.iter().any(|word| word.starts_with("hhmmss")) {
                    annotation.notation = Notation::CompactClock;
                } else if words.iter().any(|word| word.starts_with("hh") || word.starts_with("yy")) {
                    annotation.notation = Notation::Pattern;
                }
                annotation.utc_offset = parse_utc_offset(text);
            }
            Field::Yaw => {
                let is_clockwise = has_any(&["cw", "clockwise"]) && !has_any(&["counter", "anti"]);
                let is_bearing = has_any(&["north", "compass", "bearing", "true", "magnetic", "ned", "frd"]);
                annotation.is_aerospace = is_clockwise || is_bearing;
            }
            Field::Pitch => annotation.is_aerospace = has_any(&["up", "ned", "frd"]),
            _ => annotation.is_aerospace = has_any(&["ned", "frd"]),
        }
        annotation
    }
}

/// Whether `word` is understood here, and so is not an unknown unit. A single letter may be a unit, as in `x (N)`.
pub(super) fn is_keyword(field: Field, word: &str) -> bool {
    match field.quantity() {
        Quantity::Length => word.len() > 1 && (find_direction(word).is_some() || find_system(word).is_some()),
        Quantity::Time => word.starts_with("hhmmss"),
        _ => false,
    }
}

fn find_direction(word: &str) -> Option<DVec3> {
    DIRECTIONS.iter().find(|(_, names)| names.contains(&word)).map(|&(direction, _)| direction)
}

fn find_system(word: &str) -> Option<[DVec3; 3]> {
    SYSTEMS.iter().find(|&&(name, _)| name == word).map(|&(_, directions)| directions)
}

fn parse_direction(field: Field, words: &[String]) -> Option<DVec3> {
    let axis = field as usize - Field::X as usize;
    if let Some(directions) = words.iter().find_map(|word| find_system(word)) {
        return Some(directions[axis]);
    }
    // In `UTM zone 32 north`, the word after the number is a hemisphere.
    let is_hemisphere = |index: usize| {
        index > 0 && words[index - 1].parse::<u8>().is_ok() && matches!(&*words[index], "n" | "s" | "north" | "south")
    };
    let indices = (0..words.len()).filter(|&index| !is_hemisphere(index));
    let directions: Vec<_> = indices.filter_map(|index| find_direction(&words[index])).collect();
    let sign = if words.iter().any(|word| word == "negative") { -1.0 } else { 1.0 };
    match directions[..] {
        // The whole system, as in `north-east-down`.
        [x, y, z] if x.cross(y).dot(z) != 0.0 => Some(directions[axis]),
        _ => directions.first().map(|&direction| direction * sign),
    }
}

/// Finds an offset such as `utc+1` or `gmt -05:30`.
fn parse_utc_offset(text: &str) -> Option<Offset> {
    let (_, suffix) = text.split_once("utc").or_else(|| text.split_once("gmt"))?;
    let offset = suffix.trim_start().split([' ', ',', ')', ']', '}']).next().filter(|offset| !offset.is_empty())?;
    iso8601::parse_time_zone(offset.as_bytes())?.to_fixed_offset().ok()
}
