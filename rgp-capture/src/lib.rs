//! Takes GPU captures and finds what prevents them.
//!
//! - A [`CaptureRunner`] runs a program as a [`CapturePlan`] says and collects its captures, counting those that were lost.
//! - A [`HostSystem`] reads a machine's state, changing nothing, and explains it or a driver's log in [`DoctorFinding`]s.
//! - A [`Watcher`] notices the captures that any tool finishes in a folder.
//!
//! ```
//! use rgp_capture::HostSystem;
//!
//! let log = "radv/amdgpu: failed to set new pstate\n";
//! let findings = HostSystem::read("/").explain(log.as_bytes())?;
//! assert_eq!(findings[0].code, "pstate-refused");
//! # Ok::<(), std::io::Error>(())
//! ```

mod doctor;
mod error;
mod file_state;
mod finding;
mod folder;
mod lines;
mod loss;
#[cfg(target_os = "linux")]
mod mesa;
mod messages;
mod panel;
mod plan;
mod process;
mod recorder;
mod settings;
mod signals;
mod size;
mod staging;
mod system;
mod watch;

pub use error::CaptureError;
pub use finding::{DoctorFinding, DoctorSeverity};
pub use plan::{CaptureDriver, CapturePlan, CaptureTrigger, RemoteDevice, TraceBufferSize};
pub use recorder::{CaptureRunner, RunReport};
pub use size::ByteSize;
pub use system::HostSystem;
pub use watch::Watcher;
