//! Runs single tests through the executor, with real processes and files.

mod builtins;
mod faults;
mod fixture;
mod logs;
mod pipelines;
mod side_by_side;
mod tools;
mod verdicts;
#[cfg(warm_tools)]
mod warm;
