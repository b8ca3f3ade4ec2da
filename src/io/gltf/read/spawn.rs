//! Puts a file's nodes into a scene.
//!
//! A node here is of one kind, so whatever else a file's node holds goes into generated children of it: a
//! camera or a light beside a mesh, each instance, and each submesh of a mesh that has several.

use std::sync::Arc;

use super::error::{Problem, Result, Within, lookup};
use super::file::Source;
use super::mesh::Submesh;
use super::nodes::NODE_BYTES;
use super::source::{Role, SourceNode};
use super::{Extras, camera, light, nodes, schema, skin};
use crate::asset::Mesh;
use crate::math::Transform;
use crate::node::{Kind, MeshId, Node, Skin};
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// A node that shows a submesh which a skin, morph weights or an animated colour applies to.
#[derive(Clone, Copy)]
pub(super) struct Carrier {
    pub node: NodeId,
    /// The index of the file's node that it is, or is a child of.
    pub owner: usize,
    pub animated_material: Option<usize>,
}

pub(super) struct Spawner<'a> {
    pub source: &'a Source,
    pub scene: &'a mut Scene,
    pub top: NodeId,
    pub nodes: Vec<Option<NodeId>>,
    pub cameras: Vec<Option<NodeId>>,
    pub lights: Vec<NodeId>,
    pub meshes: Vec<Vec<Submesh<MeshId>>>,
    pub carriers: Vec<Carrier>,
}

impl<'a> Spawner<'a> {
    pub fn new(
        source: &'a Source,
        scene: &'a mut Scene,
        parent: NodeId,
        meshes: Vec<Vec<Submesh<Mesh>>>,
    ) -> Result<Self> {
        let document = &source.document;
        let json = document.scenes.get(document.scene.0);
        let top = Node { name: json.and_then(|json| json.name.clone()), ..Node::group() };
        let top = scene.spawn(parent, top)?;
        scene.allow_cloning::<Extras>();
        scene.allow_cloning::<Arc<SourceNode>>();
        set_extras(scene, top, json.and_then(|json| json.extras.as_ref()))?;
        let mut add_mesh = |Submesh { mesh, animated_material, node_color }| Submesh {
            mesh: scene.add_mesh(mesh),
            animated_material,
            node_color,
        };
        let meshes = meshes.into_iter().map(|submeshes| submeshes.into_iter().map(&mut add_mesh).collect()).collect();
        Ok(Self {
            source,
            scene,
            top,
            nodes: vec![None; document.nodes.len()],
            cameras: vec![None; document.cameras.len()],
            lights: Vec::new(),
            meshes,
            carriers: Vec::new(),
        })
    }

    /// Leaves the scene as it was.
    pub fn undo(self) -> Result<()> {
        self.scene.remove(self.top)?;
        self.meshes.iter().flatten().try_for_each(|submesh| self.scene.remove_mesh(submesh.mesh)).map_err(Problem::from)
    }

    /// `order` has each node after its parent, and with that parent.
    pub fn spawn_all(&mut self, order: &[(usize, Option<usize>)]) -> Result<()> {
        for &(index, parent) in order {
            let parent = parent.and_then(|parent| self.nodes[parent]).unwrap_or(self.top);
            self.spawn_node(index, parent).within("node", index)?;
        }
        let mut skins = vec![None; self.source.document.skins.len()];
        for carrier in self.carriers.clone() {
            self.set_deformation(carrier, &mut skins).within("node", carrier.owner)?;
        }
        Ok(())
    }

