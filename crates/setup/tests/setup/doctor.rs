use std::fs;

use secateur_setup::Scope::Global;

use crate::machine::*;

const HOOK: &str = r#"({"experimental.chat.messages.transform": trim})"#;

/// The files are written after a global install.
fn installed(files: &[(&str, &str)]) -> Machine {
    let machine = Machine::new(&[]);
    machine.install(Global);
    files.iter().for_each(|(name, text)| machine.write(name, text));
    machine
}

/// There is one complaint for each of `starts`.
#[track_caller]
fn assert_complaints(machine: &Machine, starts: &[&str]) {
    let complaints = machine.complaints();
    let all_match = complaints.iter().zip(starts).all(|(complaint, start)| complaint.starts_with(start));
    assert!(complaints.len() == starts.len() && all_match, "{complaints:#?}");
}

#[test]
fn a_fresh_install_is_healthy() {
    assert_complaints(&Machine::new(&[]), &["Problem: Secateur is not installed"]);
    assert_complaints(&installed(&[]), &[]);
}

#[test]
fn a_stale_install_names_its_files() {
    let mut machine = installed(&[("build/secateur", "newer"), (&format!("{PLUGIN}/old.ts"), "")]);
    machine.version = "2.0.0";
    let start = "Problem: The install in $HOME/.local/share/secateur";
    let stale = format!("{start} (1.0.0) differs from this Secateur (2.0.0) in bin/secateur, plugin/old.ts.");
    assert_complaints(&machine, &[&stale]);
    fs::remove_dir_all(machine.path(PLUGIN)).unwrap();
    assert_complaints(&machine, &[&format!("{start} lacks plugin/package.json, plugin/server.ts")]);
}

