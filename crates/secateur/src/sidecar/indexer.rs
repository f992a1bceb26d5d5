//! Keeps the search index up to date on a thread of its own, while no request is being served.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::Duration;

use secateur_store::Store;

const QUIET: Duration = Duration::from_millis(400);
/// Between slices, so that other writers get the lock.
const BREATH: Duration = Duration::from_millis(3);

pub struct Indexer(SyncSender<()>);

impl Indexer {
    pub fn start(data_dir: PathBuf) -> Indexer {
        let (sender, wakes) = mpsc::sync_channel(1);
        thread::spawn(move || run(&data_dir, &wakes));
        Indexer(sender)
    }

    pub fn wake(&self) {
        let _ = self.0.try_send(());
    }
}

/// A slice that fails stays waiting, and a search indexes what it needs by itself.
fn run(data_dir: &std::path::Path, wakes: &Receiver<()>) {
    let mut store = None;
    let mut pause = Duration::MAX;
    loop {
        pause = match wakes.recv_timeout(pause) {
            Ok(()) => QUIET,
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                store = store.or_else(|| Store::open(data_dir).ok());
                let has_more = store.as_ref().is_some_and(|store| store.index_slice(None).unwrap_or(false));
                if has_more { BREATH } else { Duration::MAX }
            }
        };
    }
}
