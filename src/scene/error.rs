//! Why a scene rejects a call.

use std::fmt::Debug;
use std::sync::Arc;

use crate::asset::MeshError;
use crate::error::{InvalidValue, require_valid};
use crate::math::TransformError;
use crate::node::Camera;
use crate::tree::NodeId;

/// Why a call was rejected. The scene is exactly as it was before, unless the variant says otherwise, or
/// the error is passed on from your own code, as by [`Scene::advance`](crate::Scene::advance) and
/// [`Scene::apply`](crate::Scene::apply).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// The node was removed, directly or with an ancestor.
    #[error("node {0} was removed")]
    Removed(NodeId),
    /// The handle came from another scene.
    #[error("node {0} belongs to another scene")]
    OtherScene(NodeId),
    /// The root cannot be removed, detached or given a parent or a sibling.
    #[error("cannot remove, detach or reparent the root node")]
    Root,
    /// The node is the root of a detached subtree, which only its [`Subtree`](crate::Subtree) can
    /// attach or destroy.
    #[error("node {0} is detached: attach or drop its Subtree")]
    Detached(NodeId),
    /// The move would make a node its own ancestor.
    #[error("node {node} cannot be a child of {parent}, which is itself or a descendant")]
    Cycle {
        /// The node to be moved.
        node: NodeId,
        /// The requested parent.
        parent: NodeId,
    },
    /// A value is infinite or NaN.
    #[error(transparent)]
    NotFinite(InvalidValue),
    /// A quaternion is zero, infinite or NaN.
    #[error(transparent)]
    BadRotation(InvalidValue),
    /// The node's world matrix is singular, so nothing can be expressed relative to it.
    #[error("the world matrix of node {0} has no inverse")]
    NotInvertible(NodeId),
    /// A visit wrote a value that is not finite, or a zero rotation, to this node and perhaps to
    /// others. Each such node kept its old transform; the other writes are kept.
    #[error("a visit's write to node {node} was rejected: {value}")]
    BadVisit {
        /// The first such node.
        node: NodeId,
        /// The first invalid component of its transform.
        value: InvalidValue,
    },
    /// The two slices of a bulk write differ in length.
    #[error("there are {nodes} nodes but {values} values")]
    LengthMismatch {
        /// The number of handles.
        nodes: usize,
        /// The number of values.
        values: usize,
    },
    /// The mesh was removed, or came from another scene.
    #[error("the mesh is not in this scene")]
    UnknownMesh,
    /// This many nodes still show the mesh.
    #[error("{0} nodes still show the mesh")]
    MeshInUse(usize),
    /// The material was removed, or came from another scene.
    #[error("the material is not in this scene")]
    UnknownMaterial,
    /// This many nodes still use the material.
    #[error("{0} nodes still use the material")]
    MaterialInUse(usize),
    /// The projection's parameters are outside the ranges that [`Camera`] states.
    #[error("invalid `camera`: {:?}, expected {}", .0, .0.describe_valid_ranges())]
    BadCamera(Camera),
    /// The call needs a node of another kind.
    #[error("node {node} is of the kind {found}, not {wanted}")]
    WrongKind {
        /// The node given.
        node: NodeId,
        /// The [name](crate::Kind::name) of the kind that the call needs.
        wanted: &'static str,
        /// That of the node's kind.
        found: &'static str,
    },
    /// A parameter has a value outside its valid range.
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
    /// A behaviour called `advance`, `seek` or `set_step_rate` on the scene that is running it.
    #[error("cannot move the clock or change its step rate from inside a behaviour")]
    ReentrantClock,
    /// A search, or a clip, names a node that is not there.
    #[error("there is no {name:?} under node {top}")]
    NotFound {
        /// Where the search began.
        top: NodeId,
        /// The name or the path.
        name: Arc<str>,
    },
    /// Another node has this user id.
    #[error("another node has the id {0}")]
    IdTaken(u64),
    /// The node holds no value of this type.
    #[error("node {node} holds no {type_name}")]
    NoData {
        /// The node given.
        node: NodeId,
        /// The requested type.
        type_name: &'static str,
    },
    /// The call needs a node with a [`Dof`](crate::Dof).
    #[error("node {0} has no DOF")]
    NoDof(NodeId),
    /// The clip, or any clip, was not started on this exact node.
    #[error("no such clip plays on node {0}")]
    NotPlaying(NodeId),
    /// The mesh references joints that the skin does not have.
    #[error("the mesh needs {needed} joints, and the skin has {given}")]
    TooFewJoints {
        /// The mesh's [`joint_count`](crate::Mesh::joint_count).
        needed: usize,
        /// The number in the skin.
        given: usize,
    },
    /// There are more weights than morph targets.
    #[error("there are {given} weights for {targets} morph targets")]
    TooManyWeights {
        /// The mesh's [`morph_count`](crate::Mesh::morph_count).
        targets: usize,
        /// The number of weights.
        given: usize,
    },
    /// Lets a behaviour that builds a mesh pass its failure on with `?`.
    #[error(transparent)]
    Mesh(#[from] MeshError),
    /// The scene would exceed [`Scene::MAX_NODES`](crate::Scene::MAX_NODES).
    #[error("a scene holds at most {} nodes", crate::Scene::MAX_NODES)]
    Full,
}

impl SceneError {
    #[cold]
    pub(super) fn from_bad_visit(node: NodeId, error: TransformError) -> Self {
        let (TransformError::NotFinite(value) | TransformError::BadRotation(value)) = error;
        Self::BadVisit { node, value }
    }
}

impl From<TransformError> for SceneError {
    #[inline]
    fn from(error: TransformError) -> Self {
        match error {
            TransformError::NotFinite(value) => Self::NotFinite(value),
            TransformError::BadRotation(value) => Self::BadRotation(value),
        }
    }
}

/// Fails unless `is_finite`. `value` is formatted only on failure, out of line.
#[inline]
pub(super) fn require_finite(is_finite: bool, parameter: &'static str, value: impl Debug) -> Result<(), SceneError> {
    require_valid(is_finite, parameter, value, "a finite value").map_err(SceneError::NotFinite)
}
