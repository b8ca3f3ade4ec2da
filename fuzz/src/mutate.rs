//! Edits that keep a file's syntax, so that they reach what lies behind the parser.
//!
//! The test suite includes this file too.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fastrand::Rng;
use serde_json::{Value, json};

const NUMBERS: [f64; 16] =
    [0.0, 1.0, 2.0, 3.0, 4.0, -1.0, 0.5, 255.0, 4096.0, 5121.0, 5126.0, 4_294_967_295.0, 1e-42, 3e38, -3e38, 1e300];

const FLOATS: [f32; 7] = [0.0, -1.0, 1e-42, f32::MAX, f32::MIN, f32::INFINITY, f32::NAN];

const CELLS: [&str; 16] = [
    "",
    "0",
    "-0",
    "-1",
    "1e15",
    "-1e15",
    "1e308",
    "1e-320",
    "nan",
    "inf",
    "1,250",
    "\"",
    "\u{1b}[2J",
    "23:59:60",
    "9999-12-31",
    "#",
];

/// The JSON pointer of everything within `value`, each with its key.
fn places(value: &Value, pointer: &str, found: &mut Vec<(String, String)>) {
    let members = value.as_object().into_iter().flatten().map(|(key, member)| (key.clone(), member));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    for (key, inner) in members.chain(items) {
        let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
        places(inner, &pointer, found);
        found.push((pointer, key));
    }
}

/// Replaces, drops or repeats one part of a document.
pub fn json(document: &mut Value, rng: &mut Rng) -> Option<()> {
    let mut all = Vec::new();
    places(document, "", &mut all);
    let (pointer, key) = rng.choice(&all)?;
    let namesakes: Vec<_> = all.iter().filter(|(_, other)| other == key).collect();
    let [namesake, stranger] = [rng.choice(namesakes)?, rng.choice(&all)?];
    let old = document.pointer(pointer)?.clone();
    let new = match (rng.u8(..8), old.as_f64()) {
        (0..3, Some(_)) => json!(rng.choice(NUMBERS)?),
        (3, Some(number)) => json!(number + rng.choice([-1.0, 1.0])?),
        (0..5, _) => document.pointer(&namesake.0)?.clone(),
        (5, _) => {
            let stranger = document.pointer(&stranger.0)?.clone();
            rng.choice([stranger, json!(null), json!([]), json!({}), json!(true), json!("\u{1b}[2J\u{9b}")])?
        }
        (choice, _) => {
            match document.pointer_mut(pointer.rsplit_once('/')?.0)? {
                Value::Array(items) if choice == 6 => items.push(old),
                Value::Array(items) => _ = items.remove(key.parse().ok()?),
                other => _ = other.as_object_mut()?.remove(key),
            }
            return Some(());
        }
    };
    *document.pointer_mut(pointer)? = new;
    Some(())
}

/// Lets `edit` change the bytes of one buffer or image.
pub fn embedded(document: &mut Value, rng: &mut Rng, edit: impl FnOnce(&mut [u8], &mut Rng)) -> Option<()> {
    let lists = document.as_object_mut()?.values_mut().filter_map(Value::as_array_mut);
    let uris: Vec<_> = lists.flatten().filter_map(|item| item.get_mut("uri")).collect();
    let uri = rng.choice(uris)?;
    let (kind, encoded) = uri.as_str()?.split_once(',')?;
    let mut bytes = STANDARD.decode(encoded).ok().filter(|bytes| !bytes.is_empty())?;
    edit(&mut bytes, rng);
    *uri = format!("{kind},{}", STANDARD.encode(bytes)).into();
    Some(())
}

/// Overwrites a byte, a digit with a digit, or a float with an awkward one.
pub fn bytes(bytes: &mut [u8], rng: &mut Rng) {
    match rng.choice(bytes.as_chunks_mut().0).zip(rng.choice(FLOATS)) {
        Some((word, float)) if rng.u8(..3) == 0 => *word = float.to_le_bytes(),
        _ => {
            let Some(byte) = rng.choice(bytes) else { return };
            *byte = if byte.is_ascii_digit() { rng.u8(b'0'..=b'9') } else { rng.u8(..) };
        }
    }
}

/// Replaces one cell of a table, or drops or repeats a row.
pub fn cells(text: &str, rng: &mut Rng) -> Option<String> {
    let delimiter = [";", "\t"].into_iter().find(|&it| text.contains(it)).unwrap_or(",");
    let mut rows: Vec<Vec<_>> = text.lines().map(|line| line.split(delimiter).collect()).collect();
    let (row, other) = (rng.choice(0..rows.len())?, rng.choice(&rows)?.clone());
    let column = rng.usize(..rows[row].len());
    match rng.u8(..8) {
        0 => _ = rows.remove(row),
        1 => rows.push(other),
        2 => rows[row][column] = rng.choice(other)?,
        3..5 => rows[row][column] = other.get(column)?,
        _ => rows[row][column] = rng.choice(CELLS)?,
    }
    Some(rows.iter().map(|cells| cells.join(delimiter) + "\n").collect())
}
