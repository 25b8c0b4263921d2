//! LLVM's FileCheck as a library.
//!
//! [`check`] matches a program's output against CHECK lines, with the verdicts of LLVM's:
//!
//! ```
//! use rlit_filecheck::{Options, check};
//!
//! let checks = b"
//!     CHECK-LABEL: square:
//!     CHECK-NEXT:    mul [[R:r[0-9]+]], r0, r0
//!     CHECK-NEXT:    ret [[R]]
//! ";
//! check(checks, b"square:\n mul r4, r0, r0\n ret r4\n", &Options::default()).unwrap();
//!
//! let error = check(checks, b"square:\n mul r4, r0, r0\n ret r5\n", &Options::default());
//! let failure = &error.unwrap_err().failures[0];
//! assert_eq!(failure.directive, "CHECK-NEXT: ret [[R]]");
//! assert_eq!(failure.label.as_deref(), Some("square:"));
//! assert_eq!((failure.line, failure.intended_line), (Some(4), Some(3)));
//! ```
//!
//! [`run`] is the whole program, [`CommandLine`] reads its options, and [`syntax`] finds
//! directives without matching them.
//!
//! Inside, a check file goes through four stages. `syntax` finds its directives, `compile` parses
//! their patterns, `matcher` walks them along the input with the help of `regex` and `haystack`,
//! and `report` prints the resulting events.

mod api;
mod canonical;
mod cli;
mod compile;
mod haystack;
mod matcher;
mod number;
mod options;
mod regex;
mod release;
mod report;
pub mod syntax;
mod trace;

pub use api::{Error, ErrorKind, Failure, check};
pub use cli::{
    CommandLine, FailedCall, UsageError, command, run, run_for_failure, run_standalone, understands,
};
pub use options::Options;
pub use trace::{Search, trace};
