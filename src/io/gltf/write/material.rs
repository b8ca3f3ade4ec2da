//! Writes materials, with their textures and images.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{Vec2, Vec3, Vec4};
use serde::Serialize;

use super::Extras;
use super::codes::{BASE_COLOR_PATH, EMISSIVE_STRENGTH, FILTERS, SHEEN, SPECULAR, TEXTURE_TRANSFORM, UNLIT, WRAPS};
use super::json::Json;
use super::output::Output;
use super::references::List;
use super::schema::{self, Member, TextureUse, Whole};
use crate::asset::{Alpha, Image, Map, Material, Part, Sampling, ShadingModel, Texture};
use crate::math::Color;

/// How a node colours a part.
#[derive(Clone, Copy)]
pub(super) struct Coloring {
    /// The node's colour times its tints.
    pub color: Color,
    /// Whether the node makes the part translucent, now or during an animation.
    pub is_faded: bool,
}

impl Coloring {
    /// The part's own factor of the base colour. An alpha that the material ignores must not count once it blends.
    pub fn get_material_color(self, part: &Part) -> Color {
        let color = part.material.color.saturated();
        if self.is_faded && part.alpha() == Alpha::Opaque { color.with_alpha(1.0) } else { color }
    }

    fn get_base_color(self, part: &Part) -> [f32; 4] {
        (self.get_material_color(part) * self.color).to_vec4().to_array()
    }

    /// Writes the members that the node's colour decides into a source file's material.
    pub fn apply(self, part: &Part, material: &mut Json<'_>) {
        material.set(BASE_COLOR_PATH, &self.get_base_color(part));
        if self.is_faded {
            material.set("alphaMode", &"BLEND");
            material.remove("alphaCutoff");
        }
    }
}

/// The members are sorted by name, as those of an edited [`Json`] are, so that equal materials have equal text.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SortedMaterial<'a> {
    #[serde(skip_serializing_if = "Member::is_absent")]
    alpha_cutoff: Option<f32>,
    alpha_mode: &'static str,
    #[serde(skip_serializing_if = "Member::is_absent")]
    double_sided: bool,
    #[serde(skip_serializing_if = "Member::is_absent")]
    emissive_factor: Option<[f32; 3]>,
    #[serde(skip_serializing_if = "Member::is_absent")]
    emissive_texture: Option<TextureUse>,
    #[serde(skip_serializing_if = "Member::is_absent")]
    extensions: schema::MaterialExtensions,
    #[serde(skip_serializing_if = "Member::is_absent")]
    extras: Option<Extras>,
    #[serde(skip_serializing_if = "Member::is_absent")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Member::is_absent")]
    normal_texture: Option<TextureUse>,
    #[serde(skip_serializing_if = "Member::is_absent")]
    occlusion_texture: Option<TextureUse>,
    pbr_metallic_roughness: SortedMetallicRoughness,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SortedMetallicRoughness {
    base_color_factor: [f32; 4],
    #[serde(skip_serializing_if = "Member::is_absent")]
    base_color_texture: Option<TextureUse>,
    metallic_factor: f32,
    #[serde(skip_serializing_if = "Member::is_absent")]
    metallic_roughness_texture: Option<TextureUse>,
    roughness_factor: f32,
}

#[derive(Default)]
pub(super) struct MaterialCache {
    /// By the hash of their JSON, which the output holds. A collision only costs a duplicate material.
    shared: HashMap<u64, Whole>,
    /// Images are known by their addresses.
    textures: HashMap<(usize, Sampling), Whole>,
    images: HashMap<usize, Whole>,
    samplers: HashMap<Sampling, Whole>,
}

