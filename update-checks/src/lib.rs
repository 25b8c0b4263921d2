//! Rewrites the CHECK lines of generated tests from a compiler's output.
