//! Takes GPU captures and finds what prevents them.
//!
//! - A [`Recorder`] runs a program as a [`Plan`] says and collects its captures, counting those that were lost.
//! - A [`System`] reads a machine's state, changing nothing, and explains it or a driver's log in [`Finding`]s.
//! - A [`Watcher`] notices the captures that any tool finishes in a folder.
//!
//! ```
//! use rgp_capture::System;
//!
//! let log = "radv/amdgpu: failed to set new pstate\n";
//! let findings = System::read("/").explain(log.as_bytes())?;
//! assert_eq!(findings[0].code, "pstate-refused");
//! # Ok::<(), std::io::Error>(())
//! ```

mod doctor;
mod error;
mod finding;
mod folder;
mod framing;
mod lines;
mod loss;
#[cfg(target_os = "linux")]
mod mesa;
mod messages;
mod panel;
mod plan;
mod process;
mod recorder;
mod signals;
mod size;
mod system;
mod watch;

pub use error::Error;
pub use finding::{Finding, Severity};
pub use folder::INCOMPLETE_MARKER;
pub use plan::{Buffer, Driver, Plan, Remote, Trigger};
pub use recorder::{Recorder, Run};
pub use size::Size;
pub use system::System;
pub use watch::Watcher;
