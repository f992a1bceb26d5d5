//! The words that say what a text is about.

use std::collections::BTreeSet;

use crate::cue::Cue;

/// Grammar, and the verbs and nouns of any programming task.
static COMMON: Cue = Cue::new(
    "the|and|for|with|that|this|these|those|from|into|about|when|what|why|how|which|where|can|could|would|should|will|\
     you|your|our|are|was|has|have|does|did|don|doesn|isn|not|but|all|any|some|one|its|there|then|than|now|just|only|out|\
     please|let|need|want|take|get|add|fix|make|use|write|create|update|change|set|new|code|file|src|work|more",
    "一下|一个|这个|那个|我们|可以|需要|怎么|什么|添加|增加|修复|修改|实现|使用|代码|文件|问题|功能|[的了吗呢吧啊把给在和是我你请帮个这那有就都也要]",
);

/// English stems, and each pair of adjacent Chinese characters, since Chinese has no spaces. `text` is normalised.
pub fn of(text: &str) -> BTreeSet<String> {
    let text = COMMON.remove_from(text);
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| word.len() > 2).map(stem);
    let letters: Vec<_> = text.chars().collect();
    let pairs = letters.windows(2).filter(|pair| pair.iter().all(|c| !c.is_ascii() && c.is_alphabetic()));
    words.chain(pairs.map(String::from_iter)).collect()
}

fn stem(word: &str) -> String {
    let stems = ["ing", "ed", "es", "s", "e"].into_iter().filter_map(|ending| word.strip_suffix(ending));
    stems.into_iter().find(|stem| stem.len() > 2).unwrap_or(word).to_owned()
}
