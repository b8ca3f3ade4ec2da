//! Materials that a scene holds: assignment, editing and lifetime.

use phalanx::gltf::Saver;
use phalanx::{Alpha, Color, Image, Material, MaterialId, Mesh, MeshId, Node, Picker, Scene, SceneError, Texture};

use crate::fixture::{BLUE, GREEN, RED, RenderFixture, SIZE, WHITE, assert_light, at, color, unlit};

/// Two white squares: part 0 around x = -1, and part 1 around x = 1.
fn create_two_part_mesh() -> Mesh {
    let create_square = |x: f32| {
        let corners = [[x - 0.5, -0.5, 0.0], [x + 0.5, -0.5, 0.0], [x + 0.5, 0.5, 0.0], [x - 0.5, 0.5, 0.0]];
        unlit(Mesh::builder(corners).indices([0, 1, 2, 0, 2, 3]).build().unwrap())
    };
    create_square(-1.0).join(create_square(1.0))
}

fn add_unlit_material(scene: &mut Scene, pixel: [u8; 4]) -> MaterialId {
    scene.add_material(Material::unlit(color(pixel)))
}

/// The colours of the two parts of the mesh at `y`.
fn render_parts(fixture: &mut RenderFixture, y: f32) -> [[u8; 4]; 2] {
    let image = fixture.render_and_read();
    [-1.0, 1.0].map(|x| at(&image, x, y))
}

#[test]
fn a_node_or_one_part_takes_a_material_and_other_nodes_keep_theirs() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::with_multi_draw();
    let mesh = fixture.scene.add_mesh(create_two_part_mesh());
    let [red, green] = [RED, GREEN].map(|pixel| add_unlit_material(&mut fixture.scene, pixel));
    let node = fixture.add(Node::mesh(mesh).material(red));
    fixture.add(Node::mesh(mesh).at([0.0, 2.0, 0.0]));
    assert_eq!([0.0, 2.0].map(|y| render_parts(&mut fixture, y)), [[RED; 2], [WHITE; 2]]);
    assert_eq!(fixture.stats.draw_calls, 1);

    fixture.scene.set_part_material(node, 1, green)?;
    assert_eq!(render_parts(&mut fixture, 0.0), [RED, GREEN]);
    fixture.scene.set_part_material(node, 0, None)?;
    assert_eq!(render_parts(&mut fixture, 0.0), [WHITE, GREEN]);
    assert_eq!([fixture.scene.part_material(node, 0)?, fixture.scene.part_material(node, 1)?], [None, Some(green)]);
    assert_eq!((fixture.scene.get::<MeshId>(node)?, fixture.scene.mesh_count()), (mesh, 1));
    fixture.scene.set_material(node, None)?;
    assert_eq!(render_parts(&mut fixture, 0.0), [WHITE; 2]);
    Ok(())
}

#[test]
fn an_edit_applies_to_every_user_and_uploads_no_geometry() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let material = add_unlit_material(&mut fixture.scene, RED);
    for (mesh, y) in [(create_two_part_mesh(), 0.0), (Mesh::sphere(), 2.0)] {
        let node = fixture.node(mesh);
        fixture.add(node.at([0.0, y, 0.0]).material(material));
    }
    fixture.render_and_read();
    for pixel in [GREEN, BLUE, RED] {
        fixture.scene.edit_material(material, |_| Material::unlit(color(pixel)))?;
        let image = fixture.render_and_read();
        assert_eq!([at(&image, -1.0, 0.0), at(&image, 0.0, 2.0)], [pixel; 2]);
        assert!(fixture.stats.uploaded_mesh_bytes <= 3 * 24, "{:?}", fixture.stats);
    }
    Ok(())
}

#[test]
fn an_edit_moves_a_node_between_the_opaque_and_the_blended_draws() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let material = add_unlit_material(&mut fixture.scene, RED);
    let square = fixture.square();
    fixture.add(square.clone().material(material));
    fixture.add(square.at([0.0, 0.0, -1.0]).color(color(BLUE)));
    for (alpha, expected) in [(1.0, [1.0, 0.0, 0.0]), (0.25, [0.25, 0.0, 0.75]), (1.0, [1.0, 0.0, 0.0])] {
        fixture.scene.edit_material(material, |_| Material::unlit(color(RED).with_alpha(alpha)))?;
        assert_light(at(&fixture.render_and_read(), 0.0, 0.0), expected);
    }
    Ok(())
}

