//! The scale of automatic levels of detail.

/// A bound on the error of a simplified mesh. It doubles from each level to the next, up to the mesh's radius.
///
/// Since the bounds are fixed, a view selects a level before that is built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DetailLevel(u8);

impl DetailLevel {
    /// The mesh as it was given.
    pub const FULL: Self = Self(0);
    /// At the default error, it shows a mesh whose radius is 1 to 2 pixels. Finer levels match the mesh better with its own textures.
    pub const FINEST_PROXY: Self = Self(Self::COARSEST as u8 - 2);
    pub const COUNT: usize = 14;
    const COARSEST: i32 = Self::COUNT as i32 - 1;

    pub fn from_index(index: usize) -> Self {
        debug_assert!(index < Self::COUNT);
        Self(index as u8)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    /// The coarsest level whose error is at most `error` radii. It is full detail for NaN.
    #[inline]
    pub fn from_relative_error(error: f32) -> Self {
        // The exponent of a float is the floor of its logarithm.
        let exponent = (error.max(0.0).to_bits() >> 23) as i32 - 127;
        Self((Self::COARSEST + exponent.min(0)).max(0) as u8)
    }

    /// In radii.
    pub fn get_relative_error(self) -> f32 {
        2_f32.powi(i32::from(self.0) - Self::COARSEST)
    }

    /// The level at which, with an error of half a pixel, there are several of these triangles for each pixel of a mesh.
    pub fn find_finest_useful(triangle_count: usize) -> Self {
        Self::from_relative_error(4.0 / (triangle_count as f32).sqrt()).max(Self(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_never_exceeds_the_error_that_selects_it() {
        for level in (1..DetailLevel::COUNT).map(DetailLevel::from_index) {
            let error = level.get_relative_error();
            assert_eq!(DetailLevel::from_relative_error(error), level);
            assert_eq!(DetailLevel::from_relative_error(error.next_down()).index(), level.index() - 1);
        }
        let extremes =
            [0.0, -1.0, f32::NAN, f32::INFINITY].map(|error| DetailLevel::from_relative_error(error).index());
        assert_eq!(extremes, [0, 0, 0, DetailLevel::COUNT - 1]);
    }
}
