//! How a surface takes light.

use glam::{Vec3, Vec4};

use super::{Notes, Shader, Texture};
use crate::math::Color;

/// What a surface is made of.
///
/// Its base colour is the product of this colour, the texture, the vertex colours, and the node's
/// own colour and inherited tint. A surface reflects no more than it receives, so each factor is
/// held between 0 and 1, the node's two together.
///
/// ```
/// # use phalanx::{Color, Material, Mesh};
/// let gold = Mesh::sphere().material(Material::pbr(Color::hex(0xffd27a), 1.0, 0.25));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Material {
    pub(crate) color: Color,
    pub(crate) shading_model: ShadingModel,
    pub(crate) metallic: f32,
    pub(crate) roughness: f32,
    pub(crate) emissive: Color,
    /// The tint of a non-metal's reflection, and its strength.
    pub(crate) specular: Vec4,
    /// Its colour, and its roughness.
    pub(crate) sheen: Vec4,
    /// By [`Map`].
    pub(crate) maps: [Option<Texture>; MAPS],
    pub(crate) normal_scale: f32,
    pub(crate) occlusion_strength: f32,
    pub(crate) double_sided: bool,
    pub(crate) alpha: Option<Alpha>,
    /// Whether a node's own alpha is tested against the cutoff, as an animated material's is, and does not fade it.
    pub(crate) masks_by_node_alpha: bool,
    pub(crate) shader: Option<Shader>,
    #[cfg_attr(not(feature = "gltf"), expect(dead_code, reason = "only saving reads them"))]
    pub(crate) notes: Notes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ShadingModel {
    Unlit,
    Lambertian,
    Physical,
}

/// The textures of a material, in the order of their bindings in `shaders/material.wesl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Map {
    Color,
    MetallicRoughness,
    Normal,
    Occlusion,
    Emissive,
}

pub(crate) const MAPS: usize = Map::ALL.len();

impl Map {
    pub const ALL: [Self; 5] = [Self::Color, Self::MetallicRoughness, Self::Normal, Self::Occlusion, Self::Emissive];

    /// Whether its bytes are encoded sRGB. The others hold plain numbers.
    pub fn is_color(self) -> bool {
        matches!(self, Self::Color | Self::Emissive)
    }
}

/// Far beyond white, and far from overflow.
const MAX_FACTOR: f32 = 1e6;

/// `value` within `min..=max`, and `min` for NaN.
fn clamp_factor(value: f32, min: f32, max: f32) -> f32 {
    value.max(min).min(max)
}

fn channels(color: Color, max: f32) -> Vec3 {
    color.to_linear().map(|channel| clamp_factor(channel, 0.0, max)).into()
}

impl Material {
    /// A matte surface that the scene's lights shade. It is the quickest to draw of those that take light.
    #[doc(alias("lambert", "diffuse"))]
    pub fn lit(color: Color) -> Self {
        Self {
            color,
            shading_model: ShadingModel::Lambertian,
            metallic: 0.0,
            roughness: 1.0,
            emissive: Color::BLACK,
            specular: Vec4::ONE,
            sheen: Vec4::ZERO,
            maps: Default::default(),
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            double_sided: false,
            alpha: None,
            masks_by_node_alpha: false,
            shader: None,
            notes: Notes::default(),
        }
    }

    /// A surface that shows its colour unchanged, whatever the light.
    pub fn unlit(color: Color) -> Self {
        Self { shading_model: ShadingModel::Unlit, ..Self::lit(color) }
    }

    /// glTF's physically based surface, with highlights and reflections. Both numbers run from 0 to 1.
    /// It is tone mapped, so bright light does not clip.
    pub fn pbr(color: Color, metallic: f32, roughness: f32) -> Self {
        let [metallic, roughness] = [metallic, roughness].map(|fraction| clamp_factor(fraction, 0.0, 1.0));
        Self { shading_model: ShadingModel::Physical, metallic, roughness, ..Self::lit(color) }
    }

    /// Also draws the back of each triangle.
    pub fn double_sided(self) -> Self {
        Self { double_sided: true, ..self }
    }

