//! Made-up trees of `/sys`, `/proc`, `/dev` and `/usr`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use tempfile::TempDir;

pub(crate) const RX_7600: &str = "0000:03:00.0";
pub(crate) const LEVEL: &str = "power_dpm_force_performance_level";

pub(crate) struct Machine(TempDir);

impl Machine {
    pub(crate) fn without_gpu() -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        machine
            .with("proc/sys/kernel/osrelease", "7.3.8")
            .with("proc/1/comm", "systemd")
            .with("dev/null", "")
            .with(
                "usr/share/libdrm/amdgpu.ids",
                "# device, revision, name\n7480,\tC0,\tAMD Radeon RX 7600 XT\n7480,\tCF,\tAMD Radeon RX 7600",
            )
            .with(
                "usr/share/hwdata/pci.ids",
                "1002  AMD\n\te20b  Other\n8086  Intel Corporation\n\te20b  Battlemage G21 [Arc B580]",
            )
    }

    pub(crate) fn healthy() -> Self {
        Self::without_gpu().amd(1, RX_7600, "auto").mesa("radeon", "26.1.6")
    }

    /// As in the public report of `failed to set new pstate`.
    pub(crate) fn reported() -> Self {
        Self::without_gpu()
            .amd(1, RX_7600, "profile_standard")
            .mesa("radeon", "26.0.3")
            .with("proc/sys/kernel/osrelease", "7.0.0-14-generic")
            .with("proc/4242/comm", "RadeonDeveloper")
            .with("proc/4300/comm", "corectrl")
    }

    pub(crate) fn arc_b580(mesa: &str) -> Self {
        Self::without_gpu().gpu(0, "0000:05:00.0", ["0x8086", "0xe20b", "xe"]).mesa("intel", mesa)
    }

    pub(crate) fn root(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn with(self, path: &str, text: &str) -> Self {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n")).unwrap();
        self
    }

    pub(crate) fn with_device(self, address: &str, file: &str, text: &str) -> Self {
        self.with(&format!("sys/devices/{address}/{file}"), text)
    }

    fn gpu(self, card: u32, address: &str, [vendor, device, driver]: [&str; 3]) -> Self {
        let node = format!("renderD{}", 128 + card);
        let machine = self
            .with_device(address, "vendor", vendor)
            .with_device(address, "device", device)
            .with_device(address, "revision", "0xcf")
            .with_device(address, "uevent", &format!("DRIVER={driver}\nPCI_SLOT_NAME={address}"))
            .with_device(address, "power/runtime_status", "active")
            .with_device(address, &format!("drm/{node}/dev"), "")
            .with(&format!("dev/dri/{node}"), "");
        for name in [format!("card{card}"), format!("card{card}-DP-1"), node] {
            let entry = machine.root().join("sys/class/drm").join(name);
            fs::create_dir_all(&entry).unwrap();
            symlink(format!("../../../devices/{address}"), entry.join("device")).unwrap();
        }
        machine
    }

    pub(crate) fn amd(self, card: u32, address: &str, level: &str) -> Self {
        self.gpu(card, address, ["0x1002", "0x7480", "amdgpu"])
            .with_device(address, LEVEL, level)
            .with_device(address, "ip_discovery/die/0/GC/0/major", "11")
            .with_device(address, "ip_discovery/die/0/GC/0/minor", "0")
            .with_device(address, "ip_discovery/die/0/GC/0/revision", "2")
            .with_device(address, "pp_dpm_sclk", "0: 500Mhz\n1: 2250Mhz *")
            .with_device(address, "mem_info_vram_total", "8589934592")
            .with_device(address, "mem_info_vram_used", "400000000")
            .with_device(address, "gpu_busy_percent", "2")
            .with_device(address, "hwmon/hwmon3/temp1_input", "45000")
    }

    /// A machine whose AMD GPU states this version of its graphics engine.
    pub(crate) fn of_generation(major: &str, minor: &str, mesa: &str) -> Self {
        Self::healthy()
            .with_device(RX_7600, "ip_discovery/die/0/GC/0/major", major)
            .with_device(RX_7600, "ip_discovery/die/0/GC/0/minor", minor)
            .mesa("radeon", mesa)
    }

    /// A machine whose AMD GPU states only its device id, as those before Navi do.
    pub(crate) fn of_device(id: &str) -> Self {
        Self::without_gpu().gpu(1, RX_7600, ["0x1002", id, "amdgpu"]).mesa("radeon", "26.1.6")
    }

    pub(crate) fn mesa(self, driver: &str, version: &str) -> Self {
        let library = format!("libvulkan_{driver}.so");
        self.with(
            &format!("usr/share/vulkan/icd.d/{driver}_icd.json"),
            &format!(r#"{{"ICD": {{"library_path": "{library}"}}}}"#),
        )
        .with(&format!("usr/lib/{library}"), &format!("\x7fELF\0Mesa version\0Mesa {version}-1%s\0"))
    }
}
