//! An output overwrites no input and no other output, and is written as a plain write would be.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use phalanx::Image;
use serde_json::json;
use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::display::{Running, wait_until};
use crate::faults::send_signal;
use crate::files::{names, write};
use crate::gltf_files::{triangle, triangle_bytes, with};

fn create_image(side: u32) -> Image {
    Image::new([side; 2], vec![255; (4 * side * side) as usize]).unwrap()
}

fn create_fifo(directory: &TempDir, name: &str) -> PathBuf {
    let path = directory.path().join(name);
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    path
}

/// The contents of each entry, or `None` for a directory or a dangling link.
fn read_all(directory: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

/// `a.gltf` with the external files `data.glb` and `formation.png`, the model `a.glb`, a log, and links to them.
fn create_inputs() -> TempDir {
    let directory = TempDir::new().unwrap();
    let path = |name: &str| directory.path().join(name);
    let mut document = with(triangle(), "/buffers/0/uri", json!("data.glb"));
    document["images"] = json!([{"uri": "formation.png"}, {"uri": "tile7.png"}]);
    document["textures"] = json!([{"source": 0}, {"source": 1}]);
    document["accessors"]
        .as_array_mut()
        .unwrap()
        .push(json!({"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC2"}));
    document["meshes"][0]["primitives"][0]["attributes"]["TEXCOORD_0"] = json!(2);
    document["materials"][0] =
        json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}, "emissiveTexture": {"index": 1}});
    write(&directory, "a.gltf", document.to_string());
    write(&directory, "data.glb", triangle_bytes());
    write(&directory, "log.csv", "time,id,x,y,z\n0,a,0,0,0\n1,a,5,0,0\n");
    write(&directory, "old.npy", "precious");
    for name in ["formation.png", "tile7.png"] {
        create_image(1).save(path(name)).unwrap();
    }
    json_of(&mut phalanx(directory.path(), "convert a.gltf a.glb"));
    fs::hard_link(path("a.glb"), path("hard.glb")).unwrap();
    fs::hard_link(path("old.npy"), path("hard.npy")).unwrap();
    let links = [
        ("a.glb", "link.glb"),
        ("log.csv", "log.glb"),
        ("a.glb", "link3.png"),
        (".", "here"),
        ("new.npy", "dangling.npy"),
        ("4.npy", "frame.gif"),
    ];
    for (target, name) in links {
        symlink(target, path(name)).unwrap();
    }
    directory
}

#[test]
fn an_output_that_is_an_input_or_another_output_is_a_usage_error() {
    let directory = create_inputs();
    let before = read_all(directory.path());
    for arguments in [
        "convert a.glb a.glb",
        "convert a.glb ./here/a.glb",
        "convert a.glb link.glb",
        "convert link.glb a.glb",
        "convert a.glb hard.glb",
        "convert a.gltf data.glb",
        "convert log.csv log.glb",
        "convert log.csv a.glb --model a.glb",
        "convert log.csv data.glb --model a.gltf",
        "render a.gltf -o formation.png",
        "render --nodes 1 --model a.gltf -o formation.png",
        "render log.csv --model a.gltf -o formation.png",
        "render a.gltf --frames 0..8 -o tile%d.png",
        "render a.gltf --frames 0..8 -o missing/../tile%d.png",
        "render a.glb --frames 0..8 -o link%d.png",
        "render a.glb -o b.png --depth new.npy --ids new.npy",
        "render a.glb -o b.png --depth new.npy --ids here/new.npy",
        "render a.glb -o b.png --depth new.npy --ids dangling.npy",
        "render a.glb -o b.png --depth old.npy --ids hard.npy",
        "render a.glb -o b.gif --frames 0..2 --depth out/%d.npy --ids here/out/%d.npy",
        "render a.glb -o b.gif --frames 0..11 --depth %d.npy --ids %02d.npy",
        "render a.glb -o b.gif --frames 0..11 --depth %d.npy --ids 1%d.npy",
        "render a.glb -o b.gif --frames 4..5 --depth 4.npy --ids %d.npy",
        "render a.glb -o frame.gif --frames 0..5 --depth %d.npy",
        "demo --nodes 1 --frames 1 --model a.gltf",
    ] {
        let output = phalanx(directory.path(), arguments).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && message.contains("would overwrite"), "{arguments}: {message}");
        assert!(read_all(directory.path()) == before, "{arguments}");
    }
}

#[test]
fn similar_names_that_do_not_collide_are_accepted() {
    let directory = create_inputs();
    let arguments = "render a.gltf --size 8x8 --frames 0..7 -o tile%d.png --depth %d.npy --ids %02d.npy";
    let count_before = names(&directory).len();
    // Each frame has three images and the record of its camera. The second run overwrites the outputs of the first.
    for _ in 0..2 {
        json_of(&mut phalanx(directory.path(), arguments));
        assert_eq!(names(&directory).len(), count_before + 4 * 7);
    }
}

