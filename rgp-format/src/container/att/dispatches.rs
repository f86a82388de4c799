//! What the profilers say of a dispatch beside its trace: rocprofv3's `kernel_trace.csv` and rocprofv2's `kernel.txt`.

use std::collections::HashMap;

use super::sheet::{SheetRow, for_each_row};
use crate::code::demangle;

/// A traced dispatch as the profiler describes it. What its files do not say is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProfiledDispatch {
    /// Its number among the dispatches of the process.
    pub id: Option<u64>,
    /// The kernel's name, demangled.
    pub name: Option<String>,
    /// Workgroups along x, y and z.
    pub groups: Option<[u32; 3]>,
    /// Threads in a workgroup.
    pub workgroup_size: Option<u32>,
    /// LDS of a workgroup, with what the launch added.
    pub lds_bytes: Option<u32>,
    /// The time between the profiler's two timestamps.
    pub duration_ns: Option<i64>,
}

/// Fills in `dispatches` from `kernel_trace.csv`, which has a row for every dispatch of the process. The error is the
/// first thing that could not be read; all else is still filled in.
pub(super) fn read_kernel_trace(bytes: &[u8], dispatches: &mut [ProfiledDispatch]) -> Result<(), String> {
    let mut rows: HashMap<u64, Vec<ProfiledDispatch>> =
        dispatches.iter().filter_map(|dispatch| Some((dispatch.id?, Vec::new()))).collect();
    let mut first_error = None;
    for_each_row(bytes, "Dispatch_Id", |row| {
        // A repeated header, or a line of totals, has no id.
        let Ok(Some(id)) = row.number("Dispatch_Id") else { return };
        let Some(known) = rows.get_mut(&id).filter(|known| known.len() < 2) else { return };
        let dispatch = describe(id, row, &mut first_error);
        if !known.contains(&dispatch) {
            known.push(dispatch);
        }
    })?;
    for dispatch in dispatches {
        let Some(id) = dispatch.id else { continue };
        match rows[&id].as_slice() {
            [only] => dispatch.clone_from(only),
            [] => first_error = first_error.or_else(|| Some(format!("it has no whole row for dispatch {id}"))),
            _ => first_error = first_error.or_else(|| Some(format!("it has different rows for dispatch {id}"))),
        }
    }
    first_error.map_or(Ok(()), Err)
}

fn describe(id: u64, row: &SheetRow<'_>, first_error: &mut Option<String>) -> ProfiledDispatch {
    let mut number = |column: &str| {
        row.number::<u64>(column).unwrap_or_else(|error| {
            first_error.get_or_insert(format!("for dispatch {id}, {error}"));
            None
        })
    };
    let workgroup = ["Workgroup_Size_X", "Workgroup_Size_Y", "Workgroup_Size_Z"].map(&mut number);
    let threads = ["Grid_Size_X", "Grid_Size_Y", "Grid_Size_Z"].map(&mut number);
    // Earlier versions of rocprofv3 use the second name.
    let lds_bytes = number("LDS_Block_Size").or_else(|| number("Group_Segment_Size"));
    let timestamps = number("Start_Timestamp").zip(number("End_Timestamp"));
    ProfiledDispatch {
        id: Some(id),
        name: row.text("Kernel_Name").map(kernel_name),
        groups: groups(threads, workgroup),
        workgroup_size: workgroup
            .into_iter()
            .try_fold(1_u32, |size, side| size.checked_mul(side?.try_into().ok()?))
            .filter(|&size| size > 0),
        lds_bytes: lds_bytes.and_then(|bytes| bytes.try_into().ok()),
        duration_ns: timestamps.and_then(|(start, end)| end.checked_sub(start)?.try_into().ok()),
    }
}

/// The profiler gives the grid in threads.
fn groups(threads: [Option<u64>; 3], workgroup: [Option<u64>; 3]) -> Option<[u32; 3]> {
    let along = |axis: usize| threads[axis]?.div_ceil(workgroup[axis].filter(|&side| side > 0)?).try_into().ok();
    Some([along(0)?, along(1)?, along(2)?])
}

/// The profilers name a kernel by the symbol of its descriptor, which ends in `.kd`.
fn kernel_name(text: &str) -> String {
    let symbol = text.trim_end_matches(" [clone .kd]").trim_end_matches(".kd");
    demangle(symbol).unwrap_or_else(|| symbol.to_owned())
}

/// rocprofv2's `KERNEL_vN_kernel.txt`.
#[derive(Debug, Default)]
pub(super) struct KernelText {
    pub(super) dispatch: ProfiledDispatch,
    /// The id and the file name of each code object that was loaded.
    pub(super) code_objects: Vec<(u64, String)>,
}

impl KernelText {
    /// The first line is `KERNEL dispatch[ID] GPU[HANDLE]: SYMBOL.kd`. Each other has an address, a size, an id and a name.
    pub(super) fn parse(bytes: &[u8]) -> Result<Self, String> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let dispatch = lines.next().and_then(Self::heading).ok_or("its first line does not name a dispatch")?;
        let code_object = |line: &str| {
            let mut words = line.splitn(4, ' ').skip(2);
            Some((words.next()?.parse().ok()?, words.next()?.to_owned()))
        };
        Ok(Self { dispatch, code_objects: lines.filter_map(code_object).collect() })
    }

    fn heading(line: &str) -> Option<ProfiledDispatch> {
        let (_, rest) = line.split_once("dispatch[")?;
        let (id, rest) = rest.split_once(']')?;
        let name = rest.split_once("]:").map(|(_, symbol)| symbol.trim()).filter(|symbol| !symbol.is_empty());
        Some(ProfiledDispatch {
            id: Some(id.parse().ok()?),
            name: name.map(kernel_name),
            ..ProfiledDispatch::default()
        })
    }
}
