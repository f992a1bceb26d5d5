//! Carries out what a screen intends. What needs the host goes out as an effect, and resumes with its answer.

mod moves;
mod review;

use anyhow::{Context, Result, bail};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use secateur_core::text::{capitalised, terminal_safe};
use secateur_store::Store;
use secateur_tui::keys::{Keymap, Stroke};
use secateur_tui::{Input, Intent, Move, Screen, Start, Tree};

use self::moves::Arrival;
use super::editor::Editing;
use super::lookups::Lookups;
use super::wire::{Effect, Event};
use super::{Copied, load};
use crate::commands::slash::{self, Caller};
use crate::commands::{Given, Outcome, apply, branch, cut};
use crate::desk::{UNSEEN, retrying, scratch};
use crate::folder::Folder;
use crate::tree;

/// No terminal is larger, and every cell is drawn for every key.
const MAX_SIZE: u16 = 1_000;
const COPY_FILE: &str = "last-copy.txt";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Host,
    Terminal,
}

pub struct Driver {
    home: Home,
    session: Option<String>,
    copied: Option<Copied>,
    /// For a session that only the host has, which can be looked at and no more.
    unseen: Option<std::rc::Rc<Store>>,
    size: Rect,
    screen: Option<Screen>,
    awaited: Option<Awaited>,
    /// The record under review, and the command that lands it.
    review: Option<(String, String)>,
    effects: Vec<Effect>,
}

/// What the next answer is for.
enum Awaited {
    /// The model's text for this command.
    Draft(String),
    Summary(Move),
    Fork {
        session: String,
        line: String,
        arrival: Arrival,
    },
    Editor(Editing),
    Clipboard(String),
    Cancellation,
}

/// An error, as a screen shows it.
pub fn sentence(error: &anyhow::Error) -> String {
    let text = capitalised(error.to_string().trim());
    if text.ends_with(['.', '?']) { text } else { text + "." }
}

