//! Puts the page's source files and its data into one file.
//!
//! Each script stays a module of its own, as a `data:` URL in an import map, so there is no bundle to build. The data
//! is compressed JSON in base64, so nothing of the user's can be read as markup.

use std::io::{self, BufWriter};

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
    "address",
    "compare/changes",
    "compare/matching",
    "compare/notices",
    "compare/parts",
    "compare/ranking",
    "compare/report",
    "compare/shaders",
    "compare/sides",
    "compare/suite",
    "dom",
    "format",
    "frame/charts",
    "frame/counters",
    "frame/details",
    "frame/ledger",
    "frame/model",
    "frame/overview",
    "frame/report",
    "frame/slices",
    "frame/tables",
    "frame/timeline",
    "frame/tracks",
    "grid",
    "hints",
    "kernel/lane",
    "kernel/listing",
    "kernel/pieces",
    "kernel/reasons",
    "kernel/states",
    "kernel/view",
    "kernel/waves",
    "main",
    "palette",
    "plot/axis",
    "plot/backdrop",
    "plot/gestures",
    "plot/plot",
    "plot/steps",
    "plot/view",
    "search",
    "table",
    "tabs",
    "widgets"
];
const STYLES: &[&str] = &[
    web!("vendor/uplot/uPlot.min.css"),
    web!("src/style/theme.css"),
    web!("src/style/page.css"),
    web!("src/style/overview.css"),
    web!("src/style/plot.css"),
    web!("src/style/details.css"),
    web!("src/style/tables.css"),
    web!("src/style/kernel.css"),
    web!("src/style/compare.css"),
];

/// `kind` tells `web/src/main.js` which page this is.
pub(super) fn html(kind: &str, data: Json) -> String {
    let data = Json::Object(Map::from_iter([(kind.to_owned(), data)]));
    let url = |source| format!("data:text/javascript;charset=utf-8;base64,{}", BASE64_STANDARD.encode(source));
    let imports: Map<_, _> = MODULES.iter().map(|(name, source)| (format!("#{name}"), url(source).into())).collect();
    web!("src/page.html")
        .replace("{{version}}", env!("CARGO_PKG_VERSION"))
        .replace("<!-- licence -->", concat!("<!-- This page includes uPlot.\n\n", web!("vendor/uplot/LICENSE"), "-->"))
        .replace("<!-- styles -->", &format!("<style>\n{}</style>", STYLES.join("\n")))
        .replace("<!-- modules -->", &format!("<script type=\"importmap\">{}</script>", json!({ "imports": imports })))
        .replace("{{data}}", &BASE64_STANDARD.encode(compressed(&data).expect("a Vec takes every byte")))
}

fn compressed(data: &Json) -> io::Result<Vec<u8>> {
    let mut writer = BufWriter::new(GzEncoder::new(Vec::new(), Compression::default()));
    serde_json::to_writer(&mut writer, data)?;
    writer.into_inner()?.finish()
}
