//! A scrolling aircraft game. The arrow keys fly the leader, and space fires every gun of the squadron.

mod art;

use std::error::Error;
use std::f32::consts::PI;

use phalanx::glam::Vec2;
use phalanx::winit::keyboard::KeyCode;
use phalanx::{
    Camera2d, Canvas, Color, Frame, Inherit, Node, NodeId, Rect, Scene, SceneError, Shape, Sprite, Tags, Text, Viewer,
};

const FIELD: Rect = Rect { min: Vec2::ZERO, max: Vec2::new(960.0, 720.0) };

const FRIEND: Tags = Tags(1);
const ENEMY: Tags = Tags(2);
const FRIENDLY_SHOT: Tags = Tags(4);
const ENEMY_SHOT: Tags = Tags(8);

/// On the hull of each aircraft, whose parent is the aircraft itself.
struct Health {
    left: u32,
    full: u32,
    bar: NodeId,
    number: NodeId,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Friend,
    Enemy,
}

struct Game {
    air: NodeId,
    leader: NodeId,
    score_label: NodeId,
    banner: NodeId,
    score: u32,
    next_shot: f64,
    next_enemy: f64,
    random: fastrand::Rng,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut scene = Scene::new();
    let canvas = scene.spawn(scene.root(), Node::canvas(Canvas::new().camera(Camera2d::showing(FIELD))))?;
    let background = scene.spawn(canvas, Node::group().name("background"))?;
    scroll(&mut scene, background, art::islands()?, 1.0, 45.0)?;
    scroll(&mut scene, background, art::clouds()?, 3.0, 40.0)?;
    let air = scene.spawn(canvas, Node::group().name("air"))?;

    let panel = Shape::rounded([190.0, 46.0], 12.0).fill(Color::hex(0x071a30).with_alpha(0.6));
    let panel = scene.spawn(canvas, Node::shape(panel).xy([14.0; 2]).z_index(2))?;
    let score_label = scene.spawn(panel, Node::text(Text::new("").size(26.0).anchor([0.0, 0.5])).xy([16.0, 23.0]))?;
    let banner = scene.spawn(canvas, Node::text(Text::new("").size(40.0).centered()).xy(FIELD.center()).z_index(2))?;

    let (leader, random) = (launch_squadron(&mut scene, air)?, fastrand::Rng::with_seed(1));
    let mut game = Game { air, leader, score_label, banner, score: 0, next_shot: 0.0, next_enemy: 0.5, random };
    let viewer = Viewer::new(scene).title("Squadron").size([960, 720]).camera(canvas).without_stats();
    Ok(viewer.run(|frame| Ok(game.update(frame)?))?)
}

fn scroll(scene: &mut Scene, layer: NodeId, tile: Sprite, zoom: f32, speed: f64) -> Result<(), SceneError> {
    let at = move |time: f64| tile.clone().repeat(Rect::new([0.0, -(time * speed) as f32], FIELD.size() / zoom));
    let node = scene.spawn(layer, Node::sprite(at(0.0)).scale_xy([zoom; 2]))?;
    scene.set_behaviour(node, move |step| step.scene.set(step.node, at(step.time)))
}

/// Only the leader is ever steered. The escorts are its children, and their followers theirs.
fn launch_squadron(scene: &mut Scene, air: NodeId) -> Result<NodeId, SceneError> {
    let leader = aircraft(scene, air, Node::group().xy([480.0, 560.0]), Side::Friend, 0xf4f1ea, 100)?;
    for side in [-1.0, 1.0] {
        let place = Node::group().xy([72.0 * side, 44.0]).scale_xy([0.8; 2]);
        let escort = aircraft(scene, leader, place.clone(), Side::Friend, 0xffc233, 50)?;
        aircraft(scene, escort, place, Side::Friend, 0xff8526, 30)?;
    }
    Ok(leader)
}

fn aircraft(
    scene: &mut Scene,
    parent: NodeId,
    node: Node,
    side: Side,
    livery: u32,
    full: u32,
) -> Result<NodeId, SceneError> {
    let aircraft = scene.spawn(parent, node)?;
    let hull = art::jet(scene, aircraft, Color::hex(livery))?;
    scene.set_tags(hull, if side == Side::Friend { FRIEND } else { ENEMY })?;

    // It stays upright and keeps its size, over everything in the air.
    let gauge = scene.spawn(aircraft, Node::group().inherit(Inherit::Position).xy([-20.0, -44.0]).z_index(1))?;
    let strip = Shape::rounded([40.0, 5.0], 2.5);
    scene.spawn(gauge, Node::shape(strip.clone().fill(Color::BLACK.with_alpha(0.55))))?;
    let bar = scene
        .spawn(gauge, Node::shape(strip.fill(Color::hex(if side == Side::Friend { 0x5cf08a } else { 0xff6a5c }))))?;
    let number = scene.spawn(gauge, Node::text(Text::new(full.to_string()).size(13.0).centered()).xy([20.0, -8.0]))?;
    scene.set_data(hull, Health { left: full, full, bar, number })?;
    Ok(aircraft)
}

