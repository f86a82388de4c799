//! Bars and small charts of block characters.

/// A bar from the left that fills `share` of `width` cells. Anything above 0 shows.
pub(crate) fn bar(share: f64, width: usize) -> String {
    const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = eighths(share.clamp(0.0, 1.0), width);
    "█".repeat(eighths / 8) + EIGHTHS[eighths % 8]
}

/// Columns that fill `shares` of `height` lines, top line first. Anything above 0 shows.
pub(crate) fn columns(shares: &[f64], height: usize) -> Vec<String> {
    const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let line = |line: usize| {
        shares.iter().map(|&share| EIGHTHS[eighths(share, height).saturating_sub(8 * line).min(8)]).collect()
    };
    (0..height).rev().map(line).collect()
}

/// The eighths of a cell that `share` of `cells` fills.
fn eighths(share: f64, cells: usize) -> usize {
    let rounded = (share * (8 * cells) as f64).round() as usize;
    if share > 0.0 { rounded.max(1) } else { rounded }
}
