//! Lends a borrowed job to the threads of rayon's pool that start before the caller has finished it.

use std::mem::DropGuard;
use std::sync::{Arc, PoisonError, RwLock};

/// How long the caller polls for the last tasks before it goes to sleep on them.
const MAX_SPINS: usize = 2000;

/// A worker's part of a job. Its argument spawns the workers below it in the tree.
type WorkerFn<'a> = &'a (dyn Fn(&dyn Fn()) + Sync);

/// `None` once the job has ended.
type SharedWorker = Arc<RwLock<Option<WorkerFn<'static>>>>;

/// Runs `run_caller` here, and `run_worker` on up to `worker_count` of the pool's threads if they start meanwhile.
///
/// A rayon scope would do this safely, but it also waits for workers that have not started. That
/// measured up to twice the time of running serially, at 10,000 rows.
pub(super) fn run_with_workers(worker_count: usize, run_worker: WorkerFn<'_>, run_caller: impl FnOnce()) {
    // SAFETY: workers access `run_worker` only through `shared_worker`, and only while they hold its read lock.
    // Its drop guard runs before this function returns or unwinds. That takes the write lock, so
    // it waits for them, and it leaves nothing behind for one that comes later.
    #[expect(unsafe_code, reason = "lends a borrowed closure to the pool")]
    let run_worker = unsafe { std::mem::transmute::<WorkerFn<'_>, WorkerFn<'static>>(run_worker) };
    let shared_worker = DropGuard::new(Arc::new(RwLock::new(Some(run_worker))), |shared_worker| {
        let guard = (0..MAX_SPINS).inspect(|_| std::hint::spin_loop()).find_map(|_| shared_worker.try_write().ok());
        *guard.unwrap_or_else(|| shared_worker.write().unwrap_or_else(PoisonError::into_inner)) = None;
    });
    spawn_workers(&shared_worker, worker_count);
    run_caller();
}

/// Spawns `worker_count` workers as a binary tree, so that no thread pays for more than two wake-ups.
fn spawn_workers(shared_worker: &SharedWorker, worker_count: usize) {
    for subtree_size in [worker_count.div_ceil(2), worker_count / 2].into_iter().filter(|&size| size > 0) {
        let shared_worker = Arc::clone(shared_worker);
        rayon::spawn(move || {
            if let Ok(guard) = shared_worker.try_read()
                && let Some(run_worker) = *guard
            {
                run_worker(&|| spawn_workers(&shared_worker, subtree_size - 1));
            }
        });
    }
}
