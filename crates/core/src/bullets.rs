//! Lists as people type them.

const BULLETS: [char; 11] = ['-', '*', '+', '•', '◦', '▪', '‣', '·', '–', '—', '・'];

/// An indented line with no bullet continues the item before it. Any other line starts one.
pub fn items(lines: &[&str]) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for line in lines.iter().filter(|line| !line.is_empty()) {
        let text = line.trim_start();
        match (after_bullet(text), items.last_mut()) {
            (None, Some(last)) if text != *line => *last += &format!("\n{text}"),
            (bare, _) => items.push(bare.unwrap_or(text).to_owned()),
        }
    }
    items.retain(|item| !item.is_empty());
    items
}

fn after_bullet(line: &str) -> Option<&str> {
    let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest =
        if unnumbered == line { line.strip_prefix(BULLETS) } else { unnumbered.strip_prefix(['.', ')', '、']) }?;
    // `--force` and `1.5 s` start with no bullet.
    let stands_alone =
        rest.is_empty() || rest.starts_with(char::is_whitespace) || !unnumbered.starts_with(|c: char| c.is_ascii());
    stands_alone.then(|| rest.trim_start())
}
