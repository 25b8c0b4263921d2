//! The runner as a whole: configs, selection, output, reports, faults and build systems.

mod affected;
mod bazel;
mod builds;
mod cmake;
mod faults;
mod fixture;
mod output;
mod python;
mod reports;
mod selection;
mod speedups;
mod toml;
mod tools;
