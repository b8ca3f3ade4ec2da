//! Images that are easy to get subtly wrong: masks, decals, winding, haze, scale, the order of lights, and exposure.

use std::f32::consts::PI;
use std::path::{Path, PathBuf};

use phalanx::glam::{Quat, Vec3};
use phalanx::{
    Alpha, Camera, Color, Filter, Format, Image, Keep, Light, Material, Mesh, Node, Picker, Playback, Scene,
    SceneError, Sky, Texture, gltf,
};
use serde_json::json;

use crate::fixture::{
    BLACK, BLUE, GREEN, RED, RenderFixture, SIZE, WHITE, assert_light, at, color, count_covered_pixels,
    count_differing_pixels,
};
use crate::gltf_extensions::{add_pointer_animation, create_triangle_with_light};
use crate::gltf_files::{triangle, with};
use crate::gltf_motion::{load_into, play_at};

pub fn get_case_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/cases/{name}.gltf"))
}

fn load_case(scene: &mut Scene, name: &str) -> gltf::Model {
    let root = scene.root();
    gltf::load(scene, root, get_case_path(name)).unwrap()
}

/// Through the file's first camera.
pub fn render_case(name: &str) -> Image {
    let mut fixture = RenderFixture::new();
    fixture.camera = load_case(&mut fixture.scene, name).cameras()[0].unwrap();
    fixture.render_and_read()
}

/// Opaque white on the left, and white of this alpha on the right.
fn create_half_texture(alpha: u8) -> Texture {
    Texture::new(Image::new([2, 1], [WHITE, [255, 255, 255, alpha]].concat()).unwrap()).filter(Filter::Nearest)
}

#[test]
fn an_alpha_that_equals_the_cutoff_is_opaque() {
    assert_eq!(at(&render_case("mask-at-cutoff"), 0.0, 0.0), RED);
    let mut fixture = RenderFixture::new();
    for cutoff in [1e-4, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0] {
        for (alpha, pixel_count) in [(cutoff, SIZE * SIZE), (cutoff - 2e-4, 0)] {
            let wall = fixture.wall(Material::unlit(Color::WHITE.with_alpha(alpha)).alpha(Alpha::Mask(cutoff)));
            assert_eq!(
                count_covered_pixels(&fixture.render_and_read()),
                pixel_count as usize,
                "alpha {alpha}, cutoff {cutoff}"
            );
            fixture.scene.remove(wall).unwrap();
        }
    }
}

#[test]
fn an_animated_alpha_is_tested_against_the_cutoff_and_opacity_still_fades() {
    let keys = [1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0];
    let masked = with(triangle(), "/materials/0/alphaMode", "MASK".into());
    let document =
        add_pointer_animation(masked, "/materials/0/pbrMetallicRoughness/baseColorFactor", "LINEAR", 4, &keys);
    for (time, expected) in [(1.0, RED), (1.8, RED), (2.0, RED), (2.2, BLACK)] {
        let mut fixture = RenderFixture::new();
        play_at(&mut fixture.scene, &document, time);
        assert_eq!(at(&fixture.render_and_read(), 1.5, 0.5), expected, "at {time} s");
        fixture.scene.set_opacity(fixture.scene.root(), 0.25).unwrap();
        assert_light(at(&fixture.render_and_read(), 1.5, 0.5), [if expected == RED { 0.25 } else { 0.0 }, 0.0, 0.0]);
    }
}

#[test]
fn a_pick_passes_through_alpha_tested_texels() {
    let mut fixture = RenderFixture::new();
    let wall = fixture.wall(Material::default());
    let fence = fixture.wall(Material::default().texture(create_half_texture(0)).alpha(Alpha::Mask(0.5)));
    fixture.scene.translate(fence, Vec3::Z).unwrap();
    let mut pick = |x: f32| Picker::new().pick(&mut fixture.scene, fixture.camera, [SIZE; 2], [x, 40.0]).unwrap();
    assert_eq!([pick(30.0), pick(100.0)].map(|hit| hit.unwrap().node), [fence, wall]);
}

#[test]
fn a_loaded_skin_is_wound_by_its_skeleton_or_its_common_ancestor() {
    let text = std::fs::read_to_string(get_case_path("skin-mirrored-joint")).unwrap();
    let document: serde_json::Value = serde_json::from_str(&text).unwrap();
    for skin in [json!({"joints": [0, 1], "skeleton": 2}), json!({"joints": [0, 1]})] {
        for scale in [1, -1] {
            let document = with(document.clone(), "/skins", json!([skin]));
            let mut fixture = RenderFixture::new();
            load_into(&mut fixture.scene, &with(document, "/nodes/2/scale", json!([scale, 1, 1]))).unwrap();
            assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), RED, "{skin}, scale {scale}");
            assert!(Picker::new().pick(&mut fixture.scene, fixture.camera, [SIZE; 2], [60.0, 62.0]).unwrap().is_some());
        }
    }
}

