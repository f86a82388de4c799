//! The waves in flight during one window, found without sorting its edges. That is all that one event's edges need.
//!
//! Each nanosecond gets its net change. The window is folded into lanes, so that their running sums are vector work.

use super::keys::Key;

const LANES: usize = 32;
const MAX_ROWS: usize = 512;
/// Where there are more nanoseconds than this to an edge, sorting should be quicker. It is an estimate from cycle counts.
const MAX_NS_PER_KEY: usize = 48;

pub(super) struct Levels {
    /// By time within a lane's stretch, then by lane. All zero between windows.
    changes: Box<[[i16; LANES]; MAX_ROWS]>,
    switches: Vec<i64>,
}

/// How the number of waves in flight went through a window. Times count from its start.
pub(super) struct Course<'a> {
    pub(super) peak: i64,
    pub(super) at_end: i64,
    /// The times of the ends, less those of the starts.
    pub(super) wave_ns: i64,
    /// When it rose from zero or fell to zero.
    pub(super) switches: &'a [i64],
}

impl Default for Levels {
    fn default() -> Self {
        Self { changes: Box::new([[0; _]; _]), switches: Vec::new() }
    }
}

impl Levels {
    /// `keys` come in any order, and their times are below `length`. `None` if they had better be sorted.
    #[inline(never)]
    pub(super) fn follow(&mut self, keys: &[Key], length: usize, at_start: i64) -> Option<Course<'_>> {
        if keys.len() > i16::MAX as usize || length > (LANES * MAX_ROWS).min(MAX_NS_PER_KEY * keys.len()) {
            return None;
        }
        let rows = length.div_ceil(LANES).next_power_of_two();
        let wave_ns = self.scatter(keys, rows.ilog2());
        let changes = &mut self.changes[..rows];

        let (mut sums, mut least, mut most) = ([0i16; LANES], [0; LANES], [0; LANES]);
        for row in &*changes {
            for lane in 0..LANES {
                sums[lane] += row[lane];
                (least[lane], most[lane]) = (least[lane].min(sums[lane]), most[lane].max(sums[lane]));
            }
        }

        self.switches.clear();
        let (mut level, mut peak) = (at_start, at_start);
        for lane in 0..LANES {
            let (low, high) = (level + i64::from(least[lane]), level + i64::from(most[lane]));
            if low <= 0 && high > 0 {
                let mut level = level;
                for (time, row) in (lane * rows..).zip(&*changes) {
                    let was_idle = level <= 0;
                    level += i64::from(row[lane]);
                    if was_idle != (level <= 0) {
                        self.switches.push(time as i64);
                    }
                }
            }
            (level, peak) = (level + i64::from(sums[lane]), peak.max(high));
        }
        changes.fill([0; LANES]);
        Some(Course { peak, at_end: level, wave_ns, switches: &self.switches })
    }

    /// Adds the keys to the changes, and gives the times of the ends less those of the starts.
    fn scatter(&mut self, keys: &[Key], row_bits: u32) -> i64 {
        let (changes, mut wave_ns) = (self.changes.as_flattened_mut(), 0);
        let mut add = |key: Key| {
            let (time, step) = (key.time() as usize, 2 * i16::from(key.rises()) - 1);
            let (lane, row) = (time >> row_bits, time & ((1 << row_bits) - 1));
            changes[(row * LANES + lane) % (LANES * MAX_ROWS)] += step;
            wave_ns -= key.time() * i64::from(step);
        };
        // Many processors hold a load back until the addresses of all earlier stores are known, so four keys come at once.
        let (fours, rest) = keys.as_chunks::<4>();
        fours.iter().for_each(|&four| four.into_iter().for_each(&mut add));
        rest.iter().copied().for_each(add);
        wave_ns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_course_is_that_of_the_sorted_edges() {
        let (mut levels, mut random) = (Levels::default(), fastrand::Rng::with_seed(1));
        for (waves, length, longest) in [(1, 2, 1), (30, 33, 0), (99, 4096, 60), (999, 4097, 9), (9999, 16_384, 9000)] {
            let mut keys = Vec::new();
            for _ in 0..waves {
                let start = random.u64(..length - longest);
                keys.extend([Key::new(start, true, 0), Key::new(start + random.u64(..=longest), false, 0)]);
            }
            let course = levels.follow(&keys, length as usize, 0).unwrap();

            keys.sort_unstable();
            let (mut level, mut peak, mut wave_ns, mut switches, mut now) = (0, 0, 0, Vec::new(), 0);
            for same in keys.chunk_by(|a, b| a.time() == b.time()) {
                let (time, before) = (same[0].time(), level);
                level += same.iter().map(|key| if key.rises() { 1 } else { -1 }).sum::<i64>();
                switches.extend(((before == 0) != (level == 0)).then_some(time));
                (peak, wave_ns, now) = (peak.max(level), wave_ns + before * (time - now), time);
            }
            assert_eq!((course.peak, course.at_end, course.wave_ns), (peak, 0, wave_ns), "{waves} in {length} ns");
            assert_eq!(course.switches, switches);
        }
    }
}
