//! Loads and saves pictures.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Seek, Write};
use std::path::Path;

use image::codecs::png::PngEncoder;
use image::codecs::pnm::{PnmEncoder, PnmSubtype, SampleEncoding};
use image::{ColorType, DynamicImage, ExtendedColorType, ImageDecoder, ImageEncoder, ImageFormat, ImageReader};

use super::whole_file::write_whole;
use crate::asset::Image;
use crate::node::Terrain;

const MAX_PIXELS: u64 = (Terrain::MAX_SAMPLES as u64).pow(2);

/// What a PNG file's text and colour profile may unpack to.
const MAX_METADATA_BYTES: u64 = 64 << 20;

/// The memory that files of `supplied` bytes may take. A picture of one colour is tiny at any size,
/// hence the fixed part. Photographs and compressed meshes stay within the factor.
pub(super) fn allowance(supplied: u64) -> u64 {
    supplied.saturating_mul(256).saturating_add(512 << 20)
}

/// A picture of which only the header has been read.
pub(super) struct Undecoded<'a> {
    decoder: Box<dyn ImageDecoder + 'a>,
    pub format: Option<ImageFormat>,
}

impl<'a> Undecoded<'a> {
    pub fn new(bytes: impl BufRead + Seek + 'a) -> io::Result<Self> {
        let (mut reader, mut limits) = (ImageReader::new(bytes).with_guessed_format()?, image::Limits::default());
        limits.max_alloc = Some(MAX_METADATA_BYTES);
        reader.limits(limits);
        let picture = Self { format: reader.format(), decoder: Box::new(reader.into_decoder().map_err(damaged)?) };
        picture.require(picture.pixel_count() <= MAX_PIXELS, &format!("pass the limit of {MAX_PIXELS}"))?;
        Ok(picture)
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let byte_count = file.metadata()?.len();
        Self::with_size_limit(BufReader::new(file), byte_count)
    }

    pub fn from_bytes(bytes: &'a [u8]) -> io::Result<Self> {
        Self::with_size_limit(Cursor::new(bytes), bytes.len() as u64)
    }

    /// Rejects an image whose decoded size passes the [`allowance`] for its `byte_count` encoded bytes.
    fn with_size_limit(reader: impl BufRead + Seek + 'a, byte_count: u64) -> io::Result<Self> {
        let limit = allowance(byte_count);
        let picture = Self::new(reader)?;
        let [kept, scratch] = picture.cost();
        let cause = format!("would pass the limit of {} MiB for a file of this size", limit >> 20);
        picture.require(kept + scratch <= limit, &cause)?;
        Ok(picture)
    }

    fn require(&self, fits: bool, cause: &str) -> io::Result<()> {
        let [width, height] = self.size();
        let refusal = || io::Error::new(io::ErrorKind::FileTooLarge, format!("its {width}x{height} pixels {cause}"));
        fits.ok_or_else(refusal)
    }

    pub fn size(&self) -> [u32; 2] {
        self.decoder.dimensions().into()
    }

    fn pixel_count(&self) -> u64 {
        self.size().into_iter().map(u64::from).product()
    }

    /// The bytes that it takes as RGBA or as heights, and those that decoding takes besides.
    pub fn cost(&self) -> [u64; 2] {
        let is_direct = self.format == Some(ImageFormat::Png) && self.decoder.color_type() == ColorType::Rgba8;
        [4 * self.pixel_count(), if is_direct { 0 } else { self.decoder.total_bytes() }]
    }

    pub fn decode(self) -> io::Result<DynamicImage> {
        DynamicImage::from_decoder(self.decoder).map_err(damaged)
    }

    pub fn into_image(self) -> io::Result<Image> {
        Image::new(self.size(), self.decode()?.into_rgba8().into_raw()).map_err(io::Error::other)
    }
}

/// Decoders quote the file's bytes as they are.
fn damaged(error: image::ImageError) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error.to_string().trim_end().replace(char::is_control, "\u{fffd}"))
}

/// Keeps the kind of an error that came from the writer.
fn to_io_error(error: image::ImageError) -> io::Error {
    match error {
        image::ImageError::IoError(error) => error,
        other => io::Error::other(other),
    }
}

impl Image {
    /// Reads a PNG, JPEG, WebP or PNM file, of as many pixels as 16,385 by 16,385 at most.
    /// It may take 512 MiB of memory, and 256 bytes more for each byte of the file.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Self> {
        Undecoded::open(path.as_ref())?.into_image()
    }

    /// As [`Self::load`], from the bytes of a file.
    #[doc(alias("from_bytes", "load_from_memory"))]
    pub fn decode(bytes: &[u8]) -> io::Result<Self> {
        Undecoded::from_bytes(bytes)?.into_image()
    }

    /// Encodes it as PNG, to a stream or a `&mut Vec<u8>`.
    #[doc(alias = "encode")]
    pub fn write_png(&self, mut writer: impl Write) -> io::Result<()> {
        let [width, height] = self.size();
        // One instantiation of the encoder serves every type of writer.
        let encoder = PngEncoder::new(&mut writer as &mut dyn Write);
        encoder
            .write_image(self.pixels().as_flattened(), width, height, ExtendedColorType::Rgba8)
            .map_err(to_io_error)?;
        writer.flush()
    }

    /// Encodes it as binary PPM. That has no alpha channel, so the image is composited over black.
    pub fn write_ppm(&self, mut writer: impl Write) -> io::Result<()> {
        let [width, height] = self.size();
        let pixels = self.composite_over_black();
        let subtype = PnmSubtype::Pixmap(SampleEncoding::Binary);
        let encoder = PnmEncoder::new(&mut writer as &mut dyn Write).with_subtype(subtype);
        encoder.write_image(pixels.as_flattened(), width, height, ExtendedColorType::Rgb8).map_err(to_io_error)?;
        writer.flush()
    }

    /// The RGB pixels for a format that has no alpha channel. Like image viewers, it blends the sRGB-encoded values.
    pub(crate) fn composite_over_black(&self) -> Vec<[u8; 3]> {
        let premultiply = |&[red, green, blue, alpha]: &[u8; 4]| {
            [red, green, blue].map(|channel| ((u16::from(channel) * u16::from(alpha) + 127) / 255) as u8)
        };
        self.pixels().iter().map(premultiply).collect()
    }

    /// Writes a `.png` or `.ppm` file. It appears whole or not at all: a failure leaves any
    /// earlier file as it was. PPM has no alpha channel, so the image is composited over black.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        match path.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "png" => write_whole(path, |file| self.write_png(file)),
            Some(extension) if extension == "ppm" => write_whole(path, |file| self.write_ppm(file)),
            _ => Err(io::Error::new(io::ErrorKind::InvalidInput, "the name must end in .png or .ppm")),
        }
    }
}
