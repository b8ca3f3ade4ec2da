//! Frames to a GIF that loops, each with a palette of its own.

use std::io;
use std::path::Path;

use gif::{DisposalMethod, Encoder, Frame, Repeat};

use super::create_input_error;
use super::pipeline::Pipeline;
use crate::asset::Image;
use crate::io::whole_file::PendingFile;

/// The palette is learned from one pixel in so many: the library's own choice between speed and quality.
const PALETTE_SAMPLE_INTERVAL: i32 = 10;

pub(super) fn start(path: &Path, size: [u32; 2], per_second: f64) -> io::Result<Pipeline> {
    // Browsers play a delay of under two hundredths of a second as a tenth.
    if per_second > 50.0 {
        return Err(create_input_error("frames_per_second", per_second, "at most 50 frames a second for a GIF"));
    }
    if 100.0 / per_second >= u16::MAX.into() {
        return Err(create_input_error("frames_per_second", per_second, "at least one frame in 655 seconds for a GIF"));
    }
    let [Ok(width @ 1..), Ok(height @ 1..)] = size.map(u16::try_from) else {
        return Err(create_input_error("size", size, "from 1 to 65535 pixels a side for a GIF"));
    };
    let encode = move |_, image: Image| {
        // GIF's alpha has one bit, so only pixels that nothing covers stay transparent.
        let to_rgba = |([red, green, blue], &[.., alpha]): ([u8; 3], &[u8; 4])| {
            [red, green, blue, if alpha == 0 { 0 } else { 255 }]
        };
        let mut pixels: Vec<_> = image.composite_over_black().into_iter().zip(image.pixels()).map(to_rgba).collect();
        let mut frame = Frame::from_rgba_speed(width, height, pixels.as_flattened_mut(), PALETTE_SAMPLE_INTERVAL);
        frame.dispose = DisposalMethod::Background;
        frame.make_lzw_pre_encoded();
        Ok(frame)
    };
    let output = PendingFile::create(path)?;
    Pipeline::start(encode, move |frames| {
        output.write(|file| {
            let mut encoder = Encoder::new(file, width, height, &[]).map_err(io::Error::other)?;
            encoder.set_repeat(Repeat::Infinite).map_err(io::Error::other)?;
            // Delays are whole hundredths, so rounding their sum keeps the film's length.
            let hundredths = |frames: u32| (f64::from(frames) * 100.0 / per_second).round();
            for (before, frame) in (0..).zip(frames) {
                let delay = (hundredths(before + 1) - hundredths(before)) as u16;
                encoder.write_lzw_pre_encoded_frame(&Frame { delay, ..frame? }).map_err(io::Error::other)?;
            }
            encoder.into_inner().map(drop).map_err(io::Error::other)
        })
    })
}
