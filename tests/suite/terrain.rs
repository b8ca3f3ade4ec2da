//! Terrain.

use phalanx::glam::{Quat, Vec3};
use phalanx::{Camera, Color, Image, Material, Node, Scene, SceneError, Terrain, TerrainError};

use crate::fixture::{
    BLACK, GREEN, RED, RenderFixture, SIZE, WHITE, assert_near, at, color, count_covered_pixels, count_differing_pixels,
};

#[test]
fn heights_come_from_a_function_an_image_or_a_sixteen_bit_file() -> Result<(), TerrainError> {
    let slope = Terrain::from_fn([70, 33], [20.0, 10.0], |x, z| 2.0 * x - z)?;
    assert!((slope.height_at(3.3, -4.1).unwrap() - 10.7).abs() < 1e-4);
    assert_eq!([slope.height_at(10.1, 0.0), slope.height_at(f32::NAN, 0.0)], [None; 2]);

    let image = Image::new([2, 2], [[0; 4], [255; 4], [0; 4], [0; 4]].concat()).unwrap();
    let corner = Terrain::from_image(&image, [2.0, 8.0, 2.0])?;
    assert_eq!([(1.0, -1.0), (0.5, -0.5), (-0.5, 0.5)].map(|(x, z)| corner.height_at(x, z)), [8.0, 4.0, 0.0].map(Some));

    let directory = tempfile::TempDir::new().unwrap();
    let path = directory.path().join("heights.png");
    image::ImageBuffer::from_pixel(2, 2, image::Luma([1001_u16])).save(&path).unwrap();
    assert!((Terrain::load(&path, [1.0, 65_535.0, 1.0])?.height_at(0.0, 0.0).unwrap() - 1001.0).abs() < 0.01);
    assert!(Terrain::load(directory.path().join("none.png"), Vec3::ONE).unwrap_err().to_string().contains("none.png"));
    Ok(())
}

#[test]
fn bad_heights_are_rejected_with_their_cause() {
    let flat = |samples, size: f32| Terrain::from_fn(samples, [size; 2], |_, _| 0.0).unwrap_err();
    assert_eq!([flat([1, 9], 1.0), flat([u32::MAX; 2], 1.0)], [[1, 9], [u32::MAX; 2]].map(TerrainError::Samples));
    assert_eq!(flat([2, 2], 0.0), TerrainError::Size([0.0; 2].into()));
    let get_count_error = |count| Terrain::from_heights([2, 2], [1.0; 2], vec![0.0; count]).unwrap_err().to_string();
    assert_eq!(get_count_error(3), "invalid `heights`: 3 values, expected 4");
    assert_eq!(get_count_error(9), "invalid `heights`: at least 5 values, expected 4");
    let hole = Terrain::from_heights([2, 2], [1.0; 2], [0.0, 0.0, f32::NAN, 0.0]).unwrap_err();
    assert_eq!(hole.to_string(), "the height in column 0 of row 1 is not finite: NaN");
}

#[test]
fn the_ground_is_found_in_world_space() -> Result<(), SceneError> {
    let (mut scene, slope) = (Scene::new(), Terrain::from_fn([3, 3], [2.0; 2], |x, _| x).unwrap());
    let node = Node::terrain(slope).at([100.0, 5.0, 0.0]).rotation(Quat::from_rotation_y(std::f32::consts::PI));
    let node = scene.spawn(scene.root(), node.scale([10.0, 2.0, 10.0]))?;
    assert_near(scene.ground(node, [105.0, 900.0, 3.0])?.unwrap(), [105.0, 4.0, 3.0]);
    assert_eq!(scene.ground(node, [111.0, 0.0, 0.0])?, None);
    assert_near(scene.bounds(node)?.unwrap().max(), [110.0, 7.0, 10.0]);
    Ok(())
}

#[test]
fn rendered_terrain_matches_the_height_query() -> Result<(), SceneError> {
    let (mut fixture, mut random) = (RenderFixture::new(), fastrand::Rng::with_seed(1));
    let terrain = Terrain::from_fn([41, 37], [8.0; 2], |_, _| random.f32()).unwrap();
    fixture.add(Node::terrain(terrain.clone().material(Material::unlit(Color::WHITE))));
    // From above, with all below a height of 0.5 clipped away.
    fixture.scene.set(fixture.camera, Camera::orthographic(8.0).clip(0.0, 9.5))?;
    fixture.look_from([0.0, 10.0, 0.0]);
    let image = fixture.render_and_read();
    let middles = || (0..SIZE).map(|pixel| (pixel as f32 + 0.5) / 16.0 - 4.0);
    for (x, z) in middles().flat_map(|x| middles().map(move |z| (x, z))) {
        let height = terrain.height_at(x, z).unwrap();
        assert!((height - 0.5).abs() < 0.01 || (at(&image, x, -z) == WHITE) == (height > 0.5), "at {x}, {z}");
    }
    Ok(())
}

