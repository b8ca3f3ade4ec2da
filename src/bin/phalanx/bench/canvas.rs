//! The 2D scenes: a tree of sprites, and a field of labelled health bars.

use std::collections::VecDeque;
use std::f64::consts::TAU;

use anyhow::Result;
use phalanx::glam::{Quat, Vec2};
use phalanx::{Color, Filter, Image, Node, NodeId, Scene, SceneError, Shape, Sprite, Text};

use super::workload::{Edits, Workload};

/// Changes a scene for the frame with this number.
pub type Mover = Box<dyn FnMut(&mut Scene, &Edits, usize) -> Result<(), SceneError>>;

pub fn spawn_sprites(scene: &mut Scene, canvas: NodeId, workload: &Workload) -> Result<(Vec<NodeId>, Mover)> {
    let image = Image::from_fn([16; 2], |x, y| Color::srgb(16 * x as u8, 16 * y as u8, 128))?;
    let sprite = Node::sprite(Sprite::new(image).centered().filter(Filter::Nearest));
    let rotations: [Quat; 256] =
        std::array::from_fn(|entry| Quat::from_rotation_z((0.25 * (TAU * entry as f64 / 256.0).sin()) as f32));
    let mut ids = Vec::with_capacity(workload.parents.len());
    for (node, (&parent, offset)) in workload.parents.iter().zip(&workload.offsets).enumerate() {
        let description = sprite.clone().xy(offset.truncate() * Vec2::new(6.0, 3.0)).rotation(rotations[node % 256]);
        ids.push(scene.spawn(*ids.get(parent as usize).unwrap_or(&canvas), description)?);
    }
    let first = ids[0].index();
    let nodes = ids.clone();
    let mover = move |scene: &mut Scene, edits: &Edits, frame: usize| {
        if edits.rotate_all {
            scene.visit_transforms(|id, local| {
                if let Some(node) = id.index().checked_sub(first) {
                    local.rotation = rotations[(node + frame) % 256];
                }
            })?;
        }
        edits.rotate.iter().try_for_each(|&node| scene.set_rotation(nodes[node], rotations[(node + frame) % 256]))
    };
    Ok((ids, Box::new(mover)))
}

/// Each frame, one bar in a hundred changes, and as many are replaced.
pub fn spawn_health_bars(scene: &mut Scene, canvas: NodeId, count: usize) -> Result<Mover> {
    let (bar, label) = (Shape::rounded([24.0, 4.0], 1.0).fill(Color::hex(0x40d060)), Text::new("100").size(10.0));
    let spawn = move |scene: &mut Scene, number: usize| {
        // The R2 sequence, which spreads evenly.
        let position = Vec2::from([0.754_877_666, 0.569_840_291].map(|step| (number as f64 * step).fract() as f32));
        let top = scene.spawn(canvas, Node::group().xy((position - 0.5) * Vec2::new(1250.0, 700.0)))?;
        let bar = scene.spawn(top, Node::shape(bar.clone()))?;
        Ok::<_, SceneError>([top, bar, scene.spawn(top, Node::text(label.clone()).xy([0.0, 4.0]))?])
    };
    let mut units: VecDeque<_> = (0..count).map(|number| spawn(scene, number)).collect::<Result<_, _>>()?;
    Ok(Box::new(move |scene, _, frame| {
        for step in (0..count / 100).map(|step| frame * (count / 100) + step) {
            let ([_, bar, label], health) = (units[step * 7919 % count], step * 31 % 100);
            scene.set_scale_xy(bar, [health as f32 / 100.0, 1.0])?;
            scene.set_text(label, health.to_string())?;
            units.pop_front().map_or(Ok(()), |[top, ..]| scene.remove(top))?;
            units.push_back(spawn(scene, count + step)?);
        }
        Ok(())
    }))
}
