//! What a package of Secateur offers a shell.

use crate::home::Home;

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_the_options_that_a_shell_adds() {
    let script = Home::new().run(&["completions", "bash"]).stdout;
    let complete = |words: &[&str]| {
        let [.., before, typed] = words else { panic!("two words are needed") };
        let ask = format!("COMP_WORDS=({}); COMP_CWORD={}", words.join(" "), words.len() - 1);
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("{script}\n{ask}; _secateur secateur {typed} {before}; echo ${{COMPREPLY[*]}}"))
            .unwrap();
        String::from_utf8(std::process::Command::new("bash").arg(file.path()).output().unwrap().stdout).unwrap()
    };
    assert_eq!(complete(&["secateur", "heart"]), "heartbeat\n");
    assert_eq!(complete(&["secateur", "crop", "--ses"]), "--session\n");
}

#[test]
fn doctor_starts_with_the_version_and_the_way_to_upgrade() {
    let home = Home::new();
    let first = || {
        home.json(&["doctor"])["findings"].as_array().unwrap()[..2].iter().map(ToString::to_string).collect::<String>()
    };
    assert!(first().contains(&format!("This is Secateur {}", secateur::VERSION)) && first().contains("cargo install"));
    home.write("project/opencode.json", r#"{ "plugin": ["opencode-secateur"] }"#);
    assert!(first().contains("list `opencode-secateur@VERSION` in ~/project/opencode.json"));
}
