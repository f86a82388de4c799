//! From the walks to listings: the executed instructions of a stage of an event, or of a shader.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rgp_format::Stage;

use super::coverage::Coverage;
use super::sums::{Line, Scratch, Tally};
use crate::code::function::InstructionId;
use crate::error::{Error, ErrorKind};
use crate::parallel::lock;
use crate::selection::Selection;
use crate::timing::plan::{Plan, TracedStage};
use crate::timing::second_pass::SecondPass;
use crate::timing::sink::{Sink, WaveId};
use crate::timing::waits::Outstanding;
use crate::timing::walk::{Outcome, Path};
use crate::units;

/// The rows that a table of instructions may have.
pub(crate) const MAX_ROWS: usize = 50_000_000;

/// Whose instructions a listing holds. Listings are in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Key {
    pub(crate) event: Option<u32>,
    /// Only so that listings by shader are in the shaders' order.
    merged_shader: Option<u32>,
    pub(crate) stage: Stage,
    pub(crate) shader: u32,
}

pub(crate) struct Listing {
    pub(crate) key: Key,
    pub(crate) wave_size: u8,
    /// The waves that have instructions in it.
    pub(crate) waves: u64,
    /// The shader's own come first.
    pub(crate) lines: Vec<Line>,
    /// Each wait with each instruction that it waited for, by spot.
    pub(crate) waited: Vec<(InstructionId, InstructionId)>,
}

pub(crate) struct Timing {
    pub(crate) listings: Vec<Listing>,
    /// What became of the waves of each stage of each event.
    pub(crate) samples: Vec<(TracedStage, Coverage)>,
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
    source: SecondPass<'a>,
    plan: &'a Plan,
    orders: Vec<Order>,
    /// For each sample whose code is known.
    order_of: Vec<Option<usize>>,
    rows: AtomicUsize,
    coverages: Mutex<Vec<Coverage>>,
    /// The drafts that several tasks add to.
    shared: Mutex<BTreeMap<usize, Draft>>,
}

/// One task. It finishes a listing as soon as it has seen all its waves, so that few are open at once.
struct Task<'a> {
    job: &'a Job<'a>,
    drafts: BTreeMap<usize, Draft>,
    coverages: Vec<(u32, Coverage)>,
    listings: Vec<Listing>,
    scratch: Scratch,
}

impl Timing {
    pub(crate) fn new(source: SecondPass, plan: &Plan, by_shader: bool) -> Result<Self, Error> {
        let (orders, order_of) = orders(&plan.samples, by_shader);
        let coverages = Mutex::new(vec![Coverage::default(); plan.samples.len()]);
        let job = Job { source, plan, orders, order_of, rows: 0.into(), coverages, shared: Mutex::default() };
        let new_task = || Task {
            job: &job,
            drafts: BTreeMap::new(),
            coverages: Vec::new(),
            listings: Vec::new(),
            scratch: Scratch::new(source.kernel),
        };
        let mut listings: Vec<_> = source.read(plan, new_task, Task::finish)?.into_iter().flatten().collect();
        listings.extend(std::mem::take(&mut *lock(&job.shared)).into_iter().filter_map(|left| job.listing(left)));
        if job.rows.load(Relaxed) > MAX_ROWS {
            let most = units::count(MAX_ROWS as u64);
            let message =
                format!("the events ran more than {most} distinct instructions; filter them, or go by shader");
            return Err(source.error(ErrorKind::Limit, message));
        }
        listings.sort_unstable_by_key(|listing| listing.key);
        let mut samples: Vec<_> = plan.samples.iter().cloned().zip(lock(&job.coverages).drain(..)).collect();
        samples.sort_unstable_by_key(|(sample, _)| (sample.event, sample.stage));
        Ok(Self { listings, samples })
    }
}

/// The timing of at least the selected events. That of the whole capture is kept, since several tables are views of it.
/// `before_walking` is called if there is a walk to wait for.
pub(crate) fn timing(
    source: SecondPass,
    selection: &Selection,
    by_shader: bool,
    before_walking: impl FnOnce(&Plan),
) -> Result<Arc<Timing>, Error> {
    let whole = &source.cache.whole[usize::from(by_shader)];
    if let Some(timing) = whole.get().filter(|_| !(by_shader && selection.is_filtered())) {
        return Ok(timing.clone());
    }
    let plan = source.plan(|event| selection.keeps(event));
    before_walking(&plan);
    let timing = Arc::new(Timing::new(source, &plan, by_shader)?);
    Ok(if selection.is_filtered() { timing } else { whole.get_or_init(|| timing).clone() })
}

fn orders(samples: &[TracedStage], by_shader: bool) -> (Vec<Order>, Vec<Option<usize>>) {
    let (mut orders, mut numbers) = (Vec::new(), HashMap::new());
    let order_of = |sample: &TracedStage| {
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
        let is_kept = self.rows.fetch_add(lines.len(), Relaxed) <= MAX_ROWS && !lines.is_empty();
        is_kept.then_some(Listing { key: *key, wave_size: *wave_size, waves: draft.waves, lines, waited })
    }
}

impl Sink for Task<'_> {
    fn path(&mut self, wave: WaveId, path: &Path, outstanding: Option<&mut Outstanding>) {
        if let Some(order) = self.job.order_of[wave.sample as usize] {
            let tally = &mut self.drafts.entry(order).or_default().tally;
            tally.add(path, outstanding, self.job.source.functions, &mut self.scratch);
        }
    }

    fn end(&mut self, wave: WaveId, outcome: Outcome) {
        let coverage = Coverage::of(outcome, self.job.plan.starts[wave.recording][wave.start].is_restore);
        match self.coverages.last_mut() {
            Some((sample, sum)) if *sample == wave.sample => *sum += coverage,
            _ => self.coverages.push((wave.sample, coverage)),
        }
        let Some(order) = self.job.order_of[wave.sample as usize] else { return };
        let draft = self.drafts.entry(order).or_default();
        (draft.ended, draft.waves) = (draft.ended + 1, draft.waves + coverage.timed);
        if draft.ended == self.job.orders[order].starts {
            self.listings.extend(self.drafts.remove_entry(&order).and_then(|done| self.job.listing(done)));
        }
    }
}

impl Task<'_> {
    fn finish(mut self) -> Vec<Listing> {
        let mut coverages = lock(&self.job.coverages);
        self.coverages.into_iter().for_each(|(sample, coverage)| coverages[sample as usize] += coverage);
        drop(coverages);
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