    fn spawn_node(&mut self, index: usize, parent: NodeId) -> Result<()> {
        let document = &self.source.document;
        let json = &document.nodes[index];
        let submeshes = json.mesh.map_or_default(|mesh| &self.meshes[mesh.0][..]);
        let sole = if let ([submesh], None) = (submeshes, json.get_instancing()) { Some(submesh) } else { None };
        let node = nodes::describe(sole.map_or_else(Node::group, describe_submesh), json);
        let id = self.scene.spawn(parent, node)?;
        self.nodes[index] = Some(id);

        let poses = match json.get_instancing().filter(|_| !submeshes.is_empty()) {
            Some(attributes) => &nodes::instances(self.source, attributes, submeshes.len())?[..],
            None if sole.is_some() => &[Transform::IDENTITY],
            None => self.source.budget.spend(submeshes.len(), NODE_BYTES).map(|()| &[Transform::IDENTITY])?,
        };
        let mut mesh_child_count = 0;
        for submesh in submeshes {
            let has_morphs = self.scene.mesh(submesh.mesh)?.morph_count() > 0;
            for &pose in poses {
                let mut node = id;
                if sole.is_none() {
                    node = self.scene.spawn(id, describe_submesh(submesh).transform(pose))?;
                    record_origin(self.scene, self.source, node, index, Role::MeshChild { index: mesh_child_count })?;
                    mesh_child_count += 1;
                }
                if has_morphs || submesh.animated_material.is_some() || json.skin.is_some() {
                    self.source.budget.spend(1, NODE_BYTES / 2)?;
                    self.carriers.push(Carrier { node, owner: index, animated_material: submesh.animated_material });
                }
            }
        }

        let mut vacant = submeshes.is_empty().then_some(id);
        if let Some(schema::Whole(camera)) = json.camera {
            let kind = camera::read(&document.cameras[camera])?.into();
            let node = self.add_kind(kind, index, Role::CameraChild, &mut vacant)?;
            self.cameras[camera].get_or_insert(node);
        }
        if let Some(schema::Whole(light)) = json.get_light() {
            let json = lookup(&document.extensions.punctual.lights, "light", light)?;
            let node = light::read(json).and_then(|it| self.add_kind(it.into(), index, Role::LightChild, &mut vacant));
            self.lights.push(node.within("light", light)?);
        }
        record_origin(self.scene, self.source, id, index, Role::Node { mesh_child_count })?;
        set_extras(self.scene, id, json.extras.as_ref())
    }

    /// Makes the `vacant` node of this kind, or else a new child of the file's node at `owner`.
    fn add_kind(&mut self, kind: Kind, owner: usize, role: Role, vacant: &mut Option<NodeId>) -> Result<NodeId> {
        self.source.budget.spend(1, NODE_BYTES)?;
        if let Some(node) = vacant.take() {
            return self.scene.set_kind(node, kind).map(|()| node).map_err(Problem::from);
        }
        let parent = self.nodes[owner].unwrap_or(self.top);
        let node = self.scene.spawn(parent, Node::new(kind))?;
        record_origin(self.scene, self.source, node, owner, role).map(|()| node)
    }

    fn set_deformation(&mut self, Carrier { node, owner, .. }: Carrier, skins: &mut [Option<Skin>]) -> Result<()> {
        let source = self.source;
        let mesh = self.scene.get(node).and_then(|mesh| self.scene.mesh(mesh))?;
        let target_count = mesh.morph_count();
        if target_count > 0 {
            source.budget.spend(target_count, size_of::<f32>())?;
            self.scene.set_morph_weights(node, source.document.rest_weights(owner, target_count))?;
        }
        let Some(schema::Whole(index)) = source.document.nodes[owner].skin else { return Ok(()) };
        source.budget.spend(1, NODE_BYTES + size_of::<NodeId>() * source.document.skins[index].joints.len())?;
        let skin = skins[index].take().map_or_else(|| skin::read(source, index, self.scene, &self.nodes), Ok);
        let skin = skins[index].insert(skin.within("skin", index)?).clone();
        self.scene.set_skin(node, skin).map_err(Problem::from).within("skin", index)
    }
}

fn describe_submesh(submesh: &Submesh<MeshId>) -> Node {
    Node::mesh(submesh.mesh).color(submesh.node_color)
}

fn set_extras(scene: &mut Scene, node: NodeId, extras: Option<&Extras>) -> Result<()> {
    extras.map_or(Ok(()), |extras| scene.set_data(node, extras.clone()).map(drop).map_err(Problem::from))
}

/// Call this once the node has its kind.
fn record_origin(scene: &mut Scene, source: &Source, node: NodeId, index: usize, role: Role) -> Result<()> {
    let record = |scene: &mut Scene| -> std::result::Result<_, SceneError> {
        let (kind, transform, color) = (scene.kind(node)?, scene.transform(node)?, scene.color(node)?);
        let file = Arc::clone(&source.file);
        scene.set_data(node, Arc::new(SourceNode { file, index, role, original: node, kind, transform, color }))
    };
    record(scene).map(drop).map_err(Problem::from)
}
