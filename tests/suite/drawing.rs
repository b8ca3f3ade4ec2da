//! What the rendered images show.

use std::f32::consts::{FRAC_PI_2, PI};

use phalanx::glam::{Quat, Vec3};
use phalanx::wgpu::TextureFormat;
use phalanx::{
    Camera, Color, Filter, Format, Image, Keep, Kind, Light, Material, Mesh, Node, Renderer, Sky, Texture, Topology,
};

use crate::fixture::{
    BLACK, GREEN, RED, RenderFixture, SIZE, WHITE, at, count_covered_pixels, count_differing_pixels, unlit,
};

fn facing_camera(node: Node) -> Node {
    node.rotation(Quat::from_rotation_x(FRAC_PI_2))
}

#[test]
fn nodes_that_share_a_mesh_are_one_draw_each_with_its_own_colour() {
    let mut fixture = RenderFixture::new();
    let cube = fixture.node(unlit(Mesh::cube())).scale([0.5; 3]);
    let cells =
        || (0..=255_u8).map(|grey| (grey, f32::from(grey % 16) / 2.0 - 3.75, f32::from(grey / 16) / 2.0 - 3.75));
    for (grey, x, y) in cells() {
        fixture.add(cube.clone().at([x, y, 0.0]).color(Color::srgb(grey, 255 - grey, 128)));
    }
    for format in [TextureFormat::Rgba8UnormSrgb, TextureFormat::Rgba8Unorm, TextureFormat::Bgra8Unorm] {
        for samples in [1, 4] {
            fixture.use_format(Format::default().color(format).samples(samples));
            let image = fixture.render_and_read();
            assert_eq!((fixture.stats.drawn, fixture.stats.draw_calls, fixture.stats.batches), (256, 1, 1));
            for (grey, x, y) in cells() {
                assert_eq!(at(&image, x, y), [grey, 255 - grey, 128, 255], "{format:?}, {samples} samples");
            }
        }
    }
}

#[test]
fn a_background_colour_is_written_unchanged_unless_the_format_is_linear() {
    let mut fixture = RenderFixture::new();
    let plain = Format::default().color(TextureFormat::Rgba8Unorm);
    for grey in 0..=255 {
        fixture.scene.set_background(Color::srgb(grey, grey, grey)).unwrap();
        for format in [Format::default(), plain] {
            fixture.target = fixture.renderer.create_target([1, 1], format).unwrap();
            assert_eq!(fixture.render_and_read().pixels(), [[grey, grey, grey, 255]], "{format:?}");
        }
    }
    fixture.scene.set_background(Color::WHITE * 0.2).unwrap();
    fixture.use_format(Format::default().linear());
    assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), [51, 51, 51, 255]);
}

#[test]
fn many_meshes_and_both_windings_are_one_multi_draw() {
    let mut fixture = RenderFixture::with_multi_draw();
    let meshes = [Mesh::cube(), Mesh::sphere(), Mesh::cylinder(), Mesh::cone(), Mesh::aircraft()];
    for (mesh, x) in meshes.into_iter().zip(-2..) {
        let node = fixture.node(mesh.material(Material::lit(Color::srgb(200, (100 + 40 * x) as u8, 100))));
        fixture.add(facing_camera(node.clone()).at([x as f32, 1.0, 0.0]));
        fixture.add(facing_camera(node).at([x as f32, -1.0, 0.0]).scale([-1.0, 1.0, 1.0]));
    }
    let image = fixture.render_and_read();
    assert_eq!((fixture.stats.draw_calls, fixture.stats.batches), (1, 10));
    assert!((-2..=2).all(|x| at(&image, x as f32, 1.0) != BLACK && at(&image, x as f32, -1.0) != BLACK));
}

#[test]
fn a_node_moved_to_the_root_is_drawn_at_its_local_position() {
    let mut fixture = RenderFixture::new();
    let parent = fixture.add(Node::group().at([10.0, 0.0, 0.0]));
    let cube = fixture.node(unlit(Mesh::cube())).at([2.0, 0.0, 0.0]);
    let child = fixture.scene.spawn(parent, cube).unwrap();
    assert_eq!((count_covered_pixels(&fixture.render_and_read()), fixture.stats.drawn), (0, 0));
    fixture.scene.reparent(child, fixture.scene.root(), Keep::Local).unwrap();
    assert_eq!(fixture.scene.world_position(child), Ok(Vec3::X * 2.0));
    let image = fixture.render_and_read();
    assert_eq!((at(&image, 2.0, 0.0), count_covered_pixels(&image)), (WHITE, 16 * 16));
}

