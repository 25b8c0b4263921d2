//! Hands out jobs in order, within the limits of their parallelism groups.
//!
//! No thread waits for a group. A job whose group is full is set aside, and the thread that next
//! finishes one of that group's jobs takes it.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::sync::Mutex;

use crate::lock;
use crate::select::Job;

pub struct Queue<'a> {
    jobs: &'a [Job],
    state: Mutex<State<'a>>,
}

struct State<'a> {
    unseen: Range<usize>,
    groups: HashMap<&'a str, GroupState>,
}

#[derive(Default)]
struct GroupState {
    running: usize,
    set_aside: VecDeque<usize>,
}

impl<'a> Queue<'a> {
    pub fn new(jobs: &'a [Job]) -> Self {
        let state = Mutex::new(State {
            unseen: 0..jobs.len(),
            groups: HashMap::new(),
        });
        Self { jobs, state }
    }

    /// The next job for the thread that has just `finished` another, as an index.
    pub fn next(&self, finished: Option<usize>) -> Option<usize> {
        let group_of = |index: usize| self.jobs[index].test.parallelism_group();
        let mut state = lock(&self.state);
        let State { unseen, groups } = &mut *state;
        if let Some(group) = finished.and_then(group_of) {
            let group = groups.entry(&group.name).or_default();
            match group.set_aside.pop_front() {
                Some(index) => return Some(index),
                None => group.running -= 1,
            }
        }
        unseen.find(|&index| {
            group_of(index).is_none_or(|group| {
                let state = groups.entry(&group.name).or_default();
                let has_room = state.running < group.limit.get();
                match has_room {
                    true => state.running += 1,
                    false => state.set_aside.push_back(index),
                }
                has_room
            })
        })
    }
}
