//! How renderers learn what changed without writing to the scene.

/// The number of an update that changed something. The default comes before the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(u64);

impl Version {
    pub(super) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// For each block of rows, the update that last changed it.
#[derive(Debug, Default)]
pub(crate) struct BlockVersions(Vec<Version>);

impl BlockVersions {
    #[inline]
    pub fn stamp(&mut self, block: usize, version: Version) {
        if block >= self.0.len() {
            self.0.resize(block + 1, Version::default());
        }
        self.0[block] = version;
    }

    #[inline]
    pub fn get(&self, block: usize) -> Version {
        self.0.get(block).copied().unwrap_or_default()
    }
}
