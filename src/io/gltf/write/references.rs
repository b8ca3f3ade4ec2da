//! The top-level arrays of a document, and every path at which one of their objects holds an index into another.
//!
//! Copying objects between documents and removing unreferenced ones both follow these tables. An extension that is
//! not listed may hold indices anywhere, so its objects can only stay in a document that is not renumbered.

use std::ops::{Index, IndexMut};

use super::codes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum List {
    BufferViews,
    Accessors,
    Images,
    Samplers,
    Textures,
    Materials,
    Variants,
    Meshes,
    Cameras,
    Lights,
    Skins,
    Nodes,
    Scenes,
    Animations,
}

impl List {
    /// Each with its path from the root of the document.
    pub const ALL: [(Self, &str); 14] = [
        (Self::BufferViews, "bufferViews"),
        (Self::Accessors, "accessors"),
        (Self::Images, "images"),
        (Self::Samplers, "samplers"),
        (Self::Textures, "textures"),
        (Self::Materials, "materials"),
        (Self::Variants, "extensions/KHR_materials_variants/variants"),
        (Self::Meshes, "meshes"),
        (Self::Cameras, "cameras"),
        (Self::Lights, "extensions/KHR_lights_punctual/lights"),
        (Self::Skins, "skins"),
        (Self::Nodes, "nodes"),
        (Self::Scenes, "scenes"),
        (Self::Animations, "animations"),
    ];

    /// The path pattern and the target of each reference. Those of animation channels are weak, and not listed.
    pub fn get_references(self) -> &'static [(&'static str, Self)] {
        match self {
            Self::Accessors => &[("bufferView", Self::BufferViews), ("sparse/*/bufferView", Self::BufferViews)],
            Self::Images => &[("bufferView", Self::BufferViews)],
            Self::Textures => {
                &[("source", Self::Images), ("extensions/*/source", Self::Images), ("sampler", Self::Samplers)]
            }
            Self::Materials => &[
                ("*Texture/index", Self::Textures),
                ("pbrMetallicRoughness/*Texture/index", Self::Textures),
                ("extensions/*/*Texture/index", Self::Textures),
            ],
            Self::Meshes => &[
                ("primitives/*/attributes/*", Self::Accessors),
                ("primitives/*/indices", Self::Accessors),
                ("primitives/*/targets/*/*", Self::Accessors),
                ("primitives/*/material", Self::Materials),
                ("primitives/*/extensions/KHR_materials_variants/mappings/*/material", Self::Materials),
                ("primitives/*/extensions/KHR_materials_variants/mappings/*/variants/*", Self::Variants),
            ],
            Self::Skins => {
                &[("inverseBindMatrices", Self::Accessors), ("joints/*", Self::Nodes), ("skeleton", Self::Nodes)]
            }
            Self::Nodes => &[
                ("children/*", Self::Nodes),
                ("mesh", Self::Meshes),
                ("camera", Self::Cameras),
                ("skin", Self::Skins),
                ("extensions/KHR_lights_punctual/light", Self::Lights),
                ("extensions/EXT_mesh_gpu_instancing/attributes/*", Self::Accessors),
            ],
            Self::Scenes => &[("nodes/*", Self::Nodes)],
            Self::Animations => &[("samplers/*/input", Self::Accessors), ("samplers/*/output", Self::Accessors)],
            Self::BufferViews | Self::Samplers | Self::Variants | Self::Cameras | Self::Lights => &[],
        }
    }

    /// The path patterns of the objects, within one of this list's, that can have an `extensions` member.
    pub fn get_extensible_paths(self) -> &'static [&'static str] {
        match self {
            Self::Materials => {
                &["", "pbrMetallicRoughness", "*Texture", "pbrMetallicRoughness/*Texture", "extensions/*/*Texture"]
            }
            Self::Meshes => &["", "primitives/*"],
            _ => &[""],
        }
    }

    /// Splits a `KHR_animation_pointer` pointer into the object that it starts from and the path within that.
    pub fn split_pointer(pointer: &str) -> Option<(Self, usize, &str)> {
        Self::ALL.into_iter().find_map(|(list, path)| {
            let (index, rest) = pointer.strip_prefix('/')?.strip_prefix(path)?.strip_prefix('/')?.split_once('/')?;
            Some((list, index.parse().ok()?, rest))
        })
    }

    pub fn format_pointer(self, index: usize, path: &str) -> String {
        format!("/{}/{index}/{path}", Self::ALL[self as usize].1)
    }
}

/// Whether [`List::get_references`] covers every index that the extension can hold. Each `KHR_materials_`
/// extension but the variants refers only to textures, through members whose names end in `Texture`.
pub(super) fn has_known_references(extension: &str) -> bool {
    codes::is_supported(extension)
        || extension.starts_with("KHR_materials_")
        || ["KHR_texture_basisu", "EXT_texture_avif", "MSFT_texture_dds"].contains(&extension)
}

/// A value for each [`List`].
#[derive(Default)]
pub(super) struct PerList<T>([T; List::ALL.len()]);

impl<T> PerList<T> {
    pub fn from_fn(mut create: impl FnMut(List, &'static str) -> T) -> Self {
        Self(List::ALL.map(|(list, path)| create(list, path)))
    }
}

impl<T> Index<List> for PerList<T> {
    type Output = T;

    fn index(&self, list: List) -> &T {
        &self.0[list as usize]
    }
}

impl<T> IndexMut<List> for PerList<T> {
    fn index_mut(&mut self, list: List) -> &mut T {
        &mut self.0[list as usize]
    }
}
