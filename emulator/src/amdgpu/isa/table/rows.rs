//! What each arithmetic instruction computes, as AMD's instruction set manuals define it.

use super::arithmetic::Flag::{
    self, Condition, NonZero, Overflow, PicksFirst, SaveExec, Unchanged, WriteExec,
};
use super::arithmetic::Number::{self, F, I, U};
use super::arithmetic::Source::{self, Exec, Lane, LaneBit, Old, Operand, Scc, Signs, TruthTable};
use super::arithmetic::{Row, signed, unsigned};

const fn row(
    names: &'static str,
    result: Number,
    flag: Flag,
    sources: &'static [Source],
    compute: fn([i128; 4]) -> i128,
) -> Row {
    Row {
        names,
        result,
        flag,
        sources,
        compute,
    }
}

/// The result has the type that the mnemonic ends with.
const SAME: Number = Number::T;

const T: Source = Operand(Number::T);
const SHIFT: Source = Operand(Number::Shift);
const SHORT: Source = Operand(Number::Short);
const U5: Source = Operand(U(5));
const U16: Source = Operand(U(16));
const U24: Source = Operand(U(24));
const U32: Source = Operand(U(32));
const U64: Source = Operand(U(64));
const I16: Source = Operand(I(16));
const I24: Source = Operand(I(24));
const I32: Source = Operand(I(32));
const I64: Source = Operand(I(64));
const F16: Source = Operand(F(16));
const F32: Source = Operand(F(32));

