//! What a trace was taken with, so that a remedy names only the changes that are left to try.

#[derive(Clone, Copy, Debug)]
pub(crate) struct TraceSettings {
    pub instruction_timing: bool,
    pub counters: bool,
    pub buffer_can_grow: bool,
}

/// RADV's defaults.
impl Default for TraceSettings {
    fn default() -> Self {
        Self { instruction_timing: true, counters: true, buffer_can_grow: true }
    }
}

impl TraceSettings {
    /// How to make a trace fit its buffer.
    pub(crate) fn fit_trace(self) -> String {
        let mut changes = Vec::new();
        if self.buffer_can_grow {
            changes.push("raise --buffer (32M unless set)");
        }
        self.or_trace_less(changes)
    }

    /// How to make a submission's trace and counters fit their buffers.
    pub(crate) fn fit_trace_and_counters(self) -> String {
        if !self.counters {
            return self.fit_trace();
        }
        format!("{} If it is the counters that do not fit, pass --counters off.", self.fit_trace())
    }

    /// How to do with less video memory.
    pub(crate) fn save_memory(self) -> String {
        self.or_trace_less(vec!["close other GPU programs"])
    }

    /// How to stay below the disk cap.
    pub(crate) fn fit_disk(self) -> String {
        self.or_trace_less(vec!["raise --max-disk"])
    }

    fn or_trace_less(self, mut changes: Vec<&str>) -> String {
        if self.instruction_timing {
            changes.push("pass --instruction-timing off");
        }
        changes.push("capture less work at a time");
        let mut sentence = changes.join(", or ") + ".";
        sentence[..1].make_ascii_uppercase();
        sentence
    }
}
