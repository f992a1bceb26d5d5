use std::fs::{self, Permissions};
use std::io::read_to_string;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use secateur_setup::Scope::{self, Global};
use secateur_setup::{Registration, RegistrationChange};
use serde_json::json;

use crate::machine::*;

/// Installing turns `before` into `after`, again changes nothing, and uninstalling gives `before` back.
#[track_caller]
fn assert_round_trip(before: &str, after: &str) {
    let machine = Machine::new(&[(JSONC, before)]);
    for _ in 0..2 {
        machine.install(Global);
        assert_eq!(machine.read(JSONC), after);
    }
    machine.uninstall(Global);
    assert_eq!(machine.read(JSONC), before);
}

fn mode(machine: &Machine, name: &str) -> u32 {
    machine.path(name).metadata().unwrap().mode() & 0o777
}

#[test]
fn a_fresh_machine_gets_the_program_a_config_and_a_starter() {
    let machine = Machine::new(&[]);
    let report = machine.install(Global);
    let added = |name| Registration { file: machine.path(name), change: RegistrationChange::Added };
    assert_eq!(report.registrations, [JSON, TUI_JSONC].map(added));
    assert_eq!(machine.json(JSON)["plugin"], json!(["$PLUGIN"]));
    assert_eq!(machine.read(&format!("{PLUGIN}/../bin/secateur")), "binary");
    assert_eq!(machine.read(&format!("{PLUGIN}/hosts/one.ts")), "// one");
    assert_eq!((mode(&machine, ".local/share/secateur"), mode(&machine, BINARY)), (0o700, 0o700));

    let starter = fs::read_to_string(report.starter.unwrap()).unwrap();
    let starter = serde_json::Value::from(secateur_config::jsonc::parse(&starter).unwrap().value.unwrap());
    let schema = machine.path(".local/share/secateur/secateur.schema.json");
    assert_eq!(starter, json!({ "$schema": format!("file://{}", schema.display()) }));
    assert!(schema.exists());
}

#[test]
fn existing_settings_get_no_starter() {
    let machine = Machine::new(&[(".config/opencode/secateur.json", "{}")]);
    assert_eq!(machine.install(Global).starter, None);
    assert!(!machine.has(".config/opencode/secateur.jsonc"));
}

