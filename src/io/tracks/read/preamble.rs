//! Finds the header among the first lines, and with it the delimiter.

use csv::ByteRecord;
use memchr::{memchr, memchr_iter};

use super::error::{Problem, Result};
use super::header::Header;
use super::quotes::STRAY_QUOTE;
use super::records::Records;
use super::warnings::{Warning, Warnings};
use crate::io::tracks::Angles;

/// How many rows may precede the header.
const MAX_TITLE_ROWS: usize = 1000;

/// How often the search restarts inside a multi-line record. Each restart may reread the whole buffer.
const MAX_RESTARTS: usize = 8;

/// Everything before the first row: titles, comments, the header and a row of units.
pub(super) struct Preamble {
    pub header: Header,
    pub byte_count: usize,
    pub warnings: Warnings,
}

impl Preamble {
    pub fn parse(text: &[u8], angles: Option<Angles>) -> Result<Self> {
        let candidates = b",;\t".iter().filter_map(|&delimiter| find_best_header(text, delimiter));
        let (mut header, header_end) = candidates
            .min_by_key(|(header, _)| (header.missing().len(), header.line))
            .ok_or_else(|| Problem::new(None, "it is empty, where a header such as time,id,x,y,z is needed"))?;
        let byte_count = header_end + header.take_units(&text[header_end..])?;
        header.resolve(angles)?;

        let mut warnings = Warnings::default();
        let lines = text[..byte_count].split(|&byte| byte == b'\n').zip(1..);
        for (_, line) in lines.filter(|(text, _)| header.resembles_row(text)) {
            if line > header.line {
                return Err(Problem::new(header.line, STRAY_QUOTE));
            }
            warnings.add(Warning::AboveHeader, line);
        }
        Ok(Self { header, byte_count, warnings })
    }
}

/// The first record that has all required columns, or else the first that has the most, and its end offset.
fn find_best_header(text: &[u8], delimiter: u8) -> Option<(Header, usize)> {
    let mut records = Records::new(text, delimiter, 1);
    let mut records_start = 0;
    let mut record = ByteRecord::new();
    let mut restart_count = 0;
    let mut best = None;
    let mut min_missing_count = usize::MAX;
    for _ in 0..=MAX_TITLE_ROWS {
        let previous_end = records_start + records.offset();
        let Some(last_line) = records.read(&mut record) else { break };
        let end = records_start + records.offset();
        let start = previous_end + text[previous_end..end].iter().take_while(|byte| b"\r\n".contains(byte)).count();
        let source = text[start..end].strip_suffix(b"\n").unwrap_or(&text[start..end]);
        let first_line = last_line - memchr_iter(b'\n', source).count() as u32;

        let header = Header::new(&record, delimiter, first_line);
        let missing_count = header.missing().len();
        if missing_count < min_missing_count {
            best = Some((header, end));
            min_missing_count = missing_count;
        }
        if missing_count == 0 {
            break;
        }
        // An unmatched quote in a title or a comment may have consumed the header.
        if let Some(line_length) = memchr(b'\n', source)
            && restart_count < MAX_RESTARTS
        {
            restart_count += 1;
            records_start = start + line_length + 1;
            records = Records::new(&text[records_start..], delimiter, first_line + 1);
        }
    }
    best
}
