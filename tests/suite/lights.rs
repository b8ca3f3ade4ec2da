//! Punctual lights and shadows.

use phalanx::glam::Vec3;
use phalanx::{Alpha, Camera, Color, Filter, Image, Light, Material, Mesh, Node, SceneError, Texture};

use crate::fixture::{BLACK, RenderFixture, WHITE, assert_light, at, count_differing_pixels};

#[test]
fn a_point_light_has_inverse_square_falloff_and_ends_at_its_range() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::dark();
    fixture.wall(Material::default());
    let bulb = Light::point(Color::WHITE * 3.0);
    // Over the middle of a pixel.
    let light_node = fixture.add(Node::light(bulb).at([0.03, -0.03, 2.0]).scale([5.0; 3]));
    let image = fixture.render_and_read();
    assert_light(at(&image, 0.0, 0.0), [0.75; 3]);
    assert_light(at(&image, 2.0, 0.0), [0.375 / 2.0_f32.sqrt(); 3]);

    // An origin shifts a light as it does a mesh.
    fixture.scene.set_origin(light_node, Vec3::Z)?;
    fixture.scene.translate(light_node, Vec3::Z * 5.0)?;
    assert_light(at(&fixture.render_and_read(), 0.0, 0.0), [0.75; 3]);

    fixture.scene.set(light_node, bulb.range(2.8))?;
    let image = fixture.render_and_read();
    assert_light(at(&image, 0.0, 0.0), [0.75 * (1.0 - (2.0_f32 / 2.8).powi(4)); 3]);
    assert_eq!(at(&image, 2.0, 0.0), BLACK);
    fixture.scene.set_visible(light_node, false)?;
    assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), BLACK);
    assert!(
        fixture.scene.set(light_node, bulb.range(0.0)).is_err()
            && fixture.scene.set(light_node, Light::spot(Color::WHITE, 0.5, 0.4)).is_err()
    );
    Ok(())
}

#[test]
fn a_spot_light_is_full_within_its_inner_cone_and_dark_beyond_its_outer() {
    let mut fixture = RenderFixture::dark();
    fixture.wall(Material::default());
    fixture.add(Node::light(Light::spot(Color::WHITE * 12.0, 0.3, 0.6)).at([0.03, -0.03, 4.0]));
    let image = fixture.render_and_read();
    for x in [0.0_f32, 1.0, 2.0, 3.0] {
        let cosine = 4.0 / x.hypot(4.0);
        let beam = ((cosine - 0.6_f32.cos()) / (0.3_f32.cos() - 0.6_f32.cos())).clamp(0.0, 1.0);
        assert_light(at(&image, x, 0.0), [0.75 * cosine.powi(3) * beam * beam; 3]);
    }
}

#[test]
fn any_number_of_lights_add_up() {
    let mut fixture = RenderFixture::dark();
    fixture.wall(Material::default());
    for count in [3, 6, 300] {
        let group = fixture.add(Node::group());
        (0..count).for_each(|_| {
            _ = fixture.scene.spawn(group, Node::light(Light::directional(Color::WHITE * (0.6 / count as f32))))
        });
        assert_light(at(&fixture.render_and_read(), 0.0, 0.0), [0.6; 3]);
        fixture.scene.remove(group).unwrap();
    }
}

/// A wall, and a directional light that shifts the shadow of a caster 2 in front of it 2 to the left.
fn create_shadow_fixture() -> RenderFixture {
    let mut fixture = RenderFixture::dark();
    fixture.wall(Material::default());
    fixture.add(Node::light(Light::directional(Color::WHITE)).at([1.0, 0.0, 1.0]).looking_at([0.0; 3]));
    fixture.scene.set_shadows(true);
    fixture
}

#[test]
fn shadows_cover_only_the_occluded_area() -> Result<(), SceneError> {
    let mut fixture = create_shadow_fixture();
    let bare = fixture.render_and_read();
    bare.pixels().iter().for_each(|&pixel| assert_light(pixel, [0.707; 3]));

    // Out of the camera's sight.
    let square = fixture.square();
    let caster = fixture.add(square.at([6.0, 1.0, 7.0]));
    let image = fixture.render_and_read();
    assert_eq!((at(&image, -1.0, 1.0), fixture.stats.drawn), (BLACK, 1));
    assert!((250..=290).contains(&count_differing_pixels(&image, &bare, 2)));
    assert_eq!((fixture.render_and_read(), fixture.stats.uploaded_bytes, fixture.stats.draw_calls), (image, 0, 1));

    fixture.scene.translate(caster, [0.0, -3.0, 0.0])?;
    let image = fixture.render_and_read();
    assert_eq!([at(&image, -1.0, -2.0), at(&image, -1.0, 1.0)], [BLACK, at(&bare, 0.0, 0.0)]);
    fixture.scene.set_shadows(false);
    assert_eq!(count_differing_pixels(&fixture.render_and_read(), &bare, 1), 0);
    Ok(())
}

#[test]
fn shadows_follow_alpha_tests_and_skinned_poses() -> Result<(), SceneError> {
    let mut fixture = create_shadow_fixture();
    let half = Texture::new(Image::new([2, 1], [WHITE, [0; 4]].concat()).unwrap()).filter(Filter::Nearest);
    let fence = fixture.node(Mesh::quad().material(Material::default().texture(half).alpha(Alpha::Mask(0.5))));
    fixture.add(fence.at([1.0, 2.0, 2.0]));
    let sliding = Mesh::builder([Vec3::ZERO, Vec3::X, Vec3::Y]).morph([Vec3::NEG_Y * 2.0; 3]).build()?;
    let sliding = fixture.node(sliding);
    let figure = fixture.add(sliding.at([1.0, 0.0, 2.0]));
    fixture.scene.set_morph_weights(figure, &[1.0])?;
    let image = fixture.render_and_read();
    let is_dark = [[-1.25, 2.0], [-0.75, 2.0], [-0.75, -1.75], [-0.75, 0.25]].map(|[x, y]| at(&image, x, y) == BLACK);
    assert_eq!(is_dark, [true, false, true, false]);
    Ok(())
}

#[test]
fn a_small_nearby_caster_shadows_a_large_plane() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::dark();
    let [plain, tile] = [Mesh::plane(), Mesh::plane()].map(|mesh| fixture.node(mesh));
    fixture.add(plain.scale([2000.0; 3]));
    fixture.add(tile.at([3.0, 3.0, 0.0]).scale([0.4; 3]));
    fixture.add(Node::light(Light::directional(Color::WHITE)).at([1.0, 1.0, 0.0]).looking_at([0.0; 3]));
    fixture.scene.set(fixture.camera, Camera::default())?;
    fixture.look_from([0.0, 1.0, 3.0]);
    let bare = fixture.render_and_read();
    fixture.scene.set_shadows(true);
    let image = fixture.render_and_read();
    assert!(
        at(&image, 0.0, 0.0) == BLACK && (80..250).contains(&count_differing_pixels(&image, &bare, 2)),
        "{}",
        count_differing_pixels(&image, &bare, 2)
    );
    Ok(())
}

#[test]
fn only_the_light_that_a_lod_selects_is_active() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::dark();
    fixture.wall(Material::default());
    let lod = fixture.add(Node::lod(phalanx::Lod::new(1.0, [0.5])));
    for share in [0.5, 0.25] {
        fixture.scene.spawn(lod, Node::light(Light::directional(Color::WHITE * share)))?;
    }
    assert_light(at(&fixture.render_and_read(), 0.0, 0.0), [0.25; 3]);
    Ok(())
}
