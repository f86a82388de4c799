//! A shader that spills registers, or keeps arrays or a stack, in scratch memory.

use rgp_format::code::RayFunctionKind;

use crate::error::Error;
use crate::query::Query;
use crate::tables::explain::candidate::{Candidate, Candidates};
use crate::tables::explain::facts::{Facts, read};
use crate::tables::explain::kernel::fade_in;
use crate::tables::explain::shader::each_shader;
use crate::tables::instructions::Instruction;
use crate::tables::shaders::{self, Shader};
use crate::units::{bytes, percent};

/// Of the waves' lives, where that was measured. The finding fades in over this range.
const COST: [f64; 2] = [0.02, 0.05];
/// A pipeline can have thousands of ray tracing functions.
const MAX_NAMED_FUNCTIONS: usize = 3;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    each_shader(facts, |shader| {
        let row = shader.costliest();
        let Some(scratch) = row.scratch_bytes.filter(|&bytes| bytes > 0) else { return Ok(None) };
        // Older compilers reach scratch with buffer instructions, so finding none of these proves nothing.
        let measured = shader.timing(facts)?.map(|timing| timing.share(touches_scratch)).filter(|&share| share > 0.0);
        let cost = match measured {
            Some(share) => format!("Waves spend {} of their lives on it or in waits that include it.", percent(share)),
            None => "What that costs was not measured.".into(),
        };
        let registers = row.vgprs.map_or(String::new(), |vgprs| format!(" beside {vgprs} VGPRs"));
        let mut subject = shader.subject(facts, row.event);
        let mut needs = String::new();
        let functions = ray_functions_with_scratch(facts, row.event)?;
        if let Some(neediest) = functions.first() {
            subject = format!("the ray tracing function `{}`", neediest.name);
            let need = |row: &Shader| format!("`{}` {}", row.name, bytes(row.scratch_bytes.unwrap_or(0) as f64));
            let named: Vec<_> = functions.iter().take(MAX_NAMED_FUNCTIONS).map(need).collect();
            needs = format!(" That is the most that one of the call's functions needs: {}.", named.join(", "));
        }
        // Its traffic also slows the shader's other loads, so the measured share is no bound.
        Ok(shader.stake().map(|stake| Candidate {
            stake: Some(stake.times(measured.map_or(1.0, |share| fade_in(share, COST)))),
            title: format!("Spills to scratch memory in {subject}"),
            evidence: format!("Each thread has {} of scratch{registers}.{needs} {cost}", bytes(scratch as f64)),
            advice:
                "Keep fewer values alive at once, index local arrays only by constants, inline calls, or allow the \
                     compiler more registers."
                    .into(),
        }))
    })
}

/// The functions that a trace-rays call can reach and that have scratch, the most first. None for any other event.
fn ray_functions_with_scratch(facts: &Facts, event: u32) -> Result<Vec<Shader>, Error> {
    let mut functions = read::<Shader>(facts.context, &Query::default().event(event), shaders::build)?.to_vec();
    functions.retain(|row| {
        row.ray_function.is_some_and(|kind| kind != RayFunctionKind::Launch) && row.scratch_bytes > Some(0)
    });
    functions.sort_by_key(|row| std::cmp::Reverse(row.scratch_bytes));
    Ok(functions)
}

fn touches_scratch(row: &Instruction) -> bool {
    row.text.starts_with("scratch_") || row.awaited_mnemonic.as_ref().is_some_and(|load| load.starts_with("scratch_"))
}
