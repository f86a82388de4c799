//! Fields that hold a number, and those numbers that have a syntax of their own.

use super::constants::value_text;
use super::form::ValueNames;
use super::table::{Settings, value_names};
use crate::isa::counters::waitcnt_fields;
use crate::isa::{Family, field};

/// How a number is printed. In the table:
///
/// | Setting | Meaning |
/// |---|---|
/// | `style` | The notation |
/// | `prefix` | What comes before the number |
/// | `zero=omitted` | Nothing is printed for 0 |
/// | `names` | The names that the notation has for some values |
pub(super) struct NumberKind {
    style: &'static str,
    prefix: &'static str,
    omits_zero: bool,
    names: Option<&'static ValueNames>,
}

impl NumberKind {
    pub(super) fn read(settings: &Settings) -> Option<Self> {
        let names = match settings.get("names") {
            Some(name) => Some(value_names(name)?),
            None => None,
        };
        Some(Self {
            style: settings.get("style")?,
            prefix: settings.get("prefix").unwrap_or_default(),
            omits_zero: settings.get("zero").is_some(),
            names,
        })
    }

    /// The text of a value of `bits` bits; `None` if it is invalid.
    pub(super) fn text(&self, value: u32, bits: u32, family: Family) -> Option<String> {
        if value == 0 && self.omits_zero {
            return Some(String::new());
        }
        let signed = (value << (32 - bits)) as i32 >> (32 - bits);
        let number = match self.style {
            "decimal" => value.to_string(),
            "tiny" if value <= 10 => value.to_string(),
            "hex" | "tiny" => format!("{value:#x}"),
            "signed" => signed.to_string(),
            "signed_hex" if signed < 0 => format!("-{:#x}", signed.unsigned_abs()),
            "signed_hex" => format!("{signed:#x}"),
            "small" | "constant" => value_text(value),
            "attribute" => format!("attr{}.{}", value >> 2, ['x', 'y', 'z', 'w'][value as usize % 4]),
            "dpp8" => format!("dpp8:[{}]", lanes(value, 8, 3)),
            "quad_perm" if value < 256 => format!("quad_perm:[{}]", lanes(value, 4, 2)),
            "quad_perm" => self.name(value)?.to_owned(),
            "hwreg" => self.hardware_register(value),
            "sendmsg" => self.message(value, family),
            "version" => self.version(value),
            "delay" => self.delay(value)?,
            "waitcnt" => wait_counts(value, family),
            "depctr" => dependency_counts(value, true),
            "depctr_without_hold" => dependency_counts(value, false),
            "gpr_idx" => indexed_operands(value),
            "swizzle" => swizzle(value, family),
            _ => return None,
        };
        Some(format!("{}{number}", self.prefix))
    }

    fn name(&self, value: u32) -> Option<&'static str> {
        self.names?.get(&value).copied()
    }

    fn name_or_number(&self, value: u32) -> String {
        self.name(value).map_or_else(|| value.to_string(), str::to_owned)
    }

    fn hardware_register(&self, value: u32) -> String {
        let name = self.name_or_number(field(value, 5, 0));
        match (field(value, 10, 6), field(value, 15, 11) + 1) {
            (0, 32) => format!("hwreg({name})"),
            (offset, width) => format!("hwreg({name}, {offset}, {width})"),
        }
    }

    fn message(&self, value: u32, family: Family) -> String {
        // Before gfx11 a message has an operation in bits 6 to 4, and a stream in 9 and 8.
        let (used_bits, parts) = if family >= Family::Gfx11 {
            (0xFF, [value, 0, 0])
        } else {
            (0x37F, [field(value, 3, 0), field(value, 6, 4), field(value, 9, 8)])
        };
        match self.name(value & used_bits) {
            Some(name) => format!("sendmsg({name})"),
            None if value & !used_bits == 0 => format!("sendmsg({}, {}, {})", parts[0], parts[1], parts[2]),
            None => value.to_string(),
        }
    }

    fn version(&self, value: u32) -> String {
        if field(value, 12, 8) != 0 {
            return format!("{value:#x}");
        }
        let mut text = self.name_or_number(field(value, 7, 0));
        for (bit, flag) in [(13, "W64"), (14, "W32"), (15, "MDP")] {
            if field(value, bit, bit) == 1 {
                let so_far = if text.contains('|') { format!("({text})") } else { text };
                text = format!("{so_far}|UC_VERSION_{flag}_BIT");
            }
        }
        text
    }

    fn delay(&self, value: u32) -> Option<String> {
        const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
        let [first, skip, second] = [field(value, 3, 0), field(value, 6, 4), field(value, 10, 7)];
        let mut parts = Vec::new();
        if first != 0 {
            parts.push(format!("instid0({})", self.name(first)?));
        }
        if skip != 0 {
            parts.push(format!("instskip({})", SKIPS.get(skip as usize)?));
        }
        if second != 0 {
            parts.push(format!("instid1({})", self.name(second)?));
        }
        Some(if parts.is_empty() { "0".to_owned() } else { parts.join(" | ") })
    }
}

