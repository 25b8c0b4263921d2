//! The failure digest, the lint and the CI gate of rlit.