#[test]
fn picking_follows_the_assigned_material() -> Result<(), SceneError> {
    let (mut fixture, mut picker) = (RenderFixture::new(), Picker::new());
    let material = add_unlit_material(&mut fixture.scene, RED);
    let square = fixture.square();
    let node = fixture.add(square.material(material));
    for (cutoff, expected) in [(0.5, Some(node)), (1.5, None)] {
        fixture.scene.edit_material(material, |material| material.alpha(Alpha::Mask(cutoff)))?;
        let hit = picker.pick(&mut fixture.scene, fixture.camera, [SIZE; 2], [63.0, 63.0])?;
        assert_eq!(hit.map(|hit| hit.node), expected);
    }
    Ok(())
}

#[test]
fn clones_and_new_geometry_keep_the_material() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let green = add_unlit_material(&mut fixture.scene, GREEN);
    let node = fixture.add(Node::group());
    fixture.scene.set_geometry(node, Mesh::quad())?;
    fixture.scene.set_material(node, green)?;
    fixture.scene.set_geometry(node, create_two_part_mesh())?;
    assert_eq!((render_parts(&mut fixture, 0.0), fixture.scene.mesh_count()), ([GREEN; 2], 1));

    let copy = fixture.scene.clone_subtree(node, fixture.scene.root())?;
    fixture.scene.remove(node)?;
    assert_eq!(render_parts(&mut fixture, 0.0), [GREEN; 2]);
    fixture.scene.remove(copy)?;
    assert_eq!(fixture.scene.mesh_count(), 0);
    fixture.scene.remove_material(green)
}

#[test]
fn many_materials_share_one_copy_of_generated_tangents_on_the_gpu_and_in_a_file() {
    let texture = Texture::new(Image::new([1, 1], vec![128, 128, 255, 255]).unwrap());
    let [one, many] = [1, 20].map(|material_count| {
        let mut fixture = RenderFixture::new();
        let sphere = fixture.node(Mesh::sphere());
        for index in 0..material_count {
            let material = Material::lit(Color::srgb(index, 0, 0)).normal_texture(texture.clone(), 1.0);
            let material = fixture.scene.add_material(material);
            fixture.add(sphere.clone().material(material));
        }
        fixture.render_and_read();
        let mut file = Vec::new();
        Saver::default().save_to(&fixture.scene, fixture.scene.root(), &mut file).unwrap();
        [fixture.stats.uploaded_mesh_bytes, file.len()]
    });
    assert!(many[0] < 2 * one[0] && many[1] < 2 * one[1], "{one:?} {many:?}");
}

#[test]
fn invalid_calls_name_their_cause_and_change_nothing() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let (mesh, material) = (scene.add_mesh(Mesh::cube()), scene.add_material(Material::lit(Color::BLACK)));
    let foreign = Scene::new().add_material(Material::default());
    let nodes = [(); 2].map(|()| scene.spawn(scene.root(), Node::mesh(mesh).material(material)).unwrap());
    assert_eq!(scene.remove_material(material), Err(SceneError::MaterialInUse(2)));
    assert_eq!(scene.remove_mesh(mesh), Err(SceneError::MeshInUse(2)));
    assert_eq!(scene.set_material(nodes[0], foreign), Err(SceneError::UnknownMaterial));
    assert_eq!(scene.spawn(scene.root(), Node::mesh(mesh).material(foreign)), Err(SceneError::UnknownMaterial));
    assert!(matches!(scene.set_material(scene.root(), material), Err(SceneError::WrongKind { .. })));
    let message = scene.set_part_material(nodes[0], 1, None).unwrap_err().to_string();
    assert!(message.contains("part_index") && message.contains("less than 1"), "{message}");
    assert_eq!((scene.part_material(nodes[0], 0)?, scene.node_count()), (Some(material), 3));

    nodes.into_iter().try_for_each(|node| scene.remove(node))?;
    scene.remove_material(material)?;
    assert_eq!(scene.edit_material(material, |it| it), Err(SceneError::UnknownMaterial));
    scene.remove_mesh(mesh)
}
