//! Parses blocks of text into blocks of rows.

use std::f64::consts::TAU;
use std::sync::Arc;

use csv::ByteRecord;
use glam::{DVec3, Vec3, Vec4};

use super::blocks::{Text, UnterminatedRow};
use super::error::{Problem, Result};
use super::header::{CHANNELS, EULER, Header, POSITION, QUATERNION};
use super::log::{Block, NO_PARENT};
use super::numbers::{Marks, is_blank};
use super::records::Records;
use super::row::{HashPrefix, Row};
use super::times::TimeReader;
use super::titles::Field;
use super::warnings::{Warning, Warnings};

/// Far beyond any site, and far from the end of f32 even when multiplied.
const MAX_MAGNITUDE: f64 = 1e15;

/// An id, or the name of a parent, as one parser has met it.
pub(super) struct Name {
    pub text: Arc<str>,
    /// The rows that have it as their id.
    pub rows: usize,
    pub first_line: u32,
}

pub(super) struct Parsed {
    pub number: usize,
    /// Its parents are indices of the parser's names.
    pub block: Block,
    /// So are these.
    pub agents: Vec<u32>,
}

/// What one thread has parsed, and has learned of the whole file.
pub(super) struct Parser<'a> {
    header: &'a Header,
    pub parsed: Vec<Parsed>,
    pub names: Vec<Name>,
    name_indices: foldhash::HashMap<Box<[u8]>, u32>,
    /// The last row's id, and whether the one before had it too.
    last_agent: (u32, bool),
    pub times: TimeReader,
    pub marks: Marks,
    /// Of the rows that have fewer cells than the header.
    min_cell_count: usize,
    pub warnings: Warnings,
    /// Why the first row with no position has none. It becomes the error if no row has one.
    pub first_dropout: Option<Problem>,
    pub brightest: f32,
    pub problem: Option<Problem>,
}

impl<'a> Parser<'a> {
    pub fn new(header: &'a Header) -> Self {
        Self {
            header,
            parsed: Vec::new(),
            names: Vec::new(),
            name_indices: Default::default(),
            last_agent: (0, false),
            times: TimeReader::default(),
            marks: Marks::default(),
            min_cell_count: header.cell_count,
            warnings: Warnings::default(),
            first_dropout: None,
            brightest: 0.0,
            problem: None,
        }
    }

    pub fn parse(&mut self, text: &Text) -> Result<()> {
        self.times.start_block();
        let (header, mut record) = (self.header, ByteRecord::new());
        let has = |fields: &[Field]| fields.iter().any(|&field| header.column(field).is_some());
        let (has_quaternion, has_euler) = (has(&QUATERNION), has(&EULER));
        let (has_scale, has_parent, has_color) =
            (has(&[Field::Scale]), has(&[Field::Parent]), has(&[Field::Color, Field::Red]));
        let room = |has: bool| if has { text.lines.min(text.bytes.len() / 9) } else { 0 };
        let mut agents = Vec::with_capacity(room(true));
        let mut block = Block {
            lines: Vec::with_capacity(room(true)),
            times: Vec::with_capacity(room(true)),
            positions: Vec::with_capacity(room(true)),
            attitudes: Vec::with_capacity(room(has_quaternion || has_euler)),
            scales: Vec::with_capacity(room(has_scale)),
            colors: Vec::with_capacity(room(has_color)),
            parents: Vec::with_capacity(room(has_parent)),
        };

        let mut records = Records::new(&text.bytes, header.delimiter, text.first_line);
        while let Some(line) = records.read(&mut record) {
            let row = Row { header, record: &record, line };
            if let Some(prefix) = row.find_hash_prefix()
                && self.skip_comment(row, prefix)?
            {
                continue;
            }
            let time = match self.times.read(row, &mut self.marks) {
                Ok(time) => time,
                Err(_) if row.has_no_data() => continue,
                Err(problem) => return Err(problem),
            };
            let Some(position) = self.read_position(row)? else { continue };
            if record.len() != header.titles.len() {
                self.check_cell_count(row)?;
            }
            block.lines.push(line);
            block.times.push(time);
            block.positions.push(position);
            agents.push(self.agent(row)?);
            if has_quaternion || has_euler {
                block.attitudes.push(if has_quaternion { self.quaternion(row)? } else { self.angles(row)? });
            }
            if has_scale {
                block.scales.push(self.numbers(row, [Field::Scale])?[0]);
            }
            if has_color {
                block.colors.push(self.color(row)?);
            }
            if has_parent {
                block.parents.push(if row.cell(Field::Parent).is_empty() {
                    NO_PARENT
                } else {
                    self.name(row, Field::Parent)?
                });
            }
        }
        self.parsed.push(Parsed { number: text.number, block, agents });
        Ok(())
    }

