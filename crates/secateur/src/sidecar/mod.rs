//! `secateur serve`: answers the plugin in line-delimited JSON-RPC on standard input and output.

mod arrivals;
mod chores;
mod engine;
mod failure;
mod fork;
mod line;
mod listing;
mod log;
mod tracked;
pub mod typescript;
pub mod wire;

use std::io::{self, BufRead, Write};

use secateur_setup::Paths;
use serde_json::json;

use engine::Engine;
use failure::Failure;
use line::Line;
pub(crate) use tracked::Tracked;

/// An engine that is stuck never reads the end of its input, and a host that was killed cannot end it.
#[cfg(unix)]
pub fn end_with_the_host() {
    use std::os::unix::process::parent_id;
    let (host, wait) = (parent_id(), || std::thread::sleep(std::time::Duration::from_secs(3)));
    std::thread::spawn(move || {
        while parent_id() == host {
            wait();
        }
        wait();
        std::process::exit(1)
    });
}

/// Serves until the input ends, which is how the host says that it has gone.
pub fn serve(paths: Paths, mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut engine = Engine::new(paths);
    while let Some(Line { id, call }) = line::read(&mut input)? {
        let outcome = call.map_err(Failure::Protocol).and_then(|call| engine.call(call));
        let reply = match outcome {
            Ok(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            Err(failure) => {
                json!({ "jsonrpc": "2.0", "id": id, "error": { "code": failure.code(), "message": failure.to_string() } })
            }
        };
        let mut bytes = serde_json::to_vec(&reply)?;
        bytes.push(b'\n');
        output.write_all(&bytes)?;
        output.flush()?;
        engine.after_reply();
    }
    Ok(())
}
