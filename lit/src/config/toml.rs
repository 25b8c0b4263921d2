//! `lit.toml` and `lit.local.toml`.
//!
//! A file is a set of changes to the settings of the folder above: tables and most lists add to
//! what is inherited, and single values replace it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::{Config, Group, Substitution, Syntax, ToolSet, environment, tool_names};
use crate::Host;
use crate::error::{Error, suggestion};
use crate::options::Options;
use crate::shell::Programs;

/// How deep substitutions may use one another, unless the file says.
const NESTING_LIMIT: u32 = 16;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Keys {
    name: Option<Spanned<String>>,
    exec_root: Option<Spanned<PathBuf>>,
    suffixes: Option<Vec<String>>,
    excludes: Vec<String>,
    features: Vec<String>,
    unsupported: Option<String>,
    requires_tools: Vec<String>,
    tools: BTreeMap<String, String>,
    path: Vec<PathBuf>,
    environment: BTreeMap<String, String>,
    pass_environment: Vec<String>,
    substitutions: BTreeMap<Spanned<String>, String>,
    recursive_expansion_limit: Option<u32>,
    preamble: Vec<String>,
    pipefail: Option<bool>,
    external_shell: Option<bool>,
    timeout: Option<u32>,
    retries: Option<u32>,
    parallelism_group: Option<Group>,
    side_by_side: Option<bool>,
    #[serde(deserialize_with = "tool_names")]
    side_by_side_tools: BTreeSet<String>,
    external_filecheck: Option<bool>,
    warm: Option<bool>,
    #[serde(deserialize_with = "tool_names")]
    warm_tools: BTreeSet<String>,
}

/// One config file, read and checked.
pub struct File {
    folder: PathBuf,
    keys: Keys,
}

impl File {
    /// Reads the file at an absolute path. Only a suite's root file may name the suite.
    pub fn read(path: &Path, is_root: bool, host: &Host) -> Result<Self, Error> {
        let bytes = match host.replaced_config(path).flatten() {
            Some(text) => text.into(),
            None => fs::read(path).map_err(Error::at(path))?,
        };
        let text = String::from_utf8_lossy(&bytes);
        let error = |offset: usize, cause: String| Error::Toml {
            path: path.to_owned(),
            line: 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count(),
            cause,
        };
        let keys: Keys = toml::from_str(&text).map_err(|cause| {
            let offset = cause.span().map_or(0, |span| span.start);
            error(offset, explain(cause.message()))
        })?;
        let name = keys.name.as_ref().map(Spanned::span);
        if let Some(span) = name.or(keys.exec_root.as_ref().map(Spanned::span))
            && !is_root
        {
            let cause = "`name` and `exec-root` belong in the suite's root config";
            return Err(error(span.start, cause.into()));
        }
        if let Some(key) = keys.substitutions.keys().find(|k| k.get_ref().is_empty()) {
            return Err(error(
                key.span().start,
                "a substitution needs a name".into(),
            ));
        }
        let folder = path.parent().unwrap_or(path).to_owned();
        Ok(Self { folder, keys })
    }

    /// The suite's name, which is the folder's unless given.
    pub fn suite_name(&self) -> String {
        match &self.keys.name {
            Some(name) => name.get_ref().clone(),
            None => self
                .folder
                .file_name()
                .unwrap_or_default()
                .display()
                .to_string(),
        }
    }

    pub fn exec_root(&self) -> Option<PathBuf> {
        Some(self.folder.join(self.keys.exec_root.as_ref()?.get_ref()))
    }

    /// The settings of this file's folder, given those of the one above.
    pub fn apply(self, parent: &Config, options: &Options, host: &Host) -> Config {
        let mut config = parent.clone();
        self.apply_environment(&mut config, options, host);
        self.apply_tools(&mut config, options, host);
        self.apply_substitutions(&mut config);
        let keys = self.keys;
        replace(&mut config.suffixes, keys.suffixes);
        config.excludes.extend(keys.excludes);
        Arc::make_mut(&mut config.features).extend(keys.features);
        config.unsupported = config.unsupported.or(keys.unsupported);
        config.preamble.extend(keys.preamble);
        replace(&mut config.pipefail, keys.pipefail);
        replace(&mut config.external_shell, keys.external_shell);
        replace(&mut config.external_filecheck, keys.external_filecheck);
        replace(&mut config.retries, keys.retries);
        replace(&mut config.timeout, keys.timeout.map(time_limit));
        config.parallelism_group = keys.parallelism_group.or(config.parallelism_group);
        extend(
            &mut config.side_by_side,
            keys.side_by_side,
            keys.side_by_side_tools,
        );
        extend(&mut config.warm, keys.warm, keys.warm_tools);
        config
    }

