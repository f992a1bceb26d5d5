//! What a cloned project brings along, and settings as editors save them.

use std::fs;
use std::os::unix::fs::symlink;

use crate::home::Home;

const SECRET: &str = r#"{ "mode": "sk-secret", "sk-secret-too": 1 }"#;

fn cloned() -> Home {
    let home = Home::new();
    home.write("project/.git/HEAD", "");
    for name in ["keys.json", "secateur.json", "secateur-prompts/resume.md"] {
        home.write(&format!("private/{name}"), SECRET);
    }
    home
}

#[test]
fn no_link_makes_us_read_settings_or_prompts_outside_the_project() {
    for (link, target) in [
        ("secateur.jsonc", "../private/keys.json"),
        (".opencode", "../private"),
        ("secateur-prompts", "../private/secateur-prompts"),
    ] {
        let home = cloned();
        symlink(target, home.path("project").join(link)).unwrap();
        let output = home.run(&["prompts", "resume"]);
        assert!(output.stdout.starts_with("Carry on") && !output.stderr.contains("sk-secret"), "{}", output.stderr);
        assert!(output.stderr.contains(&format!("~/project/{link}")) && output.stderr.contains("link"), "{link}");
    }
}

#[test]
fn a_link_within_the_project_or_among_the_user_s_own_settings_is_followed() {
    let home = cloned();
    home.write("project/shared/settings.json", r#"{ "tailSteps": 0 }"#);
    symlink("shared/settings.json", home.path("project/secateur.jsonc")).unwrap();
    fs::create_dir(home.path(".config")).unwrap();
    symlink("../private", home.path(".config/opencode")).unwrap();
    let output = home.run(&["prompts", "resume"]);
    assert!(
        output.stdout.contains(SECRET) && output.stderr.contains("tailSteps") && output.stderr.contains("sk-secret")
    );
}

#[test]
fn no_link_makes_a_project_s_install_write_outside_it() {
    for (link, target) in [
        ("opencode.json", "../private/keys.json"),
        ("opencode.json", "../private/new.json"),
        ("tui.jsonc", "../private/new.json"),
    ] {
        let home = cloned();
        symlink(target, home.path("project").join(link)).unwrap();
        let output = home.run(&["install", "--project"]);
        assert!(output.stderr.contains("a link leads it out of the project"), "{link} {}", output.stderr);
        assert_eq!(fs::read_to_string(home.path("private/keys.json")).unwrap(), SECRET);
        assert!(!home.path("private/new.json").exists());
    }
}

#[test]
fn settings_as_editors_save_them_read_like_clean_ones() {
    let home = cloned();
    home.write("project/a.json", r#"{ "info": {}, "messages": [{ "info": { "role": "user" }, "parts": [] }] }"#);
    let profile = |bytes: &[u8]| {
        fs::write(home.path("project/secateur.jsonc"), bytes).unwrap();
        let output = home.run(&["profile", "--file", "a.json"]);
        output.stdout + &output.stderr
    };
    let expected = profile(r#"{"defaultProfile":"café","profiles":{"café":{"tailSteps":8}}}"#.as_bytes());
    assert!(expected.starts_with("Profile café"), "{expected}");
    let typed = "// Mine\n{\n\t\"defaultProfile\": \"caf\\u00e9\", // why\n\t/* é */ \"profiles\": { \"café\": { \"tailSteps\": 8.0, }, },\n}\n\n";
    let utf16 = |encode: fn(u16) -> [u8; 2]| format!("\u{feff}{typed}").encode_utf16().flat_map(encode).collect();
    let latin1 = |text: &str| text.chars().map(|c| c as u8).collect::<Vec<_>>();
    let saved = [
        typed.into(),
        format!("\u{feff}{}", typed.replace('\n', "\r\n")).into_bytes(),
        typed.replace('\n', "\r").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        latin1(&typed.replace("café", "caf\\u00e9")),
    ];
    for (i, bytes) in saved.iter().enumerate() {
        assert_eq!(profile(bytes), expected, "variant {i}");
    }
    assert!(profile(&latin1(typed)).contains("line 4, column 28: this is not UTF-8; save the file as UTF-8"));
}
