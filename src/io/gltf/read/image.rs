//! Decodes the images that the materials use, on all cores.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor};
use std::sync::Arc;

use rayon::prelude::*;

use super::error::{ErrorKind, Problem, Result, Within, invalid, lookup};
use super::file::Source;
use super::omissions::Repairs;
use super::schema;
use crate::asset::Image;
use crate::io::image_file::Undecoded;

impl schema::Texture {
    /// `None` if its only image is in an optional extension that is not known.
    pub(super) fn image(&self) -> Option<usize> {
        self.extensions.webp.as_ref().and_then(|webp| webp.source).or(self.source).map(|image| image.0)
    }
}

/// By their indices in the file. One that is missing or cannot be decoded is left out, and named in `repairs`.
pub(super) fn read_used(source: &Source, repairs: &mut Repairs) -> Result<BTreeMap<usize, Arc<Image>>> {
    let document = &source.document;
    let uses = document.materials.iter().flat_map(schema::Material::maps).flatten();
    let used: BTreeSet<usize> = uses.filter_map(|used| document.textures.get(used.index.0)?.image()).collect();
    let mut files = Vec::new();
    for index in used {
        lookup(&document.images, "image", index)?;
        match read_header(source, index) {
            Err(problem) if problem.is_denial() => return Err(problem).within("image", index),
            file => files.push((index, file)),
        }
    }
    source.budget.check_scratch(files.iter().flat_map(|(_, file)| file).map(|file| file.scratch_bytes))?;
    let decode = |file: EncodedImage<'_>| Undecoded::new(Cursor::new(file.bytes))?.into_image();
    let decoded: Vec<_> =
        files.into_par_iter().map(|(index, file)| (index, file.and_then(|it| decode(it).map_err(problem)))).collect();

    let mut images = BTreeMap::new();
    for (index, image) in decoded {
        match image {
            Ok(image) => _ = images.insert(index, image.into()),
            Err(problem) => {
                let json = &document.images[index];
                let label = json.uri.as_deref().or(json.name.as_deref()).map_or_default(|name| format!(" {name:?}"));
                repairs.add(format_args!("image {index}{label} ({})", problem.format_with_source()));
            }
        }
    }
    Ok(images)
}

/// An image whose pixels have been counted in the budget.
struct EncodedImage<'a> {
    bytes: &'a [u8],
    /// What decoding takes temporarily.
    scratch_bytes: u64,
}

fn read_header(source: &Source, index: usize) -> Result<EncodedImage<'_>> {
    let bytes = match (&source.images[index], source.document.images[index].buffer_view) {
        (Some(bytes), _) => bytes.as_deref().map_err(Problem::clone)?,
        (None, Some(view)) => source.get_view(view.0)?.0,
        (None, None) => return Err(invalid("it has neither a URI nor a buffer view")),
    };
    // Many images may name the same bytes, and each takes time to decode.
    source.budget.spend(bytes.len(), 1)?;
    let [pixel_bytes, scratch_bytes] = Undecoded::new(Cursor::new(bytes)).map_err(problem)?.cost();
    source.budget.spend(pixel_bytes as usize, 1)?;
    Ok(EncodedImage { bytes, scratch_bytes })
}

fn problem(error: io::Error) -> Problem {
    let kind = if error.kind() == io::ErrorKind::FileTooLarge { ErrorKind::TooLarge } else { ErrorKind::Invalid };
    kind.because("cannot decode it").with_source(error)
}