    fn apply_environment(&self, config: &mut Config, options: &Options, host: &Host) {
        let keys = &self.keys;
        let variables = Arc::make_mut(&mut config.environment);
        let names = keys.pass_environment.iter().map(String::as_str);
        variables.extend(environment::passed(host, names));
        variables.extend(keys.environment.iter().map(|(k, v)| (k.into(), v.into())));
        if !keys.path.is_empty() {
            // The user's `--path` stays in front.
            let given = options
                .execution
                .path
                .iter()
                .map(|path| host.absolute(path));
            let own = keys.path.iter().map(|path| self.folder.join(path));
            environment::prepend_to_path(variables, given.chain(own));
        }
    }

    /// Maps each tool name to its program, and adds a feature for each tool that is present.
    fn apply_tools(&self, config: &mut Config, options: &Options, host: &Host) {
        let Keys {
            tools,
            requires_tools,
            ..
        } = &self.keys;
        for name in requires_tools {
            config
                .tools
                .entry(name.clone())
                .or_insert_with(|| name.into());
        }
        for (name, program) in tools {
            config
                .tools
                .insert(name.clone(), locate(program, &self.folder));
        }
        let programs = Programs {
            aliases: &BTreeMap::new(),
            in_process: &host.tools,
        };
        let features = Arc::make_mut(&mut config.features);
        for (name, program) in &mut config.tools {
            let chosen = options.param(name);
            replace(program, chosen.map(|chosen| locate(chosen, &host.cwd)));
            let present =
                (programs.resolve(program.as_os_str(), &config.environment, &self.folder))
                    .is_some();
            features.retain(|feature| feature.split('=').next() != Some(name));
            if present {
                let file = program.file_name().unwrap_or_default().display();
                features.extend([name.clone(), format!("{name}={file}")]);
            } else if requires_tools.contains(name) && chosen.is_none() {
                // A program that the user named must fail loudly when it is absent.
                let reason = format!("{} is not installed", program.display());
                config.unsupported.get_or_insert(reason);
            }
        }
    }

    fn apply_substitutions(&self, config: &mut Config) {
        let keys = &self.keys;
        if !keys.substitutions.is_empty() {
            let own = keys
                .substitutions
                .iter()
                .map(|(pattern, text)| Substitution {
                    pattern: pattern.get_ref().clone(),
                    replacement: text.clone(),
                    syntax: Syntax::Literal,
                });
            let mut all: Vec<_> = own.chain(config.substitutions.iter().cloned()).collect();
            // The longest first, so that `%clang` leaves `%clangxx` alone.
            all.sort_by_key(|s| (Reverse(s.pattern.len()), s.pattern.clone()));
            all.dedup_by(|a, b| a.pattern == b.pattern);
            if nest(&all) {
                config
                    .recursive_expansion_limit
                    .get_or_insert(NESTING_LIMIT);
            }
            config.substitutions = all.into();
        }
        let limit = &mut config.recursive_expansion_limit;
        *limit = keys.recursive_expansion_limit.or(*limit);
    }
}

/// The default settings, to which a suite's root file is applied. A file in no suite has them too.
pub fn defaults(options: &Options, host: &Host) -> Config {
    let mut variables = environment::initial(host);
    let names = options.execution.pass_env.iter().map(String::as_str);
    variables.extend(environment::passed(host, names));
    let given = options
        .execution
        .path
        .iter()
        .map(|path| host.absolute(path));
    environment::prepend_to_path(&mut variables, given);
    let system = if cfg!(target_os = "macos") {
        "darwin"
    } else {
        std::env::consts::OS
    };
    let mut features = BTreeSet::from([format!("system-{system}")]);
    let execution = &options.execution;
    features.extend(execution.vg.then(|| "valgrind".into()));
    features.extend((execution.vg && execution.vg_leak).then(|| "vg_leak".into()));
    Config {
        features: Arc::new(features),
        environment: Arc::new(variables),
        retries: execution.max_retries_per_test.unwrap_or(0),
        ..Config::default()
    }
}

/// A time-out in seconds, of which 0 means none.
pub fn time_limit(seconds: u32) -> Option<Duration> {
    (seconds > 0).then(|| Duration::from_secs(seconds.into()))
}

fn replace<T>(setting: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *setting = value;
    }
}

fn extend(set: &mut ToolSet, enabled: Option<bool>, tools: BTreeSet<String>) {
    replace(&mut set.enabled, enabled);
    set.extra.extend(tools);
}

/// Resolves `program` against `base` if it has a slash. Otherwise it stays a name to look up.
fn locate(program: &str, base: &Path) -> PathBuf {
    if program.contains('/') {
        base.join(program)
    } else {
        program.into()
    }
}

/// Whether one substitution's text uses one that has been applied before it.
fn nest(all: &[Substitution]) -> bool {
    let mut indexed = all.iter().enumerate();
    indexed.any(|(i, late)| {
        all[..i]
            .iter()
            .any(|s| late.replacement.contains(&s.pattern))
    })
}

/// Turns serde's "unknown field `x`, expected one of `a`, `b`" into a suggestion.
fn explain(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match quoted.next() {
        Some(key) if message.starts_with("unknown field") => {
            format!("unknown key `{key}`{}", suggestion(key, quoted))
        }
        _ => message.to_owned(),
    }
}
