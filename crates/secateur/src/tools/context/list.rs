//! Shows the model what it could cover.

use secateur_core::edits::range_handle;
use secateur_core::guard::Guard;
use secateur_core::recall::label;
use secateur_core::text::{inline, thousands};
use secateur_core::transcript::Content;
use secateur_core::{planner, stand_ins};

use crate::desk::Desk;

const LISTED: usize = 15;

pub fn suggestion(desk: &Desk) -> String {
    match planner::compressible(&desk.session, &desk.settings) {
        Some((range, tokens)) => {
            format!("You can compress {} ({} tokens).", range_handle(&range), thousands(desk.tokens(tokens)))
        }
        None => "There is nothing to compress yet.".to_owned(),
    }
}

pub fn list(desk: &Desk) -> String {
    let (view, live, guard) = (desk.edited_view(), desk.session.live(), Guard::new(&desk.session, &desk.settings));
    let size = desk.session.scale(&desk.request()).predict(view.load(live).tokens);
    let mut parts: Vec<_> = view
        .parts(live)
        .filter(|(_, part)| stand_ins::is_whole(part) && !matches!(part.content, Content::Reasoning(_)))
        .collect();
    parts.sort_by_key(|(_, part)| std::cmp::Reverse(part.load.tokens));
    let rows = parts.iter().take(LISTED).map(|(id, part)| {
        let protection =
            guard.against_model(*id, part.content).map_or(String::new(), |protection| format!(" ({protection})"));
        let turn = desk.session.turn_of(id.message);
        format!(
            "{id} t{turn} {} tokens: {}{protection}\n",
            thousands(desk.tokens(part.load.tokens)),
            inline(&label(part.content), 120)
        )
    });
    format!(
        "The prompt takes {} of {} tokens. The largest parts:\n{}{}",
        thousands(size),
        thousands(desk.model.window),
        rows.collect::<String>(),
        suggestion(desk)
    )
}
