//! Turns a glTF material into a [`Material`].

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::codes::{FILTERS, WRAPS};
use super::driven::Driven;
use super::error::{Result, Within, lookup};
use super::file::Source;
use super::omissions::Repairs;
use super::schema::{self, Document, TextureUse};
use crate::asset::{Alpha, Image, Map, Material, Notes, Texture};
use crate::math::Color;

/// A material, and what a mesh and its node must do to show it.
pub(super) struct LoadedMaterial {
    pub material: Material,
    /// The numbers of the file's sets of UVs that become the first and the second.
    pub uv_sets: [usize; 2],
    /// Whether some texture asks for yet another set.
    pub lacks_texture: bool,
    /// If an animation drives the base colour, it is the node's own colour, and not part of `material`.
    pub node_color: Option<Color>,
}

impl Default for LoadedMaterial {
    fn default() -> Self {
        let material = Material::pbr(Color::WHITE, 1.0, 1.0).alpha(Alpha::Opaque);
        Self { material, uv_sets: [0, 1], lacks_texture: false, node_color: None }
    }
}

impl LoadedMaterial {
    /// Whether the alpha of its base colour has any effect.
    pub fn uses_alpha(&self) -> bool {
        self.material.alpha != Some(Alpha::Opaque)
    }

    fn move_color_to_node(&mut self) {
        let color = self.material.color;
        let [material_alpha, node_alpha] = if self.uses_alpha() { [1.0, color.alpha()] } else { [color.alpha(), 1.0] };
        self.material.color = Color::WHITE.with_alpha(material_alpha);
        self.material.masks_by_node_alpha = matches!(self.material.alpha, Some(Alpha::Mask(_)));
        self.node_color = Some(color.with_alpha(node_alpha));
    }
}

/// Each of the file's materials.
pub(super) fn read_all(source: &Source, repairs: &mut Repairs) -> Result<Vec<LoadedMaterial>> {
    source.budget.spend(source.document.materials.len(), 2 * size_of::<LoadedMaterial>())?;
    let reader = Reader { document: &source.document, images: super::image::read_used(source, repairs)? };
    let channels = source.document.animations.iter().flat_map(|animation| &animation.channels);
    let animated: HashSet<_> = channels.filter_map(|channel| Driven::of(&channel.target)).collect();
    let read = |(index, json)| {
        let mut material = reader.read_material(json).within("material", index)?;
        if animated.contains(&Driven::Color(index)) {
            material.move_color_to_node();
        }
        Ok(material)
    };
    source.document.materials.iter().enumerate().map(read).collect()
}

struct Reader<'a> {
    document: &'a Document,
    images: BTreeMap<usize, Arc<Image>>,
}

impl Reader<'_> {
    fn read_material(&self, json: &schema::Material) -> Result<LoadedMaterial> {
        let (mut material, uv_sets) = (untextured(json), uv_sets(json));
        let mut lacks_texture = false;
        for (map, used) in Map::ALL.into_iter().zip(json.maps()).filter_map(|(map, used)| Some((map, used?))) {
            let texture = self.texture(used)?;
            let uv_set = uv_sets.iter().position(|&set| set == used.uv_set());
            lacks_texture |= texture.is_some() && uv_set.is_none();
            let Some((texture, uv_set)) = texture.zip(uv_set) else {
                material.remove_map(map);
                continue;
            };
            let texture = Texture { uv_set, ..texture };
            material = match map {
                Map::Color => material.texture(texture),
                Map::MetallicRoughness => material.metallic_roughness_texture(texture),
                Map::Normal => material.normal_texture(texture, used.scale.unwrap_or(1.0)),
                Map::Occlusion => material.occlusion_texture(texture, used.strength.unwrap_or(1.0)),
                Map::Emissive => material.emissive_texture(texture),
            };
        }
        Ok(LoadedMaterial { material, uv_sets, lacks_texture, node_color: None })
    }

    fn texture(&self, used: &TextureUse) -> Result<Option<Texture>> {
        let json = lookup(&self.document.textures, "texture", used.index.0)?;
        let Some(image) = json.image().and_then(|index| self.images.get(&index)) else { return Ok(None) };
        let sampler = json.sampler.map(|it| lookup(&self.document.samplers, "sampler", it.0)).transpose()?;
        let schema::Sampler { mag_filter, min_filter, wrap_s, wrap_t } = sampler.cloned().unwrap_or_default();
        let (shrunk, mipmaps) = FILTERS.value(min_filter);
        let schema::TextureTransform { offset, rotation, scale, .. } = used.extensions.transform;
        let texture = Texture::new(Arc::clone(image))
            .wrap(WRAPS.value(wrap_s), WRAPS.value(wrap_t))
            .filter(FILTERS.value(mag_filter).0)
            .shrink(shrunk, mipmaps)
            .transform(offset.unwrap_or_default(), rotation.unwrap_or_default(), scale.unwrap_or([1.0; 2]));
        Ok(Some(texture))
    }
}

fn untextured(json: &schema::Material) -> Material {
    let factors = &json.pbr_metallic_roughness;
    let color = Color::from_vec4(factors.base_color_factor.unwrap_or([1.0; 4]).into());
    let material = match json.extensions.unlit {
        Some(_) => Material::unlit(color),
        None if json.is_matte() => Material::lit(color),
        None => Material::pbr(color, factors.metallic_factor.unwrap_or(1.0), factors.roughness_factor.unwrap_or(1.0)),
    };
    let rgb = |factor: Option<[f32; 3]>, default: f32| Color::from_rgb(factor.unwrap_or([default; 3]));
    let material = json.extensions.specular.iter().fold(material, |material, it| {
        material.specular(rgb(it.specular_color_factor, 1.0), it.specular_factor.unwrap_or(1.0))
    });
    // Beside a texture the factor is white, and by itself would bleach the whole surface.
    let material =
        json.extensions.sheen.iter().filter(|it| it.sheen_color_texture.is_none()).fold(material, |material, it| {
            material.sheen(rgb(it.sheen_color_factor, 0.0), it.sheen_roughness_factor.unwrap_or(0.0))
        });
    let strength = json.extensions.emission.as_ref().and_then(|it| it.emissive_strength).unwrap_or(1.0);
    let material =
        material.emissive(rgb(json.emissive_factor, 0.0) * strength).alpha(match json.alpha_mode.as_deref() {
            Some("BLEND") => Alpha::Blend,
            Some("MASK") => Alpha::Mask(json.alpha_cutoff.unwrap_or(0.5)),
            _ => Alpha::Opaque,
        });
    Material { double_sided: json.double_sided, notes: Notes::read(&json.name, &json.extras), ..material }
}

impl TextureUse {
    fn uv_set(&self) -> usize {
        self.extensions.transform.tex_coord.or(self.tex_coord).map_or(0, |set| set.0)
    }
}

/// The first two that its textures ask for, in ascending order, and made up from 0 and 1.
pub(in crate::io::gltf) fn uv_sets(json: &schema::Material) -> [usize; 2] {
    let mut requested = json.maps().into_iter().flatten().map(TextureUse::uv_set).chain([0, 1]);
    let first = requested.next().unwrap_or(0);
    let second = requested.find(|&set| set != first).unwrap_or(1);
    [first.min(second), first.max(second)]
}
