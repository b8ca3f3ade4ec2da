//! What the command leaves behind when it is interrupted, or cannot write.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use phalanx::{Film, Image};
use tempfile::TempDir;

use crate::cli::phalanx;
use crate::display::{IS_RERUN, Running, wait_until};
use crate::files::{format_error_chain, names, write};
use crate::gltf_files::{triangle, with};

pub fn send_signal(process_id: u32, signal: i32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {process_id}")]).status().unwrap().success());
}

/// Whether the process has a file in `directory` open, with or without a name.
pub fn has_open_file(process_id: u32, directory: &Path) -> bool {
    let directory = directory.canonicalize().unwrap();
    let Ok(descriptors) = fs::read_dir(format!("/proc/{process_id}/fd")) else { return false };
    descriptors.flatten().any(|entry| entry.path().read_link().is_ok_and(|path| path.starts_with(&directory)))
}

#[test]
fn a_signal_leaves_whole_frames_the_old_film_and_no_temporary_file() {
    // SIGKILL stands for a program that has no handlers, as a user of the library may be.
    let cases = [("a.gif", 1), ("a.gif", 2), ("a.gif", 3), ("a.gif", 9), ("a.gif", 15), ("%d.png", 1), ("%d.png", 2)];
    for (output, signal) in cases {
        let directory = TempDir::new().unwrap();
        let old = write(&directory, "a.gif", "precious");
        let arguments = format!("render --nodes 1 --size 64x64 --frames 0..1000000 -o {output}");
        // SIGQUIT would dump core, and a test runner in the background passes it and SIGINT on as ignored.
        let script = r#"ulimit -c 0; exec env --default-signal "$0" "$@""#;
        let mut shell = Command::new("sh");
        shell.args(["-c", script, env!("CARGO_BIN_EXE_phalanx")]).args(arguments.split(' '));
        let render = Running::start(shell.current_dir(&directory));
        wait_until("it is writing", || {
            if output == "a.gif" { has_open_file(render.id(), directory.path()) } else { names(&directory).len() > 4 }
        });
        send_signal(render.id(), signal);
        assert_eq!(render.wait().signal(), Some(signal));
        assert_eq!(fs::read_to_string(old).unwrap(), "precious");
        for name in names(&directory).iter().filter(|name| *name != "a.gif") {
            assert!(name.ends_with(".png") && image::open(directory.path().join(name)).is_ok(), "{name}");
        }
    }
}

/// Under a limit on the size of files, which fails a write halfway as a full disk does. No driver would run under it.
fn create_size_limited_command(directory: &TempDir, program: impl AsRef<OsStr>) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"trap '' XFSZ; ulimit -f 16; exec "$0" "$@""#]).arg(program).current_dir(directory);
    shell
}

#[test]
fn a_write_that_fails_halfway_is_named_and_leaves_the_old_file_and_no_temporary_file() {
    if std::env::var_os(IS_RERUN).is_some() {
        let mut rng = fastrand::Rng::with_seed(1);
        let noise = Image::new([200; 2], (0..160_000).map(|_| rng.u8(..)).collect()).unwrap();
        assert!(noise.save("a.png").unwrap_err().to_string().contains("File too large"));
        for name in ["a.gif", "%d.ppm"] {
            let mut film = Film::create(name, noise.size(), 30.0).unwrap();
            let failure = film.add_image(0, noise.clone()).and_then(|()| film.finish()).unwrap_err();
            let message = format_error_chain(failure);
            assert!(message.contains("File too large"), "{message}");
        }
        return;
    }
    let (directory, outputs) = (TempDir::new().unwrap(), ["0.ppm", "a.gif", "a.glb", "a.png"]);
    let old = outputs.map(|name| write(&directory, name, "precious"));
    write(&directory, "in.gltf", with(triangle(), "/nodes/0/name", "long".repeat(9999).into()).to_string());

    let ended = create_size_limited_command(&directory, env!("CARGO_BIN_EXE_phalanx"))
        .args(["convert", "in.gltf", "a.glb"])
        .output()
        .unwrap();
    assert!(ended.status.code() == Some(1) && String::from_utf8_lossy(&ended.stderr).contains("File too large"));
    let mut rerun = create_size_limited_command(&directory, std::env::current_exe().unwrap());
    let said = rerun.arg("faults::a_write_that_fails_halfway").env(IS_RERUN, "1").output().unwrap().stdout;
    assert!(String::from_utf8_lossy(&said).contains("1 passed"), "{}", String::from_utf8_lossy(&said));
    assert!(old.iter().all(|path| fs::read_to_string(path).unwrap() == "precious"));
    assert_eq!(names(&directory).len(), outputs.len() + 1);
}

#[test]
fn writing_over_a_file_keeps_its_permissions_and_the_links_to_it() {
    let directory = TempDir::new().unwrap();
    let (file, link) = (write(&directory, "private.png", "old"), directory.path().join("link.png"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("private.png", &link).unwrap();
    Image::new([2, 1], vec![255; 8]).unwrap().save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(image::image_dimensions(&file).unwrap(), (2, 1));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(names(&directory), ["link.png", "private.png"]);
}

#[test]
fn a_closed_pipe_ends_the_command_silently_with_a_complete_file() {
    let directory = TempDir::new().unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut render = phalanx(directory.path(), "render --nodes 1 --size 8x8 -o a.png --json");
    let ended = render.stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(ended.status.success() && !String::from_utf8_lossy(&ended.stderr).contains("phalanx"));
    assert_eq!(image::image_dimensions(directory.path().join("a.png")).unwrap(), (8, 8));
}
