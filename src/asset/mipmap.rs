//! Halves an image, for the next of its mipmaps.
//!
//! A render pass for each level would do it too, but costs more than these few operations for all but
//! the largest textures, and a thousand small ones then take a second.

use super::Image;
use crate::math::{linear_from_srgb, srgb_from_linear};
use crate::parallel;

impl Image {
    /// `None` for a single pixel. Colours that are encoded sRGB are averaged in linear light.
    pub(crate) fn halved(&self, is_srgb: bool) -> Option<Self> {
        let [width, height] = Some(self.size()).filter(|&size| size != [1; 2])?.map(|side| side as usize);
        let (columns, rows) = (sources(width), sources(height));
        let mut pixels = vec![[0; 4]; columns.len() * rows.len()];
        let (task_count, row_count) = parallel::plan_chunks(width * height / 4, rows.len());
        let (decode, encode) = (linear_from_srgb(), srgb_from_linear());
        let mean = |four: [[u8; 4]; 4]| {
            let plain = |channel: usize| (four.iter().map(|it| u16::from(it[channel])).sum::<u16>() + 2) / 4;
            let light = |channel: usize| (four.iter().map(|it| u32::from(decode(it[channel]))).sum::<u32>() + 2) / 4;
            [0, 1, 2, 3].map(|it| if is_srgb && it < 3 { encode(light(it) as u16) } else { plain(it) as u8 })
        };
        let chunks = pixels.chunks_mut(row_count * columns.len()).zip(rows.chunks(row_count));
        parallel::for_each(task_count, chunks, |(pixels, rows)| {
            for (row, sources) in pixels.chunks_mut(columns.len()).zip(rows) {
                let [above, below] = sources.map(|source| &self.pixels()[source * width..][..width]);
                for (pixel, &[left, right]) in row.iter_mut().zip(&columns) {
                    *pixel = mean([above[left], above[right], below[left], below[right]]);
                }
            }
        });
        Self::new([columns.len(), rows.len()].map(|side| side as u32), pixels.into_flattened()).ok()
    }
}

/// For each texel of a halved side, the two that lie a quarter of it from its middle. So an odd side does not drift.
fn sources(side: usize) -> Vec<[usize; 2]> {
    let half = (side / 2).max(1);
    (0..half).map(|texel| [1, 3].map(|quarter| (4 * texel + quarter) * side / (4 * half))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_colour_stays_and_stripes_become_half_their_light_at_any_size() {
        for size in [[2, 2], [1, 7], [5, 3], [300, 257]] {
            for shade in 0..=255 {
                let plain = Image::new(size, vec![shade; 4 * (size[0] * size[1]) as usize]).unwrap();
                let half = plain.halved(true).unwrap();
                assert!(
                    half.size() == size.map(|side| (side / 2).max(1))
                        && half.pixels().iter().all(|it| *it == [shade; 4])
                );
            }
        }
        let stripes = Image::new([2, 1], [[0; 4], [255; 4]].concat()).unwrap();
        assert_eq!([true, false].map(|it| stripes.halved(it).unwrap().pixels()[0]), [[188, 188, 188, 128], [128; 4]]);
        assert_eq!(stripes.halved(true).unwrap().halved(true), None);
    }
}