    /// The fewest cells in any row so far, up to the header's count. `None` if there has been no row.
    pub fn get_min_cell_count(&self) -> Option<usize> {
        (!self.names.is_empty()).then_some(self.min_cell_count)
    }

    /// Parses a last row that has no line terminator, unless it is truncated: it ends inside quotes, or it has
    /// fewer cells than `min_cell_count`, that of all other rows, and a column that is read may be incomplete.
    pub fn parse_unterminated(&mut self, last_row: &UnterminatedRow, min_cell_count: Option<usize>) -> Result<()> {
        let header = self.header;
        let text = &last_row.text;
        let mut record = ByteRecord::new();
        let Some(line) = Records::new(&text.bytes, header.delimiter, text.first_line).read(&mut record) else {
            return Ok(());
        };
        let row = Row { header, record: &record, line };
        let is_comment = matches!(row.find_hash_prefix(), Some(HashPrefix::Comment | HashPrefix::CommentedRow));
        let last_index = record.len() - 1;
        let may_lack_values = (last_index..header.cell_count).any(|index| header.find_field(index).is_some());
        let is_short = min_cell_count.is_some_and(|count| record.len() < count);
        if may_lack_values && (is_short || last_row.has_open_quote) && !is_comment && !row.has_no_data() {
            self.warnings.add(Warning::Truncated, line);
            return Ok(());
        }
        self.parse(text)?;
        let was_read = !self.names.is_empty();
        if was_read && header.find_field(last_index).is_some() && !text.bytes.ends_with(b"\"") {
            self.warnings.add(Warning::Unterminated, line);
        }
        Ok(())
    }

    /// Returns whether the row is a comment.
    #[cold]
    fn skip_comment(&mut self, row: Row<'_>, prefix: HashPrefix) -> Result<bool> {
        match prefix {
            HashPrefix::Comment => row.check_comment()?,
            HashPrefix::CommentedRow => self.warnings.add(Warning::CommentedOut, row.line),
            HashPrefix::IgnoredCell => self.warnings.add(Warning::HashPrefix, row.line),
            HashPrefix::Value => {}
        }
        Ok(matches!(prefix, HashPrefix::Comment | HashPrefix::CommentedRow))
    }

    #[cold]
    fn check_cell_count(&mut self, row: Row<'_>) -> Result<()> {
        let cell_count = row.record.len();
        if cell_count > row.header.titles.len() {
            row.check_surplus()?;
            self.warnings.add(Warning::TooManyCells, row.line);
        } else if cell_count < row.header.cell_count {
            self.min_cell_count = self.min_cell_count.min(cell_count);
            self.warnings.add(Warning::TooFewCells, row.line);
        }
        Ok(())
    }

    /// `None` for a dropout: a row with a blank or NaN coordinate.
    #[inline(always)]
    fn read_position(&mut self, row: Row<'_>) -> Result<Option<DVec3>> {
        let mut read =
            || Ok(DVec3::new(self.number(row, Field::X)?, self.number(row, Field::Y)?, self.number(row, Field::Z)?));
        match read() {
            Ok(position) => Ok(Some(position)),
            Err(problem) => self.skip_dropout(row, problem).map(|()| None),
        }
    }

    /// Fails if a coordinate is neither a number nor blank.
    #[cold]
    fn skip_dropout(&mut self, row: Row<'_>, problem: Problem) -> Result<()> {
        row.check_surplus()?;
        for field in POSITION.into_iter().filter(|&field| !is_blank(row.cell(field))) {
            self.number(row, field)?;
        }
        self.warnings.add(Warning::MissingPosition, row.line);
        self.first_dropout.get_or_insert(problem);
        Ok(())
    }

    #[inline(always)]
    fn number(&mut self, row: Row<'_>, field: Field) -> Result<f64> {
        match row.parse_number(field, &mut self.marks) {
            Some(number) if number.abs() <= MAX_MAGNITUDE => Ok(number),
            Some(number) if !number.is_nan() => Err(row.refuse(field, "is too large")),
            _ => Err(row.refuse(field, "is not a number")),
        }
    }

