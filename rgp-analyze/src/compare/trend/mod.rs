//! Where in an ordered history each change began.

pub(super) mod change_points;
pub(super) mod find;
pub(super) mod history;
