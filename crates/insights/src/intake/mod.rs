//! Tells how a request relates to the current task, from its wording and the terms that they share. No model is asked.

mod identity;
mod slice;
mod terms;

use serde::{Deserialize, Serialize};

use crate::cue::{Cue, normalise};
use crate::paths::split_path;
use crate::redact;
pub use identity::{Identity, identify};
pub use slice::{Limits, Section, Slice, select};

/// A request says what it wants at its start. The rest is pasted material.
const READ_BYTES: usize = 1_500;
/// A request with this share of its terms in the current task is about that task.
const RELATED_SHARE: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Work that does not need the current task's context.
    NewTask,
    ContinueTask,
    /// The same need, with another approach, scope or target.
    PivotTask,
    Ambiguous,
}

#[derive(Clone, Debug, Default)]
pub struct Task {
    pub goal: String,
    pub recent_prompts: Vec<String>,
    pub active_files: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub mode: Mode,
    /// From 0 to 1. It ranks the rules by how much they go on, and is not a probability.
    pub confidence: f64,
    pub evidence: Vec<String>,
    pub task_identity: Identity,
}

static NEW: Cue = Cue::new(
    "(?:new|another|different|separate|next) (?:task|topic|question|project|issue|subject)|unrelated|separately|\
     something else|start (?:fresh|afresh)|switch(?:ing)? (?:topics?|gears)|moving on|move on to|off[ -]topic|by the way|btw",
    "新任务|新的任务|新需求|新项目|另一个(?:问题|任务|项目|需求)|另一件事|换个(?:话题|问题|任务)|无关|不相关|题外话|下一个任务|顺便问",
);
static PIVOT: Cue = Cue::new(
    "instead|rather than|scrap|scratch that|forget (?:about|that|the|it)|never ?mind|on second thoughts?|abandon|ditch|\
     chang(?:e of|ed my|e the) (?:plans?|mind|direction|approach)|(?:different|another|other|wrong) (?:approach|way|direction)|\
     switch (?:it |over )?to|pivot|start over|give up|no longer|let's (?:not|just|go with)|hold on|\
     too (?:complicated|complex|much work)|isn't working out|drop (?:the|that)|actually,? (?:let's|use|no|don't|we)",
    "改用|换成|换用|改为|换个(?:思路|方案|方向|方式|方法)|换一[种个]|算了|放弃|别用|不[用要做搞].{1,16}了|别.{1,12}了|推倒|方案不行|重新(?:设计|来|做)|转向|转而|而不是|改主意|还是用",
);
static CONTINUE: Cue = Cue::new(
    "continue|carry on|keep going|go (?:on|ahead)|proceed|resume|next step|left off|finish|the rest|remaining|\
     try again|retry|do it|lgtm|(?:looks|sounds) good|option \\w|^(?:yes|yep|yeah|ok|okay|sure|next|go)$",
    "继续|接着|下一步|剩下|剩余|再试|重试|往下|做完|就这[样么]|^(?:好的?|可以|行|是的?|对|嗯)吧?$",
);
static REFERS_BACK: Cue = Cue::new(
    "still|again|also|too|as well|same|(?:did|have) you|you just|commit|push|open a pr|thanks|run the|\
     your (?:change|fix|last)|that (?:one|change|fix|didn't|broke|works)|\
     (?:run|test|commit|push|fix|rename|revert|document|explain|for|to|did) (?:it|that|them|those|these)|the tests|^(?:it|that|and|yes)",
    "还是|仍然|依然|刚才|刚刚|上面|同样|也[要加改给把]|再[加补跑改把给]|它|这个改动|提交|跑.{0,2}测试",
);
static VAGUE: Cue = Cue::new(
    "help|hmm+|hi|hello|hey|thoughts|ideas?|not sure|maybe|something|stuff|things?|whatever|better|weird|wrong|look|think",
    "帮帮?我|帮忙|看看|看一?下|怎么办|怎么样|你好|在吗|随便|东西|有点|不对劲?|感觉|想法|优化|弄|搞",
);

pub fn classify(prompt: &str, current: Option<&Task>) -> Decision {
    let text = normalise(&redact::head(prompt, READ_BYTES));
    let text = text.trim_end_matches(['.', '!', '。', '！']);
    let (mode, confidence, evidence) = match current {
        Some(task) => against(text, task),
        None => alone(text),
    };
    Decision { mode, confidence, evidence, task_identity: identify(prompt) }
}

type Verdict = (Mode, f64, Vec<String>);

fn says(words: &str) -> String {
    format!("says \"{words}\"")
}

fn names_a_subject(text: &str) -> bool {
    terms::of(&VAGUE.remove_from(&CONTINUE.remove_from(text))).len() > 1
}

fn alone(text: &str) -> Verdict {
    let no_task = "there is no current task".to_owned();
    if names_a_subject(text) {
        (Mode::NewTask, 0.9, vec![no_task])
    } else {
        (Mode::Ambiguous, 0.4, vec![no_task, "names no subject".into()])
    }
}

fn against(text: &str, task: &Task) -> Verdict {
    let known = [&task.goal].into_iter().chain(&task.recent_prompts).map(String::as_str);
    let file_names = task.active_files.iter().map(|path| split_path(path).1);
    let known: Vec<_> = known.chain(file_names.clone()).flat_map(|text| terms::of(&normalise(text))).collect();
    let asked = terms::of(text);
    let shared: Vec<_> = asked.iter().filter(|term| known.contains(term)).map(String::as_str).collect();
    let file = file_names.clone().find(|name| !name.is_empty() && text.contains(&name.to_lowercase()));
    let is_related =
        file.is_some() || shared.len() > 2 || shared.len() as f64 >= RELATED_SHARE * asked.len().max(1) as f64;

    let (mode, confidence, reason) = if let Some(words) = NEW.find(text) {
        (Mode::NewTask, if is_related { 0.7 } else { 0.9 }, Some(says(words)))
    } else if let Some(words) = PIVOT.find(text) {
        (Mode::PivotTask, if is_related { 0.85 } else { 0.7 }, Some(says(words)))
    } else if let Some(words) = CONTINUE.find(text) {
        (Mode::ContinueTask, 0.9, Some(says(words)))
    } else if text.is_empty() {
        (Mode::ContinueTask, 0.7, Some("is empty".into()))
    } else if is_related {
        (Mode::ContinueTask, 0.75, None)
    } else if let Some(words) = REFERS_BACK.find(text) {
        (Mode::ContinueTask, 0.6, Some(says(words)))
    } else if !names_a_subject(text) {
        (Mode::Ambiguous, 0.4, Some("names no subject".into()))
    } else if shared.is_empty() {
        (Mode::NewTask, 0.6, None)
    } else {
        (Mode::ContinueTask, 0.5, None)
    };
    let overlap = match shared.as_slice() {
        [] => "shares no term with the current task".to_owned(),
        shared => format!("shares with the current task: {}", shared.join(", ")),
    };
    let file = file.map(|name| format!("names the active file {name}"));
    (mode, confidence, reason.into_iter().chain(file).chain([overlap]).collect())
}
