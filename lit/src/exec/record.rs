//! What one attempt at a test did.

use crate::script::RunLine;
use crate::shell::Trace;

pub enum Record {
    /// For each line, in order.
    Internal(Vec<Option<Trace>>),
    External(Trace),
}

impl Record {
    /// The trace of the first line that failed.
    pub fn failure(&self) -> Option<&Trace> {
        match self {
            Self::Internal(traces) => traces.iter().flatten().find(|trace| trace.has_failed()),
            Self::External(trace) => Some(trace).filter(|trace| trace.has_failed()),
        }
    }

    /// A warning for each command of `lines` that leaked a process.
    pub fn leaks(&self, lines: &[RunLine]) -> Vec<String> {
        let mut culprits = Vec::new();
        match self {
            Self::External(trace) => {
                culprits.extend(trace.leaks.first().map(|_| "the script".to_owned()))
            }
            Self::Internal(traces) => {
                for (line, trace) in lines.iter().zip(traces) {
                    let commands = trace.iter().flat_map(|trace| &trace.leaks);
                    culprits.extend(commands.map(|name| format!("{}: `{name}`", line.label())));
                }
            }
        }
        let warning = |who| who + " left a process behind that held its output open; it was killed";
        culprits.into_iter().map(warning).collect()
    }

    /// Each line's trace. The external shell leaves none.
    pub fn into_traces(self) -> Vec<Option<Trace>> {
        match self {
            Self::Internal(traces) => traces,
            Self::External(_) => Vec::new(),
        }
    }
}
