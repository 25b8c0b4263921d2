//! The selection table. The first rule that matches is taken, so larger patterns come first.

use super::pattern::Output::{Computed, Imm, InVgpr, Inst, Low, LowHalf, Table, Undef, Var};
use super::pattern::Pattern::{Any, Bits, Constant, Is, Only, Root};
use super::pattern::{Match, Output, Pattern, Rule, scalar, vector};
use crate::generic::Extension::{Sign, Zero};
use crate::generic::Op::{self, *};
use crate::ir::BinaryOp;
use crate::target::Opcode::*;
use crate::target::{Feature, Generation};

pub fn rules_for(op: Op) -> &'static [Rule] {
    match op {
        Add => ADD,
        PtrAdd => POINTER_ADD,
        Sub => SUBTRACT,
        Mul | MulExtended(_) => MULTIPLY,
        MulHigh(_) | Mul24(_) => PARTIAL_MULTIPLY,
        And | Or | Xor => LOGIC,
        Shl | LShr | AShr | FunnelRight => SHIFT,
        Packed(_) => PACKED,
        AnyExt | ZExt | SExt => EXTEND,
        SExtInReg(_) | BitField(_) => FIELD,
        Merge => PAIR,
        Select | ReadFirstLane => OTHER,
        _ => &[],
    }
}

// A variable is a capital in a pattern, and a small letter in an output.
const A: Pattern = Any(0);
const B: Pattern = Any(1);
const C: Pattern = Any(2);
#[expect(non_upper_case_globals)]
const a: Output = Var(0);
#[expect(non_upper_case_globals)]
const b: Output = Var(1);
#[expect(non_upper_case_globals)]
const c: Output = Var(2);

const fn op(op: Op, operands: &'static [Pattern]) -> Pattern {
    Pattern::Op(op, operands)
}

const NOT_B: Pattern = op(Xor, &[B, Is(-1)]);
const HIGH_OF_A: Pattern = op(Trunc, &[Bits(32, &op(LShr, &[A, Is(16)]))]);
const HIGH_OF_B: Pattern = op(Trunc, &[Bits(32, &op(LShr, &[B, Is(16)]))]);
const NOTHING: Pattern = op(Op::Undef, &[]);
const LOW_MASK: Output = Inst(SMovB32, &[Imm(0xffff)]);

// The bits of A where B is set, and those of C elsewhere.
const CHOICE_BY_MASKS: Pattern = op(Or, &[op(And, &[A, B]), op(And, &[C, NOT_B])]);
const CHOICE_BY_XOR: Pattern = op(Xor, &[C, op(And, &[B, op(Xor, &[A, C])])]);
const CHOICE: &[Output] = &[InVgpr(1), InVgpr(0), InVgpr(2)];
const CHOOSE_BY_TABLE: Output = Table(0xca, &Inst(VBitop3B32, CHOICE));

fn from_graph(m: &Match<'_>) -> bool {
    !m.options.global_isel
}

/// A condition that keeps a 24-bit product on the left for a multiply-add, and out of a sum of
/// three.
fn sums_before_products(m: &Match<'_>) -> bool {
    from_graph(m) && (in_order(m) || !matches!(m.f[m.value(2)].op, Mul24(_)))
}

fn true16(m: &Match<'_>) -> bool {
    m.options.target.has(Feature::RealTrue16)
}

fn since_gfx9(m: &Match<'_>) -> bool {
    m.options.target.since(Generation::Gfx9)
}

/// Whether a 16-bit instruction clears the upper half of its result, as it does before gfx10.
fn clears_high_half(m: &Match<'_>) -> bool {
    !m.options.target.since(Generation::Gfx10)
}

/// Whether `C` is the right operand. Where either operand could be absorbed, llc takes the left
/// one.
fn in_order(m: &Match<'_>) -> bool {
    m.value(2) == m.f.operand(m.root, 1)
}

fn is_short_shift(m: &Match<'_>) -> bool {
    m.f.small(m.value(1)).is_some_and(|amount| amount <= 4)
}

