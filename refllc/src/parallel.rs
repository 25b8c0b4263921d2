//! Shares a module's functions among threads.
//!
//! The threads are the compiler's own rather than rayon's. Inside the test runner, a wait on its
//! pool could pick up a whole other test, and a small module is done before a pool has started.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The work, in microseconds, that repays starting a second thread.
const WORK_FOR_TWO: u64 = 600;
/// The work that repays asking the system how many cores there are, and starting each further one.
const WORK_PER_THREAD: u64 = 5000;

fn thread_count(costs: &[u64]) -> usize {
    let total: u64 = costs.iter().sum();
    let wanted = match total {
        ..WORK_FOR_TWO => 1,
        WORK_FOR_TWO..WORK_PER_THREAD => 2,
        _ => thread::available_parallelism()
            .map_or(1, usize::from)
            .min(2 + (total / WORK_PER_THREAD) as usize),
    };
    wanted.min(costs.len())
}

/// Runs `job` for each index of `costs`, the costliest first, and returns the results in order of
/// index. If several fail, the error is that of the lowest index.
pub fn try_map<T: Send, E: Send>(
    costs: &[u64],
    job: impl Fn(usize) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    let mut order: Vec<usize> = (0..costs.len()).collect();
    order.sort_by_key(|&index| Reverse(costs[index]));
    let (next, first_error) = (AtomicUsize::new(0), AtomicUsize::new(usize::MAX));
    let work = || {
        let taken = std::iter::from_fn(|| order.get(next.fetch_add(1, Ordering::Relaxed)).copied());
        let needed = taken.filter(|&index| index < first_error.load(Ordering::Relaxed));
        let fail = |index: usize| _ = first_error.fetch_min(index, Ordering::Relaxed);
        needed
            .map(|index| (index, job(index).inspect_err(|_| fail(index))))
            .collect::<Vec<_>>()
    };
    let mut results = thread::scope(|scope| {
        // If the system has no thread to give, this one does the work alone.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..thread_count(costs)).filter_map(spawn).collect();
        let mut results = work();
        for helper in helpers {
            results.extend(
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        results
    });
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_and_errors_go_by_index_whatever_the_costs() {
        let costs: Vec<u64> = (0..200).map(|index| index * 37 % 101).collect();
        assert_eq!(try_map(&costs, Ok::<_, ()>), Ok((0..200).collect()));
        let failing = |index| if index % 50 == 13 { Err(index) } else { Ok(()) };
        assert_eq!(try_map(&costs, failing), Err(13));
    }
}
