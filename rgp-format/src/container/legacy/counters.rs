//! The chunks of streaming counters (SPM).

use crate::container::parse::{Array, at, span, split};
use crate::container::records::{CounterSamples, SpmCounter};

/// The interval of files that do not state one.
const USUAL_INTERVAL: u32 = 4096;

/// Raw counters.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spm<'a> {
    /// Shader clocks between samples. Versions before 1.3 do not say, and are taken at 4096.
    pub interval_cycles: u32,
    /// GPU ticks at each sample.
    pub timestamps: Array<'a, u64>,
    /// One entry for each instance of each event.
    pub counters: Vec<SpmCounter<'a>>,
}

impl<'a> Spm<'a> {
    pub(super) fn read(bytes: &'a [u8], version: (u16, u16)) -> Option<Self> {
        let word = |offset| at::<u32>(bytes, offset);
        let (counts, preamble, stride, interval_cycles) = match version {
            (0, _) => (16, 24, 12, USUAL_INTERVAL),
            (1, 0 | 1) => (20, 28, 12, USUAL_INTERVAL),
            (1, 2) => (20, 28, 16, USUAL_INTERVAL),
            (1, _) => (20, 32, 16, word(28)?),
            _ => (24, word(20)?, word(32)?, word(36)?),
        };
        let [samples, count]: [u32; 2] = at(bytes, counts)?;
        // Offsets of values count from here, whatever the writers' headers say.
        let data = bytes.get(preamble as usize..)?;
        let mut rest = data;
        let timestamps = Array::split(&mut rest, samples, 8)?;
        // Counters that share their values would let a small chunk imply any amount of work.
        span(data, 0_u32, u64::from(count).checked_mul(2 * u64::from(samples))?)?;
        let counter = |_| {
            let descriptor = split(&mut rest, stride)?;
            let word = |offset| at::<u32>(descriptor, offset);
            let (event, offset, width) = match version {
                (0 | 1, _) => (word(12), word(8)?, 2),
                _ => (word(8), word(12)?, word(16)?),
            };
            let values = CounterSamples::new(data.get(offset as usize..)?, samples, width)?;
            Some(SpmCounter { block: word(0)?, instance: word(4)?, event, values })
        };
        Some(Self { interval_cycles, timestamps, counters: (0..count).map(counter).collect::<Option<_>>()? })
    }
}

/// Finished, named counters.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DerivedSpm<'a> {
    /// Shader clocks between samples.
    pub interval_cycles: u32,
    /// GPU ticks at each sample.
    pub timestamps: Array<'a, u64>,
    /// Groups, whose members are counters.
    pub groups: Vec<DerivedRecord<'a>>,
    /// Counters, whose members are components.
    pub counters: Vec<DerivedRecord<'a>>,
    /// What the counters were computed from. Names repeat.
    pub components: Vec<DerivedRecord<'a>>,
}

/// A group, counter or component.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DerivedRecord<'a> {
    /// Its name.
    pub name: &'a [u8],
    /// What it measures.
    pub description: &'a [u8],
    /// 0 ratio, 1 percent, 2 cycles, 3 milliseconds, 4 bytes, 5 items, 6 kilobytes, 7 nanoseconds. A group has none.
    pub unit: Option<u8>,
    /// The indices of its members. A component has none.
    pub members: Array<'a, u32>,
    /// Its value in each interval. A group has none.
    pub values: Array<'a, f64>,
}

impl<'a> DerivedSpm<'a> {
    /// Also returns the bytes that are left over.
    pub(super) fn read(bytes: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let [start, _flags, samples, groups, counters, components, interval_cycles]: [u32; 7] = at(bytes, 16)?;
        let mut rest = bytes.get(start as usize..)?;
        let timestamps = Array::split(&mut rest, samples, 8)?;
        let mut records = |count: u32, members_at, unit_at| -> Option<Vec<_>> {
            (0..count).map(|_| DerivedRecord::split(&mut rest, members_at, unit_at)).collect()
        };
        let groups = records(groups, Some(16), None)?;
        let mut counters = records(counters, Some(16), Some(20))?;
        let mut components = records(components, None, Some(16))?;
        for record in counters.iter_mut().chain(&mut components) {
            record.values = Array::split(&mut rest, samples, 8)?;
        }
        Some((Self { interval_cycles, timestamps, groups, counters, components }, rest))
    }
}

impl<'a> DerivedRecord<'a> {
    fn split(input: &mut &'a [u8], members_at: Option<usize>, unit_at: Option<usize>) -> Option<Self> {
        let [size, name_offset, name_len, description_len]: [u32; 4] = at(input, 0)?;
        let record = split(input, size).filter(|record| record.len() >= 20)?;
        let mut rest = span(record, name_offset, size.checked_sub(name_offset)?)?;
        Some(Self {
            name: split(&mut rest, name_len)?,
            description: split(&mut rest, description_len)?,
            // One byte only: Mesa leaves garbage in the other three.
            unit: unit_at.and_then(|offset| at(record, offset)),
            members: Array::new(rest, members_at.map_or(Some(0), |offset| at(record, offset))?, 4)?,
            values: Array::new(&[], 0, 8)?,
        })
    }
}
