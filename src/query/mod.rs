//! Ray casts, and box and sphere queries, on the CPU.

mod alpha_test;
mod bvh;
mod index;
mod line;
mod surfaces;

use std::fmt;

use glam::{Affine3A, Vec2, Vec3};

use crate::error::InvalidValue;
use crate::math::{Bounds, Ray};
use crate::scene::{Scene, SceneError, Snapshot};
use crate::tree::NodeId;
use crate::visibility::{Eye, ViewContext, Viewpoint};
use index::{Index, Probe};
use line::Line;
use surfaces::Surfaces;

/// Where a ray hits a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The mesh or terrain node.
    pub node: NodeId,
    /// From the ray's origin.
    pub distance: f32,
    /// In the world.
    pub position: Vec3,
    /// The triangle's own, in the world and towards its front.
    pub normal: Vec3,
    /// Counted through all parts of the mesh. A terrain has two to a cell, row by row.
    pub triangle: usize,
}

/// Finds the meshes and terrain that are shown, as they are posed now. Each call updates the scene first.
///
/// What moves is tested on all cores. For what is static it builds a BVH in the background, and
/// uses that once it is ready. The answers are the same either way. Give each scene its own.
///
/// ```
/// # use phalanx::{Mesh, Node, Picker, Ray, Scene};
/// # let mut scene = Scene::new();
/// let cube = scene.add_mesh(Mesh::cube());
/// let node = scene.spawn(scene.root(), Node::mesh(cube))?;
/// let hit = Picker::new().cast(&mut scene, Ray::new([0.0, 0.0, 3.0], [0.0, 0.0, -1.0]))?.unwrap();
/// assert_eq!((hit.node, hit.distance), (node, 2.5));
/// # Ok::<(), phalanx::SceneError>(())
/// ```
#[derive(Default)]
pub struct Picker {
    index: Index,
    surfaces: Surfaces,
}

impl Picker {
    /// It holds nothing until it is used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds the BVH now, for a scene that is about to be static, so that the very next query is quick.
    pub fn prepare(&mut self, scene: &mut Scene) {
        scene.update();
        self.index.build_now(scene.snapshot());
    }

    /// The nearest triangle that the ray hits, from either side. With no camera, billboards
    /// are not rotated, and each LOD shows its finest child.
    pub fn cast(&mut self, scene: &mut Scene, ray: Ray) -> Result<Option<Hit>, SceneError> {
        scene.update();
        let scene = scene.snapshot();
        self.nearest(QueryContext { scene, view: None }, Ray::new(ray.origin, ray.direction), [0.0, f32::INFINITY])
    }

    /// The triangle that `camera` shows at a point, in pixels, of an image of `[width, height]`.
    /// It passes through texels that fail the alpha test, and nearly transparent materials.
    pub fn pick(
        &mut self,
        scene: &mut Scene,
        camera: impl Into<Eye>,
        size: [u32; 2],
        point: impl Into<Vec2>,
    ) -> Result<Option<Hit>, SceneError> {
        scene.update();
        let scene = scene.snapshot();
        let viewpoint = Viewpoint::new(scene, camera.into(), size)?;
        let (ray, depth_range) = viewpoint.create_ray(point.into(), size);
        self.nearest(QueryContext { scene, view: Some(&ViewContext::new(scene, &viewpoint)) }, ray, depth_range)
    }

    /// The nodes whose own [bounds](Scene::bounds), without their children's, touch the box, in ascending order.
    pub fn within_box(&mut self, scene: &mut Scene, bounds: Bounds) -> Vec<NodeId> {
        self.within(scene, bounds, |_| true)
    }

    /// The same for a sphere.
    pub fn within_sphere(&mut self, scene: &mut Scene, center: impl Into<Vec3>, radius: f32) -> Vec<NodeId> {
        let center = center.into();
        let around = Bounds::at(center - radius).union(Bounds::at(center + radius));
        self.within(scene, around, |bounds| center.distance(center.max(bounds.min()).min(bounds.max())) <= radius)
    }

    fn within(&mut self, scene: &mut Scene, around: Bounds, keep: impl Fn(Bounds) -> bool) -> Vec<NodeId> {
        scene.update();
        let (context, mut nodes) = (QueryContext { scene: scene.snapshot(), view: None }, Vec::new());
        self.index.visit(context, Probe::Box(around), |row, bounds| {
            nodes.extend((bounds.touches(&around) && keep(bounds)).then(|| context.node(row)));
            f32::INFINITY
        });
        nodes.sort_unstable();
        nodes
    }

    fn nearest(
        &mut self,
        context: QueryContext<'_>,
        ray: Ray,
        [near, far]: [f32; 2],
    ) -> Result<Option<Hit>, SceneError> {
        if !(ray.origin.is_finite() && ray.direction.is_finite()) {
            return Err(SceneError::NotFinite(InvalidValue::new(
                "ray",
                ray,
                "a finite origin and a finite, non-zero direction",
            )));
        }
        // An orthographic camera may see behind itself, and a line starts at 0.
        let start = near.min(0.0);
        let (mut line, mut best) =
            (Line::new(ray.at(start).into(), ray.direction.into(), [near - start, far - start]), None::<Hit>);
        self.index.visit(context, Probe::Line(line), |row, _| {
            let hit = self.surfaces.hit(context, row, line);
            // Ties are broken by node, so that the order of visits does not matter.
            if let Some(hit) =
                hit.filter(|hit| best.is_none_or(|best| (hit.distance, hit.node) < (best.distance, best.node)))
            {
                (best, line.far) = (Some(hit), hit.distance);
            }
            line.far
        });
        Ok(best.map(|hit| Hit { distance: hit.distance + start, ..hit }))
    }
}

impl fmt::Debug for Picker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Picker").finish_non_exhaustive()
    }
}

/// An updated scene, as one camera sees it or as none does.
#[derive(Clone, Copy)]
struct QueryContext<'a> {
    scene: &'a Snapshot,
    view: Option<&'a ViewContext<'a>>,
}

impl QueryContext<'_> {
    fn node(self, row: usize) -> NodeId {
        self.scene.slots().id(self.scene.get_row_slot(row))
    }

    /// Whether the view, if any, draws the row. With none, a LOD shows its finest child.
    fn is_included(self, row: usize) -> bool {
        let lod = |row: usize| self.scene.context_rows().get(row)?.lod;
        let mut lods = std::iter::successors(lod(row), |&(slot, _)| lod(self.scene.slots().row(slot)));
        self.view.map_or_else(
            || lods.all(|(_, range)| range[1] == f32::INFINITY),
            |view| view.includes_node(self.scene.get_row_slot(row)),
        )
    }

    fn get_billboard_transform(self, row: usize) -> Affine3A {
        self.view.and_then(|view| view.compute_billboard_transform(row)).unwrap_or_default()
    }

    /// Of a row that shows a mesh or a terrain.
    fn bounds(self, row: usize) -> Bounds {
        let (scene, slot) = (self.scene, self.scene.get_row_slot(row));
        let Some((_, mesh)) = scene.meshes().at(scene.get_mesh_index(slot)) else { return Bounds::EMPTY };
        let bounds = scene.get_tight_bounds(slot, mesh, &scene.world_rows()[row].into());
        self.view
            .and_then(|view| view.compute_billboard_transform(row))
            .map_or(bounds, |billboard| bounds.transformed(&billboard))
    }
}