#[test]
fn a_bound_skin_is_wound_by_its_dominant_joint_and_saves_so() -> Result<(), Box<dyn std::error::Error>> {
    for mesh_scale in [1.0, -1.0] {
        let mut fixture = RenderFixture::new();
        let corners = [[-2.0, -1.0, 0.0], [2.0, -1.0, 0.0], [0.0, 2.0, 0.0]];
        let mesh = Mesh::builder(corners).joints([([1, 0, 0, 0], [1.0, 0.0, 0.0, 0.0]); 3]).build()?;
        let node = fixture.node(crate::fixture::unlit(mesh));
        let node = fixture.add(node.scale([mesh_scale, 1.0, 1.0]));
        let joints = [(); 2].map(|()| fixture.add(Node::group()));
        fixture.scene.bind_skin(node, &joints)?;
        fixture.scene.set_scale(joints[0], [-1.0, 1.0, 1.0])?;
        assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), WHITE);

        let directory = tempfile::tempdir()?;
        let path = directory.path().join("a.glb");
        gltf::save(&fixture.scene, fixture.scene.root(), &path)?;
        assert_eq!(at(&crate::gltf_files::render_gltf(std::fs::read(path)?), 0.0, 0.0), WHITE);
    }
    Ok(())
}

#[test]
fn haze_on_a_large_triangle_follows_the_distance_of_each_pixel() -> Result<(), SceneError> {
    for mesh in [Mesh::plane(), Mesh::plane().join(Mesh::sphere())] {
        let mut fixture = RenderFixture::new();
        fixture.scene.set_background(Sky::default().haze(400.0))?;
        let ground = fixture.node(mesh);
        fixture.add(ground.scale([600.0, 1e-3, 600.0]).color(Color::hex(0x208020)));
        fixture.scene.set(fixture.camera, Camera::default())?;
        fixture.look_from([0.0, 2.0, 10.0]);
        let without_shadows = fixture.render_and_read();
        let [red, green, ..] = at(&without_shadows, 0.0, -3.9);
        assert!(red < 60 && green > 100, "the near ground is clear");
        // Shadows make each pixel compute its own light.
        fixture.scene.set_shadows(true);
        assert!(count_differing_pixels(&without_shadows, &fixture.render_and_read(), 3) < 40);
    }
    Ok(())
}

#[test]
fn decals_show_whole_on_a_coplanar_surface_and_stay_behind_a_nearer_one() -> Result<(), SceneError> {
    let [red, green, ..] = at(&render_case("coplanar-decal"), 0.0, 0.0);
    assert!(red == 255 && green < 100);

    let red = Color::linear(1.0, 0.0, 0.0);
    let materials = [
        Material::unlit(red.with_alpha(0.99)),
        Material::unlit(red).alpha(Alpha::Blend),
        Material::unlit(red).alpha(Alpha::Mask(0.5)),
    ];
    let formats = [Format::default(), Format::default().samples(1).standard_depth()];
    let mut fixture = RenderFixture::new();
    for material in materials {
        let tilted =
            fixture.add(Node::group().at([0.3, 0.1, 0.2]).rotation(Quat::from_scaled_axis([-0.9, 0.3, 0.2].into())));
        let decal = fixture.node(Mesh::quad().material(material));
        let decal = fixture.scene.spawn(tilted, decal.scale([3.0; 3]).rotation(Quat::from_rotation_z(0.4)))?;
        let ground = fixture.square();
        fixture.scene.spawn(tilted, ground.scale([200.0; 3]))?;
        for (format, camera) in
            formats.into_iter().flat_map(|it| [(it, Camera::default()), (it, Camera::orthographic(8.0))])
        {
            fixture.use_format(format);
            fixture.scene.set(fixture.camera, camera)?;
            let mut count_red = |height: f32| {
                fixture.scene.set_position(decal, Vec3::Z * height).unwrap();
                fixture.render_and_read().pixels().iter().filter(|pixel| pixel[0] > 250 && pixel[1] < 40).count()
            };
            let [lifted, coplanar, sunk] = [0.01, 0.0, -0.02].map(&mut count_red);
            assert!(
                lifted > 900 && coplanar.abs_diff(lifted) < 15 && sunk == 0,
                "{camera:?}: {lifted} {coplanar} {sunk}"
            );
        }
        fixture.scene.remove(tilted)?;
    }
    Ok(())
}

