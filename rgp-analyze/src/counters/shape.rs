//! The values of all groups and counters, as a long table or a wide one.

use std::collections::HashSet;
use std::sync::Arc;

use rgp_format::container as file;

use super::groups::Group;
use super::rows::Counter;
use crate::table::Cell;
use crate::{Column, Row, Table, Type, Unit};

const FEW_SAMPLES: u64 = 8;
/// With at least this share of its samples, work is not called shared: any neighbour reaches into the samples at its edges.
const ALONE: f64 = 0.99;
/// The columns that differ among the counters of a group.
const PER_COUNTER: [&str; 5] = ["counter", "unit", "value", "bytes_per_second", "peak_share"];

pub(super) struct Grid<'a> {
    pub(super) groups: &'a [Group],
    pub(super) counters: &'a [file::Counter],
    /// By counter, then group.
    pub(super) values: Vec<Vec<Option<f64>>>,
    pub(super) peak_bandwidth: Option<u64>,
}

impl Grid<'_> {
    pub(super) fn long(&self) -> Table {
        let described: &Vec<(Arc<str>, Arc<str>, bool)> = &self
            .counters
            .iter()
            .map(|one| (one.name.as_str().into(), one.unit.into(), is_video_memory(one)))
            .collect();
        let rows = self.groups.iter().enumerate().flat_map(|(index, group)| {
            self.counters.iter().zip(described).zip(&self.values).map(move |((counter, described), values)| {
                let (name, unit, is_video_memory) = described;
                let bytes = values[index].zip(bytes_per_unit(counter)).map(|(value, bytes)| value * bytes);
                let seconds = group.duration_ns.filter(|&ns| ns > 0).map(|ns| ns as f64 / 1e9);
                let bytes_per_second = bytes.zip(seconds).map(|(bytes, seconds)| bytes / seconds);
                let peak = self.peak_bandwidth.filter(|_| *is_video_memory);
                Counter {
                    value: values[index],
                    bytes_per_second,
                    peak_share: bytes_per_second.zip(peak).map(|(rate, peak)| rate / peak as f64),
                    approximate: Some(group.is_approximate || is_mean(counter)),
                    ..row(group, name, unit)
                }
            })
        });
        Table::from_rows(rows)
    }

    /// The counters' columns follow `duration_ns`, where `counter` would be.
    pub(super) fn wide(&self) -> Table {
        let nameless = Arc::from("");
        let fixed = Counter::arrays(self.groups.iter().map(|group| row(group, &nameless, &nameless)));
        let mut names: HashSet<_> = Counter::COLUMNS.iter().map(|column| column.name().to_owned()).collect();
        names.insert("capture".into());
        let (mut columns, mut arrays) = (Vec::new(), Vec::new());
        for (column, array) in Counter::COLUMNS.iter().zip(fixed) {
            if column.name() == "counter" {
                columns.extend(self.counters.iter().map(|counter| column_of(counter, &mut names)));
                arrays.extend(self.values.iter().map(|values| Cell::array(values[..self.groups.len()].to_vec())));
            } else if !PER_COUNTER.contains(&column.name()) {
                columns.push(column.clone());
                arrays.push(array);
            }
        }
        Table::from_arrays(Counter::TABLE, columns.into(), [arrays])
    }
}

/// A row without a value.
fn row(group: &Group, counter: &Arc<str>, unit: &Arc<str>) -> Counter {
    Counter {
        event: group.event,
        region: group.region.clone(),
        time_ns: group.end_ns,
        duration_ns: group.duration_ns,
        counter: counter.clone(),
        unit: unit.clone(),
        value: None,
        bytes_per_second: None,
        peak_share: None,
        samples: Some(group.samples),
        few_samples: Some(group.samples < FEW_SAMPLES),
        own_share: group.own_share,
        shared: group.own_share.map(|own| own < ALONE),
        approximate: Some(group.is_approximate),
    }
}

/// Counters are named by the file, so one could have the name of another column.
fn column_of(counter: &file::Counter, taken: &mut HashSet<String>) -> Column {
    let mut name = counter.name.clone();
    while !taken.insert(name.clone()) {
        name += " (counter)";
    }
    let unit = match counter.unit {
        "bytes" => Some(Unit::Bytes),
        "cycles" => Some(Unit::Cycles),
        _ => None,
    };
    let description = format!("In {}. {}", counter.unit, counter.description.as_deref().unwrap_or_default());
    Column::new(name, Type::F64, unit, description.trim_end())
}

/// Whether its value over a range can only be the mean of its samples.
pub(super) fn is_mean(counter: &file::Counter) -> bool {
    counter.is_rate() && counter.parts.is_none()
}

fn bytes_per_unit(counter: &file::Counter) -> Option<f64> {
    match counter.unit {
        "bytes" => Some(1.0),
        "kilobytes" => Some(1024.0),
        _ => None,
    }
}

/// Traffic over PCIe, or of a counter that we do not know, has nothing to do with the memory's bandwidth.
fn is_video_memory(counter: &file::Counter) -> bool {
    ["Fetch size", "Write size", "Local video memory bytes"].iter().any(|name| counter.name.eq_ignore_ascii_case(name))
}
