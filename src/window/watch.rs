//! Notices when files have changed. It polls, which also sees a file that is replaced, or lies on a network share.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

pub(super) const INTERVAL: Duration = Duration::from_millis(250);

type FileStamps = Vec<Option<(Option<SystemTime>, u64)>>;

#[derive(Debug, Default)]
pub(super) struct Watch {
    paths: Vec<PathBuf>,
    reported: FileStamps,
    latest: FileStamps,
    last_poll: Option<Instant>,
}

impl Watch {
    /// True once for each change, when the files have stayed the same for an interval: a writer has finished by then.
    pub fn has_changed(&mut self, paths: &[PathBuf]) -> bool {
        if self.paths == paths && self.last_poll.is_some_and(|poll| poll.elapsed() < INTERVAL) {
            return false;
        }
        let stamps: FileStamps =
            paths.iter().map(|path| path.metadata().ok().map(|it| (it.modified().ok(), it.len()))).collect();
        if self.paths != paths {
            (self.paths, self.reported) = (paths.into(), stamps.clone());
        }
        self.last_poll = Some(Instant::now());
        let is_stable = std::mem::replace(&mut self.latest, stamps) == self.latest;
        is_stable && std::mem::replace(&mut self.reported, self.latest.clone()) != self.latest
    }
}