#[test]
fn blended_surfaces_are_opaque_where_their_alpha_is_one() -> Result<(), SceneError> {
    assert_eq!(at(&render_case("blend-alpha-one"), 0.0, 0.0), RED);

    // One part whose nearer square comes first, so that the order of its triangles is wrong.
    let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let vertices = [2.0, 1.0].into_iter().flat_map(|z| corners.map(|[x, y]| Vec3::new(x, y, z)));
    let mesh = Mesh::builder(vertices.clone())
        .uvs(vertices.clone().map(|position| [0.5 + position.x / 2.0, 0.5]))
        .colors(vertices.map(|position| color(if position.z == 2.0 { RED } else { BLUE })))
        .build()?;
    let mut fixture = RenderFixture::dark();
    fixture.wall(Material::default());
    fixture.add(Node::light(Light::directional(Color::WHITE)).at([0.0, 1.0, 1.0]).looking_at([0.0; 3]));
    fixture.scene.set_shadows(true);
    let material = Material::unlit(Color::WHITE).texture(create_half_texture(128)).alpha(Alpha::Blend);
    let node = fixture.node(mesh.material(material));
    fixture.add(node);
    let image = fixture.render_and_read();
    assert_eq!([at(&image, -0.5, 0.5), at(&image, -0.5, -2.5)], [RED, BLACK]);
    assert_light(at(&image, 0.5, -2.5), [0.707; 3]);
    assert!(at(&image, 0.5, 0.5)[1] > 50, "the wall shows through the translucent half");
    Ok(())
}

#[test]
fn a_line_without_normals_shows_its_emission() {
    let image = render_case("emissive-line");
    assert!(count_covered_pixels(&image) > 50 && image.pixels().iter().all(|pixel| [BLACK, GREEN].contains(pixel)));
}

#[test]
fn bounds_enclose_the_morphed_vertices_and_no_more() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let model = load_case(&mut scene, "morph-bounds");
    let at_rest = scene.bounds(model.top())?;
    for step in 0..24 {
        scene.play(model.top(), &model.animations()[0], Playback::once().at(f64::from(step) / 20.0))?;
        assert_eq!(scene.bounds(model.top())?, at_rest);
    }
    scene.stop(model.top())?;
    scene.set_morph_weights(model.nodes()[0].unwrap(), &[4.0])?;
    assert!(scene.bounds(model.top())?.unwrap().max().x > 3.0);
    Ok(())
}

#[test]
fn lighting_and_winding_are_the_same_at_any_scale() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let joints = [([0; 4], [1.0, 0.0, 0.0, 0.0]); 3];
    let skinned = Mesh::builder([[0.0, 0.0, 0.0], [2.0, 0.0, 1.0], [0.0, 2.0, 0.0]]).joints(joints).build()?;
    let glossy = Mesh::sphere().material(Material::pbr(Color::hex(0xc08040), 0.0, 0.4));
    let [matte, glossy, skinned] = [Mesh::sphere(), glossy, skinned].map(|mesh| fixture.node(mesh));
    fixture.add(matte.clone().at([-2.0, 2.0, 0.0]).scale([3.0; 3]));
    fixture.add(matte.clone().at([2.0, 2.0, 0.0]).scale([-3.0, 3.0, 3.0]));
    fixture.add(matte.at([0.0, 0.0, 2.0]).scale([-2.0, 2.0, 2.0]).opacity(0.7));
    fixture.add(glossy.at([-2.0, -2.0, 0.0]).scale([3.0; 3]));
    let skinned = fixture.add(skinned.at([1.0, -3.0, 0.0]));
    let joint = fixture.add(Node::group());
    fixture.scene.bind_skin(skinned, &[joint])?;
    for has_point_light in [false, true] {
        let light = has_point_light.then(|| fixture.add(Node::light(Light::point(Color::WHITE)).at([0.0, 1.0, 5.0])));
        let mut render = |scale: f32| -> Result<Image, SceneError> {
            let scene = &mut fixture.scene;
            scene.set_scale(scene.root(), [scale; 3])?;
            scene.set(fixture.camera, Camera::perspective(0.8).clip(0.1 * scale, f32::INFINITY))?;
            if let Some(light) = light {
                scene.set(light, Light::point(Color::WHITE * (20.0 * scale * scale)))?;
            }
            Ok(fixture.render_and_read())
        };
        let expected = render(1.0)?;
        assert!(count_covered_pixels(&expected) > 4000);
        for scale in [1e-16, 1e-10, 1e-5, 1e5, 1e10, 1e16] {
            assert!(count_differing_pixels(&render(scale)?, &expected, 2) < 10, "scale {scale:e}");
        }
    }
    Ok(())
}

