//! The variables that make RADV and radeonsi capture.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;

use crate::doctor::environment::{
    BufferVariable, COMMON_VARIABLES, COUNTER_BUFFER, RADEONSI_BUFFER, RADV_BUFFER, is_switched_off, pstate,
};
use crate::doctor::support::{BUFFERS_OVERLAP, max_buffer};
use crate::error::refuse;
use crate::settings::TraceSettings;
use crate::system::GpuVendor;
use crate::{ByteSize, CaptureError, CapturePlan, CaptureTrigger, DoctorFinding, HostSystem, TraceBufferSize};

/// Trace buffers are made of whole pages.
const PAGE_BYTES: u64 = 4096;
const MAX_RADV_BUFFER: ByteSize = ByteSize((4 << 30) - PAGE_BYTES);
const MAX_RADEONSI_BUFFER: ByteSize = ByteSize((2 << 30) - PAGE_BYTES);

/// The changes to the program's environment.
#[derive(Default)]
pub(super) struct MesaVariables {
    /// `None` removes a variable.
    values: BTreeMap<&'static str, Option<OsString>>,
    /// What the driver will trace with.
    pub settings: TraceSettings,
}

impl MesaVariables {
    pub(super) fn for_radv(
        plan: &CapturePlan,
        system: &HostSystem,
        notes: &mut Vec<DoctorFinding>,
    ) -> Result<Self, CaptureError> {
        let mut variables = Self::default();
        variables.set("MESA_VK_TRACE", "rgp");
        for name in [
            "MESA_VK_TRACE_PER_SUBMIT",
            "MESA_VK_TRACE_FRAME",
            "MESA_VK_TRACE_TRIGGER",
            "RADV_THREAD_TRACE",
            "RADV_THREAD_TRACE_TRIGGER",
        ] {
            variables.remove(name);
        }
        let needs_old_names = system.radv_release().is_none_or(|mesa| mesa < COMMON_VARIABLES);
        match &plan.trigger {
            None => variables.set("MESA_VK_TRACE_PER_SUBMIT", "1"),
            Some(CaptureTrigger::Frame(frame)) => {
                variables.set("MESA_VK_TRACE_FRAME", frame.to_string());
                if needs_old_names {
                    variables.set("RADV_THREAD_TRACE", frame.to_string());
                }
            }
            Some(CaptureTrigger::File(file)) => {
                variables.set("MESA_VK_TRACE_TRIGGER", file);
                if needs_old_names {
                    variables.set("RADV_THREAD_TRACE_TRIGGER", file);
                }
            }
            Some(CaptureTrigger::Key | CaptureTrigger::Dispatches { .. }) => {}
        }
        if pstate(system).is_none() {
            variables.remove("RADV_PROFILE_PSTATE");
            let message = "RADV_PROFILE_PSTATE is left out: its value would cancel every capture.";
            notes.push(DoctorFinding::warning("pstate-unknown", message));
        }
        if let Some(size) = COUNTER_BUFFER.size(system) {
            variables.set_size(COUNTER_BUFFER, size);
        }
        variables.set_trace_buffer(RADV_BUFFER, MAX_RADV_BUFFER, plan, system)?;
        variables.settings.instruction_timing =
            variables.set_switch("RADV_THREAD_TRACE_INSTRUCTION_TIMING", plan.instruction_timing, system);
        variables.settings.counters = variables.set_switch("RADV_THREAD_TRACE_CACHE_COUNTERS", plan.counters, system);
        Ok(variables)
    }

    pub(super) fn for_radeonsi(plan: &CapturePlan, system: &HostSystem) -> Result<Self, CaptureError> {
        let mut variables = Self::default();
        match system.variable("AMD_DEBUG") {
            Some(flags) => variables.set("AMD_DEBUG", format!("{flags},sqtt")),
            None => variables.set("AMD_DEBUG", "sqtt"),
        }
        match &plan.trigger {
            Some(CaptureTrigger::Key) => {
                return refuse("the OpenGL driver has no capture key; use --frame N or --trigger FILE");
            }
            Some(CaptureTrigger::Frame(frame)) => variables.set("AMD_THREAD_TRACE_TRIGGER", frame.to_string()),
            Some(CaptureTrigger::File(file)) => variables.set("AMD_THREAD_TRACE_TRIGGER", file),
            None | Some(CaptureTrigger::Dispatches { .. }) => variables.remove("AMD_THREAD_TRACE_TRIGGER"),
        }
        variables.set_trace_buffer(RADEONSI_BUFFER, MAX_RADEONSI_BUFFER, plan, system)?;
        variables.settings.instruction_timing =
            variables.set_switch("AMD_THREAD_TRACE_INSTRUCTION_TIMING", plan.instruction_timing, system);
        variables.set_switch("AMD_THREAD_TRACE_SPM", plan.counters, system);
        // radeonsi gives up no frame for its counters, so turning them off is no remedy.
        variables.settings.counters = false;
        Ok(variables)
    }

    pub(super) fn apply(&self, command: &mut Command) {
        for (name, value) in &self.values {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }

    fn set(&mut self, name: &'static str, value: impl Into<OsString>) {
        self.values.insert(name, Some(value.into()));
    }

    fn remove(&mut self, name: &'static str) {
        self.values.insert(name, None);
    }

    /// Writes a size out, as the driver would read an inherited `512M` as 512.
    fn set_size(&mut self, variable: BufferVariable, size: ByteSize) {
        self.set(variable.name, (size.0 / variable.unit_bytes).to_string());
    }

    /// Sets a switch if the user chose a side, and tells whether it will be on.
    fn set_switch(&mut self, name: &'static str, choice: Option<bool>, system: &HostSystem) -> bool {
        let Some(is_on) = choice else { return !is_switched_off(system, name) };
        self.set(name, if is_on { "1" } else { "0" });
        is_on
    }

    /// Sets the size that the plan gives or the user's own variable means, if the driver can work with it.
    fn set_trace_buffer(
        &mut self,
        variable: BufferVariable,
        max: ByteSize,
        plan: &CapturePlan,
        system: &HostSystem,
    ) -> Result<(), CaptureError> {
        let (size, origin) = match (plan.buffer, variable.size(system)) {
            (Some(TraceBufferSize::Preset(word)), _) => {
                return refuse(format!("--buffer {word} is for AMD's own drivers; give Mesa a size such as 512M"));
            }
            (Some(TraceBufferSize::Bytes(size)), _) => (size, "--buffer"),
            (None, Some(size)) => (size, variable.name),
            (None, None) => return Ok(()),
        };
        if size.0 < PAGE_BYTES || size > max {
            return refuse(format!(
                "{origin} of {size} is out of range: the driver takes from 4 KiB to less than {max}, such as 512M"
            ));
        }
        let max_on_this_mesa = max_buffer(system.gpus_of(GpuVendor::Amd), system.radv_release());
        if let Some(max) = max_on_this_mesa
            && size > max
        {
            let installed = match system.radv_release() {
                Some(release) => format!("this is Mesa {release}"),
                None => "the installed release could not be read".to_owned(),
            };
            return refuse(format!(
                "{origin} of {size} is too large: {BUFFERS_OVERLAP}, and {installed}; give at most {}M, or use a \
                 later Mesa",
                max.0 >> 20
            ));
        }
        self.settings.buffer_can_grow = size < max_on_this_mesa.unwrap_or(max);
        self.set_size(variable, ByteSize(size.0 / PAGE_BYTES * PAGE_BYTES));
        Ok(())
    }
}
