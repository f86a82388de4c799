//! What Mesa's drivers print, what it means, and what to do. The texts are those of Mesa 22.3 to 26.1.

use std::collections::BTreeMap;

use self::DriverRemedy::{BySettings, Fixed};
use crate::settings::TraceSettings;
use crate::{DoctorFinding, DoctorSeverity, HostSystem};

/// What a message says about the series of captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DriverEvent<'a> {
    /// Tracing is switched on.
    Armed,
    /// A capture is at this path. The driver says so before it closes the file, and checks no write.
    Saved(&'a str),
    /// The trace did not fit, and the next frame is captured instead.
    Retrying,
    /// The trace did not fit, and is given up.
    Overflowed,
    /// The trace was not started. For a submission the driver goes on to save whatever its buffer held.
    NotStarted,
    /// The trace cannot be written.
    NotSaved,
    /// Intel's driver left rows out.
    RowsDropped,
    /// No capture is gained or lost by it.
    Other,
}

struct DriverMessage {
    /// Any of these, anywhere in a line.
    texts: &'static [&'static str],
    event: DriverEvent<'static>,
    severity: DoctorSeverity,
    code: &'static str,
    cause: &'static str,
    remedy: DriverRemedy,
}

#[derive(Clone, Copy)]
enum DriverRemedy {
    Fixed(&'static str),
    /// It names only the settings that are left to change.
    BySettings(fn(TraceSettings) -> String),
}

const SAVED: &str = "RGP capture saved to '";
/// RADV prints this once it has allocated the trace buffer.
const RADV_ARMED: &str = "Thread trace support is enabled";
/// radeonsi and older RADVs print this before they allocate it.
const EXPERIMENTAL: &str = "Thread trace support is experimental";
const ALLOCATION_FAILED: &str = "amdgpu: Failed to allocate a buffer";

/// The first that matches a line explains it.
const MESSAGES: &[DriverMessage] = &[
    DriverMessage {
        texts: &["failed to set new pstate", "failed to get current pstate"],
        event: DriverEvent::Other,
        severity: DoctorSeverity::Error,
        code: "pstate-refused",
        cause: "To trace, RADV pins the GPU's clocks in vkCreateDevice, and the kernel refused. Another program holds \
                a different clock state (such as Radeon Developer Panel's stable clocks), or a kernel bug left a dead \
                one recorded as its owner, or the firmware rejects the level. Running as root does not help.",
        remedy: Fixed(
            "Quit Radeon Developer Panel, its service, other traced programs and CoreCtrl. Then set the level by \
                 hand, which clears the owner. If that write fails, the firmware rejects it: try \
                 RADV_PROFILE_PSTATE=standard. Never use RADV_PROFILE_PSTATE=none, which cancels every capture.",
        ),
    },
    DriverMessage {
        texts: &["Canceling RGP trace request as a hang condition"],
        event: DriverEvent::NotStarted,
        severity: DoctorSeverity::Error,
        code: "trace-cancelled",
        cause: "Nothing hung: the GPU was not at a profile_* performance level when the capture began. A tuning tool \
                such as CoreCtrl or LACT reset the level, or RADV_PROFILE_PSTATE is not a state that RADV knows.",
        remedy: Fixed(
            "Quit the tuning tool, unset RADV_PROFILE_PSTATE, and set the level by hand. The card0 in the driver's \
                 hint is fixed text and may be another GPU.",
        ),
    },
    DriverMessage {
        texts: &["Failed to capture RGP for this submit"],
        event: DriverEvent::Overflowed,
        severity: DoctorSeverity::Error,
        code: "submit-overflowed",
        cause: "A submission's trace or counters did not fit the buffer, and the driver wrote no file. It is the \
                heaviest submissions that go missing.",
        remedy: BySettings(TraceSettings::fit_trace_and_counters),
    },
    DriverMessage {
        texts: &["Cancelling trace capture"],
        event: DriverEvent::Overflowed,
        severity: DoctorSeverity::Error,
        code: "buffer-at-limit",
        cause: "The frame does not fit the largest buffer that radeonsi allows, about 2 GiB, and it gave up.",
        remedy: BySettings(TraceSettings::fit_trace),
    },
    DriverMessage {
        texts: &["Failed to get the thread trace because the buffer was too small"],
        event: DriverEvent::Retrying,
        severity: DoctorSeverity::Warning,
        code: "buffer-resized",
        cause: "A trace did not fit and the driver doubled its buffer. Where a frame was asked for, a later one is \
                captured instead.",
        remedy: Fixed("Start with a --buffer of at least the size in the driver's last message."),
    },
    DriverMessage {
        texts: &["Failed to get the SPM trace because the buffer was too small"],
        event: DriverEvent::Retrying,
        severity: DoctorSeverity::Warning,
        code: "counter-buffer-resized",
        cause: "The counters did not fit and the driver doubled their buffer. Where a frame was asked for, a later one \
                is captured instead.",
        remedy: Fixed("Raise RADV_CACHE_COUNTERS_BUFFER_SIZE (bytes, from Mesa 26.1), or pass --counters off."),
    },
    DriverMessage {
        texts: &["buffer is too small"],
        event: DriverEvent::Overflowed,
        severity: DoctorSeverity::Error,
        code: "frame-overflowed",
        cause: "The frame's trace did not fit the buffer, and the driver wrote no file.",
        remedy: BySettings(TraceSettings::fit_trace),
    },
    DriverMessage {
        texts: &[ALLOCATION_FAILED],
        event: DriverEvent::Other,
        severity: DoctorSeverity::Error,
        code: "buffer-not-allocated",
        cause: "The driver could not allocate video memory while it set up tracing, so the program got no device. \
                The trace buffer is needed once for each shader engine, and twice on a discrete GPU from Mesa 26.0.",
        remedy: Fixed("Lower --buffer (32M unless set), or close other GPU programs."),
    },
    DriverMessage {
        texts: &["Failed to resize the SQTT buffer", "Failed to resize the SPM buffer"],
        event: DriverEvent::Other,
        severity: DoctorSeverity::Error,
        code: "resize-failed",
        cause: "There is not enough video memory for a larger buffer, which is needed once for each shader engine.",
        remedy: BySettings(TraceSettings::save_memory),
    },
    DriverMessage {
        texts: &["Failed to reserve VMID for SQTT tracing"],
        event: DriverEvent::NotStarted,
        severity: DoctorSeverity::Error,
        code: "vmid-refused",
        cause: "The kernel would not reserve the address space id that tracing needs, so the trace did not start.",
        remedy: Fixed("Quit other GPU profilers and debuggers, and look for the kernel's reason in `sudo dmesg`."),
    },
    DriverMessage {
        texts: &["Failed to sample clocks"],
        event: DriverEvent::NotStarted,
        severity: DoctorSeverity::Error,
        code: "clocks-unread",
        cause: "The driver could not read the GPU's clocks, so the trace did not start.",
        remedy: Fixed(
            "Run `rgp doctor` to see whether power management is off, and look for the kernel's reason in `sudo \
                 dmesg`.",
        ),
    },
    DriverMessage {
        texts: &["SPM isn't supported for this GPU"],
        event: DriverEvent::Other,
        severity: DoctorSeverity::Info,
        code: "no-counters",
        cause: "This Mesa samples no counters on this GPU, so the captures have none. The trace is not affected.",
        remedy: Fixed(
            "Counters need RDNA: Mesa 23.3 for RDNA 3, and 26.0 for RDNA 3.5 and 4. --counters off stops the \
                 message.",
        ),
    },
    DriverMessage {
        texts: &["perf counters aren't implemented", "SPM counters aren't implemented"],
        event: DriverEvent::Other,
        severity: DoctorSeverity::Error,
        code: "counters-unimplemented",
        cause: "This Mesa has no counters for this GPU, and fails vkCreateDevice when they are on.",
        remedy: Fixed("Pass --counters off (RADV_THREAD_TRACE_CACHE_COUNTERS=0)."),
    },
    DriverMessage {
        texts: &["GPU hardware not supported: refer to the RGP documentation"],
        event: DriverEvent::Other,
        severity: DoctorSeverity::Error,
        code: "gpu-unsupported",
        cause: "This Mesa cannot trace this GPU. RADV traces gfx8 to gfx12.",
        remedy: Fixed("For a recent GPU update Mesa: gfx11 needs 23.2, gfx11.5 needs 24.2, and gfx12 needs 25.1."),
    },
    DriverMessage {
        texts: &["Thread trace is not supported for that GPU"],
        event: DriverEvent::Other,
        severity: DoctorSeverity::Error,
        code: "gpu-unsupported",
        cause: "This GPU is too recent for this Mesa's OpenGL driver to trace.",
        remedy: Fixed("Update Mesa: radeonsi traces gfx11.5 and gfx12 from 25.2."),
    },
    DriverMessage {
        texts: &["libelf was not enabled during build"],
        event: DriverEvent::NotSaved,
        severity: DoctorSeverity::Error,
        code: "no-libelf",
        cause: "This Mesa was built without libelf and cannot write captures.",
        remedy: Fixed("Use your distribution's Mesa, or install libelf's development package and build Mesa again."),
    },
    DriverMessage {
        texts: &["not remove trace trigger file", "not remove thread trace trigger file"],
        event: DriverEvent::Other,
        severity: DoctorSeverity::Error,
        code: "trigger-stuck",
        cause: "The driver could not delete the trigger file, and so ignores it.",
        remedy: Fixed(
            "Put the trigger file in a folder that the program may write to, and create it as the same user.",
        ),
    },
    DriverMessage {
        texts: &["WARNING: batch size exceeds INTEL_MEASURE limit"],
        event: DriverEvent::RowsDropped,
        severity: DoctorSeverity::Error,
        code: "intel-batch-full",
        cause: "A command buffer had more commands than Intel's driver had timestamps for, and the rest have no rows.",
        remedy: Fixed("Raise batch_size (65536, two a row): INTEL_MEASURE=batch_size=1048576 rgp capture ..."),
    },
    DriverMessage {
        texts: &["WARNING: Buffered data exceeds INTEL_MEASURE limit"],
        event: DriverEvent::RowsDropped,
        severity: DoctorSeverity::Error,
        code: "intel-buffer-full",
        cause: "More results were waiting to be printed than Intel's driver holds, and it dropped some.",
        remedy: Fixed("Raise buffer_size (65536): INTEL_MEASURE=buffer_size=1048576 rgp capture ..."),
    },
    DriverMessage {
        texts: &["WARNING: INTEL_MEASURE cannot capture timings"],
        event: DriverEvent::RowsDropped,
        severity: DoctorSeverity::Error,
        code: "intel-simultaneous-use",
        cause: "Intel's driver does not measure secondary command buffers begun with SIMULTANEOUS_USE.",
        remedy: Fixed("Begin them without VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT."),
    },
    DriverMessage {
        texts: &["INTEL_MEASURE: not tracking events"],
        event: DriverEvent::RowsDropped,
        severity: DoctorSeverity::Error,
        code: "intel-reused-commands",
        cause: "A command buffer was submitted again without being recorded again, and Intel's driver measures it \
                once.",
        remedy: Fixed("Record each command buffer anew before each submission."),
    },
];

/// The driver's messages in some output, counted.
#[derive(Debug, Default)]
pub(crate) struct DriverLog {
    pub armed: bool,
    pub saved: u64,
    pub settings: TraceSettings,
    /// Whether the trace buffer is known to exist, so that an allocation that fails is not that one.
    has_buffer: bool,
    /// By index in `MESSAGES`.
    counts: BTreeMap<usize, u64>,
}

impl DriverLog {
    #[cfg(any(target_os = "linux", test))]
    pub(crate) fn new(settings: TraceSettings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// Counts a line if it is a driver's.
    pub(crate) fn read_line<'a>(&mut self, line: &'a str) -> Option<DriverEvent<'a>> {
        if let Some((path, _)) = line.rsplit_once(SAVED).and_then(|(_, rest)| rest.rsplit_once('\'')) {
            self.saved += 1;
            self.has_buffer = true;
            return Some(DriverEvent::Saved(path));
        }
        if line.contains(RADV_ARMED) || line.contains(EXPERIMENTAL) {
            self.armed = true;
            self.has_buffer |= line.contains(RADV_ARMED);
            self.settings.instruction_timing &= !line.contains("instruction timing: disabled");
            self.settings.counters &= !line.contains("cache counters: disabled");
            return Some(DriverEvent::Armed);
        }
        let index = MESSAGES.iter().position(|message| message.texts.iter().any(|text| line.contains(text)))?;
        let message = &MESSAGES[index];
        match message.code {
            "buffer-not-allocated" if self.has_buffer => return None,
            "frame-overflowed" if !is_about_tracing(line) => return None,
            "buffer-at-limit" | "resize-failed" => self.settings.buffer_can_grow = false,
            _ => {}
        }
        self.has_buffer |= message.event == DriverEvent::Retrying;
        *self.counts.entry(index).or_default() += 1;
        Some(message.event)
    }