#[test]
fn the_first_directional_light_in_tree_order_casts_shadows() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::dark();
    let unrelated = fixture.add(Node::group());
    fixture.wall(Material::default());
    let caster = fixture.square();
    fixture.add(caster.at([0.0, 0.0, 2.0]));
    fixture.scene.set_shadows(true);
    let holder = fixture.add(Node::group());
    let describe_sun =
        |x: f32| Node::light(Light::directional(Color::WHITE * 0.5)).at([x, 0.0, 1.0]).looking_at([0.0; 3]);
    fixture.scene.spawn(holder, describe_sun(1.0))?;
    // The next node takes over this slot.
    fixture.scene.remove(unrelated)?;
    let fill = fixture.add(describe_sun(-1.0));
    let find_shadow = |fixture: &mut RenderFixture| {
        let image = fixture.render_and_read();
        at(&image, -2.0, 0.0)[0].cmp(&at(&image, 2.0, 0.0)[0])
    };
    assert!(find_shadow(&mut fixture).is_lt());
    fixture.scene.move_before(fill, holder)?;
    assert!(find_shadow(&mut fixture).is_gt());
    fixture.scene.move_before(holder, fill)?;
    assert!(find_shadow(&mut fixture).is_lt());
    fixture.scene.reparent(holder, fixture.scene.root(), Keep::Local)?;
    assert!(find_shadow(&mut fixture).is_gt());
    Ok(())
}

#[test]
fn detached_lights_have_no_effect() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let sphere = fixture.node(Mesh::sphere());
    fixture.add(sphere.scale([6.0; 3]));
    let expected = fixture.render_and_read();
    let holder = fixture.scene.spawn_detached(Node::light(Light::point(Color::WHITE)))?;
    gltf::load(&mut fixture.scene, holder.top(), get_case_path("sun-100-lux")).unwrap();
    assert_eq!(fixture.render_and_read(), expected);
    let root = fixture.scene.root();
    let attached = fixture.scene.attach(root, holder)?;
    assert_ne!(fixture.render_and_read(), expected);
    let _detached = fixture.scene.detach(attached)?;
    assert_eq!(fixture.render_and_read(), expected);
    Ok(())
}

#[test]
fn automatic_exposure_is_continuous_and_leaves_the_lights_as_they_are() {
    let mut fixture = RenderFixture::dark();
    for lux in [1.0, 3.0, 4.7, 4.8, 30.0, 100.0, 101.0, 1e5] {
        let document =
            create_triangle_with_light(json!({"type": "directional", "intensity": lux, "color": [1, 0.25, 0]}));
        let model = load_into(&mut fixture.scene, &document).unwrap();
        let light = fixture.scene.children(model.nodes()[1].unwrap()).unwrap().next().unwrap();
        assert_eq!(fixture.scene.get(light), Ok(Light::directional(Color::linear(1.0, 0.25, 0.0) * (lux / PI))));
        // A clone asks for the same exposure as its original.
        let clone = fixture.scene.clone_subtree(model.top(), fixture.scene.root()).unwrap();
        fixture.scene.remove(model.top()).unwrap();
        let brightness = (lux / PI).min(1.5);
        assert_light(at(&fixture.render_and_read(), 1.5, 0.5), [brightness.min(1.0), brightness / 4.0, 0.0]);
        fixture.scene.remove(clone).unwrap();
    }
}

#[test]
fn exposure_multiplies_lights_ambient_light_and_emission_but_not_unlit_colours() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::dark();
    fixture.wall(Material::default().emissive(Color::linear(0.0, 0.0, 8.0)));
    fixture.add(Node::light(Light::directional(Color::linear(2.0, 0.0, 0.0))));
    fixture.scene.set_ambient(Color::linear(0.0, 4.0, 0.0), Color::linear(0.0, 4.0, 0.0))?;
    let unlit = fixture.square();
    fixture.add(unlit.at([2.0, 2.0, 1.0]));
    fixture.scene.set_exposure(0.1)?;
    let image = fixture.render_and_read();
    assert_light(at(&image, 0.0, 0.0), [0.2, 0.4, 0.8]);
    assert_eq!(at(&image, 2.0, 2.0), WHITE);
    assert!([-1.0, f32::NAN, f32::INFINITY].iter().all(|&exposure| fixture.scene.set_exposure(exposure).is_err()));

    let mut fixture = RenderFixture::dark();
    let document =
        create_triangle_with_light(json!({"type": "directional", "intensity": 150.0 * PI, "color": [1, 0, 0]}));
    let document = with(document, "/materials/0/emissiveFactor", json!([0, 1, 0]));
    let strength = json!({"emissiveStrength": 50});
    load_into(&mut fixture.scene, &with(document, "/materials/0/extensions/KHR_materials_emissive_strength", strength))
        .unwrap();
    assert_light(at(&fixture.render_and_read(), 1.5, 0.5), [1.0, 0.5, 0.0]);
    Ok(())
}
