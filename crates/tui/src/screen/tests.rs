//! What happens when the data changes under an open screen. The binary's tests hold the snapshots.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use secateur_core::branch::Status;
use secateur_core::outline::Kind;
use secateur_core::transcript::PartId;

use crate::keys::Keymap;
use crate::model::{Branch, Bucket, Detail, Item, Overview, Seen, What};
use crate::{Input, Marks, Screen, Source, Tree};

const SIZE: Rect = Rect::new(0, 0, 100, 40);

/// A session with this many edits, whose next request has as many lines.
struct Session(usize);

impl Source for Session {
    fn detail(&self, _: &str, _: PartId, _: bool) -> Result<Detail, String> {
        Ok(Detail::default())
    }
    fn record(&self, _: &str, _: u32) -> Result<String, String> {
        Ok(String::new())
    }
    fn find(&self, _: &str, _: &str) -> Result<Vec<PartId>, String> {
        Ok(Vec::new())
    }
    fn protection(&self, _: PartId) -> Result<Option<String>, String> {
        Ok(None)
    }
    fn suggestions(&self) -> Result<Vec<PartId>, String> {
        Ok(Vec::new())
    }
    fn price(&self, _: &Marks) -> Result<String, String> {
        Ok(String::new())
    }
    fn consumers(&self) -> Result<Vec<Bucket>, String> {
        Ok(Vec::new())
    }
    fn overview(&self) -> Result<Overview, String> {
        Ok(Overview { edits: vec![("a crop".into(), true); self.0], ..Overview::default() })
    }
    fn request(&self) -> Result<Vec<(String, String)>, String> {
        Ok(vec![("m0".into(), "a line\n".repeat(self.0))])
    }
}

/// Three branches of one call each, each forked from the one before.
fn tree(here: usize) -> Tree {
    let call = |message| Item {
        part: PartId { message, ordinal: 0 },
        turn: 1,
        starts_turn: false,
        what: What::Part(Kind::Call),
        text: "bash ls".into(),
        tokens: 100,
        is_exact: false,
        seen: Seen::Whole,
        label: None,
        usage: None,
        time: None,
    };
    let branch = |n: u32| Branch {
        key: n.into(),
        session: format!("ses_{n}"),
        name: format!("b{n}"),
        parent: (n as usize).checked_sub(1),
        shared: n,
        common: n + 1,
        status: Status::Open,
        note: String::new(),
        items: vec![call(n)],
        records: Vec::new(),
    };
    Tree { branches: (0..3).map(branch).collect(), here, ..Tree::default() }
}

fn open() -> Screen {
    Screen::new(tree(2), Keymap::new(&Default::default()).0, false, SIZE)
}

/// The screen after the keys.
fn press(screen: &mut Screen, session: &Session, keys: &str) -> String {
    for key in keys.split_whitespace() {
        screen.handle(Input::Key(key.parse().unwrap()), session, 0);
    }
    let mut buffer = Buffer::empty(SIZE);
    screen.draw(&mut buffer, session, 0);
    crate::cells::text(&buffer)
}

#[test]
fn marks_outlast_a_refresh_but_not_a_change_of_branch() {
    let (mut screen, session) = (open(), Session(0));
    press(&mut screen, &session, "space");
    screen.reload(tree(2), &session);
    assert!(press(&mut screen, &session, "").contains("1 result marked"));
    screen.reload(tree(1), &session);
    assert!(!press(&mut screen, &session, "").contains("marked"));
}

#[test]
fn a_refresh_leaves_the_cursor_on_the_way_back_to_a_branch() {
    let (mut screen, session) = (open(), Session(0));
    assert!(press(&mut screen, &session, "j").contains("▌ ┆⎇ b1"));
    screen.reload(tree(2), &session);
    assert!(press(&mut screen, &session, "").contains("▌ ┆⎇ b1"));
}

#[test]
fn left_only_closes_a_group_and_right_only_opens_it() {
    let (mut screen, session) = (open(), Session(1));
    assert!(press(&mut screen, &session, "g r right").contains("▾ m0"));
    assert!(press(&mut screen, &session, "left left").contains("▸ m0"));
}

#[test]
fn a_closed_section_stays_closed_as_it_grows() {
    let mut screen = open();
    assert!(press(&mut screen, &Session(6), "g p } enter").contains("▸ Edits  6"));
    screen.reload(tree(2), &Session(7));
    assert!(press(&mut screen, &Session(7), "").contains("▸ Edits  7"));
}

#[test]
fn a_key_may_follow_a_panel_shrinking_before_it_is_drawn_again() {
    let mut screen = open();
    press(&mut screen, &Session(50), "g r G");
    screen.reload(tree(2), &Session(1));
    assert!(press(&mut screen, &Session(1), "{").contains("▌ ▾ m0"));
}
