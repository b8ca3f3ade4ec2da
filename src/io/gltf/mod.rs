//! Loads glTF 2.0, as `.gltf` or `.glb`, and saves `.glb`.
//!
//! ```no_run
//! use phalanx::{Scene, gltf};
//!
//! let mut scene = Scene::new();
//! let root = scene.root();
//! let truck = gltf::load(&mut scene, root, "truck.glb")?;
//! let second = scene.clone_subtree(truck.top(), root)?; // shares the meshes
//! scene.set_position(second, [4.0, 0.0, 0.0])?;
//! gltf::save(&scene, root, "convoy.glb")?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod codes;
mod driven;
mod error;
mod extras;
mod model;
mod read;
mod schema;
mod source;
mod write;

use std::io::Read;
use std::path::{Path, PathBuf};

pub use error::{Error, ErrorKind};
pub use extras::{Extras, ParseExtrasError};
pub use model::Model;
pub use write::{SaveError, Saver, Unsupported};

use crate::scene::Scene;
use crate::tree::NodeId;

/// The most bytes that one load may read and decode, its buffers, vertices and images together.
///
/// Small files get less: 512 MiB, and 256 bytes for each byte of the file and of those that it names.
pub const MAX_BYTES: u64 = 4 << 30;

/// Adds the file's default scene under `parent`, with the default [`Loader`].
pub fn load(scene: &mut Scene, parent: NodeId, path: impl AsRef<Path>) -> Result<Model, Error> {
    Loader::default().load(scene, parent, path)
}

/// Writes `top` and all beneath it as a `.glb` file, with the default [`Saver`].
pub fn save(scene: &Scene, top: NodeId, path: impl AsRef<Path>) -> Result<(), SaveError> {
    Saver::default().save(scene, top, path).map(drop)
}

/// Settings for loading. A file never reaches the network, and by default it reads no hidden file,
/// and none outside its own directory.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Loader {
    root: Option<PathBuf>,
}

impl Loader {
    /// Also lets files refer to buffers and images anywhere under `directory`, hidden ones too.
    pub fn root(self, directory: impl Into<PathBuf>) -> Self {
        Self { root: Some(directory.into()) }
    }

    /// Adds the file's default scene under `parent`, inside one new group.
    /// After an error the scene is as it was.
    pub fn load(&self, scene: &mut Scene, parent: NodeId, path: impl AsRef<Path>) -> Result<Model, Error> {
        let path = path.as_ref();
        let source = read::Source::open(path, self.root.as_deref());
        source.and_then(|source| read::load(source, scene, parent)).map_err(|problem| problem.into_error(Some(path)))
    }

    /// As [`Self::load`], from a stream or a `&[u8]` that holds a `.glb` or a `.gltf`.
    ///
    /// External buffers and images are relative to [`Self::root`]. Without a root, no file is read.
    #[doc(alias("from_bytes", "from_slice", "from_reader"))]
    pub fn load_from(&self, scene: &mut Scene, parent: NodeId, mut reader: impl Read) -> Result<Model, Error> {
        let source = read::Source::from_reader(&mut reader, self.root.as_deref());
        source.and_then(|source| read::load(source, scene, parent)).map_err(|problem| problem.into_error(None))
    }
}
