//! Rays, boxes and spheres.

use phalanx::glam::{Quat, Vec3};
use phalanx::{Billboard, Bounds, Camera, Lod, Mesh, Node, NodeId, Picker, Ray, Scene, SceneError, Terrain};

use crate::fixture::{RenderFixture, SIZE, assert_near};

fn create_negative_z_ray(x: f32, y: f32) -> Ray {
    Ray::new([x, y, 10.0], [0.0, 0.0, -5.0])
}

#[test]
fn a_ray_hits_triangles_and_not_boxes_in_the_current_pose() -> Result<(), SceneError> {
    let (mut scene, mut picker) = (Scene::new(), Picker::new());
    let [ball, cube] = [Mesh::sphere(), Mesh::cube()].map(|mesh| Node::mesh(scene.add_mesh(mesh)));
    let group = scene.spawn(scene.root(), Node::group())?;
    let (ball, cube) = (
        scene.spawn(group, ball.scale([2.0; 3]))?,
        scene.spawn(group, cube.at([0.0, 0.0, -3.0]).scale([-4.0, 4.0, 1.0]))?,
    );
    // Often enough for the sphere to get its BVH.
    for _ in 0..12 {
        let hit = picker.cast(&mut scene, create_negative_z_ray(0.0, 0.0))?.unwrap();
        assert!(hit.node == ball && (hit.distance - 9.0).abs() < 1e-5 && hit.normal.z > 0.98, "{hit:?}");
    }
    let hit = picker.cast(&mut scene, create_negative_z_ray(0.9, 0.9))?.unwrap();
    assert_eq!((hit.node, hit.normal, hit.triangle < 2), (cube, Vec3::Z, true));
    assert_near(hit.position, [0.9, 0.9, -2.5]);

    scene.translate(group, [1000.0, 0.0, 0.0])?;
    scene.set_visible(ball, false)?;
    assert_eq!(
        [0.0, 1000.0].map(|x| picker.cast(&mut scene, create_negative_z_ray(x, 0.0)).unwrap().map(|hit| hit.node)),
        [None, Some(cube)]
    );
    for (scale, distance) in [([1.0, 1.0, 0.0], Some(13.0)), ([0.0; 3], None), ([1.0; 3], Some(12.5))] {
        scene.set_scale(cube, scale)?;
        assert_eq!(picker.cast(&mut scene, create_negative_z_ray(1000.1, 0.0))?.map(|hit| hit.distance), distance);
    }
    assert!(picker.cast(&mut scene, Ray::new([0.0; 3], [0.0; 3])).is_err());
    Ok(())
}

#[test]
fn a_pick_finds_what_the_image_shows_of_every_kind() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    let top = crate::gltf_saving::sampler(&mut fixture.scene)?;
    fixture.scene.advance(1.5)?;
    // A pick does not alpha-test this.
    fixture.scene.remove(fixture.scene.find(top, "fence")?)?;
    fixture
        .add(Node::terrain(Terrain::from_fn([40, 40], [12.0, 12.0], |x, z| (x + z).sin() / 2.0)?).at([0.0, -3.0, 0.0]));
    let [square, cone, cube] = [Mesh::quad(), Mesh::cone(), Mesh::cube()].map(|mesh| fixture.node(mesh));
    fixture.add(square.clone().at([-3.0, 0.0, 0.0]).billboard(Billboard::free()));
    fixture.add(square.at([0.0, 0.0, 3.0]).rotation(Quat::from_rotation_y(3.0)));
    let lod = fixture.add(Node::lod(Lod::new(1.0, [0.5])).at([-3.0, -1.5, 2.0]));
    [cube, cone].into_iter().try_for_each(|level| fixture.scene.spawn(lod, level).map(drop))?;
    fixture.look_from([4.0, 3.0, 10.0]);

    let mut picker = Picker::new();
    for projection in [Camera::default(), Camera::orthographic(9.0).clip(-5.0, 13.0)] {
        fixture.scene.set(fixture.camera, projection)?;
        let survey = fixture.renderer.survey(&mut fixture.scene, fixture.camera, [SIZE; 2])?;
        let differs = |&pixel: &usize| {
            let point = [pixel % SIZE as usize, pixel / SIZE as usize].map(|it| it as f32 + 0.5);
            let hit = picker.pick(&mut fixture.scene, fixture.camera, [SIZE; 2], point).unwrap();
            hit.map_or(0, |hit| fixture.scene.segmentation_id(hit.node).unwrap()) != survey.ids()[pixel]
        };
        let unlike = (0..survey.ids().len()).step_by(3).filter(differs).count();
        assert!(survey.nodes().len() >= 9 && unlike <= 8, "{unlike} of {:?}", survey.nodes());
    }
    Ok(())
}

