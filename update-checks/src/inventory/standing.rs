//! Whether a test's failure would count.

use std::collections::BTreeSet;

use rlit_lit::script::{self, Keyword, Script};

use super::Context;

pub(super) struct Standing {
    obstacles: Vec<Obstacle>,
    retries: u32,
    retries_line: Option<usize>,
}

/// A reason why the test doesn't run, or may fail.
struct Obstacle {
    line: Option<usize>,
    message: String,
    reach: Reach,
}

/// Where an obstacle is known to apply.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Unknown,
    Here,
    /// On any machine. An expected failure counts as this, since its checks may be wrong.
    Everywhere,
}

impl Standing {
    pub fn of(script: &Script, context: &Context) -> Self {
        let config = context.config.map(|(config, _)| config);
        let mut obstacles = Vec::new();
        for list in script
            .directives
            .iter()
            .filter(|d| d.keyword.is_condition())
        {
            for expression in list.expressions() {
                let value = value(expression, config.map(|config| &*config.features));
                let effect = match (list.keyword, value) {
                    (Keyword::Requires, Some(true)) => continue,
                    (Keyword::Unsupported | Keyword::XFail, Some(false)) => continue,
                    (Keyword::XFail, Some(_)) => "is now expected to fail",
                    (Keyword::XFail, None) => "may now be expected to fail",
                    (_, Some(_)) => "no longer runs",
                    (_, None) => "may no longer run",
                };
                let reach = match value {
                    None => Reach::Unknown,
                    Some(_) if list.keyword == Keyword::XFail || is_constant(expression) => {
                        Reach::Everywhere
                    }
                    Some(_) => Reach::Here,
                };
                obstacles.push(Obstacle {
                    line: Some(list.line),
                    message: format!("the test {effect}: `{} {expression}`", list.keyword),
                    reach,
                });
            }
        }
        let mut from_config = |message: &str, reach| {
            obstacles.push(Obstacle {
                line: None,
                message: message.into(),
                reach,
            });
        };
        if config.is_some_and(|config| config.unsupported.is_some()) {
            from_config(
                "the test no longer runs: its folder is unsupported",
                Reach::Here,
            );
        }
        if config.is_some_and(|config| !config.is_native()) {
            from_config(
                "the suite's own Python code now decides the test's result",
                Reach::Unknown,
            );
        }
        if config.is_some_and(|config| !config.limit_to_features.is_empty()) {
            from_config(
                "the test may no longer run: `limit_to_features` is set",
                Reach::Unknown,
            );
        }
        Self {
            obstacles,
            retries: (script.retries.or(config.map(|config| config.retries))).unwrap_or(0),
            retries_line: script.all(Keyword::AllowRetries).next().map(|d| d.line),
        }
    }

    /// False if the test is switched off or expected to fail, so that it has nothing to lose.
    pub fn may_count(&self) -> bool {
        self.obstacles
            .iter()
            .all(|obstacle| obstacle.reach != Reach::Everywhere)
    }

    /// The ways in which `new` counts for less, each with its line.
    pub fn losses(&self, new: &Self) -> Vec<(Option<usize>, String)> {
        let is_new = |new: &&Obstacle| self.obstacles.iter().all(|old| old.message != new.message);
        // A test that did not run here can only lose its run on other machines.
        let ran_here = self.obstacles.iter().all(|old| old.reach != Reach::Here);
        let obstacles = new.obstacles.iter().filter(is_new);
        let obstacles = obstacles.filter(|new| ran_here || new.reach == Reach::Everywhere);
        let mut losses = Vec::from_iter(obstacles.map(|new| (new.line, new.message.clone())));
        if new.retries > self.retries {
            let attempts = u64::from(new.retries) + 1;
            let message = format!("the test now passes if one of {attempts} attempts does");
            losses.push((new.retries_line, message));
        }
        losses
    }
}

/// The value of a condition, unless that depends on features which are not known.
fn value(expression: &str, features: Option<&BTreeSet<String>>) -> Option<bool> {
    match features {
        _ if expression == "*" => Some(true),
        Some(features) => script::evaluate(expression, features).ok(),
        None if is_constant(expression) => script::evaluate(expression, &BTreeSet::new()).ok(),
        None => None,
    }
}

fn is_constant(expression: &str) -> bool {
    script::feature_names(expression).all(|name| ["true", "false"].contains(&name))
}
