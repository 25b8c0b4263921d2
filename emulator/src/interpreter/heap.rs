//! Memory as the IR sees it: objects with bounds, and bytes that may be unknown.

use std::ops::Range;

use num_bigint::BigUint;
use rlit_ir::{FLAT_SPACE, LOCAL_SPACE, PRIVATE_SPACE, Type};
use rustc_hash::FxHashMap;

use super::scalar::{Scalar, Sources};
use super::{Result, undefined};
use crate::bits::low_u64;
use crate::memory::{
    LOCAL_APERTURE, LOCAL_VARIABLES_END, Memory, PRIVATE_APERTURE, RESERVED, STACK_END,
    is_observable,
};

/// The flat address of address 0 in `space`.
pub fn aperture(space: u32) -> u64 {
    match space {
        LOCAL_SPACE => LOCAL_APERTURE,
        PRIVATE_SPACE => PRIVATE_APERTURE,
        _ => 0,
    }
}

/// The flat addresses that a pointer from outside the function may reach in `space`.
fn extent(space: u32) -> Range<u64> {
    let (start, end) = match space {
        LOCAL_SPACE => (LOCAL_VARIABLES_END.into(), 0x2_0000),
        PRIVATE_SPACE => (STACK_END.into(), 0x100_0000),
        _ => (1, RESERVED.start),
    };
    aperture(space) + start..aperture(space) + end
}

/// What a pointer points into: a number from 1, in the order in which objects appear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Object(u32);

impl Object {
    /// For a pointer that was made from an integer.
    pub const NONE: Object = Object(0);
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Byte {
    pub value: u8,
    /// A mask of the bits that are known.
    pub known: u8,
    /// These three are those of the value that the byte is part of.
    pub sources: Sources,
    pub object: Object,
    pub is_hidden: bool,
}

#[derive(Clone, Copy)]
struct Cell {
    byte: Byte,
    /// The object through which it was first reached.
    owner: Object,
    is_written: bool,
    /// It was read by a load that promises that it never changes.
    is_constant: bool,
}

/// The bytes that one access touches, which are within bounds.
pub struct Span {
    pub start: u64,
    size: u64,
    object: Object,
    sources: Sources,
}

/// What a function stored where its caller can see it.
#[derive(Default)]
pub struct Written {
    /// Memory after the call.
    pub memory: Memory,
    /// For each byte that is not wholly known, a mask of the bits that are.
    pub partly_known: FxHashMap<u64, u8>,
    /// The addresses of each store, and the type of its lanes.
    pub stores: Vec<(Range<u64>, Type)>,
    pub has_known_bits: bool,
    /// The inputs that made stored bytes unknown.
    pub blame: Sources,
}

pub struct Heap {
    /// Memory before the call.
    initial: Memory,
    cells: FxHashMap<u64, Cell>,
    /// The flat address by which each object became known, and its bounds.
    objects: Vec<(u64, Range<u64>)>,
    stack_size: u64,
    stores: Vec<(Range<u64>, Type)>,
}

impl Heap {
    pub fn new(initial: Memory) -> Heap {
        Heap {
            initial,
            cells: FxHashMap::default(),
            objects: Vec::new(),
            stack_size: 0,
            stores: Vec::new(),
        }
    }

    /// The object of a pointer that is an input. Equal pointers share one.
    pub fn object_at(&mut self, space: u32, address: &BigUint) -> Object {
        let address = aperture(space).wrapping_add(low_u64(address));
        let known = self.objects.iter().position(|object| object.0 == address);
        known.map_or_else(
            || self.add_object(address, extent(space)),
            |n| Object(n as u32 + 1),
        )
    }

    fn add_object(&mut self, address: u64, bounds: Range<u64>) -> Object {
        self.objects.push((address, bounds));
        Object(self.objects.len() as u32)
    }

    /// An `alloca`.
    pub fn allocate(&mut self, size: u64, align: u32) -> Result<Scalar> {
        let address = (self.stack_size + 1).next_multiple_of(align.into());
        self.stack_size = address.saturating_add(size);
        if self.stack_size > STACK_END.into() {
            return undefined(Sources::NONE);
        }
        let start = PRIVATE_APERTURE + address;
        Ok(Scalar {
            object: self.add_object(start, start..start + size),
            is_hidden: true,
            ..Scalar::known(address.into(), Sources::NONE)
        })
    }

