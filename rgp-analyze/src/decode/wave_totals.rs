//! What all waves of a trace add up to, whatever their events. It needs no order among engines, so edges can be folded
//! into it while they are in the cache, and then forgotten.

use rgp_format::sqtt::scan::ScanKernel;

use super::clock_lines::{ClockReader, ClockSegment};
use super::edges::{Edge, Edges, count_before};
use crate::span::Span;
use crate::time::{Cycles, Ticks};

/// How to fold a capture's edges.
#[derive(Clone, Copy)]
pub(crate) struct Folding {
    /// The length of a period of the reference clock.
    pub(crate) ticks_per_period: f64,
    pub(crate) kernel: ScanKernel,
}

/// The totals of a trace's edges so far. Its plain twin is the sweep of whole waves.
#[derive(Clone, Default)]
pub(crate) struct WaveTotals {
    /// When any wave ran. The last is open while waves are in flight.
    busy: Vec<Span>,
    /// The times of the ends less those of the starts: the sum of the waves' lifetimes, once all have ended.
    pub(crate) wave_time: i128,
    in_flight: usize,
}

impl WaveTotals {
    /// Adds the edges before `end`, and gives their number. Each end among them must have its start.
    pub(crate) fn add(&mut self, edges: &Edges, end: Cycles, mut clock: ClockReader, kernel: ScanKernel) -> usize {
        let mut taken = 0;
        loop {
            let (base, run) = edges.run_at(taken);
            let run = &run[..run.partition_point(|edge| edge.cycles(base) < end)];
            if run.is_empty() {
                return taken;
            }
            taken += run.len();
            kernel.run(
                #[inline(always)]
                || self.add_run(run, base, &mut clock),
            );
        }
    }

    #[inline(always)]
    fn add_run(&mut self, mut run: &[Edge], base: Cycles, clock: &mut ClockReader) {
        while let Some(first) = run.first() {
            let segment = clock.segment(first.cycles(base));
            let (on_line, later) = run.split_at(count_before(run, base, segment.end));
            let ends = self.add_times(on_line, base, &segment);
            if ends < self.in_flight {
                self.in_flight = self.in_flight + on_line.len() - 2 * ends;
            } else {
                self.add_busy(on_line, base, &segment);
            }
            run = later;
        }
    }

    /// Gives the number of ends. The loop is vector work: it has no branch, and its product is of two 32-bit numbers.
    #[inline(always)]
    fn add_times(&mut self, edges: &[Edge], base: Cycles, segment: &ClockSegment) -> usize {
        let line = segment.split_from(edges[0].cycles(base));
        let first = edges[0].cycles(Cycles::ZERO).0 as u32;
        let mut cycles = 0;
        let mut carries = 0;
        let mut starts = 0;
        for edge in edges {
            let since = (edge.cycles(Cycles::ZERO).0 as u32).wrapping_sub(first);
            // Flipping all bits gives one less than the negative.
            let flip = -i64::from(edge.change().rises());
            cycles += i64::from(since) ^ flip;
            carries += line.carry(since) as i64 ^ flip;
            starts -= flip;
        }
        let ends = edges.len() as i64 - starts;
        self.wave_time += i128::from(line.start) * i128::from(ends - starts)
            + i128::from(line.whole_slope) * i128::from(cycles + starts)
            + i128::from(carries + starts);
        ends as usize
    }

    /// With *n* waves in flight, only the last of the next *n* edges can leave none. So those are merely counted.
    #[inline(always)]
    fn add_busy(&mut self, mut edges: &[Edge], base: Cycles, segment: &ClockSegment) {
        while !edges.is_empty() {
            let (counted, later) = edges.split_at(self.in_flight.clamp(1, edges.len()));
            let time = || segment.time(counted[counted.len() - 1].cycles(base));
            if self.in_flight == 0 {
                self.busy.push(Span::instant(time()));
            }
            let starts = counted.iter().filter(|edge| edge.change().rises()).count();
            self.in_flight = self.in_flight + 2 * starts - counted.len();
            if self.in_flight == 0
                && let Some(last) = self.busy.last_mut()
            {
                last.end = time();
            }
            edges = later;
        }
    }

    /// The busy spans, on a time line where the clock's time 0 is `origin`.
    pub(crate) fn busy_from(&self, origin: Ticks) -> impl Iterator<Item = Span> {
        let lasting = self.busy.iter().filter(|span| !span.is_instant());
        lasting.map(move |span| Span { start: origin + span.start, end: origin + span.end })
    }
}
