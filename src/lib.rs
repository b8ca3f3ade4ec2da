//! A scene graph and renderer on wgpu that stays a real tree at a million nodes.
//!
//! Build a [`Scene`] of nodes, each with a transform relative to its parent. Every frame, phalanx computes
//! the world matrices that changed, one depth level at a time and on all cores, uploads them to a
//! storage buffer, and draws all nodes that share a mesh with one instanced call.
//!
//! ```
//! use phalanx::{Camera, Color, Mesh, Node, Renderer, Scene, glam::Quat};
//!
//! let mut scene = Scene::new();
//! let jet = scene.add_mesh(Mesh::aircraft());
//! let leader = scene.spawn(scene.root(), Node::mesh(jet).tint(Color::hex(0xff8040)))?;
//! for side in [-1.0, 1.0] {
//!     scene.spawn(leader, Node::mesh(jet).at([side, 0.0, 1.0]))?;
//! }
//! scene.rotate(leader, Quat::from_rotation_z(0.4))?; // the followers bank too
//!
//! let camera = Node::camera(Camera::default()).at([2.0, 2.0, -3.0]).looking_at([0.0, 0.0, 0.5]);
//! let camera = scene.spawn(scene.root(), camera)?;
//! let image = Renderer::new()?.capture(&mut scene, camera, [640, 360])?;
//! assert_eq!(image.size(), [640, 360]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Space is right-handed with Y up, and angles are radians. Cameras, lights and
//! [`Mesh::aircraft`] face -Z.
//!
//! | Cargo feature | Adds |
//! | --- | --- |
//! | `window` | `Viewer`, a window with an orbit camera and an inspector |
//! | `gltf` | the `gltf` module |
//! | `tracks` | the `tracks` module, for flight logs |
//! | `text` | `Text` on a canvas, with a built-in font |
//! | `image` | `Image::load`, `Image::save`, `Terrain::load`, `Film` |
//! | `picking` | `Picker` |
//! | `cli` (default) | the `phalanx` command, and all of the above |

mod animation;
mod asset;
mod error;
#[cfg(feature = "image")]
mod film;
mod io;
mod math;
mod node;
mod parallel;
#[cfg(feature = "picking")]
mod query;
mod render;
mod scene;
mod serial;
mod tree;
mod visibility;
#[cfg(feature = "window")]
mod window;

pub use animation::{Clip, ClipBuilder, ClipError, Easing, Keys, LoopMode, Playback};
pub use asset::{
    Alpha, Filter, Image, ImageSizeError, Material, Mesh, MeshBuilder, MeshError, MeshPart, Picture, Shader, Texture,
    Topology, Wrap,
};
pub use error::{InvalidValue, SharedError, SharedIoError};
#[cfg(feature = "image")]
pub use film::{Film, FilmError, FramePattern};
#[cfg(feature = "gltf")]
pub use io::gltf;
#[cfg(feature = "tracks")]
pub use io::tracks;
#[cfg(feature = "image")]
pub use io::whole_file::save_bytes;
pub use math::{Bounds, Color, Inherit, ParseColorError, Ray, Rect, Transform};
pub use node::{
    Align, Blend, Camera2d, Canvas, Corner, FontId, Geometry as ShapeGeometry, Path2d, PathSegment, Shape, Sprite, Text,
};
pub use node::{
    Billboard, Camera, Dof, Emitter, Intrinsics, Kind, KindValue, Light, Lod, MaterialId, MeshId, Node, Skin, Space,
    Switch, Tags, Terrain, TerrainError,
};
#[cfg(feature = "picking")]
pub use query::{Hit, Picker};
pub use render::{
    BatchFormat, BatchImages, BatchStrip, BatchTarget, Format, FrameStats, GpuTimes, PendingBatch, PendingImage,
    RenderError, Renderer, ShaderError, Survey, Target, View, WorldMatrices,
};
pub use scene::{Ancestors, Children, Descendants, DescendantsWithDepth, NamedNodes};
pub use scene::{AttachError, Background, Clouds, Edits, Keep, Scene, SceneError, Sky, Step, Subtree};
pub use tree::NodeId;
pub use visibility::{CameraMatrices, Eye, Orbit};
#[cfg(feature = "window")]
pub use window::{EditLog, FileRequest, Frame, Inspector, Timeline, Viewer, ViewerError};
#[cfg(feature = "window")]
pub use winit;
pub use {glam, wgpu};

/// Makes the examples in the README and the manual part of the tests.
#[cfg(all(doctest, feature = "cli"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/scenes.md")]
#[doc = include_str!("../docs/kinds.md")]
#[doc = include_str!("../docs/animation.md")]
#[doc = include_str!("../docs/2d.md")]
#[doc = include_str!("../docs/drawing.md")]
#[doc = include_str!("../docs/viewer.md")]
#[doc = include_str!("../docs/films.md")]
#[doc = include_str!("../docs/cameras.md")]
#[doc = include_str!("../docs/embedding.md")]
#[doc = include_str!("../docs/gltf.md")]
#[doc = include_str!("../docs/tracks.md")]
struct Manual;
