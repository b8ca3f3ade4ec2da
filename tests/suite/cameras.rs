//! Intrinsics, projection matrices, and the matrices that come with an image.

use std::assert_matches;

use phalanx::glam::{Mat4, Quat, Vec2, Vec3, Vec4};
use phalanx::{Background, Camera, CameraMatrices, Intrinsics, Mesh, Node, Picker, SceneError, Sky, gltf};

use crate::fixture::{RenderFixture, count_differing_pixels};

const SIZE: [u32; 2] = [96, 64];
const OFF_CENTRE: Intrinsics = Intrinsics { fx: 80.0, fy: 110.0, cx: 30.25, cy: 41.5 };

fn iter_pixels() -> impl Iterator<Item = Vec2> {
    (0..SIZE[0] * SIZE[1]).map(|index| Vec2::new((index % SIZE[0]) as f32, (index / SIZE[0]) as f32))
}

/// Cameras that no field of view describes, with a skewed and an oblique one.
fn list_cameras() -> [Camera; 3] {
    let from_rows = |rows: [[f32; 4]; 4]| Camera::from_matrix(Mat4::from_cols_array_2d(&rows).transpose()).unwrap();
    [
        Camera::pinhole(OFF_CENTRE, SIZE),
        from_rows([[3.0, 0.4, 0.5, 0.0], [0.0, 4.0, -0.3, 0.0], [0.0, 0.0, -1.0, -0.2], [0.0, 0.0, -2.0, 0.0]]),
        from_rows([[0.3, 0.0, 0.03, 0.2], [0.0, 0.4, 0.02, 0.1], [0.0; 4], [0.0, 0.0, 0.0, 1.0]]),
    ]
}

#[test]
fn depth_unprojects_onto_the_geometry_and_agrees_with_a_pick() -> Result<(), Box<dyn std::error::Error>> {
    for camera in list_cameras() {
        let mut fixture = RenderFixture::new();
        let rotation = Quat::from_rotation_y(0.4) * Quat::from_rotation_x(-0.3);
        let square = fixture.square().rotation(rotation).scale([7.0; 3]);
        let wall = fixture.add(square);
        fixture.scene.set(fixture.camera, camera)?;
        fixture.look_from([1.0, 2.0, 9.7]);
        let survey = fixture.renderer.survey(&mut fixture.scene, fixture.camera, SIZE)?;
        let (mut picker, mut covered_count, mut disagreement_count) = (Picker::new(), 0, 0);
        for (pixel, &depth) in iter_pixels().zip(survey.depths()) {
            let hit = picker.pick(&mut fixture.scene, fixture.camera, SIZE, pixel + 0.5)?;
            disagreement_count += usize::from(hit.is_some() != depth.is_finite());
            if let Some(hit) = hit.filter(|_| depth.is_finite()) {
                let point = survey.camera().unproject(pixel, depth);
                assert!(point.dot(rotation * Vec3::Z).abs() < 1e-3, "{camera:?} at {pixel}: {point}");
                assert!(hit.node == wall && hit.position.distance(point) < 1e-3, "{camera:?} at {pixel}: {hit:?}");
                covered_count += 1;
            }
        }
        assert!(covered_count > 1000 && disagreement_count <= 3, "{covered_count} and {disagreement_count}");
    }
    Ok(())
}

#[test]
fn opencv_s_projection_finds_a_point_in_the_image() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    fixture.scene.set(fixture.camera, Camera::pinhole(OFF_CENTRE, SIZE))?;
    fixture.look_from([3.0, 1.0, 9.0]);
    let (center, sphere) = (Vec3::new(2.0, 1.5, 0.0), fixture.node(Mesh::sphere()));
    fixture.add(sphere.at(center).scale([0.8; 3]));
    let survey = fixture.renderer.survey(&mut fixture.scene, fixture.camera, SIZE)?;
    assert_eq!(survey.camera().intrinsics, Some(OFF_CENTRE));

    let point = survey.camera().compute_opencv_extrinsics().transform_point3(center);
    let Intrinsics { fx, fy, cx, cy } = OFF_CENTRE;
    let expected = Vec2::new(fx * point.x / point.z + cx, fy * point.y / point.z + cy);
    let covered = Vec::from_iter(iter_pixels().zip(survey.ids()).filter(|(_, id)| **id != 0).map(|(pixel, _)| pixel));
    let centroid = covered.iter().sum::<Vec2>() / covered.len() as f32;
    assert!(centroid.distance(expected) < 0.2, "{centroid} is not {expected}");
    Ok(())
}

