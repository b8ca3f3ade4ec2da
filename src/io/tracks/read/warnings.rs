//! Counts the rows that were skipped, or that were read although they may be damaged.

use smallvec::SmallVec;

/// How many line numbers a message lists.
const MAX_LISTED_LINES: usize = 3;

#[derive(Clone, Copy)]
pub(super) enum Warning {
    AboveHeader,
    CommentedOut,
    MissingPosition,
    Truncated,
    Unterminated,
    TooFewCells,
    TooManyCells,
    HashPrefix,
    ColorAlpha,
}

impl Warning {
    const ALL: [Self; 9] = [
        Self::AboveHeader,
        Self::CommentedOut,
        Self::MissingPosition,
        Self::Truncated,
        Self::Unterminated,
        Self::TooFewCells,
        Self::TooManyCells,
        Self::HashPrefix,
        Self::ColorAlpha,
    ];

    fn skips_row(self) -> bool {
        matches!(self, Self::AboveHeader | Self::CommentedOut | Self::MissingPosition | Self::Truncated)
    }

    /// Continues "skipped 2 rows" or "read 2 rows".
    fn describe(self) -> &'static str {
        match self {
            Self::AboveHeader => "above the header",
            Self::CommentedOut => "commented out with `#`",
            Self::MissingPosition => "with a blank or NaN `x`, `y` or `z`",
            Self::Truncated => "truncated by the end of the file",
            Self::Unterminated => "with no line terminator, so its last value may be truncated",
            Self::TooFewCells => "with fewer cells than the header, taking the last columns as blank",
            Self::TooManyCells => "with more cells than the header, so an unquoted delimiter may have shifted columns",
            Self::HashPrefix => "starting with `#` as data; to comment a row out, put a space after the `#`",
            Self::ColorAlpha => "with a translucent `color` as opaque",
        }
    }
}

#[derive(Clone, Default)]
struct Counter {
    row_count: usize,
    first_lines: SmallVec<u32, MAX_LISTED_LINES>,
}

/// A counter for each [`Warning`].
#[derive(Clone, Default)]
pub(super) struct Warnings([Counter; Warning::ALL.len()]);

impl Warnings {
    /// `line` must not decrease between calls.
    #[cold]
    pub fn add(&mut self, warning: Warning, line: u32) {
        let counter = &mut self.0[warning as usize];
        counter.row_count += 1;
        if counter.first_lines.len() < MAX_LISTED_LINES {
            counter.first_lines.push(line);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        for (counter, other) in self.0.iter_mut().zip(&other.0) {
            counter.row_count += other.row_count;
            counter.first_lines.extend(other.first_lines.iter().copied());
            counter.first_lines.sort_unstable();
            counter.first_lines.truncate(MAX_LISTED_LINES);
        }
    }

    pub fn count_skipped_rows(&self) -> usize {
        let skipping = Warning::ALL.into_iter().filter(|warning| warning.skips_row());
        skipping.map(|warning| self.0[warning as usize].row_count).sum()
    }

    /// One message for each kind that occurred. `read_row_count` is the number of rows in the log.
    pub fn format_messages(&self, read_row_count: usize) -> Vec<String> {
        let mut messages = Vec::new();
        for (warning, Counter { row_count, first_lines }) in Warning::ALL.into_iter().zip(&self.0) {
            // A cell count that all rows share is the file's layout, not damage.
            let is_layout =
                matches!(warning, Warning::TooFewCells | Warning::TooManyCells) && *row_count == read_row_count;
            if *row_count == 0 || is_layout {
                continue;
            }
            let verb = if warning.skips_row() { "skipped" } else { "read" };
            let plural = if *row_count == 1 { "" } else { "s" };
            let lines = first_lines.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
            let ellipsis = if *row_count > first_lines.len() { ", ..." } else { "" };
            let description = warning.describe();
            messages.push(format!("{verb} {row_count} row{plural} {description} (line{plural} {lines}{ellipsis})"));
        }
        messages
    }
}
