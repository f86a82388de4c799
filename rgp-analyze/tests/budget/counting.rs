//! Forbidding, counting, and the sections for the tables of frames and kernels.

use rgp_analyze::store::Run;
use rgp_analyze::tables::LedgerCause;
use rgp_analyze::{Capture, Table};
use rgp_synth::marker::layout::{DCC_DECOMPRESS, FAST_CLEAR_ELIMINATE};
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader, Work, testdata};

use crate::{before, built, check, run_of, values};

#[test]
fn a_forbidden_row_is_named_and_its_absence_passes() {
    let with = |transitions| {
        built(|commands, fill| {
            commands.push("Post").dispatch(fill, [4, 1, 1]).barrier_with(0, 0, &[(transitions, None)]).pop();
        })
    };
    for pattern in ["*decompress*", "*decompress", "dcc decompress"] {
        let text = format!("barriers = {{ transitions = '{pattern}', rows.max = 0 }}");
        assert_eq!(values(&text, &with(FAST_CLEAR_ELIMINATE)), [(pattern.into(), 0.0)]);
        let found = values(&text, &with(DCC_DECOMPRESS | FAST_CLEAR_ELIMINATE));
        assert!(matches!(&found[..], [(key, 1.0)] if key.starts_with("#1 ") && key.ends_with(" Post")), "{found:?}");
    }
}

#[test]
fn rows_are_counted() {
    let with_rolls = |rolls| {
        let mut frame = Frame::new(Gfx::Gfx11);
        let shader = || Shader::new([Op::Valu(4)]);
        let material = frame.pipeline(Pipeline::graphics("material", shader(), Some(shader())));
        frame.submit(Queue::Graphics, |commands| {
            commands.draw(material, 30, 100);
            (0..rolls).fold(commands, |commands, _| commands.run(Work::draw(material, 30, 100).context_roll()));
        });
        run_of(&frame)
    };
    for rolls in [0, 3] {
        let counted = values("context_rolls.rows.max = 2", &with_rolls(rolls));
        assert_eq!(counted, [("all context_rolls".into(), f64::from(rolls))]);
    }
    assert_eq!(values("regions = { region = ['Post', 'Lighting', 'Sky'], rows.min = 3 }", &before())[0].1, 2.0);
    assert_eq!(values("draws.complete.max_total = 0", &before())[0].1, values("frame.draws.max = 0", &before())[0].1);
}

#[test]
fn the_tables_of_frames_and_kernels_can_be_limited() {
    let capture = Capture::open(testdata("demo.rgp")).unwrap();
    let run = Run::of(&capture).unwrap();
    let column = |table: &Table, name| table.values(name).unwrap().filter_map(|value| value.as_f64()).collect();
    let cases: [(&str, Vec<f64>); 6] = [
        ("passes.overdraw", column(&capture.passes().unwrap(), "overdraw")),
        ("kernels.wave_cycles", column(&capture.kernels().unwrap(), "wave_cycles")),
        ("loops.cycles_per_iteration", column(&capture.loops().unwrap(), "cycles_per_iteration")),
        ("mix.hits_per_wave", column(&capture.mix().unwrap(), "hits_per_wave")),
        ("stages.vgprs", column(&capture.stages().unwrap(), "vgprs")),
        ("ledger.gpu_ns", column(&capture.ledger().unwrap(), "gpu_ns")),
    ];
    for (key, expected) in cases {
        let checked: Vec<_> = values(&format!("{key}.max = 1"), &run).into_iter().map(|(_, value)| value).collect();
        assert!(!checked.is_empty() && checked == expected, "{key}: {checked:?}");
    }

    let drain = capture.ledger().unwrap().into_iter().filter(|row| row.cause == LedgerCause::Drain);
    let drain_ns: i64 = drain.filter_map(|row| row.gpu_ns).sum();
    assert_eq!(values("ledger = { cause = 'drain', gpu_ns.max_total = 1 }", &run), [("drain".into(), drain_ns as f64)]);
    assert_eq!(values("ledger = { cause = 'untraced', share.max = '1%' }", &run), [("untraced".into(), 0.0)]);
    let by_name = values("mix = { name = '*lighting', hits.max_total = 1 }", &run)[0].1;
    assert!(
        by_name > 0.0
            && by_name == values("mix = { region = 'Lighting', stage = 'cs', hits.max_total = 1 }", &run)[0].1
    );
}

#[test]
fn what_a_capture_cannot_show_is_not_taken_for_absent() {
    let mut frame = Frame::new(Gfx::Gfx9);
    frame.instruction_engines = 0;
    let shader = || Shader::new([Op::Valu(4)]);
    let material = frame.pipeline(Pipeline::graphics("material", shader(), Some(shader())));
    frame.submit(Queue::Graphics, |commands| {
        commands.draw(material, 30, 100).draw(material, 30, 100);
    });
    let run = run_of(&frame);
    for (section, lack) in [("context_rolls", "the context of its draws"), ("loops", "instruction timing")] {
        let error = check(&format!("{section}.rows.max = 0"), &run).unwrap_err();
        assert!(error.message().contains(lack), "{error}");
    }
}
