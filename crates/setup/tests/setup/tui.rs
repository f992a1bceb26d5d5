use std::fs;

use secateur_setup::RegistrationChange::{Kept, Repointed};
use secateur_setup::Scope::{self, Global};
use serde_json::json;

use crate::machine::*;

const CLI: &str = ".config/opencode/cli.json";
const LISTED: &str = r#"{"plugin": ["$PLUGIN"]}"#;

#[test]
fn a_created_file_goes_again() {
    let machine = Machine::new(&[]);
    for (scope, file) in [(Global, TUI_JSONC), (machine.project(), PROJECT_TUI)] {
        machine.install(scope.clone());
        assert_eq!(machine.json(file), json!({"$schema": "https://opencode.ai/tui.json", "plugin": ["$PLUGIN"]}));
        assert!(!machine.has(TUI_JSON) && !machine.has(CLI) && !machine.has("project/.opencode"));
        assert!(machine.uninstall(scope).removed.contains(&machine.path(file)));
        assert!(!machine.has(file) && !machine.has(BINARY));
    }
}

#[test]
fn an_existing_file_takes_one_entry_and_comes_back_as_it_was() {
    let before = r#"{"plugin": ["a"] /* mine */}"#;
    for (file, other) in [(TUI_JSON, TUI_JSONC), (TUI_JSONC, TUI_JSON)] {
        let machine = Machine::new(&[(file, before)]);
        machine.install(Global);
        assert_eq!(machine.install(Global).registrations[1].change, Kept);
        assert_eq!(machine.read(file), r#"{"plugin": ["a", "$PLUGIN"] /* mine */}"#);
        assert!(!machine.has(other));
        machine.uninstall(Global);
        assert_eq!(machine.read(file), before);
    }
}

#[test]
fn another_copy_is_repointed_and_its_options_stay_with_the_tui() {
    let machine = Machine::new(&[(TUI_JSON, r#"{"plugin": [["opencode-secateur", {"a": 1}]]}"#)]);
    assert_eq!(machine.install(Global).registrations[0].change, Repointed);
    assert_eq!(machine.json(TUI_JSON)["plugin"], json!([["$PLUGIN", {"a": 1}]]));
    assert_eq!(machine.json(JSON)["plugin"], json!(["$PLUGIN"]));
}

#[test]
fn a_broken_file_stops_everything() {
    let machine = Machine::new(&[(TUI_JSON, "{")]);
    assert!(machine.install_error(Global).starts_with(&format!("cannot edit $HOME/{TUI_JSON}")));
    assert!(!machine.has(JSON) && !machine.has(".local"));
    assert!(machine.complaints()[0].starts_with("Problem: OpenCode 1: Cannot read"));
}

#[test]
fn the_file_lies_beside_the_servers_entry() {
    let machine = Machine::new(&[("project/.opencode/opencode.json", LISTED), ("project/src/opencode.json", "{}")]);
    machine.install(Scope::Project(machine.path("project/src")));
    assert!(machine.has("project/.opencode/tui.jsonc"));

    let machine = Machine::new(&[]).with_var("OPENCODE_CONFIG_DIR", "$HOME/custom");
    machine.install(Global);
    assert!(machine.has("custom/tui.jsonc"));
}

#[test]
fn a_custom_tui_file_counts() {
    let machine = Machine::new(&[("mine.json", LISTED)]).with_var("OPENCODE_TUI_CONFIG", "$HOME/mine.json");
    machine.install(Global);
    assert!(!machine.has(TUI_JSONC) && machine.complaints().is_empty());
}

#[test]
fn the_entry_that_the_second_host_copied_is_repointed_and_removed() {
    let machine = Machine::new(&[(CLI, r#"{"plugins": ["a", "/gone/secateur/plugin"]}"#)]);
    machine.install(Global);
    assert_eq!(machine.json(CLI), json!({"plugins": ["a", "$PLUGIN"]}));
    machine.uninstall(Global);
    assert_eq!(machine.json(CLI), json!({"plugins": ["a"]}));
}

#[test]
fn a_missing_registration_is_a_warning_and_installing_mends_it() {
    let machine = Machine::new(&[]);
    machine.install(Global);
    fs::remove_file(machine.path(TUI_JSONC)).unwrap();
    let warning = "Warning: OpenCode 1: No tui.json or tui.jsonc lists Secateur, so its TUI half does not load.";
    assert_eq!(machine.complaints(), [warning]);
    machine.install(Global);
    assert_eq!(machine.complaints(), [""; 0]);
}
