//! The thresholds of automatic level of detail.

use super::{Scene, SceneError};
use crate::error::require_non_negative;

/// # Automatic level of detail
impl Scene {
    /// The default of [`Self::set_lod_error`], in pixels.
    pub const DEFAULT_LOD_ERROR: f32 = 0.5;

    /// The greatest [error](Self::set_lod_error) of a simplified mesh, in pixels.
    pub fn lod_error(&self) -> f32 {
        self.environment.lod_error
    }

    /// Sets how far, in pixels, a simplified mesh may deviate from the full one in colour images. 0 draws full detail.
    ///
    /// A renderer simplifies a mesh when it first draws it with far more triangles than pixels. Each instance then
    /// shows the coarsest level within this error, and casts its shadow with the same level.
    ///
    /// ```
    /// let mut scene = phalanx::Scene::new();
    /// scene.set_lod_error(0.0)?;
    /// assert!(scene.set_lod_error(-1.0).is_err());
    /// # Ok::<(), phalanx::SceneError>(())
    /// ```
    #[doc(alias("simplify", "decimate"))]
    pub fn set_lod_error(&mut self, pixels: f32) -> Result<(), SceneError> {
        require_non_negative("pixels", pixels)?;
        self.environment.lod_error = pixels;
        Ok(())
    }

    /// The greatest [error](Self::set_survey_lod_error) of a simplified mesh in a survey, in pixels.
    pub fn survey_lod_error(&self) -> f32 {
        self.environment.survey_lod_error
    }

    /// As [`Self::set_lod_error`], for the depth and id images of a [`Survey`](crate::Survey). The default is 0, since
    /// they serve as ground truth. Picks always use full detail.
    pub fn set_survey_lod_error(&mut self, pixels: f32) -> Result<(), SceneError> {
        require_non_negative("pixels", pixels)?;
        self.environment.survey_lod_error = pixels;
        Ok(())
    }
}
