//! What a function gets besides its arguments in registers: ids, pointers to what the dispatch set
//! up, and a kernel's arguments in memory. LLVM's AMDGPUUsage gives the order, under "Initial Kernel
//! Execution State" and "Calling Convention".

use num_bigint::BigUint;
use rlit_ir::{
    CastOp, Convention, FLAT_SPACE, Function, Intrinsic, LOCAL_SPACE, Op, PRIVATE_SPACE,
};

use crate::amdgpu::address::PER_LANE;
use crate::amdgpu::isa::{Register, Registers};
use crate::amdgpu::target::{Os, Target};
use crate::amdgpu::wave::Wave;
use crate::bits::join;
use crate::call::{Inputs, Skip};
use crate::memory::{LOCAL_APERTURE, PRIVATE_APERTURE, RESERVED};

const PACKET: u64 = RESERVED.start;
const QUEUE: u64 = RESERVED.start + 0x1000;
const KERNEL_ARGUMENTS: u64 = RESERVED.start + 0x2000;

/// What some scalar registers hold on entry.
#[derive(Clone, Copy)]
enum Content {
    StackDescriptor,
    Pointer(u64),
    WorkgroupId(usize),
    /// Something that no emulated function depends on.
    Unused,
}

pub struct Dispatch {
    inputs: Vec<(Registers, Content)>,
    /// The address of each of a kernel's arguments.
    arguments: Vec<u64>,
    /// The address of the arguments that follow the explicit ones.
    implicit_arguments: u64,
}

impl Dispatch {
    pub fn new(function: &Function, target: Target) -> Result<Dispatch, Skip> {
        if let Some(input) = missing_input(function, target) {
            return Err(Skip::new("an input that the function is not given", input));
        }
        let mut dispatch = Dispatch {
            inputs: Vec::new(),
            arguments: Vec::new(),
            implicit_arguments: KERNEL_ARGUMENTS,
        };
        match function.convention {
            Convention::Kernel => {
                dispatch.lay_out_arguments(function, target)?;
                dispatch.add_kernel_inputs(function, target);
            }
            Convention::Default => dispatch.add_callable_inputs(function, target),
            Convention::Gfx if target.flat_scratch => {}
            Convention::Gfx => dispatch.push(4, Content::StackDescriptor),
            _ => {
                if target.os == Os::Mesa {
                    dispatch.push(2, Content::Unused);
                }
                if target.flat_scratch && !target.architected_scratch && target.os != Os::Pal {
                    dispatch.push(2, Content::Unused);
                }
            }
        }
        Ok(dispatch)
    }

    /// Whether `register` is taken, and so holds no argument.
    pub fn takes(&self, register: Register) -> bool {
        (self.inputs.iter()).any(|(taken, _)| (taken.first..=taken.last()).contains(&register))
    }

    fn next_number(&self) -> u16 {
        self.inputs
            .last()
            .map_or(0, |(last, _)| last.last().number() + 1)
    }

    fn push(&mut self, count: u16, content: Content) {
        self.inputs
            .push((Register::scalar(self.next_number()).range(count), content));
    }

    fn lay_out_arguments(&mut self, function: &Function, target: Target) -> Result<(), Skip> {
        // With no known system, nine words that describe the grid come first.
        let start = KERNEL_ARGUMENTS + if target.os == Os::Unknown { 36 } else { 0 };
        let mut size = 0u64;
        for parameter in &function.parameters {
            if parameter.inreg {
                return Err(Skip::new("preloaded kernel arguments", ""));
            }
            // The selector pads such elements, while in all other memory they are packed.
            let bits = parameter.ty.lane_bits();
            let is_odd = parameter.ty.is_vector() && bits > 1 && !bits.is_multiple_of(8);
            if is_odd && target.lowers_arguments_late {
                return Err(Skip::new("kernel argument", parameter.ty.to_string()));
            }
            size = size.next_multiple_of(parameter.ty.alignment().into());
            self.arguments.push(start + size);
            size += u64::from(parameter.ty.allocation_size());
        }
        self.implicit_arguments =
            start + size.next_multiple_of(if target.os == Os::Hsa { 8 } else { 4 });
        Ok(())
    }

    fn add_kernel_inputs(&mut self, function: &Function, target: Target) {
        let needs = |input| needs(function, input);
        let has_runtime = matches!(target.os, Os::Hsa | Os::Mesa);
        let has_flat = target.generation >= 7;
        let sets_up_scratch = target.flat_scratch || has_runtime && needs("flat-scratch-init");
        let inputs = [
            (
                has_runtime && !target.flat_scratch,
                4,
                Content::StackDescriptor,
            ),
            (needs("dispatch-ptr"), 2, Content::Pointer(PACKET)),
            (needs("queue-ptr"), 2, Content::Pointer(QUEUE)),
            (
                !function.parameters.is_empty() || needs("implicitarg-ptr"),
                2,
                Content::Pointer(KERNEL_ARGUMENTS),
            ),
            (needs("dispatch-id"), 2, Content::Unused),
            (
                has_flat && sets_up_scratch && !target.architected_scratch && target.os != Os::Pal,
                2,
                Content::Unused,
            ),
        ];
        for (_, count, content) in inputs.into_iter().filter(|input| input.0) {
            self.push(count, content);
        }
        if target.architected_sgprs {
            return;
        }
        let axes = (0..3).filter(|&axis| axis == 0 || needs_workgroup_id(function, axis));
        let padding = 16u16.saturating_sub(self.next_number() + axes.clone().count() as u16);
        if target.pads_user_sgprs() && padding > 0 {
            self.push(padding, Content::Unused);
        }
        axes.for_each(|axis| self.push(1, Content::WorkgroupId(axis)));
    }

