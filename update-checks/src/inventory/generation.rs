//! Whether generated checks leave more out than they did.

use crate::Settings;
use crate::settings::{CheckGlobals, Filter};

/// Whether `new` generates checks for all that `old` does.
///
/// The differences that are known to be harmless are undone, and then the two must be equal. So an
/// option that is not named here counts as a loss whenever it changes.
pub(super) fn checks_as_much(old: &Settings, new: &Settings) -> bool {
    let of_kind = |settings: &Settings, is_keep: bool| {
        let filters = settings
            .filters
            .iter()
            .filter(|(kind, _)| (*kind == Filter::Keep) == is_keep);
        Vec::from_iter(filters.cloned())
    };
    let is_among = |some: Vec<_>, all: Vec<_>| some.iter().all(|filter| all.contains(filter));
    let keeps_as_much = match (of_kind(old, true), of_kind(new, true)) {
        (_, new) if new.is_empty() => true,
        (old, new) => !old.is_empty() && is_among(old, new),
    };
    let drops_no_more = is_among(of_kind(new, false), of_kind(old, false));
    let globals = |settings: &Settings| match settings.check_globals() {
        CheckGlobals::None => 0,
        CheckGlobals::Smart => 1,
        CheckGlobals::All => 2,
    };
    let is_as_strict = keeps_as_much
        && drops_no_more
        && globals(new) >= globals(old)
        && (new.function_signature() || !old.function_signature())
        && (new.function.is_none() || new.function == old.function);

    let undone = Settings {
        // Compared above.
        filters: old.filters.clone(),
        check_globals: old.check_globals,
        function_signature: old.function_signature,
        function: old.function.clone(),
        // These only change how checks are spelled.
        version: old.version,
        tool: old.tool.clone(),
        default_march: old.default_march.clone(),
        extra_scrub: old.extra_scrub,
        x86_extra_scrub: old.x86_extra_scrub,
        unique: old.unique,
        sort: old.sort,
        preserve_names: old.preserve_names,
        reset_variable_names: old.reset_variable_names,
        prefix_filecheck_ir_name: old.prefix_filecheck_ir_name.clone(),
        no_generate_body_for_unused_prefixes: old.no_generate_body_for_unused_prefixes,
        // These check more when they are on.
        check_attributes: new.check_attributes && old.check_attributes,
        check_inst_comments: new.check_inst_comments && old.check_inst_comments,
        include_generated_funcs: new.include_generated_funcs && old.include_generated_funcs,
        print_fixed_stack: new.print_fixed_stack && old.print_fixed_stack,
        no_x86_scrub_sp: new.no_x86_scrub_sp && old.no_x86_scrub_sp,
        no_x86_scrub_mem_shuffle: new.no_x86_scrub_mem_shuffle && old.no_x86_scrub_mem_shuffle,
        // These check more when they are off.
        scrub_attributes: new.scrub_attributes || old.scrub_attributes,
        x86_scrub_rip: new.x86_scrub_rip || old.x86_scrub_rip,
        ..new.clone()
    };
    is_as_strict && undone == *old
}