#[test]
fn the_depth_test_holds_in_either_order_and_with_either_projection() {
    let mut fixture = RenderFixture::new();
    let cube = fixture.node(unlit(Mesh::cube()));
    let [red, _] = [0xff0000, 0x00ff00].map(|rgb| fixture.add(cube.clone().color(Color::hex(rgb))));
    for projection in [Camera::orthographic(8.0), Camera::default(), Camera::default().clip(1.0, 50.0)] {
        fixture.scene.set_kind(fixture.camera, Kind::Camera(projection)).unwrap();
        for (z, expected) in [(0.01, RED), (-0.01, GREEN)] {
            fixture.scene.set_position(red, [0.0, 0.0, z]).unwrap();
            assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), expected, "{projection:?}");
        }
    }
}

#[test]
fn perspective_shrinks_with_distance_and_keeps_squares_square() {
    let mut fixture = RenderFixture::new();
    fixture.target = fixture.renderer.create_target([200, 100], Format::default().samples(1)).unwrap();
    fixture.scene.set_kind(fixture.camera, Kind::Camera(Camera::perspective(FRAC_PI_2))).unwrap();
    let square = facing_camera(fixture.node(unlit(Mesh::plane()))).scale([4.0; 3]);
    let square = fixture.add(square);
    assert_eq!(count_covered_pixels(&fixture.render_and_read()), 20 * 20);
    fixture.scene.set_position(square, [0.0, 0.0, -10.0]).unwrap();
    assert_eq!(count_covered_pixels(&fixture.render_and_read()), 10 * 10);
}

#[test]
fn visibility_and_tint_are_inherited_but_colour_is_not() {
    let mut fixture = RenderFixture::new();
    let cube = fixture.node(unlit(Mesh::cube()));
    let parent = fixture.add(cube.clone().color(Color::hex(0xff00ff)).tint(Color::hex(0xffff00)));
    let child = fixture.scene.spawn(parent, cube.at([2.0, 0.0, 0.0]).color(Color::hex(0x00ffff))).unwrap();
    let both = |fixture: &mut RenderFixture| {
        let image = fixture.render_and_read();
        [at(&image, 0.0, 0.0), at(&image, 2.0, 0.0)]
    };
    assert_eq!(both(&mut fixture), [RED, GREEN]);
    fixture.scene.set_visible(parent, false).unwrap();
    assert_eq!(both(&mut fixture), [BLACK, BLACK]);
    fixture.scene.set_visible(parent, true).unwrap();
    let detached = fixture.scene.detach(child).unwrap();
    assert_eq!(both(&mut fixture), [RED, BLACK]);
    fixture.scene.attach(fixture.scene.root(), detached).unwrap();
    assert_eq!(both(&mut fixture), [RED, [0, 255, 255, 255]]);
}

#[test]
fn a_directional_light_follows_lamberts_law_while_it_is_shown() {
    let mut fixture = RenderFixture::new();
    fixture.use_format(Format::default().linear());
    fixture.scene.set_ambient(Color::WHITE * 0.2, Color::WHITE * 0.2).unwrap();
    let cube = fixture.node(Mesh::cube());
    fixture.add(cube);
    let light = fixture.add(Node::light(Light::directional(Color::WHITE * 0.8)));
    for (angle, expected) in [(0.0, 255), (PI / 3.0, 153), (PI, 51)] {
        fixture.scene.set_rotation(light, Quat::from_rotation_y(angle)).unwrap();
        assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0)[0], expected);
    }
    fixture.scene.set_rotation(light, Quat::IDENTITY).unwrap();
    fixture.scene.set_visible(light, false).unwrap();
    assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0)[0], 51);
}

#[test]
fn a_mirrored_instance_shows_its_lit_outer_faces() {
    let mut fixture = RenderFixture::new();
    for material in [Material::default(), Material::default().double_sided()] {
        let cube = fixture.node(Mesh::cube().material(material)).scale([2.0; 3]).rotation(Quat::from_rotation_x(0.6));
        let plain = fixture.add(cube.clone().at([-2.0, 0.0, 0.0]));
        let parent = fixture.add(Node::group().at([2.0, 0.0, 0.0]));
        fixture.scene.spawn(parent, cube).unwrap();
        let expected = fixture.render_and_read();
        assert!(at(&expected, 2.0, 1.0) != at(&expected, 2.0, -0.5) && at(&expected, 2.0, -0.5)[0] > 100);
        for sign in [-1.0, 1.0, -1.0] {
            fixture.scene.set_scale(parent, [sign, 1.0, 1.0]).unwrap();
            assert_eq!(count_differing_pixels(&fixture.render_and_read(), &expected, 1), 0);
        }
        [plain, parent].into_iter().for_each(|id| fixture.scene.remove(id).unwrap());
    }
}

