//! Orders the edges of one window by counting sort, which has no branch to mispredict.

use crate::ids::EventNumber;
use crate::time::Ticks;

/// What a key carries for an edge's cohort.
pub(super) trait CohortTag: Copy {
    fn to_bits(self) -> u32;
    fn from_bits(bits: u32) -> Self;
}

impl CohortTag for u32 {
    #[inline(always)]
    fn to_bits(self) -> u32 {
        self
    }

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        bits
    }
}

impl CohortTag for Option<EventNumber> {
    #[inline(always)]
    fn to_bits(self) -> u32 {
        EventNumber::pack(self)
    }

    #[inline(always)]
    fn from_bits(bits: u32) -> Self {
        EventNumber::unpack(bits)
    }
}

/// An edge as its time within the window, whether a wave starts, and its tag. Ends come before starts of the same time.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct EdgeKey(u64);

const DIGIT_BITS: u32 = 13;

/// Counts are 16 bits wide, so that four can be summed at once.
const MAX_KEYS: usize = u16::MAX as usize;

impl EdgeKey {
    /// Times must be below this.
    pub(super) const MAX_TIME: Ticks = Ticks(1 << 19);

    #[inline(always)]
    pub(super) fn new(time: Ticks, rises: bool, tag: impl CohortTag) -> Self {
        Self((2 * time.0 as u64 + u64::from(rises)) << 32 | u64::from(tag.to_bits()))
    }

    #[inline(always)]
    pub(super) fn time(self) -> Ticks {
        Ticks((self.0 >> 33) as i64)
    }

    #[inline(always)]
    pub(super) fn rises(self) -> bool {
        self.rank() & 1 == 1
    }

    #[inline(always)]
    pub(super) fn tag<T: CohortTag>(self) -> T {
        T::from_bits(self.0 as u32)
    }

    #[inline(always)]
    fn rank(self) -> usize {
        (self.0 >> 32) as usize
    }
}

pub(super) struct EdgeKeys {
    /// Only the first `len` are valid.
    keys: Vec<EdgeKey>,
    len: usize,
    greatest: usize,
    spare: Vec<EdgeKey>,
    /// Each key's place among those with its digit.
    places: Vec<u16>,
    counts: Box<[u16; 1 << DIGIT_BITS]>,
}

impl Default for EdgeKeys {
    fn default() -> Self {
        Self { keys: Vec::new(), len: 0, greatest: 0, spare: Vec::new(), places: Vec::new(), counts: Box::new([0; _]) }
    }
}

impl EdgeKeys {
    /// Room for at least one more key.
    #[inline(always)]
    pub(super) fn room(&mut self) -> &mut [EdgeKey] {
        if self.len == self.keys.len() {
            self.keys.resize(2 * self.len + 256, EdgeKey::default());
        }
        &mut self.keys[self.len..]
    }

    /// Adds keys that were written to the room in order of time.
    #[inline(always)]
    pub(super) fn keep(&mut self, count: usize) {
        self.len += count;
        self.greatest = self.greatest.max(self.keys[self.len - 1].rank() | 1);
    }

    pub(super) fn clear(&mut self) {
        self.len = 0;
        self.greatest = 0;
    }

    pub(super) fn unsorted(&self) -> &[EdgeKey] {
        &self.keys[..self.len]
    }

    /// All times are below this.
    pub(super) fn length(&self) -> usize {
        self.greatest / 2 + 1
    }

    /// Their tag, if they all have the same.
    pub(super) fn only_tag<T: CohortTag>(&self) -> Option<T> {
        let tag: u32 = self.unsorted().first()?.tag();
        // Within a chunk there is no branch, so that it is vector work.
        let agree =
            |keys: &[EdgeKey]| keys.iter().fold(0, |differences, key| differences | key.tag::<u32>() ^ tag) == 0;
        self.unsorted().chunks(256).all(agree).then(|| T::from_bits(tag))
    }

    /// The tags of one time come in any order.
    pub(super) fn sorted(&mut self) -> &[EdgeKey] {
        let len = self.len;
        let ranks = self.greatest + 1;
        self.spare.resize(self.keys.len(), EdgeKey::default());
        let keys = &mut self.keys[..len];
        let spare = &mut self.spare[..len];
        if !(32..=MAX_KEYS).contains(&len) {
            keys.sort_unstable();
            return keys;
        }
        // A counter costs about a twelfth of what a key does, so one pass wins unless the keys are sparse.
        if ranks <= (12 * len).min(1 << DIGIT_BITS) {
            distribute(keys, spare, &mut self.counts, &mut self.places, ranks, |key| key.rank());
            return spare;
        }
        let low_bits = ranks.ilog2().div_ceil(2);
        distribute(keys, spare, &mut self.counts, &mut self.places, 1 << low_bits, |key| {
            key.rank() & ((1 << low_bits) - 1)
        });
        distribute(spare, keys, &mut self.counts, &mut self.places, (ranks >> low_bits) + 1, |key| {
            key.rank() >> low_bits
        });
        keys
    }
}

/// Copies `from` to `to` in stable order of `digit`, which is below `digits`.
#[inline(never)]
fn distribute(
    from: &[EdgeKey],
    to: &mut [EdgeKey],
    counts: &mut [u16; 1 << DIGIT_BITS],
    places: &mut Vec<u16>,
    digits: usize,
    digit: impl Fn(EdgeKey) -> usize,
) {
    let digit = |key| digit(key) % (1 << DIGIT_BITS);

    let used = digits.next_multiple_of(4);
    counts[..used].fill(0);
    places.resize(places.len().max(from.len()), 0);
    for (&key, place) in from.iter().zip(&mut *places) {
        *place = counts[digit(key)];
        counts[digit(key)] = *place + 1;
    }

    // Multiplying four counts by this sums each with those before it.
    const ONES: u64 = 0x0001_0001_0001_0001;
    let mut before = 0u64;
    for four in counts[..used].as_chunks_mut::<4>().0 {
        let packed = four.iter().rfold(0, |packed, &count| packed << 16 | u64::from(count));
        let sums = packed.wrapping_mul(ONES);
        let offsets = sums - packed + before * ONES;
        *four = [offsets as u16, (offsets >> 16) as u16, (offsets >> 32) as u16, (offsets >> 48) as u16];
        before += sums >> 48;
    }

    for (&key, &place) in from.iter().zip(&*places) {
        to[usize::from(counts[digit(key)] + place)] = key;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_come_out_in_order_however_dense_they_are() {
        let mut keys = EdgeKeys::default();
        let mut random = fastrand::Rng::with_seed(1);
        for (count, span) in
            [(1, 1), (31, 9), (999, 1), (999, 4096), (999, 4097), (40, EdgeKey::MAX_TIME.0), (70_000, 50)]
        {
            let mut all: Vec<_> =
                (0..count).map(|_| EdgeKey::new(Ticks(random.i64(0..span)), random.bool(), 7u32)).collect();
            keys.clear();
            for &key in &all {
                keys.room()[0] = key;
                keys.keep(1);
            }
            all.sort_unstable();
            assert!(keys.sorted() == all, "{count} in {span} ns");
        }
    }
}
