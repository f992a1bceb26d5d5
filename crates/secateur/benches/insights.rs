//! Times `secateur insights` on made-up histories, and takes its peak memory from GNU time.
//!
//! `cargo bench --bench insights -- 1000 10000` gives the numbers of sessions.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/all/home.rs"]
mod home;
#[path = "../tests/all/host_database.rs"]
mod host_database;

use std::process::Command;

use secateur_insights::sample;

const MESSAGES: usize = 100;
const RUNS: usize = 3;

fn main() {
    let sizes: Vec<u64> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    for sessions in if sizes.is_empty() { vec![1_000] } else { sizes } {
        let home = home::Home::new();
        let path = home.path(".local/share/opencode/opencode.db");
        let db = host_database::create(&path);
        for seed in 0..sessions {
            let mut recording = sample::session_of(8, seed);
            recording.messages.truncate(MESSAGES);
            recording.directory = format!("/srv/project-{}", seed % 20);
            host_database::insert(&db, &format!("ses_{seed:06}"), &recording, 0);
        }
        let meta = &home.json(&["insights"])["meta"];
        let megabytes = path.metadata().unwrap().len() / 1_000_000;
        println!("{} sessions, {} messages, {megabytes} MB of database", meta["sessions"], meta["messages"]);
        for _ in 0..RUNS {
            let mut timed = Command::new("/usr/bin/time");
            timed.args(["-f", "  %e s, %U s user, %S s system, %M KiB", env!("CARGO_BIN_EXE_secateur"), "insights"]);
            let output = timed.env_clear().env("HOME", home.path("")).current_dir(home.path("project")).output();
            print!("{}", String::from_utf8_lossy(&output.expect("GNU time is installed").stderr));
        }
    }
}