#[test]
fn chunks_of_different_detail_meet_with_no_cracks() -> Result<(), SceneError> {
    let (mut fixture, mut random) = (RenderFixture::new(), fastrand::Rng::with_seed(2));
    fixture.target = fixture.renderer.create_target([384; 2], phalanx::Format::default().samples(1)).unwrap();
    let rough = Terrain::from_fn([700, 451], [700.0, 500.0], |_, _| 3.0 * random.f32()).unwrap();
    let rough = rough.material(Material::unlit(Color::WHITE).double_sided());
    fixture.add(Node::terrain(rough.clone().detail(1.0)));
    fixture.scene.set(fixture.camera, Camera::perspective(2.2))?;
    for _ in 0..12 {
        let eye = Vec3::new(random.f32() * 160.0 - 80.0, 20.0 + 35.0 * random.f32(), random.f32() * 160.0 - 80.0);
        fixture.scene.set_position(fixture.camera, eye)?;
        fixture.scene.look_at(fixture.camera, eye - Vec3::Y, Vec3::new(random.f32() - 0.5, 0.0, 0.3))?;
        assert_eq!(
            (count_covered_pixels(&fixture.render_and_read()), fixture.stats.batches),
            (384 * 384, 1),
            "from {eye}"
        );
    }
    Ok(())
}

#[test]
fn detail_follows_the_size_on_screen() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    // Only the finest chunks have the odd samples, which are the high ones.
    let combed =
        Terrain::from_heights([257; 2], [8.0; 2], (0..257 * 257).map(|index| (index % 257 % 2) as f32)).unwrap();
    let combed = combed.material(Material::unlit(Color::WHITE).double_sided());
    let node = fixture.add(Node::terrain(combed.clone()));
    fixture.look_from([10.0, 0.0, 0.0]);
    for (detail, expected) in [(100.0, BLACK), (200.0, WHITE)] {
        fixture.scene.set(node, combed.clone().detail(detail))?;
        assert_eq!(at(&fixture.render_and_read(), 0.0, 0.5), expected);
    }
    Ok(())
}

#[test]
fn terrain_is_painted_lit_and_hidden_like_a_mesh() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let ramp = Terrain::from_fn([65; 2], [6.0; 2], |x, _| x / 2.0).unwrap();
    let node = fixture.add(Node::terrain(ramp.clone()));
    fixture.look_from([0.0, 10.0, 0.0]);
    let lit = fixture.render_and_read();
    let corners = [[-3.0, -1.5, -3.0], [-3.0, -1.5, 3.0], [3.0, 1.5, 3.0], [3.0, 1.5, -3.0]];
    fixture.scene.set_geometry(node, phalanx::Mesh::builder(corners).indices([0, 1, 2, 0, 2, 3]).build()?)?;
    assert_eq!((count_differing_pixels(&lit, &fixture.render_and_read(), 1), count_covered_pixels(&lit)), (0, 96 * 96));

    fixture.scene.set_ambient(Color::WHITE, Color::WHITE)?;
    let painted = ramp.paint(|point, _| color(if point.y > 0.0 && point.z < 0.0 { RED } else { GREEN }));
    fixture.scene.set_kind(node, painted.into())?;
    let image = fixture.render_and_read();
    assert_eq!([at(&image, 2.0, 2.0), at(&image, 2.0, -2.0), at(&image, -2.0, 2.0)], [RED, GREEN, GREEN]);

    let striped = Terrain::from_fn([5; 2], [6.0; 2], |_, _| 0.0).unwrap();
    fixture.scene.set(node, striped.paint(|point, _| color(if point.x == -1.5 { RED } else { GREEN })))?;
    let [red, green, ..] = at(&fixture.render_and_read(), -1.49, 0.0);
    assert!(red > 245 && green < 60, "a colour lies on its sample: {red} {green}");
    fixture.scene.set_visible(node, false)?;
    assert_eq!(count_covered_pixels(&fixture.render_and_read()), 0);
    Ok(())
}
