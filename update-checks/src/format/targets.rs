//! Where a function starts and ends in each target's assembly.
//!
//! The rows draw the same bounds as LLVM's script does, down to which directives are left out of the
//! checks, since any other choice would rewrite every existing test.

use super::Dialect;
use super::assembly::{Assembly, SpirV, Syntax, Tidy};

// `f:   # @f`, with each target's comment leader between the two parts.
const LABEL: &str = r"^(?<label>[^:\n]+):[ \t]*";
const NAME: &str = r"[ \t]*@(?<name>[^\n]+)\n";
const UNQUOTED_NAME: &str = r#"[ \t]*@(?<name>[^"\n]+)\n"#;
// As above for Mach-O, whose symbols always start with an underscore.
const MACH_O_LABEL: &str = r"^_(?<label>[^:\n]+):[ \t]*";
const OPTIONAL_ARM_NAME: &str = r"(?:@+[ \t]*@(?<name>[^\n]+))?\n";

const LOCAL_ALIAS: &str =
    r"(?:\s*\.?L[^\n]+\$local:\n)?(?:\s*\.type\s+\.?L[^\n]+\$local,@function\n)?";
const BEGIN_LABEL: &str = r"(?:\s*\.?Lfunc_begin[^:\n]*:\n)?";
const START_PROC: &str = r"(?:[ \t]+\.cfi_startproc\n)?";
const ANY_DIRECTIVES: &str = r"[^:]*?";
/// The body starts at the comment that names the first basic block.
const FIRST_BLOCK: &str = r"(?<body>^##?[ \t]+[^:]+:)";

const UP_TO_FIRST_BLOCK: &str = r"(?:\s*\.?Lfunc_begin[^:\n]*:\n)?[^:]*?(?<body>^##?[ \t]+[^:]+:)";

/// The end label, which Mach-O spells without the dot, and any blank lines before it.
const BLANKS_AND_END_LABEL: &str = r"\s*.Lfunc_end\d+:\n";
const END_LABEL: &str = r"\n(?:\$|.L)func_end\d+:\n";
const ARM_END_COMMENT: &str = r"^[ \t]*@ -- End function";

const fn syntax(head: &'static [&'static str], end: &'static str) -> Syntax {
    Syntax {
        head,
        end,
        manglings: &["_"],
        announcement: None,
        separator: ":",
        tidy: Tidy::Nothing,
        has_labels: true,
    }
}

const fn plain(head: &'static [&'static str], end: &'static str) -> Assembly {
    Assembly::new(syntax(head, end))
}

const fn arm(head: &'static [&'static str], end: &'static str) -> Syntax {
    Syntax {
        manglings: &[],
        tidy: Tidy::LeadingKill,
        ..syntax(head, end)
    }
}

static AARCH64: Assembly = Assembly::new(arm(
    &[
        r"^(?<label>_?[a-zA-Z][^:\n]*):[ \t]*(?://[ \t]*@(?<name>[^\n]+?))?",
        r"(?: Function| Tail Call)?\n",
        START_PROC,
    ],
    r"^\s*(?:\.Lfunc_end\d+:|// -- End function)",
));

static AARCH64_MACH_O: Assembly = Assembly::new(arm(
    &[MACH_O_LABEL, ";", NAME, r"(?:[ \t]*\.cfi_startproc\n\s*)?"],
    r"(?:[ \t]*\.cfi_endproc\n\s*)?^[ \t]*; -- End function",
));

static AMDGPU: Assembly = Assembly::new(Syntax {
    manglings: &["_", ".L"],
    ..syntax(
        &[
            r",@function\n(?:\s*\.amdgpu_hsa_kernel [^\n]+\n)?",
            r"(?<label>[^,:\n]+):(?:[ \t]*;+[ \t]*@(?<name>[^\n]+))?\n",
        ],
        r"\n\s*(?:\.Lfunc_end\d+:\n|\.section)",
    )
});

static ARM: Assembly = Assembly::new(arm(
    &[
        r"^(?<label>[0-9a-zA-Z_$]+):[ \t]*",
        OPTIONAL_ARM_NAME,
        LOCAL_ALIAS,
        r"\s+\.fnstart\n",
    ],
    r"^.Lfunc_end\d+:",
));

static ARM_DARWIN: Assembly = Assembly::new(Syntax {
    announcement: Some((".globl\t_", " ")),
    ..arm(&[MACH_O_LABEL, r"[^\n]*\n"], ARM_END_COMMENT)
});

static ARM_IOS: Assembly = Assembly::new(arm(&[MACH_O_LABEL, OPTIONAL_ARM_NAME], ARM_END_COMMENT));

static THUMB_MACH_O: Assembly = Assembly::new(arm(
    &[
        MACH_O_LABEL,
        OPTIONAL_ARM_NAME,
        r"(?:[ \t]*\.cfi_startproc\n[ \t]*)?",
    ],
    r"\n[ \t]*\.cfi_endproc\n",
));