/// Has a node fly straight ahead, turning by `steer(time)` each second, until it is off the field.
fn fly(scene: &mut Scene, node: NodeId, speed: f32, steer: fn(f64) -> f32) -> Result<(), SceneError> {
    scene.set_behaviour(node, move |step| {
        let scene = &mut *step.scene;
        scene.turn(node, steer(step.time + node.index() as f64) * step.dt)?;
        scene.translate_xy(node, Vec2::from_angle(scene.angle(node)?).rotate(Vec2::NEG_Y) * speed * step.dt)?;
        let is_near = Rect::new(FIELD.min - 60.0, FIELD.size() + 120.0).contains(scene.xy(node)?);
        if is_near { Ok(()) } else { scene.remove(node) }
    })
}

impl Game {
    fn update(&mut self, frame: &mut Frame<'_>) -> Result<(), SceneError> {
        let (scene, dt) = (&mut *frame.scene, frame.dt.min(0.1));
        let (now, down) = (scene.time(), |key| frame.keys.contains(&key));
        if scene.contains(self.leader) {
            let axis = |less, more| f32::from(down(more)) - f32::from(down(less));
            let stick =
                Vec2::new(axis(KeyCode::ArrowLeft, KeyCode::ArrowRight), axis(KeyCode::ArrowUp, KeyCode::ArrowDown));
            let place = scene.xy(self.leader)? + stick * 340.0 * dt;
            scene.set_xy(self.leader, place.clamp(FIELD.min + 50.0, FIELD.max - 50.0))?;
            scene.turn(self.leader, (0.3 * stick.x - scene.angle(self.leader)?) * 7.0 * dt)?;
            if down(KeyCode::Space) && now >= self.next_shot {
                self.next_shot = now + 0.18;
                scene.broadcast(FRIEND, |scene, hull| self.shoot(scene, hull, Side::Friend))?;
            }
        } else if down(KeyCode::Enter) {
            (self.leader, self.score) = (launch_squadron(scene, self.air)?, 0);
        }
        if now >= self.next_enemy {
            self.next_enemy = now + 1.0 / (1.0 + f64::from(self.score) / 3000.0);
            let entry = Node::group().xy([60.0 + 840.0 * self.random.f32(), -50.0]).angle(PI).scale_xy([0.9; 2]);
            let enemy = aircraft(scene, self.air, entry, Side::Enemy, 0xd8402f, 40)?;
            fly(scene, enemy, 105.0, |time| 0.5 * (1.3 * time).cos() as f32)?;
        }
        scene.broadcast(ENEMY, |scene, hull| {
            if self.random.f32() < 0.6 * dt { self.shoot(scene, hull, Side::Enemy) } else { Ok(()) }
        })?;

        for (striker, target) in [(FRIENDLY_SHOT, ENEMY), (ENEMY_SHOT, FRIEND), (ENEMY, FRIEND)] {
            for (striker, target) in scene.overlaps(striker, target) {
                if scene.contains(striker) && scene.contains(target) {
                    self.hit(scene, striker, u32::MAX)?;
                    self.hit(scene, target, 10)?;
                }
            }
        }
        scene.set_text(self.score_label, format!("Score {}", self.score))?;
        let banner = match scene.contains(self.leader) {
            false => "Shot down\nEnter to fly again",
            true if now < 3.0 => "Arrows to fly, space to fire",
            true => "",
        };
        scene.set_text(self.banner, banner)
    }

    fn shoot(&self, scene: &mut Scene, hull: NodeId, side: Side) -> Result<(), SceneError> {
        let (tags, rgb, speed) =
            if side == Side::Friend { (FRIENDLY_SHOT, 0xffc233, 700.0) } else { (ENEMY_SHOT, 0xff3b6a, 300.0) };
        let (nose, angle) = (scene.to_world_xy(hull, [0.0, -34.0])?, scene.world_angle(hull)?);
        let shot = scene.spawn(
            self.air,
            Node::shape(art::bullet(Color::hex(rgb))).origin_xy([2.0, 7.0]).xy(nose).angle(angle).tags(tags),
        )?;
        fly(scene, shot, speed, |_| 0.0)
    }

    /// A shot is spent at once. An aircraft goes down when its health does, and its followers with it.
    fn hit(&mut self, scene: &mut Scene, node: NodeId, damage: u32) -> Result<(), SceneError> {
        let Ok(health) = scene.data_mut::<Health>(node) else { return self.explode(scene, node, 0.25) };
        health.left = health.left.saturating_sub(damage);
        let Health { left, full, bar, number } = *health;
        scene.set_scale_xy(bar, [left as f32 / full as f32, 1.0])?;
        scene.set_text(number, left.to_string())?;
        let Some(aircraft) = scene.parent(node)?.filter(|_| left == 0) else { return Ok(()) };
        self.score += if scene.tags(node)? == ENEMY { 100 } else { 0 };
        self.explode(scene, aircraft, 1.2)
    }

    fn explode(&self, scene: &mut Scene, node: NodeId, size: f32) -> Result<(), SceneError> {
        let blast = scene.spawn(self.air, Node::emitter(art::explosion(size)).xy(scene.world_xy(node)?))?;
        let end = scene.time() + 1.5;
        scene.set_behaviour(blast, move |step| if step.time > end { step.scene.remove(step.node) } else { Ok(()) })?;
        scene.remove(node)
    }
}
