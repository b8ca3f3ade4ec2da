//! Runs of frames.

use std::fs;
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use phalanx::{Canvas, Emitter, Film, Image, Node, Text};
use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::files::{format_error_chain, write};
use crate::fixture::{BLUE, RED, RenderFixture};
use crate::gltf_motion::create_rising_triangle;

fn record_film(pattern: &Path, frames: Range<u64>) -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    let top = crate::gltf_saving::sampler(&mut fixture.scene)?;
    fixture.scene.set_shadows(true);
    fixture
        .scene
        .spawn(fixture.scene.find(top, "knee")?, Node::emitter(Emitter::new().rate(90.0).velocity([-2.0, 0.0, 1.0])))?;
    let hud = fixture.add(Node::canvas(Canvas::new()));
    let label = fixture.scene.spawn(hud, Node::text(Text::new("")).angle(0.2))?;
    let mut film = Film::create(pattern, fixture.target.size(), 7.0)?;
    for frame in frames {
        fixture.scene.seek(film.time(frame))?;
        fixture.scene.set_text(label, format!("Frame {}", frame * 37))?;
        fixture.renderer.render(&mut fixture.scene, fixture.camera, &fixture.target)?;
        film.add(frame, fixture.renderer.start_read(&fixture.target)?)?;
    }
    Ok(film.finish()?)
}

#[test]
fn a_frame_is_identical_alone_and_in_a_sequence() {
    let directory = TempDir::new().unwrap();
    let read = |name: &str| fs::read(directory.path().join(name)).unwrap();
    record_film(&directory.path().join("run/%03d.png"), 0..12).unwrap();
    record_film(&directory.path().join("alone-%d.png"), 10..11).unwrap();
    assert!(read("run/010.png") == read("alone-10.png") && read("run/010.png") != read("run/011.png"));

    write(&directory, "a.csv", crate::track_replay::HARBOUR);
    for (subject, alone) in [("--nodes 137", "--time 4"), ("a.csv --trails", "--frames 8..9 --fps 2")] {
        json_of(&mut phalanx(
            directory.path(),
            &format!("render {subject} --size 96x54 --frames 3..9 --fps 2 -o out/%d.png --ids out/%d.npy"),
        ));
        let name = if alone.contains("time") { "8" } else { "%d" };
        json_of(&mut phalanx(
            directory.path(),
            &format!("render {subject} --size 96x54 {alone} -o {name}.png --ids {name}.npy"),
        ));
        assert!(
            read("out/8.png") == read("8.png")
                && read("out/8.npy") == read("8.npy")
                && read("out/7.png") != read("8.png")
        );
        assert_eq!(fs::read_dir(directory.path().join("out")).unwrap().count(), 12);
    }
}

#[test]
fn a_film_holds_its_last_pose_with_a_warning_unless_it_loops() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", create_rising_triangle().to_string());
    let read = |frame: u8| fs::read(directory.path().join(format!("{frame}.png"))).unwrap();
    for (flag, twin, is_noted) in [("", 4, true), ("--loop", 2, false)] {
        let arguments = format!("render a.gltf --animation 0 --size 32x32 --fps 1 --frames 2..6 -o %d.png {flag}");
        let said = phalanx(directory.path(), &arguments).output().unwrap().stderr;
        assert_eq!(String::from_utf8_lossy(&said).contains("--loop"), is_noted);
        assert!(read(5) == read(twin) && read(2) != read(4));
    }
}

#[test]
fn a_film_of_a_log_holds_its_last_pose_and_names_its_first_frame() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.csv", "time,id,x,y,z\n1,a,0,0,0\n2,a,5,0,0\n");
    let arguments = "render a.csv --agent-size 3 --size 32x32 --fps 1 --frames 0..4 -o %d.png";
    let said = phalanx(directory.path(), arguments).output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&said).contains("before frame 1"));
    let read = |frame: u8| fs::read(directory.path().join(format!("{frame}.png"))).unwrap();
    assert!(read(3) == read(2) && read(2) != read(0));
}

