use jiff::tz::TimeZone;
use secateur_core::model::Unit;
use secateur_core::settings::Settings;
use secateur_core::transcript::{Call, Content, Header, Message, Outcome, Part, Recording, Role, Source, Usage, Verb};
use secateur_insights::digest::{Cause, Digest};
use secateur_insights::page;
use secateur_insights::replay::replay;
use secateur_insights::report::{Coverage, Insights};
use secateur_insights::risk::{Level, assess};

const CLAUDE: &str = "anthropic/claude-sonnet-4-6";

fn prompt(minute: i64, text: &str) -> Message {
    let header = Header { time: Some(minute * 60_000), ..Header::default() };
    Message { header, parts: vec![Part::new(0, Content::Text(Source::User, text.into()))] }
}

/// `tokens` are those read from the cache and those written to it.
fn step(minute: i64, [cache_read, cache_write]: [u32; 2], content: Content) -> Message {
    let usage = Some(Usage { input: 0, cache_read, cache_write, output: 100 });
    let header = Header { role: Role::Assistant, model: Some(CLAUDE.into()), usage, ..prompt(minute, "").header };
    Message { header, parts: vec![Part::new(0, content)] }
}

fn read(file: &str) -> Content {
    let (files, result) = (vec![format!("/p/{file}")], file.repeat(5_000));
    Content::Call(Box::new(Call { tool: "read".into(), verb: Verb::Read, files, result, ..Call::default() }))
}

fn answer(text: &str) -> Content {
    Content::Text(Source::Assistant, text.into())
}

fn recording(messages: Vec<Message>) -> Recording {
    Recording { directory: "/p".into(), messages, ..Recording::default() }
}

fn digest(recording: &Recording) -> Digest {
    Digest::of(recording, &Settings::default())
}

fn with_a_pause() -> Recording {
    recording(vec![
        prompt(0, "Fix the build"),
        step(0, [0, 10_000], read("a.rs")),
        step(1, [10_000, 6_000], read("b.rs")),
        step(30, [0, 22_000], answer("Done")),
    ])
}

#[test]
fn the_shares_add_up_to_the_bill_and_an_early_read_costs_more() {
    let recording = Recording { dollars: [(CLAUDE.into(), 2.0)].into(), ..with_a_pause() };
    let costs = &digest(&recording).costs[&Unit::Dollars];
    assert!((costs.total() - 2.0).abs() < 1e-9 && (costs.by_tool.values().sum::<f64>() - 2.0).abs() < 1e-9);
    assert!(costs.by_file["a.rs"] > costs.by_file["b.rs"]);
}

#[test]
fn a_miss_costs_a_write_less_a_read_and_names_its_cause() {
    assert_eq!(digest(&with_a_pause()).costs[&Unit::Tokens].misses, [(Cause::Pause, 16_000.0 * 1.15)]);
    let uncached = recording(vec![step(0, [0, 10_000], answer("a")), step(30, [0, 11_000], answer("b"))]);
    assert_eq!(digest(&uncached).costs[&Unit::Tokens].misses, []);
}

#[test]
fn a_free_model_does_not_hide_the_dollars_of_a_paid_one() {
    let mut recording = Recording { dollars: [(CLAUDE.into(), 2.0)].into(), ..with_a_pause() };
    recording.messages[3].header.model = Some("ollama/qwen".into());
    let cost = digest(&recording).session.cost;
    assert!((cost[&Unit::Dollars] - 2.0).abs() < 1e-9 && cost[&Unit::Tokens] > 0.0);
}

#[test]
fn a_fork_is_not_billed_for_what_it_copied() {
    let session = digest(&Recording { forked: Some(600_000), ..with_a_pause() }).session;
    assert_eq!((session.messages, session.cost[&Unit::Tokens]), (1, 22_000.0 * 1.25 + 500.0));
}

#[test]
fn the_outcome_follows_the_end_of_the_session() {
    let outcome =
        |last: Vec<Message>| digest(&recording([with_a_pause().messages, last].concat())).session.outcome.label;
    let test = Call { verb: Verb::Run, subject: "cargo test".into(), outcome: Outcome::Exit(1), ..Call::default() };
    assert_eq!(outcome(vec![]), "achieved");
    assert_eq!(outcome(vec![prompt(31, "And now?")]), "abandoned");
    assert_eq!(
        outcome(vec![step(31, [0, 1], Content::Call(Box::new(test))), step(32, [0, 1], answer("So"))]),
        "failed"
    );
}

#[test]
fn each_kind_of_trouble_raises_its_own_risk() {
    let levels = |messages: Vec<Message>| assess(&[digest(&recording(messages))]).map(|risk| risk.risk_level);
    let thirty = |message: fn(i64) -> Message| (0..30).map(message).collect();
    use Level::{Green, Red};
    assert_eq!(levels(with_a_pause().messages), [Green; 4]);
    assert_eq!(levels(thirty(|i| prompt(i, "我说过不要改迁移文件"))), [Red, Green, Green, Green]);
    assert_eq!(levels(thirty(|i| step(i, [20_000, 0], read("a.rs")))), [Green, Red, Red, Green]);
    assert_eq!(levels(thirty(|i| step(i, [120_000, 0], answer("a")))), [Green, Green, Green, Red]);
}

fn page_of(recording: &Recording, unreadable: u64) -> String {
    page::insights(&Insights::new(&[digest(recording)], Coverage { unreadable, ..Coverage::default() }, &TimeZone::UTC))
}

#[test]
fn the_page_rounds_the_share_that_was_read_down_and_no_further() {
    for (unreadable, percent) in [(0, 100), (2, 33), (4, 20), (9, 10)] {
        assert!(page_of(&with_a_pause(), unreadable).contains(&format!(" {percent}% of the sessions")), "{percent}");
    }
}

#[test]
fn a_directory_may_end_in_a_separator() {
    let recording = Recording { directory: "/p/".into(), ..with_a_pause() };
    assert!(digest(&recording).costs[&Unit::Tokens].by_file.contains_key("a.rs"));
    assert!(!page_of(&recording, 0).contains("unknown"));
}

#[test]
fn a_time_out_of_range_stops_neither_a_report_nor_a_replay() {
    for time in [i64::MIN, i64::MAX] {
        let mut recording = with_a_pause();
        recording.messages[2].header.time = Some(time);
        assert!(page_of(&recording, 0).contains("4 messages"));
        assert_eq!(replay(&recording, &Settings::default(), Default::default()).steps, 3);
    }
}
