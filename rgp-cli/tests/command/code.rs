//! `rgp code`

use serde_json::Value;

use crate::rgp;

const DEMO: &str = "testdata/demo.rgp";

fn rows(args: &[&str]) -> Vec<Value> {
    let (status, json, errors) = rgp(&[args, &[DEMO, "--format", "json"]].concat());
    assert_eq!(status, 0, "{errors}");
    serde_json::from_str(&json).unwrap()
}

fn listed_shaders(filters: &[&str]) -> Vec<u64> {
    let mut shaders: Vec<_> =
        rows(&[&["code"], filters].concat()).iter().map(|row| row["shader"].as_u64().unwrap()).collect();
    shaders.dedup();
    shaders
}

#[test]
fn every_shader_is_listed_with_the_text_of_its_executed_instructions() {
    assert_eq!(listed_shaders(&[]), Vec::from_iter(0..rows(&["shaders"]).len() as u64));
    let key = |row: &Value| [&row["shader"], &row["offset"], &row["text"], &row["category"]].map(Value::clone);
    let code: Vec<_> = rows(&["code"]).iter().map(key).collect();
    let executed = rows(&["instructions", "--by", "shader"]);
    assert!(!executed.is_empty() && executed.iter().all(|row| code.contains(&key(row))));
}

#[test]
fn filters_choose_shaders() {
    let dispatch = rows(&["dispatches"]).pop().unwrap();
    let shader = dispatch["shader"].as_u64().unwrap();
    assert_eq!(listed_shaders(&["--event", &dispatch["event"].to_string()]), [shader]);
    assert_eq!(listed_shaders(&["--shader", &shader.to_string()]), [shader]);
    assert!(listed_shaders(&["--kernel", dispatch["name"].as_str().unwrap()]).contains(&shader));
    assert!(listed_shaders(&["--kernel", "no such name"]).is_empty());

    let (status, _, errors) = rgp(&["code", DEMO, "--shader", "999"]);
    assert!(status == 2 && errors.contains("there is no shader 999"), "{errors}");
}

#[test]
fn the_listing_has_hex_offsets_and_marks_where_branches_lead() {
    let branch = rows(&["code"]).into_iter().find(|row| !row["target"].is_null()).unwrap();
    let target = format!("{:#x}", branch["target"].as_u64().unwrap());
    let (_, listing, _) = rgp(&["code", DEMO, "--shader", &branch["shader"].to_string()]);
    assert!(listing.contains(&format!("{}  -> {target}\n", branch["text"].as_str().unwrap())), "{listing}");
    assert!(listing.lines().any(|line| line.split_whitespace().take(2).eq([">", &target])), "{listing}");
}

#[test]
fn an_untimed_event_points_to_its_code() {
    let timed: Vec<_> = rows(&["mix"]).iter().map(|row| row["event"].clone()).collect();
    let untimed = rows(&["stages"]).into_iter().find(|row| !timed.contains(&row["event"])).unwrap();
    let (_, _, errors) = rgp(&["instructions", DEMO, "--event", &untimed["event"].to_string()]);
    assert!(errors.contains("`code`"), "{errors}");
}
