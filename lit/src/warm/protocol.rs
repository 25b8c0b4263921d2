//! What rlit and a warm process say to each other. Both sides compile this file.
//!
//! The socket keeps message boundaries. The warm process first sends [`GREETING`] and the
//! NUL-terminated paths of its libraries. Then it answers each request with one `i32`.

pub const GREETING: &[u8] = b"rlit warm server\0";

/// The longest message in either direction.
pub const MESSAGE_LIMIT: usize = 128 << 10;

/// A request starts with its kind and one operand.
pub type Header = [i32; 2];

/// Run `main` in a fork that leads a new process group. The operand is the number of arguments. The
/// arguments and then the environment follow, each NUL-terminated. The answer is the fork's process
/// ID, or -1.
pub const FORK: i32 = 1;

/// A fork request carries standard input, output and error, then the working directory.
pub const DESCRIPTORS: usize = 4;

/// Reap the fork that the operand names. The answer is its wait status, or -1.
pub const REAP: i32 = 2;

/// The most environment variables that a fork can have.
pub const MOST_VARIABLES: usize = 1024;
