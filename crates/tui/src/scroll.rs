//! A cursor and a window on a list of rows.

use crate::keys::Command;

#[derive(Clone, Copy, Debug, Default)]
pub struct Scroll {
    pub cursor: usize,
    pub top: usize,
    /// As it was last drawn.
    pub height: usize,
    pub length: usize,
}

impl Scroll {
    /// For a list that has changed. The cursor stays at its height on the screen.
    pub fn keep_in_place(&mut self, cursor: usize, length: usize) {
        self.top = cursor.saturating_sub(self.cursor.saturating_sub(self.top));
        (self.cursor, self.length) = (cursor, length);
        if self.height == 0 {
            self.top = 0;
        }
    }

    /// The rows to draw, with the cursor among them.
    pub fn window(&mut self, height: u16, length: usize) -> std::ops::Range<usize> {
        (self.height, self.length) = (height.into(), length);
        self.cursor = self.cursor.min(length.saturating_sub(1));
        let highest_top = (self.cursor + 1).saturating_sub(self.height.max(1));
        self.top = self.top.clamp(highest_top, self.cursor).min(length.saturating_sub(self.height));
        self.top..length.min(self.top + self.height)
    }

    /// The rows to draw of a text, which has no cursor.
    pub fn page(&mut self, height: u16, length: usize) -> std::ops::Range<usize> {
        self.top = self.top.min(length.saturating_sub(height.into()));
        self.cursor = self.top;
        self.window(height, length)
    }

    fn distance(&self, command: Command) -> Option<isize> {
        let (page, all) = (self.height.saturating_sub(1).max(1) as isize, self.length as isize);
        Some(match command {
            Command::Up => -1,
            Command::Down => 1,
            Command::PageUp | Command::InspectorUp => -page,
            Command::PageDown | Command::InspectorDown => page,
            Command::HalfUp => -(page + 1) / 2,
            Command::HalfDown => (page + 1) / 2,
            Command::First => -all,
            Command::Last => all,
            _ => return None,
        })
    }

    /// Moves the cursor, and says whether the command is one that does.
    pub fn steer(&mut self, command: Command) -> bool {
        let shown = self.height.min(self.length.saturating_sub(self.top)).saturating_sub(1);
        self.cursor = match (command, self.distance(command)) {
            (Command::ScreenTop, _) => self.top,
            (Command::ScreenMiddle, _) => self.top + shown / 2,
            (Command::ScreenBottom, _) => self.top + shown,
            (_, None) => return false,
            (_, Some(rows)) => {
                if rows.abs() > 1 {
                    self.slide(rows);
                }
                self.cursor.saturating_add_signed(rows).min(self.length.saturating_sub(1))
            }
        };
        true
    }

    /// Moves the cursor to the nearest of `rows` that is wanted, if there is one in that direction.
    pub fn seek<T>(&mut self, rows: &[T], forward: bool, is_wanted: impl Fn(&T) -> bool) {
        let mut wanted = (0..rows.len()).filter(|at| is_wanted(&rows[*at]));
        let found = if forward { wanted.find(|at| *at > self.cursor) } else { wanted.rfind(|at| *at < self.cursor) };
        self.cursor = found.unwrap_or(self.cursor);
    }

    /// Moves a text, and says whether the command is one that does.
    pub fn turn(&mut self, command: Command) -> bool {
        self.distance(command).map(|rows| self.slide(rows)).is_some()
    }

    pub fn slide(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows).min(self.length.saturating_sub(self.height));
    }

    /// For the wheel: the window moves, and the cursor only as far as it must.
    pub fn roll(&mut self, rows: isize) {
        let top = self.top;
        self.slide(rows);
        let cursor = if top == self.top { self.cursor.saturating_add_signed(rows) } else { self.cursor };
        self.cursor = cursor.min((self.top + self.height).min(self.length).saturating_sub(1)).max(self.top);
    }

    /// `12–40 of 118`, if not all is shown.
    pub fn position(&self) -> Option<String> {
        let last = self.length.min(self.top + self.height);
        (self.length > self.height).then(|| format!("{}–{last} of {}", self.top + 1, self.length))
    }
}