impl MaterialCache {
    /// Adds a material unless an equal one is there.
    pub fn add_shared<'a>(&mut self, output: &mut Output<'a>, json: Json<'a>) -> Whole {
        let json = json.into_compact();
        let hash = self.shared.hasher().hash_one(json.to_text());
        let is_equal = |index: &Whole| output.lists[List::Materials][index.0].to_text() == json.to_text();
        if let Some(index) = self.shared.get(&hash).copied().filter(is_equal) {
            return index;
        }
        let index = output.add_json(List::Materials, json);
        self.shared.insert(hash, index);
        index
    }

    /// The material of a part that did not come from a file.
    pub fn describe_material<'a>(&mut self, output: &mut Output<'a>, part: &Part, coloring: Coloring) -> Json<'a> {
        let Material { shading_model, metallic, roughness, sheen, double_sided, ref notes, .. } = part.material;
        let (alpha_mode, alpha_cutoff) = match part.alpha() {
            _ if coloring.is_faded => ("BLEND", None),
            Alpha::Opaque => ("OPAQUE", None),
            Alpha::Mask(_) => ("MASK", Some(part.material.cutoff())),
            _ => ("BLEND", None),
        };
        let [base_color_texture, metallic_roughness_texture, normal, occlusion, emissive_texture] =
            Map::ALL.map(|map| part.material.map(map).map(|texture| self.write_texture(output, texture)));
        let emissive = Vec3::from(part.material.emissive.to_linear());
        let strength = emissive.max_element().max(1.0);
        let specular = match shading_model {
            ShadingModel::Unlit => Vec4::ONE,
            ShadingModel::Lambertian => Vec4::ONE.with_w(0.0),
            ShadingModel::Physical => part.material.specular,
        };
        let extensions = schema::MaterialExtensions {
            unlit: (shading_model == ShadingModel::Unlit).then_some(schema::Empty {}),
            specular: (specular != Vec4::ONE).then(|| schema::Specular {
                specular_factor: Some(specular.w),
                specular_color_factor: Some(specular.truncate().into()),
                ..Default::default()
            }),
            sheen: part.material.has_sheen().then(|| schema::Sheen {
                sheen_color_factor: Some(sheen.truncate().into()),
                sheen_roughness_factor: Some(sheen.w),
                ..Default::default()
            }),
            emission: (strength > 1.0).then_some(schema::Emission { emissive_strength: Some(strength) }),
        };
        let uses = [
            (extensions.unlit.is_some(), UNLIT),
            (extensions.specular.is_some(), SPECULAR),
            (extensions.sheen.is_some(), SHEEN),
            (extensions.emission.is_some(), EMISSIVE_STRENGTH),
        ];
        for (_, name) in uses.into_iter().filter(|&(is_used, _)| is_used) {
            output.use_extension(name);
        }
        Json::new(&SortedMaterial {
            alpha_cutoff,
            alpha_mode,
            double_sided,
            emissive_factor: (emissive != Vec3::ZERO).then_some((emissive / strength).into()),
            emissive_texture,
            extensions,
            extras: notes.to_extras(),
            name: notes.name.as_deref(),
            normal_texture: normal.map(|it| TextureUse { scale: Some(part.material.normal_scale), ..it }),
            occlusion_texture: occlusion
                .map(|it| TextureUse { strength: Some(part.material.occlusion_strength), ..it }),
            pbr_metallic_roughness: SortedMetallicRoughness {
                base_color_factor: coloring.get_base_color(part),
                base_color_texture,
                metallic_factor: metallic,
                metallic_roughness_texture,
                roughness_factor: roughness,
            },
        })
    }

    fn write_texture(&mut self, output: &mut Output<'_>, texture: &Texture) -> TextureUse {
        let Texture { ref image, sampling, uv_set, offset, rotation, scale } = *texture;
        let address = Arc::as_ptr(image).addr();
        let source = Some(*self.images.entry(address).or_insert_with(|| write_image(output, image)));
        let sampler = Some(
            *self.samplers.entry(sampling).or_insert_with(|| output.add(List::Samplers, &describe_sampler(sampling))),
        );
        let json = schema::Texture { source, sampler, ..Default::default() };
        let index = *self.textures.entry((address, sampling)).or_insert_with(|| output.add(List::Textures, &json));

        let transform = schema::TextureTransform {
            offset: (offset != Vec2::ZERO).then_some(offset.into()),
            rotation: (rotation != 0.0).then_some(rotation),
            scale: (scale != Vec2::ONE).then_some(scale.into()),
            tex_coord: None,
        };
        if !transform.is_absent() {
            output.use_extension(TEXTURE_TRANSFORM);
        }
        let (tex_coord, extensions) =
            ((uv_set > 0).then_some(Whole(uv_set)), schema::TextureUseExtensions { transform });
        TextureUse { index, tex_coord, extensions, ..TextureUse::default() }
    }
}

fn describe_sampler(Sampling { wrap, enlarged, shrunk, mipmaps }: Sampling) -> schema::Sampler {
    let [wrap_s, wrap_t] = wrap.map(|wrap| WRAPS.code(wrap));
    schema::Sampler {
        mag_filter: FILTERS.code((enlarged, None)),
        min_filter: FILTERS.code((shrunk, mipmaps)),
        wrap_s,
        wrap_t,
    }
}

fn write_image(output: &mut Output<'_>, image: &Image) -> Whole {
    let mut png = Vec::new();
    image.write_png(&mut png).expect("memory takes any image that fits in it");
    let buffer_view = Some(output.add_view(&png, None));
    output.add(List::Images, &schema::Image { name: None, uri: None, buffer_view, mime_type: Some("image/png".into()) })
}
