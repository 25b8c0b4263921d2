//! Tells which blocks of a text might hold a needle.
//!
//! Every four consecutive bytes, a *gram*, hash to a row with one bit for each block. A needle can
//! only be where the rows of its grams all have a bit. The table takes half the size of the text,
//! and one AND rules out 64 blocks. Unlike an automaton over the patterns, it also serves needles
//! that aren't known until a variable has been captured.

use std::ops::Range;

const GRAM: usize = 4;
const BLOCK: usize = 1024;
const ROWS: usize = 4096;

/// The text that one word of a row covers.
const STRIPE: usize = BLOCK * u64::BITS as usize;

/// How many of a needle's rarest grams are consulted.
const PROBES: usize = 6;

pub(super) struct Index {
    /// The rows one after another. Each ends in a spare word of zeros.
    words: Vec<u64>,
    row_len: usize,
    /// The number of bits in each row.
    frequency: Vec<u32>,
}

fn row_of(gram: &[u8; GRAM]) -> usize {
    (u32::from_le_bytes(*gram).wrapping_mul(0x9e37_79b1) >> (u32::BITS - ROWS.ilog2())) as usize
}

impl Index {
    pub fn helps(needle: &[u8], starts: &Range<usize>) -> bool {
        needle.len() >= GRAM && starts.len() > 4 * BLOCK
    }

    pub fn new(text: &[u8]) -> Self {
        let row_len = text.len().div_ceil(STRIPE) + 1;
        let mut words = vec![0; ROWS * row_len];
        let mut frequency = vec![0; ROWS];
        // One stripe's words are gathered here first, where they stay in the cache.
        let mut column = vec![0_u64; ROWS];
        for (stripe, start) in (0..text.len()).step_by(STRIPE).enumerate() {
            let blocks = (start..text.len().min(start + STRIPE)).step_by(BLOCK);
            for (bit, block) in blocks.enumerate() {
                let grams = text[block..].array_windows().take(BLOCK);
                grams.for_each(|gram| column[row_of(gram)] |= 1 << bit);
            }
            for (row, word) in column.iter_mut().enumerate() {
                frequency[row] += word.count_ones();
                words[row * row_len + stripe] = std::mem::take(word);
            }
        }
        Self {
            words,
            row_len,
            frequency,
        }
    }

    /// The parts of `starts` at which `needle` might start, in order.
    pub fn candidates(
        &self,
        needle: &[u8],
        starts: Range<usize>,
    ) -> impl DoubleEndedIterator<Item = Range<usize>> {
        let rows = self.rarest_rows(needle);
        let stripes = starts.start / STRIPE..starts.end.div_ceil(STRIPE);
        let masks = stripes.map(move |stripe| (stripe, self.blocks_with(&rows, stripe)));
        let blocks = masks
            .filter(|&(_, mask)| mask != 0)
            .flat_map(|(stripe, mask)| {
                let bits = mask.trailing_zeros()..=mask.ilog2();
                let set = bits.filter(move |bit| mask >> bit & 1 == 1);
                set.map(move |bit| stripe * STRIPE + bit as usize * BLOCK)
            });
        let clipped = blocks.map(move |at| at.max(starts.start)..starts.end.min(at + BLOCK));
        clipped.filter(|part| !part.is_empty())
    }

    fn rarest_rows(&self, needle: &[u8]) -> Vec<usize> {
        let mut rows: Vec<_> = needle.array_windows().take(BLOCK).map(row_of).collect();
        if rows.len() > PROBES {
            rows.select_nth_unstable_by_key(PROBES, |&row| self.frequency[row]);
            rows.truncate(PROBES);
        }
        rows
    }

    /// The blocks of `stripe` in which a needle with these rows can start.
    fn blocks_with(&self, rows: &[usize], stripe: usize) -> u64 {
        rows.iter().fold(!0, |mask, row| {
            let at = row * self.row_len + stripe;
            let (word, next) = (self.words[at], self.words[at + 1]);
            // A gram lies in the block where the needle starts, or in the next.
            mask & (word | word >> 1 | next << 63)
        })
    }
}
