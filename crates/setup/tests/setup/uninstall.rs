use secateur_setup::Scope::Global;
use serde_json::json;

use crate::machine::*;

#[track_caller]
fn assert_removal(before: &str, after: &str) {
    let machine = Machine::new(&[(JSONC, before)]);
    assert_eq!(machine.uninstall(Global).unregistered, [machine.path(JSONC)]);
    assert_eq!(machine.read(JSONC), after);
}

#[test]
fn the_store_and_the_settings_stay() {
    let kept = ["secateur.db", "secateur.db-wal", "patches/a.json"].map(|name| format!(".local/share/secateur/{name}"));
    let machine = Machine::new(&kept.each_ref().map(|name| (name.as_str(), "")));
    machine.install(Global);
    machine.uninstall(Global);
    assert!(kept.iter().all(|name| machine.has(name)) && machine.has(".config/opencode/secateur.jsonc"));
    assert_eq!(machine.paths.data_dir().read_dir().unwrap().count(), kept.len());
    assert!(!machine.has(JSON));
}

#[test]
fn with_nothing_installed_nothing_happens() {
    let machine = Machine::new(&[(JSON, r#"{"plugin": []}"#)]);
    assert_eq!(json!(machine.uninstall(Global)), json!({"unregistered": [], "removed": [], "stillUsedBy": []}));
    assert_eq!(machine.read(JSON), r#"{"plugin": []}"#);
}

#[test]
fn entries_go_from_anywhere_in_a_list_and_comments_stay() {
    assert_removal(r#"{"plugin": ["$PLUGIN", "a"]}"#, r#"{"plugin": ["a"]}"#);
    assert_removal(r#"{"plugin": ["a", ["$PLUGIN", {}], "b", "$PLUGIN"]}"#, r#"{"plugin": ["a", "b"]}"#);
    assert_removal(r#"{"plugins": [{"package": "$PLUGIN"}, "a"]}"#, r#"{"plugins": ["a"]}"#);
    assert_removal("{\"plugin\": [\n  \"$PLUGIN\",\n  \"a\"\n]}", "{\"plugin\": [\n  \"a\"\n]}");
    assert_removal("{\"plugin\": [\n  \"a\",\n  \"$PLUGIN\" // why\n]}", "{\"plugin\": [\n  \"a\"\n  // why\n]}");
    assert_removal("{\"plugin\": [ // why\n  \"$PLUGIN\", \"a\"]}", "{\"plugin\": [ // why\n  \"a\"]}");
    assert_removal("{\"plugin\": [\"a\" // why\n, \"$PLUGIN\"]}", "{\"plugin\": [\"a\" // why\n]}");
}

#[test]
fn a_created_config_stays_once_the_user_has_added_to_it() {
    for addition in ["{ // mine", "{ \"model\": \"a/b\","] {
        let machine = Machine::new(&[]);
        machine.install(Global);
        machine.write(JSON, &machine.read(JSON).replace('{', addition));
        machine.uninstall(Global);
        assert!(machine.read(JSON).starts_with(addition) && !machine.read(JSON).contains("plugin"));
    }
}

#[test]
fn the_program_stays_until_its_last_registration_goes() {
    let machine = Machine::new(&[]);
    machine.install(machine.project());
    machine.install(Global);
    assert_eq!(machine.uninstall(Global).still_used_by, [PROJECT_JSON, PROJECT_TUI].map(|name| machine.path(name)));
    assert_eq!(machine.complaints(), [""; 0]);
    machine.uninstall(machine.project());
    assert!(!machine.has(".local/share/secateur") && !machine.has(PROJECT_JSON));
}

#[test]
fn leaving_a_project_spares_the_global_install() {
    let machine = Machine::new(&[]);
    machine.install(Global);
    assert_eq!(machine.uninstall(machine.project()).still_used_by, [JSON, TUI_JSONC].map(|name| machine.path(name)));
    assert_eq!(machine.complaints(), [""; 0]);
}

#[test]
fn a_broken_project_keeps_the_program_and_a_deleted_one_does_not() {
    let machine = Machine::new(&[]);
    machine.install(machine.project());
    machine.write(PROJECT_JSON, "{");
    assert!(secateur_setup::uninstall(&machine.paths, machine.project()).is_err());
    assert_eq!(machine.uninstall(Global).still_used_by, [PROJECT_TUI, PROJECT_JSON].map(|name| machine.path(name)));
    assert_eq!(machine.read(PROJECT_JSON), "{");
    std::fs::remove_dir_all(machine.path("project")).unwrap();
    machine.uninstall(Global);
    assert!(!machine.has(BINARY));
}
