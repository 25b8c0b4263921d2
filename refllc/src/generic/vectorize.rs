//! Joins loads of neighbouring memory into one wide load, as LLVM's vectoriser does on the IR.
//!
//! In LLVM: `LoadStoreVectorizer`.

use super::{Access, Function, Op, Value};

/// The size of the widest load.
const MAX_BYTES: u16 = 64;

/// A load that may be joined with others.
#[derive(Clone, Copy)]
struct Candidate {
    value: Value,
    access: Access,
    base: Value,
    offset: i64,
    /// How many stores that could change its memory precede it.
    stores: usize,
}

impl Candidate {
    /// A key for grouping: only loads with equal keys are joined.
    fn class(&self) -> (usize, usize, u16) {
        (self.base.index(), self.stores, self.access.lane_bits)
    }

    /// The distance in bytes from the start of `first` to the end of this load.
    fn end_from(&self, first: &Candidate) -> i64 {
        self.offset - first.offset + i64::from(self.access.bytes)
    }

    fn is_followed_by(&self, next: &Candidate) -> bool {
        self.class() == next.class()
            && self.offset.checked_add(self.access.bytes.into()) == Some(next.offset)
    }
}

pub fn vectorize(f: &mut Function) {
    let mut candidates = candidates(f);
    if candidates.len() < 2 {
        return;
    }
    candidates.sort_by_key(|load| (load.class(), load.offset));
    let mut groups = vec![None; f.value_count()];
    for mut run in candidates.chunk_by(Candidate::is_followed_by) {
        while let Some(first) = run.first() {
            let fits = |load: &&Candidate| load.end_from(first) <= MAX_BYTES.into();
            let group;
            (group, run) = run.split_at(run.iter().take_while(fits).count().max(1));
            for load in group.iter().filter(|_| group.len() > 1) {
                groups[load.value.index()] = Some(group);
            }
        }
    }
    f.rewrite(|f, value| {
        let group = (*groups.get(value.index())?)?;
        let first = &group[0];
        let access = first
            .access
            .part(0, group[group.len() - 1].end_from(first) as u16);
        let (base, _) = f.base_and_offset(f.operand(value, 0));
        let address = f.offset_address(base, first.offset);
        let whole = f.push(Op::Load(access), access.bits(), &[address]);
        let mut own = None;
        for load in group {
            let start = 8 * (load.offset - first.offset) as u32;
            let piece = f.push(Op::Extract(start), load.access.bits(), &[whole]);
            if load.value == value {
                own = Some(piece);
            } else {
                f.replace(load.value, piece);
            }
        }
        own
    });
}

fn candidates(f: &Function) -> Vec<Candidate> {
    let mut stores = 0;
    let mut candidates = Vec::new();
    for &value in f.order() {
        match f[value].op {
            Op::Store(_) => stores += 1,
            Op::Load(access) if access.align >= 4 && f[value].bits.is_multiple_of(32) => {
                let (base, offset) = f.base_and_offset(f.operand(value, 0));
                let stores = if access.invariant { 0 } else { stores };
                candidates.push(Candidate {
                    value,
                    access,
                    base,
                    offset,
                    stores,
                });
            }
            _ => {}
        }
    }
    candidates
}
