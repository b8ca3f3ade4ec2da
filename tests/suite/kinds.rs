//! Identity, switches, levels of detail and billboards.

use std::assert_matches;
use std::f32::consts::FRAC_PI_2;

use phalanx::glam::{Quat, Vec3};
use phalanx::{Billboard, Camera, Keep, Kind, Lod, Mesh, Node, NodeId, Scene, SceneError, Switch, Tags, View};

use crate::fixture::{
    BLACK, BLUE, GREEN, RED, RenderFixture, SIZE, WHITE, at, color, count_covered_pixels, count_differing_pixels, unlit,
};

#[test]
fn nodes_are_found_by_name_path_id_and_tag() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let root = scene.root();
    let decoy = scene.spawn(root, Node::group().name("car"))?;
    let car = scene.spawn(root, Node::group().name("car").user_id(7).tags(Tags(0b01)).description("red"))?;
    let door = scene.spawn(car, Node::group().name("door").tags(Tags(0b10)))?;
    assert_eq!((scene.find(root, "car")?, scene.find(root, "door")?), (decoy, door));
    assert!(scene.find_all(root, "car")?.eq([decoy, car]));
    assert_eq!(scene.find_path(root, "car/door")?, door);
    assert_eq!(scene.find_path(root, "door").unwrap_err().to_string(), "there is no \"door\" under node 0v0");
    assert_eq!(scene.spawn(root, Node::group().user_id(7)), Err(SceneError::IdTaken(7)));

    let copy = scene.clone_subtree(car, root)?;
    assert_eq!((scene.description(copy)?, scene.user_id(copy)?, scene.tags(copy)?), (Some("red"), None, Tags(1)));
    let spare = scene.detach(copy)?;
    assert!(scene.tagged(Tags(0b10)).eq([door]));
    assert_eq!((scene.tagged(Tags::ALL).count(), scene.find_user_id(7)), (2, Some(car)));

    scene.remove(car)?;
    let heirs = [scene.spawn(root, Node::group())?, scene.spawn(root, Node::group())?];
    assert_eq!((scene.tagged(Tags::ALL).count(), scene.find_user_id(7)), (0, None));
    assert_eq!(heirs.map(|heir| scene.description(heir)), [Ok(None), Ok(None)]);
    drop(spare);
    Ok(())
}

#[test]
fn a_dump_lists_the_tree_and_keeps_names_as_text() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let top = scene.spawn(scene.root(), Node::switch(Switch::One(0)).name("a\n\x1b[2J").user_id(3).tags(Tags(5)))?;
    scene.spawn(top, Node::camera(Camera::default()).at([1.0, 2.0, 3.5]).description("chase"))?;
    scene.spawn(top, Node::group().visible(false))?;
    let lines = [
        r#"switch "a\n\u{1b}[2J" One(0) id 3 tags 0b101"#,
        r#"  camera at [1, 2, 3.5] note "chase""#,
        "  group (hidden) (switched off)\n",
    ];
    assert_eq!(scene.dump(top)?.to_string(), lines.join("\n"));
    Ok(())
}

#[test]
fn access_by_kind_is_checked() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let camera = scene.spawn(scene.root(), Node::camera(Camera::default()))?;
    let error = scene.set(camera, Switch::All).unwrap_err();
    assert_eq!(error.to_string(), "node 1v0 is of the kind camera, not switch");
    assert_eq!(scene.get::<Camera>(camera)?, Camera::default());
    for lod in [Lod::new(0.0, [1.0]), Lod::new(1.0, [0.1, 0.2]), Lod::new(1.0, [f32::NAN])] {
        assert_matches!(scene.set_kind(camera, lod.into()), Err(SceneError::Invalid(_)));
    }
    Ok(())
}

/// Red, green and blue squares under `parent`, at x = -2, 0 and 2.
fn three_squares(fixture: &mut RenderFixture, parent: NodeId) -> [NodeId; 3] {
    let square = fixture.square();
    [(RED, -2.0), (GREEN, 0.0), (BLUE, 2.0)]
        .map(|(pixel, x)| fixture.scene.spawn(parent, square.clone().at([x, 0.0, 0.0]).color(color(pixel))).unwrap())
}

fn read_three_pixels(fixture: &mut RenderFixture) -> [[u8; 4]; 3] {
    let image = fixture.render_and_read();
    [-2.0, 0.0, 2.0].map(|x| at(&image, x, 0.0))
}

