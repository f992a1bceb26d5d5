//! The check rejects each kind of bad view.

use secateur_core::model::ReasoningRule;
use secateur_core::transcript::Content;
use secateur_core::validity::{Violation, check};
use secateur_core::view::{Covers, StandIn, View};

use crate::agent::{Agent, answer, run};

#[test]
fn each_violation_is_named() {
    let mut agent = Agent::new(200_000);
    agent.say("first");
    agent.step(answer("done"));
    agent.say("second");
    agent.reply(vec![Content::Reasoning("hmm".into()), run("a", "out"), run("b", "out")]);
    let verdict = |kept: &[u32], cover: Option<(u32, u32, StandIn)>, rule| {
        let mut view =
            View { upto: 4, kept: kept.iter().map(|&number| (number, Covers::new())).collect(), ..View::default() };
        if let Some((message, ordinal, stand_in)) = cover {
            view.kept.entry(message).or_default().insert(ordinal, stand_in);
        }
        check(&view, agent.session.live(), rule).err()
    };
    let stub = |text: &str| StandIn::Stub(text.into());
    let (all, keep) = (&[0, 1, 2, 3], ReasoningRule::KeepOpenTurn);
    assert_eq!(verdict(all, Some((3, 1, stub("folded"))), keep), None);
    assert_eq!(verdict(&[0, 9], None, keep), Some(Violation::Missing(9)));
    assert_eq!(verdict(&[3], None, keep), Some(Violation::WrongStart));
    assert_eq!(verdict(&[0, 1], None, keep), Some(Violation::WrongEnd));
    assert_eq!(verdict(&[0, 1, 3], None, keep), Some(Violation::ReplyAfterReply(3)));
    assert_eq!(verdict(all, Some((2, 0, StandIn::Nothing)), keep), Some(Violation::Blank(2)));
    assert_eq!(verdict(all, Some((3, 1, stub(" "))), keep), Some(Violation::Blank(3)));
    assert_eq!(verdict(all, Some((3, 2, StandIn::Nothing)), keep), Some(Violation::SplitStep(3)));
    assert_eq!(verdict(all, Some((1, 0, stub("other"))), keep), Some(Violation::AlteredWords(1)));
    assert_eq!(verdict(all, Some((3, 0, StandIn::Nothing)), keep), Some(Violation::Reasoning(3)));
    assert_eq!(verdict(all, None, ReasoningRule::Bound), Some(Violation::Reasoning(3)));
}
