//! Every table of a small synthetic capture, for each generation and container, against a committed file.
//!
//! These show what a change does to results. They do not show that the results are right: other tests do.

use std::fmt::Write;

use rgp_analyze::{Capture, Query, TextFormat, tables};
use rgp_synth::Op::{Barrier, Export, LdsRead, LdsWrite, Load, Loop, Sample, ScalarLoad, Store, TraceData, Valu, Wait};
use rgp_synth::marker::sync;
use rgp_synth::{Driver, Frame, Gfx, Pipeline, Queue, Shader};

use crate::assert_is_committed;

/// Of a longer table, a snapshot has this many rows and the count of the rest.
const MAX_ROWS: usize = 20;

fn kernel(frame: &mut Frame) -> rgp_synth::PipelineId {
    let step = vec![Load(700), Valu(2), Wait, LdsWrite, Wait, Barrier, LdsRead, Wait, Valu(1)];
    let shader = Shader::new([ScalarLoad, Wait, Loop(3, step), TraceData(7), Store]).workgroup([128, 1, 1]).lds(2048);
    frame.pipeline(Pipeline::compute("reduce", shader))
}

/// Two draws, a barrier and a dispatch, in labels, between two presents.
fn frame(gfx: Gfx, driver: Driver) -> rgp_synth::Capture {
    let mut frame = Frame::new(gfx);
    frame.driver = driver;
    frame.counter_interval = Gfx::RDNA.contains(&gfx).then_some(4096);
    let vertex = Shader::new([Load(400), Wait, Valu(2), Export]);
    let pixel = Shader::new([Sample(500), Wait, Valu(1), Export]);
    let opaque = frame.pipeline(Pipeline::graphics("opaque", vertex, Some(pixel)));
    let reduce = kernel(&mut frame);
    frame.present().submit(Queue::Graphics, |commands| {
        commands.push("Frame").push("Scene").draw(opaque, 600, 9000).draw(opaque, 3, 2000).pop();
        commands.barrier(sync::WAIT_ALL | sync::FLUSH_COLOR);
        commands.push("Post").dispatch(reduce, [48, 1, 1]).pop().pop();
    });
    frame.present().run().0
}

fn assert_tables_are_committed(name: &str, capture: &Capture) {
    let mut text = String::new();
    for info in tables::all() {
        let table = capture.table(info.name, &Query::default()).unwrap();
        writeln!(text, "# {}: {} rows", info.name, table.len()).unwrap();
        for note in table.notes() {
            writeln!(text, "# {note}").unwrap();
        }
        if !table.is_empty() {
            let mut csv = Vec::new();
            table.head(MAX_ROWS).write_text(TextFormat::Csv, &mut csv).unwrap();
            text += std::str::from_utf8(&csv).unwrap();
        }
        text += "\n";
    }
    assert_is_committed(&format!("tests/snapshots/{name}.txt"), &text);
}

#[test]
fn legacy_files_of_each_generation() {
    for gfx in Gfx::ALL {
        let capture = Capture::from_bytes("frame.rgp", frame(gfx, Driver::Radv).legacy()).unwrap();
        assert_tables_are_committed(&format!("legacy-{}", gfx.target()), &capture);
    }
}

#[test]
fn an_rdf_file() {
    let capture = Capture::from_bytes("frame.rgp", frame(Gfx::Gfx11, Driver::Pal).rdf(false)).unwrap();
    assert_tables_are_committed("rdf-gfx1100", &capture);
}

#[test]
fn a_profilers_trace() {
    let mut frame = Frame::new(Gfx::Gfx11);
    let reduce = kernel(&mut frame);
    frame.submit(Queue::Compute, |commands| {
        commands.dispatch(reduce, [48, 1, 1]);
    });
    let stream = frame.run().0.streams.swap_remove(0);
    let capture = Capture::from_bytes("1_1_shader_engine_0_1.att", stream).unwrap();
    assert_tables_are_committed("att-gfx1100", &capture);
}

#[test]
fn an_intel_log() {
    let log = "\
draw_start,draw_end,frame,batch,batch_size,renderpass,event_index,event_count,type,count,vs,tcs,tes,gs,fs,cs,ms,ts,idle_us,time_us
1000,3500,1,1,64,0,0,1,draw indexed,36,0x71c9,0x0,0x0,0x0,0xb3f2,0x0,0x0,0x0,0.000,200.000
3600,4600,1,1,64,0,1,1,compute,4096,0x0,0x0,0x0,0x0,0x0,0x9c41,0x0,0x0,8.000,80.000
4700,4800,1,1,64,0,2,1,copy,0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,8.000,8.000
";
    assert_tables_are_committed("intel-measure", &Capture::from_bytes("measure.csv", log.into()).unwrap());
}
