//! The automatic levels of detail that have been built. Meshes that share their geometry share them.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::asset::{DetailLevel, Levels, Mesh, Part, PartData, simplify_meshes};
use crate::node::MeshId;
use crate::parallel;
use crate::scene::Snapshot;

/// Each set of materials needs a proxy of its own, so a scene with thousands of sets must not build one for each.
const MIN_PROXY_USERS: usize = 256;

/// A proxy is built from each part's level of this error, in radii, which has few triangles however large the mesh is.
const PROXY_SOURCE_ERROR: f32 = 1.0 / 64.0;

/// Whether the coarsest levels of a mesh are those of its proxy. It depends only on the scene's present state.
pub(super) fn uses_proxy(scene: &Snapshot, index: u32) -> bool {
    let meshes = scene.meshes();
    meshes.count_users(index) >= MIN_PROXY_USERS
        // A proxy has its materials baked in, so each edit would build it again.
        && !meshes.is_edited(index)
        && meshes.at(index).is_some_and(|(_, mesh)| mesh.allows_proxy())
}

/// All that the levels of a mesh depend on.
#[derive(PartialEq, Eq, Hash)]
struct LevelKey {
    /// The addresses of each part's data, and whether it reads its UVs.
    parts: SmallVec<([usize; 3], bool), 1>,
    bounds: [[u32; 3]; 2],
}

impl LevelKey {
    fn new(mesh: &Mesh) -> Self {
        Self {
            parts: mesh.parts.iter().map(|part| (part.get_data_addresses(), part.reads_uvs())).collect(),
            bounds: bytemuck::cast([mesh.bounds().min(), mesh.bounds().max()]),
        }
    }
}

pub(super) struct MeshLevels {
    /// For each part.
    pub parts: Vec<Levels<Part>>,
    _sources: Vec<PartData>,
}

#[derive(Default)]
pub(super) struct LevelCache {
    levels: HashMap<LevelKey, Arc<MeshLevels>>,
    proxies: HashMap<MeshId, Arc<Levels<Part>>>,
}

impl LevelCache {
    pub fn get(&self, mesh: &Mesh) -> Option<&Arc<MeshLevels>> {
        if self.levels.is_empty() { None } else { self.levels.get(&LevelKey::new(mesh)) }
    }

    /// Simplifies those of `meshes` that it lacks.
    pub fn build<'a>(&mut self, meshes: impl Iterator<Item = &'a Mesh>) {
        let missing: HashMap<_, _> =
            meshes.map(|mesh| (LevelKey::new(mesh), mesh)).filter(|(key, _)| !self.levels.contains_key(key)).collect();
        let (keys, meshes): (Vec<_>, Vec<_>) = missing.into_iter().unzip();
        let levels = simplify_meshes(&meshes).into_iter().zip(&meshes).map(|(parts, mesh)| {
            Arc::new(MeshLevels { parts, _sources: mesh.parts.iter().map(Part::retain_data).collect() })
        });
        self.levels.extend(keys.into_iter().zip(levels));
    }

    pub fn get_proxy(&self, id: MeshId) -> Option<&Arc<Levels<Part>>> {
        self.proxies.get(&id)
    }

    pub fn remove_proxy(&mut self, id: MeshId) {
        self.proxies.remove(&id);
    }

    /// Builds the proxy of each of `meshes` as one task. Their parts' levels should have been built.
    pub fn build_proxies<'a>(&mut self, meshes: impl Iterator<Item = (MeshId, &'a Mesh)>) {
        let mut missing: HashMap<_, _> = meshes.map(|(id, mesh)| (id, (mesh, None))).collect();
        let source_level = DetailLevel::from_relative_error(PROXY_SOURCE_ERROR);
        parallel::for_each(missing.len(), missing.values_mut(), |(mesh, proxy)| {
            let levels = self.get(mesh);
            let get_source = |index: usize| levels.and_then(|it| it.parts[index].find(source_level));
            let geometries = Vec::from_fn(mesh.parts.len(), |index| get_source(index).unwrap_or(&mesh.parts[index]));
            *proxy = Some(Arc::new(Levels::create_proxy(mesh, &geometries)));
        });
        self.proxies.extend(missing.into_iter().filter_map(|(id, (_, proxy))| Some((id, proxy?))));
    }

    /// Frees the levels that no mesh holds.
    pub fn trim(&mut self) {
        self.levels.retain(|_, levels| Arc::strong_count(levels) > 1);
        self.proxies.retain(|_, proxy| Arc::strong_count(proxy) > 1);
    }
}
