//! One row of cells, and what may be wrong with it as a whole.

use csv::ByteRecord;

use super::error::{Problem, Result};
use super::header::{Header, POSITION};
use super::numbers::{Marks, resemble_position, resembles_value};
use super::titles::Field;

/// With the header that says what its cells are.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub header: &'a Header,
    pub record: &'a ByteRecord,
    pub line: u32,
}

/// What a record that starts with `#` is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum HashPrefix {
    Comment,
    /// A comment that has the values of a row.
    CommentedRow,
    /// The `#` is part of an id, a colour or a spreadsheet's error value.
    Value,
    /// The `#` is taken as part of a cell in an ignored column.
    IgnoredCell,
}

impl<'a> Row<'a> {
    /// Empty if the file or the row lacks it.
    #[inline(always)]
    pub fn cell(self, field: Field) -> &'a [u8] {
        match self
            .header
            .column(field)
            .and_then(|column| self.record.get(column.index))
            .unwrap_or_default()
            .trim_ascii()
        {
            // The parser leaves the quotes on a cell that starts with a space.
            [b'"', inner @ .., b'"'] => inner,
            cell => cell,
        }
    }

    #[cold]
    pub fn refuse(self, field: Field, cause: &str) -> Problem {
        match self.cell(field) {
            [] => self.header.problem(self.line, field, "it is empty"),
            cell => self.header.problem(self.line, field, format_args!("{:?} {cause}", String::from_utf8_lossy(cell))),
        }
    }

    /// In seconds, metres or radians. It may be infinite or NaN.
    #[inline(always)]
    pub fn parse_number(self, field: Field, marks: &mut Marks) -> Option<f64> {
        let number = marks.read(self.cell(field), self.line, field)?;
        Some(self.header.column(field)?.unit.map_or(number, |unit| unit.apply(number)))
    }

    /// `None` unless the record starts with `#`.
    #[inline(always)]
    pub fn find_hash_prefix(self) -> Option<HashPrefix> {
        self.record[0].starts_with(b"#").then(|| self.classify_hash_prefix())
    }

    #[cold]
    fn classify_hash_prefix(self) -> HashPrefix {
        let first_field = self.header.find_field(0);
        let has_time = first_field != Some(Field::Time) && resembles_value(self.cell(Field::Time));
        if !has_time && !resemble_position(POSITION.map(|field| self.cell(field))) {
            return HashPrefix::Comment;
        }
        match (first_field, &self.record[0]) {
            (Some(Field::Id | Field::Parent | Field::Color), _) => HashPrefix::Value,
            (_, [_, b' ' | b'\t', ..]) => HashPrefix::CommentedRow,
            (_, [_, .., b'!' | b'?' | b'#'] | b"#N/A") => HashPrefix::Value,
            (Some(_), _) => HashPrefix::CommentedRow,
            (None, _) => HashPrefix::IgnoredCell,
        }
    }

    /// Whether the record is blank or repeats the header.
    #[cold]
    pub fn has_no_data(self) -> bool {
        self.record.iter().all(|cell| matches!(String::from_utf8_lossy(cell).trim(), "" | "-"))
            || self.header.is_repeated_by(self.record)
    }

    /// Rejects a comment that is a different header. NumPy writes headers as comments, and files get concatenated.
    #[cold]
    pub fn check_comment(self) -> Result<()> {
        let Self { header, record, line } = self;
        if record.len() == header.titles.len()
            && !header.is_repeated_by(record)
            && Header::new(record, header.delimiter, line).missing().is_empty()
        {
            let cause = format_args!("this comment is a header that differs from the one in line {}", header.line);
            return Err(Problem::new(line, cause));
        }
        Ok(())
    }

    /// Refuses text beyond the last column.
    #[cold]
    pub fn check_surplus(self) -> Result<()> {
        let Self { header, record, line } = self;
        let Some(index) = (header.titles.len()..record.len()).find(|&index| !record[index].trim_ascii().is_empty())
        else {
            return Ok(());
        };
        let hint = if header.delimiter == b',' {
            ". Between commas, a decimal comma needs quotes around its number"
        } else {
            ""
        };
        Err(header.at(
            line,
            index,
            format_args!("the row has {} cells, and the header {}{hint}", record.len(), header.titles.len()),
        ))
    }
}
