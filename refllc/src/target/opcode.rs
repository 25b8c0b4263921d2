//! The instructions. One opcode stands for one operation on every processor that has it; its row
//! says how each generation spells and encodes it.
//!
//! Operands are in the assembler's order. A carry or a comparison's result is an ordinary lane-mask
//! operand, also in the short encoding, where it must be `vcc`. Only `scc` is implicit.

use super::Generation::{self, *};
use super::{Rate, Subtarget};
use Format::*;
use Source::*;

/// The family of an instruction's shortest encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Never reaches the hardware as it is.
    Pseudo,
    /// Scalar arithmetic.
    Sop,
    /// Scalar arithmetic with a 16-bit constant in the instruction word.
    Sopk,
    /// Control: waits, hints and the end of the program.
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    /// Vector arithmetic with only a long encoding.
    Vop3,
    /// Packed vector arithmetic.
    Vop3p,
    Buffer,
    Flat,
    Global,
    Scratch,
}

/// What a source operand holds, which decides how a constant in it is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    B16,
    B32,
    B64,
    /// Two 16-bit values.
    Packed,
    /// One bit for each lane.
    Mask,
}

const READS_SCC: u16 = 1;
const WRITES_SCC: u16 = 2;
/// The first two sources may change places.
const COMMUTES: u16 = 4;
/// The result is in the same register as the last source.
const ACCUMULATES: u16 = 8;
/// Runs at a quarter of the full rate.
const SLOW: u16 = 16;
const LOADS: u16 = 32;
const STORES: u16 = 64;
/// Takes two passes, for a 64-bit result.
const WIDE: u16 = 128;
/// Runs on the double-precision multiplier.
const DOUBLE: u16 = 256;