/// A sphere whose vertices and normals have been stretched beforehand.
fn ellipsoid(scale: Vec3) -> Mesh {
    let point = |index: u32| {
        Quat::from_rotation_y((index % 25) as f32 * PI / 12.0)
            * Quat::from_rotation_x((index / 25) as f32 * PI / 12.0)
            * Vec3::Y
    };
    let corners = (0..12).flat_map(|row| (0..24).map(move |column| row * 25 + column));
    Mesh::builder((0..13 * 25).map(|index| point(index) * scale))
        .normals((0..13 * 25).map(|index| point(index) / scale))
        .indices(corners.flat_map(|top| [top, top + 25, top + 26, top, top + 26, top + 1]))
        .build()
        .unwrap()
}

#[test]
fn a_scaled_sphere_is_shaded_like_one_with_the_scale_baked_in() {
    let stretch = Vec3::new(4.0, 1.0, 1.0);
    let [scaled, baked] = [(Vec3::ONE, stretch), (stretch, Vec3::ONE)].map(|(in_mesh, in_node)| {
        let mut fixture = RenderFixture::new();
        let node = fixture.node(ellipsoid(in_mesh)).scale(in_node).rotation(Quat::from_rotation_z(0.5));
        fixture.add(node);
        fixture.render_and_read()
    });
    assert!(count_covered_pixels(&scaled) > 2500 && at(&scaled, 0.0, 0.7)[0] > at(&scaled, 0.0, -0.7)[0] + 40);
    assert_eq!(count_differing_pixels(&scaled, &baked, 1), 0);
}

#[test]
fn teleported_nodes_and_cameras_are_drawn_in_the_same_frame() {
    let mut fixture = RenderFixture::new();
    let (swarm, cube) = (fixture.add(Node::group()), fixture.node(Mesh::cube()).scale([0.125; 3]));
    for index in 0..900 {
        let position = [(index % 30) as f32 / 4.0 - 3.75, (index / 30) as f32 / 4.0 - 3.75, 0.0];
        fixture.scene.spawn(swarm, cube.clone().at(position)).unwrap();
    }
    let before = fixture.render_and_read();
    assert_eq!(count_covered_pixels(&before), 900 * 4);
    for id in [swarm, fixture.camera] {
        fixture.scene.translate(id, [1000.0; 3]).unwrap();
    }
    assert_eq!(count_differing_pixels(&fixture.render_and_read(), &before, 0), 0);
}

#[test]
fn a_camera_straight_above_or_at_its_target_has_a_stable_view() {
    let mut fixture = RenderFixture::new();
    let jet = fixture.node(Mesh::aircraft()).scale([4.0; 3]);
    fixture.add(jet);
    let eye = Vec3::Y * 10.0;
    fixture.scene.set_position(fixture.camera, eye).unwrap();
    let [first, again, at_eye] = [Vec3::ZERO, Vec3::ZERO, eye].map(|target| {
        fixture.scene.look_at(fixture.camera, target, Vec3::Y).unwrap();
        fixture.render_and_read()
    });
    assert!(count_covered_pixels(&first) > 500);
    assert!(first == again && first == at_eye);
}

#[test]
fn each_capture_from_the_first_shows_its_own_state() {
    let mut fixture = RenderFixture::new();
    fixture.renderer = Renderer::new().unwrap();
    let cube = fixture.node(unlit(Mesh::cube()));
    let cube = fixture.add(cube);
    for frame in 0..6 {
        fixture.scene.set_color(cube, Color::srgb(255 - 40 * frame, frame, 0)).unwrap();
        let image = fixture.renderer.capture(&mut fixture.scene, fixture.camera, [SIZE; 2]).unwrap();
        assert_eq!(at(&image, 0.0, 0.0), [255 - 40 * frame, frame, 0, 255]);
    }
}

#[test]
fn msaa_antialiases_edges() {
    let mut fixture = RenderFixture::new();
    let cube = fixture.node(unlit(Mesh::cube())).scale([4.0; 3]).rotation(Quat::from_rotation_z(0.3));
    fixture.add(cube);
    let greys = |image: Image| image.pixels().iter().filter(|pixel| ![BLACK, WHITE].contains(pixel)).count();
    assert_eq!(greys(fixture.render_and_read()), 0);
    fixture.use_format(Format::default());
    assert!(greys(fixture.render_and_read()) > 150);
}

