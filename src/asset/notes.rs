//! What a file says of an object that changes no image. It is kept only to be saved again.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
#[cfg_attr(not(feature = "gltf"), expect(dead_code, reason = "only saving reads them"))]
pub(crate) struct Notes {
    pub name: Option<Arc<str>>,
    /// JSON.
    pub extras: Option<Arc<str>>,
    pub origin: Origin,
}

/// A loader's record of where an object came from. Its type is erased, since assets do not depend on file formats.
#[derive(Clone, Default)]
pub(crate) struct Origin(#[cfg_attr(not(feature = "gltf"), expect(dead_code))] Option<Arc<dyn Any + Send + Sync>>);

#[cfg(feature = "gltf")]
impl Origin {
    pub fn new(record: impl Any + Send + Sync) -> Self {
        Self(Some(Arc::new(record)))
    }

    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.as_ref()?.downcast_ref()
    }

    pub fn is<T: Any>(&self) -> bool {
        self.get::<T>().is_some()
    }
}

/// It is no part of an object's value.
impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origin").finish_non_exhaustive()
    }
}

// A record is never changed, so a panic cannot leave it half written.
impl std::panic::UnwindSafe for Origin {}
impl std::panic::RefUnwindSafe for Origin {}
