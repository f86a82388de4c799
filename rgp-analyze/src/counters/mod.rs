//! Tables of counters.

pub(crate) mod rows {}

pub(crate) const TABLES: &[crate::tables::TableInfo] = &[];

/// Adds what the `diagnostics` table should say about these tables.
pub(crate) fn diagnose(
    _: &crate::Capture,
    _: &mut crate::analysis::diagnostics::Diagnostics,
) -> Result<(), crate::Error> {
    Ok(())
}
