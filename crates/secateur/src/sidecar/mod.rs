//! `secateur serve`: answers the plugin in line-delimited JSON-RPC on standard input and output.

mod engine;
pub(crate) mod fallback;
mod fork;
mod indexer;
mod line;
mod listing;
mod log;
mod tracked;
pub mod wire;

use std::io::{self, BufRead, Write};

use secateur_setup::Paths;
use serde_json::json;

use engine::{Engine, Failure};
use line::Line;
pub(crate) use tracked::Tracked;

/// Serves until the input ends, which is the only sign that the host has gone.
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
