//! What each arithmetic instruction computes, from the instruction set manuals.
//!
//! A row reads its sources as exact numbers and gives an exact result. The carry, the overflow
//! and the bits that are kept all follow from that result.

use Flag::{Carry, Condition, NonZero, Overflow, Unchanged};
use Source::{I, Mask, Old, Scc, U};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The low bits of an operand, unsigned.
    U(u32),
    /// The low bits of an operand, signed.
    I(u32),
    /// The active lane's bit of a lane mask.
    Mask,
    /// The scalar condition code, which is not written as an operand.
    Scc,
    /// The destination's own value, which is not written again.
    Old,
}

/// What goes to the scalar condition code or, for a vector instruction, to a lane mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    Unchanged,
    NonZero,
    Carry,
    Overflow,
    /// The result itself, which goes nowhere else.
    Condition,
}

pub struct Operation {
    /// Every generation's name for it, with spaces between.
    names: &'static str,
    /// The width of the result, or of each half of a packed one.
    pub bits: u32,
    pub flag: Flag,
    pub sources: &'static [Source],
    pub compute: fn([i128; 3]) -> i128,
}

pub fn find(mnemonic: &str) -> Option<&'static Operation> {
    SCALAR
        .iter()
        .chain(VECTOR)
        .find(|operation| operation.names.split(' ').any(|name| name == mnemonic))
}

const fn row(
    names: &'static str,
    bits: u32,
    flag: Flag,
    sources: &'static [Source],
    compute: fn([i128; 3]) -> i128,
) -> Operation {
    Operation {
        names,
        bits,
        flag,
        sources,
        compute,
    }
}

const U16: Source = U(16);
const U24: Source = U(24);
const U32: Source = U(32);
const U64: Source = U(64);
const I16: Source = I(16);
const I24: Source = I(24);
const I32: Source = I(32);
const I64: Source = I(64);

