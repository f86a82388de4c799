//! What tokens say, in terms that hold for every generation.

use super::{DispatchFlags, Header, Launcher, Place, Queue};

/// One token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamToken {
    /// Where it begins, in nibbles from the start of the stream.
    pub position: u64,
    /// When it happened, in shader clocks since its trace began.
    pub cycles: u64,
    /// What it says.
    pub kind: TokenKind,
}

/// What a token says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TokenKind {
    /// A trace begins. gfx8 and gfx9 write no such token, so theirs is made up of what is known.
    Header(Header),
    /// Only time passed.
    Time,
    /// A wave was launched.
    WaveStart(WaveStart),
    /// A wave ended.
    WaveEnd(Place),
    /// A wave is being saved for a context switch.
    WaveSave(Place),
    /// A saved wave is restored.
    #[non_exhaustive]
    WaveRestore {
        /// Where to.
        place: Place,
        /// By whom.
        launcher: Launcher,
    },
    /// A register was written.
    Register(Register),
    /// The command processor issued a draw, a dispatch or an event.
    Initiator(Initiator),
    /// A pipeline event passed a launcher.
    Event(EventToken),
    /// A reading of the constant reference clock.
    #[non_exhaustive]
    Realtime {
        /// The reading, cut to `width` bits.
        ticks: u64,
        /// 36 on gfx11, which wraps every 687 s.
        width: u8,
    },
    /// Tokens before this one were dropped. Time is still right.
    PacketLost,
    /// The clock counter stood still, as it does on gfx12 while the engine idles.
    TimeLost,
    /// Something about the GPU or the trace changed.
    Status(StreamStatus),
    /// RDNA: the traced wave in `slot` issued an instruction.
    #[non_exhaustive]
    Instruction {
        /// The wave's slot. Ops that report the partner SIMD name no traced wave here.
        slot: u8,
        /// The kind of instruction; `None` for a plain vector instruction.
        op: Option<u8>,
        /// A wave64 instruction took two passes.
        two_pass: bool,
    },
    /// RDNA: the traced waves in this mask of slots finished an instruction that needs no unit, such as a wait.
    Immediate(u32),
    /// RDNA: the traced waves in this mask of slots could have issued, but were held back.
    Ready(u32),
    /// RDNA: an instruction issued earlier began to execute.
    Execute,
    /// gfx8 and gfx9: what each wave of a traced SIMD did in this cycle.
    #[non_exhaustive]
    Issue {
        /// The SIMD.
        simd: u8,
        /// Two bits for each of ten slots: 0 nothing, 1 stalled, 2 issued, 3 an immediate instruction.
        states: u32,
    },
    /// gfx8 and gfx9: the type of the oldest instruction that a wave issued and that has none yet.
    #[non_exhaustive]
    Issued {
        /// The wave's SIMD.
        simd: u8,
        /// The wave's slot.
        slot: u8,
        /// The type.
        op: u8,
    },
    /// The target of a traced wave's indirect jump.
    #[non_exhaustive]
    NewPc {
        /// The wave's SIMD.
        simd: u8,
        /// The wave's slot.
        slot: u8,
        /// The address, in 48 bits; `None` if the hardware flagged an error.
        address: Option<u64>,
    },
    /// A wave ran `s_ttracedata`.
    #[non_exhaustive]
    ShaderData {
        /// The wave.
        place: Place,
        /// What it wrote.
        value: u32,
    },
    /// A token that we frame but do not interpret, by name.
    Other(&'static str),
}

