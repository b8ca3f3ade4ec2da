//! Defers termination signals while a file is being written, so that no temporary or partial file stays behind.

use std::ffi::c_int;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use signal_hook::consts::signal;
use signal_hook::{flag, low_level};

#[cfg(unix)]
const SIGNALS: [c_int; 4] = [signal::SIGHUP, signal::SIGINT, signal::SIGQUIT, signal::SIGTERM];
#[cfg(not(unix))]
const SIGNALS: [c_int; 2] = [signal::SIGINT, signal::SIGTERM];

/// Whether a signal ends the process at once.
static IS_FATAL: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

/// The signal that has been deferred, or 0.
static DEFERRED_SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// A signal that the parent process has set to be ignored, as `nohup` does, stays ignored.
pub fn install_handlers() -> std::io::Result<()> {
    for signal in SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)) {
        flag::register_conditional_default(signal, Arc::clone(&IS_FATAL))?;
        flag::register_usize(signal, Arc::clone(&DEFERRED_SIGNAL), signal as usize)?;
        // A terminal that closes sends SIGHUP twice, from the kernel and from the shell.
        #[cfg(unix)]
        if signal == signal::SIGHUP {
            continue;
        }
        // A second signal does not wait.
        flag::register(signal, Arc::clone(&IS_FATAL))?;
    }
    Ok(())
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "signal-hook cannot read a signal's disposition")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only writes to `current`.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}

/// Runs `write`, which writes `path`, and only then lets a signal that came meanwhile end the process.
///
/// Nothing is deferred for a FIFO or a device, where a write can block indefinitely.
pub fn defer_signals<T>(path: &Path, write: impl FnOnce() -> T) -> T {
    let can_block = path.metadata().is_ok_and(|metadata| !metadata.is_file());
    IS_FATAL.store(can_block, SeqCst);
    let result = write();
    IS_FATAL.store(true, SeqCst);
    if check_deferred().is_err() {
        _ = low_level::emulate_default_handler(DEFERRED_SIGNAL.load(SeqCst) as c_int);
    }
    result
}

/// Fails once a signal has been deferred, so that a long write can stop early.
pub fn check_deferred() -> Result<()> {
    ensure!(DEFERRED_SIGNAL.load(SeqCst) == 0, "interrupted");
    Ok(())
}
