//! Segmentation ids, annotations, partitions, and what a camera leaves out.

use std::collections::BTreeSet;
use std::error::Error;

use phalanx::{Camera, Color, Emitter, Keep, Light, Material, Mesh, Node, NodeId, Picker, Terrain};

use crate::fixture::{BLACK, RenderFixture, WHITE, at, count_covered_pixels};

/// The ids that a camera shows, besides 0.
fn list_ids(fixture: &mut RenderFixture, camera: NodeId) -> Vec<u32> {
    let images = fixture.renderer.render_batch(&mut fixture.scene, [camera], [64; 2]).unwrap();
    BTreeSet::from_iter(images.ids).into_iter().filter(|&id| id != 0).collect()
}

#[test]
fn a_subtree_takes_the_id_of_its_nearest_ancestor_that_has_one() -> Result<(), Box<dyn Error>> {
    let mut fixture = RenderFixture::new();
    let (square, camera) = (fixture.square(), fixture.camera);
    let vehicle = fixture.add(square.clone().at([-3.0, 0.0, 0.0]));
    let wheel = fixture.scene.spawn(vehicle, square.clone().at([2.0, 0.0, 0.0]))?;
    let other = fixture.add(square.at([3.0, 0.0, 0.0]));
    let other_id = fixture.scene.segmentation_id(other)?;
    assert_eq!(list_ids(&mut fixture, camera), [other_id - 2, other_id - 1, other_id]);

    fixture.scene.set_segmentation_id(vehicle, 70)?;
    assert_eq!(list_ids(&mut fixture, camera), [other_id, 70]);
    assert_eq!(
        fixture.renderer.survey(&mut fixture.scene, camera, [64; 2])?.nodes(),
        [(other_id, other), (70, vehicle)]
    );
    fixture.scene.reparent(other, wheel, Keep::World)?;
    assert_eq!((list_ids(&mut fixture, camera), fixture.scene.segmentation_id(other)?), (vec![70], 70));
    fixture.scene.set_segmentation_id(wheel, 0)?;
    fixture.scene.set_segmentation_id(vehicle, None)?;
    assert_eq!(list_ids(&mut fixture, camera), [other_id - 2]);
    assert!(fixture.scene.set_segmentation_id(wheel, u32::MAX).unwrap_err().to_string().contains("4294967295"));
    Ok(())
}

#[test]
fn a_default_id_equals_neither_an_earlier_one_nor_an_assigned_one() -> Result<(), Box<dyn Error>> {
    let mut fixture = RenderFixture::new();
    let (square, camera) = (fixture.square(), fixture.camera);
    let mut seen_ids = BTreeSet::new();
    for _ in 0..3 {
        let node = fixture.add(square.clone());
        let id = fixture.scene.segmentation_id(node)?;
        assert!(seen_ids.insert(id));
        assert_eq!(fixture.renderer.survey(&mut fixture.scene, camera, [64; 2])?.nodes(), [(id, node)]);
        fixture.scene.remove(node)?;
    }

    // The two lie in different blocks of rows.
    let unlabelled = fixture.add(square.clone());
    let hidden = (0..200).map(|_| fixture.add(square.clone().visible(false))).last().unwrap();
    let [id] = list_ids(&mut fixture, camera)[..] else { panic!("one node shows") };
    fixture.scene.set_segmentation_id(hidden, id)?;
    let displaced_id = fixture.scene.segmentation_id(unlabelled)?;
    assert!(displaced_id != id && list_ids(&mut fixture, camera) == [displaced_id]);
    Ok(())
}

#[test]
fn an_annotation_shows_in_colour_and_hides_no_id_or_depth() -> Result<(), Box<dyn Error>> {
    let mut fixture = RenderFixture::new();
    let wall = fixture.wall(Material::unlit(Color::BLACK));
    let (square, annotation) = (fixture.square(), fixture.add(Node::group()));
    fixture.scene.spawn(annotation, square.at([0.0, 0.0, 5.0]))?;
    fixture.scene.set_annotation(annotation, true)?;
    let images = fixture.renderer.render_batch(&mut fixture.scene, [fixture.camera], [128; 2])?;
    assert_eq!(at(&images.to_image(0).unwrap(), 0.0, 0.0), WHITE);
    assert!(images.ids.iter().all(|&id| Ok(id) == fixture.scene.segmentation_id(wall)));
    assert!(images.depths.iter().all(|depth| (depth - 10.0).abs() < 1e-4));
    Ok(())
}

