//! Finds the instructions whose results a register may hold where it is read.

use rlit_emulator::amdgpu::{Half, Register, Registers};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use crate::classify::flow::{Flow, Input, Role, Source};

/// A register, or half of one. Its number is twice the register's, plus one for the high half.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Unit(u16);

pub type Units = SmallVec<[Unit; 12]>;

/// The source of a register that holds nothing of use.
const UNDEFINED: Source = Source::Outside(u64::MAX);

impl Unit {
    /// The parts of `registers`. Halves are told apart only if the code `has_halves`.
    pub fn of(registers: Registers, has_halves: bool) -> impl Iterator<Item = Unit> {
        registers.iter().flat_map(move |register| {
            let halves = match registers.half {
                Some(Half::High) => 1..2,
                None if has_halves && register.is_per_lane() => 0..2,
                _ => 0..1,
            };
            halves.map(move |half| Unit(2 * register.index() as u16 + half))
        })
    }

    fn is_per_lane(self) -> bool {
        usize::from(self.0) >= 2 * Register::vector(0).index()
    }
}

/// The blocks that control can come from.
#[derive(Clone, Default)]
struct Predecessors {
    all: Vec<usize>,
    /// Further ones for a single lane, which sits out a block while its bit of `exec` is off.
    of_lanes: Vec<usize>,
}

/// Tracks the register writes of a function in the order of its text. A read with no earlier write
/// in its own block stays open until [`Tracker::finish`].
pub struct Tracker {
    /// For each unit, its last write and the block of that.
    last: Vec<Option<(usize, Source)>>,
    /// What each block leaves in the units that it writes.
    exits: FxHashMap<(usize, Unit), Source>,
    predecessors: Vec<Predecessors>,
    /// The unresolved reads, each as its node, input, block and unit.
    open: Vec<(usize, usize, usize, Unit)>,
}

impl Tracker {
    pub fn new() -> Self {
        Self {
            last: vec![None; 2 * Register::COUNT],
            exits: FxHashMap::default(),
            predecessors: vec![Predecessors::default()],
            open: Vec::new(),
        }
    }

    /// The present block.
    pub fn block(&self) -> usize {
        self.predecessors.len() - 1
    }

    pub fn start_block(&mut self) {
        self.predecessors.push(Predecessors::default());
    }

    pub fn connect(&mut self, from: usize, to: usize) {
        self.predecessors[to].all.push(from);
    }

    pub fn connect_lanes(&mut self, from: usize, to: usize) {
        self.predecessors[to].of_lanes.push(from);
    }

    /// The inputs of `node`, which reads `units`.
    pub fn read(&mut self, node: usize, units: &[Unit]) -> Vec<Input> {
        let block = self.block();
        // With room for a branch's target and the boundary.
        let mut inputs = Vec::with_capacity(units.len() + 2);
        for (index, &unit) in units.iter().enumerate() {
            inputs.push(match self.last[usize::from(unit.0)] {
                Some((written_in, source)) if written_in == block => smallvec![source],
                // Nothing leads back to the first block.
                _ if block == 0 => smallvec![on_entry(unit)],
                _ => {
                    self.open.push((node, index, block, unit));
                    Input::new()
                }
            });
        }
        inputs
    }

    pub fn write(&mut self, node: usize, units: &[Unit]) {
        for (index, &unit) in units.iter().enumerate() {
            let (node, index) = (node as u32, index as u32);
            self.set(unit, Source::Result { node, index });
        }
    }

    pub fn undefine(&mut self, unit: Unit) {
        self.set(unit, UNDEFINED);
    }

    fn set(&mut self, unit: Unit, source: Source) {
        self.last[usize::from(unit.0)] = Some((self.block(), source));
        self.exits.insert((self.block(), unit), source);
    }

    /// Resolves the open reads, and lets each read of a copied register read the original.
    pub fn finish(self, flow: &mut Flow, is_copy: impl Fn(usize) -> bool) {
        let mut known: FxHashMap<(usize, Unit), Input> = FxHashMap::default();
        for &(node, index, block, unit) in &self.open {
            let sources = known.entry((block, unit));
            flow.nodes[node].inputs[index] = sources
                .or_insert_with(|| self.reaching(block, unit))
                .clone();
        }
        for reader in 0..flow.nodes.len() {
            let (earlier, rest) = flow.nodes.split_at_mut(reader);
            for input in &mut rest[0].inputs {
                if let [Source::Result { node, index }] = input[..]
                    && let Some(copy) = earlier.get(node as usize)
                    && copy.role == Role::Move
                    && is_copy(node as usize)
                    && let original = &copy.inputs[index as usize]
                    && !original
                        .iter()
                        .any(|source| source.is_at_or_after(node as usize))
                {
                    input.clone_from(original);
                }
            }
        }
    }

    /// What `unit` may hold at the start of `block`.
    fn reaching(&self, block: usize, unit: Unit) -> Input {
        let (mut sources, mut seen, mut work) = (Input::new(), FxHashSet::default(), vec![block]);
        while let Some(block) = work.pop() {
            sources.extend((block == 0).then(|| on_entry(unit)));
            let Predecessors { all, of_lanes } = &self.predecessors[block];
            let of_lanes = of_lanes.iter().filter(|_| unit.is_per_lane());
            for &earlier in all.iter().chain(of_lanes).filter(|b| seen.insert(**b)) {
                match self.exits.get(&(earlier, unit)) {
                    Some(&UNDEFINED) => {}
                    Some(&source) => sources.push(source),
                    None => work.push(earlier),
                }
            }
        }
        sources.sort();
        sources
    }
}

fn on_entry(unit: Unit) -> Source {
    Source::Outside(unit.0.into())
}
