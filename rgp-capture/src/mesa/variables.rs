//! The variables that make RADV and radeonsi capture.

use std::collections::BTreeMap;
use std::ffi::OsString;

use crate::doctor::environment::{BUFFER_VARIABLES, COMMON_VARIABLES, meant_size, pstate};
use crate::error::refuse;
use crate::system::Version;
use crate::{Buffer, Error, Finding, Plan, Size, System, Trigger};

/// Variables to set, and to remove.
pub(super) type Variables = BTreeMap<&'static str, Option<OsString>>;

/// Trace buffers are made of whole pages.
const PAGE: u64 = 4096;

pub(super) fn radv(
    plan: &Plan,
    system: &System,
    mesa: Option<Version>,
    notes: &mut Vec<Finding>,
) -> Result<Variables, Error> {
    let (frame, file) = frame_or_file(plan);
    let old_names = mesa.is_none_or(|mesa| mesa < COMMON_VARIABLES);
    let mut variables = Variables::from([
        ("MESA_VK_TRACE", Some("rgp".into())),
        ("MESA_VK_TRACE_PER_SUBMIT", plan.trigger.is_none().then(|| "1".into())),
        ("RADV_THREAD_TRACE", frame.clone().filter(|_| old_names)),
        ("RADV_THREAD_TRACE_TRIGGER", file.clone().filter(|_| old_names)),
        ("MESA_VK_TRACE_FRAME", frame),
        ("MESA_VK_TRACE_TRIGGER", file),
    ]);
    if pstate(system).is_none() {
        variables.insert("RADV_PROFILE_PSTATE", None);
        notes.push(Finding::warning(
            "pstate-unknown",
            "RADV_PROFILE_PSTATE is left out: its value would cancel every capture.",
        ));
    }
    variables.extend(sizes_written_out(system));
    variables.extend(buffer(plan, Size(4 << 30))?.map(|bytes| ("RADV_THREAD_TRACE_BUFFER_SIZE", number(bytes))));
    variables.extend(switch("RADV_THREAD_TRACE_INSTRUCTION_TIMING", plan.instruction_timing));
    variables.extend(switch("RADV_THREAD_TRACE_CACHE_COUNTERS", plan.counters));
    Ok(variables)
}

pub(super) fn radeonsi(plan: &Plan, system: &System) -> Result<Variables, Error> {
    if plan.trigger == Some(Trigger::Key) {
        return refuse("the OpenGL driver has no capture key; use --frame N or --trigger FILE");
    }
    let (frame, file) = frame_or_file(plan);
    let debug = system.variable("AMD_DEBUG").map_or("sqtt".to_owned(), |flags| format!("{flags},sqtt"));
    let mut variables =
        Variables::from([("AMD_DEBUG", Some(debug.into())), ("AMD_THREAD_TRACE_TRIGGER", frame.or(file))]);
    variables.extend(sizes_written_out(system));
    variables.extend(buffer(plan, Size(2 << 30))?.map(|bytes| ("AMD_THREAD_TRACE_BUFFER_SIZE", number(bytes / 1024))));
    variables.extend(switch("AMD_THREAD_TRACE_INSTRUCTION_TIMING", plan.instruction_timing));
    variables.extend(switch("AMD_THREAD_TRACE_SPM", plan.counters));
    Ok(variables)
}

fn frame_or_file(plan: &Plan) -> (Option<OsString>, Option<OsString>) {
    match &plan.trigger {
        Some(Trigger::Frame(frame)) => (number(frame.get().into()), None),
        Some(Trigger::File(file)) => (None, Some(file.into())),
        _ => (None, None),
    }
}

fn buffer(plan: &Plan, limit: Size) -> Result<Option<u64>, Error> {
    match plan.buffer {
        None => Ok(None),
        Some(Buffer::Bytes(size)) if (PAGE..limit.0).contains(&size.0) => Ok(Some(size.0 / PAGE * PAGE)),
        Some(Buffer::Bytes(size)) => refuse(format!(
            "a buffer of {size} is out of range: the driver takes from 4 KiB to less than {limit}, such as 512M"
        )),
        Some(Buffer::Preset(word)) => {
            refuse(format!("--buffer {word} is for AMD's own drivers; give Mesa a size such as 512M"))
        }
    }
}

/// Inherited sizes such as `512M`, which the driver would read as 512.
fn sizes_written_out(system: &System) -> impl Iterator<Item = (&'static str, Option<OsString>)> {
    BUFFER_VARIABLES.into_iter().filter_map(|(name, unit)| Some((name, number(meant_size(system, name, unit)?))))
}

fn switch(name: &'static str, on: Option<bool>) -> Option<(&'static str, Option<OsString>)> {
    on.map(|on| (name, number(on.into())))
}

fn number(value: u64) -> Option<OsString> {
    Some(value.to_string().into())
}
