//! The compiler as a whole: its command line, what its code computes, and how near it is to llc.

mod agreement;
mod execution;
mod fixture;
mod program;
mod suites;
