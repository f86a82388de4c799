//! Whether a run's files belong together, and their diagnostics as one list.

use std::collections::HashSet;
use std::sync::Arc;

use rgp_format::container::Profile;
use rgp_format::diagnostic::{DiagnosticCode, Severity};

use super::data::Timeline;
use crate::diagnostics::{DiagnosticCount, Diagnostics};
use crate::time::TickUnit;

/// What a file shows of where it was taken.
pub(crate) struct FileOrigin {
    name: Arc<str>,
    /// `rgp capture` wrote it, for a command that may be a script of several programs.
    is_numbered: bool,
    /// Files that differ in one of these cannot be on one time line.
    gpu: [Property; 6],
    program: [Property; 3],
    wave_slots: Property,
}

/// Something in which a run's files should agree.
struct Property {
    /// What the run mixes if they do not.
    plural: &'static str,
    /// In words, with the file that has it; `None` if the file does not say.
    value: Option<(String, Arc<str>)>,
}

impl Property {
    /// Takes the value of `other` if it has none yet. The error says how they differ.
    fn agree(&mut self, other: Self) -> Result<(), String> {
        match (&self.value, other.value) {
            (Some((known, first)), Some((value, file))) if *known != value => {
                Err(format!("mixes {}: {first} has {known}, and {file} has {value}", self.plural))
            }
            (None, value) => {
                self.value = value;
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

impl FileOrigin {
    pub(crate) fn new(name: Arc<str>, is_numbered: bool, profile: &Profile, timeline: &Timeline) -> Self {
        let property =
            |plural, value: Option<String>| Property { plural, value: value.map(|text| (text, name.clone())) };
        let gpu = profile.gpu.as_ref();
        let clock = match timeline.clock_sync.unit {
            TickUnit::Nanosecond => "a clock",
            TickUnit::ShaderCycle => "only cycles",
        };
        let was_traced = !timeline.recordings.is_empty();
        let is_whole = was_traced && timeline.diagnostics.is_complete();
        Self {
            gpu: [
                property("GPUs", gpu.and_then(|gpu| gpu.name.clone())),
                property("GPUs", timeline.gfx.map(|gfx| gfx.name().into())),
                property("GPUs", timeline.code.chip().map(|chip| chip.name().into())),
                property("GPUs", gpu.and_then(|gpu| gpu.device_id).map(|id| format!("device id {id:#x}"))),
                property("kinds of file", Some(format!("the container {}", profile.container.name()))),
                property("kinds of time", was_traced.then(|| clock.into())),
            ],
            program: [
                property("programs", profile.api.as_ref().map(|info| info.api.name().into())),
                property("programs", profile.producer.map(|producer| format!("the producer {}", producer.name()))),
                property("machines", profile.cpu.as_ref().and_then(|cpu| cpu.name.clone())),
            ],
            wave_slots: property(
                "sets of engines",
                timeline.wave_slots.filter(|_| is_whole).map(|slots| format!("{slots} wave slots")),
            ),
            name,
            is_numbered,
        }
    }
}

#[derive(Default)]
pub(super) struct RunChecks {
    /// What the files so far have said.
    known: Option<FileOrigin>,
    shaders: HashSet<usize>,
    diagnostics: Diagnostics,
}

impl RunChecks {
    pub(super) fn add_lost(&mut self, message: String) {
        self.diagnostics.add(DiagnosticCode::UnreadableFile, None, 1, message);
    }

    /// `shaders` are the file's, by their numbers in the run. The error says why the file cannot be part of it.
    pub(super) fn add(&mut self, file: FileOrigin, shaders: &[usize], own: &Diagnostics) -> Result<(), String> {
        self.diagnostics.add_of_file(&file.name, own);
        let has_only_new_code = !self.shaders.is_empty()
            && !shaders.is_empty()
            && shaders.iter().all(|shader| !self.shaders.contains(shader));
        self.shaders.extend(shaders);
        let Some(known) = &mut self.known else {
            self.known = Some(file);
            return Ok(());
        };
        for (known, property) in known.gpu.iter_mut().zip(file.gpu) {
            known.agree(property).map_err(|mix| format!("the run {mix}. Move one out, or take each file by itself"))?;
        }

        if let Err(mix) = known.wave_slots.agree(file.wave_slots) {
            let message = format!("The run {mix}. Occupancy is too low in the smaller; trace the same engines in all.");
            self.diagnostics.add(DiagnosticCode::MixedEngines, None, 1, message);
        }
        let advice = "Its totals are those of both; move one out if that is not meant.";
        let agreements = known.program.iter_mut().zip(file.program).map(|(known, property)| known.agree(property));
        if let Err(mix) = agreements.collect::<Result<(), _>>() {
            self.diagnostics.add(DiagnosticCode::MixedPrograms, None, 1, format!("The run {mix}. {advice}"));
        } else if has_only_new_code {
            // A driver saves all code that is loaded, whether it ran or not.
            let message = format!(
                "The run may mix programs: {} shares no code with the files before it, from {} on. {advice}",
                file.name, known.name
            );
            let code = DiagnosticCode::UnrelatedCode;
            let severity = if file.is_numbered { Severity::Info } else { code.severity() };
            self.diagnostics.merge(DiagnosticCount { severity, code, engine: None, count: 1, message });
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Diagnostics {
        self.diagnostics
    }
}
