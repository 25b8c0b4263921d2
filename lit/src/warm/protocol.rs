//! What rlit and a warm process say to each other. Both sides compile this file.
//!
//! The socket keeps message boundaries. The warm process first sends [`GREETING`] and the
//! NUL-terminated paths of its libraries, or [`REFUSAL`] and a reason. After that it only receives.
//!
//! Each request asks for one fork. It has a [`Header`], then the arguments and the environment,
//! each NUL-terminated, and it carries [`DESCRIPTORS`]. The fork sends its process ID on the reply
//! socket, and calls `main` only if that succeeds. So a command that gave no reply has not run.

pub const GREETING: &[u8] = b"rlit warm server\0";
pub const REFUSAL: &[u8] = b"rlit warm refusal\0";

/// The longest message in either direction.
pub const MESSAGE_LIMIT: usize = 128 << 10;

/// The number of arguments after the program's name.
pub type Header = u32;

/// Standard input, output and error, the working directory, the reply socket, and the file for the
/// flags of the probes. A tool without probes ignores the last.
pub const DESCRIPTORS: usize = 6;

/// The most environment variables that a fork can have.
pub const MOST_VARIABLES: usize = 1024;
