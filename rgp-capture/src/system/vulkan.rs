//! The Vulkan drivers that the loader would find, and the release of Mesa in each.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{HostSystem, VersionNumber, entries, file_name, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum VulkanKind {
    Radv,
    /// AMDVLK, or AMD's closed driver.
    Amd,
    Intel,
}

#[derive(Debug)]
pub(crate) struct VulkanDriver {
    pub kind: VulkanKind,
    /// The manifest's path on the machine.
    pub manifest: PathBuf,
    library: Option<PathBuf>,
}

impl VulkanDriver {
    /// Reads the release from the driver's description of itself, such as `Mesa 25.0.7`. The library is not loaded.
    pub(crate) fn mesa(&self) -> Option<VersionNumber> {
        let bytes = fs::read(self.library.as_ref()?).ok()?;
        memchr::memmem::find_iter(&bytes, "Mesa ").find_map(|at| {
            let after = &bytes[at + "Mesa ".len()..];
            VersionNumber::parse(&String::from_utf8_lossy(&after[..after.len().min(16)]))
        })
    }
}

pub(super) fn find(system: &HostSystem) -> Vec<VulkanDriver> {
    let manifests = search_paths(system).into_iter().flat_map(|path| manifests_at(system, path));
    let mut drivers: Vec<_> = manifests.filter_map(|manifest| read(system, manifest)).collect();
    // Where there is a manifest for each word size, the 32-bit one is the less likely to be used.
    drivers.sort_by_key(|driver| {
        file_name(&driver.manifest).is_some_and(|name| name.contains("86.") || name.contains("32."))
    });
    drivers
}

/// The files and folders in which the loader looks for manifests.
fn search_paths(system: &HostSystem) -> Vec<PathBuf> {
    let list = |name| system.variable(name).map(|paths| paths.split(':').map(PathBuf::from).collect::<Vec<_>>());
    if let Some(paths) = list("VK_DRIVER_FILES").or_else(|| list("VK_ICD_FILENAMES")) {
        return paths;
    }
    let mut data_folders = Vec::new();
    data_folders.extend(system.variable("HOME").map(|home| Path::new(home).join(".local/share")));
    data_folders.extend(list("XDG_DATA_DIRS").unwrap_or_default());
    data_folders.extend(["/etc", "/usr/local/share", "/usr/share"].map(PathBuf::from));

    let mut paths = list("VK_ADD_DRIVER_FILES").unwrap_or_default();
    paths.extend(data_folders.iter().map(|folder| folder.join("vulkan/icd.d")));
    paths
}

/// What is in a folder, or else the path itself.
fn manifests_at(system: &HostSystem, path: PathBuf) -> Vec<PathBuf> {
    let path = std::path::absolute(&path).unwrap_or(path);
    let inside = entries(&system.path(&path));
    if inside.is_empty() {
        return vec![path];
    }
    inside.iter().filter_map(|entry| entry.file_name()).map(|name| path.join(name)).collect()
}

/// Where the dynamic linker looks for a bare name.
fn library_folders(system: &HostSystem) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(paths) = system.variable("LD_LIBRARY_PATH") {
        folders.extend(paths.split(':').map(PathBuf::from));
    }
    folders.push(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into());
    folders.extend(["/usr/lib64", "/usr/lib", "/usr/local/lib"].map(PathBuf::from));
    folders
}

fn read(system: &HostSystem, manifest: PathBuf) -> Option<VulkanDriver> {
    if manifest.extension()? != "json" {
        return None;
    }
    let json: serde_json::Value = serde_json::from_str(&text(&system.path(&manifest))?).ok()?;
    let library = json["ICD"]["library_path"].as_str()?;
    let kinds =
        [("vulkan_radeon", VulkanKind::Radv), ("amdvlk", VulkanKind::Amd), ("vulkan_intel.", VulkanKind::Intel)];
    let (_, kind) = kinds.into_iter().find(|(name, _)| library.contains(name))?;
    // A path counts from the manifest.
    let folders = if library.contains('/') { vec![manifest.parent()?.to_owned()] } else { library_folders(system) };
    let library = folders.iter().map(|folder| system.path(folder.join(library))).find(|path| path.is_file());
    Some(VulkanDriver { kind, manifest, library })
}
