//! Shares a list of tasks between the calling thread and rayon's pool.
//!
//! `par_iter` puts the caller to sleep until the pool has woken, which costs as much as several
//! thousand rows of work. Here the caller starts at once, and the pool joins in if it gets there in
//! time. So a pool that is asleep, or busy with the user's own work, never delays a frame.

mod counting_sort;
mod queue;
mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use counting_sort::{scatter_by_key, sum_counts};
use queue::TaskQueue;

/// Work below this many rows of a dense sweep is done before a sleeping thread could help.
const MIN_PARALLEL_ROWS: usize = 4096;

/// A task is worth claiming from the queue, yet short enough that threads finish together.
const ROWS_PER_TASK: usize = 1024;

/// On a few threads, more tasks than this would only break up the memory streams.
const BASE_TASK_LIMIT: usize = 96;

/// On many threads the limit is this many for each, so that one that starts late leaves tasks to steal.
const TASKS_PER_THREAD: usize = 8;

/// The number of tasks to cut a job into, given its cost in rows of a dense sweep.
#[inline]
pub(crate) fn task_count(cost_in_rows: usize) -> usize {
    if cost_in_rows < MIN_PARALLEL_ROWS {
        return 1;
    }
    match rayon::current_num_threads() {
        1 => 1,
        thread_count => (cost_in_rows / ROWS_PER_TASK).min(BASE_TASK_LIMIT.max(TASKS_PER_THREAD * thread_count)),
    }
}

/// The task count for a job of this cost, and the length of the chunks that cut `item_count` items into that many
/// tasks.
#[inline]
pub(crate) fn plan_chunks(cost_in_rows: usize, item_count: usize) -> (usize, usize) {
    let count = task_count(cost_in_rows);
    (count, item_count.div_ceil(count).max(1))
}

/// Runs `work` on each of about `count` tasks, in any order and on any thread.
pub(crate) fn for_each<T: Send>(count: usize, tasks: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
    let thread_count = if count <= 1 { 1 } else { count.min(rayon::current_num_threads()) };
    if thread_count == 1 {
        return tasks.for_each(work);
    }
    let queue = TaskQueue::new(tasks, thread_count);
    let caller_index = rayon::current_thread_index();
    let panic = Mutex::new(None);
    let run_worker = |spawn_workers: &dyn Fn()| {
        if !queue.has_tasks() {
            return;
        }
        spawn_workers();
        // The caller has range 0. A worker's range follows from its index in the pool, so it is the same in each job.
        let index = rayon::current_thread_index().unwrap_or(0);
        let rank = index - usize::from(caller_index.is_some_and(|caller_index| caller_index < index));
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| queue.drain(1 + rank % (thread_count - 1), &work))) {
            *lock(&panic) = Some(payload);
        }
    };
    workers::run_with_workers(thread_count - 1, &run_worker, || queue.drain(0, &work));
    if let Some(payload) = lock(&panic).take() {
        resume_unwind(payload);
    }
}

/// Cuts `items` into as many chunks as suit a job of this cost, and runs `work` on each with the index of its first
/// item.
pub(crate) fn for_each_chunk<T: Send>(cost_in_rows: usize, items: &mut [T], work: impl Fn(usize, &mut [T]) + Sync) {
    let (count, chunk_len) = plan_chunks(cost_in_rows, items.len());
    for_each(count, items.chunks_mut(chunk_len).enumerate(), |(index, chunk)| work(index * chunk_len, chunk));
}

/// Runs both, at the same time if together they cost enough rows of a dense sweep.
pub(crate) fn join(cost_in_rows: usize, mut a: impl FnMut() + Send, mut b: impl FnMut() + Send) {
    let tasks: [&mut (dyn FnMut() + Send); 2] = [&mut a, &mut b];
    for_each(task_count(cost_in_rows).min(2), tasks.into_iter(), |task| task());
}

