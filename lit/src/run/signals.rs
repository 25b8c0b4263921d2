//! Catches the signals that ask a run to end, for as long as there is something to clean up.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::flag;

use crate::Host;

/// Installed once for a process. `Signals::default()` installs nothing and never reports a signal.
#[derive(Debug, Default)]
pub struct Signals {
    received: Arc<AtomicUsize>,
    /// While set, a signal ends the process as it would have without us.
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
        signals.give_up();
        // `nohup` takes the terminal away, and its choice to ignore SIGHUP must stand.
        let hangup = host.terminal.then_some(SIGHUP);
        for signal in [SIGINT, SIGTERM, SIGQUIT].into_iter().chain(hangup) {
            flag::register_conditional_default(signal, signals.fatal.clone())?;
            flag::register_usize(signal, signals.received.clone(), signal as usize)?;
        }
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

    /// Lets the next signal end the process, for when cleaning up takes too long.
    pub(super) fn give_up(&self) {
        self.fatal.store(true, Ordering::SeqCst);
    }
}

impl Drop for Caught<'_> {
    fn drop(&mut self) {
        (self.signals.fatal).store(self.was_fatal, Ordering::SeqCst);
    }
}
