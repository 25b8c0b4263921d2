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
    let products = terms
        .iter()
        .filter_map(|&term| product(f, term, bits, target));
    let groups = groups(products.collect());
    if groups.is_empty() {
        return None;
    }
    // A term can occur twice, and be taken only once.
    for product in groups.iter().flatten() {
        let position = terms.iter().position(|&term| term == product.term);
        terms.remove(position.expect("each product is a term"));
    }
    let rest = terms
        .into_iter()
        .reduce(|sum, term| f.binary(Op::Add, sum, term));
    let mut sum = match rest {
        Some(rest) => f.resize(Op::AnyExt, rest, 32),
        None => f.constant(32, 0),
    };
    for group in groups {
        let [left, right] = operands(f, &group);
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

/// Matches the lowest `bits` bits of `term` as a product of two aligned fields.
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
    let (left, right) = f.as_binary(multiply, Op::Mul)?;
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

/// Divides the products into groups, one for each dot-product instruction.
fn groups(mut products: Vec<Product>) -> Vec<Vec<Product>> {
    let family = |product: &Product| {
        let words = product
            .factors
            .map(|factor| (factor.source.index(), factor.offset / 32));
        (product.opcode as usize, words)
    };
    products.sort_by_key(|product| (family(product), product.factors[0].offset));
    products.dedup_by_key(|product| product.term);
    let (mut groups, mut bytes) = (Vec::new(), Vec::new());
    for run in products.chunk_by(|a, b| family(a) == family(b)) {
        let width = run[0].factors[0].width;
        if is_in_place(run) && run.len() as u32 * width > 16 {
            groups.push(run.to_vec());
        } else if width == 8 && (run.len() > 1 || run[0].factors[0].extension.is_some()) {
            bytes.extend(run);
        }
    }
    let gathered = bytes
        .chunk_by(|a: &Product, b| a.opcode == b.opcode)
        .flat_map(|run| run.chunks(4))
        .flat_map(|group| group.chunks(if is_scattered(group) { 2 } else { 4 }));
    groups.extend(gathered.filter(|group| group.len() > 1).map(<[_]>::to_vec));
    groups
}

/// Whether four products take two permutes a side. A second dot product then beats joining those.
fn is_scattered(group: &[Product]) -> bool {
    group.len() == 4
        && [0, 1]
            .iter()
            .all(|&side| words(&side_of(group, side)).len() > 2)
}

fn side_of(group: &[Product], side: usize) -> Vec<Field> {
    group.iter().map(|product| product.factors[side]).collect()
}

/// The first of `bytes` in each word.
fn words(bytes: &[Field]) -> Vec<Field> {
    let is_first = |lane: &usize| {
        bytes[..*lane]
            .iter()
            .all(|earlier| earlier.word() != bytes[*lane].word())
    };
    (0..bytes.len())
        .filter(is_first)
        .map(|lane| bytes[lane])
        .collect()
}

/// Whether the products pair off lanes of the same two words, each lane at most once.
fn is_in_place(group: &[Product]) -> bool {
    let words = |product: &Product| product.factors.map(Field::word);
    let lanes = |product: &Product| product.factors.map(|factor| factor.offset % 32);
    group
        .iter()
        .all(|product| words(product) == words(&group[0]) && lanes(product)[0] == lanes(product)[1])
        && group.is_sorted_by(|a, b| lanes(a) < lanes(b))
}

/// The two words to multiply. A lane that has no product is zero in at least one of them.
fn operands(f: &mut Function, group: &[Product]) -> [Value; 2] {
    if !is_in_place(group) {
        return [0, 1].map(|side| gather(f, group, side));
    }
    let [left, right] = group[0].factors.map(|factor| factor.push_word(f));
    let lanes = group.iter().map(|product| product.factors[0]);
    let mask = lanes
        .map(|lane| ((1 << lane.width) - 1) << (lane.offset % 32))
        .sum();
    let mask = f.constant(32, mask);
    [f.binary(Op::And, left, mask), right]
}

/// The word that holds the bytes on one side in order, and then zeros.
fn gather(f: &mut Function, group: &[Product], side: usize) -> Value {
    let bytes = side_of(group, side);
    let words = words(&bytes);
    if words.len() == 1 && bytes.iter().map(|byte| byte.offset % 32).eq([0, 8, 16, 24]) {
        return words[0].push_word(f);
    }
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
