//! What `status` reports as saved.

use secateur_core::model::Unit;
use secateur_core::savings::{Bills, bills};

use crate::agent::Agent;

fn after(steps: usize, window: u32) -> Bills {
    let mut agent = Agent::new(window);
    agent.say("Go.");
    for _ in 0..steps {
        agent.step(agent.new_command(1_000));
    }
    bills(&agent.sent)[&Unit::Dollars]
}

#[test]
fn a_short_session_shows_the_tool_s_overhead_as_a_loss() {
    assert!(after(5, 200_000).saved() < 0.0);
}

#[test]
fn a_long_session_saves_but_not_what_the_host_would_have_compacted() {
    let (compacting, endless) = (after(400, 170_000), after(400, 5_000_000));
    assert!(compacting.ratio() < 0.6, "{compacting:?}");
    assert!(compacting.without < endless.without * 0.6);
}
