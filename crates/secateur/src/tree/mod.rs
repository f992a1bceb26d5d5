//! Sessions as a tree: who was forked from whom, and what passes between them.

mod adopt;
mod family;
mod host;
pub mod record;

pub use adopt::{adopt, adopt_host_forks, finish_adoption, inherit};
pub use family::{Family, Member};
pub use host::HostRecord;
use secateur_core::state::State;
use secateur_store::Store;

/// A branch's own model, if `chosen` is only the one that OpenCode 1's terminal carries over from its parent.
pub fn model_for(store: &Store, session: &str, chosen: &str) -> secateur_store::Result<Option<String>> {
    let Some(row) = store.session(session)? else { return Ok(None) };
    let opening = State::of(&store.journal(row.id)?).branching.opening;
    Ok(opening.filter(|opening| opening.parent_model == chosen).and_then(|opening| opening.model))
}
