//! What Mesa's drivers print, what it means, and what to do. The texts are those of Mesa 22.3 to 26.1.

use std::collections::BTreeMap;

use crate::{Finding, Severity, System};

/// What a message says about the series of captures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event<'a> {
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

struct Message {
    /// Any of these, anywhere in a line.
    texts: &'static [&'static str],
    event: Event<'static>,
    severity: Severity,
    code: &'static str,
    cause: &'static str,
    remedy: &'static str,
}

const SAVED: &str = "RGP capture saved to '";
const ARMED: [&str; 2] = ["Thread trace support is enabled", "Thread trace support is experimental"];

/// The first that matches a line explains it.
const MESSAGES: &[Message] = &[
    Message {
        texts: &["failed to set new pstate", "failed to get current pstate"],
        event: Event::Other,
        severity: Severity::Error,
        code: "pstate-refused",
        cause: "To trace, RADV pins the GPU's clocks in vkCreateDevice, and the kernel refused. Another program holds \
                a different clock state (such as Radeon Developer Panel's stable clocks), or a kernel bug left a dead \
                one recorded as its owner, or the firmware rejects the level. Running as root does not help.",
        remedy: "Quit Radeon Developer Panel, its service, other traced programs and CoreCtrl. Then set the level by \
                 hand, which clears the owner. If that write fails, the firmware rejects it: try \
                 RADV_PROFILE_PSTATE=standard. Never use RADV_PROFILE_PSTATE=none, which cancels every capture.",
    },
    Message {
        texts: &["Canceling RGP trace request as a hang condition"],
        event: Event::NotStarted,
        severity: Severity::Error,
        code: "trace-cancelled",
        cause: "Nothing hung: the GPU was not at a profile_* performance level when the capture began. A tuning tool \
                such as CoreCtrl or LACT reset the level, or RADV_PROFILE_PSTATE is not a state that RADV knows.",
        remedy: "Quit the tuning tool, unset RADV_PROFILE_PSTATE, and set the level by hand. The card0 in the driver's \
                 hint is fixed text and may be another GPU.",
    },
    Message {
        texts: &["Failed to capture RGP for this submit"],
        event: Event::Overflowed,
        severity: Severity::Error,
        code: "submit-overflowed",
        cause: "A submission's trace or counters did not fit the buffer, and the driver wrote no file. It is the \
                heaviest submissions that go missing.",
        remedy: "Raise --buffer (RADV_THREAD_TRACE_BUFFER_SIZE, in bytes), or pass --instruction-timing off. For \
                 counters raise RADV_CACHE_COUNTERS_BUFFER_SIZE, or pass --counters off.",
    },
    Message {
        texts: &["Cancelling trace capture"],
        event: Event::Overflowed,
        severity: Severity::Error,
        code: "buffer-at-limit",
        cause: "The frame does not fit the largest buffer that radeonsi allows, about 2 GiB, and it gave up.",
        remedy: "Pass --instruction-timing off (AMD_THREAD_TRACE_INSTRUCTION_TIMING=false), or capture a lighter \
                 frame.",
    },
    Message {
        texts: &["Failed to get the thread trace because the buffer was too small"],
        event: Event::Retrying,
        severity: Severity::Warning,
        code: "buffer-resized",
        cause: "A trace did not fit and the driver doubled its buffer. Where a frame was asked for, a later one is \
                captured instead.",
        remedy: "Start with a larger buffer, such as --buffer 512M.",
    },
    Message {
        texts: &["Failed to get the SPM trace because the buffer was too small"],
        event: Event::Retrying,
        severity: Severity::Warning,
        code: "counter-buffer-resized",
        cause: "The counters did not fit and the driver doubled their buffer. Where a frame was asked for, a later one \
                is captured instead.",
        remedy: "Raise RADV_CACHE_COUNTERS_BUFFER_SIZE (bytes, from Mesa 26.1), or pass --counters off.",
    },
    Message {
        texts: &["Failed to resize the SQTT buffer", "Failed to resize the SPM buffer"],
        event: Event::Other,
        severity: Severity::Error,
        code: "resize-failed",
        cause: "There is not enough video memory for a larger buffer, which is needed once for each shader engine.",
        remedy: "Close other GPU programs, or trace less with --instruction-timing off and --counters off.",
    },
    Message {
        texts: &["Failed to reserve VMID for SQTT tracing"],
        event: Event::NotStarted,
        severity: Severity::Error,
        code: "vmid-refused",
        cause: "The kernel would not reserve the address space id that tracing needs, so the trace did not start.",
        remedy: "Quit other GPU profilers and debuggers, and look for the kernel's reason in `sudo dmesg`.",
    },
    Message {
        texts: &["Failed to sample clocks"],
        event: Event::NotStarted,
        severity: Severity::Error,
        code: "clocks-unread",
        cause: "The driver could not read the GPU's clocks, so the trace did not start.",
        remedy: "Run `rgp doctor` to see whether power management is off, and look for the kernel's reason in `sudo \
                 dmesg`.",
    },
    Message {
        texts: &["SPM isn't supported for this GPU"],
        event: Event::Other,
        severity: Severity::Info,
        code: "no-counters",
        cause: "This Mesa samples no counters on this GPU, so the captures have none. The trace is not affected.",
        remedy: "Counters need RDNA: Mesa 23.3 for RDNA 3, and 26.0 for RDNA 3.5 and 4. --counters off stops the \
                 message.",
    },
    Message {
        texts: &["Failed to initialize SPM because perf counters aren't implemented"],
        event: Event::Other,
        severity: Severity::Error,
        code: "counters-unimplemented",
        cause: "This Mesa has no counters for this GPU, and fails vkCreateDevice when they are on.",
        remedy: "Pass --counters off (RADV_THREAD_TRACE_CACHE_COUNTERS=0).",
    },
    Message {
        texts: &[
            "GPU hardware not supported: refer to the RGP documentation",
            "Thread trace is not supported for that GPU",
        ],
        event: Event::Other,
        severity: Severity::Error,
        code: "gpu-unsupported",
        cause: "This Mesa cannot trace this GPU. RADV traces gfx8 to gfx12, and radeonsi starts at gfx9.",
        remedy: "For a recent GPU update Mesa: gfx11 needs 23.1, gfx11.5 needs 24.2, and gfx12 needs 25.1.",
    },
    Message {
        texts: &["libelf was not enabled during build"],
        event: Event::NotSaved,
        severity: Severity::Error,
        code: "no-libelf",
        cause: "This Mesa was built without libelf and cannot write captures.",
        remedy: "Use your distribution's Mesa, or install libelf's development package and build Mesa again.",
    },
    Message {
        texts: &["not remove trace trigger file", "not remove thread trace trigger file"],
        event: Event::Other,
        severity: Severity::Error,
        code: "trigger-stuck",
        cause: "The driver could not delete the trigger file, and so ignores it.",
        remedy: "Put the trigger file in a folder that the program may write to, and create it as the same user.",
    },
    Message {
        texts: &["WARNING: batch size exceeds INTEL_MEASURE limit"],
        event: Event::RowsDropped,
        severity: Severity::Error,
        code: "intel-batch-full",
        cause: "A command buffer had more commands than Intel's driver had timestamps for, and the rest have no rows.",
        remedy: "Raise batch_size (65536, two a row): INTEL_MEASURE=batch_size=1048576 rgp capture ...",
    },
    Message {
        texts: &["WARNING: Buffered data exceeds INTEL_MEASURE limit"],
        event: Event::RowsDropped,
        severity: Severity::Error,
        code: "intel-buffer-full",
        cause: "More results were waiting to be printed than Intel's driver holds, and it dropped some.",
        remedy: "Raise buffer_size (65536): INTEL_MEASURE=buffer_size=1048576 rgp capture ...",
    },
    Message {
        texts: &["WARNING: INTEL_MEASURE cannot capture timings"],
        event: Event::RowsDropped,
        severity: Severity::Error,
        code: "intel-simultaneous-use",
        cause: "Intel's driver does not measure secondary command buffers begun with SIMULTANEOUS_USE.",
        remedy: "Begin them without VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT.",
    },
    Message {
        texts: &["INTEL_MEASURE: not tracking events"],
        event: Event::RowsDropped,
        severity: Severity::Error,
        code: "intel-reused-commands",
        cause: "A command buffer was submitted again without being recorded again, and Intel's driver measures it \
                once.",
        remedy: "Record each command buffer anew before each submission.",
    },
];

