use rgp_format::container::{Measurement, Work};

use crate::{is_complete, problems, profile, refusal, try_profile};

const HEADER: &str = "draw_start,draw_end,frame,batch,batch_size,renderpass,event_index,event_count,type,count,\
                      vs,tcs,tes,gs,fs,cs,ms,ts,idle_us,time_us\n";
const WRAP: u64 = 1 << 36;
const FIRST_TICK: u64 = 7_000_000_000;

/// What Mesa prints for these spans of ticks at 12.5 MHz: a dispatch, a draw and a copy in turn.
fn rows(spans: &[(u64, u64)]) -> String {
    let microseconds = |from: u64, to: u64| (if to < from { to + WRAP - from } else { to - from }) as f64 * 0.08;
    let works = [
        "compute,262144,0x0,0x0,0x0,0x0,0x0,0x9c41e7a2",
        "draw indexed,36,0x71c9,0x0,0x0,0x0,0xb3f2,0x0",
        "copy,0,0x0,0x0,0x0,0x0,0x0,0x0",
    ];
    let mut previous = 0;
    let row = |(&(start, end), work): (&(u64, u64), &&str)| {
        let (idle, time) = (microseconds(std::mem::replace(&mut previous, end), start), microseconds(start, end));
        format!("{start},{end},1,2,64,0,0,1,{work},0x0,0x0,{idle:.3},{time:.3}\n")
    };
    spans.iter().zip(works.iter().cycle()).map(row).collect()
}

fn shifted(spans: [(u64, u64); 3]) -> String {
    HEADER.to_owned() + &rows(&spans.map(|(start, end)| (FIRST_TICK + start, FIRST_TICK + end)))
}

pub(crate) fn log() -> String {
    shifted([(0, 20_001), (20_011, 21_011), (21_111, 21_236)])
}

fn measurements(text: impl AsRef<[u8]>) -> Vec<Measurement> {
    let profile = profile(text);
    assert_eq!(problems(&profile), []);
    profile.measurements
}

fn starts(text: &str) -> Vec<i64> {
    profile(text).measurements.iter().map(|row| row.start_ns).collect()
}

/// Rewrites one column of every row.
fn rewrite(text: &str, column: usize, change: impl Fn(&str) -> String) -> String {
    let row = |line: &str| {
        let fields =
            line.split(',').enumerate().map(|(at, field)| if at == column { change(field) } else { field.into() });
        fields.collect::<Vec<_>>().join(",") + "\n"
    };
    HEADER.to_owned() + &text.lines().skip(1).map(row).collect::<String>()
}

#[test]
fn rows_become_measurements() {
    let rows = measurements(log());
    let facts: Vec<_> =
        rows.iter().map(|row| (row.work, &*row.call, row.start_ns, row.duration_ns, row.threads)).collect();
    assert_eq!(
        facts,
        [
            (Some(Work::Dispatch), "compute", 0, 1_600_080, Some(262_144)),
            (Some(Work::Draw), "draw indexed", 1_600_880, 80_000, None),
            (None, "copy", 1_688_880, 10_000, None),
        ]
    );
    assert_eq!((rows[0].pipeline, rows[1].pipeline.is_some(), rows[2].pipeline), (Some(0x9c41_e7a2), true, None));
}

#[test]
fn every_way_of_saving_a_log_gives_the_same_rows() {
    let log = log();
    let german = log.replace(',', ";").replace('.', ",");
    let forms = [
        format!("\u{feff}Monday's run\r\n\r\n{};;;;\r\n", german.replace('\n', "\r\n")),
        german.replace("1600,080", "1.600,08").replace("262144", "262.144").replace(",000\n", "\n"),
        log.replace(',', "\t").replace('\n', "\r"),
        log.replace("1600.080", "\"1,600.08\"").replace("draw indexed", "\"draw indexed\""),
        log.replace(HEADER, &HEADER.to_uppercase().replace(',', " , ")),
        log.trim_end().to_owned(),
        rewrite(&log, 0, |_| "7E+09".into()),
        rewrite(&rewrite(&log, 0, |_| "7000000000".into()), 1, |_| "7000000000".into()),
        log.replace(HEADER, "he said \"hello, world\nstep 1,0.5\n").replace("80.000\n", "80.000\n12,13\ndone\n"),
        log.replace(HEADER, &format!("{HEADER}\0\0\0\0")),
    ];
    for form in forms {
        assert_eq!(measurements(&form), measurements(&log), "{form}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(measurements(utf16), measurements(&log));
    assert!(refusal(german.replace("80,000", "1.080")).message().contains("line 3"));
}

#[test]
fn ticks_place_rows_that_overlap_wrap_or_follow_a_lost_one() {
    let overlapping = shifted([(0, 2000), (1000, 4000), (5000, 6000)]);
    assert_eq!(starts(&overlapping), [0, 80_000, 400_000]);
    assert_eq!(starts(&rewrite(&overlapping, 0, |_| "7E+09".into())), [0, 80_000, 400_000]);
    assert_eq!(starts(&rows(&[(WRAP - 1000, 1000), (2000, 3000)])), [0, 240_000]);
    assert_eq!(starts(&log().replace("draw indexed,36,", "draw ind")), [0, 1_688_880]);
}

#[test]
fn a_merged_row_lasts_longer_than_its_time() {
    let frames = rewrite(&shifted([(0, 10_000), (12_000, 22_000), (25_000, 35_000)]), 7, |_| "4".into());
    let frames = rewrite(&frames, 19, |_| "795.000".into());
    assert_eq!(starts(&frames), [0, 960_000, 2_000_000]);
    let profile = profile(frames);
    assert_eq!((problems(&profile), profile.measurements[0].threads), (vec![("merged_rows", false)], None));
}

#[test]
fn a_log_cut_inside_a_row_is_incomplete_and_has_no_wrong_row() {
    let (log, whole) = (log(), measurements(log()));
    for cut in HEADER.len()..log.len() {
        let Ok(part) = try_profile(&log[..cut]) else { continue };
        assert!(whole.starts_with(&part.measurements), "cut at byte {cut}");
        let between_rows = log[..cut].ends_with('\n') || log[cut..].starts_with('\n');
        assert_eq!(is_complete(&part), between_rows, "cut at byte {cut}");
    }
}

#[test]
fn what_mesa_could_not_measure_is_explained() {
    let warned = profile(log() + "WARNING: batch size exceeds INTEL_MEASURE limit: 64.\n");
    assert!(!is_complete(&warned) && warned.problems[0].message.contains("batch_size"));
    assert!(refusal(HEADER).message().contains("SIMULTANEOUS_USE"));
    assert!(refusal("8412773949363,0,  0,0,  1,1,compute,64\n").message().contains("`cpu`"));
    assert!(refusal(log().replace("idle_us", "gap")).message().contains("`idle_us`"));
    let wiped = log().replace(HEADER, &(HEADER.to_owned() + &"\0".repeat(500)));
    assert_eq!(problems(&profile(wiped)), [("wiped_rows", false)]);
    let unhashed = profile(log().replace("0x9c41e7a2", "#REF!"));
    assert_eq!((problems(&unhashed), unhashed.measurements.len()), (vec![("unreadable_hash", false)], 3));
}
