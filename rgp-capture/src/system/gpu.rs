//! The AMD and Intel GPUs under `/sys/class/drm`.

use std::fs;
use std::path::{Path, PathBuf};

use super::{HostSystem, VersionNumber, entries, file_name, text};

const LEVEL: &str = "power_dpm_force_performance_level";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GpuVendor {
    Amd,
    Intel,
}

/// The generations of AMD GPUs that differ in which Mesa can trace them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GpuGeneration {
    BeforeGfx8,
    Gfx8To10,
    Gfx10_3,
    Gfx11,
    Gfx11_5,
    Gfx11_7,
    Gfx12,
    Unknown,
}

#[derive(Debug)]
pub(crate) struct InstalledGpu {
    pub vendor: GpuVendor,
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

pub(super) fn find(system: &HostSystem) -> Vec<InstalledGpu> {
    entries(&system.path("/sys/class/drm")).iter().filter_map(|card| InstalledGpu::read(system, card)).collect()
}

impl InstalledGpu {
    fn read(system: &HostSystem, card: &Path) -> Option<Self> {
        let folder = card.join("device");
        // Connectors have names such as `card0-DP-1`.
        let number: u32 = file_name(card)?.strip_prefix("card")?.parse().ok()?;
        let code = |file| hex(&text(&folder.join(file))?);
        let vendor = match code("vendor")? {
            0x1002 => GpuVendor::Amd,
            0x8086 => GpuVendor::Intel,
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
    pub(crate) fn gfx(&self) -> Option<VersionNumber> {
        let part = |file| text(&self.folder.join("ip_discovery/die/0/GC/0").join(file))?.parse().ok();
        Some(VersionNumber(part("major")?, part("minor")?, part("revision").unwrap_or(0)))
    }

    pub(crate) fn generation(&self) -> GpuGeneration {
        if self.vendor != GpuVendor::Amd {
            return GpuGeneration::Unknown;
        }
        let Some(VersionNumber(major, minor, _)) = self.gfx() else {
            return self.id.map_or(GpuGeneration::Unknown, generation_of_old_device);
        };
        match (major, minor) {
            (..8, _) => GpuGeneration::BeforeGfx8,
            (8 | 9, _) | (10, 1) => GpuGeneration::Gfx8To10,
            (10, 3) => GpuGeneration::Gfx10_3,
            (11, 0) => GpuGeneration::Gfx11,
            (11, 5) => GpuGeneration::Gfx11_5,
            (11, 7) => GpuGeneration::Gfx11_7,
            (12, 0) => GpuGeneration::Gfx12,
            _ => GpuGeneration::Unknown,
        }
    }

    /// The shader clock at this moment.
    pub(crate) fn shader_mhz(&self) -> Option<u64> {
        self.sensor("freq1_input").map(|hertz| hertz / 1_000_000).or_else(|| self.current_mhz("pp_dpm_sclk"))
    }

    pub(crate) fn max_shader_mhz(&self) -> Option<u64> {
        self.reading("pp_dpm_sclk")?.lines().filter_map(|line| megahertz(entry_name(line)?)).max()
    }

    pub(crate) fn current_mhz(&self, list: &str) -> Option<u64> {
        megahertz(&self.current_entry(list)?)
    }

    /// The entry that has a star, in a list with lines such as `1: 2250Mhz *` or `1 3D_FULL_SCREEN*:`.
    pub(crate) fn current_entry(&self, list: &str) -> Option<String> {
        let list = self.reading(list)?;
        let line = list.lines().find(|line| line.contains('*'))?;
        entry_name(line).map(str::to_owned)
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

fn entry_name(line: &str) -> Option<&str> {
    line.split([' ', '\t', '*', ':']).filter(|word| !word.is_empty()).nth(1)
}

fn megahertz(entry: &str) -> Option<u64> {
    entry.to_lowercase().strip_suffix("mhz")?.parse().ok()
}

/// GPUs before Navi state no version of their graphics engine, so their PCI device ids tell.
fn generation_of_old_device(id: u32) -> GpuGeneration {
    match id {
        // gfx6: Oland, Hainan, Tahiti, Pitcairn and Cape Verde.
        0x6600..=0x663f | 0x6660..=0x666f | 0x6780..=0x679f | 0x6800..=0x683f => GpuGeneration::BeforeGfx8,
        // gfx7: Kaveri, Bonaire, Hawaii, Kabini and Mullins.
        0x1304..=0x131d | 0x6640..=0x665f | 0x67a0..=0x67bf | 0x9830..=0x983f | 0x9850..=0x985f => {
            GpuGeneration::BeforeGfx8
        }
        // gfx8: Polaris 10 and 11; Iceland, Tonga and Vega M; Polaris 12; Fiji; Carrizo; Stoney.
        0x67c0..=0x67ff | 0x6fdf | 0x6900..=0x694f | 0x6980..=0x699f | 0x7300..=0x730f | 0x9870..=0x9877 | 0x98e4 => {
            GpuGeneration::Gfx8To10
        }
        // gfx9: Picasso, Raven, Vega 20, Vega 10 and Vega 12.
        0x15d8 | 0x15dd | 0x66a0..=0x66af | 0x6860..=0x687f | 0x69a0..=0x69af => GpuGeneration::Gfx8To10,
        _ => GpuGeneration::Unknown,
    }
}

fn hex(text: &str) -> Option<u32> {
    u32::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
}

/// The product's name from the machine's own lists, or else its ids.
fn name(system: &HostSystem, vendor: GpuVendor, device: Option<u32>, revision: Option<u32>) -> String {
    let (maker, vendor_id) = match vendor {
        GpuVendor::Amd => ("AMD", "1002"),
        GpuVendor::Intel => ("Intel", "8086"),
    };
    let Some(device) = device else { return format!("{maker} GPU") };
    if vendor == GpuVendor::Amd
        && let Some(name) = name_from_libdrm(system, device, revision)
    {
        return name;
    }
    match name_from_pci_ids(system, vendor_id, device) {
        Some(name) => format!("{maker} {name}"),
        None => format!("{maker} GPU {vendor_id}:{device:04x}"),
    }
}

fn name_from_libdrm(system: &HostSystem, device: u32, revision: Option<u32>) -> Option<String> {
    for line in system.text("/usr/share/libdrm/amdgpu.ids")?.lines() {
        let fields: Vec<_> = line.splitn(3, ',').collect();
        if let [its_device, its_revision, name] = fields[..]
            && hex(its_device) == Some(device)
            && hex(its_revision) == revision
        {
            return Some(name.trim().to_owned());
        }
    }
    None
}

/// A vendor's line is followed by those of its devices, each after a tab.
fn name_from_pci_ids(system: &HostSystem, vendor_id: &str, device: u32) -> Option<String> {
    let list = system.text("/usr/share/hwdata/pci.ids").or_else(|| system.text("/usr/share/misc/pci.ids"))?;
    let after_vendor = list.lines().skip_while(|line| !line.starts_with(vendor_id)).skip(1);
    let mut devices = after_vendor.take_while(|line| line.starts_with(['\t', '#']));
    let start = format!("\t{device:04x}");
    Some(devices.find_map(|line| line.strip_prefix(&start))?.trim().to_owned())
}