impl TokenKind {
    /// The kind's name, such as `wave_start`.
    pub const fn name(&self) -> &'static str {
        match self {
            Self::Header(_) => "header",
            Self::Time => "time",
            Self::WaveStart(_) => "wave_start",
            Self::WaveEnd(_) => "wave_end",
            Self::WaveSave(_) => "wave_save",
            Self::WaveRestore { .. } => "wave_restore",
            Self::Register(_) => "register",
            Self::Initiator(_) => "initiator",
            Self::Event(_) => "event",
            Self::Realtime { .. } => "realtime",
            Self::PacketLost => "packet_lost",
            Self::TimeLost => "time_lost",
            Self::Status(_) => "status",
            Self::Instruction { .. } => "instruction",
            Self::Immediate(_) => "immediate",
            Self::Ready(_) => "ready",
            Self::Execute => "execute",
            Self::Issue { .. } => "issue",
            Self::Issued { .. } => "issued",
            Self::NewPc { .. } => "new_pc",
            Self::ShaderData { .. } => "shader_data",
            Self::Other(name) => name,
        }
    }
}

/// The launch of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WaveStart {
    /// Where it runs.
    pub place: Place,
    /// Who launched it.
    pub launcher: Launcher,
    /// 32 or 64.
    pub size: u8,
    /// Its threads, from 1 to `size`.
    pub lanes: u8,
}

/// A register write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Register {
    /// Who wrote.
    pub queue: Queue,
    /// The address in dwords. Below 0x100 it is on the compute bus, which shows writes as they reach the
    /// launcher: compute register 0x2E00 is 0 there.
    pub address: u16,
    /// What was written.
    pub value: u32,
    /// A register token before this one was dropped.
    pub after_drop: bool,
}

/// The command processor issued something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Initiator {
    /// Which one.
    pub queue: Queue,
    /// What it issued.
    pub issued: Issued,
}

/// What an [`Initiator`] issued.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Issued {
    /// A pipeline event.
    Event(EventId),
    /// A draw.
    #[non_exhaustive]
    Draw {
        /// It reads an index buffer.
        indexed: bool,
        /// The bank of context registers that it uses. Tokens before gfx10 are not known to say.
        context: Option<u8>,
    },
    /// A dispatch, or the switch of a compute pipe to another queue.
    Dispatch(DispatchFlags),
}

/// A kind of pipeline event: a value of `VGT_EVENT_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EventId(pub u8);

impl EventId {
    /// The trace starts.
    pub const TRACE_START: Self = Self(0x33);
    /// The trace stops.
    pub const TRACE_STOP: Self = Self(0x34);
    /// `THREAD_TRACE_MARKER`, which drivers send down the pipeline behind each draw and dispatch.
    pub const MARKER: Self = Self(0x35);
    /// `THREAD_TRACE_DRAW`.
    pub const DRAW: Self = Self(0x36);
    /// The trace is flushed to memory.
    pub const TRACE_FINISH: Self = Self(0x37);
}

/// A pipeline event, as one launcher reports it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventToken {
    /// Who reports it.
    pub launcher: Launcher,
    /// Its kind.
    pub id: EventId,
    /// All the launcher's earlier waves have ended. Otherwise the event has only just reached the launcher.
    pub drained: bool,
}

/// Flags about the GPU and the trace, in the order of RDNA's MISC token from bit 16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StreamStatus(pub u8);

impl StreamStatus {
    /// A context save was requested.
    pub const CONTEXT_SAVE: Self = Self(1 << 3);
    /// The trace began to stall the GPU, because tokens came faster than they could be written.
    pub const STALL_BEGAN: Self = Self(1 << 4);
    /// That stall ended.
    pub const STALL_ENDED: Self = Self(1 << 5);
    /// Power throttling began.
    pub const THROTTLE_BEGAN: Self = Self(1 << 6);
    /// That throttling ended.
    pub const THROTTLE_ENDED: Self = Self(1 << 7);

    pub(super) const NOTABLE: u8 = Self::CONTEXT_SAVE.0
        | Self::STALL_BEGAN.0
        | Self::STALL_ENDED.0
        | Self::THROTTLE_BEGAN.0
        | Self::THROTTLE_ENDED.0;

    /// Whether it tells of a context save, a stall or throttling. The other flags are routine.
    pub const fn is_notable(self) -> bool {
        self.0 & Self::NOTABLE != 0
    }

    /// Whether `flag` is set.
    pub const fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }
}
