//! Maps the titles of a header to fields and units.

use std::fmt::Display;

use csv::ByteRecord;

use super::annotations::Annotation;
use super::error::{Problem, Result};
use super::numbers::resemble_position;
use super::records::Records;
use super::titles::{self, FIELDS, Field, Quantity, Title, Unit};
use crate::io::tracks::Angles;

const REQUIRED: [Field; 5] = [Field::Time, Field::Id, Field::X, Field::Y, Field::Z];
pub(super) const POSITION: [Field; 3] = [Field::X, Field::Y, Field::Z];
pub(super) const QUATERNION: [Field; 4] = [Field::Qx, Field::Qy, Field::Qz, Field::Qw];
pub(super) const EULER: [Field; 3] = [Field::Roll, Field::Pitch, Field::Yaw];
pub(super) const CHANNELS: [Field; 3] = [Field::Red, Field::Green, Field::Blue];

#[derive(Clone, Copy)]
pub(super) struct Column {
    pub index: usize,
    /// `None` if nobody has said.
    pub unit: Option<Unit>,
}

pub(super) struct Header {
    pub delimiter: u8,
    pub line: u32,
    pub titles: Vec<String>,
    /// The number of cells up to the last one that has a title.
    pub cell_count: usize,
    pub has_unitless_angles: bool,
    /// If the units have a row of their own, the titles without them, and that row.
    parts: Vec<Vec<String>>,
    /// By [`Field`].
    columns: [Option<Column>; FIELDS.len()],
    /// By [`Field`].
    annotations: [Annotation; FIELDS.len()],
}

fn name(field: Field) -> &'static str {
    FIELDS[field as usize].2[0]
}

fn words(record: &ByteRecord) -> Vec<String> {
    record.iter().map(|cell| String::from_utf8_lossy(cell).trim().into()).collect()
}

impl Header {
    /// It has no columns until [`Self::resolve`] is called.
    pub fn new(record: &ByteRecord, delimiter: u8, line: u32) -> Self {
        let titles = words(record);
        Self {
            delimiter,
            line,
            cell_count: titles.iter().rposition(|title| !title.is_empty()).map_or(0, |index| index + 1),
            titles,
            parts: Vec::new(),
            columns: Default::default(),
            annotations: Default::default(),
            has_unitless_angles: false,
        }
    }

    /// Loggers often put the units in a row of their own. If `text` starts with one, this adds them to the
    /// titles and returns the row's length.
    pub fn take_units(&mut self, text: &[u8]) -> Result<usize> {
        let (mut records, mut record) = (Records::new(text, self.delimiter, 1), ByteRecord::new());
        records.read(&mut record);
        let row = words(&record);
        let units = row.iter().map(|cell| cell.trim_matches([' ', '#', '(', ')', '[', ']', '-']).to_lowercase());
        let cells = self.titles.iter().zip(units).enumerate().filter(|(_, (_, unit))| !unit.is_empty());
        let cells: Vec<_> =
            cells.filter_map(|(index, (text, unit))| Some((index, titles::read(text)?, unit))).collect();
        if !cells.iter().any(|(_, Title { field, .. }, unit)| REQUIRED.contains(field) && field.unit(unit).is_some()) {
            return Ok(0);
        }
        self.parts = vec![self.titles.clone(), row];
        for (index, title, unit) in cells.into_iter().filter(|(_, it, _)| it.field.quantity() != Quantity::Other) {
            match title.unit {
                Ok(Some(own)) if title.field.unit(&unit) != Some(own) => {
                    return Err(self.at(self.line, index, format_args!("the row beneath gives its unit as {unit:?}")));
                }
                Ok(None) => self.titles[index] += &format!(" [{unit}]"),
                _ => {}
            }
        }
        Ok(records.offset())
    }

