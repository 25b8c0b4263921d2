//! Finds the directives of a check file and the pieces of a pattern, without compiling anything.
//!
//! Matching, the updater and the lint all read check files through this module. Every span is a
//! byte range in the text that the caller passed.

mod directive;
mod piece;
mod prefixes;

pub use directive::{Directive, Directives, Kind, Malformed, Problem, Suffix, is_word_byte};
pub use piece::{Piece, PieceError, Pieces, pieces};
pub use prefixes::{PrefixError, Prefixes};

pub(crate) use directive::trim_blanks;
