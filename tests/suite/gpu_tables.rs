//! What the tables on the GPU share, and what a change uploads.

use phalanx::glam::Vec3;
use phalanx::{Color, Format, Image, Material, Mesh, Node, Renderer, SceneError, Texture, View};

use crate::fixture::{GREEN, RED, RenderFixture, SIZE, assert_light, at, color, unlit};

/// A square of side 1, with many vertices that no triangle uses.
fn create_heavy_square(vertex_count: usize) -> Mesh {
    let corners = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|[x, y]| Vec3::new(x, y, 0.0));
    let positions = corners.into_iter().cycle().take(vertex_count);
    unlit(Mesh::builder(positions).normals(vec![Vec3::Z; vertex_count]).indices([0, 1, 2, 0, 2, 3]).build().unwrap())
}

#[test]
fn a_new_mesh_does_not_upload_the_draw_list_again() {
    let mut fixture = RenderFixture::new();
    let square = fixture.square().scale([0.1; 3]);
    for _ in 0..1000 {
        fixture.add(square.clone());
    }
    let expected = fixture.render_and_read();
    fixture.scene.add_mesh(Mesh::cube());
    assert_eq!(fixture.render_and_read(), expected);
    assert!((1..1000).contains(&fixture.stats.uploaded_bytes), "{:?}", fixture.stats);
}

#[test]
fn changing_one_mesh_beside_100_mb_of_others_uploads_only_that_mesh() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    for _ in 0..25 {
        let node = fixture.node(create_heavy_square(65_536));
        fixture.add(node.at([2.0, 2.0, 0.0]).color(color(GREEN)));
    }
    let trail = fixture.add(Node::group().color(color(RED)));
    fixture.render_and_read();
    assert!(fixture.stats.uploaded_mesh_bytes > 100 << 20);
    for frame in 0..120 {
        // Together they are twice the static meshes, and each is larger than the last.
        let vertex_count = 20_000 + 100 * frame;
        fixture.scene.set_geometry(trail, create_heavy_square(vertex_count))?;
        let image = fixture.render_and_read();
        assert!((64 * vertex_count..64 * vertex_count + 100).contains(&fixture.stats.uploaded_mesh_bytes), "{frame}");
        assert_eq!([at(&image, 0.0, 0.0), at(&image, 2.0, 2.0)], [RED, GREEN]);
    }
    Ok(())
}

#[test]
fn one_geometry_in_many_materials_is_uploaded_once() {
    let mut fixture = RenderFixture::with_multi_draw();
    let square = create_heavy_square(10_000);
    for index in 0..64_u8 {
        let node = fixture.node(square.clone().material(Material::unlit(Color::srgb(4 * index, 255, 0))));
        fixture.add(node.at([f32::from(index % 8) - 3.5, f32::from(index / 8) - 3.5, 0.0]));
    }
    let image = fixture.render_and_read();
    assert_eq!([at(&image, -3.5, -3.5), at(&image, 3.5, 3.5)], [[0, 255, 0, 255], [252, 255, 0, 255]]);
    assert!(
        fixture.stats.uploaded_mesh_bytes < 2 * 64 * 10_000 && fixture.stats.draw_calls == 1,
        "{:?}",
        fixture.stats
    );
}

#[test]
fn a_material_color_multiplies_that_of_the_node_whether_or_not_all_parts_share_it() {
    let material = Material::unlit(Color::linear(0.5, 1.0, 0.25));
    let hidden_part = Mesh::builder([Vec3::ZERO; 3]).build().unwrap().material(Material::unlit(color(GREEN)));
    for mesh in [Mesh::quad().material(material.clone()), Mesh::quad().material(material).join(hidden_part)] {
        let mut fixture = RenderFixture::new();
        let node = fixture.node(mesh).color(Color::linear(0.5, 0.5, 1.0));
        // Gathered on the GPU, and built on the CPU.
        fixture.add(node.clone().at([-2.0, 0.0, 0.0]));
        fixture.add(node.opacity(0.5).at([2.0, 0.0, 0.0]));
        let image = fixture.render_and_read();
        assert_light(at(&image, -2.0, 0.0), [0.25, 0.5, 0.25]);
        assert_light(at(&image, 2.0, 0.0), [0.125, 0.25, 0.125]);
    }
}

