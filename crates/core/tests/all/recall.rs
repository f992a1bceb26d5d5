//! Handles and pages.

use secateur_core::recall::{self, Arguments, Found, Handle};
use secateur_core::transcript::{Call, Content, Verb};

use crate::agent::{call, content, read};

fn found(content: Content) -> Found {
    Found { handle: "m3.1".parse().unwrap(), hash: "0123456789abcdef".into(), content }
}

fn page(found: &Found, offset: i64, limit: u64) -> (String, String) {
    let page = recall::page(
        found,
        &Arguments { offset: Some(offset), limit: Some(limit), ..Arguments::default() },
        usize::MAX,
    );
    page.split_once('\n').map(|(heading, body)| (heading.into(), body.into())).unwrap()
}

#[test]
fn handles_are_read_as_models_write_them() {
    let read = |text: &str| text.parse::<Handle>().map(|handle| handle.to_string()).ok();
    for (given, meant) in [
        ("m12.1", "m12.1"),
        (" `M12.1`.", "m12.1"),
        ("12", "m12"),
        ("parent:m3.0", "parent:m3.0"),
        ("DEADBEEF01", "deadbeef01"),
    ] {
        assert_eq!(read(given).as_deref(), Some(meant));
    }
    assert_eq!(["", "m", "m1.x", "src/a.ts", "m99999999999"].map(read), [None, None, None, None, None]);
}

#[test]
fn pages_add_up_to_the_exact_text_within_the_hosts_limits() {
    let text = format!("{}{}\r\n end ", "行\n".repeat(5_000), "😀x".repeat(20_000));
    let part = found(read("/p/a", &text));
    let mut joined = String::new();
    loop {
        let (heading, body) = page(&part, joined.chars().count() as i64, u64::MAX);
        assert!(body.len() < 50_000 && body.lines().count() < 2_000);
        joined += &body;
        match heading.split_once("next offset ") {
            Some((_, next)) => assert_eq!(next, format!("{}]", joined.chars().count())),
            None => break,
        }
    }
    assert_eq!(joined, text);
}

#[test]
fn offsets_count_from_either_end() {
    let part = found(read("/p/a", "αβγδε"));
    assert_eq!(
        [(1, 2), (-2, 9), (-99, 1), (99, 1), (i64::MIN, 1)].map(|(offset, limit)| page(&part, offset, limit).1),
        ["βγ", "δε", "α", "", "α"]
    );
}

#[test]
fn long_arguments_come_back_unescaped() {
    let code = "fn main() {\n    println!(\"hi\");\n}\n".repeat(20);
    let input = serde_json::json!({ "content": code }).to_string();
    let part = found(content(Call { input, ..call("write", Verb::Write, "/p/a.rs", "done") }));
    assert_eq!(page(&part, 0, 0).1, format!("done\n[argument content]\n{code}"));
}

#[test]
fn an_outline_s_offsets_lead_to_its_landmarks() {
    let text: String = (0..6).map(|i| format!("{i}: pub fn step{i}() {{\n    // é body\n}}\n")).collect();
    let part = found(read("/p/a.rs", &text));
    let outline = recall::outline(std::slice::from_ref(&part));
    let (offset, line) =
        outline.lines().last().unwrap().trim().strip_prefix("offset ").unwrap().split_once(": ").unwrap();
    assert_eq!((outline.lines().count(), line), (7, "5: pub fn step5() {"));
    assert!(page(&part, offset.parse().unwrap(), 0).1.starts_with(line));
}
