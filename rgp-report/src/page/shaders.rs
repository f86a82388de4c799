//! The listings of a comparison, which `web/src/compare/shaders.js` shows.

use rgp_analyze::compare::{Comparison, ShaderComparison, TallyRow};
use rgp_analyze::{Error, Rows};
use serde_json::{Value as Json, json};

use super::columns::PageEncoder;

const MAX_SHADERS: usize = 8;

/// The shaders whose code changed, with at most `room` lines in all. A regression in the same code shows the shader that
/// lost the most.
pub(super) fn describe(comparison: &Comparison, mut room: usize, encoder: &mut PageEncoder) -> Result<Json, Error> {
    let mut found: Vec<_> = comparison.changed_shaders()?.take(MAX_SHADERS + 1).collect();
    let mut notes = Vec::new();
    if found.len() > MAX_SHADERS {
        found.pop();
        notes.push(format!(
            "to stay small, the page has only the {MAX_SHADERS} changed shaders that lost the most time"
        ));
    }
    if found.is_empty() && comparison.may_have_regression() {
        found.extend(comparison.shader("*").ok().map(Ok));
    }

    let mut shaders = Vec::new();
    for shader in found {
        match shader {
            Ok(shader) if shader.listings.len() <= room => {
                room -= shader.listings.len();
                shaders.push(describe_shader(&shader, encoder)?);
            }
            Ok(shader) => notes.push(format!("to stay small, the page leaves out the listings of `{}`", shader.name)),
            Err(error) => notes.push(format!("a changed shader cannot be listed: {}", error.message())),
        }
    }
    notes.dedup();
    let mut described = json!({ "notes": notes });
    described["all"] = shaders.into();
    Ok(described)
}

fn describe_shader(shader: &ShaderComparison, encoder: &mut PageEncoder) -> Result<Json, Error> {
    let [base_hash, new_hash] = shader.code_hashes;
    let tally: Rows<TallyRow> = shader.highlights().into_iter().flat_map(|group| group.rows).collect();
    let mut described = json!({
        "name": shader.name,
        "stage": shader.stage.name(),
        "isChanged": base_hash != new_hash,
        "notes": shader.notes,
    });
    described["listings"] = encoder.table(&shader.listings)?;
    described["tally"] = encoder.table(&tally)?;
    Ok(described)
}