#[rustfmt::skip]
const SCALAR: &[Operation] = &[
    row("s_mov_b32", 32, Unchanged, &[U32], |[a, ..]| a),
    row("s_mov_b64", 64, Unchanged, &[U64], |[a, ..]| a),
    row("s_movk_i32 s_sext_i32_i16", 32, Unchanged, &[I16], |[a, ..]| a),
    row("s_sext_i32_i8", 32, Unchanged, &[I(8)], |[a, ..]| a),
    row("s_brev_b32", 32, Unchanged, &[U32], |[a, ..]| (a as u32).reverse_bits().into()),
    row("s_brev_b64", 64, Unchanged, &[U64], |[a, ..]| (a as u64).reverse_bits().into()),
    row("s_bitset0_b32", 32, Unchanged, &[Old, U(5)], |[a, b, _]| a & !(1 << b)),
    row("s_bitset1_b32", 32, Unchanged, &[Old, U(5)], |[a, b, _]| a | 1 << b),
    row("s_add_u32 s_add_co_u32", 32, Carry, &[U32, U32], |[a, b, _]| a + b),
    row("s_sub_u32 s_sub_co_u32", 32, Carry, &[U32, U32], |[a, b, _]| a - b),
    row("s_addc_u32 s_add_co_ci_u32", 32, Carry, &[U32, U32, Scc], |[a, b, c]| a + b + c),
    row("s_subb_u32 s_sub_co_ci_u32", 32, Carry, &[U32, U32, Scc], |[a, b, c]| a - b - c),
    row("s_add_i32 s_add_co_i32", 32, Overflow, &[I32, I32], |[a, b, _]| a + b),
    row("s_sub_i32 s_sub_co_i32", 32, Overflow, &[I32, I32], |[a, b, _]| a - b),
    row("s_addk_i32 s_addk_co_i32", 32, Overflow, &[Old, I16], |[a, b, _]| a + b),
    row("s_add_nc_u64", 64, Unchanged, &[U64, U64], |[a, b, _]| a + b),
    row("s_sub_nc_u64", 64, Unchanged, &[U64, U64], |[a, b, _]| a - b),
    row("s_lshl1_add_u32", 32, Carry, &[U32, U32], |[a, b, _]| (a << 1) + b),
    row("s_lshl2_add_u32", 32, Carry, &[U32, U32], |[a, b, _]| (a << 2) + b),
    row("s_lshl3_add_u32", 32, Carry, &[U32, U32], |[a, b, _]| (a << 3) + b),
    row("s_lshl4_add_u32", 32, Carry, &[U32, U32], |[a, b, _]| (a << 4) + b),
    row("s_mul_i32", 32, Unchanged, &[I32, I32], |[a, b, _]| a * b),
    row("s_mulk_i32", 32, Unchanged, &[Old, I16], |[a, b, _]| a * b),
    row("s_mul_hi_u32", 32, Unchanged, &[U32, U32], |[a, b, _]| (a * b) >> 32),
    row("s_mul_hi_i32", 32, Unchanged, &[I32, I32], |[a, b, _]| (a * b) >> 32),
    row("s_mul_u64", 64, Unchanged, &[I64, I64], |[a, b, _]| a * b),
    row("s_not_b32", 32, NonZero, &[U32], |[a, ..]| !a),
    row("s_not_b64", 64, NonZero, &[U64], |[a, ..]| !a),
    row("s_and_b32", 32, NonZero, &[U32, U32], |[a, b, _]| a & b),
    row("s_and_b64", 64, NonZero, &[U64, U64], |[a, b, _]| a & b),
    row("s_or_b32", 32, NonZero, &[U32, U32], |[a, b, _]| a | b),
    row("s_or_b64", 64, NonZero, &[U64, U64], |[a, b, _]| a | b),
    row("s_xor_b32", 32, NonZero, &[U32, U32], |[a, b, _]| a ^ b),
    row("s_xor_b64", 64, NonZero, &[U64, U64], |[a, b, _]| a ^ b),
    row("s_andn2_b32 s_and_not1_b32", 32, NonZero, &[U32, U32], |[a, b, _]| a & !b),
    row("s_andn2_b64 s_and_not1_b64", 64, NonZero, &[U64, U64], |[a, b, _]| a & !b),
    row("s_orn2_b32 s_or_not1_b32", 32, NonZero, &[U32, U32], |[a, b, _]| a | !b),
    row("s_orn2_b64 s_or_not1_b64", 64, NonZero, &[U64, U64], |[a, b, _]| a | !b),
    row("s_nand_b32", 32, NonZero, &[U32, U32], |[a, b, _]| !(a & b)),
    row("s_nand_b64", 64, NonZero, &[U64, U64], |[a, b, _]| !(a & b)),
    row("s_nor_b32", 32, NonZero, &[U32, U32], |[a, b, _]| !(a | b)),
    row("s_nor_b64", 64, NonZero, &[U64, U64], |[a, b, _]| !(a | b)),
    row("s_xnor_b32", 32, NonZero, &[U32, U32], |[a, b, _]| !(a ^ b)),
    row("s_xnor_b64", 64, NonZero, &[U64, U64], |[a, b, _]| !(a ^ b)),
    row("s_lshl_b32", 32, NonZero, &[U32, U(5)], |[a, b, _]| a << b),
    row("s_lshl_b64", 64, NonZero, &[U64, U(6)], |[a, b, _]| a << b),
    row("s_lshr_b32", 32, NonZero, &[U32, U(5)], |[a, b, _]| a >> b),
    row("s_lshr_b64", 64, NonZero, &[U64, U(6)], |[a, b, _]| a >> b),
    row("s_ashr_i32", 32, NonZero, &[I32, U(5)], |[a, b, _]| a >> b),
    row("s_ashr_i64", 64, NonZero, &[I64, U(6)], |[a, b, _]| a >> b),
    row("s_bfe_u32", 32, NonZero, &[U32, U32], |[a, b, _]| unsigned(a >> (b & 31), b >> 16 & 127)),
    row("s_bfe_i32", 32, NonZero, &[I32, U32], |[a, b, _]| signed(a >> (b & 31), b >> 16 & 127)),
    row("s_bfe_u64", 64, NonZero, &[U64, U32], |[a, b, _]| unsigned(a >> (b & 63), b >> 16 & 127)),
    row("s_bfe_i64", 64, NonZero, &[I64, U32], |[a, b, _]| signed(a >> (b & 63), b >> 16 & 127)),
    row("s_bfm_b32", 32, Unchanged, &[U(5), U(5)], |[a, b, _]| unsigned(-1, a) << b),
    row("s_pack_ll_b32_b16", 32, Unchanged, &[U16, U16], |[a, b, _]| a | b << 16),
    row("s_pack_lh_b32_b16", 32, Unchanged, &[U16, U32], |[a, b, _]| a | b >> 16 << 16),
    row("s_pack_hl_b32_b16", 32, Unchanged, &[U32, U16], |[a, b, _]| a >> 16 | b << 16),
    row("s_pack_hh_b32_b16", 32, Unchanged, &[U32, U32], |[a, b, _]| a >> 16 | b >> 16 << 16),
    row("s_cselect_b32", 32, Unchanged, &[U32, U32, Scc], |[a, b, c]| if c == 1 { a } else { b }),
    row("s_cselect_b64", 64, Unchanged, &[U64, U64, Scc], |[a, b, c]| if c == 1 { a } else { b }),
    row("s_cmp_eq_u32", 1, Condition, &[U32, U32], |[a, b, _]| (a == b).into()),
    row("s_cmp_lg_u32", 1, Condition, &[U32, U32], |[a, b, _]| (a != b).into()),
    row("s_cmp_lt_u32", 1, Condition, &[U32, U32], |[a, b, _]| (a < b).into()),
    row("s_cmp_lg_u64", 1, Condition, &[U64, U64], |[a, b, _]| (a != b).into()),
    row("s_bitcmp1_b32", 1, Condition, &[U32, U(5)], |[a, b, _]| a >> b & 1),
];