#[test]
fn a_texture_is_upright_and_only_double_sided_faces_show_from_behind() {
    let mut fixture = RenderFixture::new();
    let image = Image::new([2, 2], [RED, GREEN, WHITE, WHITE].concat()).unwrap();
    let material = Material::unlit(Color::WHITE).texture(Texture::new(image).filter(Filter::Nearest));
    let square = facing_camera(fixture.node(Mesh::plane().material(material.clone()))).scale([4.0; 3]);
    let square = fixture.add(square);
    let corners = |image: Image| [at(&image, -1.0, 1.0), at(&image, 1.0, 1.0), at(&image, 1.0, -1.0)];
    assert_eq!(corners(fixture.render_and_read()), [RED, GREEN, WHITE]);

    fixture.scene.rotate(square, Quat::from_rotation_y(PI)).unwrap();
    assert_eq!(count_covered_pixels(&fixture.render_and_read()), 0);
    let both_sides = fixture.scene.add_mesh(Mesh::plane().material(material.double_sided()));
    fixture.scene.set_kind(square, Kind::Mesh(both_sides)).unwrap();
    assert_eq!(corners(fixture.render_and_read()), [GREEN, RED, WHITE]);
}

#[test]
fn a_users_lines_and_vertex_colours_are_drawn() {
    let mut fixture = RenderFixture::new();
    let line = Mesh::builder([[-2.0, 0.03, 0.0], [2.0, 0.03, 0.0]]).topology(Topology::Lines);
    let line = fixture.node(line.colors([Color::hex(0xff0000); 2]).build().unwrap());
    fixture.add(line);
    let image = fixture.render_and_read();
    assert_eq!((at(&image, 1.0, 0.03), count_covered_pixels(&image)), (RED, 64));
}

#[test]
fn the_sky_is_behind_everything_and_upright() {
    let mut fixture = RenderFixture::new();
    fixture.scene.set_background(Sky::new(Color::hex(0x0000ff), Color::BLACK, Color::hex(0x00ff00))).unwrap();
    fixture.scene.set_kind(fixture.camera, Kind::Camera(Camera::default())).unwrap();
    let far = fixture.node(unlit(Mesh::cube())).at([0.0, 0.0, -1e6]).scale([1e5; 3]);
    fixture.add(far);
    let image = fixture.render_and_read();
    let ([_, up_green, up_blue, _], [_, down_green, down_blue, _]) = (at(&image, 0.0, 3.9), at(&image, 0.0, -3.9));
    assert!(up_blue > 200 && up_green < 60 && down_green > 200 && down_blue < 60);
    assert_eq!(at(&image, 0.0, 0.0), WHITE);
}

#[test]
fn culling_skips_nodes_out_of_view_and_changes_no_pixel() {
    // Triangles with no area, so far apart that no instance of a mesh that has them is ever culled.
    let outriggers = Mesh::builder([[Vec3::splat(-1e5); 3], [Vec3::splat(1e5); 3]].concat()).build().unwrap();
    for projection in [Camera::orthographic(8.0), Camera::default().clip(9.0, 11.0)] {
        let [culled, whole] = [Mesh::cone(), Mesh::cone().join(outriggers.clone())].map(|mesh| {
            let (mut fixture, mut rng) = (RenderFixture::new(), fastrand::Rng::with_seed(3));
            fixture.scene.set_kind(fixture.camera, Kind::Camera(projection)).unwrap();
            // The two meshes differ in size, so their levels of detail would differ.
            fixture.scene.set_lod_error(0.0).unwrap();
            let mut vector = || Vec3::from([(); 3].map(|()| rng.f32() * 2.0 - 1.0));
            let cone = fixture.node(mesh);
            for _ in 0..40 {
                let family = fixture.add(Node::group().at(vector() * Vec3::new(7.0, 7.0, 1.0)).scale(vector() * 1.5));
                for _ in 0..50 {
                    let node =
                        cone.clone().at(vector()).scale(vector()).rotation(Quat::from_scaled_axis(vector() * 3.0));
                    fixture.scene.spawn(family, node).unwrap();
                }
            }
            (fixture.render_and_read(), fixture.stats.drawn)
        });
        assert!((300..1200).contains(&culled.1) && whole.1 == 2000, "{} and {}", culled.1, whole.1);
        assert!(count_covered_pixels(&culled.0) > 1000);
        assert_eq!(count_differing_pixels(&culled.0, &whole.0, 0), 0);
    }
}

