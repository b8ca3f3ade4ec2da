//! Counts the memory that a load takes, so that a file which asks for too much is refused before it gets any.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::MAX_BYTES;
use super::error::{ErrorKind, Result};
use crate::io::image_file::allowance;
use crate::parallel::lock;

#[derive(Default)]
pub(super) struct Budget(Mutex<Account>);

#[derive(Default)]
struct Account {
    files: BTreeSet<PathBuf>,
    supplied: u64,
    spent: u64,
}

impl Budget {
    /// Raises the limit for a file of this size, once however often it is named. `path` is `None` for a stream.
    pub fn supply(&self, path: Option<&Path>, bytes: u64) {
        let mut account = lock(&self.0);
        let is_new = match path {
            Some(path) => account.files.insert(path.into()),
            None => true,
        };
        if is_new {
            account.supplied = account.supplied.saturating_add(bytes);
        }
    }

    /// The files that have been read.
    pub fn list_files(&self) -> Vec<PathBuf> {
        lock(&self.0).files.iter().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect()
    }

    /// Counts `count` things of `size` bytes. Call it before allocating them.
    pub fn spend(&self, count: usize, size: usize) -> Result<()> {
        let mut account = lock(&self.0);
        let bytes = (count as u64).saturating_mul(size as u64);
        account.check_limit(bytes)?;
        account.spent += bytes;
        Ok(())
    }

    /// Checks that the temporary memory of each job, in bytes, fits within the limit.
    pub fn check_scratch(&self, jobs: impl IntoIterator<Item = u64>) -> Result<()> {
        // Jobs run in parallel, but the limit must not depend on the number of cores.
        lock(&self.0).check_limit(jobs.into_iter().max().unwrap_or(0))
    }
}

impl Account {
    fn check_limit(&self, more: u64) -> Result<()> {
        let limit = allowance(self.supplied).min(MAX_BYTES);
        if self.spent.saturating_add(more) <= limit {
            return Ok(());
        }
        Err(ErrorKind::TooLarge.because(match limit {
            MAX_BYTES => format!("loading it would pass the limit of {} GiB", limit >> 30),
            _ => format!("loading it would pass the limit of {} MiB for files of {} bytes", limit >> 20, self.supplied),
        }))
    }
}
