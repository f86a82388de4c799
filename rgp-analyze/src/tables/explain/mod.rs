//! The table `explain`. Each of the [`rules`] reads the other tables through [`facts::Facts`], and [`rank`] orders what they find.

mod candidate;
mod facts;
pub(crate) mod finding;
mod kernel;
pub(crate) mod rank;
mod rules;
mod shader;
