//! Sums of products of small fields become dot products.
//!
//! A tree of additions is flattened into its terms, so neither order nor grouping matters. Products
//! that pair off all the fields of two words need nothing more. Bytes in any other arrangement are
//! first gathered with `v_perm_b32`.

use super::field::Field;
use crate::generic::Extension::{self, Sign, Zero};
use crate::generic::{Function, Op, Value};
use crate::target::{Feature, Opcode, Subtarget};

/// The width of a field, its extension, and the instruction where the subtarget has the feature.
#[rustfmt::skip]
const INSTRUCTIONS: &[(u32, Extension, Feature, Opcode)] = &[
    (16, Zero, Feature::Dot2,          Opcode::VDot2U32U16),
    (16, Sign, Feature::Dot2,          Opcode::VDot2I32I16),
    (8,  Zero, Feature::DotUnsigned,   Opcode::VDot4U32U8),
    (8,  Sign, Feature::DotAccumulate, Opcode::VDot4cI32I8),
    (8,  Sign, Feature::DotSigned,     Opcode::VDot4I32I8),
    (8,  Sign, Feature::DotMixed,      Opcode::VDot4I32Iu8),
    (4,  Zero, Feature::DotUnsigned,   Opcode::VDot8U32U4),
    (4,  Sign, Feature::DotSigned,     Opcode::VDot8I32I4),
    (4,  Sign, Feature::DotMixed,      Opcode::VDot8I32Iu4),
];

/// The selector of `v_perm_b32` for a byte of zeros.
const ZERO_BYTE: u64 = 0x0c;

#[derive(Clone, Copy)]
struct Product {
    term: Value,
    factors: [Field; 2],
    opcode: Opcode,
}

/// Rewrites the sum whose last addition is `root`.
pub fn dot_products(f: &mut Function, root: Value, target: &Subtarget) -> Option<Value> {
    let bits = f[root].bits;
    let mut terms = terms(f, root);
    let mut products: Vec<Product> = terms
        .iter()
        .filter_map(|&term| product(f, term, bits, target))
        .collect();
    let groups = groups(&mut products);
    if groups.is_empty() {
        return None;
    }
    let mut used: Vec<usize> = groups
        .iter()
        .copied()
        .flatten()
        .map(|product| product.term.index())
        .collect();
    used.sort_unstable();
    terms.retain(|term| used.binary_search(&term.index()).is_err());
    let rest = terms
        .into_iter()
        .reduce(|sum, term| f.binary(Op::Add, sum, term));
    let mut sum = match rest {
        Some(rest) => f.resize(Op::AnyExt, rest, 32),
        None => f.constant(32, 0),
    };
    for group in groups {
        let [left, right] = [0, 1].map(|side| gather(f, group, side));
        sum = f.push(Op::Machine(group[0].opcode), 32, &[left, right, sum]);
    }
    Some(f.resize(Op::AnyExt, sum, bits))
}

fn terms(f: &Function, root: Value) -> Vec<Value> {
    let (mut terms, mut pending) = (Vec::new(), vec![root]);
    while let Some(value) = pending.pop() {
        match f
            .as_binary(value, Op::Add)
            .filter(|_| value == root || f.has_one_use(value))
        {
            Some((left, right)) => pending.extend([right, left]),
            None => terms.push(value),
        }
    }
    terms
}

