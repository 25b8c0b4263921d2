//! Rules for loads and addresses.

use super::Combiner;
use crate::generic::{Access, Extension, Function, Op, Value};

/// Folds the best of each load's extensions into the load: the widest, and of equal widths a sign
/// extension before a zero extension.
pub fn extend_loads(f: &mut Function) {
    let mut best: Vec<Option<(u32, bool)>> = Vec::new();
    for &user in f.order() {
        if !matches!(f[user].op, Op::ZExt | Op::SExt) || f[user].in_vector {
            continue;
        }
        let load = f.operand(user, 0);
        let is_whole =
            |access: Access| access.bits() == f[load].bits && access.bytes.is_power_of_two();
        if matches!(f[load].op, Op::Load(access) if is_whole(access) && access.bytes <= 4) {
            best.resize(f.value_count(), None);
            let choice = Some((f[user].bits, f[user].op == Op::SExt));
            best[load.index()] = best[load.index()].max(choice);
        }
    }
    if best.is_empty() {
        return;
    }
    f.rewrite(|f, value| match f[value].op {
        Op::Load(access) => {
            let (bits, is_signed) = (*best.get(value.index())?)?;
            let extension = Some(if is_signed {
                Extension::Sign
            } else {
                Extension::Zero
            });
            let op = Op::Load(Access {
                extension,
                ..access
            });
            let wide = f.push(op, bits, &[f.operand(value, 0)]);
            Some(f.push(Op::Trunc, f[value].bits, &[wide]))
        }
        op @ (Op::ZExt | Op::SExt) => {
            let wide = f.as_unary(f.operand(value, 0), Op::Trunc)?;
            let Op::Load(access) = f[wide].op else {
                return None;
            };
            let is_whole = f[f.operand(value, 0)].bits == access.bits();
            (is_whole && op == Op::extend(access.extension))
                .then(|| f.resize(op, wide, f[value].bits))
        }
        _ => None,
    });
}

impl Combiner<'_> {
    /// Makes a load that nothing else reads fetch only `bits` bits, and extend them.
    fn narrow_load(&mut self, load: Value, extension: Extension, bits: u32) -> Option<Value> {
        let Op::Load(access) = self.f[self.only_use(load)?].op else {
            return None;
        };
        let width = self.f[load].bits;
        let is_allowed = !self.is_legalized() || width == 32;
        let is_part = matches!(bits, 8 | 16 | 32) && bits <= access.bits() && bits < width;
        (is_allowed && is_part).then(|| {
            self.f[load].op = Op::Load(Access {
                bytes: (bits / 8) as u16,
                extension: Some(extension),
                ..access
            });
            load
        })
    }
}

pub fn masked_load(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, _, load, mask) = c.binary(value);
    c.narrow_load(load, Extension::Zero, c.mask_width(mask)?)
}

pub fn sign_extended_load(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let Op::SExtInReg(from) = c.f[value].op else {
        return None;
    };
    c.narrow_load(c.f.operand(value, 0), Extension::Sign, from)
}

/// Brings the constant parts of an address together and outermost, where an instruction's offset
/// can hold them.
pub fn join_offsets(c: &mut Combiner<'_>, value: Value) -> Option<Value> {
    let (_, _, base, index) = c.binary(value);
    let inner =
        c.f.as_binary(base, Op::PtrAdd)
            .filter(|inner| c.f.small(inner.1).is_some());
    if let Some(((base, first), second)) = inner.zip(c.f.small(index)) {
        let total = c.f.small(first)?.wrapping_add(second);
        return Some(c.f.offset_address(base, total as i64));
    }
    if c.f[value].bank.is_some() {
        return None;
    }
    let (base, index, constant) = match inner {
        Some((inner_base, constant)) if c.f.has_one_use(base) => (inner_base, index, constant),
        _ => {
            let (index, constant) = c.f.as_binary(index, Op::Add)?;
            c.f.small(constant).map(|_| (base, index, constant))?
        }
    };
    let variable = c.f.binary(Op::PtrAdd, base, index);
    Some(c.f.binary(Op::PtrAdd, variable, constant))
}