/// Scalar instructions, and the vector ones that share a row with them.
#[rustfmt::skip]
pub const SCALAR: &[Row] = &[
    row("s_mov_* v_mov_* v_accvgpr_mov_b32 v_accvgpr_read_b32 v_accvgpr_write_b32", SAME, Unchanged, &[T], |[a, ..]| a),
    row("s_movk_i32 s_sext_i32_i16 v_cvt_i32_i16", I(32), Unchanged, &[I16], |[a, ..]| a),
    row("s_sext_i32_i8", I(32), Unchanged, &[Operand(I(8))], |[a, ..]| a),
    row("s_cmov_*", SAME, Unchanged, &[T, Old(SAME), Scc], |[a, b, c, _]| pick(c, a, b)),
    row("s_cmovk_i32", I(32), Unchanged, &[I16, Old(I(32)), Scc], |[a, b, c, _]| pick(c, a, b)),
    row("s_cselect_*", SAME, Unchanged, &[T, T, Scc], |[a, b, c, _]| pick(c, a, b)),

    row("s_add_* s_add_co_* v_add_* v_add_co_* v_add_nc_* v_pk_add_*", SAME, Overflow, &[T, T], |[a, b, ..]| a + b),
    row("s_sub_* s_sub_co_* v_sub_* v_sub_co_* v_sub_nc_* v_pk_sub_*", SAME, Overflow, &[T, T], |[a, b, ..]| a - b),
    row("s_addc_u32 s_add_co_ci_u32", U(32), Overflow, &[U32, U32, Scc], |[a, b, c, _]| a + b + c),
    row("s_subb_u32 s_sub_co_ci_u32", U(32), Overflow, &[U32, U32, Scc], |[a, b, c, _]| a - b - c),
    row("s_addk_i32 s_addk_co_i32", I(32), Overflow, &[Old(I(32)), I16], |[a, b, ..]| a + b),
    row("s_add_nc_u64", U(64), Unchanged, &[U64, U64], |[a, b, ..]| a + b),
    row("s_sub_nc_u64", U(64), Unchanged, &[U64, U64], |[a, b, ..]| a - b),
    row("s_lshl1_add_u32", U(32), Overflow, &[U32, U32], |[a, b, ..]| (a << 1) + b),
    row("s_lshl2_add_u32", U(32), Overflow, &[U32, U32], |[a, b, ..]| (a << 2) + b),
    row("s_lshl3_add_u32", U(32), Overflow, &[U32, U32], |[a, b, ..]| (a << 3) + b),
    row("s_lshl4_add_u32", U(32), Overflow, &[U32, U32], |[a, b, ..]| (a << 4) + b),
    row("s_abs_i32", I(32), NonZero, &[I32], |[a, ..]| a.abs()),
    row("s_absdiff_i32", I(32), NonZero, &[I32, I32], |[a, b, ..]| signed(a - b, 32).abs()),
    row("s_min_*", SAME, PicksFirst, &[T, T], |[a, b, ..]| a.min(b)),
    row("s_max_*", SAME, PicksFirst, &[T, T], |[a, b, ..]| a.max(b)),

    row("s_mul_* v_mul_lo_* v_pk_mul_lo_*", SAME, Unchanged, &[T, T], |[a, b, ..]| a.wrapping_mul(b)),
    row("s_mulk_i32", I(32), Unchanged, &[Old(I(32)), I16], |[a, b, ..]| a * b),
    row("s_mul_hi_u32 v_mul_hi_u32", U(32), Unchanged, &[U32, U32], |[a, b, ..]| (a * b) >> 32),
    row("s_mul_hi_i32 v_mul_hi_i32", I(32), Unchanged, &[I32, I32], |[a, b, ..]| (a * b) >> 32),

    row("s_not_*", SAME, NonZero, &[T], |[a, ..]| !a),
    row("s_and_*", SAME, NonZero, &[T, T], |[a, b, ..]| a & b),
    row("s_or_*", SAME, NonZero, &[T, T], |[a, b, ..]| a | b),
    row("s_xor_*", SAME, NonZero, &[T, T], |[a, b, ..]| a ^ b),
    row("s_andn2_* s_and_not1_*", SAME, NonZero, &[T, T], |[a, b, ..]| a & !b),
    row("s_orn2_* s_or_not1_*", SAME, NonZero, &[T, T], |[a, b, ..]| a | !b),
    row("s_nand_*", SAME, NonZero, &[T, T], |[a, b, ..]| !(a & b)),
    row("s_nor_*", SAME, NonZero, &[T, T], |[a, b, ..]| !(a | b)),
    row("s_xnor_*", SAME, NonZero, &[T, T], |[a, b, ..]| !(a ^ b)),

    row("s_and_saveexec_*", SAME, SaveExec, &[T, Exec], |[a, b, ..]| a & b),
    row("s_or_saveexec_*", SAME, SaveExec, &[T, Exec], |[a, b, ..]| a | b),
    row("s_xor_saveexec_*", SAME, SaveExec, &[T, Exec], |[a, b, ..]| a ^ b),
    row("s_andn2_saveexec_* s_and_not1_saveexec_*", SAME, SaveExec, &[T, Exec], |[a, b, ..]| a & !b),
    row("s_andn1_saveexec_* s_and_not0_saveexec_*", SAME, SaveExec, &[T, Exec], |[a, b, ..]| !a & b),
    row("s_orn2_saveexec_* s_or_not1_saveexec_*", SAME, SaveExec, &[T, Exec], |[a, b, ..]| a | !b),
    row("s_andn2_wrexec_* s_and_not1_wrexec_*", SAME, WriteExec, &[T, Exec], |[a, b, ..]| a & !b),

    row("s_lshl_*", SAME, NonZero, &[T, SHIFT], |[a, b, ..]| a << b),
    row("s_lshr_* s_ashr_*", SAME, NonZero, &[T, SHIFT], |[a, b, ..]| a >> b),
    row("s_bfe_u32", U(32), NonZero, &[U32, U32], |[a, b, ..]| unsigned(a >> (b & 31), b >> 16 & 127)),
    row("s_bfe_i32", I(32), NonZero, &[I32, U32], |[a, b, ..]| signed(a >> (b & 31), b >> 16 & 127)),
    row("s_bfe_u64", U(64), NonZero, &[U64, U32], |[a, b, ..]| unsigned(a >> (b & 63), b >> 16 & 127)),
    row("s_bfe_i64", I(64), NonZero, &[I64, U32], |[a, b, ..]| signed(a >> (b & 63), b >> 16 & 127)),
    row("s_bfm_* v_bfm_*", SAME, Unchanged, &[SHIFT, SHIFT], |[a, b, ..]| unsigned(-1, a) << b),
    row("s_bitset0_*", SAME, Unchanged, &[Old(SAME), SHIFT], |[a, b, ..]| a & !(1 << b)),
    row("s_bitset1_*", SAME, Unchanged, &[Old(SAME), SHIFT], |[a, b, ..]| a | 1 << b),
    row("s_pack_ll_b32_b16", U(32), Unchanged, &[U16, U16], |[a, b, ..]| a | b << 16),
    row("s_pack_lh_b32_b16", U(32), Unchanged, &[U16, U32], |[a, b, ..]| a | b >> 16 << 16),
    row("s_pack_hl_b32_b16", U(32), Unchanged, &[U32, U16], |[a, b, ..]| a >> 16 | b << 16),
    row("s_pack_hh_b32_b16", U(32), Unchanged, &[U32, U32], |[a, b, ..]| a >> 16 | b >> 16 << 16),

    row("s_brev_b32 v_bfrev_b32", U(32), Unchanged, &[U32], |[a, ..]| (a as u32).reverse_bits().into()),
    row("s_brev_b64", U(64), Unchanged, &[U64], |[a, ..]| (a as u64).reverse_bits().into()),
    row("s_bcnt0_i32_b32", U(32), NonZero, &[U32], |[a, ..]| 32 - ones(a)),
    row("s_bcnt0_i32_b64", U(32), NonZero, &[U64], |[a, ..]| 64 - ones(a)),
    row("s_bcnt1_i32_*", U(32), NonZero, &[T], |[a, ..]| ones(a)),
    row("s_ff1_i32_* s_ctz_i32_* v_ffbl_b32 v_ctz_i32_b32", I(32), Unchanged, &[T], |[a, ..]| pick(a, a.trailing_zeros().into(), -1)),
    row("s_flbit_i32_b32 s_clz_i32_u32 v_ffbh_u32 v_clz_i32_u32", I(32), Unchanged, &[U32], |[a, ..]| sign_bits(a, 32)),
    row("s_flbit_i32_b64 s_clz_i32_u64", I(32), Unchanged, &[U64], |[a, ..]| sign_bits(a, 64)),
    row("s_flbit_i32 s_cls_i32 v_ffbh_i32 v_cls_i32", I(32), Unchanged, &[I32], |[a, ..]| sign_bits(a, 32)),
    row("s_flbit_i32_i64 s_cls_i32_i64", I(32), Unchanged, &[I64], |[a, ..]| sign_bits(a, 64)),

    row("s_cmp_eq_* v_cmp_eq_* v_cmpx_eq_*", U(1), Condition, &[T, T], |[a, b, ..]| (a == b).into()),
    row("s_cmp_lg_* v_cmp_ne_* v_cmpx_ne_*", U(1), Condition, &[T, T], |[a, b, ..]| (a != b).into()),
    row("s_cmp_lt_* v_cmp_lt_* v_cmpx_lt_*", U(1), Condition, &[T, T], |[a, b, ..]| (a < b).into()),
    row("s_cmp_le_* v_cmp_le_* v_cmpx_le_*", U(1), Condition, &[T, T], |[a, b, ..]| (a <= b).into()),
    row("s_cmp_gt_* v_cmp_gt_* v_cmpx_gt_*", U(1), Condition, &[T, T], |[a, b, ..]| (a > b).into()),
    row("s_cmp_ge_* v_cmp_ge_* v_cmpx_ge_*", U(1), Condition, &[T, T], |[a, b, ..]| (a >= b).into()),
    row("s_cmpk_eq_*", U(1), Condition, &[T, SHORT], |[a, b, ..]| (a == b).into()),
    row("s_cmpk_lg_*", U(1), Condition, &[T, SHORT], |[a, b, ..]| (a != b).into()),
    row("s_cmpk_lt_*", U(1), Condition, &[T, SHORT], |[a, b, ..]| (a < b).into()),
    row("s_cmpk_le_*", U(1), Condition, &[T, SHORT], |[a, b, ..]| (a <= b).into()),
    row("s_cmpk_gt_*", U(1), Condition, &[T, SHORT], |[a, b, ..]| (a > b).into()),
    row("s_cmpk_ge_*", U(1), Condition, &[T, SHORT], |[a, b, ..]| (a >= b).into()),
    row("s_bitcmp0_*", U(1), Condition, &[T, SHIFT], |[a, b, ..]| !a >> b & 1),
    row("s_bitcmp1_*", U(1), Condition, &[T, SHIFT], |[a, b, ..]| a >> b & 1),
];

