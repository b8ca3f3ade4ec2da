//! The counts that a frame reports.

/// What a frame drew. The background is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The nodes that were drawn: those that are shown and in view.
    pub drawn: usize,
    /// Those among them that occlusion culling removed before the colour pass. The GPU counts them, so this is the
    /// count of the latest frame that it has finished. It is 0 while culling is off.
    pub occluded: usize,
    /// The triangles in the draw commands, after automatic LOD and before occlusion culling.
    pub triangles: usize,
    /// The particles that were drawn.
    pub particles: usize,
    /// The draw commands recorded. A multi-draw is one.
    pub draw_calls: usize,
    /// The draw commands of the occlusion prepass, which `draw_calls` does not include.
    pub prepass_draw_calls: usize,
    /// The instanced draws inside the commands of `draw_calls`.
    pub batches: usize,
    /// The bytes of matrices, colours and lists that were sent to the GPU.
    pub uploaded_bytes: usize,
    /// The bytes of vertices, indices, deformations and material rows that were sent to the GPU.
    pub uploaded_mesh_bytes: usize,
}

impl FrameStats {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            drawn: self.drawn + other.drawn,
            occluded: self.occluded + other.occluded,
            triangles: self.triangles + other.triangles,
            prepass_draw_calls: self.prepass_draw_calls + other.prepass_draw_calls,
            particles: self.particles + other.particles,
            draw_calls: self.draw_calls + other.draw_calls,
            batches: self.batches + other.batches,
            uploaded_bytes: self.uploaded_bytes + other.uploaded_bytes,
            uploaded_mesh_bytes: self.uploaded_mesh_bytes + other.uploaded_mesh_bytes,
        }
    }
}
