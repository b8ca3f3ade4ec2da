//! Emitters.

use std::assert_matches;

use phalanx::glam::Vec3;
use phalanx::{Camera, Clip, Color, Emitter, Keys, Mesh, Node, NodeId, Playback, Scene, SceneError, Space, Switch};

use crate::fixture::{
    BLACK, BLUE, GREEN, RED, RenderFixture, assert_light, assert_near, at, color, count_covered_pixels,
    count_differing_pixels, unlit,
};

const STEP: f64 = 1.0 / 60.0;

fn scene_of(emitter: Emitter) -> (Scene, NodeId) {
    let mut scene = Scene::new();
    let node = scene.spawn(scene.root(), Node::emitter(emitter)).unwrap();
    (scene, node)
}

fn create_fountain_emitter() -> Emitter {
    Emitter::new()
        .rate(9000.0)
        .lifetime(0.5..=1.5)
        .radius(0.2)
        .velocity(Vec3::Y)
        .spread(2.0)
        .gravity(-Vec3::Y)
        .drag(0.5)
}

#[test]
fn rate_bursts_and_lifetime_set_the_number_alive() -> Result<(), SceneError> {
    let (mut scene, node) = scene_of(Emitter::new().rate(10.0).burst(0.5, 10_000).lifetime(1.95..=1.95));
    for (time, alive) in [(0.09, 0), (0.1, 1), (0.5, 5), (0.6, 10_006), (2.4, 10_020), (2.5, 20), (60.0, 20)] {
        scene.seek(time)?;
        assert_eq!(scene.particles(node)?.len(), alive, "at {time}");
    }
    scene.emit(node, 7)?;
    assert!(scene.emit(node, Emitter::MAX_PARTICLES).is_err());
    scene.advance(STEP)?;
    assert_eq!(scene.particles(node)?.len(), 27);
    Ok(())
}

#[test]
fn gravity_and_drag_agree_with_small_steps_even_when_they_change() -> Result<(), SceneError> {
    let shot = Emitter::new().burst(0.0, 1).lifetime(9.0..=9.0).velocity([3.0, 4.0, 0.0]);
    let (mut scene, node) = scene_of(shot.clone());
    scene.advance(STEP)?;
    let (mut position, mut velocity) = (Vec3::ZERO.as_dvec3(), Vec3::new(3.0, 4.0, 0.0).as_dvec3());
    for (gravity, drag) in [(-9.8, 0.0), (-9.8, 0.02), (2.0, 3.0)] {
        scene.set(node, shot.clone().gravity(Vec3::Y * gravity).drag(drag))?;
        scene.advance(1.01)?;
        for _ in 0..1_010_000 {
            velocity += (Vec3::Y.as_dvec3() * f64::from(gravity) - velocity * f64::from(drag)) * 1e-6;
            position += velocity * 1e-6;
        }
        assert_near(scene.particles(node)?[0], position.as_vec3());
    }
    Ok(())
}

#[test]
fn velocity_spread_is_uniform_in_a_sphere() -> Result<(), SceneError> {
    let (mut scene, node) = scene_of(Emitter::new().burst(0.0, 20_000).lifetime(2.0..=2.0).spread(2.0));
    scene.advance(1.0 + STEP)?;
    let positions = scene.particles(node)?;
    assert!(
        positions.iter().all(|position| position.length() <= 2.0001) && positions.iter().sum::<Vec3>().length() < 400.0
    );
    assert!((2300..2700).contains(&positions.iter().filter(|position| position.length() < 1.0).count()));
    Ok(())
}

#[test]
fn particle_state_depends_only_on_time_and_seed() -> Result<(), SceneError> {
    let after = |emitter: Emitter, times: &[f64]| {
        let (mut scene, node) = scene_of(emitter);
        times.iter().try_for_each(|&time| scene.seek(time))?;
        scene.particles(node)
    };
    let direct = after(create_fountain_emitter(), &[2.01])?;
    assert!(direct.len() > 8500);
    assert!(
        direct == after(create_fountain_emitter(), &[0.003, 0.7, 0.71, 2.01])?
            && direct == after(create_fountain_emitter(), &[3.0, 2.01])?
    );
    assert!(direct != after(create_fountain_emitter().seed(5), &[2.01])?);
    Ok(())
}

