//! Physical surfaces and their textures.

use phalanx::glam::{Quat, Vec3};
use phalanx::{Color, Filter, Image, Light, Material, Mesh, Node, Texture, Wrap};

use crate::fixture::{BLACK, GREEN, RED, RenderFixture, WHITE, assert_light, at, color, count_differing_pixels};

fn create_texture(row: &[[u8; 4]]) -> Texture {
    Texture::new(Image::new([row.len() as u32, 1], row.concat()).unwrap()).filter(Filter::Nearest)
}

/// A wall under one directional light, which lies towards `toward`.
fn render_with_directional_light(material: Material, toward: [f32; 3], brightness: f32) -> Image {
    let mut fixture = RenderFixture::dark();
    fixture.wall(material);
    fixture.add(Node::light(Light::directional(Color::WHITE * brightness)).at(toward).looking_at([0.0; 3]));
    fixture.render_and_read()
}

fn get_center_pixel(image: &Image) -> [u8; 4] {
    at(image, 0.0, 0.0)
}

#[test]
fn a_shader_may_reuse_the_names_of_the_built_in_ones() {
    let source =
        "struct DirectionalLight { toward: vec3f }\nconst EMISSIVE = 1.0;\nfn unit() -> f32 { return EMISSIVE; }
        fn paint(pixel: Pixel) -> vec4f { return vec4f(unit(), 0.0, 0.0, 1.0); }";
    let mut fixture = RenderFixture::new();
    fixture.wall(Material::default().shader(phalanx::Shader::new(source).unwrap()));
    assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), crate::fixture::RED);
}

#[test]
fn a_physical_surface_follows_the_formulas_of_the_specification() {
    // Head on, a fully rough surface has D = 1 / pi and V = 1 / 4. The tone curve takes off 0.04.
    assert_light(
        get_center_pixel(&render_with_directional_light(
            Material::pbr(Color::WHITE * 0.5, 0.0, 1.0),
            [0.0, 0.0, 1.0],
            1.0,
        )),
        [0.45; 3],
    );
    assert_light(
        get_center_pixel(&render_with_directional_light(
            Material::pbr(Color::linear(1.0, 0.8, 0.4), 1.0, 1.0),
            [0.0, 0.0, 1.0],
            1.0,
        )),
        [0.21, 0.16, 0.06],
    );
    // At a roughness of a half, D is 16 times that, and 45 degrees away little of it is left.
    let metal = Material::pbr(Color::WHITE, 1.0, 0.5);
    assert_light(get_center_pixel(&render_with_directional_light(metal.clone(), [0.0, 0.0, 1.0], 0.1)), [0.36; 3]);
    assert_light(get_center_pixel(&render_with_directional_light(metal, [1.0, 0.0, 1.0], 1.0)), [0.345; 3]);
}

#[test]
fn tone_mapping_desaturates_bright_light_and_keeps_its_hue() {
    let glow = |brightness: f32| {
        let material = Material::pbr(Color::BLACK, 0.0, 1.0).emissive(Color::linear(1.0, 0.5, 0.0) * brightness);
        get_center_pixel(&render_with_directional_light(material, [0.0, 0.0, 1.0], 0.0))
    };
    assert_light(glow(0.7), [0.7, 0.35, 0.0]);
    // A peak of 2 is eased to 0.961, and 13.5% of the way to white.
    assert_light(glow(2.0), [0.961, 0.545, 0.13]);
}

#[test]
fn metal_reflects_the_environment_light_and_roughness_blurs_it() {
    let [smooth, rough] = [0.1, 1.0].map(|roughness| {
        let mut fixture = RenderFixture::new();
        fixture.add(Node::light(Light::directional(Color::BLACK)));
        let ball = fixture.node(Mesh::sphere().material(Material::pbr(Color::WHITE, 1.0, roughness)));
        fixture.add(ball.scale([7.8; 3]));
        let image = fixture.render_and_read();
        let lit = image.pixels().iter().filter(|&&pixel| pixel != BLACK).map(|pixel| pixel[1]);
        [lit.clone().min().unwrap(), lit.max().unwrap()]
    });
    assert!(smooth[0] > 80 && smooth[1] > 240 && rough[0] > 80 && rough[1] < 210, "{smooth:?} {rough:?}");
}

