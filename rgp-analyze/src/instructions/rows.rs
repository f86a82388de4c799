//! The rows of the tables that instruction tokens give.

use std::sync::Arc;

use rgp_format::Stage;
pub use rgp_format::isa::Category;

use crate::table::{table, words};

words!(Category: Category::ALL);

table! {
    /// The time that the traced waves spent on each instruction that they ran. By event, stage and offset, with the
    /// functions that a shader calls after its own code.
    Instruction in "instructions" {
        /// The event; null when the rows are by shader.
        event: Option<u32>,
        /// Its row in `shaders`.
        shader: u32,
        /// The hardware stage.
        stage: Stage,
        /// Bytes from the entry point, or from the start of `function`.
        offset: u32,
        /// The disassembly if a recent LLVM is installed, or else the mnemonic.
        text: Arc<str>,
        /// The kind of work.
        category: Category,
        /// Executions by the traced waves.
        hits: u64,
        /// The sum of the clocks that it stalled and took to issue, or that a wait lasted: rocprofv3's latency.
        latency_cycles: u64 [Cycles],
        /// The part of the latency in which it was ready but held back, or waited.
        stall_cycles: u64 [Cycles],
        /// The sum of the clocks between the end of the instruction before and its start.
        idle_cycles: u64 [Cycles],
        /// The sum of the clocks from its issue to the wave's next: what RGP calls latency.
        interval_cycles: u64 [Cycles],
        /// The median of those intervals.
        p50_cycles: u64 [Cycles],
        /// Their 95th percentile.
        p95_cycles: u64 [Cycles],
        /// The longest.
        max_cycles: u64 [Cycles],
        /// The traced waves of this event and stage: the sample that its rows rest on.
        waves: u64,
        /// For a branch, the share of its hits that took it.
        taken: Option<f64> [Share],
        /// For a branch, the offset that it leads to.
        target: Option<u32>,
        /// For a wait, the offsets and mnemonics of the instructions that it waited for, such as
        /// `0x1c global_load_b32, 0x24 global_load_b32`.
        waits_for: Option<Arc<str>>,
        /// The function that the shader called; null in the shader's own code.
        function: Option<Arc<str>>,
        /// The source file, if the code object has line tables.
        file: Option<Arc<str>>,
        /// The line in that file.
        line: Option<u32>,
    }
}

table! {
    /// The instruction mix: what the traced waves ran, by kind of work. By event, stage and category.
    Mix in "mix" {
        /// The event; null when the rows are by shader.
        event: Option<u32>,
        /// The hardware stage.
        stage: Stage,
        /// Its row in `shaders`.
        shader: u32,
        /// The kind of work.
        category: Category,
        /// Instructions of this kind that the traced waves ran.
        hits: u64,
        /// `hits` over `waves`.
        hits_per_wave: f64,
        /// The sum of the clocks from their issue to the wave's next.
        interval_cycles: u64 [Cycles],
        /// The traced waves of this event and stage: the sample that its rows rest on.
        waves: u64,
    }
}

table! {
    /// The instructions of one traced wave, in the order in which it ran them.
    Step in "steps" {
        /// The wave's event.
        event: u32,
        /// Its row in `shaders`.
        shader: u32,
        /// The hardware stage.
        stage: Stage,
        /// Bytes from the entry point, or from the start of `function`.
        offset: u32,
        /// The disassembly if a recent LLVM is installed, or else the mnemonic.
        text: Arc<str>,
        /// The kind of work.
        category: Category,
        /// When it issued, or when a wait began.
        time_ns: Option<i64> [Ns],
        /// The same on the engine's clock, as in `waves`.
        time_cycles: u64 [Cycles],
        /// The clocks that it stalled and took to issue, or that a wait lasted.
        latency_cycles: u64 [Cycles],
        /// The part of the latency in which it was ready but held back, or waited.
        stall_cycles: u64 [Cycles],
        /// The clocks between the end of the instruction before and its start.
        idle_cycles: u64 [Cycles],
        /// The clocks from its issue to the wave's next.
        interval_cycles: u64 [Cycles],
        /// The function that the shader called; null in the shader's own code.
        function: Option<Arc<str>>,
    }
}

table! {
    /// The values that shaders wrote into the trace with `s_ttracedata`. By engine and time.
    ShaderData in "shader_data" {
        /// The event of the wave that wrote it; null if that is unknown.
        event: Option<u32>,
        /// The wave's stage.
        stage: Option<Stage>,
        /// The shader engine.
        engine: u32,
        /// The shader array.
        array: u8,
        /// The WGP, or the CU before gfx10.
        unit: u8,
        /// The SIMD.
        simd: u8,
        /// The wave slot.
        slot: u8,
        /// When it was written.
        time_ns: Option<i64> [Ns],
        /// The same on the engine's clock, as in `waves`.
        time_cycles: u64 [Cycles],
        /// The value.
        value: u64,
    }
}
