//! The waves in flight during one window, found without sorting its edges. That is all that one event's edges need.
//!
//! Each tick gets its net change. The window is folded into lanes, so that their running sums are vector work.

use super::keys::EdgeKey;
use crate::time::Ticks;

const LANES: usize = 32;
const MAX_ROWS: usize = 512;
/// Where there are more ticks than this to an edge, sorting should be quicker. It is an estimate from cycle counts.
const MAX_TICKS_PER_KEY: usize = 48;

pub(super) struct Levels {
    /// By time within a lane's stretch, then by lane. All zero between windows.
    changes: Box<[[i16; LANES]; MAX_ROWS]>,
    switches: Vec<Ticks>,
}

/// How the number of waves in flight went through a window. Times count from its start.
pub(super) struct LevelSummary<'a> {
    pub(super) peak: i64,
    pub(super) at_end: i64,
    /// The times of the ends, less those of the starts.
    pub(super) wave_time: Ticks,
    /// When it rose from zero or fell to zero.
    pub(super) switches: &'a [Ticks],
}

impl Default for Levels {
    fn default() -> Self {
        Self { changes: Box::new([[0; _]; _]), switches: Vec::new() }
    }
}

impl Levels {
    /// `keys` come in any order, and their times are below `length`. `None` if they had better be sorted.
    #[inline(never)]
    pub(super) fn follow(&mut self, keys: &[EdgeKey], length: usize, at_start: i64) -> Option<LevelSummary<'_>> {
        if keys.len() > i16::MAX as usize || length > (LANES * MAX_ROWS).min(MAX_TICKS_PER_KEY * keys.len()) {
            return None;
        }
        let rows = length.div_ceil(LANES).next_power_of_two();
        let wave_time = self.scatter(keys, rows.ilog2());
        let changes = &mut self.changes[..rows];

        let mut sums = [0i16; LANES];
        let mut lowest = [0; LANES];
        let mut highest = [0; LANES];
        for row in &*changes {
            for lane in 0..LANES {
                sums[lane] += row[lane];
                lowest[lane] = lowest[lane].min(sums[lane]);
                highest[lane] = highest[lane].max(sums[lane]);
            }
        }

        self.switches.clear();
        let mut level = at_start;
        let mut peak = at_start;
        for lane in 0..LANES {
            let low = level + i64::from(lowest[lane]);
            let high = level + i64::from(highest[lane]);
            if low <= 0 && high > 0 {
                let mut level = level;
                for (time, row) in (lane * rows..).zip(&*changes) {
                    let was_idle = level <= 0;
                    level += i64::from(row[lane]);
                    if was_idle != (level <= 0) {
                        self.switches.push(Ticks(time as i64));
                    }
                }
            }
            level += i64::from(sums[lane]);
            peak = peak.max(high);
        }
        changes.fill([0; LANES]);
        Some(LevelSummary { peak, at_end: level, wave_time, switches: &self.switches })
    }

    /// Adds the keys to the changes, and gives the times of the ends less those of the starts.
    fn scatter(&mut self, keys: &[EdgeKey], row_bits: u32) -> Ticks {
        let changes = self.changes.as_flattened_mut();
        let mut wave_time = Ticks::ZERO;
        let mut add = |key: EdgeKey| {
            let time = key.time().0 as usize;
            let step = 2 * i16::from(key.rises()) - 1;
            let lane = time >> row_bits;
            let row = time & ((1 << row_bits) - 1);
            changes[(row * LANES + lane) % (LANES * MAX_ROWS)] += step;
            wave_time -= Ticks(key.time().0 * i64::from(step));
        };
        // Many processors hold a load back until the addresses of all earlier stores are known, so four keys come at once.
        let (fours, rest) = keys.as_chunks::<4>();
        for &four in fours {
            for key in four {
                add(key);
            }
        }
        for &key in rest {
            add(key);
        }
        wave_time
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_is_that_of_the_sorted_edges() {
        let mut levels = Levels::default();
        let mut random = fastrand::Rng::with_seed(1);
        for (waves, length, longest) in [(1, 2, 1), (30, 33, 0), (99, 4096, 60), (999, 4097, 9), (9999, 16_384, 9000)] {
            let mut keys = Vec::new();
            for _ in 0..waves {
                let start = random.i64(0..length - longest);
                let end = start + random.i64(0..=longest);
                keys.extend([EdgeKey::new(Ticks(start), true, 0u32), EdgeKey::new(Ticks(end), false, 0u32)]);
            }
            let summary = levels.follow(&keys, length as usize, 0).unwrap();

            keys.sort_unstable();
            let [mut level, mut peak, mut wave_time] = [0; 3];
            let mut switches = Vec::new();
            let mut now = Ticks::ZERO;
            for same in keys.chunk_by(|a, b| a.time() == b.time()) {
                let time = same[0].time();
                let was_idle = level == 0;
                wave_time += level * (time - now).0;
                level += same.iter().map(|key| if key.rises() { 1 } else { -1 }).sum::<i64>();
                if was_idle != (level == 0) {
                    switches.push(time);
                }
                peak = peak.max(level);
                now = time;
            }
            assert_eq!(
                (summary.peak, summary.at_end, summary.wave_time.0),
                (peak, 0, wave_time),
                "{waves} in {length} ns"
            );
            assert_eq!(summary.switches, switches);
        }
    }
}
