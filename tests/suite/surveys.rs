//! Id images, depth images and transparent backgrounds.

use std::assert_matches;

use phalanx::{Background, Camera, Canvas, Color, Format, Node, Shape};
use serde_json::json;
use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::files::write;
use crate::fixture::{RenderFixture, at};
use crate::gltf_extensions::instanced;

#[test]
fn each_instance_has_its_own_id_and_its_distance_along_the_axis() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    // So that ids need more than 16 bits.
    (0..70_000).for_each(|_| _ = fixture.add(Node::group()));
    let square = fixture.square();
    let near = fixture.add(square.clone().at([-2.0, 2.0, 3.0]).opacity(0.3));
    fixture.add(square.clone().at([0.0, 0.0, 9.0]).opacity(0.01));
    let far = fixture.add(square.scale([-20.0, 6.0, 1.0]));
    fixture.scene.set(fixture.camera, Camera::perspective(std::f32::consts::FRAC_PI_2))?;
    let survey = fixture.renderer.survey(&mut fixture.scene, fixture.camera, [70, 35])?;
    let [near_id, far_id] = [near, far].map(|node| node.index() as u32 + 1);
    assert_eq!(survey.nodes(), [(near_id, near), (far_id, far)]);
    for (x, y, id, depth) in
        [(30, 12, near_id, 7.0), (50, 17, far_id, 10.0), (35, 17, far_id, 10.0), (35, 30, 0, f32::INFINITY)]
    {
        let found = survey.depths()[70 * y + x];
        assert!(survey.ids()[70 * y + x] == id && (found == depth || (found - depth).abs() < 1e-4), "{x} {y} {found}");
    }
    Ok(())
}

#[test]
fn the_command_writes_arrays_and_names_their_ids() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", instanced().to_string());
    let report = json_of(&mut phalanx(
        directory.path(),
        "render a.gltf -o f.png --size 60x40 --ids i.npy --depth d.npy --background transparent",
    ));
    let [ids, depths] = [("i.npy", "<u4"), ("d.npy", "<f4")].map(|(name, kind)| {
        let bytes = std::fs::read(directory.path().join(name)).unwrap();
        let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': (40, 60), }}");
        assert!(bytes.starts_with(&[b"\x93NUMPY\x01\0\x76\0", header.as_bytes()].concat()) && bytes[127] == b'\n');
        bytemuck::pod_collect_to_vec::<u8, u32>(&bytes[128..])
    });
    let color_image = phalanx::Image::load(directory.path().join("f.png")).unwrap();
    assert_eq!((ids.len(), report["ids"].as_object().unwrap().len()), (2400, 2));
    for ((&id, &depth), pixel) in ids.iter().zip(&depths).zip(color_image.pixels()) {
        assert_eq!(
            report["ids"][id.to_string()],
            if id == 0 { json!(null) } else { json!({"index": 1, "name": null}) }
        );
        assert!((id == 0) == f32::from_bits(depth).is_infinite() && pixel[3] != if id == 0 { 255 } else { 0 });
    }
}

#[test]
fn a_transparent_background_gives_straight_colours_with_coverage_as_alpha() -> Result<(), Box<dyn std::error::Error>> {
    let is_orange = |pixel: &[u8; 4]| pixel.iter().zip([255, 128, 0]).all(|(a, b)| a.abs_diff(b) <= 4);
    for format in [Format::default(), Format::default().color(phalanx::wgpu::TextureFormat::Bgra8Unorm)] {
        let mut fixture = RenderFixture::new();
        fixture.use_format(format);
        fixture.scene.set_background(Background::Transparent)?;
        let square = fixture.square().color(Color::hex(0xff8000));
        fixture.add(square.clone().at([-2.0, 0.0, 0.0]).angle(0.3));
        fixture.add(square.at([2.0, 0.0, 0.0]).opacity(0.5));
        let image = fixture.render_and_read();
        assert_matches!([-2.0, 0.0, 2.0].map(|x| at(&image, x, 0.0)[3]), [255, 0, 127 | 128]);
        assert!(
            image.pixels().iter().all(|pixel| pixel[3] == 0 || is_orange(pixel))
                && image.pixels().iter().any(|it| it[3] == 64)
        );

        fixture.camera = fixture.add(Node::canvas(Canvas::new()));
        fixture.scene.spawn(fixture.camera, Node::shape(Shape::circle(9.0).fill(Color::hex(0xff8000))).opacity(0.5))?;
        assert!(is_orange(&fixture.render_and_read().pixels()[0]));
        fixture.camera = fixture.add(Node::camera(Camera::default()));
        assert!(is_orange(&fixture.render_and_read().pixels()[0]), "over a 3D image");
    }
    Ok(())
}
