//! Writes the text of one function, adding a parameter whenever a family asks for an input.

use std::fmt::{self, Write};

use fastrand::Rng;
use num_bigint::BigUint;
use rlit_ir::{GLOBAL_SPACE, Type};

use rlit_emulator::bits::{ones, signed};
use rlit_emulator::numbers::edgy_number;

/// The only kind of pointer that may be stored through, and so may alias another.
pub const POINTER: Type = Type::Pointer {
    space: GLOBAL_SPACE,
};

/// A value or a constant. Displays with its type.
#[derive(Clone)]
pub struct Term {
    pub ty: Type,
    text: String,
}

impl Term {
    pub fn poison(ty: Type) -> Term {
        Term {
            ty,
            text: "poison".into(),
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// A callable function with its arguments in vector registers.
    Vector,
    /// A shader with its arguments in scalar registers.
    Scalar,
    /// A callable function with arguments of both kinds.
    Mixed,
    /// A shader with arguments of both kinds, which stores its result.
    MixedShader,
    /// A kernel, which stores its result.
    Kernel,
}

pub struct Builder {
    pub rng: Rng,
    pub style: Style,
    parameters: Vec<String>,
    body: String,
    /// The arguments and the results of instructions.
    values: Vec<Term>,
}

impl Builder {
    pub fn new(rng: Rng, style: Style) -> Builder {
        Builder {
            rng,
            style,
            parameters: Vec::new(),
            body: String::new(),
            values: Vec::new(),
        }
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn one_in(&mut self, n: u32) -> bool {
        self.rng.u32(..n) == 0
    }

    pub fn returns_result(&self) -> bool {
        !matches!(self.style, Style::Kernel | Style::MixedShader)
    }

    pub fn argument(&mut self, ty: Type) -> Term {
        let inreg = match self.style {
            Style::Vector | Style::Kernel => false,
            Style::Scalar => true,
            Style::Mixed | Style::MixedShader => ty.bits() <= 128 && self.rng.bool(),
        };
        let text = format!("%a{}", self.parameters.len());
        let attributes = format!(
            "{}{}",
            if inreg { " inreg" } else { "" },
            self.attribute(ty)
        );
        self.parameters.push(format!("{ty}{attributes} {text}"));
        self.define(ty, text)
    }

    fn attribute(&mut self, ty: Type) -> &'static str {
        match ty {
            Type::Int(8 | 16) if self.style != Style::Kernel => {
                self.pick(&["", "", "", " zeroext", " signext"])
            }
            Type::Pointer { .. } => self.pick(&["", "", " noalias"]),
            _ => "",
        }
    }

    /// `value` in every lane.
    pub fn constant(&self, ty: Type, value: impl Into<BigUint>) -> Term {
        let bits = ty.lane_bits();
        let number = signed(&(value.into() & ones(bits)), bits);
        let text = if ty.is_vector() {
            format!("splat (i{bits} {number})")
        } else {
            number.to_string()
        };
        Term { ty, text }
    }

    pub fn random_constant(&mut self, ty: Type) -> Term {
        let bits = ty.lane_bits();
        if ty.is_vector() && self.rng.bool() {
            let lanes: Vec<String> = (0..ty.lanes())
                .map(|_| self.random_constant(Type::Int(bits)).to_string())
                .collect();
            return Term {
                ty,
                text: format!("<{}>", lanes.join(", ")),
            };
        }
        let value = match self.rng.u32(..6) {
            0 => self.rng.u32(..100).into(),
            1 => ones(bits.max(8)) - self.rng.u32(..100),
            2 => ones(self.rng.u32(..bits)) + self.rng.u32(..3),
            3 => edgy_number(self.rng.u32(1..=bits), &mut self.rng),
            _ => edgy_number(bits, &mut self.rng),
        };
        self.constant(ty, value)
    }

    pub fn emit(&mut self, ty: Type, instruction: fmt::Arguments<'_>) -> Term {
        let text = format!("%t{}", self.values.len());
        let _ = writeln!(self.body, "  {text} = {instruction}");
        self.define(ty, text)
    }

    pub fn binary(&mut self, op: &str, left: &Term, right: &Term) -> Term {
        self.emit(left.ty, format_args!("{op} {left}, {}", right.text))
    }

    /// A commutative operation, with its operands in either order.
    pub fn commuted(&mut self, op: &str, left: &Term, right: &Term) -> Term {
        if self.rng.bool() {
            self.binary(op, left, right)
        } else {
            self.binary(op, right, left)
        }
    }

    pub fn with_constant(&mut self, op: &str, left: &Term, right: impl Into<BigUint>) -> Term {
        self.binary(op, left, &self.constant(left.ty, right))
    }

    pub fn cast(&mut self, op: &str, source: &Term, ty: Type) -> Term {
        self.emit(ty, format_args!("{op} {source} to {ty}"))
    }

    /// Extends or truncates each lane to `bits`.
    pub fn resize(&mut self, source: &Term, bits: u32, is_signed: bool) -> Term {
        let op = match source.ty.lane_bits() {
            from if from == bits => return source.clone(),
            from if from > bits => "trunc",
            _ if is_signed => "sext",
            _ => "zext",
        };
        self.cast(op, source, source.ty.with_lane_bits(bits))
    }

    pub fn extract(&mut self, vector: &Term, lane: u32) -> Term {
        self.emit(
            Type::Int(vector.ty.lane_bits()),
            format_args!("extractelement {vector}, i32 {lane}"),
        )
    }

    pub fn insert(&mut self, vector: &Term, element: &Term, lane: u32) -> Term {
        self.emit(
            vector.ty,
            format_args!("insertelement {vector}, {element}, i32 {lane}"),
        )
    }

    /// A funnel shift in either direction.
    pub fn funnel(&mut self, high: &Term, low: &Term, amount: &Term) -> Term {
        let (ty, name) = (high.ty, self.pick(&["fshl", "fshr"]));
        let lanes = if ty.is_vector() {
            format!("v{}", ty.lanes())
        } else {
            String::new()
        };
        let bits = ty.lane_bits();
        self.emit(
            ty,
            format_args!("call {ty} @llvm.{name}.{lanes}i{bits}({high}, {low}, {amount})"),
        )
    }

    pub fn load(&mut self, ty: Type, address: &Term, align: u32) -> Term {
        self.emit(ty, format_args!("load {ty}, {address}, align {align}"))
    }

    pub fn store(&mut self, value: &Term, address: &Term, align: u32) {
        let _ = writeln!(self.body, "  store {value}, {address}, align {align}");
    }

    /// One of the values so far that have type `ty`.
    pub fn earlier(&mut self, ty: Type) -> Option<Term> {
        let fitting: Vec<&Term> = self.values.iter().filter(|term| term.ty == ty).collect();
        self.rng.choice(fitting).cloned()
    }

    fn define(&mut self, ty: Type, text: String) -> Term {
        self.values.push_mut(Term { ty, text }).clone()
    }

    /// Returns `result` or, in the styles that return nothing, stores it.
    pub fn finish(mut self, name: &str, result: &Term) -> String {
        let convention = match self.style {
            Style::Vector | Style::Mixed => "",
            Style::Scalar | Style::MixedShader => self.pick(&["amdgpu_ps ", "amdgpu_cs "]),
            Style::Kernel => "amdgpu_kernel ",
        };
        let (result_type, returned) = if !self.returns_result() {
            // What a store puts in the unused bits of its last byte is not defined.
            let whole_bytes = self.resize(result, result.ty.lane_bits().next_multiple_of(8), false);
            let address = self.argument(POINTER);
            self.store(&whole_bytes, &address, whole_bytes.ty.alignment());
            ("void".to_owned(), "void".to_owned())
        } else {
            let extension = self.attribute(result.ty);
            (
                format!("{extension} {}", result.ty).trim().to_owned(),
                result.to_string(),
            )
        };
        let parameters = self.parameters.join(", ");
        format!(
            "define {convention}{result_type} @{name}({parameters}) {{\n{}  ret {returned}\n}}\n",
            self.body
        )
    }
}