#[test]
fn a_switch_shows_none_one_or_any_of_its_children() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let switch = fixture.add(Node::switch(Switch::None));
    let children = three_squares(&mut fixture, switch);
    for (choice, expected) in [
        (Switch::None, [BLACK; 3]),
        (Switch::One(1), [BLACK, GREEN, BLACK]),
        (Switch::Set([0, 2, 9].into()), [RED, BLACK, BLUE]),
        (Switch::All, [RED, GREEN, BLUE]),
    ] {
        fixture.scene.set(switch, choice)?;
        let shown = expected.map(|pixel| Ok(pixel != BLACK));
        assert_eq!(children.map(|child| fixture.scene.is_shown(child)), shown);
        assert_eq!(read_three_pixels(&mut fixture), expected);
        assert_eq!(children.map(|child| fixture.scene.is_shown(child)), shown);
        assert!(fixture.scene.children(switch)?.eq(children));
    }
    Ok(())
}

#[test]
fn a_switch_follows_the_indices_of_its_children() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let (switch, root) = (fixture.add(Node::switch(Switch::One(0))), fixture.scene.root());
    let [red, green, blue] = three_squares(&mut fixture, switch);
    assert_eq!(fixture.scene.bounds(switch)?.unwrap().center().x, -2.0);
    assert_eq!(read_three_pixels(&mut fixture), [RED, BLACK, BLACK]);
    fixture.scene.move_before(blue, red)?;
    assert_eq!(read_three_pixels(&mut fixture), [BLACK, BLACK, BLUE]);
    fixture.scene.reparent(green, root, Keep::Local)?;
    assert_eq!(read_three_pixels(&mut fixture), [BLACK, GREEN, BLUE]);
    fixture.scene.remove(blue)?;
    assert_eq!(read_three_pixels(&mut fixture), [RED, GREEN, BLACK]);
    fixture.scene.reparent(green, switch, Keep::Local)?;
    assert_eq!(read_three_pixels(&mut fixture), [RED, BLACK, BLACK]);
    fixture.scene.set_kind(switch, Kind::Group)?;
    assert_eq!(read_three_pixels(&mut fixture), [RED, GREEN, BLACK]);
    Ok(())
}

#[test]
fn a_lod_picks_its_child_by_size_on_screen() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    // With this projection the view is twice as high as it is far.
    fixture.scene.set(fixture.camera, Camera::perspective(FRAC_PI_2))?;
    let (lod, square) = (fixture.add(Node::lod(Lod::new(2.0, [0.2, 0.1, 0.05]))), fixture.square());
    for pixel in [RED, GREEN, BLUE] {
        let group = fixture.scene.spawn(lod, Node::group())?;
        fixture.scene.spawn(group, square.clone().scale([9.0; 3]).color(color(pixel)))?;
    }
    for (distance, scale, expected) in
        [(4.9, 1.0, RED), (5.1, 1.0, GREEN), (10.1, 1.0, BLUE), (20.1, 1.0, BLACK), (20.1, 3.0, GREEN), (0.2, 1.0, RED)]
    {
        fixture.look_from([0.0, 0.0, distance]);
        fixture.scene.set_scale(lod, [scale; 3])?;
        assert_eq!(at(&fixture.render_and_read(), 0.0, 0.0), expected, "at {distance}");
        assert_eq!(fixture.stats.drawn, usize::from(expected != BLACK));
    }
    Ok(())
}

#[test]
fn each_view_selects_nested_lods_independently() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let (outer, square) = (fixture.add(Node::lod(Lod::new(1.0, [0.01]))), fixture.square());
    let inner = fixture.scene.spawn(outer, Node::lod(Lod::new(1.0, [0.1])))?;
    for (parent, copies) in [(inner, 1), (inner, 2), (outer, 4)] {
        let level = fixture.scene.spawn(parent, Node::group())?;
        (0..copies).try_for_each(|_| fixture.scene.spawn(level, square.clone()).map(drop))?;
    }
    let cameras = [8.0, 50.0, 200.0].map(|height| fixture.add(Node::camera(Camera::orthographic(height)).at(Vec3::Z)));
    fixture.scene.update();
    let mut encoder = fixture.renderer.device().create_command_encoder(&Default::default());
    let drawn = cameras.map(|camera| {
        let mut view = View::new(camera, [SIZE; 2], Default::default());
        fixture.renderer.prepare(&fixture.scene, &mut view, &mut encoder).unwrap().drawn
    });
    assert_eq!(drawn, [1, 2, 4]);
    Ok(())
}