/// Whether the constant needs a literal and its negation does not.
fn better_negated(m: &Match<'_>) -> bool {
    (-64..-16).contains(&m.number(1))
}

/// The offset and the width of the field that the root extends.
fn field(m: &Match<'_>) -> (i64, i64) {
    let (offset, width) = match m.f[m.root].op {
        SExtInReg(width) => (0, width),
        _ => m.f.bit_field(m.root),
    };
    (offset.into(), width.into())
}

const FIELD_WIDTH: Output = Computed(|m| field(m).1);
/// The field's offset and width in one operand, as the scalar instructions take them.
const FIELD_BOUNDS: Output = Computed(|m| field(m).0 | field(m).1 << 16);

#[rustfmt::skip]
const ADD: &[Rule] = &[
    scalar(32, op(Add, &[Only(&op(Shl, &[A, Is(1)])), B]), Inst(SLshl1AddU32, &[a, b])),
    scalar(32, op(Add, &[Only(&op(Shl, &[A, Is(2)])), B]), Inst(SLshl2AddU32, &[a, b])),
    scalar(32, op(Add, &[Only(&op(Shl, &[A, Is(3)])), B]), Inst(SLshl3AddU32, &[a, b])),
    scalar(32, op(Add, &[Only(&op(Shl, &[A, Is(4)])), B]), Inst(SLshl4AddU32, &[a, b])),
    scalar(32, op(Add, &[A, Constant(1)]), Inst(SSubI32, &[a, Computed(|m| -m.number(1))])).when(better_negated),
    scalar(32, op(Add, &[A, B]), Inst(SAddI32, &[a, b])),
    scalar(64, op(Add, &[A, B]), Inst(SAddU64, &[a, b])),
    vector(32, op(Add, &[Only(&op(Mul, &[A, B])), C]), Inst(VMadU32, &[a, b, c])),
    vector(32, op(Add, &[Only(&op(Add, &[A, B])), C]), Inst(VAdd3U32, &[a, b, c])).when(sums_before_products),
    vector(32, op(Add, &[C, Only(&op(Mul, &[A, B]))]),
        Low(&Inst(VMadU64U32, &[a, b, Inst(RegSequence, &[c, Undef(32)])]))).when(since_gfx9),
    vector(32, op(Add, &[op(Mul24(Zero), &[A, B]), C]), Inst(VMadU32U24, &[a, b, c])),
    vector(32, op(Add, &[op(Mul24(Sign), &[A, B]), C]), Inst(VMadI32I24, &[a, b, c])),
    vector(32, op(Add, &[Only(&op(Add, &[A, B])), C]), Inst(VAdd3U32, &[a, b, c])).when(in_order),
    vector(32, op(Add, &[Only(&op(Xor, &[A, B])), C]), Inst(VXadU32, &[a, b, c])).when(in_order),
    vector(32, op(Add, &[Only(&op(Shl, &[A, B])), C]), Inst(VLshlAddU32, &[a, b, c])),
    vector(32, op(Add, &[Only(&op(Add, &[A, B])), C]), Inst(VAdd3U32, &[a, b, c])),
    vector(32, op(Add, &[Only(&op(Xor, &[A, B])), C]), Inst(VXadU32, &[a, b, c])),
    vector(32, op(Add, &[A, B]), Inst(VAddU32, &[a, b])),
    vector(32, op(Add, &[A, B]), Inst(VAddCoU32, &[a, b])),
    vector(16, op(Add, &[op(Mul, &[A, B]), C]), Inst(VMadU16, &[a, b, c])),
    vector(16, op(Add, &[A, B]), Inst(VAddU16, &[a, b])),
    vector(64, op(Add, &[op(Mul24(Zero), &[A, B]), C]), Inst(VMadU64U32, &[a, b, c])),
    vector(64, op(Add, &[Only(&op(Shl, &[A, B])), C]), Inst(VLshlAddU64, &[a, b, c])).when(is_short_shift),
    vector(64, op(Add, &[A, B]), Inst(VAddU64, &[a, b])),
];