    fn add_callable_inputs(&mut self, function: &Function, target: Target) {
        let needs = |input| needs(function, input);
        let id = |axis| {
            (
                needs_workgroup_id(function, axis),
                12 + axis as u16,
                1,
                Content::WorkgroupId(axis),
            )
        };
        let inputs = [
            (!target.flat_scratch, 0, 4, Content::StackDescriptor),
            (needs("dispatch-ptr"), 4, 2, Content::Pointer(PACKET)),
            (needs("queue-ptr"), 6, 2, Content::Pointer(QUEUE)),
            (
                needs("implicitarg-ptr"),
                8,
                2,
                Content::Pointer(self.implicit_arguments),
            ),
            (needs("dispatch-id"), 10, 2, Content::Unused),
            id(0),
            id(1),
            id(2),
            (needs("lds-kernel-id"), 15, 1, Content::Unused),
        ];
        let present = inputs.into_iter().filter(|input| input.0);
        self.inputs.extend(
            present
                .map(|(_, first, count, content)| (Register::scalar(first).range(count), content)),
        );
    }

    pub fn enter(&self, wave: &mut Wave, function: &Function, inputs: &Inputs) {
        for &(Registers { first, .. }, content) in &self.inputs {
            match content {
                // Only the last word matters here.
                Content::StackDescriptor => wave.set(first.plus(3), PER_LANE),
                Content::Pointer(address) => wave.set_pair(first, address),
                Content::WorkgroupId(axis) => wave.set(first, inputs.workgroup[axis]),
                Content::Unused => {}
            }
        }
        if wave.target.architected_sgprs {
            let [x, y, z] = inputs.workgroup;
            wave.set(Register::trap(9), x);
            wave.set(Register::trap(7), y | z << 16);
        }
        let [x, y, z] = inputs.workitem;
        let packed = x | y << 10 | z << 20;
        match function.convention {
            Convention::Default => wave.set(Register::vector(31), packed),
            Convention::Kernel if wave.target.packs_workitem_ids() => {
                wave.set(Register::vector(0), packed)
            }
            Convention::Kernel => (0..)
                .zip(inputs.workitem)
                .for_each(|(axis, id)| wave.set(Register::vector(axis), id)),
            _ => {}
        }
        for ((&address, parameter), lanes) in self
            .arguments
            .iter()
            .zip(&function.parameters)
            .zip(&inputs.arguments)
        {
            let mut bytes = BigUint::to_bytes_le(&join(lanes.iter(), parameter.ty.lane_bits()));
            bytes.resize(parameter.ty.store_size() as usize, 0);
            wave.memory.store(address, &bytes);
        }
        if matches!(wave.target.generation, 7 | 8) {
            self.store_apertures(wave);
        }
    }

    /// Before gfx9 the apertures are in memory: in the queue, or with code object 5 in the arguments.
    fn store_apertures(&self, wave: &mut Wave) {
        let (local, private) = (LOCAL_APERTURE >> 32, PRIVATE_APERTURE >> 32);
        wave.memory
            .store(QUEUE + 64, &(local | private << 32).to_le_bytes());
        wave.memory.store(
            self.implicit_arguments + 192,
            &(private | local << 32).to_le_bytes(),
        );
    }
}

/// Something that the function uses, though its convention or its attributes say that it does not get it.
fn missing_input(function: &Function, target: Target) -> Option<&'static str> {
    let is_compute = matches!(
        function.convention,
        Convention::Kernel | Convention::Default
    );
    let has_workgroup = is_compute
        || target.architected_sgprs
            && matches!(
                function.convention,
                Convention::ComputeShader | Convention::Gfx
            );
    // In a cluster, the workgroup's id is put together from several.
    let has_workgroup = has_workgroup && function.attribute("amdgpu-cluster-dims").is_none();
    let has_apertures = target.generation >= 9
        || target.generation >= 7 && is_compute && needs(function, "implicitarg-ptr");
    function.body.iter().find_map(|instruction| {
        let (input, is_given) = match instruction.op {
            Op::Call(Intrinsic::WorkitemId(axis)) => {
                let name = ["workitem-id-x", "workitem-id-y", "workitem-id-z"][axis];
                ("work-item id", is_compute && needs(function, name))
            }
            Op::Call(Intrinsic::WorkgroupId(axis)) => (
                "workgroup id",
                has_workgroup && needs_workgroup_id(function, axis),
            ),
            Op::Cast(CastOp::AddrSpace) if instruction.ty.space() == Some(FLAT_SPACE) => {
                match function[instruction.operands[0]].ty.space()? {
                    LOCAL_SPACE => ("aperture", has_apertures),
                    PRIVATE_SPACE => (
                        "aperture",
                        has_apertures && needs(function, "flat-scratch-init"),
                    ),
                    _ => return None,
                }
            }
            _ => return None,
        };
        (!is_given).then_some(input)
    })
}

/// Whether the function lacks the attribute that says it has no use for an input.
fn needs(function: &Function, input: &str) -> bool {
    !(function.attributes()).any(|it| it.name.strip_prefix("amdgpu-no-") == Some(input))
}

fn needs_workgroup_id(function: &Function, axis: usize) -> bool {
    let inputs = [
        ["workgroup-id-x", "cluster-id-x"],
        ["workgroup-id-y", "cluster-id-y"],
        ["workgroup-id-z", "cluster-id-z"],
    ];
    inputs[axis].iter().any(|input| needs(function, input))
}