    /// Sets what the alpha of the colour, the texture and the vertices does.
    ///
    /// The default is [`Alpha::Blend`] if the colour or a vertex has an alpha below 1, and else
    /// [`Alpha::Opaque`]. So a texture's alpha counts only once you ask for it.
    pub fn alpha(self, alpha: Alpha) -> Self {
        Self { alpha: Some(alpha), ..self }
    }

    /// Has a shader of yours change each pixel once it is lit. Its alpha counts as [`Self::alpha`] says.
    pub fn shader(self, shader: Shader) -> Self {
        Self { shader: Some(shader), ..self }
    }

    /// Has a surface that takes light also give off this much, which may be brighter than white.
    /// It lights nothing else, and no tint changes it.
    pub fn emissive(self, light: Color) -> Self {
        Self { emissive: Color::from_rgb(channels(light, MAX_FACTOR)), ..self }
    }

    /// Tints what a [physical](Self::pbr) non-metal reflects, and weakens it, from 1 down to 0.
    pub fn specular(self, tint: Color, strength: f32) -> Self {
        Self { specular: channels(tint, MAX_FACTOR).extend(clamp_factor(strength, 0.0, 1.0)), ..self }
    }

    /// Gives a [physical](Self::pbr) surface the soft rim of light that velvet has.
    pub fn sheen(self, color: Color, roughness: f32) -> Self {
        Self { sheen: channels(color, 1.0).extend(clamp_factor(roughness, 0.0, 1.0)), ..self }
    }

    /// Multiplies the colour by an image, placed by the mesh's UVs.
    pub fn texture(self, texture: Texture) -> Self {
        self.with_map(Map::Color, texture)
    }

    /// Multiplies the roughness by an image's green, and the metalness by its blue.
    pub fn metallic_roughness_texture(self, texture: Texture) -> Self {
        self.with_map(Map::MetallicRoughness, texture)
    }

    /// Bends the normals by an image whose red leans right and whose green leans up. At a `scale`
    /// of 1 it counts as it is. A mesh that has no tangents gets them by the MikkTSpace method.
    pub fn normal_texture(self, texture: Texture, scale: f32) -> Self {
        Self { normal_scale: clamp_factor(scale, -MAX_FACTOR, MAX_FACTOR), ..self.with_map(Map::Normal, texture) }
    }

    /// Dims the ambient light by an image's red, to the degree of `strength`, from 0 to 1.
    pub fn occlusion_texture(self, texture: Texture, strength: f32) -> Self {
        Self { occlusion_strength: clamp_factor(strength, 0.0, 1.0), ..self.with_map(Map::Occlusion, texture) }
    }

    /// Multiplies the [emissive](Self::emissive) light by an image.
    pub fn emissive_texture(self, texture: Texture) -> Self {
        self.with_map(Map::Emissive, texture)
    }

    /// The cutoff of the alpha test.
    pub(crate) fn cutoff(&self) -> f32 {
        if let Some(Alpha::Mask(cutoff)) = self.alpha { clamp_factor(cutoff, 0.0, 2.0) } else { 0.0 }
    }

    pub(crate) fn has_sheen(&self) -> bool {
        self.shading_model == ShadingModel::Physical && self.sheen.truncate() != Vec3::ZERO
    }

    fn with_map(mut self, map: Map, texture: Texture) -> Self {
        self.maps[map as usize] = Some(texture);
        self
    }

    /// The factor beside an emissive texture is usually white, and by itself would light up the whole surface.
    #[cfg(feature = "gltf")]
    pub(crate) fn remove_map(&mut self, map: Map) {
        self.maps[map as usize] = None;
        if map == Map::Emissive {
            self.emissive = Color::BLACK;
        }
    }

    /// The least alpha that passes the mask. It allows for the 16 bits of stored colours, so that an alpha
    /// which equals the cutoff is opaque.
    pub(crate) fn get_alpha_threshold(&self) -> f32 {
        const TOLERANCE: f32 = 4.0 / 65535.0;
        (self.cutoff() - TOLERANCE).max(self.cutoff() / 2.0)
    }