#[rustfmt::skip]
const POINTER_ADD: &[Rule] = &[
    scalar(64, op(PtrAdd, &[A, B]), Inst(SAddU64, &[a, b])),
    vector(64, op(PtrAdd, &[C, Only(&op(Shl, &[A, B]))]), Inst(VLshlAddU64, &[a, b, c])).when(is_short_shift),
    vector(64, op(PtrAdd, &[A, B]), Inst(VAddU64, &[a, b])),
];

#[rustfmt::skip]
const SUBTRACT: &[Rule] = &[
    scalar(32, op(Sub, &[A, B]), Inst(SSubI32, &[a, b])),
    scalar(64, op(Sub, &[A, B]), Inst(SSubU64, &[a, b])),
    vector(32, op(Sub, &[A, B]), Inst(VSubU32, &[a, b])),
    vector(32, op(Sub, &[A, B]), Inst(VSubCoU32, &[a, b])),
    vector(16, op(Sub, &[A, B]), Inst(VSubU16, &[a, b])),
    vector(64, op(Sub, &[A, B]), Inst(VSubU64, &[a, b])),
];

#[rustfmt::skip]
const MULTIPLY: &[Rule] = &[
    scalar(32, Root(&[A, B]), Inst(SMulI32, &[a, b])),
    scalar(64, Root(&[A, B]), Inst(SMulU64, &[a, b])),
    vector(16, Root(&[A, B]), Inst(VMulLoU16, &[a, b])),
    vector(32, Root(&[A, B]), Inst(VMulLoU32, &[a, b])),
    vector(64, Root(&[A, B]), Inst(VMulU64, &[a, b])),
];

#[rustfmt::skip]
const PARTIAL_MULTIPLY: &[Rule] = &[
    scalar(32, op(MulHigh(Zero), &[A, B]), Inst(SMulHiU32, &[a, b])),
    scalar(32, op(MulHigh(Sign), &[A, B]), Inst(SMulHiI32, &[a, b])),
    vector(32, op(MulHigh(Zero), &[A, B]), Inst(VMulHiU32, &[a, b])),
    vector(32, op(MulHigh(Sign), &[A, B]), Inst(VMulHiI32, &[a, b])),
    vector(32, op(Mul24(Zero), &[A, B]), Inst(VMulU32U24, &[a, b])),
    vector(32, op(Mul24(Sign), &[A, B]), Inst(VMulI32I24, &[a, b])),
    vector(64, op(Mul24(Zero), &[A, B]), Inst(RegSequence, &[Inst(VMulU32U24, &[a, b]), Inst(VMulHiU32U24, &[a, b])])),
    vector(64, op(Mul24(Sign), &[A, B]), Inst(RegSequence, &[Inst(VMulI32I24, &[a, b]), Inst(VMulHiI32I24, &[a, b])])),
];