/// `term` as a product of two aligned fields, as far as its lowest `bits` bits tell.
fn product(f: &Function, term: Value, bits: u32, target: &Subtarget) -> Option<Product> {
    let Field {
        source: multiply,
        offset: 0,
        width,
        extension,
    } = Field::of(f, term, bits)?
    else {
        return None;
    };
    let (left, right) = f
        .as_binary(multiply, Op::Mul)
        .filter(|_| f.has_one_use(term))?;
    let mut factors = [Field::of(f, left, width)?, Field::of(f, right, width)?];
    factors.sort_by_key(|factor| (factor.source.index(), factor.offset / 32));
    let [left, right] = factors;
    let is_regular = |factor: Field| {
        (factor.width, factor.extension) == (left.width, left.extension)
            && factor.offset.is_multiple_of(factor.width)
    };
    // A product that is extended afterwards must not have overflowed.
    let is_exact = extension.is_none() || extension == left.extension && width >= 2 * left.width;
    let kind = (left.width, left.extension.unwrap_or(Zero));
    let row = INSTRUCTIONS
        .iter()
        .find(|row| (row.0, row.1) == kind && target.has(row.2))?;
    (is_regular(left) && is_regular(right) && is_exact).then_some(Product {
        term,
        factors,
        opcode: row.3,
    })
}

/// The products that each instruction takes, in the order of their lanes.
fn groups(products: &mut Vec<Product>) -> Vec<&[Product]> {
    let family = |product: &Product| {
        let words = product
            .factors
            .map(|factor| (factor.source.index(), factor.offset / 32));
        (product.opcode as usize, words)
    };
    products.sort_by_key(|product| (family(product), product.factors[0].offset));
    let (mut whole, mut loose) = (Vec::new(), Vec::new());
    for run in products.chunk_by(|a, b| family(a) == family(b)) {
        if is_in_place(run, 0) && is_in_place(run, 1) {
            whole.extend(run);
        } else if run[0].factors[0].width == 8 {
            loose.extend(run);
        }
    }
    let whole_count = whole.len();
    *products = [whole, loose].concat();
    let (whole, loose) = products.split_at(whole_count);
    let gathered = loose
        .chunk_by(|a, b| a.opcode == b.opcode)
        .flat_map(|run| run.chunks(4));
    whole
        .chunk_by(|a, b| family(a) == family(b))
        .chain(gathered.filter(|group| group.len() > 1))
        .collect()
}

/// Whether the factors on one side are all the fields of one word, in order.
fn is_in_place(group: &[Product], side: usize) -> bool {
    let first = group[0].factors[side];
    let mut fields = (0..).zip(group.iter().map(|product| product.factors[side]));
    group.len() as u32 * first.width == 32
        && fields.all(|(lane, field)| {
            field.word() == first.word() && field.offset % 32 == lane * first.width
        })
}

/// The word that holds the factors on one side, with zeros in any lanes that are left over.
fn gather(f: &mut Function, group: &[Product], side: usize) -> Value {
    if is_in_place(group, side) {
        return group[0].factors[side].push_word(f);
    }
    let bytes: Vec<Field> = group.iter().map(|product| product.factors[side]).collect();
    let is_first = |lane: &usize| {
        bytes[..*lane]
            .iter()
            .all(|earlier| earlier.word() != bytes[*lane].word())
    };
    let words: Vec<Field> = (0..bytes.len())
        .filter(is_first)
        .map(|lane| bytes[lane])
        .collect();
    let parts: Vec<Value> = words
        .chunks(2)
        .map(|pair| permute(f, pair, &bytes))
        .collect();
    parts
        .into_iter()
        .reduce(|a, b| f.binary(Op::Or, a, b))
        .expect("a group has products")
}

/// Moves to their lanes those of `bytes` that lie in one or two `words`.
fn permute(f: &mut Function, words: &[Field], bytes: &[Field]) -> Value {
    let selector = |lane: usize| {
        let byte = bytes.get(lane)?;
        let word = words.iter().position(|word| word.word() == byte.word())?;
        Some(4 * word as u64 + u64::from(byte.offset % 32 / 8))
    };
    let selectors = (0..4).map(|lane| selector(lane).unwrap_or(ZERO_BYTE) << (8 * lane));
    let selectors = f.constant(32, selectors.sum());
    let low = words[0].push_word(f);
    let high = words.get(1).map_or(low, |word| word.push_word(f));
    f.push(Op::Machine(Opcode::VPermB32), 32, &[high, low, selectors])
}