/// The driver's messages in some output, counted.
#[derive(Debug, Default)]
pub(crate) struct Heard {
    pub armed: bool,
    pub saved: u64,
    /// By index in `MESSAGES`.
    counts: BTreeMap<usize, u64>,
}

impl Heard {
    /// Counts a line if it is a driver's.
    pub(crate) fn hear<'a>(&mut self, line: &'a str) -> Option<Event<'a>> {
        if let Some((path, _)) = line.rsplit_once(SAVED).and_then(|(_, rest)| rest.rsplit_once('\'')) {
            self.saved += 1;
            return Some(Event::Saved(path));
        }
        let has = |texts: &[&str]| texts.iter().any(|text| line.contains(text));
        if has(&ARMED) {
            self.armed = true;
            return Some(Event::Armed);
        }
        let index = MESSAGES.iter().position(|message| has(message.texts))?;
        *self.counts.entry(index).or_default() += 1;
        Some(MESSAGES[index].event)
    }

    /// Each kind of message once, with the commands and the suspects of this machine where the clocks are the cause.
    pub(crate) fn findings(&self, system: &System) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut suspects = None;
        for (&index, &count) in &self.counts {
            let Message { severity, code, cause, remedy, .. } = MESSAGES[index];
            let finding = Finding::new(severity, code, cause).remedy(remedy).counted(count);
            if matches!(code, "pstate-refused" | "trace-cancelled") {
                findings.extend(system.with_level_commands(finding));
                suspects = Some(system.clock_suspects());
            } else {
                findings.push(finding);
            }
        }
        findings.extend(suspects.into_iter().flatten());
        findings
    }
}