#[test]
fn an_emitter_under_an_inactive_switch_does_not_emit() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let switch = scene.spawn(scene.root(), Node::switch(Switch::None))?;
    let branch = scene.spawn(switch, Node::group())?;
    let node = scene.spawn(branch, Node::emitter(Emitter::new().rate(60.0).burst(0.0, 100).lifetime(9.0..=9.0)))?;
    for (choice, alive) in [(Switch::None, 0), (Switch::One(0), 160), (Switch::One(1), 160), (Switch::All, 320)] {
        scene.set(switch, choice)?;
        scene.advance(1.0)?;
        assert_eq!(scene.particles(node)?.len(), alive);
    }
    Ok(())
}

#[test]
fn a_moving_emitter_leaves_an_even_trail() -> Result<(), SceneError> {
    let (mut scene, node) = scene_of(Emitter::new().rate(240.0));
    scene.advance(STEP)?;
    scene.set_position(node, [4.0, 0.0, 0.0])?;
    scene.advance(STEP)?;
    let positions = scene.particles(node)?;
    assert_eq!(positions.len(), 8);
    positions
        .into_iter()
        .zip([0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0])
        .for_each(|(position, x)| assert_near(position, Vec3::X * x));
    Ok(())
}

#[test]
fn a_clip_moves_an_emitter_at_each_step_of_a_long_seek() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let carriers = [scene.spawn(scene.root(), Node::group())?, scene.spawn(scene.root(), Node::group())?];
    let node = scene.spawn(carriers[0], Node::emitter(Emitter::new().rate(2.0).lifetime(9.0..=9.0)))?;
    let clip =
        Clip::builder().position(Clip::TOP, Keys::linear([(0.0, [0.0; 3]), (4.0, [8.0, 0.0, 0.0])])).build().unwrap();
    carriers.iter().try_for_each(|&carrier| scene.play(carrier, &clip, Playback::once()))?;
    scene.seek(1.505)?;
    assert_eq!(
        scene.particles(node)?.iter().map(|position| (position.x * 1e3).round()).collect::<Vec<_>>(),
        [1e3, 2e3, 3e3]
    );
    carriers.iter().try_for_each(|&carrier| scene.position(carrier).map(|at| assert_near(at, [3.01, 0.0, 0.0])))
}

/// One square particle, which is born in the first step and lives for two seconds.
fn one_square(fixture: &mut RenderFixture) -> Emitter {
    Emitter::new().burst(0.0, 1).lifetime(2.0..=2.0).mesh(fixture.scene.add_mesh(unlit(Mesh::quad())))
}

#[test]
fn size_and_colour_change_over_life_and_a_particle_faces_the_camera() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let emitter =
        one_square(&mut fixture).sizes([1.0, 3.0]).colors([color(RED), color(GREEN), color(BLUE).with_alpha(0.0)]);
    fixture.add(Node::emitter(emitter));
    fixture.look_from([5.0, 5.0, -5.0]);
    for (age, side, light) in
        [(0.0, 16, [1.0, 0.0, 0.0]), (0.5, 24, [0.5, 0.5, 0.0]), (1.5, 40, [0.0, 0.25, 0.25]), (2.0, 0, [0.0; 3])]
    {
        fixture.scene.seek(STEP + age)?;
        let image = fixture.render_and_read();
        assert_eq!((count_covered_pixels(&image), fixture.stats.particles), (side * side, side.min(1)));
        assert_light(at(&image, 0.0, 0.0), light);
    }
    Ok(())
}

#[test]
fn particles_stay_behind_in_world_space_and_follow_in_local_space() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let (parent, square) = (fixture.add(Node::group()), one_square(&mut fixture));
    for (space, pixel) in [(Space::World, RED), (Space::Local, GREEN)] {
        fixture.scene.spawn(parent, Node::emitter(square.clone().space(space)).color(color(pixel)))?;
    }
    fixture.scene.advance(0.5)?;
    for (x, moved) in [(2.0, GREEN), (500.0, BLACK)] {
        fixture.scene.set_position(parent, [x, 0.0, 0.0])?;
        let image = fixture.render_and_read();
        assert_eq!([at(&image, 0.0, 0.0), at(&image, 2.0, 0.0)], [RED, moved]);
    }
    Ok(())
}

