//! The library on canned compiler output: no program runs.

mod assembly;
mod clang;
mod comparison;
mod conversion;
mod fixture;
mod formats;
mod ir_names;
mod keeping;
mod llvm_main;
mod mc;
mod mca;
mod mlir;
mod prefixes;
mod properties;
mod two_tools;
