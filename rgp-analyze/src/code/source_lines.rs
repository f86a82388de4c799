//! The source line of each instruction, and its text where the profiler saved a copy of the file.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use rgp_format::code::SourceLines;
use rgp_format::container::Profile;

use super::function::{Functions, InstructionId};

/// A line of a source file. Places compare by file, then by line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourcePlace {
    pub(crate) file: Arc<str>,
    /// From 1.
    pub(crate) line: u32,
}

/// Looks up source places. It reads each code object's line tables once, and keeps each path once.
pub(crate) struct SourceLocator<'a> {
    functions: Functions<'a>,
    by_object: HashMap<usize, SourceLines>,
    paths: HashSet<Arc<str>>,
}

impl<'a> SourceLocator<'a> {
    pub(crate) fn new(functions: Functions<'a>) -> Self {
        Self { functions, by_object: HashMap::new(), paths: HashSet::new() }
    }

    /// `None` without line tables, and for an instruction that the compiler gave line 0.
    pub(crate) fn place(&mut self, id: InstructionId) -> Option<SourcePlace> {
        self.place_at(id.function, self.functions.row(id).offset)
    }

    pub(crate) fn place_at(&mut self, function: u32, offset: u32) -> Option<SourcePlace> {
        let shader = self.functions.shader(function);
        let objects = &self.functions.code.objects;
        let lines = self.by_object.entry(shader.object).or_insert_with(|| objects[shader.object].source_lines());
        let found = lines.at(shader, offset)?;
        let file = self.paths.get(found.file).cloned().unwrap_or_else(|| {
            let file = Arc::<str>::from(found.file);
            self.paths.insert(file.clone());
            file
        });
        Some(SourcePlace { file, line: found.line })
    }

    /// The place of each instruction, given in order. One without a place takes that of the one before in its function.
    pub(crate) fn places(&mut self, ids: impl Iterator<Item = InstructionId>) -> Vec<Option<SourcePlace>> {
        let mut places: Vec<Option<SourcePlace>> = Vec::new();
        let mut previous_function = None;
        for id in ids {
            let mut place = self.place(id);
            if place.is_none() && previous_function == Some(id.function) {
                place = places.last().cloned().flatten();
            }
            places.push(place);
            previous_function = Some(id.function);
        }
        places
    }
}

/// The lines of the source files that the capture holds. A path in a line table is only a key to them, and is never opened.
pub(crate) struct SourceTexts<'a> {
    profile: &'a Profile,
    /// Each file's text, and where each of its lines ends.
    by_path: HashMap<Arc<str>, (String, Vec<usize>)>,
    /// The lines that have been asked for, so that each is kept once.
    lines: HashMap<SourcePlace, Option<Arc<str>>>,
}

impl<'a> SourceTexts<'a> {
    pub(crate) fn new(profile: &'a Profile) -> Self {
        Self { profile, by_path: HashMap::new(), lines: HashMap::new() }
    }

    /// Without the white space at its end.
    pub(crate) fn line(&mut self, place: &SourcePlace) -> Option<Arc<str>> {
        if let Some(known) = self.lines.get(place) {
            return known.clone();
        }
        let line = self.find(place).map(Arc::from);
        self.lines.insert(place.clone(), line.clone());
        line
    }

    fn find(&mut self, place: &SourcePlace) -> Option<&str> {
        let (text, ends) = self.by_path.entry(place.file.clone()).or_insert_with(|| {
            let text = self.profile.source_text(&place.file).unwrap_or_default();
            let ends = text.split_inclusive('\n').scan(0, |end, line| {
                *end += line.len();
                Some(*end)
            });
            let ends = ends.collect();
            (text, ends)
        });
        let index = (place.line as usize).checked_sub(1)?;
        let end = *ends.get(index)?;
        let start = if index == 0 { 0 } else { ends[index - 1] };
        Some(text[start..end].trim_end())
    }
}