static THUMB_DARWIN: Assembly = Assembly::new(arm(
    &[MACH_O_LABEL, OPTIONAL_ARM_NAME],
    r"\n[ \t]*@ -- End function",
));

static THUMB_V7S_DARWIN: Assembly = Assembly::new(arm(
    &[MACH_O_LABEL, OPTIONAL_ARM_NAME],
    r"\n[ \t]*\.data_region\n",
));

/// For a target that has no row.
static OTHER: Assembly = plain(&[], "");

static AVR_AND_MSP430: Assembly = plain(&[LABEL, ";+", NAME], END_LABEL);
static BPF: Assembly = plain(&[LABEL, "#+", NAME, START_PROC], BLANKS_AND_END_LABEL);
static HEXAGON: Assembly = plain(&[LABEL, "//", NAME], END_LABEL);
static LANAI: Assembly = plain(&[LABEL, "!+", NAME, START_PROC], BLANKS_AND_END_LABEL);
static M68K: Assembly = plain(&[LABEL, ";", NAME, LOCAL_ALIAS], BLANKS_AND_END_LABEL);
static SPARC: Assembly = plain(&[LABEL, "!+", NAME], BLANKS_AND_END_LABEL);
static SYSTEMZ: Assembly = plain(&[LABEL, "#+", NAME, START_PROC], END_LABEL);
static XTENSA: Assembly = plain(&[LABEL, "#", UNQUOTED_NAME], END_LABEL);

static WEBASSEMBLY: Assembly = plain(
    &[LABEL, "#+", NAME],
    r"\n\s*(?:\.Lfunc_end\d+:\n|end_function)",
);

static CSKY: Assembly = Assembly::new(Syntax {
    tidy: Tidy::LeadingKill,
    ..syntax(
        &[LABEL, "#+", UNQUOTED_NAME, UP_TO_FIRST_BLOCK],
        BLANKS_AND_END_LABEL,
    )
});

static LOONGARCH: Assembly = plain(
    &[LABEL, "#+", NAME, UP_TO_FIRST_BLOCK],
    BLANKS_AND_END_LABEL,
);

static RISCV: Assembly = plain(
    &[LABEL, "#+", NAME, LOCAL_ALIAS, UP_TO_FIRST_BLOCK],
    BLANKS_AND_END_LABEL,
);

static VE: Assembly = plain(
    &[LABEL, "#+", UNQUOTED_NAME, LOCAL_ALIAS, UP_TO_FIRST_BLOCK],
    BLANKS_AND_END_LABEL,
);

static MIPS: Assembly = plain(
    &[
        LABEL,
        "#+",
        NAME,
        ANY_DIRECTIVES,
        r"(?:\s*\.?Ltmp[^:\n]*:\n)?",
        ANY_DIRECTIVES,
        r"(?:^[ \t]+\.(?:frame|f?mask|set)[^\n]*\n)+",
    ],
    r"\n(?:[ \t]+\.set[^\n]*\n)*[ \t]+\.end.*?\n(?:\$|\.L)func_end\d+:\n",
);

static NVPTX: Assembly = Assembly::new(Syntax {
    manglings: &[],
    separator: "(",
    has_labels: false,
    ..syntax(
        &[
            r"^(?:\.(?:func|visible|weak|entry|noreturn|extern)\s+)+(?:\([^)]*\)\s*)?",
            r"(?<label>[^(\n]+)\([^)]*\)(?:\s*//[^\n]*)?\n",
        ],
        r"\n(?:\s*// -- End function|\}\n)",
    )
});

static POWERPC: Assembly = Assembly::new(Syntax {
    manglings: &["_", "."],
    announcement: Some(("Begin function ", "\n")),
    tidy: Tidy::PowerPc,
    ..syntax(
        &[
            r"^(?<label>\.?[^.:\n]+):(?:[ \t]*#+[ \t]*@(?<name>[^\n]+))?\n",
            r"(?:[^#\n]*\n)*",
        ],
        concat!(
            r"\n(?:[ \t]*\.(?:long|quad|v?byte)[ \t]+[^\n]+\n)*",
            r"(?:\.Lfunc_end\d+|L\.\.(?<own>[^:\n]+)):\n"
        ),
    )
});

static SPIRV: SpirV = SpirV(Assembly::new(Syntax {
    separator: "",
    ..syntax(&[], "")
}));

