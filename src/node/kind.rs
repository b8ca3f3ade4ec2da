//! What a node is, besides a transform.

use super::{Camera, Canvas, Emitter, Light, Lod, Shape, Sprite, Switch, Terrain, Text};

/// A handle to a mesh that a scene holds. Another scene rejects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MeshId {
    pub(crate) index: u32,
    /// Unique within the process.
    pub(crate) serial: u64,
}

/// A handle to a material that a scene holds. Another scene rejects it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MaterialId(pub(crate) u64);

/// The value of one [`Kind`], for [`Scene::get`](crate::Scene::get).
pub trait KindValue: Into<Kind> + sealed::Sealed {}

mod sealed {
    pub trait Sealed: Sized {
        /// The name of its kind.
        const NAME: &'static str;

        /// The value, if `kind` is the kind that has one of this type.
        fn of(kind: super::Kind) -> Option<Self>;
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $variant:ident($value:ty) = $name:literal,)*) => {
        /// What a node is, besides a transform.
        #[derive(Clone, Debug, Default, PartialEq)]
        #[non_exhaustive]
        pub enum Kind {
            /// No content: it only groups its children.
            #[default]
            Group,
            $($(#[$doc])* $variant($value),)*
        }

        impl Kind {
            /// One word for the kind, such as `"mesh"`.
            pub fn name(&self) -> &'static str {
                match self {
                    Self::Group => "group",
                    $(Self::$variant(_) => $name,)*
                }
            }
        }

        $(impl From<$value> for Kind {
            fn from(value: $value) -> Self {
                Self::$variant(value)
            }
        }

        impl KindValue for $value {}

        impl sealed::Sealed for $value {
            const NAME: &'static str = $name;

            fn of(kind: Kind) -> Option<Self> {
                if let Kind::$variant(value) = kind { Some(value) } else { None }
            }
        })*
    };
}

kinds! {
    /// An instance of a mesh.
    Mesh(MeshId) = "mesh",
    /// A camera.
    Camera(Camera) = "camera",
    /// A source of light.
    Light(Light) = "light",
    /// A group that shows only some of its children.
    Switch(Switch) = "switch",
    /// A group that shows one child, by its size on screen.
    Lod(Lod) = "lod",
    /// A source of particles.
    Emitter(Emitter) = "emitter",
    /// A height field.
    Terrain(Terrain) = "terrain",
    /// The root of a 2D tree.
    Canvas(Canvas) = "canvas",
    /// An image on a canvas.
    Sprite(Sprite) = "sprite",
    /// A shape on a canvas.
    Shape(Shape) = "shape",
    /// Text on a canvas.
    Text(Text) = "text",
}
