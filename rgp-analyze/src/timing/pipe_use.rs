//! How busy each pipe was with the whole waves of a listing.

use rgp_format::code::pipes::{Cost, Pipe};

use super::sinks::lives::Lives;
use crate::code::function::Functions;

/// The work that one pipe did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PipeWork {
    pub(crate) instructions: u64,
    /// `None` if the cost of one of them is unknown.
    pub(crate) busy_cycles: Option<u64>,
    pub(crate) operations: u64,
    pub(crate) bytes: u64,
    /// The clocks in which it had a wave to serve.
    available_cycles: u64,
}

impl PipeWork {
    pub(crate) fn utilization(&self) -> Option<f64> {
        Some((self.busy_cycles? as f64 / self.available_cycles.max(1) as f64).min(1.0))
    }
}

/// The work of each pipe, in the order of [`Pipe::ALL`].
pub(crate) fn pipe_work(lives: &Lives, wave_size: u8, functions: Functions) -> [PipeWork; Pipe::ALL.len()] {
    let mut pipes = std::array::from_fn(|index| {
        let is_shared = Pipe::ALL[index].serves_whole_cu(functions.gfx);
        let available_cycles = if is_shared { lives.residence.cu_cycles } else { lives.residence.simd_cycles };
        PipeWork { instructions: 0, busy_cycles: Some(0), operations: 0, bytes: 0, available_cycles }
    });
    for of_function in lives.instructions.chunk_by(|a, b| a.id.function == b.id.function) {
        let function = of_function[0].id.function;
        let facts = &functions.get(function).facts;
        let workloads = functions.workloads(function, wave_size);
        for charged in of_function {
            let Some(pipe) = facts[charged.id.row as usize].class.pipe() else { continue };
            let workload = workloads[charged.id.row as usize];
            let cycles = match workload.cost {
                Cost::Cycles(each) => Some(charged.hits * u64::from(each)),
                Cost::AsTraced => Some(charged.token_cycles),
                Cost::Unknown => None,
            };
            let work: &mut PipeWork = &mut pipes[pipe as usize];
            work.instructions += charged.hits;
            work.busy_cycles = work.busy_cycles.zip(cycles).map(|(sum, cycles)| sum + cycles);
            work.operations += charged.hits * u64::from(workload.operations);
            work.bytes += charged.hits * u64::from(workload.bytes);
        }
    }
    pipes
}
