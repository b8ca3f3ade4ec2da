//! The parts of glTF's JSON that are read and written. Nothing here is checked beyond its type.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, DMat4};
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Extras;

/// An index, a count or a code. glTF allows it to be written as `3.0` or `3e0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(try_from = "f64")]
pub(super) struct Whole(pub usize);

impl TryFrom<f64> for Whole {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        if f64::from(number as u32) == number {
            Ok(Self(number as usize))
        } else {
            Err(format!("expected a whole number from 0 to {}, found {number:?}", u32::MAX))
        }
    }
}

/// glTF forbids empty lists, and has no use for null, so those are not written.
pub(super) trait Member {
    fn is_absent(&self) -> bool {
        false
    }
}

impl Member for Whole {}
impl Member for f32 {}
impl Member for String {}

impl Member for bool {
    fn is_absent(&self) -> bool {
        !self
    }
}

impl<T> Member for Option<T> {
    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T> Member for Vec<T> {
    fn is_absent(&self) -> bool {
        self.is_empty()
    }
}

pub(super) type Attributes = BTreeMap<String, Whole>;

impl Member for Attributes {}

/// The most that an object in a list takes, apart from the objects within it.
pub(super) const MAX_OBJECT_BYTES: usize = 256;

macro_rules! assert_small {
    ($($name:ident),*) => { $(const _: () = assert!(size_of::<$name>() <= MAX_OBJECT_BYTES);)* };
}

assert_small!(Scene, Node, Mesh, Primitive, Skin, Camera, Light, Material, Texture, Sampler, Image);
assert_small!(Animation, Channel, AnimationSampler, Accessor, BufferView, Buffer);

/// Declares structs whose JSON names are in camel case.
macro_rules! objects {
    ($($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Debug, Default, Deserialize, Serialize)]
        #[serde(rename_all = "camelCase", remote = "Self")]
        $(#[$meta])*
        pub(super) struct $name {
            $($(#[$field_meta])* #[serde(skip_serializing_if = "Member::is_absent")] pub $field: $type,)*
        }

        // The derived code alone would also take a list for an object.
        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Object;
                impl<'de> Visitor<'de> for Object {
                    type Value = $name;

                    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                        f.write_str("an object")
                    }

                    fn visit_map<A: MapAccess<'de>>(self, members: A) -> Result<$name, A::Error> {
                        $name::deserialize(MapAccessDeserializer::new(members))
                    }
                }
                deserializer.deserialize_map(Object)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl Member for $name {
            fn is_absent(&self) -> bool {
                true $(&& self.$field.is_absent())*
            }
        }
    )*};
}

