//! All traces as events on one time line. Every table but `chunks` is a view of the [`data::Timeline`].

mod attribute;
mod build;
mod checks;
pub(crate) mod clock;
mod clock_sync;
mod command_matcher;
mod damage;
pub(crate) mod data;
pub(crate) mod driver_work;
pub(crate) mod event;
mod event_builder;
pub(crate) mod file;
mod frames;
mod intel;
mod join;
pub(crate) mod label_names;
pub(crate) mod launch;
pub(crate) mod pipelines;
mod profiled;
pub(crate) mod recording;
pub(crate) mod run;
pub(crate) mod run_checks;
mod run_queues;
pub(crate) mod submits;
pub(crate) mod sweep;
mod task_shaders;
mod trace_end;
