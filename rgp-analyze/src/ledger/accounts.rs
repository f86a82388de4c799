//! The ledger's arithmetic: sharing slot time among events, and rounding it so that nothing is lost.

use std::cmp::Reverse;

use crate::time::Ticks;

/// One slot for one tick. Amounts are whole numbers, so that sums do not depend on the order of equal times, and so fine
/// that sharing them loses nothing that shows. A time line of 2^60 ticks and 2^32 slots still fits.
pub(super) const SLOT_TICK: u128 = 1 << 32;

/// The events that meet one test now, and share alike what it is charged.
#[derive(Clone, Copy, Default)]
pub(super) struct Pool {
    members: u32,
    /// Those that the filters keep.
    kept_members: u32,
    /// Slots times ticks, charged since the members last changed.
    unshared: u128,
    /// What a member would have been charged, had it been one from the start. An event is charged this as it leaves,
    /// less this as it joins.
    per_member: u128,
    /// What the kept members were charged since [`take_kept`](Self::take_kept).
    kept: u128,
}

impl Pool {
    #[inline]
    pub(super) fn has_members(&self) -> bool {
        self.members > 0
    }

    /// Only while it has members.
    #[inline]
    pub(super) fn charge(&mut self, slot_ticks: u128) {
        self.unshared += slot_ticks;
    }

    /// The member's `account` wraps until it leaves.
    pub(super) fn join(&mut self, account: &mut u128, is_kept: bool) {
        self.share_out();
        self.members += 1;
        self.kept_members += u32::from(is_kept);
        *account = account.wrapping_sub(self.per_member);
    }

    pub(super) fn leave(&mut self, account: &mut u128, is_kept: bool) {
        self.share_out();
        self.members -= 1;
        self.kept_members -= u32::from(is_kept);
        *account = account.wrapping_add(self.per_member);
    }

    pub(super) fn take_kept(&mut self) -> u128 {
        self.share_out();
        std::mem::take(&mut self.kept)
    }

    fn share_out(&mut self) {
        if self.unshared == 0 {
            return;
        }
        let amount = std::mem::take(&mut self.unshared) * SLOT_TICK;
        let each = amount / u128::from(self.members);
        self.per_member += each;
        self.kept += if self.kept_members == self.members { amount } else { each * u128::from(self.kept_members) };
    }
}

/// Turns amounts into ticks of all `slots` that add up to `total`, which is their sum rounded either way. Each is rounded
/// down, and those that lose most by that get the ticks that are left.
pub(super) fn apportion(amounts: &[u128], slots: u32, total: Ticks) -> Vec<Ticks> {
    let tick = u128::from(slots) * SLOT_TICK;
    let mut times: Vec<Ticks> = amounts.iter().map(|amount| Ticks((amount / tick) as i64)).collect();
    let mut charged: Vec<usize> = (0..amounts.len()).filter(|&index| amounts[index] > 0).collect();
    charged.sort_by_cached_key(|&index| Reverse(amounts[index] % tick));
    let left = total - times.iter().copied().sum();
    for &index in charged.iter().cycle().take(left.0 as usize) {
        times[index] += Ticks::ONE;
    }
    times
}

/// Amounts in the proportions of `slot_ticks` that make up `total`, or all but a trace of it. They are `slot_ticks`
/// themselves unless the capture shows more waves than slots.
pub(super) fn scaled_to(total: u128, slot_ticks: &[u128]) -> Vec<u128> {
    let sum: u128 = slot_ticks.iter().sum();
    if sum == total / SLOT_TICK {
        return slot_ticks.iter().map(|part| part * SLOT_TICK).collect();
    }
    let scale = total as f64 / sum.max(1) as f64 * (1.0 - 8.0 * f64::EPSILON);
    slot_ticks.iter().map(|&part| (part as f64 * scale) as u128).collect()
}

/// An amount as the nearest number of ticks of all `slots`.
pub(super) fn rounded(amount: u128, slots: u32) -> Ticks {
    let tick = u128::from(slots) * SLOT_TICK;
    Ticks(((amount + tick / 2) / tick) as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_share_what_is_charged_while_they_belong() {
        let mut pool = Pool::default();
        let mut accounts = [0; 2];
        pool.join(&mut accounts[0], true);
        pool.charge(10);
        pool.join(&mut accounts[1], false);
        pool.charge(6);
        pool.leave(&mut accounts[0], true);
        pool.charge(1);
        pool.leave(&mut accounts[1], false);
        assert_eq!(accounts, [13 * SLOT_TICK, 4 * SLOT_TICK]);
        assert_eq!(pool.take_kept(), 13 * SLOT_TICK);
    }

    #[test]
    fn rounding_keeps_the_total_and_leaves_whole_amounts_alone() {
        let amounts = [20, 14, 0, 13, 3].map(|slot_ticks| slot_ticks * SLOT_TICK);
        assert_eq!(apportion(&amounts, 10, Ticks(5)), [2, 2, 0, 1, 0].map(Ticks));
    }
}