#[test]
fn a_rigid_part_of_a_deformable_mesh_keeps_its_material() {
    let texture = Texture::new(Image::new([1, 1], vec![255; 4]).unwrap());
    let red = Material::unlit(color(RED));
    // Shaded at each vertex, and at each pixel.
    for material in [red.clone(), red.texture(texture)] {
        let mut fixture = RenderFixture::new();
        fixture.scene.add_mesh(Mesh::quad().join(Mesh::quad()).material(Material::unlit(color(GREEN))));
        let morphed = Mesh::builder([Vec3::X, Vec3::X * 2.0, Vec3::ONE]).morph([Vec3::Y; 3]).build().unwrap();
        let node = fixture.node(morphed.join(Mesh::quad().material(material)));
        fixture.add(node);
        assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), RED);
    }
}

#[test]
fn a_thousand_textures_take_a_few_draw_calls_and_their_layers_are_reused() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::with_multi_draw();
    let get_texel = |index: u32, round: u8| [index as u8, (index >> 8) as u8, round, 255];
    let get_position = |index: u32| Vec3::new((index % 32) as f32, (index / 32) as f32, 0.0) / 4.0 - 3.875;
    let nodes: Vec<_> = (0..1000).map(|it| fixture.add(Node::group().at(get_position(it)).scale([0.25; 3]))).collect();
    for round in 0..3 {
        for (index, &node) in (0..).zip(&nodes).filter(|(index, _)| round == 0 || index % 10 == 0) {
            let texture = Texture::new(Image::new([4, 4], get_texel(index, round).repeat(16)).unwrap());
            fixture.scene.set_geometry(node, Mesh::quad().material(Material::unlit(Color::WHITE).texture(texture)))?;
        }
        let image = fixture.render_and_read();
        assert!(fixture.stats.draw_calls <= 5, "{:?}", fixture.stats);
        for index in 0..1000 {
            let Vec3 { x, y, .. } = get_position(index);
            assert_eq!(at(&image, x, y), get_texel(index, if index % 10 == 0 { round } else { 0 }));
        }
    }
    Ok(())
}

#[test]
fn a_prepared_view_keeps_its_meshes_while_others_replace_them() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    let node = fixture.add(Node::group());
    fixture.scene.set_geometry(node, Mesh::quad().material(Material::unlit(color(RED))))?;
    fixture.scene.update();
    let format = Format::default().samples(1);
    let mut view = View::new(fixture.camera, [SIZE; 2], format);
    let mut encoder = fixture.renderer.device().create_command_encoder(&Default::default());
    fixture.renderer.prepare(&fixture.scene, &mut view, &mut encoder)?;
    for _ in 0..4 {
        fixture.scene.set_geometry(node, Mesh::cube().material(Material::unlit(color(GREEN))))?;
        assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), GREEN);
    }

    let device = fixture.renderer.device();
    let color_texture = fixture.target.texture();
    let depth_texture = device.create_texture(&phalanx::wgpu::TextureDescriptor {
        label: None,
        size: color_texture.size(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: color_texture.dimension(),
        format: phalanx::wgpu::TextureFormat::Depth32Float,
        usage: phalanx::wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    let [color_view, depth_view] = [color_texture, &depth_texture].map(|it| it.create_view(&Default::default()));
    let depth_ops = Some(Default::default());
    view.draw(&mut encoder.begin_render_pass(&phalanx::wgpu::RenderPassDescriptor {
        color_attachments: &crate::device::color_attachment(&color_view),
        depth_stencil_attachment: Some(phalanx::wgpu::RenderPassDepthStencilAttachment {
            view: &depth_view,
            depth_ops,
            stencil_ops: None,
        }),
        ..Default::default()
    }));
    // The recorded draw must outlast the view too.
    drop(view);
    for _ in 0..4 {
        fixture.scene.set_geometry(node, Mesh::quad().material(Material::unlit(color(GREEN))))?;
        fixture.render_and_read();
    }
    fixture.renderer.queue().submit([encoder.finish()]);
    assert_eq!(at(&fixture.renderer.read(&fixture.target)?, 0.0, 0.0), RED);
    Ok(())
}

#[test]
fn each_pass_has_a_gpu_time_of_its_own() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    fixture.renderer = Renderer::new()?;
    fixture.use_format(Format::default());
    fixture.renderer.set_timing(true);
    fixture.wall(Material::default());
    let mut measure = |has_shadows: bool| {
        fixture.scene.set_shadows(has_shadows);
        fixture.render_and_read();
        let times = fixture.renderer.gpu_times().unwrap().expect("these tests need timestamps");
        [times.shadows, times.draw, times.canvas].map(|time| !time.is_zero())
    };
    // An unchanged shadow map is not drawn again.
    assert_eq!(
        [false, true, true].map(&mut measure),
        [[false, true, false], [true, true, false], [false, true, false]]
    );
    Ok(())
}