    pub fn missing(&self) -> Vec<&'static str> {
        let found: Vec<_> = self.titles.iter().filter_map(|title| titles::read(title)).collect();
        REQUIRED.into_iter().filter(|&field| !found.iter().any(|title| title.field == field)).map(name).collect()
    }

    fn check_required_columns(&self) -> Result<()> {
        let cause = match &self.missing()[..] {
            [] => return Ok(()),
            all if all.len() == REQUIRED.len() => {
                "there is no header such as time,id,x,y,z, delimited by commas, semicolons or tabs".into()
            }
            some => format!("the header has no column {}", some.join(" or ")),
        };
        Err(Problem::new(self.line, cause))
    }

    /// Assigns a column to each field.
    pub fn resolve(&mut self, angles: Option<Angles>) -> Result<()> {
        self.check_required_columns()?;
        let mut found: Vec<_> =
            self.titles.iter().enumerate().filter_map(|(index, it)| Some((index, titles::read(it)?))).collect();
        // `x [raw]` gives way to `x [m]`.
        let standing = |title: &Title| (title.field as usize, title.unit.is_err(), title.rank);
        found.sort_by_key(|(_, title)| standing(title));
        let has = |field: Field| found.iter().any(|(_, title)| title.field == field);
        let is_needless = |field: Field| {
            (EULER.contains(&field) && QUATERNION.into_iter().all(has))
                || (CHANNELS.contains(&field) && (has(Field::Color) || !CHANNELS.into_iter().all(has)))
        };
        for rivals in found.chunk_by(|a, b| a.1.field == b.1.field).filter(|rivals| !is_needless(rivals[0].1.field)) {
            let (index, ref title @ Title { field, ref unit, .. }) = rivals[0];
            if let Some((other, _)) = rivals.get(1).filter(|(_, other)| standing(other) == standing(title)) {
                return Err(self.at(self.line, *other, format_args!("column {} is {} too", index + 1, name(field))));
            }
            let unknown =
                |known: Vec<_>| self.at(self.line, index, format_args!("its unit is none of {}", known.join(", ")));
            self.columns[field as usize] = Some(Column { index, unit: unit.clone().map_err(unknown)? });
            self.annotations[field as usize] = title.annotation;
        }
        if let Some((some, none)) =
            QUATERNION.into_iter().find(|&it| has(it)).zip(QUATERNION.into_iter().find(|&it| !has(it)))
        {
            return Err(self.problem(self.line, some, format_args!("a quaternion also needs a column {}", name(none))));
        }
        for field in EULER {
            let Some(column) = &mut self.columns[field as usize] else { continue };
            self.has_unitless_angles |= column.unit.is_none();
            column.unit = column.unit.or(angles.map(|it| if it == Angles::Degrees { Unit::DEGREE } else { Unit::ONE }));
        }
        [POSITION, EULER].into_iter().try_for_each(|group| self.require_one_voice(group))
    }

    /// With `x,y,z [ft]` there is no telling whether the unit is meant for all three.
    fn require_one_voice(&self, group: [Field; 3]) -> Result<()> {
        let with = |test: fn(Option<Unit>) -> bool| {
            group.into_iter().find(|&it| self.column(it).is_some_and(|it| test(it.unit)))
        };
        match with(|unit| unit.is_none()).zip(with(|unit| unit.is_some_and(|unit| unit != Unit::ONE))) {
            Some((silent, other)) => Err(self.problem(
                self.line,
                silent,
                format_args!("it names no unit, though {} does. Name one for each", name(other)),
            )),
            None => Ok(()),
        }
    }

    #[inline]
    pub fn column(&self, field: Field) -> Option<Column> {
        self.columns[field as usize]
    }

    #[inline]
    pub fn get_annotation(&self, field: Field) -> &Annotation {
        &self.annotations[field as usize]
    }

    /// The field that is read from the column at `index`, if any.
    pub fn find_field(&self, index: usize) -> Option<Field> {
        FIELDS.iter().map(|entry| entry.0).find(|&field| self.column(field).is_some_and(|it| it.index == index))
    }

    /// Whether a line of text has a time and a position in their columns. Quoting is ignored, as it may be broken.
    pub fn resembles_row(&self, line: &[u8]) -> bool {
        let get_cell = |field: Field| {
            let cell = self.column(field).and_then(|it| line.split(|&byte| byte == self.delimiter).nth(it.index));
            cell.unwrap_or_default()
        };
        get_cell(Field::Time).iter().any(u8::is_ascii_digit) && resemble_position(POSITION.map(get_cell))
    }

    /// Whether a row says the same as the header, in these words or others.
    pub fn is_repeated_by(&self, record: &ByteRecord) -> bool {
        let same = |(own, other): (&String, &[u8])| titles::read(own) == titles::read(&String::from_utf8_lossy(other));
        (record.len() == self.titles.len() && self.titles.iter().zip(record).all(same))
            || self.parts.contains(&words(record))
    }

    /// Another column that could have been the id.
    pub fn second_id(&self) -> Option<&str> {
        let is_rival = |&(index, title): &(usize, &String)| {
            titles::read(title).is_some_and(|it| it.field == Field::Id)
                && self.column(Field::Id).is_some_and(|id| id.index != index)
        };
        self.titles.iter().enumerate().find(is_rival).map(|(_, title)| title.as_str())
    }

    pub fn ignored(&self) -> Vec<String> {
        self.titles
            .iter()
            .enumerate()
            .filter(|&(index, title)| self.find_field(index).is_none() && !title.is_empty())
            .map(|it| it.1.clone())
            .collect()
    }

    #[cold]
    pub fn problem(&self, line: u32, field: Field, cause: impl Display) -> Problem {
        self.at(line, self.column(field).map_or(0, |column| column.index), cause)
    }

    pub fn at(&self, line: u32, index: usize, cause: impl Display) -> Problem {
        let title = self.titles.get(index).map_or("", String::as_str);
        Problem { column: Some((index, title.into())), ..Problem::new(line, cause) }
    }
}
