//! From the walks to listings: the executed instructions of a stage of an event, or of a shader.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rgp_format::Stage;

use super::census::Census;
use super::plan::{Plan, Sample};
use super::reader::Source;
use super::routine::Spot;
use super::slots::{Sink, WaveId};
use super::tally::{Line, Scratch, Tally};
use super::waits::Outstanding;
use super::walk::{Outcome, Path};
use crate::parallel::lock;
use crate::{Error, ErrorKind, units};

/// The rows that a table of instructions may have.
pub(super) const MOST_ROWS: usize = 50_000_000;

/// Whose instructions a listing holds. Listings are in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub(super) event: Option<u32>,
    /// Only so that listings by shader are in the shaders' order.
    merged_shader: Option<u32>,
    pub(super) stage: Stage,
    pub(super) shader: u32,
}

pub(super) struct Listing {
    pub(super) key: Key,
    pub(super) wave_size: u8,
    /// The waves that have instructions in it.
    pub(super) waves: u64,
    /// The shader's own come first.
    pub(super) lines: Vec<Line>,
    /// Each wait with each instruction that it waited for, by spot.
    pub(super) waited: Vec<(Spot, Spot)>,
}

pub(super) struct Timing {
    pub(super) listings: Vec<Listing>,
    /// What became of the waves of each stage of each event.
    pub(super) samples: Vec<(Sample, Census)>,
}

/// A listing to be made.
struct Order {
    key: Key,
    wave_size: u8,
    /// The starts that it waits for.
    starts: u64,
}

/// A listing in the making.
#[derive(Default)]
struct Draft {
    tally: Tally,
    ended: u64,
    waves: u64,
}

/// What the tasks share.
struct Job<'a> {
    source: Source<'a>,
    plan: &'a Plan,
    orders: Vec<Order>,
    /// For each sample whose code is known.
    order_of: Vec<Option<usize>>,
    rows: AtomicUsize,
    censuses: Mutex<Vec<Census>>,
    /// The drafts that several tasks add to.
    shared: Mutex<BTreeMap<usize, Draft>>,
}

/// One task. It finishes a listing as soon as it has seen all its waves, so that few are open at once.
struct Task<'a> {
    job: &'a Job<'a>,
    drafts: BTreeMap<usize, Draft>,
    censuses: Vec<(u32, Census)>,
    listings: Vec<Listing>,
    scratch: Scratch,
}

impl Timing {
    pub(super) fn new(source: Source, plan: &Plan, by_shader: bool) -> Result<Self, Error> {
        let (orders, order_of) = orders(&plan.samples, by_shader);
        let censuses = Mutex::new(vec![Census::default(); plan.samples.len()]);
        let job = Job { source, plan, orders, order_of, rows: 0.into(), censuses, shared: Mutex::default() };
        let new_task = || Task {
            job: &job,
            drafts: BTreeMap::new(),
            censuses: Vec::new(),
            listings: Vec::new(),
            scratch: Scratch::new(source.kernel),
        };
        let mut listings: Vec<_> = source.read(plan, new_task, Task::finish)?.into_iter().flatten().collect();
        listings.extend(std::mem::take(&mut *lock(&job.shared)).into_iter().filter_map(|left| job.listing(left)));
        if job.rows.load(Relaxed) > MOST_ROWS {
            let most = units::count(MOST_ROWS as u64);
            let message =
                format!("the events ran more than {most} distinct instructions; filter them, or go by shader");
            return Err(source.capture.error(ErrorKind::Limit, message));
        }
        listings.sort_unstable_by_key(|listing| listing.key);
        let mut samples: Vec<_> = plan.samples.iter().cloned().zip(lock(&job.censuses).drain(..)).collect();
        samples.sort_unstable_by_key(|(sample, _)| (sample.event, sample.stage));
        Ok(Self { listings, samples })
    }
}

fn orders(samples: &[Sample], by_shader: bool) -> (Vec<Order>, Vec<Option<usize>>) {
    let (mut orders, mut numbers) = (Vec::new(), HashMap::new());
    let order_of = |sample: &Sample| {
        let (shader, stage) = (sample.entry?.shader as u32, sample.stage);
        let key = Key {
            event: (!by_shader).then_some(sample.event),
            merged_shader: by_shader.then_some(shader),
            stage,
            shader,
        };
        let number = *numbers.entry(key).or_insert_with(|| {
            orders.push(Order { key, wave_size: sample.wave_size, starts: 0 });
            orders.len() - 1
        });
        orders[number].starts += sample.starts;
        Some(number)
    };
    let order_of = samples.iter().map(order_of).collect();
    (orders, order_of)
}

impl Job<'_> {
    /// `None` if it is empty, or past the limit.
    fn listing(&self, (order, draft): (usize, Draft)) -> Option<Listing> {
        let (Order { key, wave_size, .. }, (mut lines, waited)) = (&self.orders[order], draft.tally.finish());
        if lines.first().is_some_and(|line| line.spot.function != key.shader) {
            lines.sort_by_key(|line| line.spot.function != key.shader);
        }
        let is_kept = self.rows.fetch_add(lines.len(), Relaxed) <= MOST_ROWS && !lines.is_empty();
        is_kept.then_some(Listing { key: *key, wave_size: *wave_size, waves: draft.waves, lines, waited })
    }
}

impl Sink for Task<'_> {
    fn path(&mut self, wave: WaveId, path: &Path, outstanding: Option<&mut Outstanding>) {
        if let Some(order) = self.job.order_of[wave.sample as usize] {
            let tally = &mut self.drafts.entry(order).or_default().tally;
            tally.add(path, outstanding, self.job.source.routines, &mut self.scratch);
        }
    }

    fn end(&mut self, wave: WaveId, outcome: Outcome) {
        let census = Census::of(outcome, self.job.plan.starts[wave.recording][wave.start].is_restore);
        match self.censuses.last_mut() {
            Some((sample, sum)) if *sample == wave.sample => *sum += census,
            _ => self.censuses.push((wave.sample, census)),
        }
        let Some(order) = self.job.order_of[wave.sample as usize] else { return };
        let draft = self.drafts.entry(order).or_default();
        (draft.ended, draft.waves) = (draft.ended + 1, draft.waves + census.timed);
        if draft.ended == self.job.orders[order].starts {
            self.listings.extend(self.drafts.remove_entry(&order).and_then(|done| self.job.listing(done)));
        }
    }
}

impl Task<'_> {
    fn finish(mut self) -> Vec<Listing> {
        let mut censuses = lock(&self.job.censuses);
        self.censuses.into_iter().for_each(|(sample, census)| censuses[sample as usize] += census);
        drop(censuses);
        let mut shared = lock(&self.job.shared);
        for (order, mut draft) in self.drafts {
            if let Some(other) = shared.remove(&order) {
                (draft.ended, draft.waves) = (draft.ended + other.ended, draft.waves + other.waves);
                draft.tally.merge(other.tally);
            }
            match draft.ended == self.job.orders[order].starts {
                true => self.listings.extend(self.job.listing((order, draft))),
                false => _ = shared.insert(order, draft),
            }
        }
        self.listings
    }
}
