//! The library on canned compiler output: no program runs.

mod comparison;
mod fixture;
mod formats;
mod keeping;
mod prefixes;
mod properties;
