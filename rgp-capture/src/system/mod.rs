//! Reads the state of a Linux machine from its files, and changes nothing.

mod gpu;
mod vulkan;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

pub(crate) use gpu::{GpuGeneration, GpuVendor, InstalledGpu};
pub(crate) use vulkan::{VulkanDriver, VulkanKind};

/// A machine as its `/sys`, `/proc`, `/dev` and `/usr` show it, with this process's environment. It is only ever read.
#[derive(Debug)]
pub struct HostSystem {
    root: PathBuf,
    environment: BTreeMap<String, String>,
    pub(crate) gpus: Vec<InstalledGpu>,
    drivers: OnceCell<Vec<VulkanDriver>>,
    radv_release: OnceCell<Option<VersionNumber>>,
}

impl HostSystem {
    /// Finds the GPUs of the machine whose files are under `root`, which is `/` for this one.
    pub fn read(root: impl Into<PathBuf>) -> Self {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let environment = env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
        let mut system = Self {
            root: root.into(),
            environment,
            gpus: Vec::new(),
            drivers: OnceCell::new(),
            radv_release: OnceCell::new(),
        };
        system.gpus = gpu::find(&system);
        system
    }

    /// Where a path of the machine is found.
    pub(crate) fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path.as_ref().strip_prefix("/").unwrap_or(path.as_ref()))
    }

    pub(crate) fn text(&self, path: impl AsRef<Path>) -> Option<String> {
        text(&self.path(path))
    }

    /// A variable that is set and not empty.
    pub(crate) fn variable(&self, name: &str) -> Option<&str> {
        self.environment.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(crate) fn has_gpu_of(&self, vendor: GpuVendor) -> bool {
        self.gpus_of(vendor).next().is_some()
    }

    pub(crate) fn gpus_of(&self, vendor: GpuVendor) -> impl Iterator<Item = &InstalledGpu> {
        self.gpus.iter().filter(move |gpu| gpu.vendor == vendor)
    }

    /// The Vulkan drivers for AMD and Intel that the loader would find.
    fn vulkan_drivers(&self) -> &[VulkanDriver] {
        self.drivers.get_or_init(|| vulkan::find(self))
    }

    pub(crate) fn vulkan(&self, kind: VulkanKind) -> Option<&VulkanDriver> {
        self.vulkan_drivers().iter().find(|driver| driver.kind == kind)
    }

    /// The release of the installed RADV, which need not be the one that a program loads.
    pub(crate) fn radv_release(&self) -> Option<VersionNumber> {
        *self.radv_release.get_or_init(|| self.vulkan(VulkanKind::Radv)?.mesa())
    }

    /// Whether a command is on `PATH`, under the root or as this process would find it.
    pub(crate) fn has_command(&self, name: &str) -> bool {
        let mut candidates = env::split_paths(self.variable("PATH").unwrap_or_default()).map(|path| path.join(name));
        candidates.any(|path| path.is_file() || self.path(&path).is_file())
    }

    /// Whether Vulkan on an AMD GPU means AMD's own driver here, and not RADV.
    pub(crate) fn has_only_amds_driver(&self) -> bool {
        self.vulkan(VulkanKind::Amd).is_some() && self.vulkan(VulkanKind::Radv).is_none()
    }

    /// The ids and names of the running processes. The kernel cuts names to 15 bytes.
    pub(crate) fn processes(&self) -> Vec<(u32, String)> {
        let process = |path: PathBuf| Some((file_name(&path)?.parse().ok()?, text(&path.join("comm"))?));
        entries(&self.path("/proc")).into_iter().filter_map(process).collect()
    }
}

/// A release of Mesa or Linux, or the version of a graphics engine: major, minor, patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct VersionNumber(pub u32, pub u32, pub u32);

impl VersionNumber {
    /// Reads the start of a text such as `7.0.13-arch1` or `7.1-rc2`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        let mut parts = numbers.split('.');
        let major = parts.next()?.parse().ok()?;
        let minor = parts.next()?.parse().ok()?;
        let patch = parts.next().and_then(|patch| patch.parse().ok());
        Some(Self(major, minor, patch.unwrap_or(0)))
    }
}

impl fmt::Display for VersionNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// The trimmed text of a regular file, as those of `/sys` and `/proc` are.
fn text(path: &Path) -> Option<String> {
    if !path.is_file() {
        return None;
    }
    let bytes = fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().to_owned())
}

/// What is in a folder, by name; nothing if it cannot be read.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn file_name(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}
