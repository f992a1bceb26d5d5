//! Servers that take less than the host lists, and those that only look like it.

use secateur_core::session::Finding;
use secateur_core::settings::Billing;

use crate::agent::{Agent, answer};

const LISTED: u32 = 200_000;

fn started() -> Agent {
    let mut agent = Agent::new(LISTED);
    // So that only the window makes it fold.
    agent.model.billing = Billing::Requests;
    agent.say("Go.");
    agent
}

/// Works in turns of ten steps, for a server that reports `count(step, true size, last true size)`.
fn findings_with(agent: &mut Agent, count: impl Fn(u32, u32, u32) -> u32) -> Vec<Finding> {
    let (mut findings, mut last) = (Vec::new(), 0);
    for step in 0..60 {
        findings.extend(agent.session.take_finding(&agent.model));
        agent.ask();
        agent.tokens = count(step, agent.tokens, std::mem::replace(&mut last, agent.tokens));
        if step % 10 == 9 {
            agent.reply(vec![answer("Done.")]);
            agent.say("Go on.");
        } else {
            agent.reply(vec![agent.new_command(300 + 400 * (step as usize % 3))]);
        }
    }
    findings
}

fn window(agent: &Agent) -> u32 {
    agent.session.limited(agent.model.clone()).window
}

#[test]
fn every_retry_fits_and_refusals_grow_ever_rarer() {
    let mut agent = started();
    let mut refused_at = Vec::new();
    for step in 0..1_300 {
        agent.ask();
        if agent.tokens > 30_000 {
            refused_at.push(step);
            agent.session.note_refusal();
            agent.ask();
            assert!(agent.tokens < 30_000);
        }
        agent.reply(vec![agent.new_command(600)]);
    }
    let gaps: Vec<_> = refused_at.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert!(matches!(gaps[..], [50..100, 200..250, 800..850]), "{gaps:?}");
}

#[test]
fn a_refusal_by_chance_is_forgotten_and_binds_no_other_model() {
    let mut agent = started();
    agent.step(agent.new_command(9_000));
    agent.ask();
    agent.session.note_refusal();
    assert!(window(&agent) < agent.tokens);
    assert_eq!(agent.session.limited(crate::agent::model("other", LISTED, &agent.settings)).window, LISTED);
    for _ in 0..50 {
        agent.step(agent.new_command(100));
    }
    assert_eq!(window(&agent), LISTED);
}

#[test]
fn a_request_that_has_an_answer_was_not_refused() {
    let mut agent = started();
    agent.step(agent.new_command(9_000));
    agent.session.note_refusal();
    assert_eq!((window(&agent), agent.session.take_finding(&agent.model)), (LISTED, None));
}

#[test]
fn a_count_that_stops_is_named_and_becomes_the_window() {
    let mut agent = started();
    assert_eq!(findings_with(&mut agent, |_, size, _| size.min(24_000)), [Finding::Truncates { tokens: 24_000 }]);
    assert_eq!(window(&agent), 24_000);
}

#[test]
fn a_count_that_never_rose_is_named_but_shrinks_nothing() {
    let mut agent = started();
    assert_eq!(findings_with(&mut agent, |_, _, _| 4_096).first(), Some(&Finding::Truncates { tokens: 4_096 }));
    assert_eq!(window(&agent), LISTED);
}

#[test]
fn a_count_that_falls_for_an_honest_reason_is_no_truncation() {
    let none = |count: fn(u32, u32, u32) -> u32| assert_eq!(findings_with(&mut started(), count), []);
    // It counts only what it had not cached.
    none(|_, size, last| size - last);
    // It forgets each turn's reasoning.
    none(|step, size, _| size + step % 10 * 3_000);
    // The user turns tools off, twice.
    none(|step, size, _| size + 8_000 - step / 25 * 4_000);
    none(|_, size, _| size / 128 * 128);
    none(|_, _, _| 0);
}
