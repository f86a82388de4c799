//! The waves of one shader engine as a gfx9 stream. Its first CU gives instruction tokens. Latencies are made up.

use std::collections::{HashSet, VecDeque};

use super::code::{Action, KernelInstruction};
use crate::model::Rng;
use crate::{Count, Lane, Pipe, Place, StreamBuilder};

pub(super) const UNITS: u8 = 8;
/// Workgroups of four waves on each CU, and so waves on each SIMD.
pub(super) const GROUPS_IN_A_UNIT: u8 = 4;
pub(super) const GROUP_THREADS: u32 = 256;

/// A SIMD issues once in this many clocks.
const TURN: u64 = 4;
const LOAD_LATENCY: f64 = 700.0;
const SCALAR_LATENCY: f64 = 200.0;
const STORE_LATENCY: f64 = 250.0;
/// Shader clocks in a tick of the reference clock: 2 GHz against 100 MHz.
const CLOCKS_IN_A_TICK: u64 = 20;

const COMPUTE_NUM_THREAD_X: u8 = 7;
const COMPUTE_PGM_LO: u8 = 0xC;
const COMPUTE_PGM_HI: u8 = 0xD;
const USERDATA_2: u16 = 0xC342;
const USERDATA_3: u16 = 0xC343;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Report {
    Start,
    /// With the type of its token.
    Instruction(u8),
    Wait,
    End,
}

/// One wave's reports with their times. `taken` has the turns of its SIMD that other waves have used.
fn run(
    code: &[KernelInstruction],
    trips: u32,
    start: u64,
    taken: &mut HashSet<u64>,
    rng: &mut Rng,
) -> Vec<(u64, Report)> {
    let mut latency = |mean: f64| ((mean * rng.factor(0.15)) as u64).next_multiple_of(TURN);
    let mut reports = vec![(start, Report::Start)];
    let mut now = start + 8 * TURN;
    let mut next = 0;
    let mut trips_left = trips;
    let mut loads = VecDeque::new();
    let mut scalars_back = 0;
    let mut stores_done = 0;
    while let Some(instruction) = code.get(next) {
        next += 1;
        now += TURN;
        match instruction.action {
            Action::WaitForScalars => now = now.max(scalars_back),
            Action::WaitForLoads(left) => now = loads.drain(..loads.len() - left).fold(now, u64::max),
            _ => {}
        }
        while !taken.insert(now) {
            now += TURN;
        }
        let report = match instruction.action {
            Action::WaitForScalars | Action::WaitForLoads(_) => Report::Wait,
            Action::Salu => Report::Instruction(1),
            Action::Valu => Report::Instruction(if instruction.words.len() == 2 { 18 } else { 5 }),
            Action::ScalarLoad => {
                scalars_back = now + latency(SCALAR_LATENCY);
                Report::Instruction(0)
            }
            Action::Load => {
                loads.push_back(now + latency(LOAD_LATENCY));
                Report::Instruction(14)
            }
            Action::Store => {
                stores_done = now + latency(STORE_LATENCY);
                Report::Instruction(4)
            }
            Action::Repeat(top) if trips_left > 1 => {
                trips_left -= 1;
                next = top;
                Report::Instruction(12)
            }
            Action::Repeat(_) => Report::Instruction(13),
            Action::End => Report::Instruction(15),
        };
        reports.push((now, report));
    }
    reports.push((stores_done.max(now + TURN), Report::End));
    reports
}

fn write_realtime(stream: &mut StreamBuilder, clocks: u64) {
    let clocks = clocks.next_multiple_of(CLOCKS_IN_A_TICK);
    let ticks = 1_000_000 + (clocks / CLOCKS_IN_A_TICK) as u32;
    stream.at(clocks);
    for word in [5, ticks, 0, ticks] {
        stream.reg(USERDATA_3, word);
    }
}

/// The `.att` file of a dispatch of the kernel at `entry`, in code object 1 at `address`.
pub(super) fn trace(code: &[KernelInstruction], trips: u32, address: u32, entry: u64) -> Vec<u8> {
    let mut rng = Rng(trips.into());
    let mut reports = Vec::new();
    for unit in 0..UNITS {
        for simd in 0..4 {
            let mut taken = HashSet::new();
            for slot in 0..GROUPS_IN_A_UNIT {
                let start = 200 + TURN * u64::from((slot * UNITS + unit) * 4 + simd);
                let is_reported = |report| unit == 0 || matches!(report, Report::Start | Report::End);
                let own = run(code, trips, start, &mut taken, &mut rng)
                    .into_iter()
                    .filter(|&(_, report)| is_reported(report));
                reports.extend(own.map(|(time, report)| (time, [unit, simd, slot], report)));
            }
        }
    }
    reports.sort();

    let mut stream = StreamBuilder::gfx9();
    stream.on(Pipe::COMPUTE);
    write_realtime(&mut stream, 0);
    for word in [0x204, address, 0x304, 0, 0x004, 1 << 2 | 2] {
        stream.reg(USERDATA_2, word);
    }
    stream.compute_reg(COMPUTE_PGM_LO, (entry >> 8) as u32).compute_reg(COMPUTE_PGM_HI, 0);
    for (axis, threads) in (0..).zip([GROUP_THREADS, 1, 1]) {
        stream.compute_reg(COMPUTE_NUM_THREAD_X + axis, threads);
    }
    stream.launch(1);
    for &(time, [unit, simd, slot], report) in &reports {
        let wave = Place { array: 0, unit, simd, slot };
        stream.at(time);
        match report {
            Report::Start => stream.wave_start_on(wave, Lane::Compute(Pipe::COMPUTE), Count::wave64(64)),
            Report::Instruction(kind) => stream.inst(wave, kind),
            Report::Wait => stream.immed(wave),
            Report::End => stream.wave_end(wave),
        };
    }
    write_realtime(&mut stream, reports.last().map_or(0, |&(time, ..)| time) + 100);
    stream.finish_att()
}
