//! Orders the edges of one window by counting sort, which has no branch to mispredict.

/// An edge as its time within the window, whether a wave starts, and its event. Ends come before starts of the same time.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(u64);

const DIGIT_BITS: u32 = 13;

/// Counts are 16 bits wide, so that four can be summed at once.
const MAX_KEYS: usize = u16::MAX as usize;

impl Key {
    /// Times must be below this.
    pub(super) const MAX_NS: i64 = 1 << 19;

    #[inline(always)]
    pub(super) fn new(time: u64, rises: bool, event: u32) -> Self {
        Self((2 * time + u64::from(rises)) << 32 | u64::from(event))
    }

    #[inline(always)]
    pub(super) fn time(self) -> i64 {
        (self.0 >> 33) as i64
    }

    #[inline(always)]
    pub(super) fn rises(self) -> bool {
        self.rank() & 1 == 1
    }

    #[inline(always)]
    pub(super) fn event(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    fn rank(self) -> usize {
        (self.0 >> 32) as usize
    }
}

pub(super) struct Keys {
    /// Only the first `len` are valid.
    keys: Vec<Key>,
    len: usize,
    greatest: usize,
    spare: Vec<Key>,
    /// Each key's place among those with its digit.
    places: Vec<u16>,
    counts: Box<[u16; 1 << DIGIT_BITS]>,
}

impl Default for Keys {
    fn default() -> Self {
        Self { keys: Vec::new(), len: 0, greatest: 0, spare: Vec::new(), places: Vec::new(), counts: Box::new([0; _]) }
    }
}

impl Keys {
    /// Room for at least one more key.
    #[inline(always)]
    pub(super) fn room(&mut self) -> &mut [Key] {
        if self.len == self.keys.len() {
            self.keys.resize(2 * self.len + 256, Key::default());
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
        (self.len, self.greatest) = (0, 0);
    }

    pub(super) fn unsorted(&self) -> &[Key] {
        &self.keys[..self.len]
    }

    /// All times are below this.
    pub(super) fn length(&self) -> usize {
        self.greatest / 2 + 1
    }

    /// Their event, if they all have the same.
    pub(super) fn only_event(&self) -> Option<u32> {
        let event = self.unsorted().first()?.event();
        let agree = |keys: &[Key]| keys.iter().fold(0, |differences, key| differences | key.event() ^ event) == 0;
        self.unsorted().chunks(256).all(agree).then_some(event)
    }

    /// The events of one time come in any order.
    pub(super) fn sorted(&mut self) -> &[Key] {
        let (len, ranks) = (self.len, self.greatest + 1);
        self.spare.resize(self.keys.len(), Key::default());
        let (keys, spare) = (&mut self.keys[..len], &mut self.spare[..len]);
        if !(32..=MAX_KEYS).contains(&len) {
            keys.sort_unstable();
            return keys;
        }
        // A counter costs about a twelfth of what a key does, so one pass wins unless the keys lie thin.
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
    from: &[Key],
    to: &mut [Key],
    counts: &mut [u16; 1 << DIGIT_BITS],
    places: &mut Vec<u16>,
    digits: usize,
    digit: impl Fn(Key) -> usize,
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
    fn keys_come_out_in_order_however_thick_they_lie() {
        let (mut keys, mut random) = (Keys::default(), fastrand::Rng::with_seed(1));
        for (count, span) in [(1, 1), (31, 9), (999, 1), (999, 4096), (999, 4097), (40, Key::MAX_NS), (70_000, 50)] {
            let mut all: Vec<_> = (0..count).map(|_| Key::new(random.u64(..span as u64), random.bool(), 7)).collect();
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
