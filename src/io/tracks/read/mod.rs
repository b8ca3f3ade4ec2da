//! From a file to a [`Log`]: one thread at a time cuts off a block of text, and each parses its own.

mod annotations;
mod blocks;
mod checks;
mod coordinates;
mod dates;
mod header;
mod index;
mod iso8601;
mod numbers;
mod parents;
mod parser;
mod preamble;
mod quotes;
mod records;
mod row;
mod times;
mod titles;
mod warnings;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;

use super::error::{Problem, Result};
use super::{Log, MAX_BYTES, Reader, error, log};
use blocks::Blocks;
use coordinates::CoordinateSystem;
use parser::Parser;
use preamble::Preamble;

pub(super) fn read_file(path: &Path, settings: Reader, mut progress: impl FnMut(f32) + Send) -> Result<Log> {
    let mut file = File::open(path).map_err(Problem::from_io_error)?;
    let size = file.metadata().map_err(Problem::from_io_error)?.len();
    if size > MAX_BYTES {
        return Err(blocks::too_large());
    }
    let log = read_stream(&mut file, settings, &mut |byte_count| progress((byte_count as f32 / size as f32).min(1.0)))?;
    progress(1.0);
    Ok(log)
}

/// `progress` receives the number of bytes that have been read.
pub(super) fn read_stream(
    reader: &mut (dyn Read + Send),
    settings: Reader,
    progress: &mut (dyn FnMut(usize) + Send),
) -> Result<Log> {
    let mut blocks =
        Blocks::new(encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader));
    let Preamble { header, warnings, .. } = blocks.read_preamble(settings.angles)?;
    let coordinate_system = CoordinateSystem::from_header(&header, settings.up)?;

    let failed = AtomicBool::new(false);
    let mut read = 0;
    let texts = std::iter::from_fn(|| blocks.read_block(&header))
        .take_while(|_| !failed.load(Ordering::Relaxed))
        .inspect(|text| {
            read += text.as_ref().map_or(0, |text| text.bytes.len());
            progress(read);
        });
    let mut parsers: Vec<_> = texts
        .par_bridge()
        .fold(
            || Parser::new(&header),
            |mut parser, text| {
                if let Err(problem) = text.and_then(|text| parser.parse(&text)) {
                    failed.store(true, Ordering::Relaxed);
                    parser.problem.get_or_insert(problem);
                }
                parser
            },
        )
        .collect();
    // Blocks are handed out in order, so all before a faulty one have been parsed.
    if let Some(problem) =
        parsers.iter().filter_map(|parser| parser.problem.as_ref()).min_by_key(|problem| problem.line)
    {
        return Err(problem.clone());
    }
    if let Some(unterminated) = blocks.unterminated_row {
        let mut parser = Parser::new(&header);
        parser.parse_unterminated(&unterminated, parsers.iter().filter_map(Parser::get_min_cell_count).min())?;
        parsers.push(parser);
    }
    let log = index::assemble(parsers, &header, coordinate_system, warnings)?;
    parents::check(&log, &header)?;
    Ok(log)
}
