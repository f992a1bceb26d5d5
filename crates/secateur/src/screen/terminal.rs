//! The screens in a terminal of their own.

use std::collections::VecDeque;
use std::io::{self, IsTerminal};
use std::time::Duration;

use anyhow::{Result, bail};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, KeyCode, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind};
use crossterm::execute;
use ratatui::DefaultTerminal;
use secateur_tui::Mouse;

use super::Copied;
use super::driver::{Driver, Home};
use super::wire::{Effect, Event};
use crate::commands::slash::Caller;
use crate::place;

/// How often to look whether another process has written to the session.
const POLL: Duration = Duration::from_secs(1);

pub fn is_at_hand() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Gives the terminal back when it is dropped, on a panic too.
struct Taken(DefaultTerminal);

impl Taken {
    fn take() -> Result<Taken> {
        let taken = Taken(ratatui::try_init()?);
        execute!(io::stdout(), event::EnableMouseCapture, event::EnableBracketedPaste)?;
        Ok(taken)
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        let _ = execute!(io::stdout(), event::DisableBracketedPaste, event::DisableMouseCapture);
        ratatui::restore();
    }
}

pub fn run(caller: &Caller, copied: Option<Copied>) -> Result<()> {
    if !is_at_hand() {
        bail!("the tree needs a terminal; `secateur status` and `secateur consumers` print text");
    }
    let has_colour = caller.place.paths.var("NO_COLOR").is_none();
    let mut driver = Driver::new(Home::Terminal, caller.session, copied);
    let mut terminal = Taken::take()?;
    let size = terminal.0.size()?;
    let mut events = VecDeque::from([Event::Open { line: "tree".to_owned(), width: size.width, height: size.height }]);
    let mut version = caller.store.data_version()?;
    loop {
        let caller = Caller { now: place::now(), ..*caller };
        while let Some(event) = events.pop_front() {
            for effect in driver.handle(&caller, event) {
                let outcome = match effect {
                    Effect::Close => return Ok(()),
                    Effect::Say { text, .. } => bail!(text),
                    Effect::Copy { text } => {
                        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text)).map_err(Into::into)
                    }
                    Effect::Edit { program, arguments } => {
                        drop(terminal);
                        let outcome = edit(&program, &arguments);
                        terminal = Taken::take()?;
                        outcome
                    }
                    _ => continue,
                };
                events.push_back(Event::Answer {
                    failed: outcome.is_err(),
                    text: outcome.err().map(|error| error.to_string()).unwrap_or_default(),
                });
            }
        }
        if let Some(mut buffer) = driver.draw(&caller) {
            secateur_tui::cells::for_terminal(&mut buffer, has_colour);
            // After a resize the two differ until its event has come.
            terminal.0.draw(|frame| {
                if frame.area().intersection(buffer.area) == buffer.area {
                    frame.buffer_mut().merge(&buffer)
                }
            })?;
        }
        while events.is_empty() {
            if event::poll(POLL)? {
                events.extend(translated(event::read()?));
            } else if std::mem::replace(&mut version, caller.store.data_version()?) != version {
                events.push_back(Event::Refresh);
            }
        }
    }
}

fn edit(program: &str, arguments: &[String]) -> Result<()> {
    match std::process::Command::new(program).args(arguments).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => bail!("the editor failed ({status})"),
        Err(error) => bail!("{program} cannot start: {error}"),
    }
}

fn translated(event: event::Event) -> Option<Event> {
    Some(match event {
        event::Event::Resize(width, height) => Event::Resize { width, height },
        event::Event::Paste(text) => Event::Paste { text },
        event::Event::Key(key) if key.kind != KeyEventKind::Release => {
            let [ctrl, alt, shift] = [KeyModifiers::CONTROL, KeyModifiers::ALT, KeyModifiers::SHIFT]
                .map(|held| key.modifiers.contains(held));
            let key = match key.code {
                KeyCode::Char(c) => c.to_string(),
                KeyCode::F(n) => format!("f{n}"),
                KeyCode::BackTab => "tab".to_owned(),
                named => format!("{named:?}"),
            };
            Event::Key { key, ctrl, alt, shift }
        }
        event::Event::Mouse(mouse) => {
            let action = match mouse.kind {
                MouseEventKind::Down(MouseButton::Left) => Mouse::Click,
                MouseEventKind::ScrollUp => Mouse::Up,
                MouseEventKind::ScrollDown => Mouse::Down,
                _ => return None,
            };
            Event::Mouse { action, x: mouse.column, y: mouse.row }
        }
        _ => return None,
    })
}
