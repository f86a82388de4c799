use rgp_format::container::{MeasuredWork, Measurement};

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
        let idle = microseconds(std::mem::replace(&mut previous, end), start);
        let time = microseconds(start, end);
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
            (Some(MeasuredWork::Dispatch), "compute", 0, 1_600_080, Some(262_144)),
            (Some(MeasuredWork::Draw), "draw indexed", 1_600_880, 80_000, None),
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
    let whole = measurements(log());
    let log = log();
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

fn durations(text: &str) -> Vec<i64> {
    profile(text).measurements.iter().map(|row| row.duration_ns).collect()
}

/// The log as a spreadsheet saves it with the format `#,##0`, in a locale with this delimiter and separator.
fn with_thousands(log: &str, delimiter: &str, separator: &str) -> String {
    let grouped = |field: &str| {
        let digits = format!("{:.0}", field.parse::<f64>().unwrap());
        let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        format!("\"{}\"", groups.join("_"))
    };
    let log = [9, 18, 19].iter().fold(log.to_owned(), |log, &column| rewrite(&log, column, grouped));
    let (header, rows) = log.split_once('\n').unwrap();
    format!("{}\n{}", header.replace(',', delimiter), rows.replace(',', delimiter).replace('_', separator))
}

#[test]
fn ticks_tell_thousands_from_decimals() {
    let small_idle = log().replace("560000000.000", "442.000").replace("262144", "262000");
    for log in [log().replace("262144", "262000"), small_idle.clone()] {
        for (delimiter, separator) in [(",", ","), (";", "."), (";", "\u{202f}"), ("\t", ",")] {
            let saved = profile(with_thousands(&log, delimiter, separator));
            let rows: Vec<_> = saved.measurements.iter().map(|row| (row.duration_ns, row.count)).collect();
            assert_eq!(rows, [(1_600_000, 262_000), (80_000, 36), (10_000, 0)], "{delimiter} {separator}");
            assert_eq!(problems(&saved), [("rounded_times", false)]);
        }
    }
    // The same spelling, where the ticks say that it is a decimal.
    let short = shifted([(0, 20), (45, 1045), (1070, 1195)]).replace("560000000.000", "442").replace(".000", "");
    assert_eq!(durations(&short.replace(',', ";").replace('.', ",")), [1600, 80_000, 10_000]);
    assert_eq!(durations(&log().replace("1600.080", "\"1,600\"")), [1_600_000, 80_000, 10_000]);

    let without_ticks = with_thousands(&rewrite(&small_idle, 0, |_| "7E+09".into()), ",", ",");
    assert!(refusal(without_ticks).message().contains("`1,600` on line 2"));
}

#[test]
fn any_end_of_a_torn_row_counts_as_lost() {
    let log = log();
    let row = log.lines().nth(2).unwrap();
    // A row that lacks only digits of its first tick still has all that is read from it.
    for start in row.find(',').unwrap() + 1..row.len() {
        let torn = profile(log.replace(row, &row[start..]));
        assert_eq!((problems(&torn), torn.measurements.len()), (vec![("cut_row", true)], 2), "{}", &row[start..]);
    }
    let on_stderr = log.replace(HEADER, "");
    assert!(!is_complete(&profile(on_stderr.replace(row, "x0,0.800,80.000"))));
    assert!(is_complete(&profile(on_stderr + "5,0.125,0.875\n")));
    assert!(is_complete(&profile(log + "faded\n,,,,,,,,,,,,,,,,,,,1690.08\n")));
}

#[test]
fn the_addresses_of_older_releases_are_no_pipelines() {
    let header_23_2 = HEADER.replace("batch_size,", "");
    let mesa_23_2 = log().replace(HEADER, &header_23_2).replace(",1,2,64,", ",1,2,");
    let header_22_3 = header_23_2.replace("renderpass,", "").replace("idle_us", "framebuffer,idle_us");
    let mesa_22_3 = rewrite(&log(), 17, |stage| format!("{stage},0x55d0c3a0"));
    let mesa_22_3 = mesa_22_3.replace(HEADER, &header_22_3).replace(",1,2,64,0,", ",1,2,");
    let mut expected = measurements(log());
    for row in expected.iter_mut() {
        row.pipeline = None;
    }
    for (log, header) in [(mesa_23_2, header_23_2), (mesa_22_3, header_22_3)] {
        assert_eq!(measurements(&log), expected, "{log}");
        assert_eq!(measurements(log.replace(&header, "")), expected, "{log}");
    }
    assert!(refusal("8412773949363,0,  0,  1,1,compute,64\n").message().contains("`cpu`"));
}
