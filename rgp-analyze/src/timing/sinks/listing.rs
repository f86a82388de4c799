//! From the walks to listings: what the traced waves did in a stage of an event, or in a shader.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rgp_format::Stage;
use rgp_format::sqtt::scan::ScanKernel;

use super::costs::ExecutionCosts;
use super::coverage::Coverage;
use super::lives::{LifeInProgress, LifeSums, Lives, WaveFacts};
use super::simd_use::TracedSimd;
use super::sums::{InstructionTimes, IntervalSums};
use crate::code::function::{Functions, InstructionId};
use crate::error::{Error, ErrorKind};
use crate::parallel::lock;
use crate::timing::path::{StraightRun, WalkOutcome, WavePath};
use crate::timing::plan::{TimingPlan, TracedStage};
use crate::timing::second_pass::SecondPass;
use crate::timing::sink::{Sink, WaveId};
use crate::timing::waits::Outstanding;
use crate::units;

/// The rows that a table of instructions may have.
pub(crate) const MAX_ROWS: usize = 50_000_000;

/// What a listing is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ListingGroup {
    /// A stage of an event.
    Event,
    /// A shader, in all the events that ran it.
    Shader,
}

/// How much is worked out of the walks. More takes longer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TimingDetail {
    /// Only what became of the waves. There are no listings.
    Coverage,
    /// The lives of the whole waves.
    Lives,
    /// Those, and how much of their waits was hidden.
    HiddenWaits,
    /// The lives, and the times of each instruction in all waves.
    Instructions,
    /// All of these in one pass, for a caller that wants every table.
    Everything,
}

impl TimingDetail {
    fn has_hidden_waits(self) -> bool {
        matches!(self, Self::HiddenWaits | Self::Everything)
    }

    fn has_instructions(self) -> bool {
        matches!(self, Self::Instructions | Self::Everything)
    }
}

/// Whose instructions a listing holds. Listings are in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ListingKey {
    pub(crate) event: Option<u32>,
    /// Only so that listings by shader are in the shaders' order.
    merged_shader: Option<u32>,
    pub(crate) stage: Stage,
    pub(crate) shader: u32,
}

pub(crate) struct Listing {
    pub(crate) key: ListingKey,
    pub(crate) wave_size: u8,
    /// The waves that have instructions in it, whole or not.
    pub(crate) waves: u64,
    /// The shader's own come first. Empty but for [`TimingDetail::Instructions`], as `required` is.
    pub(crate) times: Vec<InstructionTimes>,
    /// Each wait with each instruction that it required complete, in order.
    pub(crate) required: Vec<(InstructionId, InstructionId)>,
    /// `None` if no wave is whole.
    pub(crate) lives: Option<Box<Lives>>,
}

pub(crate) struct Timing {
    pub(crate) listings: Vec<Listing>,
    /// What became of the waves of each stage of each event.
    pub(crate) stages: Vec<(TracedStage, Coverage)>,
}

/// A listing to be made.
struct PlannedListing {
    key: ListingKey,
    wave_size: u8,
    /// The starts that it waits for.
    starts: u64,
}

/// A listing in the making.
struct OpenListing {
    intervals: IntervalSums,
    lives: LifeSums,
    required: BTreeSet<(InstructionId, InstructionId)>,
    /// The way of the last wave that came in one stretch. Most waves go the same way, and so require the same.
    last_way: Vec<StraightRun>,
    coverage: Coverage,
    ended: u64,
}

/// What is kept of a wave between its stretches.
#[derive(Default)]
struct WaveInProgress {
    outstanding: Outstanding,
    life: LifeInProgress,
    /// Some of it has been added to the lives.
    is_counted: bool,
}

/// What the tasks share.
struct ListingJob<'a> {
    functions: Functions<'a>,
    plan: &'a TimingPlan,
    detail: TimingDetail,
    planned: Vec<PlannedListing>,
    /// For each of the plan's stages whose code is known, its index in `planned`.
    listing_of: Vec<Option<usize>>,
    /// Waves that are known not to be whole, though their first stretches do not show it.
    left_out: &'a HashSet<WaveId>,
    rows: AtomicUsize,
    coverages: Mutex<Vec<Coverage>>,
    /// The listings that several tasks add to.
    shared: Mutex<BTreeMap<usize, OpenListing>>,
    /// Waves that were added to the lives, and then turned out not to be whole.
    miscounted: Mutex<HashSet<WaveId>>,
}

