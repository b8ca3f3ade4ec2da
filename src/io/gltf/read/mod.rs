//! From a file to nodes in a scene.

mod accessor;
mod animation;
mod budget;
mod camera;
mod compression;
mod container;
mod file;
mod image;
mod light;
mod material;
mod mesh;
mod nodes;
mod omissions;
mod primitive;
mod repair;
mod skin;
mod spawn;
mod uri;
mod weights;

pub(super) use material::uv_sets;

use super::error::Result;
use super::{Extras, MAX_BYTES, Model, codes, driven, error, schema, source};
use crate::scene::{MeshLease, Scene};
use crate::tree::NodeId;
pub(super) use file::Source;
use omissions::Repairs;
use spawn::Spawner;

pub(super) fn load(source: Source, scene: &mut Scene, parent: NodeId) -> Result<Model> {
    let order = nodes::list_in_order(&source.document)?;
    camera::check_all(&source.document)?;
    source.budget.spend(order.len(), nodes::NODE_BYTES)?;
    let mut repairs = Repairs::default();
    let materials = material::read_all(&source, &mut repairs)?;
    let meshes = mesh::read_all(&source, &materials, &mut repairs)?;

    let mut spawner = Spawner::new(&source, scene, parent, meshes)?;
    let spawned = spawner.spawn_all(&order).and_then(|()| {
        let exposure = light::meter_exposure(spawner.scene, spawner.top, &spawner.lights)?;
        Ok((exposure, animation::read_all(&mut spawner, &materials)?))
    });
    let (exposure, animations) = match spawned {
        Ok(spawned) => spawned,
        Err(problem) => return spawner.undo().and(Err(problem)),
    };
    let Spawner { top, nodes, cameras, meshes, scene, .. } = spawner;
    Ok(Model {
        top,
        nodes,
        cameras,
        meshes: meshes.iter().map(|submeshes| submeshes.first().map(|submesh| submesh.mesh)).collect(),
        _lease: MeshLease::new(scene, meshes.iter().flatten().map(|submesh| submesh.mesh).collect()).into(),
        animations,
        omitted: omissions::list(&source.document, &materials, order.len(), repairs),
        exposure,
        source_paths: source.budget.list_files(),
        source: source.file,
    })
}