#[rustfmt::skip]
const LOGIC: &[Rule] = &[
    scalar(32, op(And, &[A, Only(&NOT_B)]), Inst(SAndn2B32, &[a, b])),
    scalar(64, op(And, &[A, Only(&NOT_B)]), Inst(SAndn2B64, &[a, b])),
    scalar(32, op(Or, &[A, Only(&NOT_B)]), Inst(SOrn2B32, &[a, b])),
    scalar(32, NOT_B, Inst(SNotB32, &[b])),
    scalar(64, NOT_B, Inst(SNotB64, &[b])),
    scalar(32, op(And, &[A, B]), Inst(SAndB32, &[a, b])),
    scalar(64, op(And, &[A, B]), Inst(SAndB64, &[a, b])),
    scalar(32, op(Or, &[A, B]), Inst(SOrB32, &[a, b])),
    scalar(64, op(Or, &[A, B]), Inst(SOrB64, &[a, b])),
    scalar(32, op(Xor, &[A, B]), Inst(SXorB32, &[a, b])),
    scalar(64, op(Xor, &[A, B]), Inst(SXorB64, &[a, b])),
    vector(32, CHOICE_BY_MASKS, CHOOSE_BY_TABLE).across_banks().when(from_graph),
    vector(32, CHOICE_BY_XOR, CHOOSE_BY_TABLE).across_banks().when(from_graph),
    vector(32, CHOICE_BY_MASKS, Inst(VBfiB32, CHOICE)).across_banks(),
    vector(32, CHOICE_BY_XOR, Inst(VBfiB32, CHOICE)).across_banks(),
    // The majority of three, as SHA-256 spells it.
    vector(32, op(Or, &[op(And, &[B, op(Or, &[A, C])]), op(And, &[A, C])]),
        Inst(VBfiB32, &[Inst(VXorB32, &[InVgpr(0), InVgpr(1)]), InVgpr(2), InVgpr(1)])).across_banks(),
    vector(32, op(And, &[A, Only(&NOT_B)]), Inst(VBfiB32, &[b, Imm(0), a])),
    vector(32, op(Or, &[A, Only(&NOT_B)]), Inst(VBfiB32, &[b, a, Imm(-1)])),
    vector(32, op(Or, &[Only(&op(And, &[A, B])), C]), Inst(VAndOrB32, &[a, b, c])).when(in_order),
    vector(32, op(Or, &[Only(&op(Or, &[A, B])), C]), Inst(VOr3B32, &[a, b, c])).when(in_order),
    vector(32, op(Or, &[Only(&op(Shl, &[A, B])), C]), Inst(VLshlOrB32, &[a, b, c])),
    vector(32, op(Or, &[Only(&op(And, &[A, B])), C]), Inst(VAndOrB32, &[a, b, c])),
    vector(32, op(Or, &[Only(&op(Or, &[A, B])), C]), Inst(VOr3B32, &[a, b, c])),
    vector(32, op(Xor, &[Only(&op(Xor, &[A, B])), C]), Inst(VXor3B32, &[a, b, c])),
    vector(32, NOT_B, Inst(VNotB32, &[b])),
    vector(32, op(And, &[A, B]), Inst(VAndB32, &[a, b])),
    vector(32, op(Or, &[A, B]), Inst(VOrB32, &[a, b])),
    vector(32, op(Xor, &[A, B]), Inst(VXorB32, &[a, b])),
    vector(16, op(And, &[A, B]), Inst(VAndB16, &[a, b])).when(true16),
    vector(16, op(Or, &[A, B]), Inst(VOrB16, &[a, b])).when(true16),
    vector(16, op(Xor, &[A, B]), Inst(VXorB16, &[a, b])).when(true16),
    vector(16, op(And, &[A, B]), Inst(VAndB32, &[a, b])),
    vector(16, op(Or, &[A, B]), Inst(VOrB32, &[a, b])),
    vector(16, op(Xor, &[A, B]), Inst(VXorB32, &[a, b])),
];

