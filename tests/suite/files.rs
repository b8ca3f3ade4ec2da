//! What the tests of all kinds of file share, and the reading of images.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

use phalanx::Image;
use phalanx::glam::Vec3;
use tempfile::TempDir;

pub fn write(directory: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = directory.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// The error's message and those of its sources, as the command prints them.
pub fn format_error_chain(error: impl Error + Send + Sync + 'static) -> String {
    format!("{:#}", anyhow::Error::new(error))
}

/// The message with which `phalanx info` rejects a file, when it may map so many MiB.
#[cfg(target_os = "linux")]
pub fn get_error_with_memory_limit(mebibytes: u32, path: &Path) -> String {
    let script = format!(r#"ulimit -v {} && exec "$0" info "$1""#, mebibytes << 10);
    let mut shell = std::process::Command::new("sh");
    // Each thread maps a heap of its own.
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_phalanx")])
        .arg(path)
        .env("RAYON_NUM_THREADS", "2")
        .output()
        .unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(1), "{message}");
    message
}

/// The header of a greyscale image, with no pixels.
pub fn pgm(side: u32) -> String {
    format!("P5 {side} {side} 255 ")
}

#[test]
fn an_image_is_rejected_by_its_header_with_a_printable_message() {
    let directory = TempDir::new().unwrap();
    let cases = [
        (pgm(16_000), "16000x16000 pixels would pass the limit of 512 MiB"),
        (pgm(16_386), "pass the limit of 268468225"),
        ("P7\n\u{1b}[2J\nENDHDR\n".into(), "[2J"),
    ];
    for (header, cause) in cases {
        let path = write(&directory, "a.pgm", &header);
        let messages = [
            Image::load(&path).unwrap_err().to_string(),
            phalanx::Terrain::load(&path, Vec3::ONE).unwrap_err().source().unwrap().to_string(),
        ];
        assert!(messages.iter().all(|it| it.contains(cause) && !it.contains(char::is_control)), "{messages:?}");
    }
}

#[cfg(target_os = "linux")]
pub fn names(directory: &TempDir) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(directory).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}
