//! Process-wide serial numbers, which tell apart handles and cache entries of different scenes.

use std::sync::atomic::{AtomicU64, Ordering};

/// Never returns 0, or the same number twice.
pub(crate) fn create_serial() -> u64 {
    static NEXT_SERIAL: AtomicU64 = AtomicU64::new(1);
    NEXT_SERIAL.fetch_add(1, Ordering::Relaxed)
}
