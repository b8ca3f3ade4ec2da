//! Cuts a stream of CSV into blocks of whole rows, so that threads can parse them apart.

use std::io::Read;

use memchr::memchr_iter;

use super::MAX_BYTES;
use super::error::{Problem, Result};
use super::header::Header;
use super::log::RowId;
use super::preamble::Preamble;
use super::quotes::{self, Quoting};
use crate::io::tracks::Angles;

/// A row takes at least nine bytes, so a block holds fewer than [`RowId::LIMIT`].
const BLOCK_BYTES: usize = 512 << 10;

pub(super) fn too_large() -> Problem {
    Problem::new(None, format_args!("it is larger than the limit of {} GiB", MAX_BYTES >> 30))
}

pub(super) struct Text {
    pub bytes: Vec<u8>,
    pub number: usize,
    pub first_line: u32,
    /// At least its number of rows.
    pub lines: usize,
}

/// A last row with no line terminator, which may be truncated.
pub(super) struct UnterminatedRow {
    pub text: Text,
    pub has_open_quote: bool,
}

pub(super) struct Blocks<R> {
    source: R,
    /// Read, and not yet handed out.
    rest: Vec<u8>,
    /// Whether lines end in a bare CR, as those of Excel's "CSV (Macintosh)" do.
    has_bare_returns: Option<bool>,
    line: u32,
    handed_out: usize,
    read: u64,
    is_finished: bool,
    /// Set once all blocks have been read.
    pub unterminated_row: Option<UnterminatedRow>,
}

impl<R: Read> Blocks<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            rest: Vec::new(),
            has_bare_returns: None,
            line: 1,
            handed_out: 0,
            read: 0,
            is_finished: false,
            unterminated_row: None,
        }
    }

    /// Reads up to the first row.
    pub fn read_preamble(&mut self, angles: Option<Angles>) -> Result<Preamble> {
        self.fill()?;
        let preamble = Preamble::parse(&self.rest, angles)?;
        if preamble.byte_count == BLOCK_BYTES {
            let cause = format_args!("the header does not end within the limit of {} KiB", BLOCK_BYTES >> 10);
            return Err(Problem::new(preamble.header.line, cause));
        }
        self.cut(preamble.byte_count);
        Ok(preamble)
    }

    fn fill(&mut self) -> Result<()> {
        let kept = self.rest.len();
        self.rest.reserve_exact(BLOCK_BYTES - kept);
        let read = (&mut self.source).take((BLOCK_BYTES - kept) as u64).read_to_end(&mut self.rest);
        self.read += read.map_err(Problem::from_io_error)? as u64;
        let fresh = &mut self.rest[kept..];
        if *self
            .has_bare_returns
            .get_or_insert_with(|| memchr_iter(b'\r', fresh).count() > 2 * memchr_iter(b'\n', fresh).count())
        {
            fresh.iter_mut().for_each(|byte| *byte = if *byte == b'\r' { b'\n' } else { *byte });
        }
        if self.read > MAX_BYTES || self.handed_out == RowId::LIMIT { Err(too_large()) } else { Ok(()) }
    }

    fn cut(&mut self, end: usize) -> Text {
        let rest = self.rest.split_off(end);
        let (bytes, first_line) = (std::mem::replace(&mut self.rest, rest), self.line);
        let breaks = memchr_iter(b'\n', &bytes).count();
        self.line = first_line.saturating_add(breaks as u32);
        Text { bytes, number: self.handed_out, first_line, lines: breaks + 1 }
    }

    /// `None` at the end of the file, and after an error.
    pub fn read_block(&mut self, header: &Header) -> Option<Result<Text>> {
        if self.is_finished {
            return None;
        }
        let block = self.try_read_block(header).transpose();
        self.is_finished = !matches!(block, Some(Ok(_)));
        block
    }

    fn try_read_block(&mut self, header: &Header) -> Result<Option<Text>> {
        self.fill()?;
        let (row_end, quoting) = quotes::find_last_row_end(&mut self.rest, header);
        if let Some(end) = row_end {
            let text = self.cut(end);
            self.handed_out += 1;
            return Ok(Some(text));
        }
        let is_last = self.rest.len() < BLOCK_BYTES;
        let cause = match quoting {
            Quoting::Closed | Quoting::OpenInLastLine if is_last => {
                let text = self.cut(self.rest.len());
                self.unterminated_row = Some(UnterminatedRow { text, has_open_quote: quoting != Quoting::Closed });
                return Ok(None);
            }
            Quoting::Closed => format!("the row is longer than the limit of {} KiB", BLOCK_BYTES >> 10),
            Quoting::Open | Quoting::OpenInLastLine if !is_last => {
                format!("a quote opens in this row and is not closed within {} KiB", BLOCK_BYTES >> 10)
            }
            _ => quotes::STRAY_QUOTE.into(),
        };
        Err(Problem::new(self.line, cause))
    }
}
