//! The floating-point operations of a vector instruction.

use super::{contains_any, starts_with_any};

const TRANSCENDENTALS: &[&str] = &["exp_", "log_", "rcp_", "rsq_", "sqrt_", "sin_", "cos_"];

pub(super) fn is_transcendental(name: &str) -> bool {
    name.strip_prefix("v_").is_some_and(|operation| starts_with_any(operation, TRANSCENDENTALS))
}

/// For one half of a dual-issue pair, or a whole other instruction. Conversions, comparisons and minima count as none.
pub(super) fn per_lane(name: &str) -> u32 {
    if !contains_any(name, &["_f16", "_bf16", "_f32", "_f64", "_mix"]) {
        return 0;
    }
    let operation = name.strip_prefix("v_dual_").or(name.strip_prefix("v_")).unwrap_or_default();
    if operation.starts_with("dot2") {
        return 4;
    }
    match operation.strip_prefix("pk_") {
        Some(packed) => 2 * per_value(packed),
        None => per_value(operation),
    }
}

fn per_value(operation: &str) -> u32 {
    if starts_with_any(operation, &["fma", "mad", "mac"]) {
        2
    } else if starts_with_any(operation, &["add_", "sub_", "subrev_", "mul_"])
        || starts_with_any(operation, TRANSCENDENTALS)
    {
        1
    } else {
        0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_floating_point_arithmetic_counts() {
        let expected = [
            ("v_add_f32", 1),
            ("v_add_u32", 0),
            ("v_fmac_f32", 2),
            ("v_fma_mix_f32", 2),
            ("v_pk_fma_f16", 4),
            ("v_dual_mul_f32", 1),
            ("v_dual_dot2acc_f32_f16", 4),
            ("v_rcp_f64", 1),
            ("v_cvt_f32_u32", 0),
            ("v_div_fmas_f32", 0),
        ];
        assert_eq!(expected.map(|(name, _)| (name, per_lane(name))), expected);
    }
}