#[rustfmt::skip]
const VECTOR: &[Operation] = &[
    row("v_mov_b16", 16, Unchanged, &[U16], |[a, ..]| a),
    row("v_mov_b32 v_readfirstlane_b32", 32, Unchanged, &[U32], |[a, ..]| a),
    row("v_mov_b64", 64, Unchanged, &[U64], |[a, ..]| a),
    row("v_cvt_u32_u16", 32, Unchanged, &[U16], |[a, ..]| a),
    row("v_cvt_i32_i16", 32, Unchanged, &[I16], |[a, ..]| a),
    row("v_bfrev_b32", 32, Unchanged, &[U32], |[a, ..]| (a as u32).reverse_bits().into()),
    row("v_cndmask_b16", 16, Unchanged, &[U16, U16, Mask], |[a, b, c]| if c == 1 { b } else { a }),
    row("v_cndmask_b32", 32, Unchanged, &[U32, U32, Mask], |[a, b, c]| if c == 1 { b } else { a }),
    row("v_cmp_eq_u32", 1, Condition, &[U32, U32], |[a, b, _]| (a == b).into()),
    row("v_cmp_ne_u32", 1, Condition, &[U32, U32], |[a, b, _]| (a != b).into()),
    row("v_cmp_gt_u32", 1, Condition, &[U32, U32], |[a, b, _]| (a > b).into()),
    row("v_cmp_lt_u32", 1, Condition, &[U32, U32], |[a, b, _]| (a < b).into()),
    row("v_cmp_lt_u64", 1, Condition, &[U64, U64], |[a, b, _]| (a < b).into()),
    row("v_add_i32 v_add_u32 v_add_co_u32 v_add_nc_u32", 32, Carry, &[U32, U32], |[a, b, _]| a + b),
    row("v_sub_i32 v_sub_u32 v_sub_co_u32 v_sub_nc_u32", 32, Carry, &[U32, U32], |[a, b, _]| a - b),
    row("v_subrev_i32 v_subrev_u32 v_subrev_co_u32 v_subrev_nc_u32", 32, Carry, &[U32, U32], |[a, b, _]| b - a),
    row("v_addc_u32 v_addc_co_u32 v_add_co_ci_u32", 32, Carry, &[U32, U32, Mask], |[a, b, c]| a + b + c),
    row("v_subb_u32 v_subb_co_u32 v_sub_co_ci_u32", 32, Carry, &[U32, U32, Mask], |[a, b, c]| a - b - c),
    row("v_subbrev_u32 v_subbrev_co_u32 v_subrev_co_ci_u32", 32, Carry, &[U32, U32, Mask], |[a, b, c]| b - a - c),
    row("v_add_u16 v_add_nc_u16 v_pk_add_u16", 16, Unchanged, &[U16, U16], |[a, b, _]| a + b),
    row("v_sub_u16 v_sub_nc_u16 v_pk_sub_i16 v_pk_sub_u16", 16, Unchanged, &[U16, U16], |[a, b, _]| a - b),
    row("v_subrev_u16", 16, Unchanged, &[U16, U16], |[a, b, _]| b - a),
    row("v_add_nc_u64", 64, Unchanged, &[U64, U64], |[a, b, _]| a + b),
    row("v_sub_nc_u64", 64, Unchanged, &[U64, U64], |[a, b, _]| a - b),
    row("v_add3_u32", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| a + b + c),
    row("v_mul_lo_u16 v_pk_mul_lo_u16", 16, Unchanged, &[U16, U16], |[a, b, _]| a * b),
    row("v_mul_lo_u32", 32, Unchanged, &[U32, U32], |[a, b, _]| a * b),
    row("v_mul_u64", 64, Unchanged, &[I64, I64], |[a, b, _]| a * b),
    row("v_mul_hi_u32", 32, Unchanged, &[U32, U32], |[a, b, _]| (a * b) >> 32),
    row("v_mul_hi_i32", 32, Unchanged, &[I32, I32], |[a, b, _]| (a * b) >> 32),
    row("v_mul_u32_u24", 32, Unchanged, &[U24, U24], |[a, b, _]| a * b),
    row("v_mul_i32_i24", 32, Unchanged, &[I24, I24], |[a, b, _]| a * b),
    row("v_mul_hi_u32_u24", 32, Unchanged, &[U24, U24], |[a, b, _]| (a * b) >> 32),
    row("v_mul_hi_i32_i24", 32, Unchanged, &[I24, I24], |[a, b, _]| (a * b) >> 32),
    row("v_mad_u16 v_mad_legacy_u16 v_pk_mad_u16", 16, Unchanged, &[U16, U16, U16], |[a, b, c]| a * b + c),
    row("v_mad_u32_u16", 32, Unchanged, &[U16, U16, U32], |[a, b, c]| a * b + c),
    row("v_mad_i32_i16", 32, Unchanged, &[I16, I16, U32], |[a, b, c]| a * b + c),
    row("v_mad_u32_u24", 32, Unchanged, &[U24, U24, U32], |[a, b, c]| a * b + c),
    row("v_mad_i32_i24", 32, Unchanged, &[I24, I24, U32], |[a, b, c]| a * b + c),
    row("v_mad_u32", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| a * b + c),
    row("v_mad_u64_u32 v_mad_co_u64_u32 v_mad_nc_u64_u32", 64, Carry, &[U32, U32, U64], |[a, b, c]| a * b + c),
    row("v_mad_i64_i32 v_mad_co_i64_i32 v_mad_nc_i64_i32", 64, Carry, &[I32, I32, I64], |[a, b, c]| a * b + c),
    row("v_dot2_u32_u16", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| dot(a, b, 16, unsigned) + c),
    row("v_dot2_i32_i16", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| dot(a, b, 16, signed) + c),
    row("v_dot4_u32_u8", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| dot(a, b, 8, unsigned) + c),
    row("v_dot4_i32_i8", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| dot(a, b, 8, signed) + c),
    row("v_dot4c_i32_i8", 32, Unchanged, &[Old, U32, U32], |[c, a, b]| dot(a, b, 8, signed) + c),
    row("v_dot8_u32_u4", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| dot(a, b, 4, unsigned) + c),
    row("v_dot8_i32_i4", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| dot(a, b, 4, signed) + c),
    row("v_not_b16", 16, Unchanged, &[U16], |[a, ..]| !a),
    row("v_not_b32", 32, Unchanged, &[U32], |[a, ..]| !a),
    row("v_and_b16", 16, Unchanged, &[U16, U16], |[a, b, _]| a & b),
    row("v_and_b32", 32, Unchanged, &[U32, U32], |[a, b, _]| a & b),
    row("v_or_b16", 16, Unchanged, &[U16, U16], |[a, b, _]| a | b),
    row("v_or_b32", 32, Unchanged, &[U32, U32], |[a, b, _]| a | b),
    row("v_xor_b16", 16, Unchanged, &[U16, U16], |[a, b, _]| a ^ b),
    row("v_xor_b32", 32, Unchanged, &[U32, U32], |[a, b, _]| a ^ b),
    row("v_xnor_b32", 32, Unchanged, &[U32, U32], |[a, b, _]| !(a ^ b)),
    row("v_or3_b32", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| a | b | c),
    row("v_xor3_b32", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| a ^ b ^ c),
    row("v_and_or_b32", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| a & b | c),
    row("v_xad_u32", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| (a ^ b) + c),
    row("v_bfi_b32", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| a & b | !a & c),
    row("v_bfm_b32", 32, Unchanged, &[U(5), U(5)], |[a, b, _]| unsigned(-1, a) << b),
    row("v_bfe_u32", 32, Unchanged, &[U32, U(5), U(5)], |[a, b, c]| unsigned(a >> b, c)),
    row("v_bfe_i32", 32, Unchanged, &[I32, U(5), U(5)], |[a, b, c]| signed(a >> b, c)),
    row("v_alignbit_b32", 32, Unchanged, &[U32, U32, U(5)], |[a, b, c]| (a << 32 | b) >> c),
    row("v_perm_b32", 32, Unchanged, &[U32, U32, U32], |[a, b, c]| permute(a << 32 | b, c)),
    row("v_lshlrev_b16 v_pk_lshlrev_b16", 16, Unchanged, &[U(4), U16], |[a, b, _]| b << a),
    row("v_lshrrev_b16 v_pk_lshrrev_b16", 16, Unchanged, &[U(4), U16], |[a, b, _]| b >> a),
    row("v_ashrrev_i16 v_pk_ashrrev_i16", 16, Unchanged, &[U(4), I16], |[a, b, _]| b >> a),
    row("v_lshlrev_b32", 32, Unchanged, &[U(5), U32], |[a, b, _]| b << a),
    row("v_lshrrev_b32", 32, Unchanged, &[U(5), U32], |[a, b, _]| b >> a),
    row("v_ashrrev_i32", 32, Unchanged, &[U(5), I32], |[a, b, _]| b >> a),
    row("v_lshlrev_b64", 64, Unchanged, &[U(6), U64], |[a, b, _]| b << a),
    row("v_lshrrev_b64", 64, Unchanged, &[U(6), U64], |[a, b, _]| b >> a),
    row("v_ashrrev_i64", 64, Unchanged, &[U(6), I64], |[a, b, _]| b >> a),
    row("v_lshl_b32", 32, Unchanged, &[U32, U(5)], |[a, b, _]| a << b),
    row("v_lshr_b32", 32, Unchanged, &[U32, U(5)], |[a, b, _]| a >> b),
    row("v_ashr_i32", 32, Unchanged, &[I32, U(5)], |[a, b, _]| a >> b),
    row("v_lshl_b64", 64, Unchanged, &[U64, U(6)], |[a, b, _]| a << b),
    row("v_lshr_b64", 64, Unchanged, &[U64, U(6)], |[a, b, _]| a >> b),
    row("v_ashr_i64", 64, Unchanged, &[I64, U(6)], |[a, b, _]| a >> b),
    row("v_lshl_or_b32", 32, Unchanged, &[U32, U(5), U32], |[a, b, c]| a << b | c),
    row("v_lshl_add_u32", 32, Unchanged, &[U32, U(5), U32], |[a, b, c]| (a << b) + c),
    row("v_lshl_add_u64", 64, Unchanged, &[U64, U(3), U64], |[a, b, c]| (a << b) + c),
    row("v_add_lshl_u32", 32, Unchanged, &[U32, U32, U(5)], |[a, b, c]| (a + b) << c),
    // The result of these is the `bitop3` truth table applied to the sources.
    row("v_bitop3_b16", 16, Unchanged, &[U16, U16, U16], |_| 0),
    row("v_bitop3_b32", 32, Unchanged, &[U32, U32, U32], |_| 0),
    row("v_bitop2_b32", 32, Unchanged, &[U32, U32], |_| 0),
];