#[test]
fn an_output_that_is_also_standard_output_is_a_usage_error() {
    let directory = TempDir::new().unwrap();
    for arguments in ["render --nodes 1 -o a.png", "bench frame --nodes 1 --frames 1 --image a.png"] {
        let stdout = fs::File::create(directory.path().join("a.png")).unwrap();
        let output = phalanx(directory.path(), arguments).stdout(stdout).output().unwrap();
        assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("standard output"));
    }
}

#[test]
fn overwriting_keeps_the_owner_the_group_and_the_permissions() {
    let directory = TempDir::new().unwrap();
    let path = write(&directory, "a.png", "old");
    // Only root can give a file away. For other users this checks their own IDs.
    if path.metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&path, Some(1234), Some(5678)).unwrap();
    }
    fs::set_permissions(&path, fs::Permissions::from_mode(0o2750)).unwrap();
    let get_access = || path.metadata().map(|it| [it.uid(), it.gid(), it.mode()]).unwrap();
    let expected = get_access();
    create_image(2).save(&path).unwrap();
    assert_eq!(get_access(), expected);
    assert_eq!(Image::load(&path).unwrap(), create_image(2));
}

#[test]
fn overwriting_keeps_extended_attributes() {
    // Not the system's temporary directory, which may be a tmpfs without user attributes.
    let directory = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let path = write(&directory, "a.png", "old");
    rustix::fs::setxattr(&path, "user.origin", b"lab", rustix::fs::XattrFlags::CREATE).unwrap();
    create_image(2).save(&path).unwrap();
    assert_eq!(rustix::fs::getxattr(&path, "user.origin", &mut [0; 8][..]), Ok(3));
    assert_eq!(Image::load(&path).unwrap(), create_image(2));
}

#[test]
fn a_write_follows_a_dangling_link_and_updates_every_hard_link() {
    let directory = TempDir::new().unwrap();
    let path = |name: &str| directory.path().join(name);
    symlink("second.ppm", path("first.ppm")).unwrap();
    symlink("target.ppm", path("second.ppm")).unwrap();
    create_image(3).save(path("first.ppm")).unwrap();
    assert!(path("first.ppm").is_symlink() && path("second.ppm").is_symlink());

    fs::hard_link(path("target.ppm"), path("hard.ppm")).unwrap();
    for side in [9, 2] {
        create_image(side).save(path("hard.ppm")).unwrap();
        create_image(side).save(path("expected.ppm")).unwrap();
        assert_eq!(fs::read(path("target.ppm")).unwrap(), fs::read(path("expected.ppm")).unwrap());
    }
    assert_eq!(names(&directory), ["expected.ppm", "first.ppm", "hard.ppm", "second.ppm", "target.ppm"]);
}

#[test]
fn a_write_goes_through_a_fifo() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", triangle().to_string());
    for (command, extension) in [
        ("convert a.gltf", "glb"),
        ("render a.gltf --size 8x8 -o", "png"),
        ("render a.gltf --size 8x8 --frames 0..2 -o", "gif"),
    ] {
        let fifo = create_fifo(&directory, &format!("fifo.{extension}"));
        let reader = std::thread::spawn({
            let fifo = fifo.clone();
            move || fs::read(fifo).unwrap()
        });
        for stem in ["fifo", "file"] {
            json_of(&mut phalanx(directory.path(), &format!("{command} {stem}.{extension}")));
        }
        assert!(fifo.metadata().unwrap().file_type().is_fifo());
        assert_eq!(reader.join().unwrap(), fs::read(fifo.with_file_name(format!("file.{extension}"))).unwrap());
    }
}

#[test]
fn a_fifo_that_is_closed_early_is_a_failure() {
    let directory = TempDir::new().unwrap();
    let fifo = create_fifo(&directory, "a.ppm");
    std::thread::spawn(move || drop(fs::File::open(fifo)));
    // Larger than a pipe's buffer.
    let output = phalanx(directory.path(), "render --nodes 1 --size 800x600 -o a.ppm").output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("a.ppm"));
}

#[test]
fn a_signal_ends_the_wait_for_a_fifo_reader() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", triangle().to_string());
    create_fifo(&directory, "a.glb");
    let convert = Running::start(&mut phalanx(directory.path(), "convert a.gltf a.glb"));
    let status_path = format!("/proc/{}/stat", convert.id());
    wait_until("it sleeps", || fs::read_to_string(&status_path).unwrap().contains("(phalanx) S"));
    send_signal(convert.id(), 15);
    assert_eq!(convert.wait().signal(), Some(15));
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let directory = TempDir::new().unwrap();
    let mut nohup = Command::new("nohup");
    nohup
        .arg(env!("CARGO_BIN_EXE_phalanx"))
        .args("render --nodes 1 --size 8x8 --frames 0..1000000 -o %d.png".split(' '));
    let render = Running::start(nohup.current_dir(&directory).stdin(Stdio::null()).stdout(Stdio::null()));
    wait_until("it is writing", || !names(&directory).is_empty());
    send_signal(render.id(), 1);
    let frame_count = names(&directory).len();
    wait_until("it has written many more frames", || names(&directory).len() > frame_count + 50);
    send_signal(render.id(), 15);
    assert_eq!(render.wait().signal(), Some(15));
}