#[test]
fn particles_and_blended_meshes_share_one_order() -> Result<(), SceneError> {
    for projection in [Camera::orthographic(8.0), Camera::default()] {
        let mut fixture = RenderFixture::new();
        fixture.scene.set(fixture.camera, projection)?;
        let pane = fixture.node(Mesh::quad().material(phalanx::Material::unlit(Color::WHITE).double_sided()));
        fixture.add(pane.color(color(GREEN)).opacity(0.5));
        for (pixel, z) in [(RED, 1.0), (BLUE, -1.0)] {
            let emitter = one_square(&mut fixture);
            fixture.add(Node::emitter(emitter).at([0.0, 0.0, z]).color(color(pixel)).opacity(0.5));
        }
        fixture.scene.advance(0.5)?;
        for (z, light) in [(10.0, [0.5, 0.25, 0.125]), (-10.0, [0.125, 0.25, 0.5])] {
            fixture.look_from([0.0, 0.0, z]);
            assert_light(at(&fixture.render_and_read(), 0.0, 0.0), light);
        }
    }
    Ok(())
}

#[test]
fn many_emitters_are_one_draw_and_give_the_same_image_on_any_number_of_threads() {
    let [one, several] = [1, 4].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let (mut fixture, small) = (RenderFixture::new(), create_fountain_emitter().sizes([0.1]));
            fixture.add(Node::emitter(small.clone().colors([color(RED), color(BLUE)])));
            fixture.add(Node::emitter(small.additive()).at(Vec3::X));
            fixture.scene.seek(1.5).unwrap();
            let image = fixture.render_and_read();
            assert!(
                (17_800..18_200).contains(&fixture.stats.particles) && fixture.stats.batches == 1,
                "{:?}",
                fixture.stats
            );
            assert!(at(&image, 0.0, 0.2)[0] > 128 && at(&image, 1.2, 0.2)[1] > 128 && at(&image, -3.5, 0.0) == BLACK);
            image
        })
    });
    assert_eq!(count_differing_pixels(&one, &several, 0), 0);
}

#[test]
fn an_invalid_emitter_is_rejected() {
    let (mut scene, node) = scene_of(Emitter::new());
    let sound = Emitter::new;
    for bad in
        [sound().rate(-1.0), sound().rate(1e9), sound().lifetime(0.0..=1.0), sound().sizes([]), sound().drag(f32::NAN)]
    {
        assert_matches!(scene.set(node, bad), Err(SceneError::Invalid(_)));
    }
}

#[test]
fn an_emitter_created_by_a_removed_behaviour_follows_its_clip() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let carrier = scene.spawn(scene.root(), Node::group())?;
    let clip = Clip::builder().position(Clip::TOP, Keys::linear([(0.0, Vec3::ZERO), (1.0, Vec3::X)])).build().unwrap();
    scene.play(carrier, &clip, Playback::once())?;
    scene.set_behaviour(carrier, |step| {
        step.scene.spawn(step.node, Node::emitter(Emitter::new().rate(60.0).spread(0.0).velocity(Vec3::ZERO)))?;
        step.scene.remove_behaviour(step.node)
    })?;
    scene.advance(0.9)?;
    let trail = scene.particles(scene.children(carrier)?.next().unwrap())?;
    assert!((trail[trail.len() / 2].x - 0.45).abs() < 0.05, "{trail:?}");
    Ok(())
}

#[test]
fn changed_particles_are_redrawn_at_a_previously_drawn_time() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let node = fixture.add(Node::emitter(Emitter::new().rate(0.0)));
    for count in [3, 9] {
        fixture.scene.seek(0.0).and(fixture.scene.emit(node, count)).and(fixture.scene.seek(0.25))?;
        fixture.render_and_read();
        assert_eq!(fixture.stats.particles, count);
    }
    Ok(())
}
