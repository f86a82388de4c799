//! The AMD and Intel GPUs under `/sys/class/drm`.

use std::fs;
use std::path::{Path, PathBuf};

use super::{System, Version, entries, file_name, text};

const LEVEL: &str = "power_dpm_force_performance_level";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Amd,
    Intel,
}

#[derive(Debug)]
pub(crate) struct Gpu {
    pub vendor: Vendor,
    /// Such as `card1`.
    pub card: String,
    pub name: String,
    /// The PCI device id.
    pub id: Option<u32>,
    /// Such as `0000:03:00.0`.
    pub address: Option<String>,
    pub kernel_driver: Option<String>,
    folder: PathBuf,
}

pub(super) fn find(system: &System) -> Vec<Gpu> {
    entries(&system.path("/sys/class/drm")).iter().filter_map(|card| Gpu::read(system, card)).collect()
}

impl Gpu {
    fn read(system: &System, card: &Path) -> Option<Self> {
        let folder = card.join("device");
        // Connectors have names such as `card0-DP-1`.
        let number: u32 = file_name(card)?.strip_prefix("card")?.parse().ok()?;
        let code = |file| hex(&text(&folder.join(file))?);
        let vendor = match code("vendor")? {
            0x1002 => Vendor::Amd,
            0x8086 => Vendor::Intel,
            _ => return None,
        };
        let uevent = text(&folder.join("uevent")).unwrap_or_default();
        let stated = |key| uevent.lines().find_map(|line| Some(line.strip_prefix(key)?.to_owned()));
        let linked = |link: &Path| Some(file_name(&fs::read_link(link).ok()?)?.to_owned());
        // The address goes into commands.
        let is_address =
            |text: &String| text.contains(':') && text.chars().all(|c| c.is_ascii_hexdigit() || ":.".contains(c));
        Some(Self {
            vendor,
            card: format!("card{number}"),
            name: name(system, vendor, code("device"), code("revision")),
            id: code("device"),
            address: stated("PCI_SLOT_NAME=").or_else(|| linked(&folder)).filter(is_address),
            kernel_driver: linked(&folder.join("driver")).or_else(|| stated("DRIVER=")),
            folder,
        })
    }

    /// The power files of a sleeping GPU fail with `EPERM`, and older kernels wake it to read them.
    pub(crate) fn is_asleep(&self) -> bool {
        text(&self.folder.join("power/runtime_status")).is_some_and(|status| status.starts_with("suspend"))
    }

    /// A file of the device that needs it awake.
    pub(crate) fn reading(&self, file: impl AsRef<Path>) -> Option<String> {
        if self.is_asleep() { None } else { text(&self.folder.join(file)) }
    }

    pub(crate) fn number(&self, file: impl AsRef<Path>) -> Option<u64> {
        self.reading(file)?.parse().ok()
    }

    pub(crate) fn sensor(&self, file: &str) -> Option<u64> {
        let monitors = entries(&self.folder.join("hwmon"));
        monitors.iter().find_map(|monitor| self.number(Path::new("hwmon").join(monitor.file_name()?).join(file)))
    }

    /// The performance level, such as `auto` or `profile_peak`.
    pub(crate) fn level(&self) -> Option<String> {
        self.reading(LEVEL)
            .filter(|level| !level.is_empty() && level.chars().all(|c| c.is_ascii_lowercase() || c == '_'))
    }

    /// The version of the graphics engine, where the GPU states it.
    pub(crate) fn gfx(&self) -> Option<Version> {
        let part = |file| text(&self.folder.join("ip_discovery/die/0/GC/0").join(file))?.parse().ok();
        Some(Version(part("major")?, part("minor")?, part("revision").unwrap_or(0)))
    }

    /// Such as `/dev/dri/renderD128`.
    pub(crate) fn render_node(&self) -> Option<String> {
        let number = |node: &PathBuf| file_name(node)?.strip_prefix("renderD")?.parse::<u32>().ok();
        Some(format!("/dev/dri/renderD{}", entries(&self.folder.join("drm")).iter().find_map(number)?))
    }

    /// The command that writes to a file of the device. It goes by address, as card numbers change between boots.
    pub(crate) fn write_command(&self, file: &str, value: &str) -> String {
        match &self.address {
            Some(address) => format!("echo {value} | sudo tee /sys/bus/pci/devices/{address}/{file}"),
            None => format!("echo {value} | sudo tee /sys/class/drm/{}/device/{file}", self.card),
        }
    }

    pub(crate) fn level_command(&self, level: &str) -> String {
        self.write_command(LEVEL, level)
    }
}

fn hex(text: &str) -> Option<u32> {
    u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
}

/// The product's name from the machine's own lists, or else its ids.
fn name(system: &System, vendor: Vendor, device: Option<u32>, revision: Option<u32>) -> String {
    let (maker, vendor_id) = if vendor == Vendor::Amd { ("AMD", "1002") } else { ("Intel", "8086") };
    let Some(device) = device else { return format!("{maker} GPU") };
    // Lines are `device, revision, name`.
    let from_libdrm = || {
        system.text("/usr/share/libdrm/amdgpu.ids").filter(|_| vendor == Vendor::Amd)?.lines().find_map(|line| {
            let mut fields = line.splitn(3, ',');
            (hex(fields.next()?)? == device && hex(fields.next()?) == revision)
                .then_some(fields.next()?.trim().to_owned())
        })
    };
    // A vendor's line is followed by those of its devices, each after a tab.
    let from_pci_ids = || {
        let list = system.text("/usr/share/hwdata/pci.ids").or_else(|| system.text("/usr/share/misc/pci.ids"))?;
        let lines = list.lines().skip_while(|line| !line.starts_with(vendor_id)).skip(1);
        let start = format!("\t{device:04x}");
        let name = lines.take_while(|line| line.starts_with(['\t', '#'])).find_map(|line| line.strip_prefix(&start))?;
        Some(format!("{maker} {}", name.trim()))
    };
    from_libdrm().or_else(from_pci_ids).unwrap_or_else(|| format!("{maker} GPU {vendor_id}:{device:04x}"))
}
