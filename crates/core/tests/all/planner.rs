//! When the planner rewrites, and what it keeps.

use secateur_core::journal::Reason;
use secateur_core::session::Miss;
use secateur_core::settings::{Billing, ModelSettings, Settings};
use secateur_core::transcript::{Call, Content, Verb};

use crate::agent::{Agent, answer, call, content, filler, image, read, request, run};

fn started(mut agent: Agent) -> Agent {
    agent.say("Fix the parser.");
    agent
}

fn work(agent: &mut Agent, steps: usize, tokens: usize) -> Vec<Reason> {
    (0..steps).filter_map(|_| agent.step(agent.new_command(tokens))).collect()
}

#[test]
fn a_short_session_is_left_alone_even_on_a_cold_cache() {
    let mut agent = started(Agent::new(200_000));
    work(&mut agent, 100, 100);
    agent.now += 3_600_000;
    agent.ask();
    assert_eq!(agent.receipts, []);
    assert_eq!(agent.sent.last().unwrap().miss, Some(Miss::Expired));
}

#[test]
fn rewrites_are_rare_and_each_repays_its_price_before_the_next() {
    let mut agent = started(Agent::new(900_000));
    let reasons = work(&mut agent, 300, 1_000);
    assert!((8..=25).contains(&reasons.len()), "{} rewrites", reasons.len());
    let steps_between = (300 / reasons.len()) as f64;
    for receipt in &agent.receipts {
        assert_eq!(receipt.reason, Reason::Price);
        assert!(receipt.price > 0.0 && receipt.price < receipt.saving_per_request * steps_between);
    }
}

#[test]
fn a_pause_makes_a_rewrite_free() {
    let mut agent = started(Agent::new(200_000));
    agent.work_until_rewrite();
    work(&mut agent, 6, 1_000);
    agent.now += 6 * 60_000;
    assert_eq!(agent.ask(), Some(Reason::ColdCache));
    assert_eq!(agent.receipts.last().unwrap().price, 0.0);
}

#[test]
fn a_flat_price_by_the_request_leaves_only_the_window() {
    let mut settings = Settings::default();
    settings.models.insert("*".into(), ModelSettings { billing: Some(Billing::Requests), ..ModelSettings::default() });
    let mut agent = started(Agent::with("claude-sonnet-4-6", 150_000, settings));
    assert_eq!(work(&mut agent, 150, 1_000), [Reason::Window]);
}

#[test]
fn a_file_being_edited_stays_and_its_superseded_read_goes() {
    let mut agent = started(Agent::new(200_000));
    agent.step(read("/p/parser.rs", &format!("first version {}", filler(400))));
    agent.step(read("/p/notes.md", &format!("read once {}", filler(4_000))));
    agent.step(read("/p/parser.rs", &format!("second version {}", filler(400))));
    while agent.receipts.is_empty() {
        agent.step(content(call("edit", Verb::Edit, "/p/parser.rs", "done")));
        agent.step(run("make", &filler(2_000)));
    }
    assert_eq!(["second version", "first version", "read once"].map(|text| agent.shows(text)), [true, false, false]);
}

#[test]
fn fetching_what_was_folded_grows_the_working_set_and_it_shrinks_back() {
    let mut agent = started(Agent::new(200_000));
    let read_all = |agent: &mut Agent| {
        for i in 0..5 {
            agent.step(read(&format!("/p/{i}.rs"), &filler(5_000)));
        }
        agent.work_until_rewrite();
        agent.work_until_rewrite();
        agent.session.snapshot().appetite
    };
    assert_eq!(read_all(&mut agent), 0.0);
    let grown = read_all(&mut agent);
    assert!(grown > 0.2, "{grown}");
    assert_eq!(agent.sent.iter().filter(|sent| sent.refetch).count(), 5);
    work(&mut agent, 250, 1_000);
    assert!(agent.session.snapshot().appetite < 0.05);
}

