//! Numbers, names and tables for a terminal.

use secateur_core::recall::label;
use secateur_core::text::{char_offset, inline, relative};
use secateur_core::transcript::{Content, Millis, Source};
use unicode_width::UnicodeWidthStr;

pub use secateur_insights::figures::{amount, percent};

const NAME_CHARS: usize = 80;

/// What a part is, for the user. The model's `label` has "your" the other way round.
pub fn describe(directory: &str, content: &Content) -> String {
    match content {
        Content::Call(call) if call.files.contains(&call.subject) => {
            format!("{} {}", inline(&call.tool, 40), short_path(directory, &call.subject))
        }
        Content::Call(call) => inline(&format!("{} {}", call.tool, call.subject), NAME_CHARS),
        Content::Text(Source::User, _) => "your message".to_owned(),
        Content::Text(Source::Assistant, _) => "the assistant's message".to_owned(),
        Content::Reasoning(_) => "the assistant's reasoning".to_owned(),
        other => label(other),
    }
}

/// Relative to `directory`, and cut from the start, since it is the end that tells paths apart.
pub fn short_path(directory: &str, path: &str) -> String {
    let path = inline(relative(directory, path), usize::MAX);
    match path.chars().count().saturating_sub(NAME_CHARS) {
        0 => path,
        excess => format!("…{}", &path[char_offset(&path, excess)..]),
    }
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_its_end() {
        assert_eq!([short_path("/p", "/p/src/a.ts"), short_path("/p", "/pp/a.ts")], ["src/a.ts", "/pp/a.ts"]);
        let long = format!("C:\\{}\\a.ts", "é".repeat(100));
        assert_eq!(short_path("", &long), format!("…{}\\a.ts", "é".repeat(75)));
    }
}