#[rustfmt::skip]
const SHIFT: &[Rule] = &[
    scalar(32, op(Shl, &[A, B]), Inst(SLshlB32, &[a, b])),
    scalar(32, op(LShr, &[A, B]), Inst(SLshrB32, &[a, b])),
    scalar(32, op(AShr, &[A, B]), Inst(SAshrI32, &[a, b])),
    scalar(64, op(Shl, &[A, B]), Inst(SLshlB64, &[a, b])),
    scalar(64, op(LShr, &[A, B]), Inst(SLshrB64, &[a, b])),
    scalar(64, op(AShr, &[A, B]), Inst(SAshrI64, &[a, b])),
    vector(32, op(Shl, &[Only(&op(Add, &[A, B])), C]), Inst(VAddLshlU32, &[a, b, c])),
    vector(32, op(Shl, &[A, B]), Inst(VLshlrevB32, &[b, a])),
    vector(32, op(LShr, &[A, B]), Inst(VLshrrevB32, &[b, a])),
    vector(32, op(AShr, &[A, B]), Inst(VAshrrevI32, &[b, a])),
    vector(16, op(Shl, &[A, B]), Inst(VLshlrevB16, &[b, a])),
    vector(16, op(LShr, &[A, B]), Inst(VLshrrevB16, &[b, a])),
    vector(16, op(AShr, &[A, B]), Inst(VAshrrevI16, &[b, a])),
    vector(64, op(Shl, &[A, B]), Inst(VLshlrevB64, &[b, a])),
    vector(64, op(LShr, &[A, B]), Inst(VLshrrevB64, &[b, a])),
    vector(64, op(AShr, &[A, B]), Inst(VAshrrevI64, &[b, a])),
    vector(64, op(Shl, &[A, B]), Inst(VLshlB64, &[a, b])),
    vector(64, op(LShr, &[A, B]), Inst(VLshrB64, &[a, b])),
    vector(64, op(AShr, &[A, B]), Inst(VAshrI64, &[a, b])),
    vector(32, op(FunnelRight, &[A, B, C]), Inst(VAlignbitB32, &[a, b, LowHalf(2)])).when(|m| true16(m) && m.f.small(m.value(2)).is_none()),
    vector(32, op(FunnelRight, &[A, B, C]), Inst(VAlignbitB32, &[a, b, c])),
];

#[rustfmt::skip]
const PACKED: &[Rule] = &[
    vector(32, op(Packed(BinaryOp::Add), &[C, op(Packed(BinaryOp::Mul), &[A, B])]), Inst(VPkMadU16, &[a, b, c])),
    vector(32, op(Packed(BinaryOp::Add), &[A, B]), Inst(VPkAddU16, &[a, b])),
    vector(32, op(Packed(BinaryOp::Sub), &[A, B]), Inst(VPkSubI16, &[a, b])),
    vector(32, op(Packed(BinaryOp::Mul), &[A, B]), Inst(VPkMulLoU16, &[a, b])),
    vector(32, op(Packed(BinaryOp::Shl), &[A, B]), Inst(VPkLshlrevB16, &[b, a])),
    vector(32, op(Packed(BinaryOp::LShr), &[A, B]), Inst(VPkLshrrevB16, &[b, a])),
    vector(32, op(Packed(BinaryOp::AShr), &[A, B]), Inst(VPkAshrrevI16, &[b, a])),
];

#[rustfmt::skip]
const EXTEND: &[Rule] = &[
    scalar(32, op(ZExt, &[A]), Inst(SAndB32, &[LOW_MASK, a])),
    scalar(32, op(SExt, &[A]), Inst(SSextI32I16, &[a])),
    scalar(64, op(ZExt, &[Bits(16, &A)]), Inst(RegSequence, &[Inst(SAndB32, &[a, LOW_MASK]), Inst(SMovB32, &[Imm(0)])])),
    scalar(64, op(SExt, &[Bits(16, &A)]), Inst(SBfeI64, &[Inst(RegSequence, &[a, Undef(32)]), Imm(16 << 16)])),
    scalar(64, op(ZExt, &[A]), Inst(RegSequence, &[a, Inst(SMovB32, &[Imm(0)])])),
    scalar(64, op(SExt, &[A]), Inst(RegSequence, &[a, Inst(SAshrI32, &[a, Imm(31)])])),
    scalar(64, op(AnyExt, &[A]), Inst(RegSequence, &[a, Undef(32)])),
    vector(32, op(ZExt, &[op(Add, &[op(Mul, &[A, B]), C])]), Inst(VMadU16, &[a, b, c])).when(clears_high_half),
    vector(32, op(ZExt, &[op(Add, &[A, B])]), Inst(VAddU16, &[a, b])).when(clears_high_half),
    vector(32, op(ZExt, &[op(Sub, &[A, B])]), Inst(VSubU16, &[a, b])).when(clears_high_half),
    vector(32, op(ZExt, &[op(Mul, &[A, B])]), Inst(VMulLoU16, &[a, b])).when(clears_high_half),
    vector(32, op(ZExt, &[op(Shl, &[A, B])]), Inst(VLshlrevB16, &[b, a])).when(clears_high_half),
    vector(32, op(ZExt, &[op(LShr, &[A, B])]), Inst(VLshrrevB16, &[b, a])).when(clears_high_half),
    vector(32, op(ZExt, &[op(AShr, &[A, B])]), Inst(VAshrrevI16, &[b, a])).when(clears_high_half),
    vector(32, op(ZExt, &[A]), Inst(RegSequence, &[a, Inst(VMovB16, &[Imm(0)])])).when(true16),
    vector(32, op(ZExt, &[A]), Inst(VAndB32, &[LOW_MASK, a])),
    vector(32, op(SExt, &[A]), Inst(VBfeI32, &[Inst(RegSequence, &[a, Undef(16)]), Imm(0), Imm(16)])).when(true16),
    vector(32, op(SExt, &[A]), Inst(VBfeI32, &[a, Imm(0), Imm(16)])),
    vector(32, op(AnyExt, &[A]), Inst(RegSequence, &[a, Undef(16)])),
];

