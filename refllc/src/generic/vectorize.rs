//! Joins loads of neighbouring memory into one wide load, as LLVM's vectoriser does on the IR.

use super::{Access, Function, Op, Value};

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
    /// Only loads that agree in this are joined.
    fn class(&self) -> (usize, usize, u16) {
        (self.base.index(), self.stores, self.access.bytes)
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
    for run in candidates.chunk_by(Candidate::is_followed_by) {
        let most_bytes = if run[0].access.invariant { 64 } else { 16 };
        let chunks = run.chunks((most_bytes / usize::from(run[0].access.bytes)).max(1));
        for group in chunks.filter(|group| group.len() > 1) {
            group
                .iter()
                .for_each(|load| groups[load.value.index()] = Some(group));
        }
    }
    f.rewrite(|f, value| {
        let group = (*groups.get(value.index())?)?;
        let (first, bits) = (group[0], f[value].bits);
        let bytes = first.access.bytes * group.len() as u16;
        let (base, _) = f.base_and_offset(f.operand(value, 0));
        let address = f.offset_address(base, first.offset);
        let access = first.access.part(0, bytes);
        let whole = f.push(Op::Load(access), access.bits(), &[address]);
        let mut own = None;
        for (index, load) in (0..).zip(group) {
            let piece = f.push(Op::Extract(index * bits), bits, &[whole]);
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
            Op::Load(access)
                if access.align >= 4 && matches!(f[value].bits, 32 | 64 | 128 | 256) =>
            {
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