/// The reason for no capture that the driver never gives.
pub(crate) fn needs_presents(severity: Severity) -> Finding {
    let message = "A frame number, a trigger file and the F1 key are looked at only when the program presents a \
                   frame. One that never presents, as a compute program does not, or that ends before the frame does, \
                   captures nothing and is told nothing.";
    Finding::new(severity, "needs-presents", message).remedy(
        "For compute, capture every submission: `rgp capture -- PROGRAM` without --frame, --trigger or --key \
         (MESA_VK_TRACE_PER_SUBMIT=1, from Mesa 25.0). Otherwise choose an earlier frame.",
    )
}

pub(crate) fn never_armed(severity: Severity) -> Finding {
    let message = "The driver never said that tracing is on. The program did not use RADV, or a launcher or sandbox \
                   dropped its variables, or its stderr goes elsewhere.";
    Finding::new(severity, "never-armed", message).remedy(
        "Start the program itself under `rgp capture` and leave its stderr alone. For OpenGL pass --opengl, for AMD's \
         own drivers --driver amd, and for HIP use rocprofv3. `rgp doctor` shows the GPUs and drivers.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_saved_path_is_found_after_other_output_and_may_hold_quotes() {
        let line = "50 %\rRGP capture saved to '/tmp/it's_2026.01.02_03.04.05.rgp'\r";
        assert_eq!(Heard::default().hear(line), Some(Event::Saved("/tmp/it's_2026.01.02_03.04.05.rgp")));
    }

    #[test]
    fn no_message_hides_another() {
        for (index, message) in MESSAGES.iter().enumerate() {
            let mut heard = Heard::default();
            message.texts.iter().for_each(|text| assert_eq!(heard.hear(text), Some(message.event)));
            assert_eq!(heard.counts.into_keys().collect::<Vec<_>>(), [index]);
        }
    }
}
