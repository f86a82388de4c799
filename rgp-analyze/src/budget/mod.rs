//! Budgets: limits on the columns of a run's tables, kept in a TOML file.
//!
//! ```
//! use rgp_analyze::budget::{Budget, Verdict};
//! use rgp_analyze::store::Run;
//!
//! let text = r#"
//!     version = 1
//!     frame.busy_ns.max = "12ms"
//!
//!     [[shaders]]
//!     name = "*lighting"
//!     vgprs.max = 64
//! "#;
//! let checks = Budget::parse("frame.toml", text)?.check(&Run::at("../testdata/runs/after/run-1.rgp"))?;
//! let broken: Vec<_> = checks.iter().filter(|check| check.verdict == Verdict::Broken).collect();
//! assert_eq!((&*broken[0].column, broken[0].value), ("vgprs", 104.0));
//! # Ok::<(), rgp_analyze::Error>(())
//! ```

mod check;
mod file;
mod messages;
mod no_match;
mod outcome;
mod parse;
mod quantity;
mod rule;
mod run_tables;
mod section;
mod start;
mod values;

pub use check::{BudgetVerdict as Verdict, Check};
pub use file::Budget;
pub use outcome::{BudgetOutcome, CheckLine};
pub use rule::LimitKind;