static X86: Assembly = Assembly::new(Syntax {
    tidy: Tidy::X86,
    ..syntax(
        &[
            LABEL,
            r"#+[ \t]*(?:@| -- Begin function )(?<name>[^\n]+)\n",
            BEGIN_LABEL,
            LOCAL_ALIAS,
            r"(?:[ \t]*\.(?:cfi_startproc|cfi_personality|cfi_lsda|seh_proc|seh_handler)",
            r"(?:[ \t][^\n]*)?\n)*",
            FIRST_BLOCK,
        ],
        concat!(
            r"\s*^\s*(?:[^:\n]+:\s*\n\s*\.size|\.cfi_endproc|\.globl|\.comm|\.(?:sub)?section",
            r"|#+ -- End function)"
        ),
    )
});

/// The dump of `llc -debug-only=isel`, which looks alike on every target.
pub(super) static SELECTION_DAG: Assembly = Assembly::new(Syntax {
    manglings: &[],
    has_labels: false,
    ..syntax(
        &[r"Selected selection DAG: %bb\.0 '(?<label>[^:]*):[^']*'*\n"],
        r"\nTotal amount of phi nodes to update: \d+",
    )
});

/// The dialect of each target. The longest entry that a triple starts with decides.
#[rustfmt::skip]
static TRIPLES: &[(&[&str], &dyn Dialect)] = &[
    (&["aarch64", "arm64", "arm64ec"], &AARCH64),
    (&["aarch64-apple-darwin", "aarch64-apple-ios", "aarch64-apple-macosx", "arm64-apple-darwin",
       "arm64-apple-ios", "arm64-apple-macosx", "arm64_32", "arm64e"], &AARCH64_MACH_O),
    (&["amdgcn", "amdgpu", "r600"], &AMDGPU),
    (&["arm", "thumb"], &ARM),
    (&["armv7-apple-darwin", "armv7k-apple-watchos", "thumbv7k-apple-watchos"], &ARM_DARWIN),
    (&["armv7-apple-ios", "thumbv7-apple-ios"], &ARM_IOS),
    (&["thumb-macho", "thumbv5-macho", "thumbv7em-apple-none-macho"], &THUMB_MACH_O),
    (&["thumbv7-apple-darwin"], &THUMB_DARWIN),
    (&["thumbv7s-apple-darwin"], &THUMB_V7S_DARWIN),
    (&["avr", "msp430"], &AVR_AND_MSP430),
    (&["bpf"], &BPF),
    (&["csky"], &CSKY),
    (&["hexagon"], &HEXAGON),
    (&["lanai"], &LANAI),
    (&["loongarch32", "loongarch64"], &LOONGARCH),
    (&["m68k"], &M68K),
    (&["mips"], &MIPS),
    (&["nvptx"], &NVPTX),
    (&["powerpc", "ppc32", "ppc64"], &POWERPC),
    (&["riscv32", "riscv64"], &RISCV),
    (&["s390x"], &SYSTEMZ),
    (&["sparc"], &SPARC),
    (&["spirv"], &SPIRV),
    (&["ve"], &VE),
    (&["wasm32", "wasm64"], &WEBASSEMBLY),
    (&["i386", "i486", "i586", "i686", "x86"], &X86),
    (&["xtensa"], &XTENSA),
];

/// The targets that LLVM's script reads as x86 when only `-march` names them, which works.
const MARCHES_READ_AS_X86: [&str; 9] = [
    "bpf",
    "csky",
    "loongarch",
    "ppc",
    "riscv",
    "systemz",
    "wasm",
    "x86",
    "xtensa",
];

/// The dialect for a triple, or else for an `-march` value.
pub(super) fn find(triple: Option<&str>, march: Option<&str>) -> &'static dyn Dialect {
    match triple {
        Some(triple) => by_name(triple).unwrap_or(&OTHER),
        None => {
            let march =
                march.filter(|march| !MARCHES_READ_AS_X86.iter().any(|m| march.starts_with(m)));
            march.and_then(by_name).unwrap_or(&X86)
        }
    }
}

fn by_name(name: &str) -> Option<&'static dyn Dialect> {
    let length = |starts: &[&str]| {
        starts
            .iter()
            .filter(|s| name.starts_with(**s))
            .map(|s| s.len())
            .max()
    };
    let rows = TRIPLES
        .iter()
        .filter_map(|(starts, dialect)| Some((length(starts)?, *dialect)));
    rows.max_by_key(|(length, _)| *length)
        .map(|(_, dialect)| dialect)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::scrub::Rules;
    use crate::{Reading, Test};

    #[test]
    fn every_rows_regexes_compile_and_find_nothing_in_prose() {
        let text = b"; RUN: llc | FileCheck %s";
        let test = Test::read("t.ll".as_ref(), text, Reading::default()).unwrap();
        let rules = Rules::new(&test).unwrap();
        let dialects = TRIPLES.iter().map(|row| row.1);
        for dialect in dialects.chain([&SELECTION_DAG as &dyn Dialect]) {
            assert!(
                dialect
                    .functions("no: assembly\nhere\n", &test, &rules)
                    .is_empty()
            );
        }
    }
}
