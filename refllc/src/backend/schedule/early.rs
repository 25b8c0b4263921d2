//! One scheduling attempt on virtual registers.
//!
//! The schedule grows from the bottom. The top takes the copies of the arguments, and any node that
//! is its only choice or continues its cluster.

use std::cmp::Reverse;

use super::graph::{End, Graph, PHYSICAL};
use super::layout::Layout;
use super::pressure::{Incidence, Tracker};
use super::zone::{Zone, narrow};
use crate::mir::{Bank, Inst};
use crate::target::RegisterCount;

/// The pressures to stay under.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Past this, registers run out.
    pub excess: RegisterCount,
    /// Past this, occupancy falls.
    pub critical: RegisterCount,
}

/// Within this many of the limit of vector registers, only they count as running out, and scalar
/// ones don't.
const VECTOR_HEADROOM: i32 = 16;

/// By how much a pressure limit is exceeded. Any excess of vector registers ranks as better than
/// one of scalar registers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Overshoot {
    None,
    Vector(i32),
    Scalar(i32),
}

impl Limits {
    /// Whether the next instruction could exceed a limit.
    fn is_near(&self, tracker: &Tracker) -> bool {
        let worst = tracker.worst_next();
        worst.sgprs >= self.critical.sgprs || worst.vgprs >= self.critical.vgprs
    }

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
    tracker: Option<Tracker<'a>>,
    /// The last choice, which stands until it is taken or another node becomes ready.
    favourite: Option<usize>,
}

struct Scheduler<'a> {
    physical_moves: Vec<PhysicalMove>,
    limits: Limits,
    sides: [Side<'a>; 2],
    critical_path: u32,
    issue_cycles: u32,
    shortlist: Vec<usize>,
    neared_limit: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PhysicalMove {
    None,
    Constant,
    /// Whether the source is physical, and whether the destination is.
    Copy([bool; 2]),
}

impl PhysicalMove {
    fn of(inst: &Inst) -> PhysicalMove {
        let writes_physical = inst
            .defs
            .first()
            .is_some_and(|def| def.as_virtual().is_none());
        match inst.as_copy() {
            Some((_, from)) => PhysicalMove::Copy([from.as_virtual().is_none(), writes_physical]),
            None if writes_physical && inst.opcode.is_move() => PhysicalMove::Constant,
            None => PhysicalMove::None,
        }
    }
}

/// Schedules `insts`. Returns the new order, and whether pressure came near a limit. Without
/// `incidence`, pressure is ignored.
pub fn schedule(
    insts: &[Inst],
    graph: &Graph,
    incidence: Option<&Incidence>,
    limits: Limits,
) -> (Layout, bool) {
    let side = |end| Side {
        zone: Zone::new(graph, end),
        tracker: incidence.map(|incidence| Tracker::new(incidence, end)),
        favourite: None,
    };
    let paths = graph
        .nodes
        .iter()
        .map(|node| node.distance(End::Top) + node.exit_latency.unwrap_or(0));
    let mut scheduler = Scheduler {
        physical_moves: insts.iter().map(PhysicalMove::of).collect(),
        limits,
        sides: [side(End::Top), side(End::Bottom)],
        critical_path: paths.max().unwrap_or(0),
        issue_cycles: graph.nodes.iter().map(|node| node.issue_cycles).sum(),
        shortlist: Vec::new(),
        neared_limit: false,
    };
    let mut layout = Layout::new(insts);
    while let Some((node, end)) = scheduler.pick() {
        scheduler.take(node, end);
        layout.place(node, end);
        // Put a move next to its only user, to keep its physical register's live range short.
        for edge in graph.nodes[node]
            .edges(end)
            .iter()
            .filter(|edge| edge.is(PHYSICAL))
        {
            let other = edge.node();
            if graph.nodes[other].edges(end.other()).len() == 1
                && scheduler.physical_moves[other] != PhysicalMove::None
            {
                layout.pull(other, node, end);
            }
        }
    }
    (layout, scheduler.neared_limit)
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
                if let Some(tracker) = &mut side.tracker {
                    self.neared_limit |= self.limits.is_near(tracker);
                    tracker.schedule(node);
                }
                let released = side.zone.schedule(node);
                side.favourite.take_if(|_| released);
            } else {
                side.zone.withdraw(node);
            }
            side.favourite.take_if(|favourite| *favourite == node);
        }
    }

    /// The preference for taking `node` at `end`, to keep physical registers' live ranges short:
    /// positive for as soon as possible, negative for as late.
    fn bias(&self, node: usize, end: End) -> i8 {
        match self.physical_moves[node] {
            PhysicalMove::Constant if end == End::Top => -1,
            PhysicalMove::Constant => 1,
            PhysicalMove::Copy(physical) if physical[end as usize] => 1,
            PhysicalMove::Copy([false, false]) | PhysicalMove::None => 0,
            PhysicalMove::Copy(_) if self.zone(end.other()).is_unblocked(node) => -1,
            PhysicalMove::Copy(_) => 1,
        }
    }

    /// Whether the zone is behind on the critical path, with too little other work to hide it.
    fn is_latency_bound(&self, end: End) -> bool {
        let zone = self.zone(end);
        let other_work = self.issue_cycles - zone.busy_cycles;
        let is_bound =
            |remaining| other_work <= remaining + 1 && zone.cycle + remaining > self.critical_path;
        zone.cycle != 0 && is_bound(self.critical_path) && is_bound(zone.remaining_latency())
    }

    fn choose(&mut self, end: End) -> Option<usize> {
        let latency_bound = self.is_latency_bound(end);
        let Side {
            zone,
            tracker,
            favourite,
        } = &self.sides[end as usize];
        if favourite.is_some() && !latency_bound {
            return *favourite;
        }
        let mut nodes = std::mem::take(&mut self.shortlist);
        nodes.clone_from(&zone.choices);
        narrow(&mut nodes, |node| -self.bias(node, end));
        if let Some(tracker) = tracker
            .as_ref()
            .filter(|tracker| self.limits.is_near(tracker))
        {
            narrow(&mut nodes, |node| {
                self.limits
                    .overshoots(tracker.pressure, tracker.pressure_after(node))
            });
        }
        narrow(&mut nodes, |node| {
            (
                zone.stall(node),
                !zone.continues_cluster(node),
                zone.missing_partners(node),
            )
        });
        if latency_bound {
            narrow(&mut nodes, |node| zone.latency_rank(node));
        }
        let best = nodes
            .iter()
            .copied()
            .min_by_key(|&node| if end == End::Top { node } else { !node });
        self.sides[end as usize].favourite = best;
        self.shortlist = nodes;
        best
    }
}
