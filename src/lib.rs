//! The wiring that needs several crates.

pub mod help;

use std::path::PathBuf;

use clap::Parser;

/// Runs lit test suites, and shows what a change to a compiler did to them
#[derive(Parser)]
#[command(name = "rlit", version)]
#[command(mut_arg("paths", |paths| paths.required_unless_present("install_help")))]
pub struct Rlit {
    #[command(flatten)]
    pub options: rlit_gate::Options,
    /// Write man pages and shell completions for all four programs under a folder such as ~/.local/share
    #[arg(long, value_name = "FOLDER", help_heading = "Installation")]
    pub install_help: Option<PathBuf>,
}