impl Driver {
    pub fn new(home: Home, session: Option<&str>, copied: Option<Copied>) -> Driver {
        let (session, size) = (session.map(str::to_owned), Rect::default());
        Driver {
            home,
            session,
            copied,
            unseen: None,
            size,
            screen: None,
            awaited: None,
            review: None,
            effects: Vec::new(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.awaited.as_ref().is_some_and(|awaited| !matches!(awaited, Awaited::Editor(_) | Awaited::Clipboard(_)))
    }

    /// Runs `work` on the session and the store that are shown now.
    fn within<T>(&mut self, caller: &Caller, work: impl FnOnce(&mut Driver, &Caller) -> T) -> T {
        let (session, unseen) = (self.session.clone(), self.unseen.clone());
        work(self, &Caller { session: session.as_deref(), store: unseen.as_deref().unwrap_or(caller.store), ..*caller })
    }

    pub fn draw(&mut self, caller: &Caller) -> Option<Buffer> {
        self.within(caller, |driver, caller| {
            let (screen, mut buffer) = (driver.screen.as_mut()?, Buffer::empty(driver.size));
            screen.draw(&mut buffer, &Lookups(caller), caller.now);
            Some(buffer)
        })
    }

    pub fn handle(&mut self, caller: &Caller, event: Event) -> Vec<Effect> {
        if let Err(error) = self.within(caller, |driver, caller| driver.on(caller, event)) {
            self.tell(&sentence(&error), true);
        }
        std::mem::take(&mut self.effects)
    }

    fn on(&mut self, caller: &Caller, event: Event) -> Result<()> {
        if let Event::Open { width, height, .. } | Event::Resize { width, height } = event {
            self.size = Rect::new(0, 0, width.min(MAX_SIZE), height.min(MAX_SIZE));
        }
        let input = match event {
            Event::Open { line, .. } => return self.open(caller, &line),
            Event::Resize { .. } => return Ok(()),
            Event::Refresh => return self.reload(caller),
            Event::Answer { text, failed } => return self.resume(caller, if failed { Err(text) } else { Ok(text) }),
            Event::Progress { text } => {
                self.screen.iter_mut().for_each(|screen| screen.progress(&text));
                return Ok(());
            }
            Event::Key { key, ctrl, alt, shift } => Input::Key(Stroke::new(&key, ctrl, alt, shift)),
            Event::Paste { text } => Input::Paste(text),
            Event::Mouse { action, x, y } => Input::Mouse(action, Position { x, y }),
        };
        let intent = self.screen.as_mut().and_then(|screen| screen.handle(input, &Lookups(caller), caller.now));
        intent.map_or(Ok(()), |intent| self.carry_out(caller, intent))
    }

    fn open(&mut self, caller: &Caller, line: &str) -> Result<()> {
        let words = slash::words(line);
        let start = match words[..] {
            ["tree"] => Start::Tree,
            ["tree", "profile"] => Start::Profile,
            ["tree", "resume"] => Start::Resume,
            ["tree", "purge"] => Start::Purge,
            ["panel"] => Start::Panel,
            ["decisions"] => Start::Decisions,
            ["branch"] => Start::Branch,
            ["merge"] => Start::Merge,
            ["label"] => Start::Label,
            _ => {
                tree::adopt_host_forks(
                    caller.store,
                    &Lookups(caller).host(),
                    caller.session.unwrap_or_default(),
                    caller.now,
                )?;
                return self.run(caller, &words, Given::default());
            }
        };
        self.show(caller, start)
    }

    fn show(&mut self, caller: &Caller, start: Start) -> Result<()> {
        let tree = self.tree(caller)?;
        self.within(caller, |driver, caller| {
            let asks_for_summary =
                caller.settings.jump_summary == secateur_core::settings::JumpSummary::Ask && driver.home == Home::Host;
            let mut screen = Screen::new(tree, Keymap::new(&caller.settings.keys).0, asks_for_summary, driver.size);
            if driver.unseen.is_some() && !matches!(start, Start::Tree | Start::Panel | Start::Decisions) {
                bail!(UNSEEN);
            }
            screen.start(start, &Lookups(caller)).map_err(anyhow::Error::msg)?;
            driver.screen = Some(screen);
            Ok(())
        })
    }

    fn tree(&mut self, caller: &Caller) -> Result<Tree> {
        if let Some((present, host, family)) = Lookups(caller).survey()? {
            let mut tree = load::tree(&present, &host, &family)?;
            self.copied.iter().for_each(|copied| copied.describe(&mut tree));
            return Ok(tree);
        }
        let Some(session) = caller.session else {
            return Ok(Tree { title: "no session".to_owned(), ..Tree::default() });
        };
        let recording = Lookups(caller).host().recording(session);
        let recording =
            recording.context("This session is not on this machine. Use `secateur tree` where its server runs.")?;
        if recording.messages.is_empty() {
            return Ok(Tree { title: recording.title, ..Tree::default() });
        }
        self.copied = Some(Copied::of(&recording, "read-only until your next prompt"));
        self.unseen = Some(scratch::store_of(recording, caller.settings)?.0.into());
        self.within(caller, Driver::tree)
    }

    fn reload(&mut self, caller: &Caller) -> Result<()> {
        self.within(caller, |driver, caller| {
            let tree = driver.screen.is_some().then(|| driver.tree(caller)).transpose()?;
            driver.screen.iter_mut().zip(tree).for_each(|(screen, tree)| screen.reload(tree, &Lookups(caller)));
            Ok(())
        })
    }

    /// On the screen, or else through the host.
    fn tell(&mut self, text: &str, failed: bool) {
        if self.screen.as_ref().is_some_and(Screen::has_run_its_errand) {
            self.close();
        }
        match &mut self.screen {
            Some(screen) if failed => screen.fail(text),
            Some(screen) => screen.say(text),
            None => self.effects.push(Effect::Say { text: terminal_safe(text.trim_end()), failed }),
        }
    }

    fn close(&mut self) {
        self.screen = None;
        self.effects.push(Effect::Close);
    }

    fn wait(&mut self, caller: &Caller, what: String, awaited: Awaited, effect: Effect) -> Result<()> {
        if self.home == Home::Terminal {
            let need = if matches!(effect, Effect::Fork(_)) {
                "Only OpenCode can fork its sessions"
            } else {
                "That needs a model"
            };
            bail!("{need}. Do it there, in /tree.");
        }
        let can_cancel = matches!(effect, Effect::Draft { .. });
        if can_cancel && self.screen.is_none() {
            self.show(caller, Start::Progress)?;
        }
        self.screen.iter_mut().for_each(|screen| screen.wait(what.clone(), can_cancel, caller.now));
        self.awaited = Some(awaited);
        self.effects.push(effect);
        Ok(())
    }

    fn carry_out(&mut self, caller: &Caller, intent: Intent) -> Result<()> {
        let lookups = Lookups(caller);
        match intent {
            Intent::Close => self.close(),
            Intent::Copy(text) => {
                self.effects.push(Effect::Copy { text: text.clone() });
                self.awaited = Some(Awaited::Clipboard(text));
            }
            _ if self.unseen.is_some() => bail!(UNSEEN),
            Intent::Cancel => {
                self.awaited = Some(Awaited::Cancellation);
                self.screen.iter_mut().for_each(|screen| screen.wait("cancelling".to_owned(), false, caller.now));
                self.effects.push(Effect::Cancel);
            }
            Intent::Run(words) => self.run(caller, &words, Given::default())?,
            Intent::Crop(marks) => {
                let outcome = retrying(|| {
                    let mut desk = lookups.desk()?;
                    let action = cut::of_marks(&desk, &marks.results, &marks.turns)?;
                    apply::apply(&mut desk, action, "Cropped.")
                });
                self.follow(caller, outcome?)?
            }
            Intent::Label { session, message, text } => {
                self.follow(caller, retrying(|| branch::set_label(&mut lookups.desk_of(&session)?, message, &text))?)?
            }
            Intent::Move(to) => self.start_move(caller, to)?,
            Intent::WriteRecord => self.write_record(caller)?,
            Intent::Revise => self.revise(caller)?,
            Intent::Approve => self.approve(caller)?,
        }
        Ok(())
    }

    fn run(&mut self, caller: &Caller, words: &[impl AsRef<str>], given: Given) -> Result<()> {
        self.follow(caller, slash::run_words(caller, words.iter().map(AsRef::as_ref), given)?)
    }

    fn follow(&mut self, caller: &Caller, outcome: Outcome) -> Result<()> {
        let session = caller.session.unwrap_or_default().to_owned();
        match outcome {
            Outcome::Done(reply) => {
                match reply.goto() {
                    Some(session) => self.enter(caller, session, None)?,
                    None => self.reload(caller)?,
                }
                self.tell(&reply.text, false);
            }
            Outcome::Draft { prompt, model, line } => self.wait(
                caller,
                "drafting the ◆ record".to_owned(),
                Awaited::Draft(line),
                Effect::Draft { session, prompt, model },
            )?,
            Outcome::Review { text, line } => {
                self.review = Some((text, line));
                self.revise(caller)?
            }
            Outcome::Fork(fork) => self.fork(caller, fork, Arrival::default())?,
            Outcome::Resume(_) if self.home == Home::Host => {
                self.close();
                self.effects.push(Effect::Resume);
            }
            Outcome::Resume(_) | Outcome::Confirm(_) => bail!("That works only from OpenCode's prompt, as /context."),
        }
        Ok(())
    }

    fn resume(&mut self, caller: &Caller, answer: Result<String, String>) -> Result<()> {
        let Some(awaited) = self.awaited.take() else { return Ok(()) };
        self.screen.iter_mut().for_each(Screen::rest);
        match (awaited, answer) {
            (Awaited::Cancellation, _) => self.tell("Cancelled. Nothing was changed.", false),
            (Awaited::Summary(to), summary) => self.go(caller, to, Some(summary))?,
            (Awaited::Clipboard(_), Ok(_)) => self.tell("Copied.", false),
            (Awaited::Clipboard(text), Err(_)) => {
                let path = Folder::in_project(&caller.place.directory)?.write(COPY_FILE, text)?;
                self.tell(&format!("This terminal has no clipboard for us, so it is in {}.", path.display()), false)
            }
            (_, Err(error)) => bail!("{}. Nothing was changed.", error.trim_end_matches('.')),
            (Awaited::Draft(line), Ok(text)) => {
                self.run(caller, &slash::words(&line), Given { draft: Some(&text), confirmed: false })?
            }
            (Awaited::Fork { session, line, arrival }, Ok(fork)) => {
                self.forked(caller, &session, &line, &fork, arrival)?
            }
            (Awaited::Editor(editing), Ok(_)) => self.edited(caller, editing)?,
        }
        Ok(())
    }
}
