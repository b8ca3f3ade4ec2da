//! What a canvas can show: an image, or the live contents of a render target.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::Image;

/// An [`Image`], or whatever a [`Target`](crate::Target::picture) holds at the time. Clones share it.
#[derive(Clone)]
#[doc(alias("Texture2d", "RenderTexture"))]
pub struct Picture(pub(crate) Pixels);

#[derive(Clone)]
pub(crate) enum Pixels {
    Image(Arc<Image>),
    /// Its size, and what only a renderer understands.
    Live([u32; 2], Arc<dyn Any + Send + Sync>),
}

impl Picture {
    /// Width and height in pixels.
    #[inline]
    pub fn size(&self) -> [u32; 2] {
        match &self.0 {
            Pixels::Image(image) => image.size(),
            Pixels::Live(size, _) => *size,
        }
    }

    /// The image, or `None` for the contents of a render target.
    pub fn image(&self) -> Option<&Arc<Image>> {
        if let Pixels::Image(image) = &self.0 { Some(image) } else { None }
    }

    /// The same for clones, and for nothing else while one of them lives.
    #[inline]
    pub(crate) fn address(&self) -> usize {
        match &self.0 {
            Pixels::Image(image) => Arc::as_ptr(image).addr(),
            Pixels::Live(_, texture) => Arc::as_ptr(texture).addr(),
        }
    }
}

impl From<Arc<Image>> for Picture {
    fn from(image: Arc<Image>) -> Self {
        Self(Pixels::Image(image))
    }
}

impl From<Image> for Picture {
    fn from(image: Image) -> Self {
        Arc::new(image).into()
    }
}

impl From<&Picture> for Picture {
    fn from(picture: &Picture) -> Self {
        picture.clone()
    }
}

/// Clones are equal.
impl PartialEq for Picture {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Picture({}x{})", self.size()[0], self.size()[1])
    }
}
