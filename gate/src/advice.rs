//! The commands that a report ends with, ready to be pasted.

use std::path::PathBuf;

use rlit_lit::Host;
use rlit_lit::shell::quote;
use rlit_lit::test::Test;

use crate::Options;
use crate::paths::show;
use crate::text::printable;

/// More tests than this are not listed by name.
const MOST_NAMED: usize = 5;

/// The command that runs the `failed` tests as this run did.
pub fn rerun(options: &Options, host: &Host, failed: &[&Test]) -> Option<String> {
    let mut words = vec![host.program.clone()];
    words.extend(options.modes.exact.then(|| "--exact".into()));
    words.extend(options.modes.emulate.then(|| "--emulate".into()));
    words.extend(options.modes.gate.then(|| "--gate".into()));
    words.extend(
        options
            .modes
            .base
            .iter()
            .map(|base| format!("--base={base}")),
    );
    command(words, options, host, failed)
}

/// The command that regenerates the `stale` tests.
pub fn update(options: &Options, host: &Host, stale: &[&Test]) -> Option<String> {
    let mut words = vec![host.program.clone(), "--update-tests".into()];
    words.extend(options.is_exact().then(|| "--exact".into()));
    command(words, options, host, stale)
}

fn command(
    mut words: Vec<String>,
    options: &Options,
    host: &Host,
    tests: &[&Test],
) -> Option<String> {
    if tests.is_empty() {
        return None;
    }
    let run = &options.run;
    words.extend(
        run.params
            .iter()
            .map(|(name, value)| format!("-D{name}={value}")),
    );
    let paths = [
        ("build", &run.build),
        ("lit", &run.lit),
        ("python", &run.python),
    ]
    .into_iter();
    let paths = paths.filter_map(|(name, path)| Some((name, path.as_ref()?)));
    let paths = paths.chain(run.execution.path.iter().map(|folder| ("path", folder)));
    words.extend(paths.map(|(name, path)| format!("--{name}={}", path.display())));
    let variables = run.execution.pass_env.iter();
    words.extend(variables.map(|name| format!("--pass-env={name}")));
    words.extend(
        run.config_prefix
            .iter()
            .map(|name| format!("--config-prefix={name}")),
    );
    words.extend(
        options
            .modes
            .prefixes
            .iter()
            .map(|prefix| format!("--prefix={prefix}")),
    );
    if tests.len() <= MOST_NAMED && tests.iter().all(|test| test.is_native()) {
        words.extend(tests.iter().map(|test| show(host, &way_to(test))));
    } else {
        // The gate's commands are pasted on another machine, which has no record of what failed.
        let is_recorded = !run.execution.skip_test_time_recording && !options.modes.gate;
        words.extend(is_recorded.then(|| "--filter-failed".into()));
        words.extend(
            options
                .modes
                .typed_paths
                .iter()
                .map(|path| path.display().to_string()),
        );
    }
    Some(printable(
        Vec::from_iter(words.iter().map(|word| quote(word).to_string())).join(" "),
    ))
}

/// The path by which to name `test` in a command. It leads through the folder of its suite's
/// config, which may be in a build tree.
fn way_to(test: &Test) -> PathBuf {
    match test.suite.config_file.parent() {
        Some(folder) => folder.join(&test.path_in_suite),
        None => test.source_path(),
    }
}