#[rustfmt::skip]
pub const VECTOR: &[Row] = &[
    row("v_cvt_u32_u16", U(32), Unchanged, &[U16], |[a, ..]| a),
    row("v_cndmask_*", SAME, Unchanged, &[T, T, LaneBit], |[a, b, c, _]| pick(c, b, a)),
    // `op_sel` picks the word of each source.
    row("v_pk_mov_b32", U(64), Unchanged, &[U32, U32], |[a, b, ..]| a | b << 32),

    row("v_subrev_* v_subrev_co_* v_subrev_nc_*", SAME, Overflow, &[T, T], |[a, b, ..]| b - a),
    row("v_addc_u32 v_addc_co_u32 v_add_co_ci_u32", U(32), Overflow, &[U32, U32, LaneBit], |[a, b, c, _]| a + b + c),
    row("v_subb_u32 v_subb_co_u32 v_sub_co_ci_u32", U(32), Overflow, &[U32, U32, LaneBit], |[a, b, c, _]| a - b - c),
    row("v_subbrev_u32 v_subbrev_co_u32 v_subrev_co_ci_u32", U(32), Overflow, &[U32, U32, LaneBit], |[a, b, c, _]| b - a - c),
    row("v_add3_u32", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| a + b + c),
    row("v_xad_u32", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| (a ^ b) + c),
    row("v_sad_u32", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| (a - b).abs() + c),

    row("v_min_* v_pk_min_*", SAME, Unchanged, &[T, T], |[a, b, ..]| a.min(b)),
    row("v_max_* v_pk_max_*", SAME, Unchanged, &[T, T], |[a, b, ..]| a.max(b)),
    row("v_min3_* v_pk_min3_*", SAME, Unchanged, &[T, T, T], |[a, b, c, _]| a.min(b).min(c)),
    row("v_max3_* v_pk_max3_*", SAME, Unchanged, &[T, T, T], |[a, b, c, _]| a.max(b).max(c)),
    row("v_med3_*", SAME, Unchanged, &[T, T, T], |[a, b, c, _]| c.clamp(a.min(b), a.max(b))),
    row("v_minmax_*", SAME, Unchanged, &[T, T, T], |[a, b, c, _]| a.min(b).max(c)),
    row("v_maxmin_*", SAME, Unchanged, &[T, T, T], |[a, b, c, _]| a.max(b).min(c)),
    row("v_cvt_pk_u16_u32", U(32), Unchanged, &[U32, U32], |[a, b, ..]| narrow(U(16), a, b)),
    row("v_cvt_pk_i16_i32", U(32), Unchanged, &[I32, I32], |[a, b, ..]| narrow(I(16), a, b)),
    row("v_ashr_pk_u8_i32", U(16), Unchanged, &[I32, I32, U5], |[a, b, c, _]| narrow(U(8), a >> c, b >> c)),
    row("v_ashr_pk_i8_i32", U(16), Unchanged, &[I32, I32, U5], |[a, b, c, _]| narrow(I(8), a >> c, b >> c)),

    row("v_mul_u64", U(64), Unchanged, &[I64, I64], |[a, b, ..]| a * b),
    row("v_mul_u32_u24", U(32), Unchanged, &[U24, U24], |[a, b, ..]| a * b),
    row("v_mul_i32_i24", I(32), Unchanged, &[I24, I24], |[a, b, ..]| a * b),
    row("v_mul_hi_u32_u24", U(32), Unchanged, &[U24, U24], |[a, b, ..]| (a * b) >> 32),
    row("v_mul_hi_i32_i24", I(32), Unchanged, &[I24, I24], |[a, b, ..]| (a * b) >> 32),
    row("v_mad_* v_mad_legacy_* v_pk_mad_*", SAME, Unchanged, &[T, T, T], |[a, b, c, _]| a.wrapping_mul(b).wrapping_add(c)),
    row("v_mad_u32_u16", U(32), Unchanged, &[U16, U16, U32], |[a, b, c, _]| a * b + c),
    row("v_mad_i32_i16", I(32), Unchanged, &[I16, I16, I32], |[a, b, c, _]| a * b + c),
    row("v_mad_u32_u24", U(32), Unchanged, &[U24, U24, U32], |[a, b, c, _]| a * b + c),
    row("v_mad_i32_i24", I(32), Unchanged, &[I24, I24, I32], |[a, b, c, _]| a * b + c),
    row("v_mad_u64_u32 v_mad_co_u64_u32 v_mad_nc_u64_u32", U(64), Overflow, &[U32, U32, U64], |[a, b, c, _]| a * b + c),
    row("v_mad_i64_i32 v_mad_co_i64_i32 v_mad_nc_i64_i32", I(64), Overflow, &[I32, I32, I64], |[a, b, c, _]| a * b + c),
    row("v_dot2_u32_u16", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| dot(a, b, 16, 0) + c),
    row("v_dot4_u32_u8", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| dot(a, b, 8, 0) + c),
    row("v_dot8_u32_u4", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| dot(a, b, 4, 0) + c),
    row("v_dot2_i32_i16", I(32), Unchanged, &[U32, U32, I32], |[a, b, c, _]| dot(a, b, 16, 3) + c),
    row("v_dot4_i32_i8", I(32), Unchanged, &[U32, U32, I32], |[a, b, c, _]| dot(a, b, 8, 3) + c),
    row("v_dot8_i32_i4", I(32), Unchanged, &[U32, U32, I32], |[a, b, c, _]| dot(a, b, 4, 3) + c),
    row("v_dot2c_i32_i16", I(32), Unchanged, &[U32, U32, Old(I(32))], |[a, b, c, _]| dot(a, b, 16, 3) + c),
    row("v_dot4c_i32_i8", I(32), Unchanged, &[U32, U32, Old(I(32))], |[a, b, c, _]| dot(a, b, 8, 3) + c),
    row("v_dot8c_i32_i4", I(32), Unchanged, &[U32, U32, Old(I(32))], |[a, b, c, _]| dot(a, b, 4, 3) + c),
    row("v_dot4_i32_iu8", I(32), Unchanged, &[U32, U32, I32, Signs], |[a, b, c, signs]| dot(a, b, 8, signs) + c),
    row("v_dot8_i32_iu4", I(32), Unchanged, &[U32, U32, I32, Signs], |[a, b, c, signs]| dot(a, b, 4, signs) + c),

    row("v_not_*", SAME, Unchanged, &[T], |[a, ..]| !a),
    row("v_and_*", SAME, Unchanged, &[T, T], |[a, b, ..]| a & b),
    row("v_or_*", SAME, Unchanged, &[T, T], |[a, b, ..]| a | b),
    row("v_xor_*", SAME, Unchanged, &[T, T], |[a, b, ..]| a ^ b),
    row("v_xnor_b32", U(32), Unchanged, &[U32, U32], |[a, b, ..]| !(a ^ b)),
    row("v_or3_b32", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| a | b | c),
    row("v_xor3_b32", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| a ^ b ^ c),
    row("v_and_or_b32", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| a & b | c),
    row("v_bfi_b32", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| a & b | !a & c),
    row("v_bitop3_*", SAME, Unchanged, &[T, T, T, TruthTable], |[a, b, c, table]| truth_table(table, a, b, c)),
    row("v_bitop2_b32", U(32), Unchanged, &[U32, U32, TruthTable], |[a, b, table, _]| truth_table(table, a, b, 0)),
    row("v_bcnt_u32_b32", U(32), Unchanged, &[U32, U32], |[a, b, ..]| ones(a) + b),
    row("v_mbcnt_lo_u32_b32", U(32), Unchanged, &[U32, U32, Lane], |[a, b, lane, _]| ones(unsigned(a, lane)) + b),
    row("v_mbcnt_hi_u32_b32", U(32), Unchanged, &[U32, U32, Lane], |[a, b, lane, _]| ones(unsigned(a << 32, lane)) + b),

    row("v_lshl_*", SAME, Unchanged, &[T, SHIFT], |[a, b, ..]| a << b),
    row("v_lshr_* v_ashr_*", SAME, Unchanged, &[T, SHIFT], |[a, b, ..]| a >> b),
    row("v_lshlrev_* v_pk_lshlrev_*", SAME, Unchanged, &[SHIFT, T], |[a, b, ..]| b << a),
    row("v_lshrrev_* v_ashrrev_* v_pk_lshrrev_* v_pk_ashrrev_*", SAME, Unchanged, &[SHIFT, T], |[a, b, ..]| b >> a),
    row("v_lshl_or_b32", U(32), Unchanged, &[U32, U5, U32], |[a, b, c, _]| a << b | c),
    row("v_lshl_add_u32", U(32), Unchanged, &[U32, U5, U32], |[a, b, c, _]| (a << b) + c),
    row("v_lshl_add_u64", U(64), Unchanged, &[U64, Operand(U(3)), U64], |[a, b, c, _]| (a << b) + c),
    row("v_add_lshl_u32", U(32), Unchanged, &[U32, U32, U5], |[a, b, c, _]| (a + b) << c),
    row("v_bfe_u32", U(32), Unchanged, &[U32, U5, U5], |[a, b, c, _]| unsigned(a >> b, c)),
    row("v_bfe_i32", I(32), Unchanged, &[I32, U5, U5], |[a, b, c, _]| signed(a >> b, c)),
    row("v_alignbit_b32", U(32), Unchanged, &[U32, U32, U5], |[a, b, c, _]| (a << 32 | b) >> c),
    row("v_alignbyte_b32", U(32), Unchanged, &[U32, U32, Operand(U(2))], |[a, b, c, _]| (a << 32 | b) >> (8 * c)),
    row("v_perm_b32", U(32), Unchanged, &[U32, U32, U32], |[a, b, c, _]| permute(a << 32 | b, c)),
];

