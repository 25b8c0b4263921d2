//! The digest, `--update-tests`, `--prefix`, `--watch`, `--lint` and `--gate`, as users run them.

mod affected;
mod backend;
mod base;
mod browser;
mod daily;
mod docs;
#[path = "../rlit/fixture.rs"]
#[expect(dead_code, reason = "the runner's tests use the rest")]
mod fixture;
mod gate;
mod git;
mod losses;
mod page;
mod property;
mod reports;
mod review;
mod slips;
mod watch;
mod wrong_code;
