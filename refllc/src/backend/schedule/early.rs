//! One schedule on virtual registers. It grows from the bottom; the top takes the copies of the
//! arguments, and any node that is its only choice or continues its cluster.

use std::cmp::Reverse;

use super::graph::{End, Graph, PHYSICAL};
use super::layout::Layout;
use super::pressure::{Incidence, Tracker};
use super::zone::Zone;
use crate::mir::{Bank, Inst};
use crate::target::{Opcode, RegisterCount};

/// The pressures to stay under.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Past this, registers run out.
    pub excess: RegisterCount,
    /// Past this, occupancy falls.
    pub critical: RegisterCount,
}

/// This near the limit of vector registers, the scalar ones no longer count as running out.
const VECTOR_HEADROOM: i32 = 16;

/// By how much a limit is passed. Any excess of vector registers is the lesser evil.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Overshoot {
    None,
    Vector(i32),
    Scalar(i32),
}

impl Limits {
    fn overshoots(&self, before: RegisterCount, after: RegisterCount) -> [Overshoot; 2] {
        let over = |limit: RegisterCount, bank: Bank| match (after[bank] - limit[bank], bank) {
            (..0, _) => Overshoot::None,
            (by, Bank::Vgpr) => Overshoot::Vector(by),
            (by, Bank::Sgpr) => Overshoot::Scalar(by),
        };
        let excess = if before.vgprs + VECTOR_HEADROOM >= self.excess.vgprs {
            over(self.excess, Bank::Vgpr)
        } else if before.sgprs >= self.excess.sgprs {
            over(self.excess, Bank::Sgpr)
        } else {
            Overshoot::None
        };
        let scalars_worse = after.sgprs - self.critical.sgprs > after.vgprs - self.critical.vgprs;
        [
            excess,
            over(
                self.critical,
                if scalars_worse {
                    Bank::Sgpr
                } else {
                    Bank::Vgpr
                },
            ),
        ]
    }
}

struct Side<'a> {
    zone: Zone<'a>,
    tracker: Tracker<'a>,
    /// The last choice, which stands until it is taken or another node becomes ready.
    favourite: Option<usize>,
}

struct Scheduler<'a> {
    insts: &'a [Inst],
    incidence: &'a Incidence,
    limits: Limits,
    sides: [Side<'a>; 2],
    critical_path: u32,
    issue_cycles: u32,
    met_limit: bool,
}

/// Returns the new order, and whether pressure had a say in it.
pub fn schedule(
    insts: &[Inst],
    graph: &Graph,
    incidence: &Incidence,
    limits: Limits,
) -> (Layout, bool) {
    let side = |end| Side {
        zone: Zone::new(graph, end),
        tracker: Tracker::new(incidence, end),
        favourite: None,
    };
    let paths = graph
        .nodes
        .iter()
        .map(|node| node.distance(End::Top) + node.exit_latency.unwrap_or(0));
    let mut scheduler = Scheduler {
        insts,
        incidence,
        limits,
        sides: [side(End::Top), side(End::Bottom)],
        critical_path: paths.max().unwrap_or(0),
        issue_cycles: graph.nodes.iter().map(|node| node.issue_cycles).sum(),
        met_limit: false,
    };
    let mut layout = Layout::new(insts);
    while let Some((node, end)) = scheduler.pick() {
        scheduler.take(node, end);
        layout.place(node, end);
        // A physical register that only this node shares with a move is held as briefly as can be.
        for edge in graph.nodes[node]
            .edges(end)
            .iter()
            .filter(|edge| edge.is(PHYSICAL))
        {
            let other = edge.node();
            if graph.nodes[other].edges(end.other()).len() == 1
                && (insts[other].as_copy().is_some() || is_move(&insts[other]))
            {
                layout.pull(other, node, end);
            }
        }
    }
    (layout, scheduler.met_limit)
}

