//! Features that nothing defines. A test that requires one never runs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::finding::{Flaw, Rule};
use super::near::{nearest, same_digits};
use super::source::Source;

/// The features that LLVM's suites define on any machine. This machine has only some of them.
const FEATURES: &str = "asan asserts backtrace can-execute clang console crash-recovery curl \
    cxx-shared-library debug debug_frame default_triple dfsan diasdk examples expensive_checks \
    have_tf_aot have_tflite host-byteorder-big-endian host-byteorder-little-endian httplib hwasan \
    ld.lld ld64_plugin ld_plugin libcxx-used libxml2 llvm-64-bits llvm-driver llvm-dylib \
    long_tests lsan msan native non-root-user object-emission plugins ptxas reverse_iteration \
    shell static-libs symlinks target-byteorder-big-endian target-byteorder-little-endian \
    thread_support tsan ubsan unix-sockets valgrind vg_leak x86_64-apple x86_64-linux zlib zstd";
const SYSTEMS: &str = "aix cygwin darwin freebsd linux netbsd openbsd solaris windows zos";
const TARGETS: &str = "aarch64 amdgpu arc arm avr bpf csky directx hexagon lanai loongarch m68k \
    mips msp430 nvptx powerpc riscv sparc spirv systemz ve webassembly x86 xcore xtensa";

/// How the names of architectures start, where LLVM has another name for their back end.
const ARCHITECTURES: [(&str, &str); 14] = [
    ("amd64", "x86"),
    ("amdgcn", "amdgpu"),
    ("arm64", "aarch64"),
    ("dxil", "directx"),
    ("i386", "x86"),
    ("i686", "x86"),
    ("ppc", "powerpc"),
    ("ptx", "nvptx"),
    ("r600", "amdgpu"),
    ("s390", "systemz"),
    ("spir", "spirv"),
    ("thumb", "arm"),
    ("wasm", "webassembly"),
    ("x64", "x86"),
];
const REGISTERED: &str = "-registered-target";

static KNOWN: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let systems = SYSTEMS.split(' ').map(|system| format!("system-{system}"));
    let targets = TARGETS
        .split(' ')
        .map(|target| format!("{target}{REGISTERED}"));
    FEATURES
        .split(' ')
        .map(String::from)
        .chain(systems)
        .chain(targets)
        .collect()
});

/// Whether LLVM's suites define `name` on some machine.
pub fn is_known(name: &str) -> bool {
    KNOWN.contains(name)
}

/// Finds features that nothing defines. `available` is what the suite's config defines on this
/// machine.
pub fn unknown_features(source: &Source, available: &BTreeSet<String>) -> Vec<Flaw> {
    let flaws = source.usage.features.iter().filter_map(|(name, span)| {
        if is_known(name) || available.contains(name) {
            return None;
        }
        let known = KNOWN.iter().chain(available).map(String::as_str);
        let near =
            || nearest(name, known.filter(|known| same_digits(name, known))).map(String::from);
        let target = name.strip_suffix(REGISTERED);
        let meant = target
            .and_then(back_end)
            .map(|target| format!("{target}{REGISTERED}"));
        let fix = match meant.or_else(near) {
            Some(meant) => format!("write `{meant}`"),
            // Only a suite that lists its back ends shows that this is none of its own.
            None if target.is_some() && available.iter().any(|name| name.ends_with(REGISTERED)) => {
                "write the name of the back end's folder in `lib/Target`, in lower case".into()
            }
            None => return None,
        };
        Some(Flaw {
            rule: Rule::UnknownFeature,
            span: span.clone(),
            message: format!("`{name}` is not a known feature, so it is never available"),
            fix,
            subjects: vec![name.clone()],
        })
    });
    flaws.collect()
}

/// The back end for an architecture such as `x86_64` or `riscv32`.
fn back_end(architecture: &str) -> Option<&'static str> {
    let architecture = architecture.to_ascii_lowercase();
    let mut names = ARCHITECTURES
        .into_iter()
        .chain(TARGETS.split(' ').map(|target| (target, target)));
    // What follows is a width, a version or a byte order.
    let is_variant = |rest: &str| {
        let word = rest.trim_matches(|c: char| !c.is_ascii_alphabetic());
        ["", "v", "be", "le", "eb", "el", "x"].contains(&word)
    };
    let found = names.find(|(start, _)| architecture.strip_prefix(start).is_some_and(is_variant));
    found.map(|(_, target)| target)
}
