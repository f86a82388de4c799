//! An arithmetic unit is saturated, or nearly so.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rgp_format::code::pipes::Pipe;

use crate::tables::explain::candidate::Candidates;
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::{FindingText, TimedKernel, each_kernel, part_for_pipe};
use crate::tables::kernels::Kernel;
use crate::timing::verdict::KernelBound;
use crate::units::{count, percent};

const MAX_MNEMONICS: usize = 4;

pub(in crate::tables::explain) fn valu(facts: &Facts) -> Candidates {
    let advice = "More waves cannot help. Run fewer vector instructions: hoist address arithmetic out of loops, use packed \
                  16-bit or matrix instructions, and keep what is uniform in scalar registers";
    find(facts, Pipe::Valu, KernelBound::Valu, |row| row.valu_utilization, "vector", advice)
}

pub(in crate::tables::explain) fn matrix(facts: &Facts) -> Candidates {
    let advice =
        "This is where a matrix kernel should be. Only narrower types, sparse forms or fewer products make it faster";
    find(facts, Pipe::Matrix, KernelBound::Matrix, |row| row.matrix_utilization.unwrap_or(0.0), "matrix", advice)
}

pub(in crate::tables::explain) fn salu(facts: &Facts) -> Candidates {
    let advice =
        "More waves cannot help. Hoist scalar address arithmetic out of loops, unroll short ones, and branch less";
    find(facts, Pipe::Salu, KernelBound::Salu, |row| row.salu_utilization, "scalar", advice)
}

fn find(
    facts: &Facts,
    pipe: Pipe,
    bound: KernelBound,
    utilization: fn(&Kernel) -> f64,
    unit: &str,
    advice: &str,
) -> Candidates {
    let describe = |kernel: &TimedKernel| {
        let own = utilization(kernel.row);
        // Where one unit runs vector and matrix instructions, the verdict is by their sum.
        let busy = kernel.row.bound_share.filter(|_| kernel.row.bound == Some(bound)).unwrap_or(own);
        Some(FindingText {
            title: format!("The {unit} unit is {} busy in {}", percent(busy), kernel.subject),
            evidence: format!(
                "Of {}, each ran on average {}. The costliest: {}.",
                kernel.sample(),
                commonest(kernel, pipe),
                kernel.list(&kernel.costliest_of(|row| row.pipe == Some(pipe)))?,
            ),
            advice: advice.into(),
        })
    };
    each_kernel(facts, |kernel| part_for_pipe(kernel.row, bound, utilization(kernel.row)), describe)
}

/// The pipe's commonest mnemonics, with their executions for each wave.
fn commonest(kernel: &TimedKernel, pipe: Pipe) -> String {
    let mut hits = BTreeMap::<&str, u64>::new();
    for row in kernel.instructions.iter().filter(|row| row.pipe == Some(pipe)) {
        *hits.entry(row.mnemonic()).or_default() += row.hits;
    }
    let mut hits: Vec<_> = hits.into_iter().collect();
    hits.sort_by_key(|&(_, hits)| Reverse(hits));
    let waves = kernel.instructions.first().map_or(1, |row| row.waves.max(1));
    let one = |&(name, hits): &(&str, u64)| format!("{} `{name}`", count(hits.div_ceil(waves)));
    hits.iter().take(MAX_MNEMONICS).map(one).collect::<Vec<_>>().join(", ")
}
