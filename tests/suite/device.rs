//! Devices that are someone else's, small, or lost.

use std::assert_matches;

use phalanx::glam::Quat;
use phalanx::wgpu::{self, Features, Limits};
use phalanx::{
    Camera, Camera2d, Canvas, Color, Format, Mesh, Node, Rect, RenderError, Renderer, SceneError, Shape, View,
};

use crate::fixture::{
    GREEN, RED, RenderFixture, SIZE, WHITE, at, count_covered_pixels, count_differing_pixels, device, unlit,
};

/// `count` small instances of two meshes, on a grid.
fn create_grid_fixture(device: (wgpu::Device, wgpu::Queue), count: u32) -> RenderFixture {
    let mut fixture = RenderFixture::on(device);
    let nodes = [Mesh::cube(), Mesh::cone()].map(|mesh| fixture.node(mesh));
    for index in 0..count {
        let position = [(index % 32) as f32 / 4.0 - 3.9, (index / 32) as f32 / 4.0 - 3.9, 0.0];
        let node = nodes[usize::from(index % 3 == 0)].clone().at(position).scale([0.18; 3]);
        fixture.add(node.rotation(Quat::from_rotation_x(index as f32)).color(Color::hex(0x808080 | (index * 7919))));
    }
    fixture
}

#[test]
fn past_the_binding_limit_the_image_is_the_same_from_paged_buffers() {
    // Room for 96 instances, or for 128 world matrices.
    let small = Limits { max_storage_buffer_binding_size: 6144, ..Limits::default() };
    for count in [96, 97, 129, 1000] {
        let mut fixtures = [Limits::default(), small.clone()]
            .map(|limits| create_grid_fixture(device(Features::INDIRECT_FIRST_INSTANCE, limits), count));
        for _ in 0..2 {
            let [whole, paged] = fixtures.each_mut().map(RenderFixture::render_and_read);
            assert!(count_covered_pixels(&whole) > 3 * count as usize);
            assert_eq!(count_differing_pixels(&whole, &paged, 0), 0, "{count} instances");
            assert_eq!(fixtures.each_ref().map(|fixture| fixture.stats.draw_calls), [1, count.div_ceil(96) as usize]);
            for RenderFixture { scene, .. } in &mut fixtures {
                let last = scene.children(scene.root()).unwrap().last().unwrap();
                scene.set_position(last, [3.0, 3.9, 1.0]).unwrap();
            }
        }
    }
}

#[test]
fn gathered_and_dynamic_instances_keep_their_ids_in_paged_buffers() {
    let small = Limits { max_storage_buffer_binding_size: 6144, ..Limits::default() };
    let mut fixture = create_grid_fixture(device(Features::INDIRECT_FIRST_INSTANCE, small), 1000);
    let RenderFixture { scene, camera, renderer, .. } = &mut fixture;
    let nodes: Vec<_> = scene.children(scene.root()).unwrap().skip(1).collect();
    for &node in nodes.iter().step_by(2) {
        scene.set_opacity(node, 0.5).unwrap();
    }
    let survey = renderer.survey(scene, *camera, [512; 2]).unwrap();
    for node in nodes {
        let position = scene.world_position(node).unwrap();
        let [column, row] = [position.x, -position.y].map(|coordinate| (coordinate * 64.0 + 256.0) as usize);
        assert_eq!(survey.ids()[row * 512 + column] as usize, node.index() + 1);
    }
}

#[test]
fn without_multi_draw_the_image_is_the_same_from_a_loop_of_draws() {
    let mut fixtures = [Features::INDIRECT_FIRST_INSTANCE, Features::empty()]
        .map(|it| create_grid_fixture(device(it, Limits::default()), 200));
    let [multi, looped] = fixtures.each_mut().map(RenderFixture::render_and_read);
    assert_eq!(fixtures.map(|fixture| (fixture.stats.draw_calls, fixture.stats.batches)), [(1, 2), (2, 2)]);
    assert!(count_covered_pixels(&multi) > 600 && multi == looped);
}

