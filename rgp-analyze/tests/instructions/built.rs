//! Captures of one kernel, whose tokens a test writes one by one.

use rgp_analyze::Capture;
use rgp_synth::{Abi, CodeObject, Count, Function, Gfx, Lane, Pipe, Place, Stage, StreamBuilder, event};

pub(crate) const WAVE: Place = Place::slot(3);
pub(crate) const COMPUTE: Lane = Lane::Compute(Pipe::COMPUTE);

// Instructions and ops of gfx11.
pub(crate) const MOVE: u32 = 0x7E00_0280;
pub(crate) const LOAD: [u32; 2] = [0xDC52_0000, 0x007C_0000];
pub(crate) const WAIT_FOR_ALL_BUT_ONE: u32 = 0xBF89_07F7;
pub(crate) const WAIT_FOR_ALL: u32 = 0xBF89_03F7;
pub(crate) const DELAY: u32 = 0xBF87_0001;
pub(crate) const BRANCH_IF: u32 = 0xBFA2_0000;
pub(crate) const SET_PC: u32 = 0xBE80_4800;
pub(crate) const BARRIER: u32 = 0xBFBD_0000;
pub(crate) const SLEEP: u32 = 0xBF83_0001;
pub(crate) const SCALAR_LOAD: [u32; 2] = [0xF400_0000, 0xF800_0000];
pub(crate) const LDS_LOAD: [u32; 2] = [0xD8D8_0000, 0x0000_0000];
pub(crate) const STORE: [u32; 2] = [0xDC6A_0000, 0x007C_0000];
pub(crate) const WAIT_FOR_EVERYTHING: u32 = 0xBF89_0000;
pub(crate) const END: u32 = 0xBFB0_0000;
pub(crate) const READ: u8 = 33;
pub(crate) const SCALAR_READ: u8 = 1;
pub(crate) const TAKEN: u8 = 3;
pub(crate) const NOT_TAKEN: u8 = 4;
pub(crate) const JUMP: u8 = 5;
pub(crate) const TRAP: u8 = 6;
pub(crate) const ARRIVAL: u8 = 19;
pub(crate) const TRAP_RETURN: u8 = 117;

/// Dispatches the first of `kernels`, whose wave starts at clock 1000. `write` gets the address of each.
pub(crate) fn capture(gfx: Gfx, kernels: &[&[u32]], write: impl FnOnce(&mut StreamBuilder, &[u64])) -> Capture {
    let function = |(index, code): (usize, &&[u32])| Function {
        name: format!("kernel{index}"),
        stage: Stage::Cs,
        code: code.to_vec(),
        resources: Default::default(),
    };
    let functions: Vec<_> = kernels.iter().enumerate().map(function).collect();
    let object = CodeObject::new(Abi::Hsa, gfx, 7, 0x10_0000, &functions);
    let mut stream = StreamBuilder::new(gfx);
    stream.on(Pipe::COMPUTE).compute_reg(0xC, (object.entries[0] >> 8) as u32).compute_reg(0xD, 0).launch(1);
    write(stream.at(1000).wave_start_on(WAVE, COMPUTE, Count::wave64(64)), &object.entries);
    let mut built = rgp_synth::Capture::new(gfx, [stream.wait(100).event(Lane::CS, event::TRACE_FINISH).finish()]);
    built.code.push(object);
    Capture::from_bytes("built", built.legacy()).unwrap()
}
