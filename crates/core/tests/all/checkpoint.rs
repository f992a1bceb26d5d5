//! The checkpoint as the model reads it.

use secateur_core::transcript::{Call, Outcome, Verb};

use crate::agent::{Agent, answer, call, content, filler, read, run};

#[test]
fn folded_work_reads_as_a_record() {
    let mut agent = Agent::new(200_000);
    agent.settings.working_set = 0.001;
    agent.say("Add retries to the client.");
    agent.step(read("/home/dev/shop/src/client.ts", "1: export class Client {\n2:   retryLimit = 0\n3: }"));
    agent.step(run("npm view got version", "14.4.2\n"));
    let input = serde_json::json!({ "content": "export function withBackoff(maxDelay) {}" }).to_string();
    agent.step(content(Call { input, ..call("write", Verb::Write, "/home/dev/shop/src/net/retry.ts", "done") }));
    agent.step(content(call("edit", Verb::Edit, "/home/dev/shop/src/client.ts", "done")));
    let log = format!("TypeError: withBackoff is not a function\n{}1 failed, 7 passed", filler(50));
    agent.step(content(Call { outcome: Outcome::Exit(1), ..call("bash", Verb::Run, "npm test", &log) }));
    for i in 0..5 {
        agent.step(answer(&format!("Done with part {i}.")));
        agent.say(&format!("Now part {}.\nKeep the API as it is.", i + 1));
    }
    while agent.receipts.is_empty() {
        agent.step(run("make", &filler(2_000)));
    }
    insta::assert_snapshot!(agent.session.snapshot().view.checkpoint);
}

#[test]
fn changed_files_and_the_last_test_outlast_everything_else() {
    let mut agent = Agent::new(200_000);
    agent.say("Go.");
    agent.step(content(call("write", Verb::Write, "/p/early.rs", "done")));
    agent.step(run("cargo test", &format!("{}test result: ok. 12 passed", filler(50))));
    for i in 0..500 {
        agent.step(read(&format!("/p/src/module_{i}.rs"), &filler(500)));
        agent.step(run(&format!("echo {i}"), &filler(500)));
    }
    assert!(agent.shows("early.rs written m1.0") && agent.shows("12 passed"));
    assert!(secateur_core::tokens::estimate(&agent.session.snapshot().view.checkpoint) < 3_000);
}

#[test]
fn the_summaries_of_ten_thousand_turns_stay_within_their_budget() {
    use secateur_core::edits::{Dropped, Edit, Summary};
    use secateur_core::journal::{self, Action, Actor};

    let mut agent = Agent::new(200_000);
    let mut operations = Vec::new();
    for turn in 0..10_000 {
        agent.say("Go on.");
        agent.reply(vec![answer("Done.")]);
        let summary = Summary { topic: format!("Turn {turn}"), text: filler(100), tokens: 1_000 };
        let messages = 2 * turn..2 * turn + 2;
        let edits = vec![Edit::Drop(Dropped { messages, words: false, spared: Vec::new(), summary: Some(summary) })];
        let head = (turn > 0).then_some(turn);
        operations.push(journal::next(&operations, head, 2 * turn + 2, 0, Actor::Model, Action::Edit { edits }));
    }
    agent.session.set_state(secateur_core::state::State::of(&operations), Vec::new());
    agent.say("And now?");
    agent.ask();
    let checkpoint = &agent.session.snapshot().view.checkpoint;
    let summaries = checkpoint.split("\n## ").find(|section| section.starts_with("Summaries")).unwrap();
    assert!(summaries.contains("s10000 \"Turn 9999\"") && summaries.contains("older records in the archive"));
    let entries = summaries.splitn(3, '\n').nth(2).unwrap();
    assert!(secateur_core::tokens::estimate(entries) <= agent.settings.summary_tokens);
}
