//! Frames to an MP4, through the user's ffmpeg.

use std::ffi::OsString;
use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use super::pipeline::Pipeline;
use crate::asset::Image;
use crate::io::whole_file::PendingFile;

/// Even sides and 4:2:0 BT.709, which every player accepts. The tags are set on the frames, since recent versions of
/// ffmpeg let those override the encoder's options.
const FILTERS: &str = "pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,\
    setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=iec61966-2-1";

/// `h264` selects x264, or in an LGPL build OpenH264. Without a bound on the quantizer, that one holds 2 Mbit/s at any
/// resolution and any loss of quality.
const OUTPUT_OPTIONS: &str = "-c:v h264 -qmin 1 -qmax 30 -movflags +faststart -f mp4 -y";

const MAX_MESSAGE_BYTES: u64 = 2000;

pub(super) fn start(path: &Path, [width, height]: [u32; 2], frame_rate: f64) -> io::Result<Pipeline> {
    if ![width, height].iter().all(|side| (1..=16_384).contains(side)) {
        return Err(super::create_input_error("size", [width, height], "from 1 to 16384 pixels a side for an MP4"));
    }
    let output = PendingFile::create(path)?;
    let mut error_log = tempfile::tempfile()?;
    // Without the prefix, a colon in the name would make it a URL.
    let mut url = OsString::from("file:");
    // ffmpeg reopens its output by name to move the index, so an unnamed file goes by its descriptor's path.
    url.push(output.temporary().path().unwrap_or(Path::new("/proc/self/fd/1")));
    let stdout = match output.temporary().path() {
        Some(_) => Stdio::null(),
        None => output.temporary().file().try_clone()?.into(),
    };
    let input_options = format!(
        "-loglevel error -f rawvideo -pixel_format rgb24 -video_size {width}x{height} -framerate {frame_rate} -i -"
    );
    let mut command = Command::new("ffmpeg");
    command.args(input_options.split(' ')).args(["-vf", FILTERS]).args(OUTPUT_OPTIONS.split(' ')).arg(url);
    // ffmpeg acts on the terminal's signals even where this process ignores them. It still exits when its input ends.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let spawned = command.stdin(Stdio::piped()).stdout(stdout).stderr(error_log.try_clone()?).spawn();
    let mut ffmpeg = spawned.map_err(|error| {
        let advice = "Install it (Debian and Ubuntu: apt install ffmpeg), or write a .gif or numbered .png files";
        io::Error::new(
            error.kind(),
            format!("an MP4 needs ffmpeg on the PATH, which did not start ({error}). {advice}"),
        )
    })?;

    Pipeline::start(
        |_, image: Image| Ok(image.composite_over_black()),
        move |frames| {
            let mut pipe = ffmpeg.stdin.take().expect("stdin is piped");
            let sent = Box::new(frames).try_for_each(|pixels| pipe.write_all(pixels?.as_flattened()));
            drop(pipe);
            let status = ffmpeg.wait()?;
            if status.success() {
                return sent.and_then(|()| output.commit());
            }
            let mut message = Vec::new();
            error_log.rewind()?;
            error_log.take(MAX_MESSAGE_BYTES).read_to_end(&mut message)?;
            let message = String::from_utf8_lossy(&message);
            Err(io::Error::other(format!("ffmpeg failed to encode H.264 ({status}): {:?}", message.trim())))
        },
    )
}
