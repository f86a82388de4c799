//! The table `code`: every instruction of the shaders, executed or not.

use std::collections::BTreeMap;
use std::sync::Arc;

use rgp_format::isa::{Category, Flow};

use super::notes;
use crate::code::function::Functions;
use crate::code::source_lines::SourceLocator;
use crate::columns::{Row, Table, table};
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::query::{Query, RegionPattern, TableOption, Takes};
use crate::selection::{Selection, has_matching_name};
use crate::{parallel, units};

table! {
    /// Each instruction of each shader, whether it was executed or not. It needs no instruction tracing. Under filters it
    /// has the shaders that the chosen events ran; `kernel` alone also finds those that never ran.
    CodeLine in "code" {
        /// Its row in `shaders`.
        shader: u32,
        /// Bytes from the entry point.
        offset: u32 [Address],
        /// The disassembly, as LLVM prints it. Bytes that are no instruction are shown as `.long` and their dwords.
        text: Arc<str>,
        /// The source file, if the code object has line tables.
        file: Option<Arc<str>>,
        /// The line in it, from 1.
        line: Option<u32>,
        /// The kind of work; null for bytes that are no instruction.
        category: Option<Category>,
        /// The `offset` that a branch or call leads to, if that is within the shader.
        target: Option<u32> [Address],
    }
}

pub(super) const OPTIONS: &[TableOption] =
    &[TableOption::new("shader", Takes::Number, "Only this shader, by its number in `shaders`")];

/// Symbols can overlap, so a small file could ask for very many rows.
const MAX_CODE_BYTES: u64 = 128 << 20;
/// Shaders are disassembled in batches of about this size, each on one thread.
const BATCH_BYTES: usize = 128 << 10;
/// For a shader that did not run, from Mesa before 21.3, which states no wave size.
const ASSUMED_WAVE_SIZE: u32 = 64;

/// The shaders to list, each with its wave size if that is known.
type ChosenShaders = BTreeMap<u32, Option<u32>>;

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let shaders = &selection.timeline.code.shaders;
    let mut chosen = choose_shaders(&selection, query);
    if let Some(only) = query.number("shader") {
        if only >= shaders.len() as u64 {
            let message = format!("there is no shader {only}: the capture has {}, numbered from 0", shaders.len());
            return Err(context.error(ErrorKind::Usage, message));
        }
        chosen.retain(|&shader, _| u64::from(shader) == only);
    }
    if chosen.is_empty() {
        return Ok(notes::table_of::<CodeLine>(&selection, [], "shaders with code"));
    }
    let Some(gfx) = selection.timeline.gfx else {
        let note = "the GPU's generation is unknown, so its code cannot be listed";
        return Ok(Table::from_rows::<CodeLine>([]).with_note(note));
    };
    let size_of = |shader: u32| shaders[shader as usize].code.len();
    if chosen.keys().map(|&shader| size_of(shader) as u64).sum::<u64>() > MAX_CODE_BYTES {
        let limit = units::bytes(MAX_CODE_BYTES as f64);
        return Err(context.error(ErrorKind::Limit, format!("the shaders have more than {limit} of code; filter them")));
    }

    let mut batches = Vec::new();
    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    for (&shader, &wave_size) in &chosen {
        if batch_bytes >= BATCH_BYTES {
            batches.push(std::mem::take(&mut batch));
            batch_bytes = 0;
        }
        batch_bytes += size_of(shader);
        batch.push((shader, wave_size.unwrap_or(ASSUMED_WAVE_SIZE)));
    }
    batches.push(batch);
    let functions = context.second_pass()?.functions;
    let arrays = context.read(|| {
        Ok(parallel::map(batches, true, |batch| {
            let mut locator = SourceLocator::new(functions);
            let rows =
                batch.into_iter().flat_map(|(shader, wave_size)| lines(functions, &mut locator, shader, wave_size));
            CodeLine::arrays(rows)
        }))
    })?;
    context.check_interrupt()?;
    let table = Table::from_arrays(CodeLine::TABLE, CodeLine::COLUMNS.into(), arrays);
    let unknown = chosen.values().filter(|wave_size| wave_size.is_none()).count() as u64;
    if unknown == 0 || !gfx.properties().is_rdna {
        return Ok(table);
    }
    let shaders = units::counted(unknown, "shader");
    Ok(table.with_note(format!("the wave size of {shaders} is not stated, and lane masks are shown as in wave64")))
}

fn choose_shaders(selection: &Selection, query: &Query) -> ChosenShaders {
    let timeline = selection.timeline;
    let mut chosen = ChosenShaders::new();
    let mut other_filters = query.filters();
    let pattern = other_filters.kernel.take().map(|pattern| RegionPattern::new(&pattern));
    for (number, shader) in (0..).zip(&timeline.code.shaders) {
        if !other_filters.is_filtered() && pattern.as_ref().is_none_or(|pattern| has_matching_name(shader, pattern)) {
            chosen.insert(number, shader.resources.wave_size);
        }
    }
    for (_, event) in selection.events() {
        for launch in event.stages.iter().map(|run| timeline.launch(event, run.stage)) {
            if let Some(location) = launch.location {
                let wave_size = chosen.entry(location.shader as u32).or_default();
                *wave_size = wave_size.or(launch.resources.wave_size);
            }
        }
    }
    chosen
}

fn lines(functions: Functions, locator: &mut SourceLocator, shader: u32, wave_size: u32) -> Vec<CodeLine> {
    let isa = functions.isa(shader);
    let code = &functions.shader(shader).code;
    let mut lines = Vec::new();
    let mut offset = 0;
    while (offset as usize) < code.len() {
        let instruction = isa.decode(code, offset);
        let target = match instruction.map(|instruction| instruction.flow) {
            Some(Flow::Branch { target } | Flow::Conditional { target } | Flow::Call { target }) => Some(target),
            _ => None,
        };
        let place = locator.place_at(shader, offset);
        lines.push(CodeLine {
            shader,
            offset,
            text: isa.text(code, offset, wave_size).into(),
            line: place.as_ref().map(|place| place.line),
            file: place.map(|place| place.file),
            category: instruction.filter(|known| known.mnemonic.is_some()).map(|known| known.category),
            target: target.filter(|target| (0..code.len() as i64).contains(target)).map(|target| target as u32),
        });
        offset += instruction.map_or(4, |known| known.length);
    }
    lines
}
