//! Skins and morph targets.

use phalanx::glam::{Affine3A, Quat, Vec3};
use phalanx::{Clip, Keys, Mesh, MeshBuilder, Node, NodeId, Playback, SceneError, Skin};

use crate::fixture::{
    BLACK, RenderFixture, WHITE, assert_near, at, count_covered_pixels, count_differing_pixels, unlit,
};

const CORNERS: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];

fn create_square() -> MeshBuilder {
    Mesh::builder(CORNERS).indices([0, 1, 2, 0, 2, 3])
}

/// A square whose lower edge follows joint 0, and whose upper edge follows that and the last equally.
/// Returns the root of the character, its mesh and its last joint.
fn spawn_skinned_mesh(fixture: &mut RenderFixture, joints: u16) -> Result<[NodeId; 3], SceneError> {
    let pulls = [0.0, 0.0, 3.0, 3.0].map(|upper| ([0, joints - 1, 9999, 0], [3.0, upper, 0.0, 0.0]));
    let (body, top) = (fixture.node(unlit(create_square().joints(pulls).build()?)), fixture.add(Node::group()));
    let body = fixture.scene.spawn(top, body)?;
    let mut bones: Vec<_> = (1..joints).map(|_| fixture.scene.spawn(top, Node::group())).collect::<Result<_, _>>()?;
    let hand = fixture.scene.spawn(top, Node::group().name("hand").at(Vec3::Y))?;
    bones.push(hand);
    fixture.scene.bind_skin(body, &bones).map(|()| [top, body, hand])
}

#[test]
fn any_number_of_joints_deform_a_mesh_and_its_own_node_does_not() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let [top, body, hand] = spawn_skinned_mesh(&mut fixture, 3000)?;
    assert_eq!(count_covered_pixels(&fixture.render_and_read()), 256);
    fixture.scene.translate(hand, [0.0, 4.0, 0.0])?;
    fixture
        .scene
        .set_matrix(body, Affine3A::from_scale_rotation_translation(-Vec3::ONE, Quat::IDENTITY, Vec3::X * 99.0))?;
    assert_near(fixture.scene.bounds(top)?.unwrap().max(), [1.0, 5.0, 0.0]);
    let image = fixture.render_and_read();
    assert_eq!((count_covered_pixels(&image), at(&image, 0.5, 2.9)), (3 * 256, WHITE));
    fixture.scene.set_scale(top, [-1.0, 1.0, 1.0])?;
    assert_eq!(at(&fixture.render_and_read(), -0.5, 2.9), WHITE);
    Ok(())
}

#[test]
fn a_crowd_with_a_pose_each_is_one_draw_and_is_culled_by_its_poses() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let ([top, ..], root) = (spawn_skinned_mesh(&mut fixture, 2)?, fixture.scene.root());
    let reach =
        Clip::builder().position("hand", Keys::linear([(0.0, Vec3::Y), (10.0, Vec3::Y * 21.0)])).build().unwrap();
    let pattern = fixture.scene.detach(top)?;
    // All are below the view. Only the last three extend into it.
    for number in 0..600_u16 {
        let (copy, rank) = (fixture.scene.clone_subtree(pattern.top(), root)?, f32::from(number.saturating_sub(596)));
        fixture.scene.set_position(copy, [rank - 2.0, -6.0, 0.0])?;
        fixture.scene.play(copy, &reach, Playback::once().at(2.0 * rank))?;
    }
    let image = fixture.render_and_read();
    assert_eq!((count_covered_pixels(&image), fixture.stats.drawn, fixture.stats.batches), ((1 + 3 + 5) * 256, 3, 1));
    assert_eq!([at(&image, 0.5, -1.1), at(&image, 0.5, -0.9)], [WHITE, BLACK]);
    Ok(())
}

#[test]
fn a_skinned_mesh_is_lit_like_its_baked_equivalent() -> Result<(), SceneError> {
    let (mut fixture, turn) = (RenderFixture::new(), Quat::from_rotation_y(-0.9));
    let turned = CORNERS.map(|corner| turn * Vec3::from(corner));
    let node = fixture.add(Node::group().scale([3.0; 3]));
    fixture.scene.set_geometry(node, Mesh::builder(turned).indices([0, 1, 2, 0, 2, 3]).build()?)?;
    let built = fixture.render_and_read();

    let offsets = [0, 1, 2, 3].map(|corner| turned[corner] - Vec3::from(CORNERS[corner]));
    let with_normals = create_square().normals([Vec3::Z; 4]).morph_with_normals(offsets, [turn * Vec3::Z - Vec3::Z; 4]);
    for morphed in [create_square().morph(offsets), with_normals] {
        fixture.scene.set_geometry(node, morphed.build()?)?;
        fixture.scene.set_morph_weights(node, &[1.0])?;
        assert_eq!(count_differing_pixels(&fixture.render_and_read(), &built, 1), 0);
    }
    let joint = fixture.scene.spawn(node, Node::group().rotation(turn))?;
    fixture.scene.set_geometry(node, create_square().joints([([0; 4], [1.0, 0.0, 0.0, 0.0]); 4]).build()?)?;
    fixture.scene.set_skin(node, Skin::new([(joint, Affine3A::IDENTITY)]))?;
    assert_eq!(count_differing_pixels(&fixture.render_and_read(), &built, 1), 0);
    Ok(())
}

#[test]
fn morph_targets_add_up_and_clips_drive_them() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let builder = (0..5).fold(create_square().morph([Vec3::X * 8.0; 4]), |builder, _| builder.morph([Vec3::Y; 4]));
    let node = fixture.node(unlit(builder.build()?.join(create_square().build()?))).at([-10.0, 0.0, 0.0]);
    let node = fixture.add(node);
    assert_eq!((count_covered_pixels(&fixture.render_and_read()), fixture.stats.drawn), (0, 0));
    let keys = Keys::linear([(0.0, [0.0; 6]), (1.0, [2.0, -2.0, 0.0, 0.0, 0.0, -4.0])]);
    fixture.scene.play(node, &Clip::builder().morph_weights(Clip::TOP, keys).build().unwrap(), Playback::once())?;
    fixture.scene.advance(0.5)?;
    assert_eq!(fixture.scene.morph_weights(node)?, [1.0, -1.0, 0.0, 0.0, 0.0, -2.0]);
    let image = fixture.render_and_read();
    assert_eq!((count_covered_pixels(&image), at(&image, -1.5, -2.5)), (256, WHITE));
    assert_eq!(
        fixture.scene.set_morph_weights(node, &[0.0; 7]),
        Err(SceneError::TooManyWeights { targets: 6, given: 7 })
    );
    Ok(())
}

#[test]
fn a_skin_with_too_few_joints_is_rejected_and_a_removed_joint_has_no_influence() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let [_, body, hand] = spawn_skinned_mesh(&mut fixture, 2)?;
    assert_eq!(fixture.scene.bind_skin(body, &[hand]), Err(SceneError::TooFewJoints { needed: 2, given: 1 }));
    fixture.scene.translate(hand, [0.0, 4.0, 0.0])?;
    let skin = fixture.scene.skin(body)?.cloned();
    fixture.scene.set_skin(body, None)?;
    assert_eq!(count_covered_pixels(&fixture.render_and_read()), 256);
    fixture.scene.set_skin(body, skin)?;
    assert_eq!(count_covered_pixels(&fixture.render_and_read()), 3 * 256);
    fixture.scene.remove(hand)?;
    fixture.add(Node::group().at([3.0; 3]));
    assert_eq!(count_covered_pixels(&fixture.render_and_read()), 256);
    Ok(())
}