/// `count` lane numbers of `bits` bits each, with commas.
fn lanes(value: u32, count: u32, bits: u32) -> String {
    let lane = |index| field(value, bits * index + bits - 1, bits * index).to_string();
    (0..count).map(lane).collect::<Vec<_>>().join(",")
}

/// Counts as `name(count)`. One at its maximum waits for nothing and is left out, unless all are.
fn counts_text(counts: &[(&str, u32, u32)]) -> String {
    let all_at_max = counts.iter().all(|(_, count, max)| count == max);
    let shown = counts.iter().filter(|(_, count, max)| all_at_max || count != max);
    shown.map(|(name, count, _)| format!("{name}({count})")).collect::<Vec<_>>().join(" ")
}

fn wait_counts(value: u32, family: Family) -> String {
    counts_text(&waitcnt_fields(value, family).map(|(counter, count, max)| (counter.name(), count, max)))
}

fn dependency_counts(value: u32, has_hold_count: bool) -> String {
    const FIELDS: [(&str, u32, u32); 7] = [
        ("depctr_hold_cnt", 7, 7),
        ("depctr_sa_sdst", 0, 0),
        ("depctr_va_vdst", 15, 12),
        ("depctr_va_sdst", 11, 9),
        ("depctr_va_ssrc", 8, 8),
        ("depctr_va_vcc", 1, 1),
        ("depctr_vm_vsrc", 4, 2),
    ];
    let (fields, unused_bits) = if has_hold_count { (&FIELDS[..], 0x60) } else { (&FIELDS[1..], 0xE0) };
    if value & unused_bits != 0 {
        return format!("{value:#x}");
    }
    let count = |&(name, high, low)| (name, field(value, high, low), field(u32::MAX, high, low));
    counts_text(&fields.iter().map(count).collect::<Vec<_>>())
}

fn indexed_operands(value: u32) -> String {
    if value > 15 {
        return format!("{value:#x}");
    }
    let names = (0..).zip(["SRC0", "SRC1", "SRC2", "DST"]).filter(|(bit, _)| value >> bit & 1 == 1);
    format!("gpr_idx({})", names.map(|(_, name)| name).collect::<Vec<_>>().join(","))
}

fn swizzle(value: u32, family: Family) -> String {
    let pattern = match value {
        0 => return String::new(),
        1..0x8000 => masked_swizzle(field(value, 4, 0), field(value, 9, 5), field(value, 14, 10)),
        0x8000..0x8100 => format!("QUAD_PERM,{}", lanes(value, 4, 2)),
        0xE000.. if family >= Family::Gfx9 => format!("FFT,{}", field(value, 4, 0)),
        0xC000.. if family >= Family::Gfx9 => format!("ROTATE,{},{}", field(value, 10, 10), field(value, 9, 5)),
        _ => return format!("offset:{value}"),
    };
    format!("offset:swizzle({pattern})")
}

/// Each lane reads the one whose number is its own after these three masks.
fn masked_swizzle(and: u32, or: u32, xor: u32) -> String {
    let only_flips = and == 31 && or == 0 && xor != 0;
    let group = 32 - and;
    if only_flips && xor.is_power_of_two() {
        format!("SWAP,{xor}")
    } else if only_flips && (xor + 1).is_power_of_two() {
        format!("REVERSE,{}", xor + 1)
    } else if group > 1 && group.is_power_of_two() && or < group && xor == 0 {
        format!("BROADCAST,{group},{or}")
    } else {
        let from = |lane: u32, bit: u32| field((lane & and | or) ^ xor, bit, bit);
        let effect = |bit| match (from(0, bit), from(31, bit)) {
            (0, 0) => '0',
            (1, 1) => '1',
            (0, _) => 'p',
            _ => 'i',
        };
        format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(effect).collect::<String>())
    }
}
