//! Reads cameras.

use glam::Vec3;

use super::error::{Result, Within, invalid};
use super::schema::{self, Document};
use crate::node::Camera;

/// Cameras that no node uses are saved as they came, so those are checked too.
pub(super) fn check_all(document: &Document) -> Result<()> {
    document.cameras.iter().enumerate().try_for_each(|(index, json)| read(json).map(drop).within("camera", index))
}

pub(super) fn read(json: &schema::Camera) -> Result<Camera> {
    let (numbers, camera) = match (json.kind.as_str(), &json.perspective, &json.orthographic) {
        ("perspective" | "", Some(it), _) => {
            ([it.yfov, it.znear, 0.0], Camera::perspective(it.yfov).clip(it.znear, it.zfar.unwrap_or(f32::INFINITY)))
        }
        ("orthographic" | "", _, Some(it)) => {
            ([it.ymag, it.znear, it.zfar], Camera::orthographic(2.0 * it.ymag.abs()).clip(it.znear, it.zfar))
        }
        (kind, ..) => return Err(invalid(format_args!("it has no projection of the type {kind:?}"))),
    };
    Vec3::from(numbers).is_finite().then_some(camera).ok_or_else(|| invalid("its projection is not finite"))
}