#[test]
fn queries_match_brute_force_after_random_edits() -> Result<(), SceneError> {
    let (mut scene, mut picker, mut rng) = (Scene::new(), Picker::new(), fastrand::Rng::with_seed(4));
    let cube = Node::mesh(scene.add_mesh(Mesh::cube()));
    let point = |rng: &mut fastrand::Rng| Vec3::from([(); 3].map(|()| rng.f32() * 30.0));
    let mut nodes: Vec<NodeId> =
        (0..3000).map(|_| scene.spawn(scene.root(), cube.clone().at(point(&mut rng)))).collect::<Result<_, _>>()?;
    for round in 0..120 {
        for _ in 0..if round % 40 == 39 { 2500 } else { round % 3 } {
            let index = rng.usize(..nodes.len());
            match rng.u8(..4) {
                0 => scene.set_position(nodes[index], point(&mut rng))?,
                1 => scene.set_visible(nodes[index], rng.bool())?,
                2 => nodes.push(scene.spawn(scene.root(), cube.clone().at(point(&mut rng)))?),
                _ => scene.remove(nodes.swap_remove(index))?,
            }
        }
        if round % 25 == 10 {
            picker.prepare(&mut scene);
        }
        let (center, radius) = (point(&mut rng), 3.0);
        let mut boxes: Vec<_> = nodes.iter().filter_map(|&node| Some((node, scene.bounds(node).unwrap()?))).collect();
        boxes.sort_by_key(|&(node, _)| node);
        let those =
            |test: &dyn Fn(&Bounds) -> bool| Vec::from_iter(boxes.iter().filter(|it| test(&it.1)).map(|it| it.0));
        let around = Bounds::around([center - radius, center + radius]).unwrap();
        assert_eq!(picker.within_box(&mut scene, around), those(&|it| it.touches(&around)), "round {round}");
        assert_eq!(
            picker.within_sphere(&mut scene, center, radius),
            those(&|it| center.distance(center.clamp(it.min(), it.max())) <= radius)
        );
        let column = Bounds::around([center.with_z(-9.0), center.with_z(99.0)]).unwrap();
        let highest =
            boxes.iter().filter(|it| it.1.touches(&column)).max_by(|a, b| a.1.max().z.total_cmp(&b.1.max().z));
        assert_eq!(
            picker.cast(&mut scene, Ray::new(column.max(), Vec3::NEG_Z))?.map(|hit| hit.node),
            highest.map(|it| it.0),
            "round {round}"
        );
    }
    Ok(())
}

#[test]
fn coincident_nodes_are_indexed_quickly_and_the_first_is_hit() -> Result<(), SceneError> {
    let (mut scene, mut picker) = (Scene::new(), Picker::new());
    picker.prepare(&mut scene);
    let cube = Node::mesh(scene.add_mesh(Mesh::cube()));
    let nodes = (0..20_000).map(|_| scene.spawn(scene.root(), cube.clone())).collect::<Result<Vec<_>, _>>()?;
    picker.prepare(&mut scene);
    assert_eq!(picker.cast(&mut scene, create_negative_z_ray(0.5, 0.5))?.map(|hit| hit.node), Some(nodes[0]));
    Ok(())
}
