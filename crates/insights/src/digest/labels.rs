//! Guesses at a session's kind of task, its outcome and its frictions. Each guess carries what it rests on.

use std::collections::{BTreeMap, HashSet};

use secateur_core::ledger::is_test;
use secateur_core::text::{self, count};
use secateur_core::transcript::{Call, Message, Outcome, Role, Source, Verb};
use serde::{Deserialize, Serialize};

use crate::cue::{Cue, earliest, normalise};
use crate::redact::quote;

/// A prompt shows its intent and its mood at its start.
const READ_BYTES: usize = 400;
const QUOTED_CHARS: usize = 140;
/// A shorter prompt, such as "go on", is repeated in any healthy session.
const MIN_REPEATED_BYTES: usize = 24;
const MIN_FAILURES: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inferred {
    pub label: String,
    pub evidence: String,
}

fn inferred(label: &str, evidence: impl Into<String>) -> Inferred {
    Inferred { label: label.to_owned(), evidence: evidence.into() }
}

static TASKS: [(&str, Cue); 10] = [
    ("debug", Cue::new("fix|bugs?|debug|errors?|crash\\w*|broken|fail\\w*", "修复|报错|调试|崩溃|失败")),
    ("refactor", Cue::new("refactor\\w*|rename|clean ?up|simplify|restructure", "重构|重命名|整理|简化")),
    ("config", Cue::new("config\\w*|settings?|set ?up|install|upgrade", "配置|设置|安装|升级")),
    ("docs", Cue::new("document\\w*|readme|changelog|blog", "文档|注释|博客")),
    ("design", Cue::new("design|architect\\w*|plan", "设计|架构|规划")),
    ("review", Cue::new("review|audit", "审查|评审|检查")),
    ("data", Cue::new("sql|csv|dataset|database|query", "数据|查询")),
    ("devops", Cue::new("deploy\\w*|docker|ci|release|commit|kubernetes", "部署|发布|流水线|提交")),
    ("research", Cue::new("research|explain|investigate|compare|why|how does", "调研|研究|解释|比较|为什么")),
    ("implement", Cue::new("implement|add|build\\w*|create|write|support|update", "实现|添加|新增|创建|开发|写")),
];
static FORGOTTEN: Cue = Cue::new(
    "(?:i|we) (?:already|just) (?:told|said|asked)|i told you|as i said|you forgot",
    "我说过|你忘了|已经告诉|刚才说了",
);
static COMPLAINTS: [(&str, Cue); 4] = [
    ("misunderstanding", Cue::new("not what i|i meant|misunderst\\w+", "不是这个意思|理解错|我的意思是")),
    (
        "excessive_changes",
        Cue::new(
            "didn't ask|too many changes|over-?engineer\\w*|(?:revert|undo) (?:that|it|those)",
            "改太多|没让你|撤销",
        ),
    ),
    (
        "introduced_bugs",
        Cue::new("(?:you|that|this) broke|no longer works|now it (?:fails|crashes)", "改坏|弄坏|现在报错"),
    ),
    (
        "corrections",
        Cue::new(
            "^(?:no|nope|wrong)|still (?:fail\\w*|broken|not|doesn't|wrong)|didn't work",
            "^不对|还是不行|还是报错|错了",
        ),
    ),
];
static GAVE_UP: Cue =
    Cue::new("i (?:couldn't|could not|can't|cannot|was unable|am unable|wasn't able)", "我无法|未能|没能");

fn opening(text: &str) -> String {
    normalise(text::head(text, READ_BYTES))
}

pub fn task(request: &str, title: &str) -> Inferred {
    let found = |place: &str, text: &str| {
        earliest(&TASKS, &opening(text))
            .map(|(label, words)| inferred(label, format!("the {place} says \"{}\"", quote(words, 20))))
    };
    found("request", request).or_else(|| found("title", title)).unwrap_or_else(|| inferred("other", "no telling word"))
}

pub fn outcome(messages: &[Message]) -> Inferred {
    let is_exchange = |message: &&Message| message.is_prompt() || message.is_step();
    let Some(last) = messages.iter().rfind(is_exchange).filter(|last| last.header.role == Role::Assistant) else {
        return inferred("abandoned", "the last prompt has no answer");
    };
    let Some(answer) = last.contents().next_back().and_then(|(_, content)| content.text_from(Source::Assistant)) else {
        return inferred("abandoned", "it stops in the middle of a turn");
    };
    let turn = messages.iter().rev().take_while(|message| !message.is_prompt());
    let newest_calls = || turn.clone().flat_map(|message| message.calls().rev()).map(|(_, call)| call);
    let last_test = newest_calls().find(|call| is_test(call));
    let todos = newest_calls().find(|call| matches!(call.verb, Verb::OpenTodos | Verb::CloseTodos));
    match last_test {
        _ if GAVE_UP.find(&opening(answer)).is_some() => inferred("failed", quote(answer, QUOTED_CHARS)),
        Some(test) if test.outcome != Outcome::Done => {
            inferred("failed", format!("the last test run failed: {}", quote(&test.subject, 80)))
        }
        _ if todos.is_some_and(|call| call.verb == Verb::OpenTodos) => inferred("partial", "todos are still open"),
        Some(_) => inferred("achieved", "it ends with an answer, and the last test run passed"),
        None => inferred("achieved", "it ends with an answer; no test ran in the last turn"),
    }
}

/// The prompts in which the user had to say something again, each with the friction that it shows.
pub fn restatements<'p>(prompts: &[&'p str]) -> impl Iterator<Item = (&'static str, &'p str)> {
    let mut seen = HashSet::new();
    prompts.iter().filter_map(move |&prompt| match () {
        _ if FORGOTTEN.find(&opening(prompt)).is_some() => Some(("lost_context", prompt)),
        _ if prompt.len() >= MIN_REPEATED_BYTES && !seen.insert(prompt.trim()) => {
            Some(("repeated_instruction", prompt))
        }
        _ => None,
    })
}

/// Each kind once, with its first example.
pub fn frictions(messages: &[Message], prompts: &[&str]) -> Vec<Inferred> {
    let complaints =
        prompts.iter().skip(1).filter_map(|&prompt| Some((earliest(&COMPLAINTS, &opening(prompt))?.0, prompt)));
    let mut found = BTreeMap::new();
    for (label, prompt) in restatements(prompts).chain(complaints) {
        found.entry(label).or_insert_with(|| quote(prompt, QUOTED_CHARS));
    }
    let calls = messages.iter().flat_map(Message::calls).map(|(_, call)| call);
    let failed: Vec<&Call> = calls.filter(|call| call.outcome == Outcome::Failed).collect();
    if failed.len() >= MIN_FAILURES {
        let (times, Call { tool, result, .. }) = (count(failed.len() as u64, "failed call"), failed[0]);
        found.insert("tool_failure", format!("{times}, first {}: {}", quote(tool, 40), quote(result, QUOTED_CHARS)));
    }
    found.into_iter().map(|(label, evidence)| inferred(label, evidence)).collect()
}