/// The floating-point instructions that integer code expands to. They round to nearest and keep
/// denormals. The reciprocal is exactly rounded, while the hardware's may be one unit off.
#[rustfmt::skip]
pub const FLOAT: &[Row] = &[
    row("v_cvt_f32_u32 s_cvt_f32_u32", F(32), Unchanged, &[U32], |[a, ..]| bits(a as u32 as f32)),
    row("v_cvt_f32_i32 s_cvt_f32_i32", F(32), Unchanged, &[I32], |[a, ..]| bits(a as i32 as f32)),
    row("v_cvt_f32_ubyte0", F(32), Unchanged, &[U32], |[a, ..]| bits((a as u8).into())),
    row("v_cvt_f32_ubyte1", F(32), Unchanged, &[U32], |[a, ..]| bits(((a >> 8) as u8).into())),
    row("v_cvt_f32_ubyte2", F(32), Unchanged, &[U32], |[a, ..]| bits(((a >> 16) as u8).into())),
    row("v_cvt_f32_ubyte3", F(32), Unchanged, &[U32], |[a, ..]| bits(((a >> 24) as u8).into())),
    row("v_cvt_u32_f32 s_cvt_u32_f32", U(32), Unchanged, &[F32], |[a, ..]| (float(a) as u32).into()),
    row("v_cvt_i32_f32 s_cvt_i32_f32", I(32), Unchanged, &[F32], |[a, ..]| (float(a) as i32).into()),
    row("v_rcp_f32 v_rcp_iflag_f32 v_s_rcp_f32", F(32), Unchanged, &[F32], |[a, ..]| bits(float(a).recip())),
    row("v_trunc_f32 s_trunc_f32", F(32), Unchanged, &[F32], |[a, ..]| bits(float(a).trunc())),
    row("v_add_f32 s_add_f32", F(32), Unchanged, &[F32, F32], |[a, b, ..]| bits(float(a) + float(b))),
    row("v_sub_f32 s_sub_f32", F(32), Unchanged, &[F32, F32], |[a, b, ..]| bits(float(a) - float(b))),
    row("v_subrev_f32", F(32), Unchanged, &[F32, F32], |[a, b, ..]| bits(float(b) - float(a))),
    row("v_mul_f32 s_mul_f32", F(32), Unchanged, &[F32, F32], |[a, b, ..]| bits(float(a) * float(b))),
    row("v_mad_f32 v_madak_f32 v_madmk_f32", F(32), Unchanged, &[F32, F32, F32], unfused),
    row("v_mac_f32", F(32), Unchanged, &[F32, F32, Old(F(32))], unfused),
    row("v_fma_f32 v_fmaak_f32 v_fmamk_f32 s_fmaak_f32 s_fmamk_f32", F(32), Unchanged, &[F32, F32, F32], fused),
    row("v_fmac_f32 s_fmac_f32", F(32), Unchanged, &[F32, F32, Old(F(32))], fused),
    row("v_cmp_ge_f32 s_cmp_ge_f32", U(1), Condition, &[F32, F32], |[a, b, ..]| (float(a) >= float(b)).into()),
    row("v_cmp_gt_f32 s_cmp_gt_f32", U(1), Condition, &[F32, F32], |[a, b, ..]| (float(a) > float(b)).into()),
    row("v_cmp_le_f32 s_cmp_le_f32", U(1), Condition, &[F32, F32], |[a, b, ..]| (float(a) <= float(b)).into()),
    row("v_cmp_lt_f32 s_cmp_lt_f32", U(1), Condition, &[F32, F32], |[a, b, ..]| (float(a) < float(b)).into()),
    row("v_pack_b32_f16", U(32), Unchanged, &[F16, F16], |[a, b, ..]| a | b << 16),
];

