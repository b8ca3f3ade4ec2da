//! Images that are larger than the device's textures.

use phalanx::wgpu::{Features, Limits};
use phalanx::{
    Camera2d, Canvas, Color, Emitter, Format, Image, ImageSizeError, Material, Mesh, Node, Orbit, Rect, RenderError,
    Renderer, Scene, Shader, Shape, Sky, Text,
};

use crate::fixture::{count_differing_pixels, device};

fn renderer(max_texture_dimension_2d: u32) -> Renderer {
    let (device, queue) = device(Features::empty(), Limits { max_texture_dimension_2d, ..Limits::default() });
    Renderer::with_device(device, queue)
}

/// All that depends on a pixel's position, across the centre of the image, where four tiles meet.
fn create_tile_seam_scene() -> Result<Scene, Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let root = scene.root();
    scene.set_background(Sky::default().clouds(Color::WHITE, -50.0, 20.0))?;
    scene.set_shadows(true);
    let ramp = "fn paint(pixel: Pixel) -> vec4f { return vec4f(pixel.position / 2100.0, 0.5, 1.0); }";
    let floor = scene.add_mesh(Mesh::plane());
    let ball = scene.add_mesh(Mesh::sphere().material(Material::lit(Color::WHITE).shader(Shader::new(ramp)?)));
    scene.spawn(root, Node::mesh(floor).at([0.0, -0.5, 0.0]).scale([2.5; 3]))?;
    scene.spawn(root, Node::mesh(ball).scale([1.3; 3]))?;
    scene.spawn(root, Node::emitter(Emitter::new().rate(20.0).velocity([1.0, 0.0, 0.0]).spread(1.0)))?;
    let inset = Camera2d::showing(Rect::new([0.0, 0.0], [100.0, 100.0])).viewport(Rect::new([0.4, 0.45], [0.3, 0.3]));
    let canvas = scene.spawn(root, Node::canvas(Canvas::new().camera(inset)))?;
    scene.spawn(canvas, Node::shape(Shape::circle(15.0)).xy([40.0, 100.0]).shader(Shader::new(ramp)?))?;
    scene.spawn(canvas, Node::text(Text::new("No seam shows here")).xy([-5.0, 8.0]))?;
    scene.advance(1.0)?;
    Ok(scene)
}

#[test]
fn a_tiled_image_matches_an_untiled_one() {
    const SIZE: [u32; 2] = [2051, 2049];
    let mut scene = create_tile_seam_scene().unwrap();
    let [(whole, whole_survey, whole_stats), (tiled, tiled_survey, tiled_stats)] = [4096, 2048].map(|side| {
        let mut renderer = renderer(side);
        let image = renderer.start_capture(&mut scene, Orbit::default(), SIZE, Format::default().samples(1)).unwrap();
        (image.wait().unwrap(), renderer.survey(&mut scene, Orbit::default(), SIZE).unwrap(), renderer.stats())
    });
    // Vertices snap to a grid after they are projected, so a few pixels on edges change hands.
    let unlike = count_differing_pixels(&whole, &tiled, 3);
    assert!(unlike < 400, "{unlike} pixels differ");
    let pairs =
        whole_survey.ids().iter().zip(tiled_survey.ids()).zip(whole_survey.depths().iter().zip(tiled_survey.depths()));
    let unlike = pairs.filter(|((a, b), (c, d))| a != b || (*c - *d).abs() > 1e-3).count();
    assert!(unlike < 100, "{unlike} ids or depths differ");
    assert_eq!((tiled_survey.nodes().len(), tiled_survey.size(), tiled_stats.drawn), (2, SIZE, whole_stats.drawn));
}

#[test]
fn a_size_beyond_the_image_limits_is_rejected_before_allocating() {
    let (mut scene, mut renderer) = (Scene::new(), renderer(2048));
    for size in [[0, 0], [0, u32::MAX], [Image::MAX_SIDE + 1, 1], [40_000; 2], [65_536; 2], [u32::MAX; 2]] {
        let error = ImageSizeError::OutOfRange(size);
        assert_eq!(Image::from_fn(size, |_, _| Color::WHITE), Err(error));
        assert_eq!(renderer.capture(&mut scene, Orbit::default(), size), Err(RenderError::Image(error)));
        assert_eq!(renderer.survey(&mut scene, Orbit::default(), size), Err(RenderError::Image(error)));
    }
    let strip = renderer.capture(&mut scene, Orbit::default(), [Image::MAX_SIDE, 1]).unwrap();
    assert!(strip.pixels().iter().all(|pixel| pixel[3] == 255));
}
