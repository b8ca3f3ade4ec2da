//! Random edits of every kind, applied to a scene and to the reference alike.

use fastrand::Rng;
use glam::{Affine3A, DMat3, Mat3, Quat, Vec3};

use super::reference::{ReferenceNode, ReferenceScene};
use crate::{Color, Keep, Kind, Mesh, MeshId, Node, NodeId, Scene, SceneError, Subtree, Transform};

pub struct Fixture {
    pub scene: Scene,
    pub reference: ReferenceScene,
    /// Every handle ever issued, so that stale ones get used too.
    pub ids: Vec<NodeId>,
    pub rng: Rng,
    mesh: MeshId,
    detached: Vec<Subtree>,
    /// Which optional columns the edits may bring in: 0 none, 1 scale, 2 origin and shear too.
    column_level: u64,
}

impl Fixture {
    pub fn new(seed: u64) -> Self {
        let mut scene = Scene::new();
        let (root, mesh) = (scene.root(), scene.add_mesh(Mesh::cube()));
        let (reference, rng) = (ReferenceScene::new(root), Rng::with_seed(seed));
        Self { scene, reference, ids: vec![root], rng, mesh, detached: Vec::new(), column_level: seed % 3 }
    }

    fn vector(&mut self) -> Vec3 {
        Vec3::from([(); 3].map(|()| self.rng.f32() * 2.0 - 1.0))
    }

    fn rotation(&mut self) -> Quat {
        Quat::from_scaled_axis(self.vector() * 2.0)
    }

    fn scale(&mut self) -> Vec3 {
        let vector = self.vector();
        if self.column_level >= 1 { vector.signum() + self.vector() * 0.15 } else { Vec3::ONE }
    }

    fn origin(&mut self) -> Vec3 {
        if self.column_level >= 2 { self.vector() } else { Vec3::ZERO }
    }

    fn transform(&mut self) -> Transform {
        Transform { position: self.vector(), rotation: self.rotation(), scale: self.scale(), origin: self.origin() }
    }

    fn choose_live_node(&mut self) -> NodeId {
        std::iter::repeat_with(|| self.ids[self.rng.usize(..self.ids.len())])
            .find(|id| self.reference.nodes.contains_key(id))
            .unwrap()
    }

    pub fn spawn(&mut self, parent: NodeId) {
        let (transform, has_mesh) = (self.transform(), self.rng.bool());
        let node = if has_mesh { Node::mesh(self.mesh) } else { Node::group() };
        let id = self.scene.spawn(parent, node.transform(transform)).unwrap();
        self.reference.insert(id, parent, ReferenceNode::new(transform, has_mesh));
        self.ids.push(id);
    }

    pub fn edit(&mut self) {
        let id = self.ids[self.rng.usize(..self.ids.len())];
        if !self.reference.nodes.contains_key(&id) {
            assert_eq!(self.scene.set_position(id, Vec3::X), Err(SceneError::Removed(id)));
            let parent = self.choose_live_node();
            return self.spawn(parent);
        }
        match self.rng.u8(..10) {
            0..2 => self.spawn(id),
            2..5 => self.edit_structure(id),
            5..9 => self.edit_transform(id),
            _ => self.edit_appearance(id),
        }
    }

    pub fn edit_transform(&mut self, id: NodeId) {
        let (new, old) = (self.transform(), self.reference.nodes[&id].transform);
        let scene = &mut self.scene;
        let (result, transform) = match self.rng.u8(..10) {
            0 => (scene.set_position(id, new.position), Transform { position: new.position, ..old }),
            1 => (scene.set_rotations(&[id], &[new.rotation * 3.0]), Transform { rotation: new.rotation, ..old }),
            2 => (scene.set_scale(id, new.scale), Transform { scale: new.scale, ..old }),
            3 => (scene.set_origin(id, new.origin), Transform { origin: new.origin, ..old }),
            4 => (scene.translate(id, new.position), Transform { position: old.position + new.position, ..old }),
            5 => (scene.rotate(id, new.rotation), Transform { rotation: new.rotation * old.rotation, ..old }),
            6 => (scene.rotate_local(id, new.rotation), Transform { rotation: old.rotation * new.rotation, ..old }),
            7 => (scene.scale_by(id, new.scale), Transform { scale: old.scale * new.scale, ..old }),
            8 if self.column_level >= 2 => {
                let shear = Mat3::from_cols(Vec3::X, Vec3::new(0.2, 1.0, 0.0), Vec3::new(0.0, -0.2, 1.0));
                let matrix = Affine3A::from_scale_rotation_translation(new.scale, new.rotation, new.position);
                let matrix = matrix * Affine3A::from_mat3(shear);
                scene.set_matrix(id, matrix).unwrap();
                return self.adopt(id, matrix.as_daffine3());
            }
            _ => {
                self.reference.node(id).skew = DMat3::IDENTITY;
                (scene.set_transform(id, new), new)
            }
        };
        result.unwrap();
        self.reference.node(id).transform = transform;
    }