#[test]
fn data_textures_are_linear_and_colour_textures_are_srgb() {
    let share = 128.0 / 255.0;
    let textured = Material::pbr(Color::WHITE, 1.0, 1.0)
        .metallic_roughness_texture(create_texture(&[[0, 128, 255, 255], [255, 255, 0, 255]]));
    let image = render_with_directional_light(textured, [1.0, 0.0, 2.0], 0.5);
    for (x, metallic, roughness) in [(-2.0, 1.0, share), (2.0, 0.0, 1.0)] {
        assert_eq!(
            at(&image, x, 0.0),
            get_center_pixel(&render_with_directional_light(
                Material::pbr(Color::WHITE, metallic, roughness),
                [1.0, 0.0, 2.0],
                0.5
            ))
        );
    }

    // One image in both parts.
    let grey = create_texture(&[[128, 128, 128, 255]]);
    for (strength, open) in [(1.0, share), (0.5, 0.5 + share / 2.0)] {
        let mut fixture = RenderFixture::dark();
        fixture.scene.set_ambient(Color::WHITE, Color::WHITE).unwrap();
        let material = Material::lit(Color::linear(1.0, 0.0, 0.0)).occlusion_texture(grey.clone(), strength);
        fixture.wall(material.emissive(color(GREEN)).emissive_texture(grey.clone()));
        assert_light(get_center_pixel(&fixture.render_and_read()), [open, 0.216, 0.0]);
    }
}

