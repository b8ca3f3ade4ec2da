//! Finds the JSON in a file, and the binary chunk if it is a GLB.

use std::ops::Range;
use std::sync::Arc;

use super::budget::Budget;
use super::codes;
use super::error::{ErrorKind, Result, invalid};
use super::schema::{Asset, Document, Header, MAX_OBJECT_BYTES};
use super::source::SharedBytes;

/// The most that a `serde_json::Value` takes for a bracket, a comma or a colon. Nested lists reach it.
const VALUE_BYTES: u64 = 192;

pub(super) struct Container {
    pub document: Document,
    pub json: SharedBytes,
    pub binary: Option<SharedBytes>,
    pub extra_chunks: SharedBytes,
}

/// The ranges of a file's parts.
#[derive(Default)]
struct Chunks {
    json: Range<usize>,
    binary: Option<Range<usize>>,
    extra: Range<usize>,
}

pub(super) fn parse(file: Vec<u8>, budget: &Budget) -> Result<Container> {
    let chunks =
        if file.starts_with(b"glTF") { split_glb(&file)? } else { Chunks { json: 0..file.len(), ..Chunks::default() } };
    let file = Arc::new(file);
    let share = |range| SharedBytes { file: Arc::clone(&file), range };
    let json = &file[chunks.json.clone()];
    let json = str::from_utf8(json)
        .map_err(|error| invalid("this is neither a GLB file nor glTF in UTF-8").with_source(error))?;
    // Editors add a byte-order mark, and some exporters pad the chunk with zeros.
    let json = json.trim_start_matches('\u{feff}').trim_end_matches('\0');
    Ok(Container {
        document: parse_document(json, budget)?,
        json: share(file.subslice_range(json.as_bytes()).map_or_default(Into::into)),
        binary: chunks.binary.map(share),
        extra_chunks: share(chunks.extra),
    })
}

fn parse_document(json: &str, budget: &Budget) -> Result<Document> {
    let not_gltf = |error| invalid("this is not valid glTF").with_source(error);

    budget.check_scratch([parsed_size(json)])?;
    let mut parsed = serde_json::from_str::<Document>(json);
    // Of two members with one name the later counts, as it does in a `Value`.
    if parsed.as_ref().is_err_and(|error| error.to_string().starts_with("duplicate field")) {
        let token_count = json.bytes().filter(|byte| b"[]{},:".contains(byte)).count();
        budget.check_scratch([token_count as u64 * VALUE_BYTES + 2 * json.len() as u64])?;
        parsed = serde_json::from_str(&serde_json::from_str::<serde_json::Value>(json).map_err(not_gltf)?.to_string());
    }
    match parsed {
        Ok(document) => {
            let asset = document.asset.as_ref().ok_or_else(|| invalid("this is not valid glTF: it has no `asset`"))?;
            check_support(asset, &document.extensions_required)?;
            Ok(document)
        }
        Err(error) => {
            let header: Header = serde_json::from_str(json).map_err(not_gltf)?;
            check_support(&header.asset, &header.extensions_required).and(Err(not_gltf(error)))
        }
    }
}

/// No less than a [`Document`] takes: lists may be half empty, and each string is an allocation.
fn parsed_size(json: &str) -> u64 {
    const UNIT: usize = 16;
    let units = |&byte: &u8| {
        u16::from(byte == b'{') * (2 * MAX_OBJECT_BYTES / UNIT) as u16
            + u16::from(byte == b'"') * 2
            + u16::from(byte == b',')
    };
    // Narrow sums let the compiler use SIMD.
    let units: u64 = json.as_bytes().chunks(1024).map(|chunk| u64::from(chunk.iter().map(units).sum::<u16>())).sum();
    units * UNIT as u64 + 2 * json.len() as u64
}

fn check_support(Asset { version, min_version, .. }: &Asset, required: &[String]) -> Result<()> {
    if !version.starts_with("2.") {
        return Err(unsupported_version(format_args!("{version:?}")));
    }
    if let Some(least) = min_version.as_ref().filter(|&least| least != "2.0" && !least.starts_with("1.")) {
        return Err(ErrorKind::Unsupported.because(format_args!("it needs glTF {least:?}, and phalanx reads 2.0")));
    }
    let unknown: Vec<_> = codes::unknown(required).map(|it| format!("{it:?}")).collect();
    match unknown.len() {
        0 => Ok(()),
        _ => {
            Err(ErrorKind::Unsupported
                .because(format_args!("it requires {}, which phalanx lacks", unknown.join(" and "))))
        }
    }
}

fn unsupported_version(version: impl std::fmt::Display) -> super::error::Problem {
    ErrorKind::Unsupported.because(format_args!("its version is {version}, and only glTF 2 is supported"))
}

fn split_glb(file: &[u8]) -> Result<Chunks> {
    let cut_short = || invalid(format_args!("the GLB file is cut short, at {} bytes", file.len()));
    let word = |at: usize| file.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or_else(cut_short);
    let number = |at: usize| word(at).map(|bytes| u32::from_le_bytes(bytes) as usize);
    let chunk = |at: usize| {
        let end = (at + 8).checked_add(number(at)?).filter(|&end| end <= file.len()).ok_or_else(cut_short)?;
        Result::Ok((word(at + 4)?, at + 8..end))
    };

    let (version, length) = (number(4)?, number(8)?);
    if version != 2 {
        return Err(unsupported_version(version));
    }
    let (kind, json) = chunk(12)?;
    if kind != *b"JSON" {
        return Err(invalid("the first chunk of the GLB file is not JSON"));
    }
    let second = (json.end < length).then(|| chunk(json.end)).transpose()?;
    let binary = second.filter(|(kind, _)| kind == b"BIN\0").map(|(_, range)| range);
    let start = binary.as_ref().unwrap_or(&json).end;
    let mut end = start;
    while let Some((kind, range)) = chunk(end).ok().filter(|(_, range)| range.end <= length) {
        // A second chunk of a standard type means nothing here, and must not gain a meaning once it is saved.
        if [b"JSON", b"BIN\0"].contains(&&kind) {
            break;
        }
        end = range.end;
    }
    Ok(Chunks { json, binary, extra: start..end })
}
