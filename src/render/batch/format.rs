//! Which images a batch has.

use crate::render::Format;
use crate::render::format::Outputs;

/// The size and the kinds of the images that each camera of a batch gives.
///
/// By default those are colour, depths and ids, each with one sample at the centre of each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct BatchFormat {
    pub(super) size: [u32; 2],
    has_color: bool,
    has_survey: bool,
    has_normals: bool,
    samples: u32,
}

impl BatchFormat {
    /// Images of `[width, height]` pixels.
    pub fn new(size: [u32; 2]) -> Self {
        Self { size, has_color: true, has_survey: true, has_normals: false, samples: 1 }
    }

    /// Leaves out colour, and with it all shading.
    pub fn without_color(self) -> Self {
        Self { has_color: false, has_survey: true, ..self }
    }

    /// Leaves out all but colour.
    pub fn only_color(self) -> Self {
        Self { has_color: true, has_survey: false, has_normals: false, ..self }
    }

    /// Adds normals, beside depths and ids.
    pub fn with_normals(self) -> Self {
        Self { has_survey: true, has_normals: true, ..self }
    }

    /// Sets the samples for each pixel of colour: 1, or 4 for MSAA. The other images then take a pass of their own.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// The format of a pass that writes all of its images, with one sample.
    pub(super) fn to_combined(self) -> Format {
        let Self { has_color, has_survey, has_normals, .. } = self;
        Format::default().samples(1).with_outputs(Outputs { has_color, has_survey, has_normals })
    }

    /// The format of a pass that writes only its colour, if it has any.
    pub(super) fn to_color(self) -> Option<Format> {
        self.has_color.then(|| Format::default().samples(self.samples))
    }

    /// The format of each pass. `can_share_pass` says whether the scene allows one for all images.
    pub(super) fn list_passes(self, can_share_pass: bool) -> Vec<Format> {
        if can_share_pass && self.samples == 1 {
            return vec![self.to_combined()];
        }
        self.to_color().into_iter().chain(self.has_survey.then(|| self.without_color().to_combined())).collect()
    }
}

impl From<[u32; 2]> for BatchFormat {
    fn from(size: [u32; 2]) -> Self {
        Self::new(size)
    }
}