    /// The flat addresses that a pointer into `object` may reach through `space`.
    fn bounds(&self, object: Object, space: u32) -> Range<u64> {
        match object.0.checked_sub(1).map(|n| &self.objects[n as usize].1) {
            Some(bounds) if space == FLAT_SPACE || bounds.start >> 48 == aperture(space) >> 48 => {
                bounds.clone()
            }
            Some(_) => 0..0,
            None => extent(space),
        }
    }

    /// Whether `address` is inside `object` or just past its end.
    pub fn is_in_bounds(&self, object: Object, space: u32, address: u64) -> bool {
        let bounds = self.bounds(object, space);
        (bounds.start..=bounds.end).contains(&aperture(space).wrapping_add(address))
    }

    pub fn span(&self, pointer: &Scalar, space: u32, size: u64, align: u32) -> Result<Span> {
        let Some(address) = pointer.bits.as_ref().map(low_u64) else {
            return undefined(pointer.sources);
        };
        let is_inside = |address| self.is_in_bounds(pointer.object, space, address);
        if !is_inside(address)
            || !is_inside(address + size)
            || !address.is_multiple_of(align.into())
        {
            return undefined(pointer.sources);
        }
        Ok(Span {
            start: aperture(space) + address,
            size,
            object: pointer.object,
            sources: pointer.sources,
        })
    }

    /// Whether `span` holds what the caller left there, and nothing has looked at that yet.
    pub fn is_fresh(&self, span: &Span) -> bool {
        is_observable(span.start)
            && span
                .addresses()
                .all(|address| !self.cells.contains_key(&address))
    }

    /// Decides what a fresh span held before the call.
    pub fn initialize(&mut self, span: &Span, bytes: Vec<Byte>) {
        let values: Vec<u8> = bytes.iter().map(|byte| byte.value).collect();
        self.initial.store(span.start, &values);
        for (address, byte) in span.addresses().zip(bytes) {
            self.cells.insert(
                address,
                span.cell(Byte {
                    known: 0xff,
                    ..byte
                }),
            );
        }
    }

    /// Two objects overlap only by chance, which `noalias` may rule out. So a byte that is stored
    /// to must be reached through one object alone.
    pub fn read(&mut self, span: &Span, is_constant: bool) -> Result<Vec<Byte>> {
        let read = |address| {
            let cell = self.cells.entry(address).or_insert_with(|| {
                let mut value = [0];
                self.initial.load(address, &mut value);
                span.cell(Byte {
                    value: value[0],
                    known: if is_observable(address) { 0xff } else { 0 },
                    ..Byte::default()
                })
            });
            cell.is_constant |= is_constant || cell.owner != span.object;
            if cell.is_written && cell.is_constant {
                return undefined(span.sources);
            }
            Ok(cell.byte)
        };
        span.addresses().map(read).collect()
    }

    pub fn write(&mut self, span: &Span, bytes: Vec<Byte>, lane_type: Type) -> Result<()> {
        for (address, byte) in span.addresses().zip(bytes) {
            let cell = self.cells.entry(address).or_insert(span.cell(byte));
            if cell.is_constant || cell.owner != span.object {
                return undefined(span.sources);
            }
            (cell.byte, cell.is_written) = (byte, true);
        }
        self.stores.push((span.addresses(), lane_type));
        Ok(())
    }

    /// Memory before the call, and what the call did to it.
    pub fn finish(self) -> (Memory, Written) {
        let mut written = Written {
            memory: self.initial.clone(),
            stores: self.stores,
            ..Written::default()
        };
        for (
            &address,
            Cell {
                byte, is_written, ..
            },
        ) in &self.cells
        {
            if *is_written && is_observable(address) {
                let known = if byte.is_hidden { 0 } else { byte.known };
                written.memory.store(address, &[byte.value]);
                written.has_known_bits |= known != 0;
                if known != 0xff {
                    written.partly_known.insert(address, known);
                }
                if byte.known == 0 {
                    written.blame |= byte.sources;
                }
            }
        }
        (self.initial, written)
    }
}

impl Span {
    fn addresses(&self) -> Range<u64> {
        self.start..self.start + self.size
    }

    fn cell(&self, byte: Byte) -> Cell {
        Cell {
            byte,
            owner: self.object,
            is_written: false,
            is_constant: false,
        }
    }
}
