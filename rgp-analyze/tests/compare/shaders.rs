//! The tally of a shader's two versions, and what is left of it and of the causes once the captures are deleted.

use std::path::Path;

use rgp_analyze::compare::{Comparison, Options, ShaderComparison, TallyBy, TallyRow, compare};
use rgp_analyze::store::{Tags, ingest, runs};
use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader, testdata};

/// One capture a side of a loop of five trips. The new one has an instruction more before it, and a load more in it.
fn write_captures(folder: &Path, instruction_engines: u32) {
    for (side, count) in [("base", 1), ("new", 2)] {
        let body = (0..count).flat_map(|_| [Op::Load(3000), Op::Wait]).collect();
        let mut frame = Frame::new(Gfx::Gfx11);
        frame.instruction_engines = instruction_engines;
        let pipeline = frame.pipeline(Pipeline::compute("blur", Shader::new([Op::Valu(count), Op::Loop(5, body)])));
        frame.submit(Queue::Graphics, |commands| _ = commands.dispatch(pipeline, [64, 1, 1]));
        std::fs::write(folder.join(format!("{side}.rgp")), frame.run().0.legacy()).unwrap();
    }
}

fn compare_at(folder: &Path, sides: [&str; 2]) -> Comparison {
    let [base, new] = sides.map(|side| runs(folder.join(side)).unwrap());
    compare(&base, &new, &Options::default()).unwrap()
}

fn rows_by(shader: &ShaderComparison, by: TallyBy) -> Vec<TallyRow> {
    shader.tally.iter().filter(|row| row.by == by).collect()
}

#[test]
fn the_tally_finds_the_load_and_its_loop_with_and_without_timing() {
    for instruction_engines in [0, 1] {
        let folder = tempfile::tempdir().unwrap();
        write_captures(folder.path(), instruction_engines);
        let shader = compare_at(folder.path(), ["base.rgp", "new.rgp"]).shader("blur").unwrap();
        let is_timed = instruction_engines > 0;
        let loads = rows_by(&shader, TallyBy::Kind).into_iter().find(|row| &*row.key == "vmem").unwrap();
        assert_eq!((loads.base_instructions, loads.new_instructions), (1, 2));
        assert_eq!((loads.base_hits, loads.new_hits), (is_timed.then_some(5.0), is_timed.then_some(10.0)));

        let loops = rows_by(&shader, TallyBy::Loop);
        assert!(loops.len() == 2 && loops[0].key.starts_with("loop at") && loops[0].key.contains('→'), "{loops:?}");
        assert_eq!(loops[0].new_instructions - loops[0].base_instructions, 2);
        let whole = &rows_by(&shader, TallyBy::Shader)[0];
        for by in [TallyBy::Kind, TallyBy::Loop] {
            let rows = rows_by(&shader, by);
            assert_eq!(rows.iter().map(|row| row.new_instructions).sum::<u64>(), whole.new_instructions);
            let lost: f64 = rows.iter().filter_map(|row| row.lost_cycles).sum();
            assert!((lost - whole.lost_cycles.unwrap_or(0.0)).abs() < 1e-6);
        }
    }
}

#[test]
fn a_store_gives_the_same_parts_and_tally_without_the_captures() {
    for instruction_engines in [0, 1] {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        write_captures(folder, instruction_engines);
        let from_files = compare_at(folder, ["base.rgp", "new.rgp"]);
        let shader = from_files.shader("*").unwrap();
        for side in ["base", "new"] {
            let file = folder.join(format!("{side}.rgp"));
            ingest(&[&file], folder.join("store"), &Tags::from([("side".into(), side.into())])).unwrap();
            std::fs::remove_file(file).unwrap();
        }
        let from_store = compare_at(folder, ["store#side=base", "store#side=new"]);
        assert_eq!(from_store.rows().to_vec(), from_files.rows().to_vec());
        assert_eq!(from_store.parts().to_vec(), from_files.parts().to_vec());
        let stored = from_store.changed_shaders().unwrap().next().unwrap().unwrap();
        assert_eq!(stored.tally.to_vec(), shader.tally.to_vec());
        assert_eq!(stored.listings.to_vec(), shader.listings.to_vec());
    }
}

#[test]
fn source_lines_are_tallied_where_the_code_has_them() {
    let comparison = compare_at(&testdata("kernel"), ["fast", "slow"]);
    assert!(comparison.rows().iter().any(|row| row.key.contains("float") && row.title() == "pipeline column_norms"));
    let shader = comparison.shader("column_norms").unwrap();
    let lines = rows_by(&shader, TallyBy::Line);
    let lost: f64 = lines.iter().filter_map(|row| row.lost_cycles).sum();
    assert!(lines[0].key.starts_with("column_norms.hip:"), "{lines:?}");
    assert!((lost - rows_by(&shader, TallyBy::Shader)[0].lost_cycles.unwrap()).abs() < 1e-6);
}
