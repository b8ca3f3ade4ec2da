//! Reads numbers with either decimal mark, and notices where a mark could as well group thousands.

use smallvec::SmallVec;

use super::error::Result;
use super::header::Header;
use super::titles::Field;

/// What programs write for a value that is not there.
pub(super) fn is_blank(cell: &[u8]) -> bool {
    ["", "-", "nan", "-nan", "na", "n/a", "#n/a", "null", "none"]
        .iter()
        .any(|word| word.as_bytes().eq_ignore_ascii_case(cell))
}

/// Whether a cell could hold a number, a time, or a program's placeholder for one. Quotes are ignored.
pub(super) fn resembles_value(cell: &[u8]) -> bool {
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || !byte.is_ascii() || b".,+-eE:TZ'\" ".contains(byte);
    match cell.trim_ascii() {
        [] => false,
        [b'#', ..] => true,
        cell => is_blank(cell) || (cell.iter().any(u8::is_ascii_digit) && cell.iter().all(is_numeric)),
    }
}

/// Two of the three cells suffice, so that a damaged row still counts as a row.
pub(super) fn resemble_position(cells: [&[u8]; 3]) -> bool {
    cells.into_iter().filter(|cell| resembles_value(cell)).count() >= 2
}

/// How a file has used the point, or the comma.
#[derive(Clone, Default)]
struct Usage {
    /// Whether it has stood where it could only be a decimal mark.
    is_decimal: bool,
    /// Whether it has stood where it could only group thousands.
    is_grouping: bool,
    /// A bit for each field that has had a number without it, while that mattered.
    bare_fields: u32,
    /// The first number such as `1,234`, with its line and field.
    doubt: Option<(u32, Field, String)>,
}

#[derive(Clone, Default)]
pub(super) struct Marks {
    point: Usage,
    comma: Usage,
}

impl Marks {
    /// `None` if it is no number at all. It may be infinite or NaN.
    #[inline(always)]
    pub fn read(&mut self, cell: &[u8], line: u32, field: Field) -> Option<f64> {
        match fast_float2::parse_partial(cell) {
            Ok((number, len)) if len == cell.len() => {
                if !self.point.is_decimal {
                    self.point.note(b'.', cell, line, field);
                }
                Some(number)
            }
            Ok((_, len)) if cell[len] == b',' && self.comma.is_decimal => {
                let mut plain = SmallVec::<u8, 32>::from(cell);
                plain[len] = b'.';
                fast_float2::parse(&plain).ok().or_else(|| self.read_dressed(cell, line, field))
            }
            _ => self.read_dressed(cell, line, field),
        }
    }

    /// With a decimal comma, thousands in groups, or a typographer's minus.
    #[cold]
    fn read_dressed(&mut self, cell: &[u8], line: u32, field: Field) -> Option<f64> {
        let text = str::from_utf8(cell).ok()?.trim().replace('\u{2212}', "-");
        let last = text.rfind(['.', ',']).map(|at| (at, text.as_bytes()[at]));
        let mark = last.filter(|&(at, mark)| !text.as_bytes()[..at].contains(&mark));
        let (whole, fraction) = mark.map_or((&*text, ""), |(at, _)| (&text[..at], &text[at + 1..]));
        let groups: Vec<_> = whole.split(['.', ',', ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}']).collect();
        let is_grouped = (1..=3).contains(&groups[0].trim_start_matches(['-', '+']).len())
            && groups[1..].iter().all(|it| it.len() == 3);
        if groups.len() > 1 && !is_grouped {
            return None;
        }
        let number = fast_float2::parse(groups.concat() + if mark.is_some() { "." } else { "" } + fraction).ok()?;
        self.point.is_grouping |= whole.contains('.');
        self.comma.is_grouping |= whole.contains(',');
        if let Some((_, mark)) = mark {
            if mark == b'.' { &mut self.point } else { &mut self.comma }.note(mark, text.as_bytes(), line, field);
        }
        Some(number)
    }

    pub fn merged(self, other: &Self) -> Self {
        let merge = |a: Usage, b: &Usage| Usage {
            is_decimal: a.is_decimal || b.is_decimal,
            is_grouping: a.is_grouping || b.is_grouping,
            bare_fields: a.bare_fields | b.bare_fields,
            doubt: a.doubt.into_iter().chain(b.doubt.clone()).min_by_key(|doubt| doubt.0),
        };
        Self { point: merge(self.point, &other.point), comma: merge(self.comma, &other.comma) }
    }

    /// A mark that has only ever stood before three digits is decimal where that is the custom:
    /// a point if there is no comma, and a comma if there is no point and semicolons part the cells.
    /// Between semicolons, though, `500` and `1.000` in one column may well be five hundred and a thousand.
    pub fn check(&self, header: &Header) -> Result<()> {
        let is_used = |usage: &Usage| usage.is_decimal || usage.doubt.is_some();
        let is_mixed = self.point.doubt.as_ref().is_some_and(|doubt| self.point.bare_fields >> doubt.1 as u32 & 1 == 1);
        let customs = [
            (&self.comma, header.delimiter == b';' && !is_used(&self.point)),
            (&self.point, !(is_used(&self.comma) || (header.delimiter == b';' && is_mixed))),
        ];
        let doubt = customs.into_iter().find_map(|(usage, is_custom)| {
            usage.doubt.as_ref().filter(|_| !usage.is_decimal && (usage.is_grouping || !is_custom))
        });
        doubt.map_or(Ok(()), |(line, field, text)| {
            let cause = format!("{text:?} could have decimals or thousands. Save the file with no thousands separator, and with decimal points");
            Err(header.problem(*line, *field, cause))
        })
    }
}

impl Usage {
    fn note(&mut self, mark: u8, number: &[u8], line: u32, field: Field) {
        let Some(at) = number.iter().position(|&byte| byte == mark) else {
            return self.bare_fields |= 1 << field as u32;
        };
        let (whole, fraction) = (number[..at].strip_prefix(b"-").unwrap_or(&number[..at]), &number[at + 1..]);
        let could_group = (1..=3).contains(&whole.len())
            && whole[0] != b'0'
            && fraction.len() == 3
            && fraction.iter().all(u8::is_ascii_digit);
        self.is_decimal |= !could_group;
        if could_group && self.doubt.is_none() {
            self.doubt = Some((line, field, String::from_utf8_lossy(number).into()));
        }
    }
}