#[test]
fn a_lost_device_is_an_error_and_a_new_renderer_draws_the_same_scene() {
    let mut fixture = create_grid_fixture(device(Features::empty(), Limits::default()), 50);
    let before = fixture.render_and_read();
    let RenderFixture { scene, camera, renderer, target, .. } = &mut fixture;
    renderer.device().destroy();
    assert_eq!(renderer.render(scene, *camera, target), Err(RenderError::DeviceLost));
    assert_eq!(renderer.read(target), Err(RenderError::DeviceLost));
    assert_eq!(renderer.capture(scene, *camera, [8, 8]), Err(RenderError::DeviceLost));
    assert_eq!(renderer.wait(), Err(RenderError::DeviceLost));
    // The failure has dropped the renderer's tables, so this frame creates all of them on the lost device.
    assert_eq!(renderer.render(scene, *camera, target), Err(RenderError::DeviceLost));
    assert_eq!(renderer.survey(scene, *camera, [8, 8]), Err(RenderError::DeviceLost));

    fixture.renderer = Renderer::new().unwrap();
    fixture.use_format(Format::default().samples(1));
    assert_eq!(fixture.render_and_read(), before);
}

#[test]
fn invalid_requests_are_errors_and_the_next_frame_is_correct() {
    let mut fixture = create_grid_fixture(device(Features::empty(), Limits::default()), 50);
    let before = fixture.render_and_read();
    let RenderFixture { scene, camera, renderer, target, .. } = &mut fixture;
    for size in [[0, 0], [800, 0], [8193, 1]] {
        let error = RenderError::TextureSize { size, limit: 8192 };
        assert_eq!(renderer.create_target(size, Format::default()).unwrap_err(), error);
    }
    let error = renderer.create_target([8, 8], Format::default().samples(3)).unwrap_err();
    assert_matches!(error, RenderError::Device(_));
    assert_matches!(
        std::error::Error::source(&error).unwrap().downcast_ref(),
        Some(phalanx::wgpu::Error::Validation { .. })
    );
    let root = scene.root();
    assert_eq!(
        renderer.render(scene, root, target),
        Err(SceneError::WrongKind { node: root, wanted: "camera", found: "group" }.into())
    );

    // This frame fails only when it is submitted, after its uploads were recorded.
    let destroyed = renderer.create_target([8, 8], Format::default()).unwrap();
    destroyed.texture().destroy();
    assert_matches!(renderer.render(scene, *camera, &destroyed), Err(RenderError::Device(_)));
    // Enough frames to come back to the submission that failed.
    (0..4).for_each(|_| _ = fixture.render_and_read());
    assert_eq!(fixture.render_and_read(), before);
}

#[test]
fn a_device_without_compute_shaders_is_rejected_by_name() {
    let (device, queue) = device(Features::empty(), Limits::downlevel_webgl2_defaults());
    let (mut scene, mut renderer) = (phalanx::Scene::new(), Renderer::with_device(device, queue));
    let error = renderer.capture(&mut scene, phalanx::Orbit::default(), [8, 8]).unwrap_err();
    assert!(error.to_string().contains("cannot run compute shaders"), "{error}");
    let mut encoder = renderer.device().create_command_encoder(&Default::default());
    assert_eq!(renderer.world_matrices(&scene, &mut encoder), Err(error));
}

#[test]
fn one_renderer_can_alternate_between_scenes() {
    let mut fixtures = [20, 70].map(|count| create_grid_fixture(device(Features::empty(), Limits::default()), count));
    let expected = fixtures.each_mut().map(RenderFixture::render_and_read);
    let mut renderer = Renderer::new().unwrap();
    let target = renderer.create_target([SIZE; 2], Format::default().samples(1)).unwrap();
    for which in [0, 1, 0] {
        renderer.render(&mut fixtures[which].scene, fixtures[which].camera, &target).unwrap();
        assert_eq!(renderer.read(&target).unwrap(), expected[which]);
    }
}

pub fn color_attachment(view: &wgpu::TextureView) -> [Option<wgpu::RenderPassColorAttachment<'_>>; 1] {
    [Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() })]
}

