//! The data of an application's own that glTF lets any object carry.

use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::asset::Notes;

/// A node's `extras`, as JSON text: what Blender calls its custom properties.
///
/// Loading attaches it as [data](crate::Scene::data), and saving writes what is attached.
///
/// ```
/// # use phalanx::{Node, Scene, gltf::Extras};
/// # let mut scene = Scene::new();
/// let door = scene.spawn(scene.root(), Node::group())?;
/// scene.set_data(door, r#"{"locked": true}"#.parse::<Extras>()?)?;
/// assert_eq!(scene.data::<Extras>(door)?.json(), r#"{"locked": true}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Extras(Arc<str>);

impl Extras {
    /// The text, just as the file has it.
    pub fn json(&self) -> &str {
        &self.0
    }
}

/// Why text is not JSON.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct ParseExtrasError(serde_json::Error);

impl FromStr for Extras {
    type Err = ParseExtrasError;

    fn from_str(json: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(json).map_err(ParseExtrasError)
    }
}

impl<'de> Deserialize<'de> for Extras {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Box::<RawValue>::deserialize(deserializer)?.get().into()))
    }
}

impl Serialize for Extras {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::from_str::<&RawValue>(&self.0).map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl Notes {
    pub(super) fn read(name: &Option<Arc<str>>, extras: &Option<Extras>) -> Self {
        Self { name: name.clone(), extras: extras.clone().map(|extras| extras.0), ..Self::default() }
    }

    pub(super) fn to_extras(&self) -> Option<Extras> {
        self.extras.clone().map(Extras)
    }
}
