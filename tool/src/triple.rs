//! Reads the target triples of AMDGPU, which since LLVM 23 can name the processor.

/// The processor that a triple names, if it does. A whole family is named as generic.
///
/// ```
/// use rlit_tool::triple::processor;
///
/// assert_eq!(processor("amdgpu9.0a-amd-amdhsa").as_deref(), Some("gfx90a"));
/// assert_eq!(processor("amdgpu10.3").as_deref(), Some("gfx10-3-generic"));
/// assert_eq!(processor("amdgpu11--").as_deref(), Some("gfx11-generic"));
/// assert_eq!(processor("amdgpu-amd-amdhsa"), None);
/// assert_eq!(processor("x86_64-linux"), None);
/// ```
pub fn processor(triple: &str) -> Option<String> {
    let version = architecture(triple).strip_prefix("amdgpu")?;
    let (major, minor) = version.split_once('.').unwrap_or((version, ""));
    let major: u8 = major.parse().ok()?;
    if !minor.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    match minor.len() {
        0 => Some(format!("gfx{major}-generic")),
        1 => Some(format!("gfx{major}-{minor}-generic")),
        2 => Some(format!("gfx{major}{minor}")),
        _ => None,
    }
}

/// Whether a triple is that of AMD's GCN and later GPUs, in the old spelling or the new.
pub fn is_amdgpu(triple: &str) -> bool {
    matches!(architecture(triple), "amdgcn" | "amdgpu") || processor(triple).is_some()
}

fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}
