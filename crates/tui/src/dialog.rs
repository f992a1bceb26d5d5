//! Questions over the screen: a menu, or one line to type.

use tui_input::InputRequest;

use crate::intent::Intent;
use crate::keys::{Command, Stroke};
use crate::outline::Filter;
use crate::scroll::Scroll;

pub struct Dialog {
    pub title: String,
    /// Text above the choices. It scrolls if it is long.
    pub lead: String,
    pub lead_scroll: Scroll,
    pub form: Form,
}

pub enum Form {
    Menu { options: Vec<Choice>, scroll: Scroll },
    Line { input: tui_input::Input, then: Box<dyn FnOnce(String) -> Next> },
}

pub struct Choice {
    pub name: String,
    pub about: String,
    pub next: Next,
}

/// What an answer leads to.
pub enum Next {
    Nothing,
    Ask(Box<Dialog>),
    Filter(Filter),
    Do(Intent),
}

impl From<Intent> for Next {
    fn from(intent: Intent) -> Next {
        Next::Do(intent)
    }
}

impl From<Dialog> for Next {
    fn from(dialog: Dialog) -> Next {
        Next::Ask(Box::new(dialog))
    }
}

pub fn choice(name: impl Into<String>, about: impl Into<String>, next: impl Into<Next>) -> Choice {
    Choice { name: name.into(), about: about.into(), next: next.into() }
}

impl Dialog {
    pub fn menu(title: impl Into<String>, lead: impl Into<String>, options: Vec<Choice>) -> Dialog {
        let scroll = Scroll { length: options.len(), ..Scroll::default() };
        Dialog {
            title: title.into(),
            lead: lead.into(),
            lead_scroll: Scroll::default(),
            form: Form::Menu { options, scroll },
        }
    }

    pub fn confirm(title: impl Into<String>, lead: impl Into<String>, verb: &str, intent: Intent) -> Dialog {
        Dialog::menu(title, lead, vec![choice(verb, "", intent), choice("Cancel", "", Next::Nothing)])
    }

    pub fn line(
        title: impl Into<String>,
        lead: &str,
        value: &str,
        then: impl FnOnce(String) -> Next + 'static,
    ) -> Dialog {
        let form = Form::Line { input: value.into(), then: Box::new(then) };
        Dialog { title: title.into(), lead: lead.to_owned(), lead_scroll: Scroll::default(), form }
    }

    pub fn starting_at(mut self, option: usize) -> Dialog {
        if let Form::Menu { scroll, .. } = &mut self.form {
            scroll.cursor = option;
        }
        self
    }

    pub fn is_line(&self) -> bool {
        matches!(self.form, Form::Line { .. })
    }

    /// Up and down choose. The other moves scroll the lead, if it is too long to show whole.
    pub fn steer(&mut self, command: Command) {
        let is_choosing = matches!(command, Command::Up | Command::Down) || self.lead_scroll.position().is_none();
        match &mut self.form {
            Form::Menu { scroll, .. } if is_choosing => scroll.steer(command),
            _ => self.lead_scroll.turn(command),
        };
    }

    pub fn answer(self) -> Next {
        match self.form {
            Form::Menu { options, scroll } => {
                options.into_iter().nth(scroll.cursor).map_or(Next::Nothing, |choice| choice.next)
            }
            Form::Line { input, then } => then(input.value().trim().to_owned()),
        }
    }
}

/// No name, note or search needs more, and a search has to stay quick.
const MAX_LINE_CHARS: usize = 2_000;

pub fn type_text(input: &mut tui_input::Input, text: &str) {
    let room = MAX_LINE_CHARS.saturating_sub(input.value().chars().count());
    for c in text.chars().take(room) {
        input.handle(InputRequest::InsertChar(if c.is_whitespace() { ' ' } else { c }));
    }
}

pub fn edit(input: &mut tui_input::Input, stroke: &Stroke) {
    let request = match stroke.to_string().as_str() {
        "backspace" | "ctrl+h" => InputRequest::DeletePrevChar,
        "delete" | "ctrl+d" => InputRequest::DeleteNextChar,
        "ctrl+w" | "alt+backspace" | "ctrl+backspace" => InputRequest::DeletePrevWord,
        "ctrl+u" => InputRequest::DeleteLine,
        "ctrl+k" => InputRequest::DeleteTillEnd,
        "left" | "ctrl+b" => InputRequest::GoToPrevChar,
        "right" | "ctrl+f" => InputRequest::GoToNextChar,
        "ctrl+left" | "alt+b" => InputRequest::GoToPrevWord,
        "ctrl+right" | "alt+f" => InputRequest::GoToNextWord,
        "home" | "ctrl+a" => InputRequest::GoToStart,
        "end" | "ctrl+e" => InputRequest::GoToEnd,
        _ => return type_text(input, stroke.text().unwrap_or("")),
    };
    input.handle(request);
}
