//! Random numbers that never change with a library's version or the machine.

/// SplitMix64.
#[derive(Clone, Debug)]
pub(crate) struct Rng(pub(crate) u64);

impl Rng {
    pub(super) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    pub(super) fn below(&mut self, limit: u32) -> u32 {
        (self.next() % u64::from(limit)) as u32
    }

    pub(super) fn one_in(&mut self, tries: u32) -> bool {
        self.below(tries) == 0
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// A bell-shaped factor around 1 with this standard deviation, and never more than three of them away.
    pub(crate) fn factor(&mut self, deviation: f64) -> f64 {
        let bits = self.next();
        let sum: f64 = [0, 16, 32].map(|at| f64::from((bits >> at) as u16) / 32768.0 - 1.0).iter().sum();
        1.0 + deviation * sum
    }
}
