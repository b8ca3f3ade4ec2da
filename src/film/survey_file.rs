//! Saves id and depth images as NumPy arrays.

use std::io::{self, Write};
use std::path::Path;

use crate::io::whole_file::write_whole;
use crate::render::Survey;

impl Survey {
    /// Writes a `.npy` file of uint32, height by width. It appears whole or not at all.
    pub fn save_ids(&self, path: impl AsRef<Path>) -> io::Result<()> {
        save_npy(path.as_ref(), |file| self.write_ids(file))
    }

    /// Writes a `.npy` file of float32, height by width. It appears whole or not at all.
    pub fn save_depths(&self, path: impl AsRef<Path>) -> io::Result<()> {
        save_npy(path.as_ref(), |file| self.write_depths(file))
    }

    /// As [`Self::save_ids`], to a stream or a `&mut Vec<u8>`.
    pub fn write_ids(&self, writer: impl Write) -> io::Result<()> {
        write_npy(writer, self.size(), "u4", bytemuck::cast_slice(self.ids()))
    }

    /// As [`Self::save_depths`], to a stream or a `&mut Vec<u8>`.
    pub fn write_depths(&self, writer: impl Write) -> io::Result<()> {
        write_npy(writer, self.size(), "f4", bytemuck::cast_slice(self.depths()))
    }
}

fn save_npy(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy")) {
        return Err(super::create_input_error("path", path, "a name that ends in .npy"));
    }
    write_whole(path, write)
}

/// In version 1.0 of the format, whose header is padded to a multiple of 64 bytes.
fn write_npy(mut writer: impl Write, [width, height]: [u32; 2], data_type: &str, data: &[u8]) -> io::Result<()> {
    let byte_order = if cfg!(target_endian = "little") { '<' } else { '>' };
    let members =
        format!("{{'descr': '{byte_order}{data_type}', 'fortran_order': False, 'shape': ({height}, {width}), }}");
    let header = format!("{members:117}\n");
    writer.write_all(b"\x93NUMPY\x01\0")?;
    writer.write_all(&(header.len() as u16).to_le_bytes())?;
    writer.write_all(header.as_bytes())?;
    writer.write_all(data)?;
    writer.flush()
}