#[test]
fn a_free_billboard_and_its_children_look_the_same_from_everywhere() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let tilted = fixture.add(Node::group().rotation(Quat::from_scaled_axis(Vec3::ONE)));
    let sign = fixture.scene.spawn(tilted, Node::group().billboard(Billboard::free()))?;
    let [red, ..] = three_squares(&mut fixture, sign);
    let (world, front) = (fixture.scene.world(red)?, fixture.render_and_read());
    for eye in [[9.0, 0.0, 0.0], [-3.0, 8.0, -5.0], [0.0, -9.0, 0.0]] {
        fixture.look_from(eye);
        assert_eq!(read_three_pixels(&mut fixture), [RED, GREEN, BLUE]);
        assert_eq!((count_differing_pixels(&fixture.render_and_read(), &front, 0), fixture.stats.draw_calls), (0, 1));
    }
    assert_eq!(fixture.scene.world(red)?, world);
    fixture.scene.set_billboard(sign, None)?;
    assert_ne!(read_three_pixels(&mut fixture), [RED, GREEN, BLUE]);
    Ok(())
}

#[test]
fn a_nested_billboard_rotates_about_its_transformed_pivot() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let (outer, inner) = (fixture.add(Node::group().billboard(Billboard::about(Vec3::Y))), fixture.square());
    fixture.scene.spawn(outer, inner.at([2.0, 0.0, 0.0]).billboard(Billboard::free()))?;
    fixture.look_from([-6.0, 7.0, 1.0]);
    let image = fixture.render_and_read();
    assert_eq!((count_covered_pixels(&image), at(&image, 2.0, 0.0)), (256, WHITE));
    Ok(())
}

#[test]
fn a_billboard_about_an_axis_stays_upright() {
    let mut fixture = RenderFixture::new();
    let tree = fixture.square().scale([2.0, 4.0, 1.0]).billboard(Billboard::about(Vec3::Y));
    fixture.add(tree);
    for (eye, area) in [([-7.0, 0.0, -7.0], 8), ([5.0, 75.0_f32.sqrt(), 0.0], 4)] {
        fixture.look_from(eye);
        assert_eq!(count_covered_pixels(&fixture.render_and_read()), area * 256);
    }
}

#[test]
fn a_billboard_keeps_its_size_on_screen_and_is_culled_as_it_is_drawn() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    fixture.scene.set(fixture.camera, Camera::default())?;
    let marker = fixture.node(unlit(Mesh::quad())).billboard(Billboard::free().screen_size(0.25));
    let marker = fixture.add(marker);
    for distance in [1.0, 30.0, 9000.0] {
        fixture.look_from([0.0, distance, distance]);
        assert_eq!(count_covered_pixels(&fixture.render_and_read()), 32 * 32);
    }
    // Its own unit square is far out of view, and what is drawn is not.
    fixture.look_from([0.0, 0.0, 1000.0]);
    fixture.scene.set_position(marker, [450.0, 0.0, 0.0])?;
    assert_eq!(at(&fixture.render_and_read(), 3.9, 0.0), WHITE);
    fixture.scene.set_position(marker, [600.0, 0.0, 0.0])?;
    assert_eq!((count_covered_pixels(&fixture.render_and_read()), fixture.stats.drawn), (0, 0));
    Ok(())
}

#[test]
fn the_copy_of_a_switch_or_a_lod_shows_one_child_as_its_original_does() -> Result<(), SceneError> {
    for chooser in [Node::switch(Switch::One(1)), Node::lod(Lod::new(1.0, [0.5]))] {
        let mut fixture = RenderFixture::new();
        let (original, square) = (fixture.add(chooser), fixture.square());
        fixture.scene.spawn(original, square.clone().at([0.0, 0.0, 1.0]).color(color(RED)))?;
        fixture.scene.spawn(original, square.color(color(GREEN)))?;
        let copy = fixture.scene.clone_subtree(original, fixture.scene.root())?;
        fixture.scene.set_position(copy, [2.0, 0.0, 0.0])?;
        let image = fixture.render_and_read();
        assert_eq!(([0.0, 2.0].map(|x| at(&image, x, 0.0)), fixture.stats.drawn), ([GREEN; 2], 2));
    }
    Ok(())
}
