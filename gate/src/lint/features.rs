//! Near misses of known features. A test that requires a feature that doesn't exist never runs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::finding::{Flaw, Rule};
use super::near::{nearest, same_digits};
use super::source::Source;

/// What LLVM's suites define on some machine or other, since this one has only some of them.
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

static KNOWN: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
    let systems = SYSTEMS.split(' ').map(|system| format!("system-{system}"));
    let targets = TARGETS
        .split(' ')
        .map(|target| format!("{target}-registered-target"));
    FEATURES
        .split(' ')
        .map(String::from)
        .chain(systems)
        .chain(targets)
        .collect()
});

/// `available` is what the suite's config defines on this machine.
pub fn unknown_features(source: &Source, available: &BTreeSet<String>) -> Vec<Flaw> {
    let flaws = source.usage.features.iter().filter_map(|(name, span)| {
        if KNOWN.contains(name) || available.contains(name) {
            return None;
        }
        let known = KNOWN.iter().chain(available).map(String::as_str);
        let meant = nearest(name, known.filter(|known| same_digits(name, known)))?;
        Some(Flaw {
            rule: Rule::UnknownFeature,
            span: span.clone(),
            message: format!("`{name}` is not a known feature, so it is never available"),
            fix: format!("write `{meant}`"),
            subjects: vec![name.clone()],
        })
    });
    flaws.collect()
}
