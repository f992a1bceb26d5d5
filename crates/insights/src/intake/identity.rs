//! What a request is about, how far it reaches and how long it is likely to matter.

use std::sync::LazyLock;

use regex::Regex;
use secateur_core::{names, text};
use serde::{Deserialize, Serialize};

use super::READ_BYTES;
use crate::cue::{Cue, earliest, normalise};
use crate::redact;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// `project`, `capability`, `platform` or `preference`
    pub domain: String,
    /// `file`, `command`, `symbol`, `capability` or `text`
    pub object_type: String,
    pub object_name: Option<String>,
    /// `file`, `module`, `project` or `global`
    pub scope: String,
    /// `one_shot`, `iterative`, `ongoing` or `uncertain`
    pub durability: String,
    /// From 0 to 1. It rises with each field that rests on words of the request.
    pub confidence: f64,
    pub evidence: Vec<String>,
}

static DOMAINS: [(&str, Cue); 3] = [
    (
        "preference",
        Cue::new("i prefer|from now on|my preference|always (?:answer|reply|respond)", "我喜欢|偏好|以后都|从现在起"),
    ),
    ("capability", Cue::new("skills?|subagents?|mcp|slash command|agents\\.md", "技能|子代理|斜杠命令")),
    (
        "platform",
        Cue::new(
            "opencode|docker|kubernetes|ci|deploy\\w*|toolchain|operating system",
            "部署|操作系统|流水线|环境变量",
        ),
    ),
];
static SCOPES: [(&str, Cue); 3] = [
    ("global", Cue::new("(?:all|every) (?:my )?projects?|globally", "所有项目|全局")),
    ("project", Cue::new("project|repo(?:sitory)?|codebase|app(?:lication)?|everywhere", "项目|仓库|代码库|应用")),
    (
        "module",
        Cue::new("module|package|crate|component|service|folder|directory|endpoint", "模块|组件|服务|目录|接口"),
    ),
];
static DURABILITIES: [(&str, Cue); 3] = [
    ("ongoing", Cue::new("always|never|from now on|every time|maintain", "总是|永远|以后|每次|长期")),
    (
        "iterative",
        Cue::new(
            "implement|build(?:ing)?|refactor|migrate|design|add|continue|improve|plan",
            "实现|开发|重构|迁移|设计|添加|继续|优化",
        ),
    ),
    (
        "one_shot",
        Cue::new("fix|rename|explain|what|why|quick(?:ly)?|typo|commit|show", "修复|重命名|解释|为什么|是什么|提交"),
    ),
];
/// Each pattern's group is the name.
static OBJECTS: LazyLock<[(&str, Regex); 3]> = LazyLock::new(|| {
    let extensions = "rs|[jt]sx?|mjs|py|go|java|kt|rb|php|cs|cpp|[ch]|swift|vue|md|jsonc?|ya?ml|toml|html|css|sql|sh";
    [
        // Without a folder, a capital suggests a product such as Next.js.
        (
            "file",
            format!(r"\b((?:[\w.-]+[/\\])+[\w.-]+\.(?:{extensions})|[a-z_][\w.-]*\.(?:{extensions})|[A-Z]+\.md)\b"),
        ),
        ("command", r"(?:^|[\s`])(/[a-z][\w-]+|(?:npm|pnpm|bun|cargo|git|docker) (?:run )?[a-z]+)(?:[\s`,.]|$)".into()),
        ("symbol", r"`([\w:.-]{3,60})(?:\(\))?`".into()),
    ]
    .map(|(kind, source)| (kind, Regex::new(&format!("(?-u){source}")).unwrap()))
});

pub fn identify(prompt: &str) -> Identity {
    let text = redact::head(prompt, READ_BYTES);
    let lower = normalise(&text);
    let [domain, scope, durability] = [&DOMAINS, &SCOPES, &DURABILITIES].map(|table| earliest(table, &lower));
    let marked = OBJECTS.iter().find_map(|(kind, regex)| Some((*kind, regex.captures(&text)?.get(1)?.as_str())));
    let is_symbol = |name: &&str| !name.contains('-') && name.starts_with(char::is_lowercase) && !names::is_noise(name);
    let object = marked.or_else(|| Some(("symbol", names::compounds(&text).find(is_symbol)?)));

    let label = |found: Option<(&str, &str)>, otherwise: &str| found.map_or(otherwise, |(label, _)| label).to_owned();
    let evidence: Vec<_> =
        [domain, object, scope, durability].iter().flatten().map(|(_, words)| text::inline(words, 80)).collect();
    let (domain, object_type) = (label(domain, "project"), label(object, "text"));
    Identity {
        object_name: object.map(|(_, name)| text::inline(name, 80)),
        scope: label(scope, if object_type == "file" { "file" } else { "project" }),
        object_type: if domain == "capability" && object_type != "file" { domain.clone() } else { object_type },
        domain,
        durability: label(durability, "uncertain"),
        confidence: (30 + 15 * evidence.len()) as f64 / 100.0,
        evidence,
    }
}
