//! What the URI of a buffer or an image stands for.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use percent_encoding::percent_decode_str;

use super::error::{ErrorKind, Result, invalid};

pub(super) enum Resource {
    Embedded(Vec<u8>),
    /// A path from the directory of the glTF file.
    File(String),
}

fn strip_data_scheme(uri: &str) -> Option<&str> {
    let (scheme, data) = uri.trim_matches(|character| character <= ' ').split_at_checked(5)?;
    scheme.eq_ignore_ascii_case("data:").then_some(data)
}

pub(super) fn is_embedded(uri: &str) -> bool {
    strip_data_scheme(uri).is_some()
}

pub(super) fn resolve(uri: &str) -> Result<Resource> {
    if let Some(data) = strip_data_scheme(uri) {
        return embedded(data).map(Resource::Embedded);
    }
    let uri = uri.trim_matches(|character| character <= ' ');
    if uri.contains("://") {
        return Err(ErrorKind::Unsupported.because(format_args!("{uri:?} is a URL, and only relative paths are read")));
    }
    let name = String::from_utf8(unescaped(uri))
        .map_err(|error| invalid(format_args!("{uri:?} is not UTF-8")).with_source(error))?;
    // Exporters on Windows write its separators, though a URI may not hold them.
    Ok(Resource::File(name.replace('\\', "/")))
}

fn embedded(data: &str) -> Result<Vec<u8>> {
    let (kind, text) = data.split_once(',').ok_or_else(|| invalid("its data URI has no comma"))?;
    if !kind.rsplit_once(';').is_some_and(|(_, last)| last.eq_ignore_ascii_case("base64")) {
        return Ok(unescaped(text));
    }
    // Nearly all base64 has nothing to unescape, and is spared the copy.
    let bytes = STANDARD_PAD_INDIFFERENT.decode(text).or_else(|_| STANDARD_PAD_INDIFFERENT.decode(unescaped(text)));
    bytes.map_err(|error| invalid("its data URI is bad").with_source(error))
}

/// Tabs and line breaks are no part of a URI.
fn unescaped(text: &str) -> Vec<u8> {
    Cow::from(percent_decode_str(&text.replace(['\t', '\n', '\r'], ""))).into_owned()
}
