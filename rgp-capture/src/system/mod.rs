//! Reads the state of a Linux machine from its files, and changes nothing.

mod gpu;
mod vulkan;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

pub(crate) use gpu::{Gpu, Vendor};
pub(crate) use vulkan::{VulkanDriver, VulkanKind};

/// A machine as its `/sys`, `/proc`, `/dev` and `/usr` show it, with this process's environment. It is only ever read.
#[derive(Debug)]
pub struct System {
    root: PathBuf,
    environment: BTreeMap<String, String>,
    pub(crate) gpus: Vec<Gpu>,
    drivers: OnceCell<Vec<VulkanDriver>>,
}

impl System {
    /// Finds the GPUs of the machine whose files are under `root`, which is `/` for this one.
    pub fn read(root: impl Into<PathBuf>) -> Self {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let environment = env::vars_os().map(|(name, value)| (text(name), text(value))).collect();
        let mut system = Self { root: root.into(), environment, gpus: Vec::new(), drivers: OnceCell::new() };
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

    pub(crate) fn gpus_of(&self, vendor: Vendor) -> impl Iterator<Item = &Gpu> {
        self.gpus.iter().filter(move |gpu| gpu.vendor == vendor)
    }

    /// The Vulkan drivers for AMD and Intel that the loader would find.
    pub(crate) fn vulkan_drivers(&self) -> &[VulkanDriver] {
        self.drivers.get_or_init(|| vulkan::find(self))
    }

    pub(crate) fn vulkan(&self, kind: VulkanKind) -> Option<&VulkanDriver> {
        self.vulkan_drivers().iter().find(|driver| driver.kind == kind)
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

/// A release of Mesa or Linux.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Reads the start of a text such as `7.0.13-arch1` or `7.1-rc2`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let numbers = text.split(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        let mut parts = numbers.split('.').map(|part| part.parse().ok());
        Some(Self(parts.next()??, parts.next()??, parts.next().flatten().unwrap_or(0)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}

/// The trimmed text of a regular file, as those of `/sys` and `/proc` are.
fn text(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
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
