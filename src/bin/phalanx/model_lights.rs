//! Takes the lights out of a model that is to be copied.
//!
//! A light illuminates every copy, so a light in each copy would make the brightness grow with their number.

use phalanx::glam::{Affine3A, Quat, Vec3};
use phalanx::{Kind, Light, Node, NodeId, Scene, SceneError, Subtree};

/// What [`extract_lights`] has taken out of a model.
pub struct ModelLights {
    /// A group of the visible directional lights, oriented as in the model at rest, if there are any.
    pub directional: Option<Subtree>,
    /// The number of point and spot lights, which are dropped. One set could light only one copy, and a set for each
    /// copy would add up, be shaded at every pixel, and exceed the renderer's limit in a large swarm.
    pub punctual_count: usize,
}

/// Turns each light under `top` into a group, which keeps its children and its animation.
pub fn extract_lights(scene: &mut Scene, top: NodeId) -> Result<ModelLights, SceneError> {
    let mut lights = ModelLights { directional: None, punctual_count: 0 };
    for (node, light) in list_lights(scene, top)? {
        if !matches!(light, Light::Directional { .. }) {
            lights.punctual_count += 1;
        } else if std::iter::once(node).chain(scene.ancestors(node)?).all(|node| scene.visible(node) == Ok(true)) {
            let group = match &lights.directional {
                Some(group) => group,
                None => lights.directional.insert(scene.spawn_detached(Node::group().name("lights"))?),
            };
            copy_directional_light(scene, node, group.top())?;
        }
        scene.set_kind(node, Kind::Group)?;
    }
    Ok(lights)
}

/// Every light under `top`, visible or not.
pub fn list_lights(scene: &Scene, top: NodeId) -> Result<Vec<(NodeId, Light)>, SceneError> {
    Ok(scene.descendants(top)?.filter_map(|node| Some((node, scene.get(node).ok()?))).collect())
}

/// Clones the node, since a new light would lack what the loader has attached to it.
fn copy_directional_light(scene: &mut Scene, light: NodeId, parent: NodeId) -> Result<(), SceneError> {
    let direction = scene.world(light)?.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Z);
    let copy = scene.clone_subtree(light, parent)?;
    let children: Vec<_> = scene.children(copy)?.collect();
    for child in children {
        scene.remove(child)?;
    }
    scene.set_matrix(copy, Affine3A::IDENTITY)?;
    scene.set_rotation(copy, Quat::from_rotation_arc(Vec3::NEG_Z, direction))
}
