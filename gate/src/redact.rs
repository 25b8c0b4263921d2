//! Keeps two things out of reports, which are published: the values of `-D`, which may be secrets,
//! and absolute paths, which differ from one machine to the next.

use std::path::Path;

use rlit_lit::Host;
use rlit_lit::shell::quote;

use crate::report::Report;

/// The shortest value that is hidden wherever it occurs. A shorter one, such as `1` or `ON`, is no
/// secret and is part of much else.
const SHORTEST_SECRET: usize = 4;

pub struct Redactor<'a> {
    host: &'a Host,
    params: &'a [(String, String)],
}

impl<'a> Redactor<'a> {
    pub fn new(params: &'a [(String, String)], host: &'a Host) -> Self {
        Self { host, params }
    }

    pub fn report(&self, report: &mut Report) {
        let mut paths = Vec::new();
        let mut texts = Vec::from_iter(report.notes.iter_mut().chain(&mut report.incomplete));
        texts.extend(
            [&mut report.rerun, &mut report.update, &mut report.mend]
                .into_iter()
                .flatten(),
        );
        for grid in report.stale.iter_mut().chain(&mut report.updated) {
            paths.push(&mut grid.path);
            for column in &mut grid.columns {
                texts.push(&mut column.target);
                paths.extend(&mut column.saved);
            }
        }
        for error in &mut report.errors {
            paths.extend([&mut error.path].into_iter().chain(&mut error.saved));
            texts.extend(
                [
                    &mut error.command,
                    &mut error.nearest,
                    &mut error.during,
                    &mut error.fix,
                ]
                .into_iter()
                .flatten(),
            );
            texts.push(&mut error.message);
        }
        for finding in &mut report.findings {
            paths.push(&mut finding.path);
            texts.push(&mut finding.message);
        }
        for note in &mut report.coverage {
            paths.push(&mut note.path);
            texts.push(&mut note.what);
        }
        for path in paths.into_iter().filter(|path| path.starts_with('/')) {
            *path = self.host.relative(Path::new(path)).display().to_string();
        }
        for text in texts {
            *text = self.text(text);
        }
    }

    pub fn text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        let mut params = Vec::from_iter(self.params.iter().filter(|(_, value)| !value.is_empty()));
        params.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        for (name, value) in params {
            let option = quote(&format!("-D{name}={value}")).to_string();
            text = text.replace(&option, &format!("-D{name}=..."));
            if value.len() >= SHORTEST_SECRET {
                let quoted = quote(value).to_string();
                let placeholder = format!("<{name}>");
                text = text
                    .replace(&quoted, &placeholder)
                    .replace(value, &placeholder);
            }
        }
        // The current folder first, since its name may have blanks in it.
        if self.host.cwd.parent().is_some() {
            text = text.replace(&format!("{}/", self.host.cwd.display()), "");
        }
        let is_separator = |c: char| c.is_whitespace() || "'\"`=,:;()<>[]|".contains(c);
        let parts = text.split_inclusive(is_separator).flat_map(|part| {
            let word = part.trim_end_matches(is_separator);
            [self.word(word), part[word.len()..].to_owned()]
        });
        parts.collect()
    }

    /// Rewrites a word that is an absolute path. A path near the current folder becomes relative,
    /// and any other is cut to its name.
    fn word(&self, word: &str) -> String {
        // An option may be joined to its path, as in `-I/a/b`.
        let start = word
            .find('/')
            .filter(|&at| at == 0 || at == 2 && word.starts_with('-'));
        let (option, path) = word.split_at(start.unwrap_or(0));
        let path = Path::new(path);
        let top: std::path::PathBuf = path.iter().take(2).collect();
        match path.file_name() {
            Some(name)
                if path.is_absolute()
                    && top != path
                    && top != Path::new("/dev")
                    && top.is_dir() =>
            {
                let shown = match self.host.cwd.starts_with(top) {
                    true if path == self.host.cwd => ".".into(),
                    true => self.host.relative(path),
                    false => name.into(),
                };
                format!("{option}{}", shown.display())
            }
            _ => word.to_owned(),
        }
    }
}