/// One task. It finishes a listing as soon as it has seen all its waves, so that few are open at once.
struct ListingSink<'a> {
    job: &'a ListingJob<'a>,
    open: BTreeMap<usize, OpenListing>,
    finished: Vec<Listing>,
    coverages: Vec<(u32, Coverage)>,
    waves: HashMap<WaveId, Box<WaveInProgress>>,
    /// For the next wave, so that its queues need not be allocated anew.
    spare_wave: Option<Box<WaveInProgress>>,
    /// `None` for the plain way.
    kernel: Option<ScanKernel>,
    costs: ExecutionCosts,
}

impl Timing {
    /// A long wave is added stretch by stretch, before it is known to be whole. Should one turn out not to be, all are
    /// walked again without it, which is cheaper than keeping every wave's sums apart.
    pub(crate) fn new(
        pass: SecondPass,
        plan: &TimingPlan,
        group: ListingGroup,
        detail: TimingDetail,
    ) -> Result<Self, Error> {
        let (timing, miscounted) = Self::without(&HashSet::new(), pass, plan, group, detail)?;
        if miscounted.is_empty() {
            return Ok(timing);
        }
        drop(timing);
        Ok(Self::without(&miscounted, pass, plan, group, detail)?.0)
    }

    fn without(
        left_out: &HashSet<WaveId>,
        pass: SecondPass,
        plan: &TimingPlan,
        group: ListingGroup,
        detail: TimingDetail,
    ) -> Result<(Self, HashSet<WaveId>), Error> {
        let (planned, listing_of) = plan_listings(&plan.stages, group, detail);
        let job = ListingJob {
            functions: pass.functions,
            plan,
            detail,
            planned,
            listing_of,
            left_out,
            rows: AtomicUsize::new(0),
            coverages: Mutex::new(vec![Coverage::default(); plan.stages.len()]),
            shared: Mutex::default(),
            miscounted: Mutex::default(),
        };
        let new_sink = || ListingSink {
            job: &job,
            open: BTreeMap::new(),
            finished: Vec::new(),
            coverages: Vec::new(),
            waves: HashMap::new(),
            spare_wave: None,
            kernel: pass.kernel,
            costs: ExecutionCosts::default(),
        };
        let mut listings: Vec<_> = pass.read(plan, new_sink, ListingSink::finish)?.into_iter().flatten().collect();
        for (number, open) in std::mem::take(&mut *lock(&job.shared)) {
            listings.extend(job.finish(number, open));
        }
        if job.rows.load(Relaxed) > MAX_ROWS {
            let limit = units::count(MAX_ROWS as u64);
            let message =
                format!("the events ran more than {limit} distinct instructions; filter them, or go by shader");
            return Err(pass.error(ErrorKind::Limit, message));
        }
        listings.sort_unstable_by_key(|listing| listing.key);
        let mut stages: Vec<_> = plan.stages.iter().cloned().zip(lock(&job.coverages).drain(..)).collect();
        stages.sort_unstable_by_key(|(stage, _)| (stage.event, stage.stage));
        let miscounted = std::mem::take(&mut *lock(&job.miscounted));
        Ok((Self { listings, stages }, miscounted))
    }
}

fn plan_listings(
    stages: &[TracedStage],
    group: ListingGroup,
    detail: TimingDetail,
) -> (Vec<PlannedListing>, Vec<Option<usize>>) {
    let mut planned = Vec::new();
    let mut numbers = HashMap::new();
    let mut listing_of = vec![None; stages.len()];
    for (stage, listing) in stages.iter().zip(&mut listing_of) {
        let Some(entry) = stage.entry.filter(|_| detail != TimingDetail::Coverage) else { continue };
        let shader = entry.shader as u32;
        let key = match group {
            ListingGroup::Event => {
                ListingKey { event: Some(stage.event), merged_shader: None, stage: stage.stage, shader }
            }
            ListingGroup::Shader => ListingKey { event: None, merged_shader: Some(shader), stage: stage.stage, shader },
        };
        let number = *numbers.entry(key).or_insert(planned.len());
        if number == planned.len() {
            planned.push(PlannedListing { key, wave_size: stage.wave_size, starts: 0 });
        }
        planned[number].starts += stage.followed;
        *listing = Some(number);
    }
    (planned, listing_of)
}

impl ListingJob<'_> {
    fn new_listing(&self) -> OpenListing {
        OpenListing {
            intervals: IntervalSums::default(),
            lives: LifeSums::new(self.detail.has_hidden_waits()),
            required: BTreeSet::new(),
            last_way: Vec::new(),
            coverage: Coverage::default(),
            ended: 0,
        }
    }

    /// `None` if it is empty, of other code than ran, or past the limit.
    fn finish(&self, number: usize, open: OpenListing) -> Option<Listing> {
        if open.coverage.ran_other_code() {
            return None;
        }
        let PlannedListing { key, wave_size, .. } = self.planned[number];
        let mut times = open.intervals.finish();
        if times.first().is_some_and(|first| first.id.function != key.shader) {
            times.sort_by_key(|times| times.id.function != key.shader);
        }
        let lives = open.lives.finish(self.functions).map(Box::new);
        let rows = times.len().max(lives.as_ref().map_or(0, |lives| lives.instructions.len()));
        if rows == 0 || self.rows.fetch_add(rows, Relaxed) > MAX_ROWS {
            return None;
        }
        let required = open.required.into_iter().collect();
        Some(Listing { key, wave_size, waves: open.coverage.timed, times, required, lives })
    }
}

