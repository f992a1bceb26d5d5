//! The debug log. It holds sizes and decisions, and no text of a transcript.

use std::fs::File;
use std::io::Write;
use std::path::Path;

/// A larger log is started again.
const MAX_BYTES: u64 = 20_000_000;

pub struct Log(Option<File>);

impl Log {
    pub fn new(data_dir: &Path, is_on: bool) -> Log {
        let open = || {
            let file = File::options().create(true).append(true).open(data_dir.join("debug.log"))?;
            if file.metadata()?.len() > MAX_BYTES {
                file.set_len(0)?;
            }
            std::io::Result::Ok(file)
        };
        Log(is_on.then(open).and_then(Result::ok))
    }

    pub fn write(&self, session: &str, line: impl FnOnce() -> String) {
        if let Some(mut file) = self.0.as_ref() {
            let _ = file.write_all(format!("{} {session} {}\n", jiff::Timestamp::now(), line()).as_bytes());
        }
    }
}