#[test]
fn a_failed_image_sequence_leaves_no_temporary_file() {
    let directory = TempDir::new().unwrap();
    fs::create_dir(directory.path().join("0.png")).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = Image::new([400; 2], (0..640_000).map(|_| rng.u8(..)).collect()).unwrap();
    let mut film = Film::create(directory.path().join("%d.png"), noise.size(), 30.0).unwrap();
    assert!((0..9).try_for_each(|frame| film.add_image(frame, noise.clone())).and_then(|()| film.finish()).is_err());
    assert!(fs::read_dir(&directory).unwrap().all(|it| it.unwrap().path().extension().is_some_and(|it| it == "png")));
    let message = format_error_chain(Film::create(directory.path().join("a.gif"), [1, 1], 0.001).unwrap_err());
    assert!(message.contains("invalid `frames_per_second`: 0.001") && message.contains("655 s"), "{message}");
}

fn create_uniform_image(pixel: [u8; 4]) -> Image {
    Image::new([5, 3], [pixel; 15].concat()).unwrap()
}

fn decode_gif(path: &Path) -> Vec<gif::Frame<'static>> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    options.read_info(fs::File::open(path).unwrap()).unwrap().into_iter().map(Result::unwrap).collect()
}

#[test]
fn ppm_and_gif_composite_partial_alpha_over_black() {
    let directory = TempDir::new().unwrap();
    let path = |name: &str| directory.path().join(name);
    let read_ppm = |name: &str| Image::load(path(name)).unwrap().pixels()[0];
    for (pixel, expected) in [([255, 100, 0, 26], [26, 10, 0, 255]), ([255, 100, 0, 204], [204, 80, 0, 255])] {
        create_uniform_image(pixel).save(path("a.ppm")).unwrap();
        for name in ["%d.ppm", "a.gif"] {
            let mut film = Film::create(path(name), [5, 3], 30.0).unwrap();
            film.add_image(0, create_uniform_image(pixel)).unwrap();
            film.finish().unwrap();
        }
        assert_eq!([read_ppm("a.ppm"), read_ppm("0.ppm")], [expected; 2]);
        assert_eq!(decode_gif(&path("a.gif"))[0].buffer[..4], expected);
    }
}

#[test]
fn the_command_composites_a_translucent_surface_into_ppm_and_gif() {
    let directory = TempDir::new().unwrap();
    let mut document = crate::gltf_files::triangle();
    document["materials"][0]["alphaMode"] = "BLEND".into();
    document["materials"][0]["pbrMetallicRoughness"]["baseColorFactor"][3] = 0.1.into();
    write(&directory, "a.gltf", document.to_string());
    for output in ["a.ppm", "a.gif --frames 0..1"] {
        json_of(&mut phalanx(
            directory.path(),
            &format!("render a.gltf --size 32x32 --background transparent -o {output}"),
        ));
    }
    let ppm = Image::load(directory.path().join("a.ppm")).unwrap();
    let gif = decode_gif(&directory.path().join("a.gif"));
    for pixels in [ppm.pixels(), gif[0].buffer.as_chunks().0] {
        let brightest = pixels.iter().map(|pixel| pixel[0]).max().unwrap();
        assert!(brightest.abs_diff(26) <= 2, "{brightest}");
    }
}

#[test]
fn a_gif_has_its_frames_in_order_and_its_length_and_appears_only_when_finished() {
    let directory = TempDir::new().unwrap();
    let (path, pixels) = (write(&directory, "a.gif", "precious"), [RED, BLUE, [0; 4]]);
    let start = || {
        let mut film = Film::create(&path, [5, 3], 30.0).unwrap();
        (0..30).for_each(|frame| film.add_image(frame, create_uniform_image(pixels[frame as usize % 3])).unwrap());
        film
    };
    assert!(start().add_image(30, Image::new([1, 1], RED.into()).unwrap()).is_err());
    assert_eq!((fs::read_to_string(&path).unwrap(), fs::read_dir(&directory).unwrap().count()), ("precious".into(), 1));

    start().finish().unwrap();
    let frames = decode_gif(&path);
    assert_eq!((frames.len(), frames.iter().map(|frame| frame.delay).sum()), (30, 100));
    assert!(frames.iter().zip(pixels.iter().cycle()).all(|(frame, pixel)| frame.buffer[..4] == *pixel));
}

