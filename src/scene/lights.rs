//! The API for exposure, and access to a scene's lights.

use super::{Scene, SceneError};
use crate::error::require_non_negative;
use crate::node::AttachedLight;

/// # Exposure
impl Scene {
    /// The exposure that has been [set](Self::set_exposure), or `None` while it is automatic.
    pub fn exposure(&self) -> Option<f32> {
        self.environment.exposure
    }

    /// Multiplies all the light that surfaces reflect and emit. Unlit colours, the background and 2D are unchanged.
    ///
    /// The default, `None`, is automatic exposure: the lowest exposure of any glTF file whose lights are shown,
    /// and 1 if there is none. That leaves the ambient light as it is, so that it still fills the shadows.
    pub fn set_exposure(&mut self, exposure: impl Into<Option<f32>>) -> Result<(), SceneError> {
        let exposure = exposure.into();
        if let Some(exposure) = exposure {
            require_non_negative("exposure", exposure)?;
        }
        self.environment.exposure = exposure;
        Ok(())
    }
}

impl Scene {
    #[cfg(feature = "gltf")]
    pub(crate) fn set_light_exposure(&mut self, node: crate::NodeId, exposure: f32) -> Result<(), SceneError> {
        let slot = self.slot(node)?;
        self.content.kinds.lights.exposures.insert(slot, exposure);
        Ok(())
    }

    /// As of the last update: the directional lights in depth-first order, then the others.
    pub(crate) fn iter_attached_lights(&self) -> impl Iterator<Item = AttachedLight<'_>> {
        self.content.kinds.iter_attached_lights(self.tree.slots())
    }
}
