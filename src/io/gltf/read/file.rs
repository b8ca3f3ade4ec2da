//! Reads a file with the buffers and images that it names. This is the only way from it to other files.

use std::fs;
use std::io::Read;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::MAX_BYTES;
use super::budget::Budget;
use super::container::{self, Container};
use super::error::{ErrorKind, Problem, Result, Within, invalid};
use super::schema::{Buffer, BufferView, Document, Whole};
use super::source::{SharedBytes, SourceFile};
use super::uri::{self, Resource};

/// A file that is being loaded.
pub(in crate::io::gltf) struct Source {
    pub file: Arc<SourceFile>,
    pub(super) budget: Budget,
    /// What URIs are relative to, or `None` if no file may be read. Canonical, as is `root`.
    directory: Option<PathBuf>,
    root: Option<PathBuf>,
}

impl Deref for Source {
    type Target = SourceFile;

    fn deref(&self) -> &SourceFile {
        &self.file
    }
}

impl Source {
    pub fn open(path: &Path, root: Option<&Path>) -> Result<Self> {
        let budget = Budget::default();
        let bytes = read_file(path, &budget, "cannot read the file")?;
        let directory = path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Self::from_bytes(bytes, budget, Some(directory), root)
    }

    pub fn from_reader(reader: &mut dyn Read, root: Option<&Path>) -> Result<Self> {
        let budget = Budget::default();
        let bytes = read_to_end(reader, 0, None, &budget, "cannot read the stream")?;
        Self::from_bytes(bytes, budget, root, root)
    }

    fn from_bytes(bytes: Vec<u8>, budget: Budget, directory: Option<&Path>, root: Option<&Path>) -> Result<Self> {
        let directory = directory.map(canonicalize).transpose()?;
        let root = root.map(canonicalize).transpose()?;
        let Container { mut document, json, binary, extra_chunks } = container::parse(bytes, &budget)?;

        let mut source = Self { file: Arc::default(), budget, directory, root };
        let buffers = source.read_buffers(&mut document, binary)?;
        let images = source.read_images(&mut document);
        *source.get_file_mut() = SourceFile { json, document, buffers, images, extra_chunks, ..SourceFile::default() };
        source.expand_meshopt()?;
        (0..source.document.buffer_views.len()).try_for_each(|index| source.get_view(index).map(drop))?;
        source.expand_draco()?;
        source.check_accessors()?;
        Ok(source)
    }

    pub fn get_file_mut(&mut self) -> &mut SourceFile {
        Arc::get_mut(&mut self.file).expect("the file is shared only once it is open")
    }

    /// Takes in decoded bytes as a buffer, and returns a view of them all.
    pub fn add_buffer(&mut self, bytes: Vec<u8>) -> BufferView {
        let buffers = &mut self.get_file_mut().buffers;
        let view = BufferView { buffer: Whole(buffers.len()), byte_length: Whole(bytes.len()), ..Default::default() };
        buffers.push(bytes.into());
        view
    }

    /// The URIs are taken out of `document`, since data URIs would stay in memory as long as it does.
    fn read_buffers(&self, document: &mut Document, mut binary: Option<SharedBytes>) -> Result<Vec<SharedBytes>> {
        let has_meshopt = document.buffer_views.iter().any(|view| view.extensions.meshopt.is_some());
        let read = |(index, buffer): (usize, Buffer)| {
            // Such a buffer stands in for what is decoded from another.
            let is_fallback = buffer.extensions.meshopt.as_ref().is_some_and(|meshopt| meshopt.fallback)
                || (has_meshopt && buffer.uri.is_none() && binary.is_none());
            if is_fallback {
                return Ok(SharedBytes::default());
            }
            self.read_buffer(&buffer, binary.take()).within("buffer", index)
        };
        std::mem::take(&mut document.buffers).into_iter().enumerate().map(read).collect()
    }

