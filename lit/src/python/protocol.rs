//! The messages between rlit and `helper.py`, and how a reply becomes a [`Config`].

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::worker::Job;
use super::{Helper, ListedTest, PythonConfig};
use crate::config::toml::time_limit;
use crate::config::{Config, Environment, Group, Substitution, Syntax, ToolSet, tool_names};

/// A call of the helper's method of the same name.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Request<'a> {
    Start {
        package: Option<&'a Path>,
        params: &'a [(String, String)],
        sharded: bool,
        replaced: &'a BTreeMap<PathBuf, Option<String>>,
        /// The arguments of `LitConfig`.
        settings: serde_json::Value,
    },
    Suite {
        path: &'a Path,
    },
    Local {
        parent: usize,
        path: Vec<String>,
    },
    ListTests {
        directory: usize,
        path: Vec<String>,
        is_folder: bool,
    },
    Finish {},
    Substitute {
        pattern: &'a str,
        template: &'a str,
        line: &'a str,
    },
    LoadWorker {
        source: &'a str,
    },
    ForkWorker {
        ended: Vec<i32>,
    },
    /// Sent to a worker.
    Run {
        job: Job<'a>,
    },
}

#[derive(Deserialize)]
pub struct SuiteReply {
    pub name: String,
    pub source_root: PathBuf,
    pub exec_root: PathBuf,
    pub directory: Directory,
}

/// The settings of a config that the search for tests needs.
#[derive(Deserialize)]
pub struct Directory {
    pub id: usize,
    pub suffixes: Vec<String>,
    pub excludes: BTreeSet<String>,
    pub standalone_tests: bool,
    /// The format finds tests in a way of its own, or a callback must see each one.
    pub lists_tests: bool,
}

#[derive(Deserialize)]
pub struct TestReply {
    id: usize,
    pub path: PathBuf,
    file: PathBuf,
    group: Option<String>,
    is_shard: bool,
}

/// The final settings of every directory. The larger ones are indexes into tables.
#[derive(Deserialize)]
pub struct Loaded {
    configs: Vec<Settings>,
    features: Vec<Arc<BTreeSet<String>>>,
    environments: Vec<Variables>,
    substitutions: Vec<Substitutions>,
    groups: BTreeMap<String, NonZeroUsize>,
    per_test_coverage: bool,
    release: u32,
    /// A config asked for a time-out other than the command line's.
    pub timeout_overridden: bool,
    pub warnings: usize,
    pub errors: usize,
}

#[derive(Deserialize)]
struct Settings {
    native: bool,
    features: usize,
    environment: usize,
    substitutions: usize,
    unsupported: bool,
    limit_to_features: BTreeSet<String>,
    recursive_expansion_limit: Option<u32>,
    pipefail: bool,
    external_shell: bool,
    preamble: Vec<String>,
    retries: u32,
    timeout: u32,
    group: Option<String>,
    side_by_side: bool,
    #[serde(deserialize_with = "tool_names")]
    side_by_side_tools: BTreeSet<String>,
    external_filecheck: bool,
    warm: bool,
    #[serde(deserialize_with = "tool_names")]
    warm_tools: BTreeSet<String>,
}

#[derive(Deserialize)]
#[serde(from = "BTreeMap<String, String>")]
struct Variables(Arc<Environment>);

impl From<BTreeMap<String, String>> for Variables {
    fn from(variables: BTreeMap<String, String>) -> Self {
        let pairs = variables.into_iter().map(|(k, v)| (k.into(), v.into()));
        Self(Arc::new(pairs.collect()))
    }
}

#[derive(Deserialize)]
#[serde(from = "Vec<(String, String, bool)>")]
struct Substitutions(Arc<[Substitution]>);

impl From<Vec<(String, String, bool)>> for Substitutions {
    fn from(rows: Vec<(String, String, bool)>) -> Self {
        let rows = rows
            .into_iter()
            .map(|(pattern, replacement, is_template)| Substitution {
                pattern,
                replacement,
                syntax: if is_template {
                    Syntax::Template
                } else {
                    Syntax::Regex
                },
            });
        Self(rows.collect())
    }
}

impl Loaded {
    /// Fills in `config` with the final settings of `directory`. It already has those that the
    /// search needed.
    pub fn complete(&self, config: Config, helper: &Arc<Helper>, directory: usize) -> Config {
        let settings = &self.configs[directory];
        let tools = |enabled, extra: &BTreeSet<String>| ToolSet {
            enabled,
            extra: extra.clone(),
        };
        Config {
            unsupported: settings.unsupported.then(|| "Test is unsupported".into()),
            features: self.features[settings.features].clone(),
            limit_to_features: settings.limit_to_features.clone(),
            substitutions: self.substitutions[settings.substitutions].0.clone(),
            recursive_expansion_limit: settings.recursive_expansion_limit,
            environment: self.environments[settings.environment].0.clone(),
            pipefail: settings.pipefail,
            external_shell: settings.external_shell,
            preamble: settings.preamble.clone(),
            retries: settings.retries,
            timeout: time_limit(settings.timeout),
            side_by_side: tools(settings.side_by_side, &settings.side_by_side_tools),
            warm: tools(settings.warm, &settings.warm_tools),
            external_filecheck: settings.external_filecheck,
            parallelism_group: self.group(settings.group.clone()),
            per_test_coverage: self.per_test_coverage,
            lit_release: self.release,
            python: Some(PythonConfig {
                helper: helper.clone(),
                directory,
                native: settings.native,
            }),
            ..config
        }
    }

    pub fn listed_test(&self, test: TestReply) -> ListedTest {
        ListedTest {
            id: test.id,
            file: test.file,
            group: self.group(test.group),
            is_shard: test.is_shard,
        }
    }

    fn group(&self, name: Option<String>) -> Option<Group> {
        let limit = *self.groups.get(name.as_ref()?)?;
        Some(Group { name: name?, limit })
    }
}
