//! The driver of the passes that change a function in place.
//!
//! Nodes are visited in order, so the users of a replaced node are all still to come, and it only
//! has to point to its replacement. Use counts stay exact throughout, since many rules apply only
//! to an operand that nothing else reads.

use std::mem;

use super::{Function, State, Value, Values};

impl Function {
    /// Visits each node in order. `rule` may push nodes, and may return the value that is to
    /// replace the visited one; the new nodes are then visited too. Returns whether any was
    /// replaced.
    pub fn rewrite(&mut self, mut rule: impl FnMut(&mut Function, Value) -> Option<Value>) -> bool {
        let room = Vec::with_capacity(self.order.len());
        let mut pending = mem::replace(&mut self.order, room);
        pending.reverse();
        let mut changed = false;
        while let Some(value) = pending.pop() {
            if self[value].state != State::Live {
                continue;
            }
            for index in 0..self[value].operands.len() {
                self[value].operands[index] = self.resolve(self.operand(value, index));
            }
            let visited = self.order.len();
            let Some(replacement) = rule(self, value) else {
                self.order.push(value);
                continue;
            };
            changed = true;
            self.replace(value, replacement);
            while self.order.len() > visited {
                let new = self.order.pop().expect("the list is longer than it was");
                self.remove_if_unused(new);
                pending.push(new);
            }
        }
        if changed {
            self.order
                .retain(|value| self.nodes[value.index()].state == State::Live);
        }
        changed
    }

    /// Makes the users of `old`, which must all be unvisited, use `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self[new].uses += mem::take(&mut self[old].uses);
        self.remove(old);
        self[old].state = State::Replaced(new);
    }

    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        self[operand].uses += 1;
        let old = mem::replace(&mut self[value].operands[index], operand);
        self[old].uses -= 1;
        self.remove_if_unused(old);
    }

    /// Drops the nodes that contribute to no effect.
    pub fn remove_dead(&mut self) {
        let mut order = mem::take(&mut self.order);
        for &value in order.iter().rev() {
            self.remove_if_unused(value);
        }
        order.retain(|&value| self[value].state == State::Live);
        self.order = order;
    }

    /// Moves each constant down to just ahead of its first user, as LLVM's localiser does.
    pub fn localize_constants(&mut self) {
        let is_movable =
            |f: &Function, value: Value| f[value].op.is_constant() && !f[value].in_vector;
        let mut placed = vec![false; self.nodes.len()];
        for value in mem::take(&mut self.order) {
            if is_movable(self, value) {
                continue;
            }
            for index in (0..self[value].operands.len()).rev() {
                let operand = self.operand(value, index);
                if is_movable(self, operand) && !mem::replace(&mut placed[operand.index()], true) {
                    self.order.push(operand);
                }
            }
            self.order.push(value);
        }
    }

    fn resolve(&self, mut value: Value) -> Value {
        while let State::Replaced(next) = self[value].state {
            value = next;
        }
        value
    }

    fn remove_if_unused(&mut self, value: Value) {
        if self[value].uses == 0 && !self[value].op.has_effect() {
            self.remove(value);
        }
    }

    /// Removes a node, and with it all that only it needed.
    fn remove(&mut self, value: Value) {
        let mut doomed = Values::from_slice(&[value]);
        while let Some(value) = doomed.pop() {
            if self[value].state != State::Live {
                continue;
            }
            self[value].state = State::Dead;
            for index in 0..self[value].operands.len() {
                let operand = self.resolve(self.operand(value, index));
                self[operand].uses -= 1;
                if self[operand].uses == 0 {
                    doomed.push(operand);
                }
            }
        }
    }
}
