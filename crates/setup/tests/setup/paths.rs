use std::path::Path;

use secateur_setup::Paths;

use crate::machine::Machine;

#[test]
fn data_follows_xdg_unless_it_is_empty() {
    let paths = Paths::new(Path::new("/home/a"));
    assert_eq!(paths.clone().with_var("XDG_DATA_HOME", "").data_dir(), Path::new("/home/a/.local/share/secateur"));
    assert_eq!(paths.with_var("XDG_DATA_HOME", "/data/").host_data_dir(), Path::new("/data/opencode"));
}

#[test]
fn settings_go_from_global_to_the_nearest_directory() {
    let machine = Machine::new(&[]).with_var("OPENCODE_CONFIG_DIR", "$HOME/custom");
    let dirs = [".config/opencode", "custom", "project", "project/.opencode", "project/app", "project/app/.opencode"];
    let files = dirs.map(|dir| ["secateur.json", "secateur.jsonc"].map(|name| machine.path(dir).join(name)));
    assert_eq!(machine.paths.config_files(&machine.path("project/lib/../app")), files.concat());
}

#[test]
fn project_settings_are_off_when_the_hosts_are() {
    let machine = Machine::new(&[]).with_var("OPENCODE_DISABLE_PROJECT_CONFIG", "1");
    let global = ["secateur.json", "secateur.jsonc"].map(|name| machine.path(".config/opencode").join(name));
    assert_eq!(machine.paths.config_files(&machine.path("project")), global);
}
