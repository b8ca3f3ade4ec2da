//! The numbers and names that glTF gives to things, for reading and for writing.

use std::ops::RangeInclusive;

use super::error::{Result, invalid};
use super::schema::{Accessor, Whole};
use crate::asset::{Filter, Topology, Wrap};

pub(super) const LIGHTS: &str = "KHR_lights_punctual";
pub(super) const POINTER: &str = "KHR_animation_pointer";
pub(super) const VISIBILITY: &str = "KHR_node_visibility";
pub(super) const UNLIT: &str = "KHR_materials_unlit";
pub(super) const EMISSIVE_STRENGTH: &str = "KHR_materials_emissive_strength";
pub(super) const TEXTURE_TRANSFORM: &str = "KHR_texture_transform";
pub(super) const SHEEN: &str = "KHR_materials_sheen";
pub(super) const SPECULAR: &str = "KHR_materials_specular";
pub(super) const QUANTIZATION: &str = "KHR_mesh_quantization";
pub(super) const INSTANCING: &str = "EXT_mesh_gpu_instancing";
pub(super) const DRACO: &str = "KHR_draco_mesh_compression";
pub(super) const MESHOPT: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];

/// The extensions that a file may require.
const EXTENSIONS: [&str; 14] = [
    LIGHTS,
    POINTER,
    VISIBILITY,
    UNLIT,
    EMISSIVE_STRENGTH,
    TEXTURE_TRANSFORM,
    SHEEN,
    SPECULAR,
    QUANTIZATION,
    DRACO,
    MESHOPT[0],
    MESHOPT[1],
    INSTANCING,
    "EXT_texture_webp",
];

pub(super) fn is_supported(extension: &str) -> bool {
    EXTENSIONS.contains(&extension)
}

/// Those of `names` that are not supported, as many as a message has room for.
pub(super) fn unknown(names: &[String]) -> impl Iterator<Item = &String> {
    names.iter().filter(|name| !is_supported(name)).take(50)
}

/// The ends of the pointers to a node's visibility and to a material's colour.
pub(super) const VISIBLE_PATH: &str = "extensions/KHR_node_visibility/visible";
pub(super) const BASE_COLOR_PATH: &str = "pbrMetallicRoughness/baseColorFactor";

/// Values with their codes. The first is the default.
pub(super) struct Codes<T: 'static>(&'static [(usize, T)]);

impl<T: Copy + PartialEq> Codes<T> {
    pub fn find(&self, code: Whole) -> Option<T> {
        self.0.iter().find(|entry| entry.0 == code.0).map(|entry| entry.1)
    }

    pub fn value(&self, code: Whole) -> T {
        self.find(code).unwrap_or(self.0[0].1)
    }

    pub fn code(&self, value: T) -> Whole {
        Whole(self.0.iter().find(|entry| entry.1 == value).unwrap_or(&self.0[0]).0)
    }
}

pub(super) const WRAPS: Codes<Wrap> = Codes(&[(10497, Wrap::Repeat), (33071, Wrap::Clamp), (33648, Wrap::Mirror)]);

/// The filter within a mipmap, and that between two.
pub(super) const FILTERS: Codes<(Filter, Option<Filter>)> = Codes(&[
    (9987, (Filter::Smooth, Some(Filter::Smooth))),
    (9986, (Filter::Nearest, Some(Filter::Smooth))),
    (9985, (Filter::Smooth, Some(Filter::Nearest))),
    (9984, (Filter::Nearest, Some(Filter::Nearest))),
    (9729, (Filter::Smooth, None)),
    (9728, (Filter::Nearest, None)),
]);

/// The modes that are plain lists.
pub(super) const MODES: Codes<Topology> =
    Codes(&[(4, Topology::Triangles), (1, Topology::Lines), (0, Topology::Points)]);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    pub fn from_code(code: usize) -> Result<Self> {
        COMPONENTS.find(Whole(code)).ok_or_else(|| invalid(format_args!("{code} is not a component type")))
    }

    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    #[inline]
    pub fn get_integer_range(self) -> Option<RangeInclusive<f32>> {
        match self {
            Self::I8 => Some(-128.0..=127.0),
            Self::U8 => Some(0.0..=255.0),
            Self::I16 => Some(-32768.0..=32767.0),
            Self::U16 => Some(0.0..=65535.0),
            Self::U32 => Some(0.0..=u32::MAX as f32),
            Self::F32 => None,
        }
    }

    /// What a normalized integer stands for.
    #[inline]
    pub fn normalize(self, value: f32) -> f32 {
        self.get_integer_range().map_or(value, |range| (value / range.end()).max(-1.0))
    }
}

pub(super) const COMPONENTS: Codes<Component> = Codes(&[
    (5126, Component::F32),
    (5120, Component::I8),
    (5121, Component::U8),
    (5122, Component::I16),
    (5123, Component::U16),
    (5125, Component::U32),
]);

/// Each type of element, with its columns and the components in each.
pub(super) const SHAPES: [(&str, [usize; 2]); 7] = [
    ("SCALAR", [1, 1]),
    ("VEC2", [1, 2]),
    ("VEC3", [1, 3]),
    ("VEC4", [1, 4]),
    ("MAT4", [4, 4]),
    ("MAT3", [3, 3]),
    ("MAT2", [2, 2]),
];

/// The first type that has so many components.
pub(super) fn shape_of(components: usize) -> &'static str {
    SHAPES.iter().find(|(_, [columns, rows])| columns * rows == components).map_or("", |shape| shape.0)
}

impl Accessor {
    pub fn get_element_size(&self) -> Result<usize> {
        let shape = SHAPES.iter().find(|(name, _)| *name == self.shape);
        let &(_, [columns, rows]) = shape.ok_or_else(|| invalid(format_args!("{:?} is not a type", self.shape)))?;
        let column = rows * Component::from_code(self.component_type.0)?.size();
        // Each column of a matrix starts on a multiple of four bytes.
        Ok(if columns == 1 { column } else { columns * column.next_multiple_of(4) })
    }
}