#[cfg(unix)]
#[test]
fn a_missing_or_failing_ffmpeg_is_reported_and_preserves_the_old_file() {
    use std::os::unix::fs::PermissionsExt;
    let (directory, tools) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let path = write(&directory, "a.mp4", "precious");
    for cause in ["an MP4 needs ffmpeg on the PATH", "no such codec"] {
        let output = phalanx(directory.path(), "render --nodes 1 --size 200x200 --frames 0..9 -o a.mp4")
            .env("PATH", tools.path())
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(cause), "{message}");
        assert_eq!(
            (fs::read_to_string(&path).unwrap(), fs::read_dir(&directory).unwrap().count()),
            ("precious".into(), 1)
        );
        fs::set_permissions(
            write(&tools, "ffmpeg", "#!/bin/sh\necho no such codec >&2\nexit 1"),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    }
}

/// Each frame's pixel, and what a player shows for it.
const VIDEO_COLORS: [([u8; 4], [u8; 3]); 5] = [
    (RED, [255, 0, 0]),
    ([0, 200, 0, 255], [0, 200, 0]),
    ([40, 160, 90, 255], [40, 160, 90]),
    ([255, 255, 255, 26], [26; 3]),
    ([255, 255, 255, 0], [0; 3]),
];

fn write_video_colors(path: &Path, frame_count: usize) {
    let mut film = Film::create(path, [65, 33], 24.0).unwrap();
    for (frame, (pixel, _)) in (0..).zip(&VIDEO_COLORS[..frame_count]) {
        film.add_image(frame, Image::new([65, 33], pixel.repeat(65 * 33)).unwrap()).unwrap();
    }
    film.finish().unwrap();
}

fn assert_is_bt709_h264(path: &Path, frame_count: usize) {
    let run = |program: &str, arguments: &str| {
        Command::new(program).arg("-i").arg(path).args(arguments.split(' ')).output().unwrap().stdout
    };
    let tags = run(
        "ffprobe",
        "-show_entries stream=codec_name,color_range,color_space,color_transfer,color_primaries -of csv",
    );
    assert_eq!(String::from_utf8_lossy(&tags).trim(), "stream,h264,tv,bt709,iec61966-2-1,bt709");
    let frames = run("ffmpeg", "-f rawvideo -pix_fmt rgb24 -");
    assert_eq!(frames.len(), frame_count * 66 * 34 * 3);
    for (frame, (_, expected)) in frames.chunks(66 * 34 * 3).zip(VIDEO_COLORS) {
        assert!(frame.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 4), "{:?} for {expected:?}", &frame[..3]);
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn an_mp4_is_bt709_h264_with_the_frames_colors() {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("-a: b.mp4");
    // The second replaces the first.
    for frame_count in [1, VIDEO_COLORS.len()] {
        write_video_colors(&path, frame_count);
        assert_is_bt709_h264(&path, frame_count);
    }
    assert_eq!(directory.path().read_dir().unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
#[ignore = "needs ffmpeg"]
fn the_manuals_ffmpeg_command_gives_the_same_mp4() {
    let directory = TempDir::new().unwrap();
    write_video_colors(&directory.path().join("out/%05d.png"), VIDEO_COLORS.len());
    let manual = include_str!("../../docs/films.md");
    let (command, _) = manual[manual.find("filters=").unwrap()..].split_once("```").unwrap();
    let output = Command::new("sh").args(["-c", command]).current_dir(&directory).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_is_bt709_h264(&directory.path().join("formation.mp4"), VIDEO_COLORS.len());
}
