//! Numbers and tables for a terminal.

use secateur_core::transcript::Millis;
pub use secateur_insights::figures::{amount, percent};
use unicode_width::UnicodeWidthStr;

pub fn local_time(time: Millis) -> String {
    let local =
        jiff::Timestamp::from_millisecond(time).map(|time| time.to_zoned_datetime(jiff::tz::TimeZone::system()));
    local.map_or_else(|_| "?".to_owned(), |time| time.strftime("%Y-%m-%d %H:%M").to_string())
}

pub fn wrote(files: &[std::path::PathBuf]) -> String {
    files.iter().map(|path| format!("Wrote {}\n", secateur_config::printable(&path.to_string_lossy()))).collect()
}

/// `align` has an `l` or an `r` for each column.
pub fn table(align: &str, rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0);
    let columns: Vec<_> = align.chars().enumerate().map(|(column, side)| (side, width(column))).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&columns).map(|(cell, (side, width))| {
            let padding = " ".repeat(width - cell.width());
            if *side == 'r' { padding + cell } else { format!("{cell}{padding}") }
        });
        format!("  {}\n", cells.collect::<Vec<_>>().join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