    /// Makes `local` the reference's matrix. The scene says only how it is to be split into parts.
    fn adopt(&mut self, id: NodeId, local: glam::DAffine3) {
        let (parts, node) = (self.scene.transform(id).unwrap(), self.reference.node(id));
        let origin = node.transform.origin;
        node.transform = Transform { position: local.transform_point3(origin.as_dvec3()).as_vec3(), origin, ..parts };
        let inverse_rotation = DMat3::from_quat(parts.rotation.as_dquat().normalize().inverse());
        node.skew = inverse_rotation * local.matrix3 * DMat3::from_diagonal(parts.scale.as_dvec3().recip());
    }

    /// Moves one node in `one_in` with the parallel visit.
    pub fn visit(&mut self, one_in: usize) {
        let new = self.transform();
        let edit = |id: NodeId, local: &mut Transform| match (id.index() % one_in, id.index() / one_in % 4) {
            (0, 0) => local.position = new.position,
            (0, 1) => local.rotation = new.rotation,
            (0, 2) => local.scale = new.scale,
            (0, _) => *local = new,
            _ => {}
        };
        self.scene.visit_transforms(edit).unwrap();
        self.reference.nodes.iter_mut().for_each(|(&id, node)| edit(id, &mut node.transform));
    }

    fn edit_appearance(&mut self, id: NodeId) {
        let (tint, choice) = (Color::linear(self.rng.f32(), 1.0, 0.9), self.rng.u8(..8));
        let node = self.reference.node(id);
        match choice {
            0..3 => node.tint = tint,
            3..6 => node.visible = choice > 3,
            _ => node.has_mesh = !node.has_mesh,
        }
        self.scene.set_tint(id, node.tint).unwrap();
        self.scene.set_visible(id, node.visible).unwrap();
        self.scene.set_kind(id, if node.has_mesh { Kind::Mesh(self.mesh) } else { Kind::Group }).unwrap();
    }

    pub fn edit_structure(&mut self, id: NodeId) {
        let other = self.choose_live_node();
        let Some(old_parent) = self.reference.nodes[&id].parent else {
            let expected_error = if id == self.reference.root { SceneError::Root } else { SceneError::Detached(id) };
            return assert_eq!(self.scene.reparent(id, other, Keep::Local), Err(expected_error));
        };
        let small = self.scene.descendants(id).unwrap().nth(40).is_none();
        match self.rng.u8(..10) {
            0 if small => {
                self.scene.remove(id).unwrap();
                self.reference.remove(id);
            }
            1 => {
                self.detached.push(self.scene.detach(id).unwrap());
                self.reference.set_parent(id, None, None);
            }
            2 | 3 if !self.detached.is_empty() => self.attach_or_drop(other),
            4 if small => self.clone_subtree(id, other),
            5 if other != id => {
                if let Some(parent) =
                    self.reference.nodes[&other].parent.filter(|&it| !self.reference.is_within(it, id))
                {
                    self.scene.move_before(id, other).unwrap();
                    self.reference.set_parent(id, Some(parent), Some(other));
                }
            }
            _ if self.reference.is_within(other, id) => {
                let cycle = SceneError::Cycle { node: id, parent: other };
                assert_eq!(self.scene.reparent(id, other, Keep::World), Err(cycle));
            }
            6 if self.column_level >= 2 && other != old_parent => {
                let local = self.reference.world(other).inverse() * self.reference.world(id);
                self.scene.reparent(id, other, Keep::World).unwrap();
                self.reference.set_parent(id, Some(other), None);
                self.adopt(id, local);
            }
            _ => {
                self.scene.reparent(id, other, Keep::Local).unwrap();
                self.reference.set_parent(id, Some(other), None);
            }
        }
    }

    fn attach_or_drop(&mut self, parent: NodeId) {
        let subtree = self.detached.swap_remove(self.rng.usize(..self.detached.len()));
        let root = subtree.top();
        if self.reference.is_within(parent, root) {
            self.detached.push(self.scene.attach(parent, subtree).unwrap_err().subtree);
        } else if self.rng.u8(..4) == 0 && self.scene.descendants(root).unwrap().nth(40).is_none() {
            drop(subtree);
            self.scene.update();
            self.reference.remove(root);
        } else {
            assert_eq!(self.scene.attach(parent, subtree).unwrap(), root);
            self.reference.set_parent(root, Some(parent), None);
        }
    }

    fn clone_subtree(&mut self, id: NodeId, parent: NodeId) {
        let originals = self.reference.subtree(id);
        let copy = self.scene.clone_subtree(id, parent).unwrap();
        let copies: Vec<_> = [copy].into_iter().chain(self.scene.descendants(copy).unwrap()).collect();
        assert_eq!(copies.len(), originals.len());
        for (original, &copy) in originals.iter().zip(&copies) {
            let node = self.reference.nodes[original].clone();
            let parent_copy = originals.iter().position(|&other| Some(other) == node.parent).map(|at| copies[at]);
            self.reference.insert(copy, parent_copy.unwrap_or(parent), node);
        }
        self.ids.extend(copies);
    }
}
