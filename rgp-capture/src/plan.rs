//! What to run, and what to capture of it.

use std::ffi::OsString;
use std::fmt;
use std::net::Ipv6Addr;
use std::num::{NonZeroU16, NonZeroU32};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::error::refuse;
use crate::{ByteSize, CaptureError};

const DEFAULT_PORT: &str = "27300";

/// What to run, and what to capture of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CapturePlan {
    /// The program and its arguments. With [`android`](Self::android) it runs on the device. It may be empty with
    /// [`remote`](Self::remote), where someone else starts the program.
    pub program: Vec<OsString>,
    /// The folder that gets a new `run-N` for each run.
    pub output: PathBuf,
    /// The driver that records; `None` chooses by the machine.
    pub driver: Option<CaptureDriver>,
    /// What to capture; `None` is every submission with Mesa's Vulkan drivers, frame 10 with OpenGL, a frame on Android
    /// and the first dispatches with AMD's drivers elsewhere.
    pub trigger: Option<CaptureTrigger>,
    /// The trace buffer of each shader engine; `None` is the driver's default.
    pub buffer: Option<TraceBufferSize>,
    /// Whether to trace instructions; `None` is the driver's default.
    pub instruction_timing: Option<bool>,
    /// Whether to sample counters; `None` is the driver's default.
    pub counters: Option<bool>,
    /// How much all runs together may keep. Captures past it are deleted and counted as lost.
    pub max_disk: ByteSize,
    /// The device to capture from, with AMD's drivers.
    pub remote: Option<RemoteDevice>,
    /// Whether to start AMD's service on the remote device through `adb`.
    pub android: bool,
    /// The name of the process to capture with AMD's drivers, if it is not the program's.
    pub process: Option<String>,
    /// How long to wait for AMD's tool after the program has ended; `None` is 10 s, or 5 minutes for a remote device.
    pub timeout: Option<Duration>,
}

impl CapturePlan {
    /// A plan to capture with the driver's defaults, keeping up to 10 GiB.
    pub fn new(program: impl IntoIterator<Item = impl Into<OsString>>, output: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into_iter().map(Into::into).collect(),
            output: output.into(),
            driver: None,
            trigger: None,
            buffer: None,
            instruction_timing: None,
            counters: None,
            max_disk: ByteSize(10 << 30),
            remote: None,
            android: false,
            process: None,
            timeout: None,
        }
    }
}

/// The driver that records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CaptureDriver {
    /// Mesa's Vulkan driver for AMD GPUs.
    Radv,
    /// Mesa's OpenGL driver for AMD GPUs.
    Radeonsi,
    /// Mesa's Vulkan and OpenGL drivers for Intel GPUs, through `INTEL_MEASURE`.
    Intel,
    /// AMD's own drivers, through `RadeonDeveloperPanelCLI`.
    Amd,
}

/// What to capture.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CaptureTrigger {
    /// The frame that follows this many presents.
    Frame(NonZeroU32),
    /// A frame each time that this file is created. It is deleted each time.
    File(PathBuf),
    /// A frame each time that F1 is pressed in an X11 window. RADV only.
    Key,
    /// A range of dispatches. AMD's drivers only.
    Dispatches {
        /// The first dispatch, from 1.
        start: u32,
        /// How many.
        count: NonZeroU32,
    },
}

/// The size of a trace buffer: bytes for Mesa, a word for AMD's drivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceBufferSize {
    /// So many bytes for each shader engine.
    Bytes(ByteSize),
    /// `minimum`, `low`, `default`, `high` or `maximum`.
    Preset(&'static str),
}

impl FromStr for TraceBufferSize {
    type Err = CaptureError;

    fn from_str(text: &str) -> Result<Self, CaptureError> {
        let presets = ["minimum", "low", "default", "high", "maximum"];
        match presets.into_iter().find(|preset| preset.eq_ignore_ascii_case(text.trim())) {
            Some(preset) => Ok(Self::Preset(preset)),
            None => text.parse().map(Self::Bytes),
        }
    }
}

/// Where AMD's developer service listens: `HOST` or `HOST:PORT`, with 27300 as the default port.
///
/// ```
/// let remote: rgp_capture::RemoteDevice = "headset.example".parse()?;
/// assert_eq!(remote.to_string(), "headset.example:27300");
/// # Ok::<(), rgp_capture::CaptureError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteDevice {
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl FromStr for RemoteDevice {
    type Err = CaptureError;

    fn from_str(text: &str) -> Result<Self, CaptureError> {
        let text = text.trim();
        let (host, port) = match text.rsplit_once(':') {
            Some(parts) if parse_ipv6(text).is_none() => parts,
            _ => (text, DEFAULT_PORT),
        };
        match (parse_host(host), port.parse::<NonZeroU16>()) {
            (Some(host), Ok(port)) => Ok(Self { host, port: port.get() }),
            _ => refuse(format!("{text:?} is not HOST or HOST:PORT with a port from 1 to 65535")),
        }
    }
}

fn parse_ipv6(host: &str) -> Option<Ipv6Addr> {
    host.trim_start_matches('[').trim_end_matches(']').parse().ok()
}

/// An address or a name, which a tool cannot take for an option.
fn parse_host(host: &str) -> Option<String> {
    if let Some(address) = parse_ipv6(host) {
        return Some(address.to_string());
    }
    let is_name =
        host.starts_with(char::is_alphanumeric) && host.chars().all(|c| c.is_alphanumeric() || "-._".contains(c));
    is_name.then(|| host.to_owned())
}

impl fmt::Display for RemoteDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_or_refused() {
        for (text, read) in
            [("a-1.test:9", "a-1.test:9"), ("::1", "[::1]:27300"), ("[::1]", "[::1]:27300"), ("[::1]:9", "[::1]:9")]
        {
            assert_eq!(text.parse::<RemoteDevice>().unwrap().to_string(), read);
        }
        for text in ["", ":9", "host:", "host:0", "host:70000", "-o", "a b", "http://host"] {
            assert!(text.parse::<RemoteDevice>().is_err(), "{text}");
        }
    }

    #[test]
    fn buffers_are_read_as_people_write_them() {
        for text in ["512M", "512m", "512 MB", "512MiB", " 0.5G ", "536870912"] {
            assert_eq!(text.parse::<TraceBufferSize>().unwrap(), TraceBufferSize::Bytes(ByteSize(512 << 20)), "{text}");
        }
        assert_eq!("High".parse::<TraceBufferSize>().unwrap(), TraceBufferSize::Preset("high"));
        for text in ["", "big", "-1M", "1,5G", "99999999999999G"] {
            assert!(text.parse::<TraceBufferSize>().is_err(), "{text}");
        }
    }
}
