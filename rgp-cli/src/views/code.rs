//! A shader's code as a listing: hex offsets, labels where branches lead, and source lines between the instructions.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use rgp_analyze::tables::{CodeLine, Shader};
use rgp_analyze::{Error, units};

use super::Request;
use crate::terminal::grid::{Strip, side_by_side};
use crate::terminal::{Screen, fit, printable};

const MAX_OTHER_SHADERS: usize = 20;
/// Compilers pad the end of the code with this.
const PADDING: &str = "s_code_end";

/// The first shader whole, and a list of the others.
pub(super) fn render(request: &Request) -> Result<String, Error> {
    let lines = request.table.clone().rows::<CodeLine>()?.to_vec();
    let shaders: HashMap<_, _> = request.capture.shaders()?.iter().map(|shader| (shader.shader, shader)).collect();
    let code = request.capture.code_objects()?;
    let listings: Vec<_> = lines
        .chunk_by(|a, b| a.shader == b.shader)
        .map(|lines| ShaderListing {
            shader: &shaders[&lines[0].shader],
            name: code.shaders[lines[0].shader as usize].short_name(),
            lines,
        })
        .collect();
    let Some((first, others)) = listings.split_first() else { return Ok(String::new()) };
    let mut text = first.heading(request.screen) + &first.body(request.screen);
    if !others.is_empty() {
        text += &list_others(others, request.screen);
    }
    Ok(text)
}

struct ShaderListing<'a> {
    shader: &'a Shader,
    name: String,
    lines: &'a [CodeLine],
}

impl ShaderListing<'_> {
    /// Those before the padding.
    fn instructions(&self) -> &[CodeLine] {
        let padding = self.lines.iter().rev().take_while(|line| &*line.text == PADDING).count();
        &self.lines[..self.lines.len() - padding]
    }

    fn heading(&self, screen: Screen) -> String {
        let shader = self.shader;
        let title = format!("Shader {} ({}): {}", shader.shader, shader.stage, printable(&self.name));
        let mut facts = vec![units::counted(self.instructions().len() as u64, "instruction")];
        facts.extend(shader.wave_size.map(|lanes| format!("wave{lanes}")));
        let counts = [
            (shader.vgprs, "VGPR"),
            (shader.agprs, "AGPR"),
            (shader.sgprs, "SGPR"),
            (shader.vgpr_spills, "spilled VGPR"),
            (shader.sgpr_spills, "spilled SGPR"),
        ];
        for (count, noun) in counts {
            facts.extend(count.filter(|&count| count > 0).map(|count| units::counted(count, noun)));
        }
        format!("{}\n{}\n", screen.bold(&fit(&title, screen.width)), screen.wrap(&facts.join(", "), 0))
    }

    fn body(&self, screen: Screen) -> String {
        let instructions = self.instructions();
        let targets: HashSet<_> = instructions.iter().filter_map(|line| line.target).collect();
        let width = instructions.last().map_or(0, |last| format!("{:#x}", last.offset).len());
        let mut text = String::new();
        let mut last_place = None;
        for line in instructions {
            if let Some(place @ (file, number)) = line.file.as_ref().zip(line.line)
                && last_place != Some(place)
            {
                let comment = fit(&format!("; {}:{number}", printable(file)), screen.width.saturating_sub(width + 4));
                let _ = writeln!(text, "{:width$}    {}", "", screen.dim(&comment));
                last_place = Some(place);
            }
            let mark = if targets.contains(&line.offset) { '>' } else { ' ' };
            let offset = screen.dim(&format!("{:#width$x}", line.offset));
            let target = line.target.map(|target| screen.dim(&format!("  -> {target:#x}"))).unwrap_or_default();
            let _ = writeln!(text, "{mark} {offset}  {}{target}", line.text);
        }
        let padding = self.lines.len() - instructions.len();
        if padding > 0 {
            let note = format!("and {} {PADDING} of padding", units::count(padding as u64));
            let _ = writeln!(text, "{:width$}    {}", "", screen.dim(&note));
        }
        text
    }
}

fn list_others(others: &[ShaderListing], screen: Screen) -> String {
    let shown = &others[..others.len().min(MAX_OTHER_SHADERS)];
    let strips = [
        Strip::numbers("shader", shown.iter().map(|other| other.shader.shader.to_string())),
        Strip::fixed("stage", shown.iter().map(|other| other.shader.stage.to_string())),
        Strip::numbers("instructions", shown.iter().map(|other| units::count(other.instructions().len() as u64))),
        Strip::text("name", shown.iter().map(|other| printable(&other.name))),
    ];
    let heading = format!("{}; --shader N lists one", units::counted(others.len() as u64, "more shader"));
    let mut text = format!("\n{}\n{}", screen.bold(&heading), side_by_side(&strips, screen));
    if others.len() > shown.len() {
        let _ = writeln!(
            text,
            "and {} more; `rgp shaders` has them all",
            units::count((others.len() - shown.len()) as u64)
        );
    }
    text
}