#[test]
fn only_what_changed_in_view_is_uploaded() {
    let mut fixture = RenderFixture::new();
    let cube = fixture.node(Mesh::cube()).scale([0.1; 3]);
    let near: Vec<_> = (0..5000).map(|_| fixture.add(cube.clone())).collect();
    let far: Vec<_> = (0..5000).map(|_| fixture.add(cube.clone().at([100.0, 0.0, 0.0]))).collect();
    let uploaded = |fixture: &mut RenderFixture| (fixture.render_and_read(), fixture.stats.uploaded_bytes).1;
    let (matrix, color, mesh, listed) = (48, 8, 4, 4);
    assert!(uploaded(&mut fixture) < 5200 * (matrix + color + mesh + listed));
    assert_eq!(uploaded(&mut fixture), 0);
    fixture.scene.translate(far[2500], Vec3::X).unwrap();
    assert_eq!(uploaded(&mut fixture), 0);
    fixture.scene.translate(near[2500], Vec3::X).unwrap();
    assert_eq!(uploaded(&mut fixture), 64 * matrix + 5000 * listed);
}

#[test]
fn a_long_lived_renderer_draws_what_a_new_one_draws() {
    let mut fixture = RenderFixture::new();
    let mut rng = fastrand::Rng::with_seed(9);
    let mut meshes = vec![fixture.scene.add_mesh(Mesh::cube())];
    let mut ids = vec![fixture.add(Node::group())];
    let mut most_drawn = 0;
    for frame in 0..60 {
        for _ in 0..if frame % 10 == 0 { 2500 } else { rng.usize(..12) } {
            let [id, other] = [(); 2].map(|()| ids[rng.usize(..ids.len())]);
            let position = Vec3::from([(); 3].map(|()| rng.f32() * 3.0 - 1.5));
            let (scene, mesh) = (&mut fixture.scene, meshes[rng.usize(..meshes.len())]);
            let is_small = id != ids[0] && scene.descendants(id).is_ok_and(|mut all| all.nth(10).is_none());
            // Some of these are rejected, for stale handles and cycles. That is part of the test.
            _ = match rng.u8(..12) {
                0 if is_small => scene.reparent(id, other, Keep::Local),
                1 if is_small => scene.remove(id),
                2 => scene.set_position(id, position),
                3 => scene.set_color(id, Color::hex(rng.u32(..))),
                4 if is_small => scene.set_visible(id, rng.u8(..4) > 0),
                5 => scene.scale_by(id, [-1.0, 1.0, 1.0]),
                _ => scene.spawn(id, Node::mesh(mesh).at(position).scale([0.8; 3])).map(|id| ids.push(id)),
            };
        }
        ids.retain(|&id| fixture.scene.contains(id));
        match frame % 4 {
            0 => meshes.push(fixture.scene.add_mesh(if frame % 8 == 0 { Mesh::cone() } else { Mesh::aircraft() })),
            1 => fixture.scene.set_position(fixture.camera, [rng.f32() * 8.0 - 4.0, 0.0, 10.0]).unwrap(),
            _ => {}
        }
        let image = fixture.render_and_read();
        most_drawn = fixture.stats.drawn.max(most_drawn);
        if frame % 3 == 0 {
            let mut fresh = Renderer::with_device(fixture.renderer.device().clone(), fixture.renderer.queue().clone());
            assert_eq!(
                fresh.render(&mut fixture.scene, fixture.camera, &fixture.target).unwrap().drawn,
                fixture.stats.drawn
            );
            assert_eq!(count_differing_pixels(&image, &fresh.read(&fixture.target).unwrap(), 0), 0, "frame {frame}");
        }
    }
    assert!(most_drawn > 2000, "{most_drawn}");
}

#[test]
fn removed_nodes_are_not_drawn_after_the_scene_shrinks_and_regrows_between_frames() {
    let mut fixture = RenderFixture::new();
    let (cube, swarm) = (fixture.node(Mesh::cube()), fixture.add(Node::group()));
    (0..12_000).for_each(|_| _ = fixture.scene.spawn(swarm, cube.clone()));
    fixture.render_and_read();
    fixture.scene.remove(swarm).unwrap();
    // Slowly, so that the level grows spare rows where the cubes were, with no flatten.
    for _ in 0..5000 {
        fixture.add(Node::group());
        fixture.scene.update();
    }
    assert_eq!((count_covered_pixels(&fixture.render_and_read()), fixture.stats.drawn), (0, 0));
}