#[test]
fn a_normal_map_follows_its_uv_orientation() {
    // The normal (0.6, 0, 0.8), and then (0, 0.6, 0.8).
    let material = Material::lit(Color::WHITE)
        .normal_texture(create_texture(&[[204, 128, 230, 255], [128, 204, 230, 255]]), 1.0)
        .double_sided();
    let quad = |uvs: [[f32; 2]; 4]| {
        let corners = [[-4.0, 4.0, 0.0], [-4.0, -4.0, 0.0], [4.0, -4.0, 0.0], [4.0, 4.0, 0.0]];
        Mesh::builder(corners).normals([Vec3::Z; 4]).uvs(uvs).indices([0, 1, 2, 0, 2, 3])
    };
    let (upright, mirrored) =
        ([[0.0, 0.0], [0.0, 1.0], [1.0, 1.0], [1.0, 0.0]], [[1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [0.0, 0.0]]);
    let (plain, turned) = (Quat::IDENTITY, Quat::from_rotation_y(std::f32::consts::PI));
    // The light on the left half and on the right, under a directional light towards (2, 1, 2) / 3.
    let cases = [
        (quad(upright), 1.0, plain, [0.933, 0.733]),
        (quad(upright).tangents([[1.0, 0.0, 0.0, -1.0]; 4]), 1.0, plain, [0.933, 0.333]),
        (quad(mirrored), 1.0, plain, [0.733, 0.133]),
        (quad(upright), -1.0, plain, [0.733, 0.133]),
        // From behind, a bump is a dent.
        (quad(upright), 1.0, turned, [0.333, 0.933]),
    ];
    for (builder, x_scale, rotation, expected) in cases {
        let mut fixture = RenderFixture::dark();
        let node = fixture.node(builder.build().unwrap().material(material.clone()));
        fixture.add(node.scale([x_scale, 1.0, 1.0]).rotation(rotation));
        fixture.add(Node::light(Light::directional(Color::WHITE)).at([2.0, 1.0, 2.0]).looking_at([0.0; 3]));
        let image = fixture.render_and_read();
        [-2.0, 2.0].into_iter().zip(expected).for_each(|(x, light)| assert_light(at(&image, x, 0.0), [light; 3]));
    }
}

#[test]
fn each_texture_has_its_own_uvs_and_transform() {
    let mesh = Mesh::builder([[-4.0, -4.0, 0.0], [12.0, -4.0, 0.0], [-4.0, 12.0, 0.0]]).uvs([
        [0.0, 0.0],
        [2.0, 0.0],
        [0.0, 2.0],
    ]);
    let mesh = mesh.second_uvs([[0.0, 0.0], [0.0, 2.0], [2.0, 0.0]]).build().unwrap();
    let stripes = create_texture(&[RED, GREEN]);
    // The lower left, the lower right and the upper left.
    let cases = [
        (stripes.clone(), [RED, GREEN, RED]),
        (stripes.clone().second_uvs(), [RED, RED, GREEN]),
        (stripes.clone().transform([0.0; 2], std::f32::consts::FRAC_PI_2, [1.0; 2]), [RED, RED, GREEN]),
        (stripes.transform([0.5, 0.0], 0.0, [1.0; 2]).wrap(Wrap::Clamp, Wrap::Clamp), [GREEN; 3]),
    ];
    for (texture, expected) in cases {
        let mut fixture = RenderFixture::dark();
        let material = Material::lit(Color::BLACK)
            .texture(create_texture(&[WHITE]))
            .emissive(Color::WHITE)
            .emissive_texture(texture);
        let node = fixture.node(mesh.clone().material(material));
        fixture.add(node);
        let image = fixture.render_and_read();
        assert_eq!([[-2.0, -2.0], [2.0, -2.0], [-2.0, 2.0]].map(|[x, y]| at(&image, x, y)), expected);
    }
}

#[test]
fn a_minified_texture_is_averaged_only_if_it_has_mipmaps() {
    let stripes = create_texture(&[BLACK, WHITE]).transform([0.0; 2], 0.0, [1001.0, 1.0]);
    let [averaged, picked] = [Some(Filter::Smooth), None].map(|mipmaps| {
        render_with_directional_light(
            Material::unlit(Color::WHITE).texture(stripes.clone().shrink(Filter::Nearest, mipmaps)),
            [0.0, 0.0, 1.0],
            0.0,
        )
    });
    averaged.pixels().iter().for_each(|&pixel| assert_light(pixel, [0.5; 3]));
    assert!(picked.pixels().iter().all(|pixel| [BLACK, WHITE].contains(pixel)));
}

#[test]
fn specular_can_be_tinted_or_disabled_and_sheen_lights_grazing_angles() {
    let gloss = Material::pbr(Color::BLACK, 0.0, 0.5);
    let highlight =
        |material: Material| get_center_pixel(&render_with_directional_light(material, [0.0, 0.0, 1.0], 2.0));
    assert_light(highlight(gloss.clone().specular(color(RED), 1.0)), [0.32, 0.0, 0.0]);
    assert_eq!(highlight(gloss.clone().specular(Color::WHITE, 0.0)), BLACK);

    let mut fixture = RenderFixture::new();
    let ball = fixture.node(Mesh::sphere().material(gloss.specular(Color::WHITE, 0.0).sheen(color(GREEN), 0.4)));
    fixture.add(ball.scale([7.8; 3]));
    let image = fixture.render_and_read();
    assert!(at(&image, 0.0, 3.7)[1] > get_center_pixel(&image)[1] + 50 && get_center_pixel(&image)[0] == 0);
}

#[test]
fn materials_that_differ_only_in_colour_metalness_and_roughness_share_a_call() {
    let mut fixture = RenderFixture::with_multi_draw();
    for step in (0..8_u8).map(f32::from) {
        let ball = fixture.node(Mesh::sphere().material(Material::pbr(
            Color::WHITE * (1.0 - step / 9.0),
            step / 7.0,
            step / 7.0,
        )));
        fixture.add(ball.at([step - 3.5, 0.0, 0.0]));
    }
    let image = fixture.render_and_read();
    assert_eq!((fixture.stats.draw_calls, fixture.stats.batches), (1, 8));
    assert_eq!(count_differing_pixels(&image, &fixture.render_and_read(), 0), 0);
}
