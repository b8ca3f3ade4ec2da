//! The tasks of one job, in a contiguous range for each thread.
//!
//! A thread takes its own range from the front, and then steals from the back of the others. So threads contend only
//! at the end of a job, and from one job to the next the same rows tend to stay in the same core's cache.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use smallvec::SmallVec;

use super::{BASE_TASK_LIMIT, lock};

/// The indices of unclaimed tasks: the start in the low 32 bits, and the end in the high ones.
///
/// It is aligned to two cache lines, because processors prefetch them in pairs.
#[repr(align(128))]
struct TaskRange(AtomicU64);

impl TaskRange {
    fn new(start: usize, end: usize) -> Self {
        Self(AtomicU64::new((end as u64) << 32 | start as u64))
    }

    fn has_tasks(bits: u64) -> bool {
        (bits as u32) < (bits >> 32) as u32
    }

    fn pop_front(&self) -> Option<usize> {
        let bits = self.0.try_update(Relaxed, Relaxed, |bits| Self::has_tasks(bits).then(|| bits + 1)).ok()?;
        Some(bits as u32 as usize)
    }

    fn pop_back(&self) -> Option<usize> {
        let bits = self.0.try_update(Relaxed, Relaxed, |bits| Self::has_tasks(bits).then(|| bits - (1 << 32))).ok()?;
        Some((bits >> 32) as usize - 1)
    }
}

pub(super) struct TaskQueue<T> {
    /// Each is locked once, by the thread that has claimed its index.
    tasks: SmallVec<Mutex<Option<T>>, { BASE_TASK_LIMIT + 1 }>,
    ranges: SmallVec<TaskRange, 8>,
}

impl<T> TaskQueue<T> {
    pub fn new(tasks: impl Iterator<Item = T>, range_count: usize) -> Self {
        let tasks: SmallVec<_, _> = tasks.map(|task| Mutex::new(Some(task))).collect();
        let get_start = |range: usize| (range * tasks.len()).div_ceil(range_count);
        let ranges = (0..range_count).map(|range| TaskRange::new(get_start(range), get_start(range + 1))).collect();
        Self { tasks, ranges }
    }

    pub fn has_tasks(&self) -> bool {
        self.ranges.iter().any(|range| TaskRange::has_tasks(range.0.load(Relaxed)))
    }

    /// Runs `work` on tasks until all are claimed, beginning with those of the range at `own_index`.
    pub fn drain(&self, own_index: usize, work: impl Fn(T)) {
        let (before, rest) = self.ranges.split_at(own_index);
        // No range is ever refilled, so one pass finds every task.
        for (offset, range) in rest.iter().chain(before).enumerate() {
            while let Some(index) = if offset == 0 { range.pop_front() } else { range.pop_back() } {
                let task = lock(&self.tasks[index]).take();
                work(task.expect("a task index is claimed only once"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn drains_its_own_range_from_the_front_and_the_others_from_the_back() {
        let (queue, order) = (TaskQueue::new(0..9, 3), RefCell::new(Vec::new()));
        assert!(queue.has_tasks());
        queue.drain(1, |task| order.borrow_mut().push(task));
        assert_eq!(order.into_inner(), [3, 4, 5, 8, 7, 6, 2, 1, 0]);
        assert!(!queue.has_tasks());
    }
}
