//! All that the command writes: messages, progress, JSON and pictures.

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use phalanx::Image;

use crate::interrupt::defer_signals;

/// Writes a line to standard error. Unlike `eprintln!`, it does not panic if that is closed.
pub fn note(message: impl std::fmt::Display) {
    _ = writeln!(io::stderr(), "phalanx: {message}");
}

/// Exits with status 2, as for an argument that does not parse.
pub fn exit_with_usage_error(message: impl std::fmt::Display) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}

/// It shows only if standard error is a terminal, and goes when it is dropped.
pub fn progress_bar(doing: &'static str, steps: u64) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")?;
    Ok(ProgressBar::new(steps).with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear))
}

/// Also escapes what JSON allows in a string and a terminal would act on.
struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, mut text: &str) -> io::Result<()> {
        let acts = |&(_, it): &(usize, char)| {
            it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        while let Some((place, letter)) = text.char_indices().find(acts) {
            write!(out, "{}\\u{:04x}", &text[..place], u32::from(letter))?;
            text = &text[place + letter.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}

pub fn print_json(out: &mut impl Write, value: &impl serde::Serialize) -> Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Inert)).map_err(io::Error::from)?;
    Ok(writeln!(out)?)
}

pub fn save_picture(image: &Image, path: &Path) -> Result<()> {
    defer_signals(path, || image.save(path)).with_context(|| format!("cannot write {path:?}"))
}
