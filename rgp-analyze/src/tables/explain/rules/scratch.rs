//! A shader that spills registers, or keeps arrays or a stack, in scratch memory.

use crate::tables::explain::candidate::{Candidate, Found};
use crate::tables::explain::facts::Facts;
use crate::tables::explain::shader::each_shader;
use crate::tables::instructions::Instruction;
use crate::units::{bytes, percent};

/// Of the waves' lives, where that was measured.
const MIN_COST: f64 = 0.05;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Found {
    each_shader(facts, |shader| {
        let row = shader.costliest();
        let Some(scratch) = row.scratch_bytes.filter(|&bytes| bytes > 0) else { return Ok(None) };
        // Older compilers reach scratch with buffer instructions, so finding none of these proves nothing.
        let measured = shader.timing(facts)?.map(|timing| timing.share(touches_scratch)).filter(|&share| share > 0.0);
        let cost = match measured {
            Some(share) if share < MIN_COST => return Ok(None),
            Some(share) => format!("Waves spend {} of their lives on it or in waits that include it.", percent(share)),
            None => "What that costs was not measured.".into(),
        };
        let registers = row.vgprs.map_or(String::new(), |vgprs| format!(" beside {vgprs} VGPRs"));
        // Its traffic also slows the shader's other loads, so the measured share is no bound.
        Ok(shader.stake().map(|stake| Candidate {
            stake: Some(stake),
            title: format!("Spills to scratch memory in {}", shader.subject(facts, row.event)),
            evidence: format!("Each thread has {} of scratch{registers}. {cost}", bytes(scratch as f64)),
            advice:
                "Keep fewer values alive at once, index local arrays only by constants, inline calls, or allow the \
                     compiler more registers."
                    .into(),
        }))
    })
}

fn touches_scratch(row: &Instruction) -> bool {
    row.text.starts_with("scratch_") || row.awaited_mnemonic.as_ref().is_some_and(|load| load.starts_with("scratch_"))
}