#[test]
fn layout_and_comments_survive() {
    assert_round_trip("{}", r#"{"plugin": ["$PLUGIN"]}"#);
    assert_round_trip("{\n}\n", "{\n  \"plugin\": [\"$PLUGIN\"]\n}\n");
    assert_round_trip(r#"{ "a": 1 }"#, r#"{ "a": 1, "plugin": ["$PLUGIN"] }"#);
    assert_round_trip(r#"{"plugin": []}"#, r#"{"plugin": ["$PLUGIN"]}"#);
    assert_round_trip(r#"{"plugin": [ "a" /* x, */ ]}"#, r#"{"plugin": [ "a", /* x, */ "$PLUGIN" ]}"#);
    assert_round_trip(r#"{"plugin": ["a",]}"#, r#"{"plugin": ["a", "$PLUGIN",]}"#);
    assert_round_trip(r#"{"plugin": [], "plugin": []}"#, r#"{"plugin": [], "plugin": ["$PLUGIN"]}"#);
    assert_round_trip(
        "\u{feff}// é\r\n{\r\n\t\"a\": 1 // why\r\n\t// \"b\": 2\r\n}",
        "\u{feff}// é\r\n{\r\n\t\"a\": 1, // why\r\n\t// \"b\": 2\r\n\t\"plugin\": [\"$PLUGIN\"]\r\n}",
    );
    assert_round_trip(
        "{\n    \"plugin\": [\n        \"a\", // why\n    ],\n}\n",
        "{\n    \"plugin\": [\n        \"a\", // why\n        \"$PLUGIN\",\n    ],\n}\n",
    );
    assert_round_trip(
        "{\n  \"plugin\": [\n    // \"a\"\n  ]\n}\n",
        "{\n  \"plugin\": [\n    // \"a\"\n    \"$PLUGIN\"\n  ]\n}\n",
    );
    assert_round_trip("{\n  \"a\": 1 // why  \n}", "{\n  \"a\": 1, // why  \n  \"plugin\": [\"$PLUGIN\"]\n}");
}

#[test]
fn a_config_of_only_comments_keeps_them() {
    let machine = Machine::new(&[(JSONC, "// later")]);
    machine.install(Global);
    assert_eq!(machine.read(JSONC), "// later\n{\n  \"plugin\": [\"$PLUGIN\"]\n}\n");
}

#[test]
fn a_linked_config_stays_a_link_with_its_mode() {
    let machine = Machine::new(&[("dotfiles/opencode.json", "{}"), (".config/opencode/AGENTS.md", "")]);
    fs::set_permissions(machine.path("dotfiles/opencode.json"), Permissions::from_mode(0o640)).unwrap();
    symlink("../../dotfiles/opencode.json", machine.path(JSON)).unwrap();
    machine.install(Global);
    assert!(machine.path(JSON).is_symlink());
    assert_eq!(machine.json("dotfiles/opencode.json")["plugin"], json!(["$PLUGIN"]));
    assert_eq!(mode(&machine, JSON), 0o640);
}

#[test]
fn a_config_that_cannot_be_edited_stops_everything() {
    let cases: [(&[u8], &str); 5] = [
        (b"{\n  \"apiKey\": secret\n}", "line 2, column 13: unexpected word"),
        (b"[]", "it does not hold a JSON object"),
        (br#"{"plugin": "a"}"#, "\"plugin\" is not a list"),
        (b"\xff\xfe{\0}\0", "it is not UTF-8"),
        (b"{}", "it is read-only"),
    ];
    for (bytes, reason) in cases {
        let machine = Machine::new(&[(JSON, "")]);
        fs::write(machine.path(JSON), bytes).unwrap();
        fs::set_permissions(machine.path(JSON), Permissions::from_mode(0o444)).unwrap();
        assert_eq!(machine.install_error(Global), format!("cannot edit $HOME/{JSON}: {reason}; no config was changed"));
        assert_eq!(fs::read(machine.path(JSON)).unwrap(), bytes);
        assert!(!machine.has(".local"));
    }
}

#[test]
fn the_entry_joins_the_list_that_the_first_host_reads() {
    let machine = Machine::new(&[(JSON, r#"{"plugin": ["a"]}"#), (JSONC, "{}")]);
    machine.install(Global);
    assert_eq!((machine.json(JSON), machine.json(JSONC)), (json!({"plugin": ["a", "$PLUGIN"]}), json!({})));
}

#[test]
fn a_list_in_the_legacy_file_is_not_hidden() {
    let machine = Machine::new(&[(LEGACY, r#"{"plugin": ["a"]}"#)]);
    machine.install(Global);
    assert_eq!(machine.json(LEGACY)["plugin"], json!(["a", "$PLUGIN"]));
    assert_eq!((&machine.json(JSON)["plugins"], machine.json(JSON).get("plugin")), (&json!(["$PLUGIN"]), None));
    assert_eq!(machine.complaints(), [""; 0]);
}

#[test]
fn a_custom_config_directory_takes_the_entry() {
    let machine = Machine::new(&[(JSON, r#"{"plugin": ["a"]}"#)]).with_var("OPENCODE_CONFIG_DIR", "$HOME/custom");
    machine.install(Global);
    assert_eq!(machine.json("custom/opencode.json")["plugin"], json!(["$PLUGIN"]));
    assert_eq!(machine.json(JSON)["plugin"], json!(["a"]));
}

#[test]
fn an_entry_that_the_user_wrote_is_kept() {
    let specs =
        ["$PLUGIN", "$PLUGIN/", "file://$PLUGIN", "{env:DATA}/secateur/plugin", "../../.local/share/secateur/plugin"];
    for spec in specs {
        let config = format!(r#"{{"plugin": [["{spec}", {{"tailSteps": 9}}]]}}"#);
        let machine = Machine::new(&[(JSON, &config)]).with_var("DATA", "$HOME/.local/share");
        assert_eq!(machine.install(Global).registrations[0].change, RegistrationChange::Kept);
        assert_eq!(machine.read(JSON), config);
    }
}

#[test]
fn options_are_carried_to_the_host_that_lacks_an_entry() {
    let machine = Machine::new(&[(JSON, r#"{"plugins": [{"package": "$PLUGIN", "options": {"tailSteps": 9}}]}"#)]);
    machine.install(Global);
    assert_eq!(machine.json(JSON)["plugin"], json!([["$PLUGIN", {"tailSteps": 9}]]));
    assert_eq!(machine.json(JSON)["plugins"][0]["options"], json!({"tailSteps": 9}));
}

#[test]
fn an_entry_for_another_copy_is_repointed() {
    for spec in ["$HOME/checkout", "/gone/secateur/plugin", "opencode-secateur@0.1.0"] {
        let config = |spec| format!(r#"{{"plugin": [["{spec}", /* mine */ {{"tailSteps": 9}}]]}}"#);
        let machine = Machine::new(&[(JSON, &config(spec)), ("checkout/package.json", MANIFEST)]);
        assert_eq!(machine.install(Global).registrations[0].change, RegistrationChange::Repointed);
        assert_eq!(machine.read(JSON), config("$PLUGIN"));
    }
}

#[test]
fn a_project_is_registered_at_its_root() {
    let machine = Machine::new(&[("project/src/main.rs", "")]);
    machine.install(Scope::Project(machine.path("project/src")));
    assert_eq!(machine.json(PROJECT_JSON)["plugin"], json!(["$PLUGIN"]));
    assert!(!machine.has("project/.opencode") && !machine.has(".config"));
    assert_eq!(machine.install_error(Scope::Project(machine.path("typo"))), "$HOME/typo is not a directory");
}

#[test]
fn a_project_with_a_config_gets_no_second_one() {
    let machine = Machine::new(&[("project/.opencode/opencode.jsonc", "{}")]);
    machine.install(machine.project());
    assert_eq!(machine.json("project/.opencode/opencode.jsonc")["plugin"], json!(["$PLUGIN"]));
    assert!(!machine.has(PROJECT_JSON));
}

#[test]
fn a_global_install_already_covers_a_project() {
    let machine = Machine::new(&[]);
    machine.install(Global);
    let kept = |name| Registration { file: machine.path(name), change: RegistrationChange::Kept };
    assert_eq!(machine.install(machine.project()).registrations, [JSON, TUI_JSONC].map(kept));
    assert!(!machine.has(PROJECT_JSON) && !machine.has(PROJECT_TUI));
}

#[test]
fn an_upgrade_touches_only_what_changed() {
    let mut machine = Machine::new(&[]);
    machine.install(Global);
    let running = fs::File::open(machine.path(BINARY)).unwrap();
    let inode = |machine: &Machine| machine.path(PLUGIN).join("package.json").metadata().unwrap().ino();
    let before = inode(&machine);

    machine.write("build/secateur", "newer");
    machine.plugin = vec![("package.json", MANIFEST), ("server.ts", "// newer")];
    let report = machine.install(Global);
    assert_eq!(report.written, [machine.path(BINARY), machine.path(PLUGIN).join("server.ts")]);
    assert_eq!(report.removed, [machine.path(PLUGIN).join("hosts")]);
    assert_eq!(inode(&machine), before);
    assert_eq!((read_to_string(running).unwrap(), machine.read(BINARY)), ("binary".into(), "newer".into()));
}

#[test]
fn the_installed_binary_can_repair_the_install() {
    let mut machine = Machine::new(&[]);
    machine.install(Global);
    fs::remove_dir_all(machine.path("build")).unwrap();
    fs::remove_dir_all(machine.path(PLUGIN)).unwrap();
    machine.binary = machine.path(BINARY);
    assert_eq!(machine.install(Global).written.len(), machine.plugin.len());
    assert_eq!((machine.read(BINARY), machine.complaints()), ("binary".into(), vec![]));
}

#[test]
fn a_linked_plugin_directory_is_replaced_and_not_emptied() {
    let machine = Machine::new(&[("checkout/server.ts", "// server"), ("checkout/notes.md", "mine"), (BINARY, "")]);
    symlink(machine.path("checkout"), machine.path(PLUGIN)).unwrap();
    machine.install(Global);
    assert!(!machine.path(PLUGIN).is_symlink() && !machine.has("checkout/package.json"));
    assert_eq!(machine.read("checkout/notes.md"), "mine");
    assert_eq!(machine.read(&format!("{PLUGIN}/server.ts")), "// server");
}

#[test]
fn any_spacing_comes_back_byte_for_byte() {
    let gaps = ["", " ", "\n  ", " \r\n\r\n\t", " // ],\n", "/* },\n */"];
    for layout in [r#"{1"a": 02}3"#, r#"{"a": 01,2}3"#, r#"{"plugin": [1"a"2]3}"#, r#"{"plugin": ["a"1,2]3}"#, "1{2}3"]
    {
        for (inner, outer) in gaps.into_iter().flat_map(|inner| gaps.map(|outer| (inner, outer))) {
            let before = layout.replace('1', outer).replace('2', inner).replace('3', outer);
            let machine = Machine::new(&[(JSONC, &before)]);
            machine.install(Global);
            assert_eq!(machine.complaints(), [""; 0], "{before:?}");
            machine.uninstall(Global);
            assert_eq!(machine.read(JSONC), before);
        }
    }
}