impl OpenListing {
    fn add_required(
        &mut self,
        path: &WavePath,
        is_first_stretch: bool,
        outstanding: &mut Outstanding,
        functions: Functions,
    ) {
        if is_first_stretch {
            if !path.goes_on {
                if self.last_way == path.runs {
                    return;
                }
                self.last_way.clone_from(&path.runs);
            }
            outstanding.clear();
        }
        outstanding.follow(&path.runs, functions, |wait, cause| {
            self.required.insert((wait, cause));
        });
    }

    fn merge(&mut self, other: Self) {
        self.intervals.merge(other.intervals);
        self.lives.merge(other.lives);
        self.required.extend(other.required);
        self.coverage += other.coverage;
        self.ended += other.ended;
    }
}

impl Sink for ListingSink<'_> {
    fn path(&mut self, wave: WaveId, path: &WavePath) {
        let job = self.job;
        let Some(number) = job.listing_of[wave.stage as usize] else { return };
        let listing = self.open.entry(number).or_insert_with(|| job.new_listing());
        let known = if self.waves.is_empty() { None } else { self.waves.remove(&wave) };
        let is_first_stretch = known.is_none();
        let mut progress = known.or_else(|| self.spare_wave.take()).unwrap_or_default();
        if is_first_stretch {
            progress.is_counted = false;
        }

        let costs = &mut self.costs;
        let measure = |kernel: &ScanKernel| {
            kernel.run(
                #[inline(always)]
                || costs.measure(path.executions()),
            )
        };
        let kernel = self.kernel.filter(|_| job.detail != TimingDetail::HiddenWaits).filter(measure);
        if job.detail.has_instructions() {
            match kernel {
                Some(kernel) => kernel.run(
                    #[inline(always)]
                    || listing.intervals.add(path, job.functions, costs),
                ),
                None => listing.intervals.add_plainly(path, job.functions),
            }
            listing.add_required(path, is_first_stretch, &mut progress.outstanding, job.functions);
        }
        if path.may_be_whole() && (job.left_out.is_empty() || !job.left_out.contains(&wave)) {
            let simd = TracedSimd { recording: wave.recording as u32, simd: job.plan.start(wave).place.simd() };
            let facts =
                WaveFacts { simd, stage: wave.stage, wave_size: job.planned[number].wave_size, is_first_stretch };
            let kernel = kernel.filter(|_| !job.detail.has_hidden_waits());
            listing.lives.add(path, facts, &mut progress.life, job.functions, kernel.map(|kernel| (kernel, costs)));
            progress.is_counted = true;
        } else if progress.is_counted {
            lock(&job.miscounted).insert(wave);
        }

        if path.goes_on {
            self.waves.insert(wave, progress);
        } else {
            self.spare_wave = Some(progress);
        }
    }

    fn end(&mut self, wave: WaveId, outcome: WalkOutcome) {
        let job = self.job;
        let coverage = Coverage::of(outcome);
        match self.coverages.last_mut() {
            Some((stage, sum)) if *stage == wave.stage => *sum += coverage,
            _ => self.coverages.push((wave.stage, coverage)),
        }
        let Some(number) = job.listing_of[wave.stage as usize] else { return };
        let listing = self.open.entry(number).or_insert_with(|| job.new_listing());
        listing.ended += 1;
        listing.coverage += coverage;
        if listing.ended == job.planned[number].starts {
            self.finished.extend(self.open.remove(&number).and_then(|listing| job.finish(number, listing)));
        }
    }
}

impl ListingSink<'_> {
    fn finish(mut self) -> Vec<Listing> {
        let job = self.job;
        let mut coverages = lock(&job.coverages);
        for (stage, coverage) in self.coverages {
            coverages[stage as usize] += coverage;
        }
        drop(coverages);
        let mut shared = lock(&job.shared);
        for (number, mut listing) in self.open {
            if let Some(other) = shared.remove(&number) {
                listing.merge(other);
            }
            if listing.ended == job.planned[number].starts {
                self.finished.extend(job.finish(number, listing));
            } else {
                shared.insert(number, listing);
            }
        }
        self.finished
    }
}
