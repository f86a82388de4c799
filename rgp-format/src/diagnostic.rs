//! The one list of what a capture can have lost or left in doubt. `docs/diagnostics.md` is made from it.

use std::fmt;

/// How grave a diagnostic is. Graver ones compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing; the numbers hold.
    Info,
    /// Some numbers are approximate or suspect.
    Warning,
    /// Work is missing, so the capture is incomplete.
    Error,
}

impl Severity {
    /// Every severity, the least grave first.
    pub const ALL: &'static [Self] = &[Self::Info, Self::Warning, Self::Error];

    /// The word in tables.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Declares the codes by topic. A code's doc comment is its meaning.
macro_rules! codes {
    ($($topic:literal { $($(#[doc = $meaning:literal])+ $code:ident = $name:literal, $severity:ident;)+ })+) => {
        /// A kind of problem with a capture.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DiagnosticCode {
            $($($(#[doc = $meaning])+ $code,)+)+
        }

        impl DiagnosticCode {
            /// Every code, under the part of a capture that it concerns.
            pub const BY_TOPIC: &'static [(&'static str, &'static [Self])] = &[$(($topic, &[$(Self::$code),+])),+];

            /// Its name in the table `diagnostics`, such as `lost_packets`.
            pub const fn name(self) -> &'static str {
                match self {
                    $($(Self::$code => $name,)+)+
                }
            }

            /// How grave it is, unless its meaning names a milder case.
            pub const fn severity(self) -> Severity {
                match self {
                    $($(Self::$code => Severity::$severity,)+)+
                }
            }

            /// What it says about a capture.
            pub const fn meaning(self) -> &'static str {
                match self {
                    $($(Self::$code => concat!($($meaning),+).trim_ascii(),)+)+
                }
            }
        }
    };
}

codes! {
    "Files" {
        /// The file or archive ends early. Only a warning if no more than its counters are lost.
        CutFile = "cut_file", Error;
        /// A chunk is damaged. Only a warning if it holds no work.
        BrokenChunk = "broken_chunk", Error;
        /// The file lacks the trace of an engine, or of all.
        MissingStream = "missing_stream", Error;
        /// A trace is zeros after its header: the hardware wrote nothing.
        BlankBuffer = "blank_buffer", Error;
        /// The GPU is of a generation whose tokens we cannot read.
        UnknownGpu = "unknown_gpu", Error;
        /// The traces of another GPU or process were left out.
        OtherGpu = "other_gpu", Error;
        /// One of a profiler's `.att` files cannot be read. Only a warning if it is not named as a trace.
        UnreadableTrace = "unreadable_trace", Error;
        /// AMD's driver recorded that it could not write a chunk. Only a warning if that chunk holds no work.
        TraceError = "trace_error", Error;
        /// The run that the file belongs to lost a capture.
        IncompleteRun = "incomplete_run", Error;
        /// Zeros after the last chunk were ignored.
        TrailingBytes = "trailing_bytes", Warning;
        /// The file does not describe the GPU, so its name and wave slots are null.
        NoGpuInfo = "no_gpu_info", Warning;
        /// The driver wrote markers that are not public, so calls, labels and pipelines may be missing or wrong.
        SingleTokenMode = "single_token_mode", Warning;
        /// A file that a profiler wrote beside its traces cannot be read. What only it says is null.
        UnreadableDescription = "unreadable_description", Warning;
    }
    "`INTEL_MEASURE` logs" {
        /// The driver says that its buffers overflowed.
        RowsDropped = "rows_dropped", Error;
        /// Only a part of a row is left.
        CutRow = "cut_row", Error;
        /// A run of zeros shows that a second process may have overwritten rows.
        WipedRows = "wiped_rows", Warning;
        /// A row's shader hashes cannot be read, so it has no pipeline.
        UnreadableHash = "unreadable_hash", Warning;
        /// A row stands for several draws or dispatches.
        MergedRows = "merged_rows", Warning;
        /// The times were rounded to whole microseconds, as by a spreadsheet.
        RoundedTimes = "rounded_times", Warning;
    }
    "Streams" {
        /// The hardware dropped tokens.
        LostPackets = "lost_packets", Error;
        /// The trace buffer filled before the work ended.
        FullBuffer = "full_buffer", Error;
        /// The trace was stopped before its own queue's work ended.
        StoppedEarly = "stopped_early", Error;
        /// The file ends inside an engine's trace.
        CutStream = "cut_stream", Error;
        /// Bits that are no token. The rest of that engine's stream is left out.
        BrokenFraming = "broken_framing", Error;
        /// An engine's trace is empty or absent, and the others have work.
        MissingEngine = "missing_engine", Error;
        /// A slot was taken again before its wave ended.
        WaveWithoutEnd = "wave_without_end", Error;
        /// Another queue was at work when the trace stopped. Only those events are incomplete.
        RunningAtStop = "running_at_stop", Warning;
        /// Waves were in flight when the trace began. They take busy time that no event has.
        WavesBeforeTrace = "waves_before_trace", Warning;
        /// Writing the trace held up the GPU.
        TraceStalledGpu = "trace_stalled_gpu", Warning;
        /// The GPU slowed itself to limit its current.
        PowerThrottling = "power_throttling", Warning;
        /// Waves were saved and restored. The time between counts as idle.
        ContextSwitch = "context_switch", Warning;
        /// The hardware dropped register writes, so a call, label or shader may be missing.
        DroppedRegisters = "dropped_registers", Warning;
        /// Nothing was measured.
        NoTokens = "no_tokens", Warning;
        /// Waves ended whose start the trace does not have.
        WaveEndWithoutStart = "wave_end_without_start", Info;
        /// Waves of no event were running when the trace stopped.
        WavesOutlivedTrace = "waves_outlived_trace", Info;
    }
    "Events" {
        /// A dispatch ran fewer threads than its grid holds.
        ThreadsMissing = "threads_missing", Error;
        /// A dispatch ran more threads than its grid holds.
        ThreadsInExcess = "threads_in_excess", Warning;
        /// A stage reported another number of marker events than were issued.
        MarkerCountMismatch = "marker_count_mismatch", Warning;
        /// Counting gave graphics waves to a dispatch, or to a draw not yet issued.
        WavesWithoutDraw = "waves_without_draw", Warning;
        /// The two ways of counting gave a compute wave to different dispatches.
        LaunchCountMismatch = "launch_count_mismatch", Warning;
        /// Waves went to the latest work issued, since counting failed or tokens are missing.
        ApproximateAttribution = "approximate_attribution", Warning;
        /// A later stage of a draw began before an earlier one.
        StagesOutOfOrder = "stages_out_of_order", Warning;
        /// A draw shaded fewer vertices than it has.
        VerticesMissing = "vertices_missing", Warning;
        /// An event ran more than 1 µs outside every submission's timestamps.
        EventOutsideSubmits = "event_outside_submits", Warning;
        /// Waves take busy time that no event has.
        WavesWithoutEvent = "waves_without_event", Warning;
        /// Marker words belong to no whole marker, so a call or label may be missing.
        BrokenMarkers = "broken_markers", Warning;
        /// Markers with no public layout were passed over.
        UnknownMarkers = "unknown_markers", Warning;
        /// A label was open when the trace ended. It holds all later work of its queue.
        LabelWithoutEnd = "label_without_end", Info;
        /// A label began before the trace, so earlier region paths lack their outer parts.
        LabelEndWithoutBegin = "label_end_without_begin", Info;
        /// The trace lacks a barrier's end, so its duration is null.
        BarrierWithoutEnd = "barrier_without_end", Info;
        /// No file gives the GPU's size, so occupancy counts only the CUs that ran a wave.
        EstimatedWaveSlots = "estimated_wave_slots", Info;
    }
    "Clocks" {
        /// A trace's times lie more than three days from the rest, so it was left out.
        ImpossibleTimes = "impossible_times", Error;
        /// There are no realtime samples, so times assume the stated shader clock.
        SteadyClock = "steady_clock", Warning;
        /// Neither samples nor a shader clock are stated, so every time in nanoseconds is null.
        NoClock = "no_clock", Warning;
        /// The time between two traces is unknown, so they are placed end to end.
        UnknownGaps = "unknown_gaps", Warning;
        /// An engine has no realtime samples, and uses another's.
        BorrowedClock = "borrowed_clock", Info;
        /// The rate of the realtime samples is not stated, and is taken as 100 MHz.
        AssumedTimestampRate = "assumed_timestamp_rate", Info;
    }
    "Runs" {
        /// A file of the run is empty or damaged, so its work is missing.
        UnreadableFile = "unreadable_file", Error;
        /// The run's files differ in their API, their producer or their machine.
        MixedPrograms = "mixed_programs", Warning;
        /// A file shares no code with those before it, so it may be another program's. This is only `info` for a file
        /// that `rgp capture` numbered, since its command can be a script.
        UnrelatedCode = "unrelated_code", Warning;
        /// The run's files traced different numbers of wave slots.
        MixedEngines = "mixed_engines", Warning;
        /// Clock calibrations do not place some files, so they follow the file before without a gap.
        FilesEndToEnd = "files_end_to_end", Info;
    }
    "Code" {
        /// We do not know the chip's register file, so occupancy limits are null.
        UnknownTarget = "unknown_target", Warning;
        /// A code object is no ELF file that we can read.
        BadCodeObject = "bad_code_object", Warning;
        /// A code object's metadata cannot be read.
        BadCodeMetadata = "bad_code_metadata", Warning;
        /// A profiler's code object cannot be opened, so its kernels have no code.
        UnreadableCodeObject = "unreadable_code_object", Warning;
        /// A trace was renamed, and the code objects beside it are taken for its own.
        AssumedCodeObjects = "assumed_code_objects", Warning;
        /// Code was loaded more often than the limit, so work is not tied to its shaders.
        TooManyLoads = "too_many_loads", Warning;
        /// Code was loaded that the capture does not hold. Profilers do not save code that never ran.
        UnpairedLoad = "unpaired_load", Info;
    }
    "Instruction timing" {
        /// Traced waves stopped matching the code, which may not be what ran.
        WavesOffCode = "waves_off_code", Warning;
        /// Traced waves jumped to code that the capture does not hold.
        WavesLeftCode = "waves_left_code", Warning;
        /// A stage has instruction tokens, but its code is not in the capture.
        TimingWithoutCode = "timing_without_code", Warning;
        /// Traced waves entered the trap handler, whose time is left out.
        WavesTrapped = "waves_trapped", Info;
        /// Traced waves were timed only up to a lost packet, a context switch or the end of the trace.
        WavesTimedInPart = "waves_timed_in_part", Info;
        /// A stage ran on the traced SIMD while instruction tracing was off.
        NoInstructionTokens = "no_instruction_tokens", Info;
        /// No wave of a stage reached the traced SIMD.
        NoTracedWave = "no_traced_wave", Info;
    }
    "Counters" {
        /// The counters' chunk is damaged.
        UnreadableCounters = "unreadable_counters", Warning;
        /// Nothing ties the counters' timestamps to the trace.
        CountersWithoutTime = "counters_without_time", Warning;
        /// The counters' timestamps go backwards.
        CountersOutOfOrder = "counters_out_of_order", Warning;
        /// Raw values are the highest that fit, so the true counts may be higher.
        CountersSaturated = "counters_saturated", Warning;
        /// The file lacks the components of some rates, so over a range they are means of samples.
        RatesWithoutComponents = "rates_without_components", Info;
    }
}
