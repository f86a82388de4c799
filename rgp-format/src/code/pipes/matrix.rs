//! The shape, type and cost of a matrix instruction, as its name gives them.

use crate::Gfx;
use crate::code::Target;

/// The least cost of any matrix instruction.
const MIN_CYCLES: u32 = 8;

/// The type of the inputs, as far as it decides the rate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum InputType {
    F64,
    F32,
    Xf32,
    Bits16,
    Bits8,
    Bits6Or4,
}

/// A product of an `m` by `k` matrix with a `k` by `n` one, for each of `blocks`.
#[derive(Clone, Copy, Debug)]
pub(super) struct MatrixForm {
    m: u32,
    n: u32,
    k: u32,
    blocks: u32,
    inputs: InputType,
    is_sparse: bool,
}

impl MatrixForm {
    /// From a name such as `v_mfma_f32_16x16x4_4b_f16`, or gfx90a's `v_mfma_f32_16x16x4f16`.
    pub(super) fn parse(name: &str, code: &[u8]) -> Option<Self> {
        let mut words = name.split('_').skip_while(|word| !word.starts_with(|c: char| c.is_ascii_digit()));
        let (m, rest) = words.next()?.split_once('x')?;
        let (n, rest) = rest.split_once('x')?;
        let (k, joined_type) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        let (m, n, k): (u32, u32, u32) = (m.parse().ok()?, n.parse().ok()?, k.parse().ok()?);

        let (blocks, type_name) = if joined_type.is_empty() {
            let word = words.next()?;
            match word.strip_suffix('b').and_then(|count| count.parse().ok()) {
                Some(blocks) => (blocks, words.next()?),
                None => (1, word),
            }
        } else {
            // The older names leave the blocks out. There are as many as fill the 64 lanes with inputs.
            let inputs_per_lane = match joined_type {
                "f32" | "f64" => 1,
                "bf16" if !name.ends_with("_1k") => 2,
                _ => 4,
            };
            ((64 * inputs_per_lane / (m * k).max(1)).max(1), joined_type)
        };
        let inputs = match type_name {
            "f64" => InputType::F64,
            "f32" => InputType::F32,
            "xf32" => InputType::Xf32,
            "f16" | "bf16" => InputType::Bits16,
            "f8f6f4" if has_narrow_formats(code) => InputType::Bits6Or4,
            "f8f6f4" | "i8" | "iu8" | "fp8" | "bf8" => InputType::Bits8,
            "iu4" => InputType::Bits6Or4,
            _ => return None,
        };
        let is_sparse = name.starts_with("v_smfmac") || name.starts_with("v_swmmac");
        Some(Self { m, n, k, blocks, inputs, is_sparse })
    }

    pub(super) fn operations(self) -> u32 {
        2 * self.m * self.n * self.k * self.blocks
    }

    /// `None` if we lack the chip's rate for these inputs.
    pub(super) fn cycles(self, gfx: Gfx, target: Option<Target>) -> Option<u32> {
        let rate = operations_per_clock(gfx, target)?[self.inputs as usize]? * if self.is_sparse { 2 } else { 1 };
        let mut floor = MIN_CYCLES;
        if !gfx.properties().is_rdna {
            floor = floor.max(self.m);
            if self.blocks > 1 && (self.m > 4 || self.inputs == InputType::F64) {
                floor *= 2;
            }
        }
        Some((self.operations() / rate).max(floor))
    }
}

/// The dense rates of one SIMD, in the order of [`InputType`].
fn operations_per_clock(gfx: Gfx, target: Option<Target>) -> Option<[Option<u32>; 6]> {
    match gfx {
        Gfx::Gfx9 => match target?.name() {
            "gfx940" | "gfx941" | "gfx942" => Some([Some(64), Some(64), Some(256), Some(512), Some(1024), None]),
            "gfx950" => Some([Some(32), Some(64), None, Some(1024), Some(2048), Some(4096)]),
            _ => None,
        },
        Gfx::Gfx11 | Gfx::Gfx11_5 => Some([None, None, None, Some(256), Some(256), Some(512)]),
        Gfx::Gfx12 => Some([None, None, None, Some(512), Some(1024), Some(2048)]),
        Gfx::Gfx8 | Gfx::Gfx10_1 | Gfx::Gfx10_3 => None,
    }
}

/// Whether both inputs of an `f8f6f4` instruction have 6 or 4 bits: their formats, in CBSZ and BLGP, are 2 or more.
/// The scaled form has two dwords before those of the product.
fn has_narrow_formats(code: &[u8]) -> bool {
    let [.., first, second] = code.as_chunks::<4>().0 else { return false };
    let cbsz = u32::from_le_bytes(*first) >> 8 & 7;
    let blgp = u32::from_le_bytes(*second) >> 29;
    cbsz >= 2 && blgp >= 2
}

#[cfg(test)]
mod tests {
    use super::*;

    fn figures(target: &str, name: &str, code: &[u32]) -> (u32, Option<u32>) {
        let target = Target::named(target).unwrap();
        let code: Vec<_> = code.iter().flat_map(|word| word.to_le_bytes()).collect();
        let form = MatrixForm::parse(name, &code).unwrap();
        (form.operations(), form.cycles(target.gfx(), Some(target)))
    }

    #[test]
    fn costs_follow_the_shape_the_type_and_the_chip() {
        assert_eq!(figures("gfx942", "v_mfma_f32_32x32x8_f16", &[]), (16_384, Some(32)));
        assert_eq!(figures("gfx942", "v_mfma_f32_4x4x4_16b_f16", &[]), (2048, Some(8)));
        assert_eq!(figures("gfx942", "v_mfma_f64_4x4x4_4b_f64", &[]), (512, Some(16)));
        assert_eq!(figures("gfx942", "v_smfmac_f32_16x16x32_f16", &[]), (16_384, Some(16)));
        assert_eq!(figures("gfx950", "v_mfma_f32_32x32x4_2b_f16", &[]), (16_384, Some(64)));
        assert_eq!(figures("gfx1100", "v_wmma_f32_16x16x16_f16", &[]), (8192, Some(32)));
        assert_eq!(figures("gfx1201", "v_wmma_i32_16x16x32_iu4", &[]), (16_384, Some(8)));
        assert_eq!(figures("gfx90a", "v_mfma_f32_32x32x4f16", &[]), (16_384, None));
    }

    #[test]
    fn mixed_formats_go_by_the_wider_input() {
        let name = "v_mfma_scale_f32_16x16x128_f8f6f4";
        assert_eq!(figures("gfx950", name, &[0, 0, 4 << 8, 4 << 29]), (65_536, Some(16)));
        assert_eq!(figures("gfx950", name, &[0, 0, 4 << 8, 1 << 29]), (65_536, Some(32)));
    }
}
