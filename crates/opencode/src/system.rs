//! The host's system prompt, split into the parts that a user can do something about.

use secateur_core::tokens::estimate;

const RULES: &str = "Instructions from: ";
const OPENINGS: [(&str, &str); 4] = [
    ("<env>", "environment"),
    ("Skills provide specialized instructions", "list of skills"),
    ("<available_skills>", "list of skills"),
    ("<mcp_instructions>", "MCP instructions"),
];

/// Each part's name and estimated size.
pub fn parts(texts: &[String]) -> Vec<(String, u32)> {
    let mut parts: Vec<(String, u32)> = Vec::new();
    for text in texts {
        let mut name = "base prompt";
        for line in text.split_inclusive('\n') {
            let opened = OPENINGS.iter().find(|(opening, _)| line.starts_with(opening)).map(|(_, name)| *name);
            name = line.strip_prefix(RULES).map(str::trim).or(opened).unwrap_or(name);
            match parts.iter_mut().find(|(known, _)| known == name) {
                Some((_, tokens)) => *tokens += estimate(line),
                None => parts.push((name.to_owned(), estimate(line))),
            }
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    #[test]
    fn rule_files_get_parts_of_their_own() {
        let parts = super::parts(&[
            "You code.\n<env>\ncwd\n</env>\nInstructions from: /p/AGENTS.md\nBe brief.\n".into(),
            "More.".into(),
        ]);
        assert_eq!(
            parts.iter().map(|(name, _)| name).collect::<Vec<_>>(),
            ["base prompt", "environment", "/p/AGENTS.md"]
        );
    }
}