    /// All are NaN if all are blank. A field with no column is 0.
    #[inline(always)]
    fn numbers<const N: usize>(&mut self, row: Row<'_>, fields: [Field; N]) -> Result<[f32; N]> {
        let mut numbers = [0.0; N];
        for (number, field) in numbers.iter_mut().zip(fields).filter(|&(_, field)| row.header.column(field).is_some()) {
            match row.parse_number(field, &mut self.marks).filter(|it| it.abs() <= MAX_MAGNITUDE) {
                Some(read) => *number = read as f32,
                None if fields.into_iter().all(|field| is_blank(row.cell(field))) => return Ok([f32::NAN; N]),
                None => _ = self.number(row, field)?,
            }
        }
        Ok(numbers)
    }

    /// Logs go agent by agent, or through all agents in one order, so the next id is mostly known.
    #[inline(always)]
    fn agent(&mut self, row: Row<'_>) -> Result<u32> {
        let (last, stayed) = self.last_agent;
        let guess = last + u32::from(!stayed);
        let is_right = self.names.get(guess as usize).is_some_and(|name| name.text.as_bytes() == row.cell(Field::Id));
        let agent = if is_right { guess } else { self.name(row, Field::Id)? };
        self.names[agent as usize].rows += 1;
        self.last_agent = (agent, agent == last);
        Ok(agent)
    }

    fn name(&mut self, row: Row<'_>, field: Field) -> Result<u32> {
        let cell = row.cell(field);
        if let Some(&name_index) = self.name_indices.get(cell) {
            return Ok(name_index);
        }
        let text = str::from_utf8(cell).ok().filter(|text| !text.is_empty());
        let text = text.ok_or_else(|| row.refuse(field, "is not UTF-8. Save the file as \"CSV UTF-8\""))?;
        self.name_indices.insert(cell.into(), self.names.len() as u32);
        self.names.push(Name { text: text.trim().into(), rows: 0, first_line: row.line });
        Ok(self.names.len() as u32 - 1)
    }

    #[inline(always)]
    fn quaternion(&mut self, row: Row<'_>) -> Result<Vec4> {
        let parts = Vec4::from(self.numbers(row, QUATERNION)?);
        if parts == Vec4::ZERO {
            Err(row.refuse(Field::Qw, "leaves the quaternion zero. For no turn, qw is 1"))
        } else {
            Ok(parts)
        }
    }

    #[inline(always)]
    fn angles(&mut self, row: Row<'_>) -> Result<Vec4> {
        let angles = self.numbers(row, EULER)?;
        for (field, _) in EULER.into_iter().zip(angles).filter(|(_, angle)| f64::from(angle.abs()) > TAU + 0.02) {
            if row.header.column(field).is_some_and(|column| column.unit.is_none()) {
                let fix = "Name the unit in the header, as in \"yaw (deg)\", or with --angles or Reader::angles";
                return Err(row.refuse(field, &format!("is more than a full turn in radians. {fix}")));
            }
        }
        Ok(Vec3::from(angles).extend(0.0))
    }

    /// From three columns it may be on a scale of 255, which only the whole file can tell.
    fn color(&mut self, row: Row<'_>) -> Result<Vec3> {
        if row.header.column(Field::Red).is_some() {
            let channels = self.numbers(row, CHANNELS)?;
            if let Some((field, _)) = CHANNELS.into_iter().zip(channels).find(|(_, it)| *it < 0.0 || *it > 255.0) {
                return Err(row.refuse(field, "is not from 0 to 255"));
            }
            self.brightest = channels.into_iter().fold(self.brightest, f32::max);
            return Ok(channels.into());
        }
        let cell = row.cell(Field::Color);
        // The parser takes hex digits without a `#`, so it would read the decimal 255 as #225555.
        let is_decimal = cell.len() != 6 && cell.iter().all(u8::is_ascii_digit);
        let text = str::from_utf8(cell).ok().filter(|_| !is_decimal);
        match text.and_then(|text| csscolorparser::parse(text.trim_start_matches("0x")).ok()) {
            Some(color) => {
                if color.a < 1.0 {
                    self.warnings.add(Warning::ColorAlpha, row.line);
                }
                Ok(Vec3::new(color.r, color.g, color.b).max(Vec3::ZERO).min(Vec3::ONE))
            }
            None if is_blank(cell) => Ok(Vec3::NAN),
            None => Err(row.refuse(Field::Color, "is not a colour such as #ff8800 or orange")),
        }
    }
}