    /// Each kind of message once, with the commands and the suspects of this machine where the clocks are the cause.
    pub(crate) fn findings(&self, system: &HostSystem) -> Vec<DoctorFinding> {
        let mut findings = Vec::new();
        let mut clocks_are_the_cause = false;
        for (&index, &count) in &self.counts {
            let DriverMessage { severity, code, cause, remedy, .. } = MESSAGES[index];
            let remedy = match remedy {
                // The driver has tried that size itself, and failed.
                _ if code == "buffer-resized" && !self.settings.buffer_can_grow => self.settings.fit_trace(),
                Fixed(text) => text.to_owned(),
                BySettings(advise) => advise(self.settings),
            };
            let finding = DoctorFinding::new(severity, code, cause).remedy(remedy).counted(count);
            if matches!(code, "pstate-refused" | "trace-cancelled") {
                findings.extend(system.with_level_commands(finding));
                clocks_are_the_cause = true;
            } else {
                findings.push(finding);
            }
        }
        if clocks_are_the_cause {
            findings.extend(system.clock_suspects());
        }
        findings
    }
}

/// A program may well say of a buffer of its own that it is too small.
fn is_about_tracing(line: &str) -> bool {
    let line = line.to_lowercase();
    ["radeonsi", "mesa", "rgp", "sqtt", "thread trace", "thread_trace"].iter().any(|word| line.contains(word))
}

