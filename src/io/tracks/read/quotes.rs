//! Finds the last row boundary in a buffer, and the stray quotes that would merge several rows into one cell.
//!
//! The `csv` crate accepts any quoting without an error, so a stray quote has to be found before it parses.

use memchr::{memchr, memchr2, memrchr2};

use super::header::Header;

pub(super) const STRAY_QUOTE: &str =
    "a quote opens in this row and would merge the following rows into one cell; close or remove it";

/// The state of the quoting where a scan stopped.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Closed,
    /// A quote opens in the last line of the buffer.
    OpenInLastLine,
    /// A quote opens in an earlier line.
    Open,
    /// A quote is closed only by an unrelated quote in a later line.
    Stray,
}

/// Returns the offset after the last line break outside quotes, and the quoting of the row that starts there.
///
/// `text` must start at a row boundary. An unmatched quote in a comment is overwritten with an apostrophe.
pub(super) fn find_last_row_end(text: &mut [u8], header: &Header) -> (Option<usize>, Quoting) {
    let mut row_end = None;
    let mut offset = 0;
    loop {
        // Where every cell is quoted, the searches would cost more than the cells.
        let open = if text[offset..].starts_with(&[header.delimiter, b'"']) {
            offset + 1
        } else {
            let quote = memchr(b'"', &text[offset..]).map(|index| offset + index);
            if let Some(index) = memrchr2(b'\n', b'\r', &text[offset..quote.unwrap_or(text.len())]) {
                row_end = Some(offset + index + 1);
            }
            let Some(open) = quote else { return (row_end, Quoting::Closed) };
            open
        };
        offset = open + 1;
        // As in the `csv` crate, a quote opens only at the start of a cell.
        if open > 0 && !is_cell_boundary(text[open - 1], header) {
            continue;
        }
        let (close, first_break) = find_closing_quote(text, offset);
        if let Some(line_end) = first_break {
            let line = &text[row_end.unwrap_or(0)..line_end];
            if line.starts_with(b"#") && !header.resembles_row(line) {
                text[open] = b'\'';
                continue;
            }
        }
        match (close, first_break) {
            (None, None) => return (row_end, Quoting::OpenInLastLine),
            (None, Some(_)) => return (row_end, Quoting::Open),
            (Some(close), Some(_)) if is_stray(text, open, close, header) => return (row_end, Quoting::Stray),
            (Some(close), _) => offset = close + 1,
        }
    }
}

fn is_cell_boundary(byte: u8, header: &Header) -> bool {
    [header.delimiter, b'\n', b'\r'].contains(&byte)
}

/// Returns the offsets of the first unescaped quote from `offset` on, and of the first line break before it.
fn find_closing_quote(text: &[u8], mut offset: usize) -> (Option<usize>, Option<usize>) {
    let mut first_break = None;
    loop {
        match text[offset..] {
            [] => return (None, first_break),
            [b'"', b'"', ..] => offset += 1,
            [b'"', ..] => return (Some(offset), first_break),
            [b'\n' | b'\r', ..] => first_break = first_break.or(Some(offset)),
            _ => {}
        }
        offset += 1;
    }
}

/// A valid multi-line cell ends at its closing quote, and at most one of its lines holds the values of a row.
#[cold]
fn is_stray(text: &[u8], open: usize, close: usize, header: &Header) -> bool {
    let next_byte = text[close + 1..].iter().find(|&&byte| byte != b' ');
    if next_byte.is_some_and(|&byte| !is_cell_boundary(byte, header)) {
        return true;
    }
    let start = memrchr2(b'\n', b'\r', &text[..open]).map_or(0, |index| index + 1);
    let end = memchr2(b'\n', b'\r', &text[close..]).map_or(text.len(), |index| close + index);
    text[start..end].split(|byte| b"\n\r".contains(byte)).filter(|line| header.resembles_row(line)).count() > 1
}
