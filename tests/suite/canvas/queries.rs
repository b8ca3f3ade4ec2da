//! Transforms and queries, which need no GPU.

use phalanx::glam::Vec2;
use phalanx::{Canvas, Node, Rect, Scene, SceneError, Shape, Tags};

#[test]
fn transforms_agree_with_those_of_sfml() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let parent = Node::group().origin_xy([8.0, 4.0]).xy([100.0, 50.0]).angle(30_f32.to_radians()).scale_xy([2.0, -0.5]);
    let parent = scene.spawn(scene.root(), parent)?;
    scene.translate_xy(parent, [5.0, -5.0])?;
    scene.turn(parent, 15_f32.to_radians())?;
    scene.scale_xy_by(parent, [1.5, 2.0])?;
    let child = Node::shape(Shape::rectangle([16.0, 10.0])).origin_xy([1.0, 2.0]).xy([10.0, 20.0]);
    let child = scene.spawn(parent, child.angle(-70_f32.to_radians()).scale_xy([3.0, 1.0]))?;
    let rect = scene.world_rect(child)?.unwrap();
    // From the same calls on two of SFML 2.5's `Transformable`.
    for (found, expected) in [
        (scene.to_world_xy(child, [5.0, 7.0])?, [132.465, 63.367]),
        (scene.to_local_xy(child, [60.0, 60.0])?, [18.267, -26.507]),
        (rect.min, [115.903, 30.256]),
        (rect.size(), [25.284, 84.235]),
    ] {
        assert!(found.abs_diff_eq(expected.into(), 2e-3), "{found} is not {expected:?}");
    }
    assert!((scene.angle(parent)?.to_degrees() - 45.0).abs() < 1e-4);
    Ok(())
}

#[test]
fn the_topmost_node_at_a_point_is_one_that_is_painted_there() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let canvas = scene.spawn(scene.root(), Node::canvas(Canvas::new()))?;
    let floor = scene.spawn(canvas, Node::shape(Shape::rectangle([100.0; 2])))?;
    let ball = scene.spawn(canvas, Node::shape(Shape::circle(10.0)).xy([50.0; 2]))?;
    let wedge = scene.spawn(floor, Node::shape(Shape::polygon([[0.0, 0.0], [110.0, 0.0], [0.0, 110.0]])))?;
    scene.spawn(canvas, Node::shape(Shape::rectangle([500.0; 2])).visible(false))?;
    for (point, expected) in
        [([50.0; 2], Some(ball)), ([41.0; 2], Some(wedge)), ([59.0; 2], Some(floor)), ([200.0; 2], None)]
    {
        assert_eq!(scene.node_at(canvas, point)?, expected);
    }
    assert_eq!(scene.nodes_in(canvas, Rect::new([55.0; 2], [9.0; 2]))?, [floor, wedge, ball]);
    assert_eq!(scene.nodes_in(canvas, Rect::new([105.0, 0.0], [9.0; 2]))?, [wedge]);

    [ball, wedge].into_iter().try_for_each(|node| scene.set_tags(node, Tags(1)))?;
    assert_eq!(scene.overlaps(Tags(1), Tags(1)), [(ball, wedge)]);
    scene.set_follow(floor, scene.root())?;
    assert_eq!((scene.overlaps(Tags(1), Tags(1)), scene.node_at(canvas, [1.0; 2])?), (vec![], None));
    Ok(())
}

#[test]
fn overlapping_pairs_match_brute_force() -> Result<(), SceneError> {
    for (seed, spread) in (0..).zip([Vec2::splat(900.0), Vec2::new(0.0, 30_000.0), Vec2::splat(60.0)]) {
        let (mut scene, mut random, mut bodies) = (Scene::new(), fastrand::Rng::with_seed(seed), Vec::new());
        for _ in 0..900 {
            let size = [(); 2].map(|()| (2.0 + 20.0 * random.f32() + 500.0 * random.f32().powi(200)).round());
            let (position, tags) = ((Vec2::new(random.f32(), random.f32()) * spread).round(), Tags(random.u64(..4)));
            let node = scene.spawn(scene.root(), Node::shape(Shape::rectangle(size)).xy(position).tags(tags))?;
            bodies.push((node, tags.0, Rect::new(position, size)));
        }
        let pairs = bodies.iter().flat_map(|a| bodies.iter().map(move |b| (a, b)));
        let expected =
            pairs.filter(|(a, b)| a.1 & 1 != 0 && b.1 & 2 != 0 && a.2.overlaps(&b.2) && (a.1 & b.1 != 3 || a.0 < b.0));
        let expected: Vec<_> = expected.map(|(a, b)| (a.0, b.0)).collect();
        assert!(expected.len() > 50 && scene.overlaps(Tags(1), Tags(2)) == expected, "seed {seed}");
    }
    Ok(())
}