#[test]
fn a_camera_sees_its_own_partition_and_what_is_shared() -> Result<(), Box<dyn Error>> {
    let mut fixture = RenderFixture::dark();
    let (square, lit_square) = (fixture.square(), fixture.node(Mesh::quad()));
    let shared = fixture.add(lit_square.at([0.0, 3.0, 0.0]));
    fixture.scene.set_segmentation_id(shared, 1)?;
    let template = fixture.scene.spawn_detached(Node::group())?;
    fixture.scene.set_partition(template.top(), true)?;
    fixture.scene.spawn(template.top(), square)?;
    fixture.scene.spawn(template.top(), Node::camera(Camera::orthographic(8.0)).at([0.0, 0.0, 10.0]).name("eye"))?;
    let (mut worlds, mut cameras) = (Vec::new(), Vec::new());
    for index in 0..100 {
        let world = fixture.scene.clone_subtree(template.top(), fixture.scene.root())?;
        fixture.scene.set_segmentation_id(world, 1000 + index)?;
        worlds.push(world);
        cameras.push(fixture.scene.find(world, "eye")?);
    }
    fixture.scene.spawn(worlds[7], Node::light(Light::directional(Color::WHITE)))?;
    let terrain = Node::terrain(Terrain::from_fn([9; 2], [2.0; 2], |_, z| -z)?).at([0.0, -2.5, 0.0]);
    let terrain = fixture.scene.spawn(worlds[8], terrain)?;
    fixture.scene.set_segmentation_id(terrain, 2)?;
    fixture.scene.spawn(worlds[9], Node::emitter(Emitter::new().rate(50.0).sizes([1.0])).at([-3.0, -3.0, 0.0]))?;
    fixture.scene.advance(0.5)?;

    let images = fixture.renderer.render_batch(&mut fixture.scene, &cameras, [32; 2])?;
    for (view, ids) in images.ids.chunks(32 * 32).enumerate() {
        let expected = [0, 1, 1000 + view as u32].into_iter().chain((view == 8).then_some(2));
        assert_eq!(BTreeSet::from_iter(ids.iter().copied()), expected.collect(), "view {view}");
        let color = images.to_image(view).unwrap();
        assert_eq!(color.pixel(16, 4) != Some(BLACK), view == 7, "the light in view {view}");
        assert_eq!(color.pixel(4, 28) != Some(BLACK), view == 9, "the particles in view {view}");
    }
    let outside = fixture.camera;
    assert_eq!(list_ids(&mut fixture, outside)[..2], [1, 2]);
    let hit = Picker::new().pick(&mut fixture.scene, cameras[50], [32; 2], [16.0; 2])?.unwrap();
    assert_eq!(fixture.scene.parent(hit.node)?, Some(worlds[50]));
    Ok(())
}

#[test]
fn a_camera_leaves_out_its_own_vehicle_and_a_clone_its_own() -> Result<(), Box<dyn Error>> {
    let mut fixture = RenderFixture::new();
    let square = fixture.square();
    let vehicle = fixture.add(square.clone().at([-1.0, 0.0, 0.0]));
    let cargo = fixture.scene.spawn(vehicle, square.at([0.0, 2.0, 0.0]).opacity(0.5))?;
    let camera = Node::camera(Camera::orthographic(8.0)).at([0.0, 0.0, 10.0]).name("eye");
    let camera = fixture.scene.spawn(vehicle, camera)?;
    fixture.scene.set_excluded_subtree(camera, vehicle)?;
    fixture.camera = camera;
    assert_eq!(count_covered_pixels(&fixture.render_and_read()), 0);

    let copy = fixture.scene.clone_subtree(vehicle, fixture.scene.root())?;
    fixture.scene.set_position(copy, [1.0, 0.0, 0.0])?;
    fixture.scene.set_segmentation_id(vehicle, 100)?;
    fixture.scene.set_segmentation_id(copy, 200)?;
    let other_camera = fixture.scene.find(copy, "eye")?;
    assert_eq!([camera, other_camera].map(|camera| list_ids(&mut fixture, camera)), [[200], [100]]);
    fixture.scene.reparent(cargo, fixture.scene.root(), Keep::World)?;
    assert_eq!(list_ids(&mut fixture, camera), [fixture.scene.segmentation_id(cargo)?, 200]);
    Ok(())
}

#[test]
fn a_light_in_one_partition_leaves_the_others_their_default_light() -> Result<(), Box<dyn Error>> {
    let mut fixture = RenderFixture::new();
    fixture.wall(Material::default());
    let expected = fixture.render_and_read();
    let lamp = fixture.add(Node::light(Light::directional(Color::BLACK)));
    [lamp, fixture.camera].into_iter().try_for_each(|root| fixture.scene.set_partition(root, true))?;
    assert_eq!(fixture.render_and_read(), expected);
    Ok(())
}
