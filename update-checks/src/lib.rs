//! Rewrites the CHECK lines of generated tests from a compiler's output, with the same bytes as
//! LLVM's `update_*_test_checks.py` scripts.
//!
//! The core starts no program. [`Test::read`] finds a test's functions, RUN lines and checks. Given
//! what the RUN lines printed, [`Test::compare`] says where the checks differ from that, and
//! [`Test::regenerate`] gives the new text, which [`save`] writes.
//!
//! ```
//! use rlit_update_checks::{Output, Reading, Scope, Test};
//!
//! let text = b"; RUN: opt -S %s | FileCheck %s\ndefine i8 @f(i8 %x) {\n  ret i8 %x\n}\n";
//! let printed = b"define i8 @f(i8 %x) {\n  ret i8 %x\n}\n";
//!
//! let test = Test::read("f.ll".as_ref(), text, Reading::default())?;
//! let update = test.regenerate(&[Output { line: 1, bytes: printed }], Scope::default())?;
//! assert!(String::from_utf8_lossy(&update.text).contains("; CHECK-NEXT:    ret i8 [[X]]"));
//!
//! let test = Test::read("f.ll".as_ref(), &update.text, Reading::default())?;
//! let runs = test.compare(&[Output { line: 2, bytes: printed }])?;
//! assert!(runs[0].functions[0].is_same());
//! # Ok::<(), rlit_update_checks::Error>(())
//! ```

mod allow;
mod block;
pub mod cli;
mod compare;
mod conflicts;
mod diff;
pub mod emulate;
mod error;
mod exact;
mod format;
mod globals;
pub mod inventory;
mod names;
mod output;
mod save;
mod settings;
mod stability;
mod stand_in;
mod test;
mod text;
mod tools;
mod update;

pub use allow::Allowances;
pub use block::{Block, Check};
pub use cli::command;
pub use compare::{Actual, Comparison, GLOBALS, RunComparison};
pub use conflicts::resolve_conflicts;
pub use diff::unified_diff;
pub use error::Error;
pub use format::{Format, Generator};
pub use output::Output;
pub use save::save;
use settings::Settings;
pub use stand_in::StandIn;
pub use test::{Expected, Function, Origin, Reading, Run, Test, can_regenerate};
pub use tools::{Streams, SuiteTools, Tools, Variation};
pub use update::{Scope, Update};

/// Whether `text` is generated in a format that can be compared and regenerated.
pub fn is_generated(text: &[u8]) -> bool {
    matches!(Origin::of(text), Origin::Generated(_))
}