#[test]
fn an_off_centre_image_is_a_crop_of_a_centred_one() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    fixture.scene.set_background(Background::Sky(Sky::default()))?;
    let cube = fixture.node(Mesh::cube());
    (-3..3).for_each(|index| _ = fixture.add(cube.clone().at([index as f32 * 1.5, 0.0, 0.0]).angle(0.5)));
    fixture.look_from([2.0, 3.0, 8.0]);
    fixture.scene.set(fixture.camera, Camera::perspective(1.0))?;
    let whole = fixture.renderer.capture(&mut fixture.scene, fixture.camera, [200, 120])?;
    let centred = CameraMatrices::new(&fixture.scene, fixture.camera, [200, 120])?.intrinsics.unwrap();
    assert_eq!([centred.cx, centred.cy], [99.5, 59.5]);

    let shifted = Intrinsics { cx: centred.cx - 100.0, cy: centred.cy - 10.0, ..centred };
    fixture.scene.set(fixture.camera, Camera::pinhole(shifted, SIZE))?;
    let image = fixture.renderer.capture(&mut fixture.scene, fixture.camera, SIZE)?;
    let crop = iter_pixels().flat_map(|pixel| whole.pixel(pixel.x as u32 + 100, pixel.y as u32 + 10).unwrap());
    // The sky's dither follows the pixel.
    assert!(count_differing_pixels(&image, &phalanx::Image::new(SIZE, Vec::from_iter(crop))?, 3) <= 3);
    Ok(())
}

#[test]
fn intrinsics_scale_with_the_image_about_its_corner() {
    let Intrinsics { fx, fy, cx, cy } = Camera::pinhole(OFF_CENTRE, SIZE).compute_intrinsics([192, 32]).unwrap();
    assert!(Vec4::new(fx, fy, cx, cy).abs_diff_eq(Vec4::new(160.0, 55.0, 61.0, 20.5), 1e-4));
    assert_eq!(list_cameras().map(|camera| camera.compute_intrinsics(SIZE).is_some()), [true, false, false]);
}

#[test]
fn a_projection_that_cannot_be_drawn_or_saved_is_rejected() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = phalanx::Scene::new();
    let mirrored = Camera::from_matrix(Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0)))?;
    let pinholes = [
        (Intrinsics { fx: -1.0, ..OFF_CENTRE }, SIZE),
        (Intrinsics { cy: f32::NAN, ..OFF_CENTRE }, SIZE),
        (OFF_CENTRE, [0, 9]),
    ];
    for camera in pinholes.map(|(intrinsics, size)| Camera::pinhole(intrinsics, size)).into_iter().chain([mirrored]) {
        assert_matches!(scene.spawn(scene.root(), Node::camera(camera)), Err(SceneError::BadCamera(_)));
    }
    let error = Camera::from_matrix(Mat4::ZERO).unwrap_err();
    assert_eq!(error.parameter(), "clip_from_camera");

    scene.spawn(scene.root(), Node::camera(Camera::pinhole(OFF_CENTRE, SIZE)))?;
    let directory = tempfile::tempdir()?;
    let path = directory.path().join("a.glb");
    let error = gltf::save(&scene, scene.root(), &path).unwrap_err();
    assert!(error.to_string().contains("camera with intrinsics"), "{error}");
    gltf::Saver::default().skip_unsupported().save(&scene, scene.root(), &path)?;
    Ok(())
}