/// The low `bits` bits of `value`.
pub fn unsigned(value: i128, bits: i128) -> i128 {
    value & !(-1 << bits)
}

/// The low `bits` bits of `value`, as a two's complement number.
pub fn signed(value: i128, bits: i128) -> i128 {
    if bits == 0 {
        0
    } else {
        value << (128 - bits) >> (128 - bits)
    }
}

fn dot(a: i128, b: i128, bits: i128, read: fn(i128, i128) -> i128) -> i128 {
    (0..32 / bits)
        .map(|n| read(a >> (n * bits), bits) * read(b >> (n * bits), bits))
        .sum()
}

fn permute(bytes: i128, selectors: i128) -> i128 {
    let byte = |selector: i128| match selector {
        0..=7 => bytes >> (8 * selector),
        8..=11 => signed(bytes >> (16 * (selector - 8) + 15), 1),
        12 => 0,
        _ => -1,
    };
    (0..4)
        .map(|n| unsigned(byte(unsigned(selectors >> (8 * n), 8)), 8) << (8 * n))
        .sum()
}

/// Applies a truth table of three inputs to each bit.
pub fn truth_table(table: u64, [a, b, c]: [i128; 3]) -> i128 {
    let literal = |value: i128, bit: u64| if bit == 0 { !value } else { value };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |sum, row| {
        sum | literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1)
    })
}
