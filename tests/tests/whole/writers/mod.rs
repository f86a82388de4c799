//! The habits of real drivers, each written token by token in the order that the driver's source gives.

mod barriers;
mod dispatches;
mod markers;
mod pipelines;
mod script;
mod trace_end;