fn is_move(inst: &Inst) -> bool {
    use Opcode::*;
    matches!(
        inst.opcode,
        SMovB32 | SMovB64 | SMovB64Imm | VMovB16 | VMovB32 | VMovB64 | VMovB64Pseudo
    )
}

impl Scheduler<'_> {
    fn zone(&self, end: End) -> &Zone<'_> {
        &self.sides[end as usize].zone
    }

    fn pick(&mut self) -> Option<(usize, End)> {
        for end in [End::Bottom, End::Top] {
            self.sides[end as usize].zone.admit_overflow();
            if let [only] = self.zone(end).choices[..] {
                return Some((only, end));
            }
        }
        let choices = [
            (self.choose(End::Bottom)?, End::Bottom),
            (self.choose(End::Top)?, End::Top),
        ];
        let rank = |&(node, end): &(usize, End)| {
            Reverse((self.bias(node, end), self.zone(end).continues_cluster(node)))
        };
        choices.into_iter().min_by_key(rank)
    }

    fn take(&mut self, node: usize, end: End) {
        for side in &mut self.sides {
            if side.zone.end == end {
                side.tracker.schedule(node);
                let released = side.zone.schedule(node);
                side.favourite.take_if(|_| released);
            } else {
                side.zone.withdraw(node);
            }
            side.favourite.take_if(|favourite| *favourite == node);
        }
    }

    /// Positive if `node` should be taken at `end` as soon as it can, to keep a physical register
    /// briefly, and negative if as late.
    fn bias(&self, node: usize, end: End) -> i8 {
        let inst = &self.insts[node];
        let writes_physical = inst
            .defs
            .first()
            .is_some_and(|def| def.as_virtual().is_none());
        let Some((_, from)) = inst.as_copy() else {
            let downwards = i8::from(writes_physical && is_move(inst));
            return if end == End::Top {
                -downwards
            } else {
                downwards
            };
        };
        let physical = [from.as_virtual().is_none(), writes_physical];
        match (physical[end as usize], physical[end.other() as usize]) {
            (true, _) => 1,
            (false, true) if self.zone(end.other()).is_unblocked(node) => -1,
            (false, true) => 1,
            (false, false) => 0,
        }
    }

    /// Whether the zone is behind on the critical path, with too little other work to hide it.
    fn is_latency_bound(&self, end: End) -> bool {
        let zone = self.zone(end);
        let remaining = zone.remaining_latency();
        let other_work = self.issue_cycles - zone.busy_cycles;
        other_work <= remaining + 1
            && zone.cycle != 0
            && zone.cycle + remaining > self.critical_path
    }

    fn choose(&mut self, end: End) -> Option<usize> {
        let latency_bound = self.is_latency_bound(end);
        if let Some(favourite) = self.sides[end as usize]
            .favourite
            .filter(|_| !latency_bound)
        {
            return Some(favourite);
        }
        let before = self.sides[end as usize].tracker.pressure;
        let worst = RegisterCount::from_fn(|bank| before[bank] + self.incidence.largest_step[bank]);
        let near_limit = self.limits.overshoots(before, worst) != [Overshoot::None; 2];
        let ranked = (0..self.zone(end).choices.len()).map(|index| {
            let node = self.zone(end).choices[index];
            let mut overshoots = [Overshoot::None; 2];
            if near_limit {
                overshoots = self.limits.overshoots(
                    before,
                    self.sides[end as usize].tracker.pressure_after(node),
                );
                self.met_limit |= overshoots != [Overshoot::None; 2];
            }
            let zone = self.zone(end);
            let rank = (
                -self.bias(node, end),
                overshoots,
                zone.stall(node),
                !zone.continues_cluster(node),
                zone.missing_partners(node),
                latency_bound.then(|| zone.latency_rank(node)),
                if end == End::Top { node } else { !node },
            );
            (rank, node)
        });
        let best = ranked.min().map(|(_, node)| node);
        self.sides[end as usize].favourite = best;
        best
    }
}
