//! Materials on the GPU.
//!
//! Colour, metalness, roughness and texture layers are a row of the material table, so materials that differ only
//! in those share a draw call. Each distinct set of other factors, array textures and samplers is a bind group.

use std::sync::{Arc, Weak};

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::{Vec2, Vec4};
use wgpu::BindingResource;

use super::textures::{TextureLayer, TextureStore};
use crate::asset::{Image, MAPS, Map, Material, Sampling, Texture};
use crate::render::RenderError;
use crate::render::gpu::device::{Gpu, OrderedBindGroup};

/// A row of the material table, as `shaders/tables.wesl` reads it.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(in crate::render) struct MaterialRow {
    pub color: [u16; 4],
    /// By [`Map`].
    layers: [u8; 8],
    metallic_roughness: [u16; 2],
    padding: u32,
}

/// `shaders/material.wesl` explains both.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct UvTransform {
    u_row: Vec4,
    v_row: Vec4,
    offset: Vec4,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Factors {
    uv_transforms: [UvTransform; MAPS],
    emissive: Vec4,
    specular: Vec4,
    sheen: Vec4,
    normal_scale: f32,
    occlusion_strength: f32,
    cutoff: f32,
    padding: f32,
}

impl UvTransform {
    fn of(texture: &Texture) -> Self {
        let matrix = texture.image_from_uv();
        let [u_row, v_row] = [0, 1].map(|axis| {
            let mut sets = [Vec2::ZERO; 2];
            sets[texture.uv_set] = matrix.matrix2.row(axis);
            Vec4::from((sets[0], sets[1]))
        });
        Self { u_row, v_row, offset: Vec4::from((matrix.translation, Vec2::ZERO)) }
    }
}

/// The bits of the factors, and each texture's array, by its serial number, and sampling.
type BindGroupKey = ([[u64; 2]; size_of::<Factors>() / 16], [Option<(u64, Sampling)>; MAPS]);

pub(in crate::render) struct GpuMaterial {
    pub row: MaterialRow,
    pub bind_group: Arc<OrderedBindGroup>,
    _layers: Box<[Arc<TextureLayer>]>,
}

pub(super) struct MaterialStore {
    bind_groups: HashMap<BindGroupKey, Weak<OrderedBindGroup>>,
    textures: TextureStore,
    /// Fills the bindings of the textures that a material lacks.
    placeholder: Texture,
    /// Keeps it on the GPU, as data and as colour.
    placeholder_layers: [Option<Arc<TextureLayer>>; 2],
    created_count: u64,
}

impl MaterialStore {
    pub fn new() -> Self {
        let placeholder = Texture::new(Image::new([1, 1], vec![0; 4]).expect("that is one pixel"));
        Self {
            bind_groups: HashMap::default(),
            textures: TextureStore::default(),
            placeholder,
            placeholder_layers: [None, None],
            created_count: 0,
        }
    }

    /// Announces the materials that are about to be created, so that their textures can share arrays.
    pub fn expect<'a>(&mut self, materials: impl Iterator<Item = &'a Material>) {
        let textures = materials.flat_map(Material::iter_textures);
        self.textures.expect(textures.map(|(map, texture)| (&texture.image, map.is_color())));
    }

    pub fn create_material(
        &mut self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        material: &Material,
    ) -> Result<GpuMaterial, RenderError> {
        let maps = Map::ALL.map(|map| material.map(map));
        let factors = Factors {
            uv_transforms: maps.map(|texture| texture.map_or(UvTransform::zeroed(), UvTransform::of)),
            emissive: material.emissive.to_vec4(),
            specular: material.specular,
            sheen: material.sheen,
            normal_scale: material.normal_scale,
            occlusion_strength: material.occlusion_strength,
            cutoff: material.get_alpha_threshold(),
            padding: 0.0,
        };
        let mut layers = [const { None }; MAPS];
        for (map, texture) in material.iter_textures() {
            layers[map as usize] = Some(self.textures.get_layer(gpu, &texture.image, map.is_color())?);
        }
        let bindings = std::array::from_fn(|map| Some((layers[map].as_ref()?.array.serial, maps[map]?.sampling)));
        let key = (bytemuck::cast(factors), bindings);
        let bind_group = match self.bind_groups.get(&key).and_then(Weak::upgrade) {
            Some(bind_group) => bind_group,
            None => {
                let bind_group = self.create_bind_group(gpu, layout, material, &factors)?;
                self.bind_groups.insert(key, Arc::downgrade(&bind_group));
                bind_group
            }
        };

        let row = MaterialRow {
            color: material.color.to_unorm16(),
            layers: std::array::from_fn(|map| layers.get(map).and_then(Option::as_ref).map_or(0, |layer| layer.index)),
            metallic_roughness: [material.metallic, material.roughness].map(|factor| (factor * 65535.0).round() as u16),
            padding: 0,
        };
        Ok(GpuMaterial { row, bind_group, _layers: layers.into_iter().flatten().collect() })
    }

    /// The caller must hold the layers of the material's textures.
    fn create_bind_group(
        &mut self,
        gpu: &Gpu,
        layout: &wgpu::BindGroupLayout,
        material: &Material,
        factors: &Factors,
    ) -> Result<Arc<OrderedBindGroup>, RenderError> {
        let mut bindings = Vec::new();
        for map in Map::ALL {
            let texture = material.map(map).unwrap_or(&self.placeholder);
            let layer = self.textures.get_layer(gpu, &texture.image, map.is_color())?;
            if material.map(map).is_none() {
                self.placeholder_layers[usize::from(map.is_color())] = Some(Arc::clone(&layer));
            }
            bindings.push((layer, self.textures.get_sampler(gpu, texture.sampling)));
        }
        let buffer = gpu.create_uniform_buffer(factors);
        let resources: [_; 1 + 2 * MAPS] = std::array::from_fn(|binding| match binding {
            0 => buffer.as_entire_binding(),
            odd if odd % 2 == 1 => BindingResource::TextureView(&bindings[odd / 2].0.array.view),
            even => BindingResource::Sampler(&bindings[even / 2 - 1].1),
        });
        self.created_count += 1;
        Ok(Arc::new(OrderedBindGroup {
            number: self.created_count,
            bind_group: gpu.create_bind_group(layout, resources),
        }))
    }

    /// Forgets the bind groups and the textures that no material holds.
    pub fn trim(&mut self) {
        self.bind_groups.retain(|_, bind_group| bind_group.strong_count() > 0);
        self.textures.trim();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::pipelines::shaders::{HostShader, assert_layout};

    #[test]
    fn layouts_match_wgsl() {
        let source = HostShader::Forward.get_source(None);
        assert_layout!(&source, MaterialRow: color, layers, metallic_roughness, padding);
        assert_layout!(&source, UvTransform: u_row, v_row, offset);
        assert_layout!(&source, Factors: uv_transforms, emissive, specular, sheen, normal_scale, occlusion_strength, cutoff, padding);
    }
}