#[rustfmt::skip]
const FIELD: &[Rule] = &[
    scalar(32, op(BitField(Zero), &[A]), Inst(SBfeU32, &[a, FIELD_BOUNDS])),
    scalar(64, op(BitField(Zero), &[A]), Inst(SBfeU64, &[a, FIELD_BOUNDS])),
    scalar(32, op(SExtInReg(8), &[A]), Inst(SSextI32I8, &[a])),
    scalar(32, op(SExtInReg(16), &[A]), Inst(SSextI32I16, &[a])),
    scalar(64, op(SExtInReg(32), &[A]), Inst(RegSequence, &[Low(&a), Inst(SAshrI32, &[Low(&a), Imm(31)])])),
    scalar(32, Root(&[A]), Inst(SBfeI32, &[a, FIELD_BOUNDS])),
    scalar(64, Root(&[A]), Inst(SBfeI64, &[a, FIELD_BOUNDS])),
    vector(32, op(BitField(Zero), &[A, B, C]), Inst(VBfeU32, &[a, b, c])),
    vector(32, op(BitField(Sign), &[A, B, C]), Inst(VBfeI32, &[a, b, c])),
    vector(32, Root(&[A]), Inst(VBfeI32, &[a, Imm(0), FIELD_WIDTH])),
];

/// Two 16-bit values into one register.
#[rustfmt::skip]
const PAIR: &[Rule] = &[
    scalar(32, op(Merge, &[A, NOTHING]), a),
    scalar(32, op(Merge, &[HIGH_OF_A, HIGH_OF_B]), Inst(SPackHhB32B16, &[a, b])),
    scalar(32, op(Merge, &[A, HIGH_OF_B]), Inst(SPackLhB32B16, &[a, b])),
    scalar(32, op(Merge, &[HIGH_OF_A, B]), Inst(SPackHlB32B16, &[a, b])),
    scalar(32, op(Merge, &[A, B]), Inst(SPackLlB32B16, &[a, b])),
    vector(32, op(Merge, &[A, B]), Inst(RegSequence, &[a, b])).when(true16),
    vector(32, op(Merge, &[A, NOTHING]), a),
    vector(32, op(Merge, &[HIGH_OF_A, HIGH_OF_B]), Inst(VPermB32, &[b, a, Inst(SMovB32, &[Imm(0x0706_0302)])])).when(from_graph),
    vector(32, op(Merge, &[A, B]), Inst(VPermB32, &[b, a, Inst(SMovB32, &[Imm(0x0504_0100)])])).when(from_graph),
    vector(32, op(Merge, &[A, B]), Inst(VLshlOrB32, &[b, Imm(16), Inst(VAndB32, &[Imm(0xffff), a])])),
];

#[rustfmt::skip]
const OTHER: &[Rule] = &[
    scalar(32, op(ReadFirstLane, &[A]), Inst(VReadfirstlaneB32, &[a])),
    vector(32, op(Select, &[A, B, C]), Inst(VCndmaskB32, &[c, b, a])),
];