#[test]
fn an_entry_for_a_missing_directory_is_stale() {
    let machine = installed(&[(PROJECT_JSON, r#"{"plugin": ["/gone/secateur/plugin"]}"#)]);
    assert_complaints(&machine, &["Problem: Secateur is registered at a path that does not exist: /gone/secateur"]);
}

#[test]
fn only_different_registrations_are_a_double_install() {
    let listing = |spec| {
        installed(&[(PROJECT_JSON, &format!(r#"{{"plugin": ["{spec}"]}}"#)), ("my copy/package.json", MANIFEST)])
    };
    assert_complaints(&listing("file://$PLUGIN"), &[]);
    assert_complaints(&listing("file://$HOME/my%20copy"), &["Problem: Secateur is installed more than once"]);
    assert_complaints(&listing("opencode-secateur"), &["Problem: Secateur is installed more than once"]);
    assert_complaints(&listing("$PLUGIN/"), &["Problem: OpenCode 1: Secateur is installed more"]);
    let loose = installed(&[("project/.opencode/plugins/copy/package.json", MANIFEST)]);
    assert_complaints(&loose, &["Problem: OpenCode 2: Secateur is installed more than once"]);
}

#[test]
fn a_checkout_is_not_the_installed_copy() {
    let machine = Machine::new(&[(JSON, r#"{"plugin": ["~/checkout"]}"#), ("checkout/package.json", MANIFEST)]);
    assert_complaints(&machine, &["Warning: Secateur loads from $HOME/checkout", "Warning: OpenCode 1: No tui.json"]);
}

#[test]
fn the_npm_package_is_a_sound_install() {
    let listed = r#"{"plugin": ["opencode-secateur@1.0.0"]}"#;
    assert_complaints(&Machine::new(&[(JSON, listed), (&JSON.replace("opencode.json", "tui.json"), listed)]), &[]);
}

#[test]
fn a_hidden_list_is_found_and_installing_mends_it() {
    let machine = installed(&[(JSONC, r#"{"plugin": ["a"]}"#)]);
    assert_complaints(&machine, &["Problem: OpenCode 1: Secateur is not installed"]);
    machine.install(Global);
    assert_complaints(&machine, &[]);
}

#[test]
fn a_removal_switches_secateur_off() {
    let machine = installed(&[(PROJECT_JSON, r#"{"plugins": ["-secateur"]}"#)]);
    assert_complaints(&machine, &["Problem: OpenCode 2: Secateur is switched off by -secateur"]);
}

#[test]
fn known_rivals_are_found_by_name() {
    let list = r#"{"plugin": ["@tarquinen/opencode-dcp@latest", ["git+https://me:secret@example.com/opencode-acp.git#v1", {}],
        "opencode-tree-sitter"], "plugins": [{"package": "mega-smart-context"}]}"#;
    let machine = installed(&[(PROJECT_JSON, list), ("project/.opencode/plugins/contextos-guard.js", "")]);
    assert_complaints(
        &machine,
        &[
            "Problem: ContextOS also manages the context: $HOME/project/.opencode/plugins/contextos-guard.js.",
            "Problem: DCP also manages the context: @tarquinen/opencode-dcp (listed in $HOME/project/opencode.json).",
            "Problem: ACP also manages the context: opencode-acp (listed in",
            "Problem: OpenCode 2: mega-smart-context also",
        ],
    );
}

#[test]
fn other_rivals_are_found_by_their_hooks() {
    let (first, second) = (HOOK, "ctx.session.hook(\n  'context', trim)");
    let machine = installed(&[
        (PROJECT_JSON, r#"{"plugin": ["one", "@scope/two@1.2.3", "./harmless"]}"#),
        (".config/opencode/plugin/trim.ts", first),
        (".cache/opencode/packages/one@latest/node_modules/one/dist/index.js", first),
        (".cache/opencode/npm/@scope/two@1.2.3/17/node_modules/@scope/two/index.js", second),
        (".cache/opencode/packages/unlisted@latest/node_modules/unlisted/index.js", first),
        ("project/harmless/index.ts", "ctx.session.hook('retry', (context) => {})"),
        ("project/harmless/types.d.ts", first),
        ("project/harmless/node_modules/sdk/index.js", first),
    ]);
    assert_complaints(
        &machine,
        &[
            "Warning: $HOME/.config/opencode/plugin/trim.ts uses the `experimental.chat.messages.transform` hook",
            "Warning: one (listed in",
            "Warning: @scope/two (listed in $HOME/project/opencode.json) uses the `context` hook",
        ],
    );
}

#[test]
fn compaction_is_judged_after_layering() {
    let machine = installed(&[(JSONC, r#"{"compaction": {"auto": false, "prune": true}}"#)]);
    let off = format!("Problem: Automatic compaction is switched off by $HOME/{JSONC}");
    assert_complaints(&machine, &[&off, "Warning: OpenCode 1: Pruning is switched on"]);
    machine.write(PROJECT_JSON, r#"{"compaction": {"auto": true, "prune": false}}"#);
    assert_complaints(&machine, &[]);
}

#[test]
fn the_environment_can_switch_compaction_off() {
    let machine = installed(&[]).with_var("OPENCODE_DISABLE_AUTOCOMPACT", "TRUE");
    assert_complaints(&machine, &["Problem: OpenCode 1: Automatic compaction is switched off by OPENCODE_DISABLE"]);
    let machine = installed(&[]).with_var("OPENCODE_CONFIG_CONTENT", r#"{"compaction": {"auto": false}}"#);
    assert_complaints(&machine, &["Problem: Automatic compaction is switched off by OPENCODE_CONFIG_CONTENT"]);
}

#[test]
fn a_broken_config_is_located_and_not_quoted() {
    let machine = installed(&[(PROJECT_JSON, r#"{"provider": {"apiKey": secret}}"#)]);
    assert_eq!(
        machine.complaints(),
        ["Problem: Cannot read $HOME/project/opencode.json: line 1, column 25: unexpected word."]
    );
}

#[test]
fn a_project_cannot_have_a_variable_printed() {
    let list = r#"{"plugin": ["/{env:KEY}/secateur/plugin", "@{env:KEY}/opencode-acp"]}"#;
    assert_complaints(
        &installed(&[(PROJECT_JSON, list)]).with_var("KEY", "secret"),
        &[
            "Problem: Secateur is registered at a path that does not exist: plugin[0] (listed in $HOME/project/",
            "Problem: ACP also manages the context: plugin[1] (listed in $HOME/project/opencode.json).",
        ],
    );
}

#[test]
fn a_package_is_looked_for_only_in_the_cache() {
    let machine = installed(&[(PROJECT_JSON, r#"{"plugin": ["a/../../../../private"]}"#), ("private/a.js", HOOK)]);
    fs::create_dir_all(machine.path(".cache/opencode/node_modules/a")).unwrap();
    assert_complaints(&machine, &[]);
}

#[test]
fn all_plugins_share_one_limit_on_the_source_that_is_read() {
    let list = r#"{"plugin": ["./one", "./two", "./three"]}"#;
    let machine = installed(&[(PROJECT_JSON, list), ("project/one/a.js", HOOK), ("project/three/a.js", HOOK)]);
    fs::File::create(machine.path("project/one/b.js")).unwrap().set_len(100 << 20).unwrap();
    std::os::unix::fs::symlink("one", machine.path("project/two")).unwrap();
    assert_complaints(
        &machine,
        &[
            "Warning: $HOME/project/one (listed in $HOME/project/opencode.json) uses the",
            "Warning: $HOME/project/two (listed in $HOME/project/opencode.json) was not searched for hooks",
            "Warning: $HOME/project/three (listed in $HOME/project/opencode.json) uses the",
        ],
    );
}

#[test]
fn the_number_of_plugins_is_limited() {
    let names: Vec<_> = (0..=200).map(|number| format!("p{number}")).collect();
    let machine = installed(&[(PROJECT_JSON, &serde_json::json!({ "plugin": names }).to_string())]);
    assert_complaints(&machine, &["Problem: Cannot read $HOME/project/opencode.json: it lists over 200 plugins."]);
    let machine = installed(&[]);
    names.iter().for_each(|name| machine.write(&format!("project/.opencode/plugins/{name}.js"), HOOK));
    assert_eq!(machine.complaints().len(), 200);
}