fn pick(condition: i128, if_set: i128, if_clear: i128) -> i128 {
    if condition != 0 { if_set } else { if_clear }
}

fn ones(value: i128) -> i128 {
    value.count_ones().into()
}

/// How many of the top bits of a `bits`-bit number equal its sign, or -1 if all do.
fn sign_bits(value: i128, bits: i128) -> i128 {
    let magnitude = value ^ (value >> 127);
    let length = 128 - i128::from(magnitude.leading_zeros());
    pick(magnitude, bits - length, -1)
}

/// Clamps two numbers to the type `to`, and packs them.
fn narrow(to: Number, low: i128, high: i128) -> i128 {
    unsigned(to.clamp(low), to.bits().into()) | to.clamp(high) << to.bits()
}

/// The dot product of two words of `bits`-bit fields. Bits 0 and 1 of `signs` say which are signed.
fn dot(a: i128, b: i128, bits: u8, signs: i128) -> i128 {
    let field = |word: i128, n: u8, is_signed: bool| {
        let number = if is_signed { I(bits) } else { U(bits) };
        number.wrap(word >> (n * bits))
    };
    (0..32 / bits)
        .map(|n| field(a, n, signs & 1 != 0) * field(b, n, signs & 2 != 0))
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
fn truth_table(table: i128, a: i128, b: i128, c: i128) -> i128 {
    let literal = |value: i128, bit: i128| pick(bit, value, !value);
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |sum, row| {
        sum | literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1)
    })
}

fn float(bits: i128) -> f32 {
    f32::from_bits(bits as u32)
}

fn bits(float: f32) -> i128 {
    float.to_bits().into()
}

fn unfused([a, b, c, _]: [i128; 4]) -> i128 {
    bits(float(a) * float(b) + float(c))
}

fn fused([a, b, c, _]: [i128; 4]) -> i128 {
    bits(float(a).mul_add(float(b), float(c)))
}
