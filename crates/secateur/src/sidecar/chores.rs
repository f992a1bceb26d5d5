//! Keeps the search index up to date and deletes sessions, on a thread of its own, while no request is being served.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use secateur_setup::Paths;
use secateur_store::Store;

use crate::deletion;

const QUIET: Duration = Duration::from_millis(400);
/// Between slices, so that other writers get the lock.
const BREATH: Duration = Duration::from_millis(3);

#[derive(PartialEq)]
pub enum Chore {
    Index,
    /// Compare our sessions with the host's.
    Sweep,
}

pub struct Chores(Option<(Sender<Chore>, JoinHandle<()>)>);

impl Chores {
    pub fn start(paths: Paths) -> Chores {
        let (sender, chores) = mpsc::channel();
        Chores(Some((sender, thread::spawn(move || run(&paths, &chores)))))
    }

    pub fn ask(&self, chore: Chore) {
        let _ = self.0.as_ref().map(|(sender, _)| sender.send(chore));
    }
}

impl Drop for Chores {
    /// A host can end straight after it has deleted a session, so the engine ends only when that is done.
    fn drop(&mut self) {
        let _ = self.0.take().map(|(_, thread)| thread).map(JoinHandle::join);
    }
}

/// What fails is left for the next time, and a search indexes what it needs by itself.
fn run(paths: &Paths, chores: &Receiver<Chore>) {
    let mut store = None;
    // The host may have deleted sessions while no engine ran.
    let (mut must_sweep, mut pause) = (true, Duration::MAX);
    loop {
        let is_ending = match chores.recv_timeout(pause) {
            Ok(chore) => {
                (must_sweep, pause) = (must_sweep || chore == Chore::Sweep, QUIET);
                continue;
            }
            Err(silence) => silence == RecvTimeoutError::Disconnected,
        };
        store = store.or_else(|| Store::open_existing(&paths.data_dir()).ok().flatten());
        if let Some(store) = store.as_ref().filter(|_| std::mem::take(&mut must_sweep)) {
            let _ = deletion::sweep(paths, store, false);
        }
        if is_ending {
            return;
        }
        let has_more = store.as_ref().is_some_and(|store| store.index_slice(None).unwrap_or(false));
        pause = if has_more { BREATH } else { Duration::MAX };
    }
}
