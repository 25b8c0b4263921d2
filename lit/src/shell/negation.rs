//! The effect of `not`, `not --crash` and `!` on an exit status.

use rustix::process::Signal;

use super::Wrapper;

/// The negations in front of a command, outermost first.
#[derive(Clone, Debug)]
pub struct Negations(Vec<Negation>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Negation {
    Not,
    NotCrash,
    Bang,
}

impl Negations {
    pub fn new(wrappers: &[Wrapper]) -> Self {
        let negations = wrappers.iter().filter_map(|wrapper| match wrapper {
            Wrapper::Env(_) => None,
            Wrapper::Not { crash: false } => Some(Negation::Not),
            Wrapper::Not { crash: true } => Some(Negation::NotCrash),
            Wrapper::Bang => Some(Negation::Bang),
        });
        Self(negations.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn expects_crash(&self) -> bool {
        self.0.contains(&Negation::NotCrash)
    }

    pub fn apply(&self, status: i32) -> i32 {
        // In lit, a crash fails a lone `not`, but is an ordinary failure to a longer chain that
        // has no `--crash`.
        let minds_crashes = self.0.len() == 1 || self.expects_crash();
        self.0.iter().rev().fold(status, |status, negation| {
            let succeeds = match negation {
                Negation::NotCrash => status < 0,
                Negation::Not if minds_crashes => status > 0,
                Negation::Not | Negation::Bang => status != 0,
            };
            i32::from(!succeeds)
        })
    }
}

/// What LLVM's `not --crash` adds to standard error, where the test's checks see it.
pub fn crash_message(signal: i32) -> String {
    const NAMES: [(Signal, &str); 8] = [
        (Signal::ABORT, "Aborted"),
        (Signal::BUS, "Bus error"),
        (Signal::FPE, "Floating point exception"),
        (Signal::ILL, "Illegal instruction"),
        (Signal::KILL, "Killed"),
        (Signal::SEGV, "Segmentation fault"),
        (Signal::TERM, "Terminated"),
        (Signal::TRAP, "Trace/breakpoint trap"),
    ];
    match NAMES.iter().find(|(known, _)| known.as_raw() == signal) {
        Some((_, name)) => format!("error: {name}\n"),
        None => format!("error: Signal {signal}\n"),
    }
}
