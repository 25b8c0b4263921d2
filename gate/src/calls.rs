//! Names calls of FileCheck, and follows them from one revision of a test to the next.

use crate::text::{clip, printable};

/// The longest target in a column's heading. A pass pipeline can be much longer.
const LONGEST_NAME: usize = 28;

/// A call's target, cut to fit a column's heading.
pub fn heading(target: &str) -> String {
    printable(&*clip(target, LONGEST_NAME))
}

/// A call's name in messages, such as `gfx900 (GCN,GFX9)`.
pub fn name(target: &str, prefixes: &[String]) -> String {
    format!("{} ({})", heading(target), prefixes.join(","))
}

/// The keys by which a call is recognised in another revision of its test, most telling first.
pub struct Identity([String; 5]);

impl Identity {
    pub fn new(words: &[String], target: &str, prefixes: &[String]) -> Self {
        let command = words.join(" ");
        let prefixes = prefixes.join(",");
        let both = format!("{command} | {prefixes}");
        // Every call has the last key, so any two calls that are left over are paired.
        Self([both, command, prefixes, target.into(), String::new()])
    }
}

/// For each old call, the index of the new one that it became.
pub fn successors(old: &[Identity], new: &[Identity]) -> Vec<Option<usize>> {
    let mut successors = vec![None; old.len()];
    let mut free: Vec<usize> = (0..new.len()).collect();
    for rank in 0..5 {
        for (call, successor) in old.iter().zip(&mut successors).filter(|(_, s)| s.is_none()) {
            let found = free
                .iter()
                .position(|&index| new[index].0[rank] == call.0[rank]);
            *successor = found.map(|position| free.remove(position));
        }
    }
    successors
}

#[cfg(test)]
mod tests {
    use super::*;

    fn identity((command, target, prefixes): (&str, &str, &str)) -> Identity {
        Identity::new(&[command.into()], target, &[prefixes.into()])
    }

    #[test]
    fn calls_are_followed_through_new_flags_new_prefixes_and_a_new_order() {
        let old = [
            ("llc -mcpu=a -verify", "a", "A"),
            ("llc -mcpu=b", "b", "B"),
            ("llc -mcpu=c", "c", "C"),
        ];
        let new = [("llc -mcpu=c", "c", "C,D"), ("llc -mcpu=a", "a", "A")];
        assert_eq!(
            successors(&old.map(identity), &new.map(identity)),
            [Some(1), None, Some(0)]
        );
    }
}
