//! Puts the page's source files and its data into one file.
//!
//! Each script stays a module of its own, as a `data:` URL in an import map, so there is no bundle to build. The data
//! is compressed JSON in base64, so nothing of the user's can be read as markup.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Map, Value as Json, json};

macro_rules! web {
    ($($path:expr),+) => { include_str!(concat!("../../web/", $($path),+)) };
}

macro_rules! modules {
    ($($name:literal),+ $(,)?) => { &[("uplot", web!("vendor/uplot/uPlot.esm.js")), $(($name, web!("src/", $name, ".js"))),+] };
}

const MODULES: &[(&str, &str)] = modules![
    "axis",
    "backdrop",
    "charts",
    "comparison",
    "details",
    "dom",
    "format",
    "frame",
    "gestures",
    "grid",
    "main",
    "overview",
    "palette",
    "slices",
    "steps",
    "table",
    "tabs",
    "timeline",
    "tracks",
    "view"
];
const STYLES: &[&str] = &[web!("vendor/uplot/uPlot.min.css"), web!("src/page.css")];

pub(super) fn html(data: &Json) -> String {
    let url = |source| format!("data:text/javascript;charset=utf-8;base64,{}", BASE64_STANDARD.encode(source));
    let imports: Map<_, _> = MODULES.iter().map(|(name, source)| (format!("#{name}"), url(source).into())).collect();
    web!("src/page.html")
        .replace("{{version}}", env!("CARGO_PKG_VERSION"))
        .replace("<!-- licence -->", concat!("<!-- This page includes uPlot.\n\n", web!("vendor/uplot/LICENSE"), "-->"))
        .replace("<!-- styles -->", &format!("<style>\n{}</style>", STYLES.join("\n")))
        .replace("<!-- modules -->", &format!("<script type=\"importmap\">{}</script>", json!({ "imports": imports })))
        .replace("{{data}}", &BASE64_STANDARD.encode(compressed(data)))
}

fn compressed(data: &Json) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(data.to_string().as_bytes()).and_then(|()| encoder.finish()).expect("a Vec takes every byte")
}