objects! {
    // Read by itself if the whole does not parse, as that of another version or with an unknown extension may not.
    Header { asset: Asset, #[serde(default)] extensions_required: Vec<String>, }
    Asset {
        version: String,
        min_version: Option<String>,
        generator: Option<String>,
        copyright: Option<String>,
    }

    #[serde(default)]
    Document {
        asset: Option<Asset>,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Whole,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        cameras: Vec<Camera>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        animations: Vec<Animation>,
        skins: Vec<Skin>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
        extensions: DocumentExtensions,
    }
    #[serde(default)]
    DocumentExtensions { #[serde(rename = "KHR_lights_punctual")] punctual: Lights, }
    Empty {}

    #[serde(default)]
    Scene { name: Option<Arc<str>>, nodes: Vec<Whole>, extras: Option<Extras>, }
    #[serde(default)]
    Node {
        name: Option<Arc<str>>,
        children: Vec<Whole>,
        matrix: Option<Box<[f64; 16]>>,
        #[serde(serialize_with = "serialize_translation")] translation: Option<[f64; 3]>,
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
        mesh: Option<Whole>,
        camera: Option<Whole>,
        skin: Option<Whole>,
        weights: Vec<f32>,
        extensions: Option<Box<NodeExtensions>>,
        extras: Option<Extras>,
    }
    NodeExtensions {
        #[serde(rename = "KHR_node_visibility")] visibility: Option<Visibility>,
        #[serde(rename = "KHR_lights_punctual")] punctual: Option<LightUse>,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Option<Instancing>,
    }
    Visibility { visible: Option<bool>, }
    LightUse { light: Whole, }
    Instancing { attributes: Attributes, }

    Mesh { name: Option<Arc<str>>, primitives: Vec<Primitive>, #[serde(default)] weights: Vec<f32>, extras: Option<Extras>, }
    Primitive {
        attributes: Attributes,
        indices: Option<Whole>,
        material: Option<Whole>,
        mode: Option<Whole>,
        #[serde(default)] targets: Vec<Attributes>,
        #[serde(default)] extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions { #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<Draco>, }
    Draco { buffer_view: Whole, attributes: Attributes, }
    Skin { joints: Vec<Whole>, skeleton: Option<Whole>, inverse_bind_matrices: Option<Whole>, }

    Camera {
        #[serde(rename = "type", default)] kind: String,
        perspective: Option<Perspective>,
        orthographic: Option<Orthographic>,
    }
    Perspective { yfov: f32, znear: f32, zfar: Option<f32>, }
    Orthographic { xmag: Option<f32>, ymag: f32, znear: f32, zfar: f32, }

    #[serde(default)]
    Lights { lights: Vec<Light>, }
    Light {
        #[serde(rename = "type")] kind: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        #[serde(default)] spot: Spot,
    }
    Spot { inner_cone_angle: Option<f32>, outer_cone_angle: Option<f32>, }

    #[serde(default)]
    Material {
        name: Option<Arc<str>>,
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<Box<TextureUse>>,
        occlusion_texture: Option<Box<TextureUse>>,
        emissive_texture: Option<Box<TextureUse>>,
        emissive_factor: Option<[f32; 3]>,
        alpha_mode: Option<String>,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
        extras: Option<Extras>,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<Empty>,
        #[serde(rename = "KHR_materials_emissive_strength")] emission: Option<Emission>,
        #[serde(rename = "KHR_materials_specular")] specular: Option<Specular>,
        #[serde(rename = "KHR_materials_sheen")] sheen: Option<Sheen>,
    }
    Emission { emissive_strength: Option<f32>, }
    Specular {
        specular_factor: Option<f32>,
        specular_color_factor: Option<[f32; 3]>,
        specular_texture: Option<Empty>,
        specular_color_texture: Option<Empty>,
    }
    Sheen {
        sheen_color_factor: Option<[f32; 3]>,
        sheen_roughness_factor: Option<f32>,
        sheen_color_texture: Option<Empty>,
        sheen_roughness_texture: Option<Empty>,
    }
    MetallicRoughness {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<Box<TextureUse>>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<Box<TextureUse>>,
    }
    TextureUse {
        index: Whole,
        tex_coord: Option<Whole>,
        scale: Option<f32>,
        strength: Option<f32>,
        #[serde(default)] extensions: TextureUseExtensions,
    }
    #[serde(default)]
    TextureUseExtensions { #[serde(rename = "KHR_texture_transform")] transform: TextureTransform, }
    TextureTransform { offset: Option<[f32; 2]>, rotation: Option<f32>, scale: Option<[f32; 2]>, tex_coord: Option<Whole>, }
    Texture { source: Option<Whole>, sampler: Option<Whole>, #[serde(default)] extensions: TextureExtensions, }
    TextureExtensions { #[serde(rename = "EXT_texture_webp")] webp: Option<ImageUse>, }
    ImageUse { source: Option<Whole>, }
    #[serde(default)]
    Sampler { mag_filter: Whole, min_filter: Whole, wrap_s: Whole, wrap_t: Whole, }
    Image { name: Option<String>, uri: Option<String>, buffer_view: Option<Whole>, mime_type: Option<String>, }

    #[serde(default)]
    Animation { name: Option<Arc<str>>, channels: Vec<Channel>, samplers: Vec<AnimationSampler>, extras: Option<Extras>, }
    Channel { sampler: Whole, target: ChannelTarget, }
    #[serde(default)]
    ChannelTarget { node: Option<Whole>, path: String, extensions: TargetExtensions, }
    TargetExtensions { #[serde(rename = "KHR_animation_pointer")] pointer: Option<Pointer>, }
    Pointer { pointer: String, }
    AnimationSampler { input: Whole, output: Whole, interpolation: Option<String>, }

    Accessor {
        buffer_view: Option<Whole>,
        #[serde(default)] byte_offset: Whole,
        component_type: Whole,
        #[serde(default)] normalized: bool,
        count: Whole,
        #[serde(rename = "type")] shape: String,
        #[serde(skip_deserializing)] min: Vec<f32>,
        #[serde(skip_deserializing)] max: Vec<f32>,
        sparse: Option<Sparse>,
    }
    Sparse { count: Whole, indices: SparseArray, values: SparseArray, }
    SparseArray { buffer_view: Whole, #[serde(default)] byte_offset: Whole, #[serde(default)] component_type: Whole, }
    BufferView {
        buffer: Whole,
        #[serde(default)] byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Option<Whole>,
        target: Option<Whole>,
        #[serde(default)] extensions: Meshopts<Meshopt>,
    }
    Meshopt {
        buffer: Whole,
        #[serde(default)] byte_offset: Whole,
        byte_length: Whole,
        byte_stride: Whole,
        count: Whole,
        mode: String,
        filter: Option<String>,
    }
    Buffer { uri: Option<String>, byte_length: Whole, #[serde(default)] extensions: Meshopts<Fallback>, }
    #[serde(default)]
    Fallback { fallback: bool, }
}

/// The extension has two names, and the later adds to the earlier.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct Meshopts<T> {
    #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")]
    pub meshopt: Option<T>,
}

impl<T> Member for Meshopts<T> {
    fn is_absent(&self) -> bool {
        self.meshopt.is_none()
    }
}

impl Document {
    /// At most `targets` of a node's own morph weights, or else of its mesh's. Both must exist.
    pub fn rest_weights(&self, node: usize, targets: usize) -> &[f32] {
        let Node { weights, mesh, .. } = &self.nodes[node];
        let weights = mesh.filter(|_| weights.is_empty()).map_or(weights, |mesh| &self.meshes[mesh.0].weights);
        &weights[..weights.len().min(targets)]
    }
}

/// Coordinates that came from an f32 get its shortest digits.
fn serialize_translation<S: Serializer>(translation: &Option<[f64; 3]>, serializer: S) -> Result<S::Ok, S::Error> {
    let precise = translation.unwrap_or_default();
    let rounded = precise.map(|coordinate| coordinate as f32);
    if rounded.map(f64::from) == precise { rounded.serialize(serializer) } else { precise.serialize(serializer) }
}

impl Node {
    pub fn get_matrix(&self) -> Option<Affine3A> {
        self.matrix.as_ref().map(|matrix| Affine3A::from_mat4(DMat4::from_cols_array(matrix).as_mat4()))
    }

    pub fn get_translation(&self) -> [f64; 3] {
        let from_matrix = self.matrix.as_ref().map(|matrix| [matrix[12], matrix[13], matrix[14]]);
        from_matrix.or(self.translation).unwrap_or_default()
    }

    pub fn get_visibility(&self) -> Option<bool> {
        self.extensions.as_ref()?.visibility.as_ref()?.visible
    }

    pub fn get_light(&self) -> Option<Whole> {
        Some(self.extensions.as_ref()?.punctual.as_ref()?.light)
    }

    pub fn get_instancing(&self) -> Option<&Attributes> {
        Some(&self.extensions.as_ref()?.instancing.as_ref()?.attributes)
    }
}

impl Material {
    /// In the order of [`Map`](crate::asset::Map).
    pub fn maps(&self) -> [Option<&TextureUse>; 5] {
        let MetallicRoughness { base_color_texture, metallic_roughness_texture, .. } = &self.pbr_metallic_roughness;
        [
            base_color_texture,
            metallic_roughness_texture,
            &self.normal_texture,
            &self.occlusion_texture,
            &self.emissive_texture,
        ]
        .map(Option::as_deref)
    }

    /// Those of specular and sheen are not read.
    pub fn has_further_maps(&self) -> bool {
        let MaterialExtensions { specular, sheen, .. } = &self.extensions;
        specular.iter().any(|it| it.specular_texture.is_some() || it.specular_color_texture.is_some())
            || sheen.iter().any(|it| it.sheen_color_texture.is_some() || it.sheen_roughness_texture.is_some())
    }

    /// With no metal and no specular reflection, glTF's model is a matte one.
    pub fn is_matte(&self) -> bool {
        let specular = self.extensions.specular.as_ref().and_then(|it| it.specular_factor);
        (specular, self.pbr_metallic_roughness.metallic_factor) == (Some(0.0), Some(0.0))
            && self.extensions.sheen.is_none()
    }
}
