//! The most memory that this process has held. `benches/files.rs` includes this too.

/// `None` where there is no `/proc`.
pub fn peak_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_circumfix("VmHWM:", "kB"))?;
    Some(kib.trim().parse::<usize>().ok()? * 1024)
}