struct Row {
    sources: &'static [Source],
    flags: u16,
    /// The format and mnemonic from each generation on. An empty mnemonic means that the
    /// instruction no longer exists.
    spellings: &'static [(Generation, Format, &'static str)],
}

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident [$($source:ident)*] [$($flag:ident)*]
       $($generation:ident $format:ident $mnemonic:literal),+;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode { $($(#[$doc])* $name),* }

        const ROWS: &[Row] = &[$(Row {
            sources: &[$($source),*],
            flags: 0 $(| $flag)*,
            spellings: &[$(($generation, $format, $mnemonic)),+],
        }),*];

        impl Opcode {
            pub const ALL: &[Opcode] = &[$(Opcode::$name),*];
        }
    };
}

opcodes! {
    Copy [] [] Gfx7 Pseudo "COPY";
    /// Concatenates its sources, the lowest first.
    RegSequence [] [] Gfx7 Pseudo "REG_SEQUENCE";
    ImplicitDef [] [] Gfx7 Pseudo "IMPLICIT_DEF";
    /// Emits nothing, but keeps its sources alive up to here.
    Kill [] [] Gfx7 Pseudo "KILL";
    /// Ends a callable function. The sources are the registers that hold the result.
    Return [] [] Gfx7 Pseudo "s_setpc_b64", Gfx1250 Pseudo "s_set_pc_i64";
    /// Ends a shader that has a result. The sources are the registers that hold it.
    ReturnToEpilog [] [] Gfx7 Pseudo "SI_RETURN_TO_EPILOG";
    /// Moves any 64-bit constant, with one instruction or two.
    SMovB64Imm [B64] [] Gfx7 Sop "S_MOV_B64_IMM_PSEUDO";
    /// Moves any 64-bit constant or register, with one instruction or two.
    VMovB64Pseudo [B64] [WIDE] Gfx7 Vop1 "V_MOV_B64_PSEUDO";

    SEndpgm [] [] Gfx7 Sopp "s_endpgm";
    SNop [] [] Gfx7 Sopp "s_nop";
    SSendmsg [] [] Gfx7 Sopp "s_sendmsg";
    SSetregImm32 [] [] Gfx7 Sopp "s_setreg_imm32_b32";
    SClause [] [] Gfx10 Sopp "s_clause";
    SDelayAlu [] [] Gfx11 Sopp "s_delay_alu";
    SWaitcnt [] [] Gfx7 Sopp "s_waitcnt";
    SWaitAlu [] [] Gfx10 Sopp "s_waitcnt_depctr", Gfx12 Sopp "s_wait_alu";
    SWaitLoadcnt [] [] Gfx12 Sopp "s_wait_loadcnt";
    SWaitLoadcntDscnt [] [] Gfx12 Sopp "s_wait_loadcnt_dscnt";
    SWaitDscnt [] [] Gfx12 Sopp "s_wait_dscnt";
    SWaitExpcnt [] [] Gfx12 Sopp "s_wait_expcnt", Gfx1250 Sopp "";
    SWaitSamplecnt [] [] Gfx12 Sopp "s_wait_samplecnt", Gfx1250 Sopp "";
    SWaitBvhcnt [] [] Gfx12 Sopp "s_wait_bvhcnt", Gfx1250 Sopp "";
    SWaitKmcnt [] [] Gfx12 Sopp "s_wait_kmcnt";
    SWaitXcnt [] [] Gfx1250 Sopp "s_wait_xcnt";

    SMovB32 [B32] [] Gfx7 Sop "s_mov_b32";
    SMovB64 [B64] [] Gfx7 Sop "s_mov_b64";
    SMovkI32 [B32] [] Gfx7 Sopk "s_movk_i32";
    SBrevB32 [B32] [] Gfx7 Sop "s_brev_b32";
    SNotB32 [B32] [WRITES_SCC] Gfx7 Sop "s_not_b32";
    SNotB64 [B64] [WRITES_SCC] Gfx7 Sop "s_not_b64";
    SSextI32I8 [B32] [] Gfx7 Sop "s_sext_i32_i8";
    SSextI32I16 [B32] [] Gfx7 Sop "s_sext_i32_i16";
    SBitset0B32 [B32 B32] [ACCUMULATES] Gfx7 Sop "s_bitset0_b32";
    SBitset1B32 [B32 B32] [ACCUMULATES] Gfx7 Sop "s_bitset1_b32";
    SAddI32 [B32 B32] [COMMUTES WRITES_SCC] Gfx7 Sop "s_add_i32", Gfx12 Sop "s_add_co_i32";
    SAddU32 [B32 B32] [COMMUTES WRITES_SCC] Gfx7 Sop "s_add_u32", Gfx12 Sop "s_add_co_u32";
    SAddcU32 [B32 B32] [COMMUTES READS_SCC WRITES_SCC] Gfx7 Sop "s_addc_u32", Gfx12 Sop "s_add_co_ci_u32";
    SAddkI32 [B32 B32] [ACCUMULATES WRITES_SCC] Gfx7 Sopk "s_addk_i32", Gfx12 Sopk "s_addk_co_i32";
    SAddU64 [B64 B64] [COMMUTES] Gfx12 Sop "s_add_nc_u64";
    SLshl1AddU32 [B32 B32] [WRITES_SCC] Gfx9 Sop "s_lshl1_add_u32";
    SLshl2AddU32 [B32 B32] [WRITES_SCC] Gfx9 Sop "s_lshl2_add_u32";
    SLshl3AddU32 [B32 B32] [WRITES_SCC] Gfx9 Sop "s_lshl3_add_u32";
    SLshl4AddU32 [B32 B32] [WRITES_SCC] Gfx9 Sop "s_lshl4_add_u32";
    SSubI32 [B32 B32] [WRITES_SCC] Gfx7 Sop "s_sub_i32", Gfx12 Sop "s_sub_co_i32";
    SSubU32 [B32 B32] [WRITES_SCC] Gfx7 Sop "s_sub_u32", Gfx12 Sop "s_sub_co_u32";
    SSubbU32 [B32 B32] [READS_SCC WRITES_SCC] Gfx7 Sop "s_subb_u32", Gfx12 Sop "s_sub_co_ci_u32";
    SSubU64 [B64 B64] [] Gfx12 Sop "s_sub_nc_u64";
    SMulI32 [B32 B32] [COMMUTES] Gfx7 Sop "s_mul_i32";
    SMulkI32 [B32 B32] [ACCUMULATES] Gfx7 Sopk "s_mulk_i32";
    SMulHiU32 [B32 B32] [COMMUTES] Gfx9 Sop "s_mul_hi_u32";
    SMulHiI32 [B32 B32] [COMMUTES] Gfx9 Sop "s_mul_hi_i32";
    SMulU64 [B64 B64] [COMMUTES] Gfx12 Sop "s_mul_u64";
    SAndB32 [B32 B32] [COMMUTES WRITES_SCC] Gfx7 Sop "s_and_b32";
    SAndB64 [B64 B64] [COMMUTES WRITES_SCC] Gfx7 Sop "s_and_b64";
    SOrB32 [B32 B32] [COMMUTES WRITES_SCC] Gfx7 Sop "s_or_b32";
    SOrB64 [B64 B64] [COMMUTES WRITES_SCC] Gfx7 Sop "s_or_b64";
    SXorB32 [B32 B32] [COMMUTES WRITES_SCC] Gfx7 Sop "s_xor_b32";
    SXorB64 [B64 B64] [COMMUTES WRITES_SCC] Gfx7 Sop "s_xor_b64";
    SXnorB32 [B32 B32] [COMMUTES WRITES_SCC] Gfx7 Sop "s_xnor_b32";
    SAndn2B32 [B32 B32] [WRITES_SCC] Gfx7 Sop "s_andn2_b32", Gfx11 Sop "s_and_not1_b32";
    SAndn2B64 [B64 B64] [WRITES_SCC] Gfx7 Sop "s_andn2_b64", Gfx11 Sop "s_and_not1_b64";
    SOrn2B32 [B32 B32] [WRITES_SCC] Gfx7 Sop "s_orn2_b32", Gfx11 Sop "s_or_not1_b32";
    SLshlB32 [B32 B32] [WRITES_SCC] Gfx7 Sop "s_lshl_b32";
    SLshlB64 [B64 B32] [WRITES_SCC] Gfx7 Sop "s_lshl_b64";
    SLshrB32 [B32 B32] [WRITES_SCC] Gfx7 Sop "s_lshr_b32";
    SLshrB64 [B64 B32] [WRITES_SCC] Gfx7 Sop "s_lshr_b64";
    SAshrI32 [B32 B32] [WRITES_SCC] Gfx7 Sop "s_ashr_i32";
    SAshrI64 [B64 B32] [WRITES_SCC] Gfx7 Sop "s_ashr_i64";
    SBfeU32 [B32 B32] [WRITES_SCC] Gfx7 Sop "s_bfe_u32";
    SBfeI32 [B32 B32] [WRITES_SCC] Gfx7 Sop "s_bfe_i32";
    SBfeU64 [B64 B32] [WRITES_SCC] Gfx7 Sop "s_bfe_u64";
    SBfeI64 [B64 B32] [WRITES_SCC] Gfx7 Sop "s_bfe_i64";
    SPackLlB32B16 [B32 B32] [] Gfx9 Sop "s_pack_ll_b32_b16";
    SPackLhB32B16 [B32 B32] [] Gfx9 Sop "s_pack_lh_b32_b16";
    SPackHhB32B16 [B32 B32] [] Gfx9 Sop "s_pack_hh_b32_b16";
    SPackHlB32B16 [B32 B32] [] Gfx11 Sop "s_pack_hl_b32_b16";
    SCselectB32 [B32 B32] [READS_SCC] Gfx7 Sop "s_cselect_b32";
    SCselectB64 [B64 B64] [READS_SCC] Gfx7 Sop "s_cselect_b64";
    SCmpLgU32 [B32 B32] [COMMUTES WRITES_SCC] Gfx7 Sop "s_cmp_lg_u32";
    SCmpLgU64 [B64 B64] [COMMUTES WRITES_SCC] Gfx8 Sop "s_cmp_lg_u64";

    VMovB16 [B16] [] Gfx11 Vop1 "v_mov_b16";
    VMovB32 [B32] [] Gfx7 Vop1 "v_mov_b32";
    VMovB64 [B64] [WIDE] Gfx1250 Vop1 "v_mov_b64";
    VNotB32 [B32] [] Gfx7 Vop1 "v_not_b32";
    VBfrevB32 [B32] [] Gfx7 Vop1 "v_bfrev_b32";
    VReadfirstlaneB32 [B32] [] Gfx7 Vop1 "v_readfirstlane_b32";
    VCndmaskB32 [B32 B32 Mask] [] Gfx7 Vop2 "v_cndmask_b32";
    VCmpEqU32 [B32 B32] [COMMUTES] Gfx7 Vopc "v_cmp_eq_u32";
    VCmpNeU32 [B32 B32] [COMMUTES] Gfx7 Vopc "v_cmp_ne_u32";
    VAddCoU32 [B32 B32] [COMMUTES] Gfx7 Vop2 "v_add_i32", Gfx8 Vop2 "v_add_u32", Gfx9 Vop2 "v_add_co_u32", Gfx10 Vop3 "v_add_co_u32";
    VSubCoU32 [B32 B32] [] Gfx7 Vop2 "v_sub_i32", Gfx8 Vop2 "v_sub_u32", Gfx9 Vop2 "v_sub_co_u32", Gfx10 Vop3 "v_sub_co_u32";
    VSubrevCoU32 [B32 B32] [] Gfx7 Vop2 "v_subrev_i32", Gfx8 Vop2 "v_subrev_u32", Gfx9 Vop2 "v_subrev_co_u32", Gfx10 Vop3 "v_subrev_co_u32";
    VAddcU32 [B32 B32 Mask] [COMMUTES] Gfx7 Vop2 "v_addc_u32", Gfx9 Vop2 "v_addc_co_u32", Gfx10 Vop2 "v_add_co_ci_u32";
    VSubbU32 [B32 B32 Mask] [] Gfx7 Vop2 "v_subb_u32", Gfx9 Vop2 "v_subb_co_u32", Gfx10 Vop2 "v_sub_co_ci_u32";
    VSubbrevU32 [B32 B32 Mask] [] Gfx7 Vop2 "v_subbrev_u32", Gfx9 Vop2 "v_subbrev_co_u32", Gfx10 Vop2 "v_subrev_co_ci_u32";
    VAddU32 [B32 B32] [COMMUTES] Gfx9 Vop2 "v_add_u32", Gfx10 Vop2 "v_add_nc_u32";
    VSubU32 [B32 B32] [] Gfx9 Vop2 "v_sub_u32", Gfx10 Vop2 "v_sub_nc_u32";
    VSubrevU32 [B32 B32] [] Gfx9 Vop2 "v_subrev_u32", Gfx10 Vop2 "v_subrev_nc_u32";
    VAddU16 [B16 B16] [COMMUTES] Gfx8 Vop2 "v_add_u16", Gfx10 Vop3 "v_add_nc_u16";
    VSubU16 [B16 B16] [] Gfx8 Vop2 "v_sub_u16", Gfx10 Vop3 "v_sub_nc_u16";
    VSubrevU16 [B16 B16] [] Gfx8 Vop2 "v_subrev_u16", Gfx10 Vop3 "";
    VAddU64 [B64 B64] [COMMUTES WIDE] Gfx1250 Vop2 "v_add_nc_u64";
    VSubU64 [B64 B64] [WIDE] Gfx1250 Vop2 "v_sub_nc_u64";
    VAdd3U32 [B32 B32 B32] [COMMUTES] Gfx9 Vop3 "v_add3_u32";
    VXadU32 [B32 B32 B32] [COMMUTES] Gfx9 Vop3 "v_xad_u32";
    VLshlAddU32 [B32 B32 B32] [] Gfx9 Vop3 "v_lshl_add_u32";
    VLshlAddU64 [B64 B32 B64] [] Gfx1250 Vop3 "v_lshl_add_u64";
    VAddLshlU32 [B32 B32 B32] [COMMUTES] Gfx9 Vop3 "v_add_lshl_u32";
    VMulLoU16 [B16 B16] [COMMUTES] Gfx8 Vop2 "v_mul_lo_u16", Gfx10 Vop3 "v_mul_lo_u16";
    VMulLoU32 [B32 B32] [COMMUTES SLOW] Gfx7 Vop3 "v_mul_lo_u32";
    VMulHiU32 [B32 B32] [COMMUTES SLOW] Gfx7 Vop3 "v_mul_hi_u32";
    VMulHiI32 [B32 B32] [COMMUTES SLOW] Gfx7 Vop3 "v_mul_hi_i32";
    VMulU64 [B64 B64] [COMMUTES DOUBLE] Gfx1250 Vop2 "v_mul_u64";
    VMulU32U24 [B32 B32] [COMMUTES] Gfx7 Vop2 "v_mul_u32_u24";
    VMulI32I24 [B32 B32] [COMMUTES] Gfx7 Vop2 "v_mul_i32_i24";
    VMulHiU32U24 [B32 B32] [COMMUTES] Gfx7 Vop2 "v_mul_hi_u32_u24";
    VMulHiI32I24 [B32 B32] [COMMUTES] Gfx7 Vop2 "v_mul_hi_i32_i24";
    VMadU16 [B16 B16 B16] [COMMUTES] Gfx8 Vop3 "v_mad_u16", Gfx9 Vop3 "v_mad_legacy_u16", Gfx10 Vop3 "v_mad_u16";
    VMadU32 [B32 B32 B32] [COMMUTES SLOW] Gfx1250 Vop3 "v_mad_u32";
    VMadU32U24 [B32 B32 B32] [COMMUTES] Gfx7 Vop3 "v_mad_u32_u24";
    VMadI32I24 [B32 B32 B32] [COMMUTES] Gfx7 Vop3 "v_mad_i32_i24";
    VMadU64U32 [B32 B32 B64] [COMMUTES SLOW] Gfx7 Vop3 "v_mad_u64_u32", Gfx12 Vop3 "v_mad_co_u64_u32";
    VMadI64I32 [B32 B32 B64] [COMMUTES SLOW] Gfx7 Vop3 "v_mad_i64_i32", Gfx12 Vop3 "v_mad_co_i64_i32";
    VMadNcU64U32 [B32 B32 B64] [COMMUTES SLOW] Gfx1250 Vop3 "v_mad_nc_u64_u32";
    VMadNcI64I32 [B32 B32 B64] [COMMUTES SLOW] Gfx1250 Vop3 "v_mad_nc_i64_i32";
    VAndB16 [B16 B16] [COMMUTES] Gfx11 Vop3 "v_and_b16";
    VOrB16 [B16 B16] [COMMUTES] Gfx11 Vop3 "v_or_b16";
    VXorB16 [B16 B16] [COMMUTES] Gfx11 Vop3 "v_xor_b16";
    VAndB32 [B32 B32] [COMMUTES] Gfx7 Vop2 "v_and_b32";
    VOrB32 [B32 B32] [COMMUTES] Gfx7 Vop2 "v_or_b32";
    VXorB32 [B32 B32] [COMMUTES] Gfx7 Vop2 "v_xor_b32";
    VOr3B32 [B32 B32 B32] [COMMUTES] Gfx9 Vop3 "v_or3_b32";
    VXor3B32 [B32 B32 B32] [COMMUTES] Gfx10 Vop3 "v_xor3_b32";
    VAndOrB32 [B32 B32 B32] [COMMUTES] Gfx9 Vop3 "v_and_or_b32";
    VLshlOrB32 [B32 B32 B32] [] Gfx9 Vop3 "v_lshl_or_b32";
    VBitop3B32 [B32 B32 B32] [] Gfx1250 Vop3 "v_bitop3_b32";
    VBfiB32 [B32 B32 B32] [] Gfx7 Vop3 "v_bfi_b32";
    VBfeU32 [B32 B32 B32] [] Gfx7 Vop3 "v_bfe_u32";
    VBfeI32 [B32 B32 B32] [] Gfx7 Vop3 "v_bfe_i32";
    VAlignbitB32 [B32 B32 B16] [] Gfx7 Vop3 "v_alignbit_b32";
    VPermB32 [B32 B32 B32] [] Gfx8 Vop3 "v_perm_b32";
    VLshlB32 [B32 B32] [] Gfx7 Vop2 "v_lshl_b32", Gfx8 Vop2 "";
    VLshrB32 [B32 B32] [] Gfx7 Vop2 "v_lshr_b32", Gfx8 Vop2 "";
    VAshrI32 [B32 B32] [] Gfx7 Vop2 "v_ashr_i32", Gfx8 Vop2 "";
    VLshlrevB32 [B32 B32] [] Gfx7 Vop2 "v_lshlrev_b32";
    VLshrrevB32 [B32 B32] [] Gfx7 Vop2 "v_lshrrev_b32";
    VAshrrevI32 [B32 B32] [] Gfx7 Vop2 "v_ashrrev_i32";
    VLshlrevB16 [B16 B16] [] Gfx8 Vop2 "v_lshlrev_b16", Gfx10 Vop3 "v_lshlrev_b16";
    VLshrrevB16 [B16 B16] [] Gfx8 Vop2 "v_lshrrev_b16", Gfx10 Vop3 "v_lshrrev_b16";
    VAshrrevI16 [B16 B16] [] Gfx8 Vop2 "v_ashrrev_i16", Gfx10 Vop3 "v_ashrrev_i16";
    VLshlB64 [B64 B32] [WIDE] Gfx7 Vop3 "v_lshl_b64", Gfx8 Vop3 "";
    VLshrB64 [B64 B32] [WIDE] Gfx7 Vop3 "v_lshr_b64", Gfx8 Vop3 "";
    VAshrI64 [B64 B32] [WIDE] Gfx7 Vop3 "v_ashr_i64", Gfx8 Vop3 "";
    VLshlrevB64 [B32 B64] [WIDE] Gfx8 Vop3 "v_lshlrev_b64", Gfx12 Vop2 "v_lshlrev_b64";
    VLshrrevB64 [B32 B64] [WIDE] Gfx8 Vop3 "v_lshrrev_b64";
    VAshrrevI64 [B32 B64] [WIDE] Gfx8 Vop3 "v_ashrrev_i64";
    VPkAddU16 [Packed Packed] [COMMUTES] Gfx9 Vop3p "v_pk_add_u16";
    VPkSubI16 [Packed Packed] [] Gfx9 Vop3p "v_pk_sub_i16";
    VPkMulLoU16 [Packed Packed] [COMMUTES] Gfx9 Vop3p "v_pk_mul_lo_u16";
    VPkMadU16 [Packed Packed Packed] [COMMUTES] Gfx9 Vop3p "v_pk_mad_u16";
    VPkLshlrevB16 [Packed Packed] [] Gfx9 Vop3p "v_pk_lshlrev_b16";
    VPkLshrrevB16 [Packed Packed] [] Gfx9 Vop3p "v_pk_lshrrev_b16";
    VPkAshrrevI16 [Packed Packed] [] Gfx9 Vop3p "v_pk_ashrrev_i16";
    VDot2U32U16 [Packed Packed B32] [COMMUTES] Gfx9 Vop3p "v_dot2_u32_u16";
    VDot2I32I16 [Packed Packed B32] [COMMUTES] Gfx9 Vop3p "v_dot2_i32_i16";
    VDot4U32U8 [B32 B32 B32] [COMMUTES] Gfx9 Vop3p "v_dot4_u32_u8";
    VDot4I32I8 [B32 B32 B32] [COMMUTES] Gfx9 Vop3p "v_dot4_i32_i8";
    VDot4I32Iu8 [B32 B32 B32] [] Gfx11 Vop3p "v_dot4_i32_iu8";
    VDot4cI32I8 [B32 B32 B32] [COMMUTES ACCUMULATES] Gfx10 Vop2 "v_dot4c_i32_i8";
    VDot8U32U4 [B32 B32 B32] [COMMUTES] Gfx9 Vop3p "v_dot8_u32_u4";
    VDot8I32I4 [B32 B32 B32] [COMMUTES] Gfx9 Vop3p "v_dot8_i32_i4";
    VDot8I32Iu4 [B32 B32 B32] [] Gfx11 Vop3p "v_dot8_i32_iu4";

    /// Sources: the address.
    SLoad [] [LOADS] Gfx7 Smem "s_load";
    /// Sources: optionally a 64-bit vector address, then the resource and a scalar offset.
    BufferLoad [] [LOADS] Gfx7 Buffer "buffer_load";
    /// Sources: the data, then as for a load.
    BufferStore [] [STORES] Gfx7 Buffer "buffer_store";
    /// Sources: the address.
    FlatLoad [] [LOADS] Gfx7 Flat "flat_load";
    /// Sources: the address and the data.
    FlatStore [] [STORES] Gfx7 Flat "flat_store";
    /// Sources: a vector address, or a vector offset and a scalar address.
    GlobalLoad [] [LOADS] Gfx9 Global "global_load";
    /// Sources: as for a load, with the data second.
    GlobalStore [] [STORES] Gfx9 Global "global_store";
    /// Restores a register. Sources: before gfx11 the stack's resource, then the stack pointer.
    StackLoad [] [LOADS] Gfx7 Buffer "buffer_load", Gfx11 Scratch "scratch_load";
    /// Saves a register. Sources: the register, then as for a load.
    StackStore [] [STORES] Gfx7 Buffer "buffer_store", Gfx11 Scratch "scratch_store";
}

/// Pairs that do the same with their first two sources exchanged.
const REVERSED: [(Opcode, Opcode); 7] = [
    (Opcode::VSubCoU32, Opcode::VSubrevCoU32),
    (Opcode::VSubbU32, Opcode::VSubbrevU32),
    (Opcode::VSubU32, Opcode::VSubrevU32),
    (Opcode::VSubU16, Opcode::VSubrevU16),
    (Opcode::VLshlB32, Opcode::VLshlrevB32),
    (Opcode::VLshrB32, Opcode::VLshrrevB32),
    (Opcode::VAshrI32, Opcode::VAshrrevI32),
];

impl Opcode {
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    fn flag(self, flag: u16) -> bool {
        self.row().flags & flag != 0
    }

    fn spelling(self, target: &Subtarget) -> (Generation, Format, &'static str) {
        let spellings = self.row().spellings;
        let current = spellings.iter().rfind(|row| target.since(row.0));
        *current.unwrap_or(&spellings[0])
    }

    /// Whether `target`'s generation has it. The dot products also need their feature.
    pub fn exists_on(self, target: &Subtarget) -> bool {
        let (generation, _, mnemonic) = self.spelling(target);
        target.since(generation) && !mnemonic.is_empty()
    }

    /// The mnemonic, without a suffix for the encoding or the size of a memory access.
    pub fn mnemonic(self, target: &Subtarget) -> &'static str {
        self.spelling(target).2
    }

    pub fn format(self, target: &Subtarget) -> Format {
        self.spelling(target).1
    }

    /// The kind of each source. Empty for all but arithmetic.
    pub fn sources(self) -> &'static [Source] {
        self.row().sources
    }

    /// Whether there is a 32-bit encoding besides the 64-bit one.
    pub fn has_short_encoding(self, target: &Subtarget) -> bool {
        matches!(self.format(target), Vop1 | Vop2 | Vopc)
    }

    /// The opcode that gives the same result from the first two sources exchanged.
    pub fn commuted(self, target: &Subtarget) -> Option<Opcode> {
        if self.flag(COMMUTES) {
            return Some(self);
        }
        let both_ways = REVERSED.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        let (_, reversed) = both_ways.into_iter().find(|pair| pair.0 == self)?;
        reversed.exists_on(target).then_some(reversed)
    }

    fn first_format(self) -> Format {
        self.row().spellings[0].1
    }

    /// Vector arithmetic.
    pub fn is_valu(self) -> bool {
        matches!(self.first_format(), Vop1 | Vop2 | Vopc | Vop3 | Vop3p)
    }

    /// Scalar arithmetic.
    pub fn is_salu(self) -> bool {
        matches!(self.first_format(), Sop | Sopk)
    }

    /// A vector memory access.
    pub fn is_vmem(self) -> bool {
        matches!(self.first_format(), Buffer | Flat | Global)
    }

    pub fn is_move(self) -> bool {
        use Opcode::*;
        matches!(
            self,
            SMovB32 | SMovB64 | SMovB64Imm | VMovB16 | VMovB32 | VMovB64 | VMovB64Pseudo
        )
    }

    pub fn uses_stack(self) -> bool {
        matches!(self, Self::StackLoad | Self::StackStore)
    }

    pub fn ends_function(self) -> bool {
        matches!(self, Self::Return | Self::ReturnToEpilog | Self::SEndpgm)
    }

    pub fn reads_scc(self) -> bool {
        self.flag(READS_SCC)
    }

    pub fn writes_scc(self) -> bool {
        self.flag(WRITES_SCC)
    }

    /// Whether the result is in the same register as the last source, which is not printed.
    pub fn accumulates(self) -> bool {
        self.flag(ACCUMULATES)
    }

    /// The latency class of its first result.
    pub fn rate(self) -> Rate {
        let flagged = [
            (SLOW, Rate::Multiply),
            (WIDE, Rate::Wide),
            (DOUBLE, Rate::Double),
        ];
        match flagged.iter().find(|row| self.flag(row.0)) {
            Some(row) => row.1,
            None if self.is_valu() => Rate::Vector,
            None if self.is_vmem() => Rate::VectorMemory,
            None if self.loads() => Rate::ScalarMemory,
            None => Rate::Scalar,
        }
    }

    pub fn loads(self) -> bool {
        self.flag(LOADS)
    }

    pub fn stores(self) -> bool {
        self.flag(STORES)
    }
}
