//! A made-up HIP kernel for gfx942 before and after a fix, as rocprofv3 would leave it: traces, a code object with line
//! tables, and a copy of the source.

mod code;
pub(crate) mod folder;
mod trace;