/// An unstable sort: it splits about medians until each thread has a chunk, then sorts the chunks.
pub(crate) fn sort_by_key<T: Send, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K + Sync) {
    if items.is_sorted_by_key(&key) {
        return;
    }
    let chunk_count = task_count(items.len() / 2).min(rayon::current_num_threads()).next_power_of_two();
    let (chunk_len, mut count) = (items.len().div_ceil(chunk_count), 1);
    while count < chunk_count {
        let half = chunk_len * chunk_count / (2 * count);
        let long = items.chunks_mut(2 * half).filter(|part| part.len() > half);
        for_each(count, long, |part| _ = part.select_nth_unstable_by_key(half, &key));
        count *= 2;
    }
    for_each(chunk_count, items.chunks_mut(chunk_len), |part| part.sort_unstable_by_key(&key));
}

/// A lock whose data a panic cannot leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `test` with the thread count, in pools of one thread, of an even and an odd count, and of many.
#[cfg(test)]
pub(crate) fn run_on_each_pool<T: Send>(test: impl Fn(usize) -> T + Sync) -> [T; 4] {
    [1, 2, 3, 16]
        .map(|count| rayon::ThreadPoolBuilder::new().num_threads(count).build().unwrap().install(|| test(count)))
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn create_two_thread_pool() -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap()
    }

    #[test]
    fn sorting_matches_the_standard_library_on_any_number_of_threads() {
        let mut random = fastrand::Rng::with_seed(1);
        for (threads, len) in [(1, 9000), (2, 0), (2, 5), (2, 8193), (3, 20_001), (16, 8200), (16, 70_001)] {
            let mut items = Vec::from_fn(len, |_| random.u16(..5000));
            let mut expected = items.clone();
            expected.sort_unstable();
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| sort_by_key(&mut items, |&item| item));
            assert_eq!(items, expected, "{len} items on {threads} threads");
        }
    }

    #[test]
    fn each_task_runs_once_whatever_the_estimated_count() {
        run_on_each_pool(|thread_count| {
            for (estimate, count) in [(2, 0), (16, 1), (2, 2), (16, 5), (3, 100), (97, 97), (1000, 1000)] {
                let mut run_counts = vec![0; count];
                for_each(estimate, run_counts.iter_mut(), |run_count| *run_count += 1);
                assert_eq!(run_counts, vec![1; count], "{estimate} tasks estimated, {thread_count} threads");
            }
        });
    }

    #[test]
    fn every_thread_joins_a_job_and_begins_with_the_same_task_each_time() {
        run_on_each_pool(|thread_count| {
            let barrier = Barrier::new(thread_count);
            let list_threads = || {
                let mut threads = vec![None; thread_count];
                for_each(thread_count, threads.iter_mut(), |thread| {
                    *thread = rayon::current_thread_index();
                    barrier.wait();
                });
                threads
            };
            assert_eq!(list_threads(), list_threads());
        });
    }

    #[test]
    fn the_task_limit_grows_with_the_thread_count() {
        assert_eq!(run_on_each_pool(|_| task_count(1 << 30)), [1, 96, 96, 128]);
    }

    #[test]
    fn a_busy_pool_does_not_block_the_caller() {
        let (barrier, sum) = (Barrier::new(2), AtomicUsize::new(0));
        create_two_thread_pool().broadcast(|thread| {
            barrier.wait();
            if thread.index() == 0 {
                for_each(100, 0..100, |task| _ = sum.fetch_add(task, Ordering::Relaxed));
            }
            barrier.wait();
        });
        assert_eq!(sum.into_inner(), 4950);
    }

    #[test]
    fn a_panic_on_any_thread_propagates_after_all_work_has_stopped() {
        for failing in 0..2 {
            let (both_begun, finished) = (Barrier::new(2), AtomicUsize::new(0));
            let work = |task| {
                both_begun.wait();
                assert_ne!(task, failing);
                std::thread::sleep(std::time::Duration::from_millis(20));
                finished.fetch_add(1, Ordering::Relaxed);
            };
            assert!(
                catch_unwind(AssertUnwindSafe(|| create_two_thread_pool().install(|| for_each(2, 0..2, work))))
                    .is_err()
            );
            assert_eq!(finished.into_inner(), 1);
        }
    }
}