#[test]
fn a_result_larger_than_the_window_is_cut_to_its_ends() {
    let mut agent = started(Agent::new(24_000));
    agent.step(run("cat big.log", &format!("first line\n{}last line", filler(60_000))));
    assert_eq!(agent.ask(), Some(Reason::Window));
    assert!(agent.shows("first line") && agent.shows("last line") && agent.shows("recall m1.0, offset "));
    assert!(agent.tokens <= 24_000);
}

#[test]
fn images_and_bytes_are_budgeted_like_tokens() {
    for (bytes, most) in [(1_000, 20), (3_000_000, 5)] {
        let settings = Settings { min_history_tokens: u32::MAX, ..Settings::default() };
        let mut agent = started(Agent::with("claude-sonnet-4-6", 900_000, settings));
        let mut peak = 0;
        for i in 0..30 {
            agent.step(content(Call {
                media: vec![image(bytes)],
                ..call("shot", Verb::Other, &format!("page {i}"), "taken")
            }));
            agent.ask();
            peak = peak.max(agent.session.snapshot().view.load(agent.session.live()).media);
        }
        assert_eq!(peak, most);
    }
}

#[test]
fn the_answer_that_a_short_reply_refers_to_stays() {
    let mut agent = started(Agent::new(200_000));
    agent.step(answer("Option 1: patch it. Option 2: write it again."));
    agent.say("yes, option 2");
    for _ in 0..4 {
        agent.work_until_rewrite();
    }
    let at = agent.request.iter().position(|block| block.ends_with("Option 2: write it again.")).unwrap();
    assert!(agent.request[at + 1].ends_with("yes, option 2"));
}

#[test]
fn reasoning_follows_each_provider_s_rule() {
    let kept_thoughts = |id: &str| {
        let mut agent = started(Agent::with(id, 200_000, Settings::default()));
        let think = |agent: &mut Agent, thought: &str| {
            agent.ask();
            agent.reply(vec![Content::Reasoning(thought.into()), agent.new_command(4_000)]);
        };
        (0..4).for_each(|_| think(&mut agent, "closed turn"));
        agent.say("Go on.");
        (0..2).for_each(|_| think(&mut agent, "open turn"));
        agent.settings.min_history_tokens = 0;
        agent.now += 86_400_000;
        assert_eq!(agent.ask(), Some(Reason::ColdCache), "{id}");
        ["closed turn", "open turn"].map(|thought| agent.shows(thought))
    };
    assert_eq!(kept_thoughts("deepseek-v4"), [true, true]);
    assert_eq!(kept_thoughts("claude-sonnet-4-6"), [false, true]);
    assert_eq!(kept_thoughts("claude-opus-5-5"), [false, false]);
}

#[test]
fn memory_stays_flat_over_a_long_session() {
    let mut agent = started(Agent::new(32_000));
    let mut sizes = Vec::new();
    for i in 0..1_600 {
        agent.step(content(call("write", Verb::Write, &format!("/p/dir{i}/file_{i}.rs"), &filler(300))));
        if i % 20 == 0 {
            agent.say(&format!("Request {i}. {}", filler(120)));
        }
        if i % 800 == 799 {
            sizes.push(serde_json::to_string(&agent.session.snapshot().ledger).unwrap().len());
        }
    }
    assert!(agent.session.live().len() < 100);
    assert!(sizes[1] < sizes[0] * 3 / 2, "{sizes:?}");
}

#[test]
fn a_prompt_that_has_shrunk_since_a_crowded_fold_gets_no_nudge() {
    let mut agent = started(Agent::new(200_000));
    agent.work_until_rewrite();
    let snapshot = secateur_core::journal::Snapshot { left_tokens: 190_000, ..agent.session.snapshot().clone() };
    agent.session.adopt(snapshot);
    work(&mut agent, 10, 1_000);
    assert!(
        secateur_core::planner::nudge(&agent.session, &request(agent.now, &agent.model, &agent.settings)).is_none()
    );
}
