//! Splits text into rows of cells, and counts its lines.

use csv::ByteRecord;

/// The rows of some text, each with the line on which it ends.
pub(super) struct Records<'a> {
    reader: csv::Reader<&'a [u8]>,
    text: &'a [u8],
    first_line: u32,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], delimiter: u8, first_line: u32) -> Self {
        let reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text);
        Self { reader, text, first_line }
    }

    #[inline]
    pub fn read(&mut self, record: &mut ByteRecord) -> Option<u32> {
        // Only reading can fail, which memory does not.
        self.reader.read_byte_record(record).unwrap_or(false).then(|| {
            let is_past = self.text[..self.offset()].ends_with(b"\n");
            self.first_line.saturating_add(self.reader.position().line() as u32 - 1 - u32::from(is_past))
        })
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.reader.position().byte() as usize
    }
}