    fn read_buffer(&self, buffer: &Buffer, binary_chunk: Option<SharedBytes>) -> Result<SharedBytes> {
        let mut bytes = match &buffer.uri {
            Some(uri) => self.read_uri(uri)?,
            None => binary_chunk.ok_or_else(|| invalid("it has no URI, and is not the binary chunk of a GLB file"))?,
        };
        let (found, expected) = (bytes.len(), buffer.byte_length.0);
        if found < expected {
            return Err(invalid(format_args!("it should hold {expected} bytes, but has only {found}")));
        }
        bytes.range.end = bytes.range.start + expected;
        Ok(bytes)
    }

    /// Reads unused images too, for saving. Whether a failure matters is decided where an image is needed.
    fn read_images(&self, document: &mut Document) -> Vec<Option<Result<SharedBytes>>> {
        let mut files = HashMap::default();
        let read = |image: &mut super::schema::Image| {
            if let Some(data_uri) = image.uri.take_if(|uri| uri::is_embedded(uri)) {
                return Some(self.read_uri(&data_uri));
            }
            Some(files.entry(image.uri.clone()?).or_insert_with_key(|uri| self.read_uri(uri)).clone())
        };
        document.images.iter_mut().map(read).collect()
    }

    /// The bytes of a `data:` URI, or of a file named relative to the glTF file.
    fn read_uri(&self, uri: &str) -> Result<SharedBytes> {
        self.budget.spend(uri.len(), 1)?;
        let name = match uri::resolve(uri)? {
            Resource::Embedded(bytes) => return Ok(bytes.into()),
            Resource::File(name) => name,
        };
        let Some(directory) = &self.directory else {
            return Err(ErrorKind::OutsideRoot.because(format_args!(
                "{uri:?} is an external file, and a stream has no directory. Name one with Loader::root"
            )));
        };
        let path = canonicalize(&directory.join(name))?;
        if !self.root.as_ref().is_some_and(|root| path.starts_with(root)) {
            let cause = if !path.starts_with(directory) {
                Some("lies outside the file's directory")
            } else {
                path.ancestors().take_while(|&ancestor| ancestor != directory).any(is_hidden).then_some("is hidden")
            };
            if let Some(cause) = cause {
                return Err(ErrorKind::OutsideRoot.because(format_args!(
                    "{uri:?} {cause}. To allow it, name a directory that holds it with --root or Loader::root"
                )));
            }
        }
        if !path.is_file() {
            return Err(ErrorKind::Unreadable.because(format_args!("{uri:?} is not a file")));
        }
        read_file(&path, &self.budget, &format!("cannot read {uri:?}")).map(Into::into)
    }
}

fn is_hidden(path: &Path) -> bool {
    #[cfg(windows)]
    {
        const FILE_ATTRIBUTE_HIDDEN: u32 = 2;
        let attributes = path.metadata().map_or(0, |it| std::os::windows::fs::MetadataExt::file_attributes(&it));
        if attributes & FILE_ATTRIBUTE_HIDDEN != 0 {
            return true;
        }
    }
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn read_file(path: &Path, budget: &Budget, error_message: &str) -> Result<Vec<u8>> {
    let unreadable = |error| Problem::from_io_error(error_message, error);
    let file = fs::File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    read_to_end(file, size, Some(path), budget, error_message)
}

/// `size` is the expected number of bytes, or 0 if it is unknown. `path` is `None` for a stream.
fn read_to_end(
    reader: impl Read,
    size: u64,
    path: Option<&Path>,
    budget: &Budget,
    error_message: &str,
) -> Result<Vec<u8>> {
    let count_bytes = |bytes: u64| {
        budget.supply(path, bytes);
        budget.spend(bytes.try_into().unwrap_or(usize::MAX), 1)
    };
    if size > 0 {
        count_bytes(size)?;
    }
    // A pipe has no size, so the limit must also hold while reading.
    let mut bytes = Vec::with_capacity(size as usize);
    reader.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| Problem::from_io_error(error_message, error))?;
    count_bytes((bytes.len() as u64).saturating_sub(size))?;
    Ok(bytes)
}

/// With `..` and symbolic links resolved, so that neither leads out of a root unseen.
fn canonicalize(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(|error| Problem::from_io_error(format_args!("cannot find {path:?}"), error))
}
