//! The findings that follow from a kernel's verdict.

use rgp_analyze::Capture;
use rgp_analyze::tables::{KernelBound, Rule};
use rgp_synth::Op::*;
use rgp_synth::Shader;

use crate::rules::{fires, is_silent, with_filler};
use crate::{MANY, dispatched, explain, sound, untimed};

#[test]
fn the_costliest_wait_names_its_load_and_how_much_earlier_to_issue_it() {
    let frame = dispatched(Shader::new([Sample(300), Wait, Valu(4), Load(6000), Wait, Valu(4)]), MANY);
    let found = fires(Rule::MemoryWait, &frame, &["global_load", "L2 70 %", "--event 0", "Issue this load about"]);
    assert!(!found.evidence.contains("image_sample"), "{found:?}");
    let clocks = found.advice.split(' ').nth(4).unwrap().replace(',', "").parse::<u32>().unwrap();
    assert!((5000..=7000).contains(&clocks), "{found:?}");
}

#[test]
fn the_verdicts_share_is_at_stake_and_no_hotspot_is_named() {
    let frame = dispatched(sound(), MANY);
    let kernel = Capture::from_bytes("modelled", frame.run().0.legacy()).unwrap().kernels().unwrap().first().unwrap();
    assert_eq!(kernel.bound, Some(KernelBound::MemoryLatency));
    let found = fires(Rule::MemoryWait, &frame, &[]);
    assert!((found.share.unwrap() - kernel.memory_latency_share).abs() < 0.001, "{found:?}");
    is_silent(Rule::Hotspot, &frame);
}

#[test]
fn a_finding_grows_with_its_cause_and_has_no_cliff() {
    let share = |latency| {
        let frame = dispatched(Shader::new([Loop(4, vec![Valu(40), Load(latency), Wait])]), [32, 1, 1]);
        explain(&frame).iter().find(|found| found.rule == Rule::MemoryWait).map_or(0.0, |found| found.share.unwrap())
    };
    let shares: Vec<_> = (0..24).map(|step| share((5.0 * 1.25_f64.powi(step)) as u32)).collect();
    assert!(shares[0] < 0.05 && shares[23] > 0.6, "{shares:?}");
    assert!(shares.array_windows().all(|[less, more]| (-0.02..0.12).contains(&(more - less))), "{shares:?}");
}

#[test]
fn a_small_dispatch_that_only_loads_its_arguments_is_too_short() {
    let short = dispatched(Shader::new([ScalarLoad, Wait, Valu(2)]), [32, 1, 1]);
    fires(Rule::TooShort, &short, &["instructions in"]);
    is_silent(Rule::MemoryWait, &short);
    fires(
        Rule::MemoryWait,
        &dispatched(Shader::new([Loop(4, vec![Load(900), Wait])]), [32, 1, 1]),
        &["later iteration"],
    );
}

#[test]
fn a_saturated_vector_unit_silences_the_call_for_more_waves() {
    let frame = dispatched(Shader::new([Load(3000), Wait, Loop(20, vec![Valu(60)])]).vgprs(96), [1500, 1, 1]);
    fires(Rule::ValuBound, &frame, &["The vector unit is", "More waves cannot help"]);
    for rule in [Rule::MemoryWait, Rule::LowOccupancy, Rule::SmallDispatch, Rule::LongTail] {
        is_silent(rule, &frame);
    }
}

#[test]
fn one_wave_of_arithmetic_is_serial() {
    fires(
        Rule::Serial,
        &dispatched(Shader::new([Loop(20, vec![Valu(60)])]), [32, 1, 1]),
        &["one instruction after another"],
    );
}

#[test]
fn waits_for_lds_are_named() {
    let shader = Shader::new([Loop(20, vec![LdsRead, Wait])]).lds(1024);
    fires(Rule::LdsBound, &dispatched(shader, [32, 1, 1]), &["stall or wait on LDS", "s_waitcnt"]);
}

/// Waves that live long beside the time that it takes to launch them. The model holds 512 at once.
fn long_lived() -> Shader {
    Shader::new([Loop(10, vec![Load(4000), Wait])])
}

#[test]
fn a_grid_a_little_over_a_whole_number_of_rounds_is_named() {
    let over = untimed(dispatched(long_lived(), [560, 1, 1]));
    let found = fires(Rule::PartialRound, &over, &["560 workgroups, 512 at a time", "2 rounds", "45.3 %"]);
    assert!((0.3..0.46).contains(&found.share.unwrap()), "{found:?}");
    is_silent(Rule::LongTail, &over);
    is_silent(Rule::PartialRound, &with_filler(over));
    for groups in [300, 512, 1024, 10 * 512 + 300] {
        is_silent(Rule::PartialRound, &untimed(dispatched(long_lived(), [groups, 1, 1])));
    }
}

#[test]
fn a_small_dispatch_fades_out_as_it_grows() {
    let share = |groups| {
        let findings = explain(&untimed(dispatched(long_lived(), [groups, 1, 1])));
        findings.iter().find(|found| found.rule == Rule::SmallDispatch).map_or(0.0, |found| found.share.unwrap())
    };
    let shares: Vec<_> = (120..=200).step_by(8).map(share).collect();
    assert!(shares[0] > 0.7 && shares[10] == 0.0, "{shares:?}");
    assert!(shares.array_windows().all(|[fewer, more]| (fewer - more).abs() < 0.15), "{shares:?}");
}
