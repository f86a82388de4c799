//! Markers: the API context that drivers write into the trace, a 32-bit word at a time, through two spare registers.
//!
//! Dispatch, bind and command buffer markers were checked against real captures, and rocprofv3's packets against real
//! traces. The other layouts are from the drivers' source.
//!
//! ```
//! use rgp_format::marker::{Assembler, Marker};
//!
//! let mut assembler = Assembler::default();
//! let words = [0x28C, 0xD635_BBB0, 0xE869_9AFA];
//! let last = words.iter().enumerate().filter_map(|(at, &word)| assembler.push(at % 2 == 0, word)).last();
//! assert!(matches!(last, Some(Marker::Bind(bind)) if bind.hash == 0xE869_9AFA_D635_BBB0));
//! ```

mod assembler;
mod barrier;
mod bind;
mod call;
mod rocm;
mod words;

pub use assembler::Assembler;
pub use barrier::{BarrierActions, BarrierReason, Transitions};
pub use bind::{BindMarker, BindPoint};
pub use call::{Call, CallKind};
pub use words::MAX_LABEL_BYTES;

use crate::container::LoaderEvent;

/// One whole marker.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Marker {
    /// A draw or dispatch follows.
    Event(EventMarker),
    /// The command buffer with this id begins. A secondary one nests in its primary.
    BufferStart(u32),
    /// The command buffer with this id ends.
    BufferEnd(u32),
    /// A barrier begins.
    BarrierStart(BarrierReason),
    /// A barrier ends.
    BarrierEnd(BarrierActions),
    /// The open barrier changes an image's layout.
    Transition(Transitions),
    /// A label opens.
    Push(String),
    /// The innermost label closes.
    Pop,
    /// A label or kernel name for the next event alone.
    Name(String),
    /// A label too long to keep, with its length in bytes.
    Oversized(u32),
    /// An API call is entered or left.
    #[non_exhaustive]
    ApiCall {
        /// The call, in a numbering of its own.
        call: u32,
        /// It returns.
        returns: bool,
    },
    /// An image is presented.
    Present,
    /// A pipeline is bound.
    Bind(BindMarker),
    /// rocprofv3: a code object was loaded or unloaded.
    Loader(LoaderEvent),
    /// rocprofv3 on gfx9: a reading of the reference clock.
    Realtime(u64),
    /// rocprofv3: the rate of the reference clock, in Hz.
    RealtimeRate(u64),
    /// A marker whose layout is not public, by its first word.
    Unknown(u32),
}

/// Announces a draw or dispatch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventMarker {
    /// The API call that caused it.
    pub call: Call,
    /// The id of its command buffer.
    pub buffer: u32,
    /// Its number, within the command buffer or the process.
    pub index: u32,
    /// The workgroups of a direct dispatch.
    pub groups: Option<[u32; 3]>,
}

impl EventMarker {
    /// What tells it from other markers, in any engine's trace and on either queue of a task shader.
    pub const fn identity(self) -> (Call, u32, u32) {
        (self.call, self.buffer, self.index)
    }
}
