//! Handles the signals that ask a run to end.
//!
//! While tests run, a signal is only noted, so that the run can stop and write its reports. At any
//! other time it ends the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::{flag, iterator, low_level};

use crate::{Host, guard};

/// How long after the first signal another one is fatal, whatever is left to do.
const GRACE: Duration = Duration::from_secs(2);

/// The process's signal handlers, to be installed once. `Signals::default()` installs nothing and
/// never reports a signal.
#[derive(Debug, Default)]
pub struct Signals {
    received: Arc<AtomicUsize>,
    /// While set, a signal ends the process as soon as the [`guard`] has cleaned up.
    fatal: Arc<AtomicBool>,
}

/// While this lives, signals are noted and not fatal.
pub struct Caught<'a> {
    signals: &'a Signals,
    was_fatal: bool,
}

impl Signals {
    pub fn install(host: &Host) -> io::Result<Self> {
        let signals = Self::default();
        signals.fatal.store(true, Ordering::SeqCst);
        let hangup = (!ignores_hangup(host)).then_some(SIGHUP);
        let numbers = Vec::from_iter([SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hangup));
        for &signal in &numbers {
            flag::register_usize(signal, signals.received.clone(), signal as usize)?;
        }
        let (mut arrivals, fatal) = (iterator::Signals::new(numbers)?, signals.fatal.clone());
        let die_if_fatal = move || {
            let mut first = None;
            for signal in arrivals.forever() {
                let waited = first.get_or_insert_with(Instant::now).elapsed();
                if fatal.load(Ordering::SeqCst) || waited >= GRACE {
                    guard::clean_up_and(|| _ = low_level::emulate_default_handler(signal));
                }
            }
        };
        let cannot_start = |cause| io::Error::other(format!("cannot start a thread: {cause}"));
        thread::Builder::new()
            .spawn(die_if_fatal)
            .map_err(cannot_start)?;
        Ok(signals)
    }

    /// The last signal that was caught.
    pub fn received(&self) -> Option<i32> {
        let signal = self.received.load(Ordering::SeqCst);
        (signal != 0).then_some(signal as i32)
    }

    pub fn catch(&self) -> Caught<'_> {
        Caught {
            signals: self,
            was_fatal: self.fatal.swap(false, Ordering::SeqCst),
        }
    }
}

impl Drop for Caught<'_> {
    fn drop(&mut self) {
        // After a signal the caller is about to exit, with a status of its own.
        if self.signals.received().is_none() {
            (self.signals.fatal).store(self.was_fatal, Ordering::SeqCst);
        }
    }
}

/// Whether this process was started with SIGHUP ignored, as by `nohup`. That choice must stand.
fn ignores_hangup(host: &Host) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask >> (SIGHUP - 1) & 1 == 1,
        // `nohup` also takes the terminal away.
        None => !host.terminal,
    }
}
