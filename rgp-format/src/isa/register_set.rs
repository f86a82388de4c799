//! Sets of registers.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegisterFile {
    /// `v0` to `v255`.
    Vector,
    /// `a0` to `a255`, the accumulation registers of MI100 and later.
    Accumulator,
    /// `s0` and up, numbered as instructions encode them: `vcc` is 106 and 107, and `exec` is 126 and 127.
    Scalar,
}

impl RegisterFile {
    const ALL: [Self; 3] = [Self::Vector, Self::Accumulator, Self::Scalar];

    pub(super) const fn letter(self) -> char {
        match self {
            Self::Vector => 'v',
            Self::Accumulator => 'a',
            Self::Scalar => 's',
        }
    }
}

const WORDS_PER_FILE: usize = 4;

/// A set of registers, with `|`, `&` and `-` for union, intersection and difference.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet([[u64; WORDS_PER_FILE]; 3]);

impl RegisterSet {
    /// Whether it has no register.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// How many registers of a file it has.
    pub fn count(&self, file: RegisterFile) -> u32 {
        self.0[file as usize].iter().map(|word| word.count_ones()).sum()
    }

    /// Whether it has this register.
    pub fn contains(&self, file: RegisterFile, number: u32) -> bool {
        let word = self.0[file as usize].get(number as usize / 64);
        word.is_some_and(|word| word >> (number % 64) & 1 == 1)
    }

    /// Its registers, by file and then by number.
    pub fn iter(&self) -> impl Iterator<Item = (RegisterFile, u32)> + use<> {
        let set = *self;
        let all = RegisterFile::ALL.into_iter().flat_map(|file| (0..256).map(move |number| (file, number)));
        all.filter(move |&(file, number)| set.contains(file, number))
    }

    /// Adds `count` registers from `first`, as far as they exist.
    pub(super) fn insert(&mut self, file: RegisterFile, first: u32, count: u32) {
        for number in first..first + count {
            if let Some(word) = self.0[file as usize].get_mut(number as usize / 64) {
                *word |= 1 << (number % 64);
            }
        }
    }

    fn combine(mut self, other: Self, operation: impl Fn(u64, u64) -> u64) -> Self {
        for (word, &other) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *word = operation(*word, other);
        }
        self
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(other, |left, right| left | right)
    }
}

impl BitOrAssign for RegisterSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(other, |left, right| left & right)
    }
}

impl Sub for RegisterSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, |left, right| left & !right)
    }
}

impl fmt::Debug for RegisterSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter().map(|(file, number)| format!("{}{number}", file.letter())).collect();
        write!(f, "{{{}}}", names.join(" "))
    }
}
