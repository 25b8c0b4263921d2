//! Scheduling before allocation, in up to three attempts. Hiding latency takes registers, and
//! registers cost occupancy, so a schedule that loses occupancy is undone.
//!
//! If the first attempt falls short of the best occupancy, a second without clusters tries for one
//! wave more. If it is still short, a third makes use of the registers that are then free.

use std::cell::OnceCell;

use super::cluster;
use super::dependences::{self, write_latency};
use super::early::{self, Limits};
use super::graph::{DATA, End, Graph};
use super::pressure::{self, Incidence};
use crate::backend::Context;
use crate::mir::{Function, Inst};
use crate::target::RegisterCount;

/// The scheduler's count of registers is rough, so it aims this far below each limit.
const MARGIN: i32 = 3;
/// The larger margin for an attempt that is made to save registers.
const WIDE_MARGIN: i32 = 10;
/// A function that mostly moves memory may trade occupancy down to this.
const MEMORY_BOUND_OCCUPANCY: i32 = 4;
/// An extra wave is worth this many idle cycles in a hundred.
const IDLE_ALLOWANCE: u32 = 10;

struct Attempts<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    /// The best occupancy that the function can still reach.
    occupancy: i32,
    out_of_registers: bool,
    /// Caches, valid until the order changes.
    pressure: OnceCell<RegisterCount>,
    incidence: OnceCell<Incidence>,
}

pub fn run(function: &mut Function, context: &Context) {
    if function.insts.len() < 3 {
        return;
    }
    let best = context.target.max_occupancy();
    let mut attempts = Attempts {
        function,
        context,
        occupancy: best,
        out_of_registers: false,
        pressure: OnceCell::new(),
        incidence: OnceCell::new(),
    };
    if context.frugal {
        return attempts.frugal();
    }
    attempts.attempt(true);
    let at_edge = attempts.occupancy < best
        && context.target.occupancy(attempts.pressure()) == attempts.occupancy;
    if at_edge || attempts.out_of_registers {
        attempts.occupancy = best.min(attempts.occupancy + 1);
        attempts.attempt(false);
    }
    if attempts.occupancy < best {
        attempts.attempt(true);
    }
}

impl Attempts<'_> {
    fn limits(&self, margin: i32) -> Limits {
        let (target, allocatable) = (self.context.target, self.context.budget.allocatable());
        let mut share = target.registers_at(self.occupancy);
        if self.out_of_registers {
            let block = target.vgpr_pool().1;
            share.vgprs =
                (target.addressable_registers().vgprs / self.occupancy / block).max(1) * block;
        }
        Limits {
            excess: RegisterCount::from_fn(|bank| allocatable[bank] - margin),
            critical: RegisterCount::from_fn(|bank| {
                (share[bank].min(allocatable[bank]) - margin).max(0)
            }),
        }
    }

    fn graph(&self, clustered: bool) -> Graph {
        let insts = &self.function.insts;
        let groups: Vec<&[Inst]> = insts[..insts.len() - 1].chunks(1).collect();
        let mut graph = dependences::build(self.function, &groups, self.context.target);
        if clustered {
            cluster::accesses(&mut graph, &groups, self.context.target);
            cluster::carries(&mut graph, &groups);
        }
        graph.measure();
        graph
    }

    fn pressure(&self) -> RegisterCount {
        *self
            .pressure
            .get_or_init(|| pressure::peak(self.function, 0..self.function.insts.len()))
    }

    fn incidence(&self) -> &Incidence {
        self.incidence
            .get_or_init(|| Incidence::new(self.function, &self.context.budget))
    }

    fn attempt(&mut self, clustered: bool) {
        let limits = self.limits(if clustered { MARGIN } else { WIDE_MARGIN });
        let graph = self.graph(clustered);
        let total = pressure::total(self.function);
        let is_small = total.sgprs < limits.critical.sgprs && total.vgprs < limits.critical.vgprs;
        let incidence = (!is_small).then(|| self.incidence());
        let (mut layout, neared_limit) =
            early::schedule(&self.function.insts, &graph, incidence, limits);
        let order = layout.order();
        let after = neared_limit.then(|| pressure::peak(self.function, order.iter().copied()));
        let too_high = after.filter(|after| !after.fits_in(limits.critical));
        if too_high
            .is_none_or(|after| self.accepts(after, (!clustered).then_some((&graph, &order))))
        {
            self.pressure = after.map_or_else(OnceCell::new, OnceCell::from);
            self.incidence.take();
        } else {
            layout.restore();
        }
        layout.apply(&mut self.function.insts);
    }

    /// Schedules only so that the registers suffice, in both banks alike. Scalar registers are
    /// never saved, so the callee-saved ones don't count.
    fn frugal(&mut self) {
        let (budget, insts) = (&self.context.budget, &self.function.insts);
        let usable = RegisterCount {
            sgprs: budget.free_sgprs(),
            ..budget.allocatable()
        };
        let limits = Limits {
            excess: RegisterCount::from_fn(|_| i32::MAX),
            critical: RegisterCount::from_fn(|bank| usable[bank] - WIDE_MARGIN),
        };

        let (layout, _) = early::schedule(insts, &self.graph(true), Some(self.incidence()), limits);
        layout.apply(&mut self.function.insts);
    }

    /// Decides whether to keep a schedule that exceeded a limit. One without clusters must also
    /// gain enough occupancy to make up for its stalls.
    fn accepts(&mut self, after: RegisterCount, unclustered: Option<(&Graph, &[usize])>) -> bool {
        let (target, budget) = (self.context.target, &self.context.budget);
        let before = self.pressure();
        let [waves_before, waves] =
            [before, after].map(|used| target.occupancy(used).min(self.occupancy));
        let affordable = self.context.memory_bound && waves >= MEMORY_BOUND_OCCUPANCY;
        self.occupancy = if affordable {
            waves
        } else {
            waves.max(waves_before)
        };
        self.out_of_registers |= !after.fits_in(budget.limit);

        if waves < self.occupancy {
            return false;
        }
        if self.out_of_registers {
            let excess = |used: RegisterCount| {
                (
                    (used.vgprs - budget.limit.vgprs).max(0),
                    (used.sgprs - budget.limit.sgprs).max(0),
                )
            };
            return waves > budget.min_occupancy
                || after == before
                || excess(after) < excess(before);
        }
        unclustered.is_none_or(|(graph, order)| {
            let count = graph.nodes.len();
            let idle_before = self.idle_share(graph, 0..count);
            let idle = self.idle_share(graph, order[..count].iter().copied());
            (100 * waves / waves_before) as u32 * (idle_before + IDLE_ALLOWANCE) / idle >= 100
        })
    }

    /// The percentage of cycles that `order` spends waiting for results, and at least 1.
    fn idle_share(&self, graph: &Graph, order: impl Iterator<Item = usize>) -> u32 {
        let mut finished = vec![0; graph.nodes.len()];
        let mut cycle = 0;
        for node in order {
            let operands = graph.nodes[node]
                .edges(End::Top)
                .iter()
                .filter(|edge| edge.is(DATA));
            cycle = operands
                .map(|edge| finished[edge.node()])
                .fold(cycle, u32::max);
            finished[node] = cycle
                + write_latency(
                    self.function,
                    &self.function.insts[node],
                    0,
                    self.context.target,
                );
            cycle += 1;
        }
        (100 * (cycle - finished.len() as u32) / cycle).max(1)
    }
}