    /// The texture, if there is one and it has any effect in this shading model.
    pub(crate) fn map(&self, map: Map) -> Option<&Texture> {
        let min = match map {
            Map::Color => ShadingModel::Unlit,
            Map::MetallicRoughness => ShadingModel::Physical,
            Map::Normal | Map::Occlusion | Map::Emissive => ShadingModel::Lambertian,
        };
        self.maps[map as usize].as_ref().filter(|_| self.shading_model >= min)
    }

    /// Each texture that [has an effect](Self::map), with its map.
    pub(crate) fn iter_textures(&self) -> impl Iterator<Item = (Map, &Texture)> {
        Map::ALL.into_iter().filter_map(|map| Some((map, self.map(map)?)))
    }
}

/// # Getters
impl Material {
    /// The base colour factor.
    pub fn color(&self) -> Color {
        self.color
    }

    /// Whether lights affect it: false only for an [unlit](Self::unlit) material.
    pub fn is_lit(&self) -> bool {
        self.shading_model != ShadingModel::Unlit
    }

    /// Whether it is [physically based](Self::pbr).
    pub fn is_pbr(&self) -> bool {
        self.shading_model == ShadingModel::Physical
    }

    /// The metallic factor, from 0 to 1.
    pub fn metallic(&self) -> f32 {
        self.metallic
    }

    /// The roughness factor, from 0 to 1.
    pub fn roughness(&self) -> f32 {
        self.roughness
    }

    /// Whether back faces are drawn.
    pub fn is_double_sided(&self) -> bool {
        self.double_sided
    }

    /// The alpha mode, if one was set. [`MeshPart::alpha`](crate::MeshPart::alpha) returns the one in effect.
    pub fn get_alpha(&self) -> Option<Alpha> {
        self.alpha
    }

    /// The custom shader, if it has one.
    pub fn get_shader(&self) -> Option<&Shader> {
        self.shader.as_ref()
    }

    /// The emissive factor.
    pub fn get_emissive(&self) -> Color {
        self.emissive
    }

    /// The specular tint and strength.
    pub fn get_specular(&self) -> (Color, f32) {
        (Color::from_rgb(self.specular.truncate()), self.specular.w)
    }

    /// The sheen colour and roughness.
    pub fn get_sheen(&self) -> (Color, f32) {
        (Color::from_rgb(self.sheen.truncate()), self.sheen.w)
    }

    /// The base colour texture.
    pub fn get_texture(&self) -> Option<&Texture> {
        self.maps[Map::Color as usize].as_ref()
    }

    /// The metallic-roughness texture.
    pub fn get_metallic_roughness_texture(&self) -> Option<&Texture> {
        self.maps[Map::MetallicRoughness as usize].as_ref()
    }

    /// The normal map.
    pub fn get_normal_texture(&self) -> Option<&Texture> {
        self.maps[Map::Normal as usize].as_ref()
    }

    /// The scale of the normal map.
    pub fn normal_scale(&self) -> f32 {
        self.normal_scale
    }

    /// The ambient occlusion texture.
    pub fn get_occlusion_texture(&self) -> Option<&Texture> {
        self.maps[Map::Occlusion as usize].as_ref()
    }

    /// The strength of the occlusion texture, from 0 to 1.
    pub fn occlusion_strength(&self) -> f32 {
        self.occlusion_strength
    }

    /// The emissive texture.
    pub fn get_emissive_texture(&self) -> Option<&Texture> {
        self.maps[Map::Emissive as usize].as_ref()
    }
}

impl Default for Material {
    /// Lit and white, so that a node's colour shows as it is.
    fn default() -> Self {
        Self::lit(Color::WHITE)
    }
}

/// What a material's alpha does. A node's own alpha and opacity fade any of these.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias = "AlphaMode")]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// Alpha test: the surface is opaque, and discarded where the alpha is below this. It needs no sorting.
    Mask(f32),
    /// What lies behind shows through. Such instances are drawn last, from back to front.
    /// Where the alpha is 1, the surface is opaque: it hides what lies behind it, and casts a shadow.
    Blend,
    /// As `Blend`, but the colour is added to what lies behind, as for fire.
    Add,
}