/// The reason for no capture that the driver never gives.
pub(crate) fn needs_presents(severity: DoctorSeverity) -> DoctorFinding {
    let message = "A frame number, a trigger file and the F1 key are looked at only when the program presents a \
                   frame. One that never presents, as a compute program does not, or that ends before the frame does, \
                   captures nothing and is told nothing.";
    DoctorFinding::new(severity, "needs-presents", message).remedy(
        "For Vulkan compute, capture every submission: `rgp capture -- PROGRAM` without --frame, --trigger or --key \
         (MESA_VK_TRACE_PER_SUBMIT=1, from Mesa 25.0). Otherwise choose an earlier frame.",
    )
}

pub(crate) fn never_armed() -> DoctorFinding {
    let message = "The driver never said that tracing is on. The program did not use RADV, or a launcher or sandbox \
                   dropped its variables, or its stderr goes elsewhere.";
    DoctorFinding::error("never-armed", message).remedy(
        "Start the program itself under `rgp capture` and leave its stderr alone. For OpenGL pass --opengl, for AMD's \
         own drivers --driver amd, and for HIP use rocprofv3. `rgp doctor` shows the GPUs and drivers.",
    )
}

#[cfg(target_os = "linux")]
pub(crate) fn opengl_never_armed() -> DoctorFinding {
    let message = "The driver never said that tracing is on. The program did not use OpenGL through radeonsi, or the \
                   GPU is older than gfx9, or a launcher or sandbox dropped its variables, or its stderr goes \
                   elsewhere.";
    DoctorFinding::error("never-armed", message).remedy(
        "Start the program itself under `rgp capture` and leave its stderr alone. For Vulkan, and for OpenGL through \
         Zink, leave out --opengl. `rgp doctor` shows the GPUs and drivers.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_path_is_found_after_other_output_and_may_hold_quotes() {
        let line = "50 %\rRGP capture saved to '/tmp/it's_2026.01.02_03.04.05.rgp'\r";
        assert_eq!(DriverLog::default().read_line(line), Some(DriverEvent::Saved("/tmp/it's_2026.01.02_03.04.05.rgp")));
    }

    #[test]
    fn no_message_hides_another() {
        for (index, message) in MESSAGES.iter().enumerate() {
            let mut log = DriverLog::default();
            for text in message.texts {
                assert_eq!(log.read_line(&format!("MESA: {text}")), Some(message.event));
            }
            assert_eq!(log.counts.into_keys().collect::<Vec<_>>(), [index]);
        }
    }
}
