//! The Vulkan drivers that the loader would find, and the release of Mesa in each.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{System, Version, entries, file_name, text};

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
    pub(crate) fn mesa(&self) -> Option<Version> {
        let bytes = fs::read(self.library.as_ref()?).ok()?;
        memchr::memmem::find_iter(&bytes, "Mesa ").find_map(|at| {
            let after = &bytes[at + "Mesa ".len()..];
            Version::parse(&String::from_utf8_lossy(&after[..after.len().min(16)]))
        })
    }
}

pub(super) fn find(system: &System) -> Vec<VulkanDriver> {
    let list = |name| system.variable(name).map(|paths| paths.split(':').map(PathBuf::from).collect::<Vec<_>>());
    let places = list("VK_DRIVER_FILES").or_else(|| list("VK_ICD_FILENAMES")).unwrap_or_else(|| {
        let home = system.variable("HOME").map(|home| Path::new(home).join(".local/share"));
        let shared = ["/etc", "/usr/local/share", "/usr/share"].map(PathBuf::from);
        let folders = home.into_iter().chain(list("XDG_DATA_DIRS").unwrap_or_default()).chain(shared);
        list("VK_ADD_DRIVER_FILES")
            .into_iter()
            .flatten()
            .chain(folders.map(|folder| folder.join("vulkan/icd.d")))
            .collect()
    });
    let manifests = places.into_iter().flat_map(|place| {
        let place = std::path::absolute(&place).unwrap_or(place);
        let inside = entries(&system.path(&place));
        let inside: Vec<_> = inside.iter().filter_map(|path| Some(place.join(path.file_name()?))).collect();
        if inside.is_empty() { vec![place] } else { inside }
    });
    let mut drivers: Vec<_> = manifests.filter_map(|manifest| read(system, manifest)).collect();
    // Where there is a manifest for each word size, the 32-bit one is the less likely to be used.
    drivers.sort_by_key(|driver| {
        file_name(&driver.manifest).is_some_and(|name| name.contains("86.") || name.contains("32."))
    });
    drivers
}

fn read(system: &System, manifest: PathBuf) -> Option<VulkanDriver> {
    manifest.extension().filter(|extension| *extension == "json")?;
    let json: serde_json::Value = serde_json::from_str(&text(&system.path(&manifest))?).ok()?;
    let library = json["ICD"]["library_path"].as_str()?;
    let kinds =
        [("vulkan_radeon", VulkanKind::Radv), ("amdvlk", VulkanKind::Amd), ("vulkan_intel.", VulkanKind::Intel)];
    let (_, kind) = kinds.into_iter().find(|(name, _)| library.contains(name))?;
    // A path counts from the manifest; a bare name is looked for as the dynamic linker would.
    let folders = if library.contains('/') {
        vec![manifest.parent()?.to_owned()]
    } else {
        let usual = [&format!("/usr/lib/{}-linux-gnu", env::consts::ARCH), "/usr/lib64", "/usr/lib", "/usr/local/lib"];
        system
            .variable("LD_LIBRARY_PATH")
            .into_iter()
            .flat_map(|paths| paths.split(':'))
            .chain(usual)
            .map(PathBuf::from)
            .collect()
    };
    let library = folders.iter().map(|folder| system.path(folder.join(library))).find(|path| path.is_file());
    Some(VulkanDriver { kind, manifest, library })
}
