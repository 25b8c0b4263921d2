//! Man pages and shell completions, made from the same descriptions as each program's `--help`.

use std::path::Path;
use std::{fs, io};

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

/// Where each shell looks under a `share` folder. `{}` is the program's name.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/{}"),
    (Shell::Fish, "fish/vendor_completions.d/{}.fish"),
    (Shell::Zsh, "zsh/site-functions/_{}"),
];

fn programs() -> [(&'static str, Command); 4] {
    [
        ("rlit", crate::rlit::command()),
        ("FileCheck", rlit_filecheck::command()),
        ("update-checks", rlit_update_checks::command()),
        ("refllc", rlit_refllc::Options::command()),
    ]
}

/// Writes the man pages and completions of all four programs under `share`.
pub fn install(share: &Path) -> io::Result<()> {
    for (name, command) in programs() {
        let mut command = command.name(name);
        let mut page = Vec::new();
        Man::new(command.clone()).render(&mut page)?;
        write(&share.join(format!("man/man1/{name}.1")), &page)?;
        for (shell, path) in COMPLETIONS {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut command, name, &mut script);
            write(&share.join(path.replace("{}", name)), &script)?;
        }
    }
    Ok(())
}

fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    let written =
        fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, contents));
    written.map_err(|cause| io::Error::new(cause.kind(), format!("{}: {cause}", path.display())))
}