#[test]
fn a_host_can_draw_two_views_in_its_own_pass() {
    let mut fixture = RenderFixture::new();
    let cube = fixture.node(unlit(Mesh::cube()));
    let cameras = [(0.0, 0xff0000), (50.0, 0x00ff00)].map(|(x, rgb)| {
        fixture.add(cube.clone().at([x, 0.0, 0.0]).color(Color::hex(rgb)));
        fixture.add(Node::camera(Camera::orthographic(8.0)).at([x, 0.0, 5.0]))
    });
    // A square in the middle of each view, whose camera cuts off the rest of a long bar.
    let hud = fixture.add(Node::canvas(Canvas::new().camera(Camera2d::showing(Rect::new([0.0; 2], [1.0; 2])))));
    fixture.scene.spawn(hud, Node::shape(Shape::rectangle([0.2, 9.0])).xy([0.0, -4.0])).unwrap();
    let format = Format::default().samples(1).depth(wgpu::TextureFormat::Depth24Plus);
    let mut views = cameras.map(|camera| View::new(camera, [SIZE / 2, SIZE], format));
    let RenderFixture { scene, renderer, target, .. } = &mut fixture;
    let depth = renderer.device().create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: target.texture().size(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Depth24Plus,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });

    let mut encoder = renderer.device().create_command_encoder(&Default::default());
    assert_eq!(renderer.prepare(scene, &mut views[0], &mut encoder), Err(RenderError::NotUpdated));
    scene.update();
    for view in &mut views {
        assert_eq!(renderer.prepare(scene, view, &mut encoder).unwrap().drawn, 2);
    }
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &color_attachment(&target.texture().create_view(&Default::default())),
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth.create_view(&Default::default()),
            depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Discard }),
            stencil_ops: None,
        }),
        ..Default::default()
    });
    for (view, left) in views.iter().zip([0, SIZE / 2]) {
        view.draw_at(&mut pass, [left, 0], [0, 0, SIZE, SIZE]);
    }
    // One that hangs over the corner of the pass.
    views[0].draw_at(&mut pass, [SIZE - 9; 2], [0, 0, SIZE, SIZE]);
    drop(pass);
    // The renderer's own work overtakes the encoder.
    let overtaking = renderer.capture(scene, phalanx::Eye::Bare(cameras[0]), [SIZE; 2]).unwrap();
    assert_eq!(at(&overtaking, 0.0, 0.0), RED);
    renderer.queue().submit([encoder.finish()]);
    let image = renderer.read(target).unwrap();
    assert_eq!([at(&image, -2.0, 0.0), at(&image, 2.0, 0.0)], [RED, GREEN]);
    assert_eq!([[-3.7, 0.0], [0.3, 0.0], [0.3, 3.0]].map(|[x, y]| at(&image, x, y) == WHITE), [true, true, false]);
}

#[test]
fn unlit_grey_128_is_128_through_egui() {
    let mut fixture = RenderFixture::new();
    // egui takes textures that hold encoded sRGB in a format that does not decode it.
    fixture.use_format(Format::default().color(wgpu::TextureFormat::Rgba8Unorm));
    let cube = fixture.node(unlit(Mesh::cube())).color(Color::srgb(128, 128, 128));
    fixture.add(cube);
    fixture.render_and_read();

    let (device, queue) = (fixture.renderer.device(), fixture.renderer.queue());
    for format in [wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureFormat::Rgba8UnormSrgb] {
        let mut painter = egui_wgpu::Renderer::new(device, format, Default::default());
        let texture_view = fixture.target.texture().create_view(&Default::default());
        let mut mesh =
            egui::Mesh::with_texture(painter.register_native_texture(device, &texture_view, wgpu::FilterMode::Nearest));
        let [clip_rect, uvs] = [SIZE as f32, 1.0].map(|side| egui::Rect::from_x_y_ranges(0.0..=side, 0.0..=side));
        mesh.add_rect_with_uv(clip_rect, uvs, egui::Color32::WHITE);
        let shapes = [egui::ClippedPrimitive { clip_rect, primitive: egui::epaint::Primitive::Mesh(mesh) }];
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: [SIZE; 2], pixels_per_point: 1.0 };

        let window = fixture.renderer.create_target([SIZE; 2], Format::default().color(format)).unwrap();
        let mut encoder = device.create_command_encoder(&Default::default());
        painter.update_buffers(device, queue, &mut encoder, &shapes, &screen);
        let view = window.texture().create_view(&Default::default());
        let pass = wgpu::RenderPassDescriptor { color_attachments: &color_attachment(&view), ..Default::default() };
        painter.render(&mut encoder.begin_render_pass(&pass).forget_lifetime(), &shapes, &screen);
        queue.submit([encoder.finish()]);
        assert_eq!(at(&fixture.renderer.read(&window).unwrap(), 0.0, 0.0), [128, 128, 128, 255], "{format:?}");
    }
}
