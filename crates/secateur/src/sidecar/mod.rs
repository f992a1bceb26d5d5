//! `secateur serve`: answers the plugin in line-delimited JSON-RPC on standard input and output.

mod engine;
pub(crate) mod fallback;
mod fork;
mod indexer;
mod listing;
mod log;
mod tracked;
pub mod wire;

use std::io::{self, BufRead, Write};

use secateur_setup::Paths;
use serde::Deserialize;
use serde_json::json;

use engine::{Engine, Failure};

#[derive(Deserialize)]
struct Head {
    id: u64,
}

/// The plugin puts the id first, which spares a second pass over a long line.
fn id_of(line: &[u8]) -> Option<u64> {
    let head = [line.split(|byte| *byte == b',').next()?, b"}"].concat();
    serde_json::from_slice(&head).or_else(|_| serde_json::from_slice(line)).ok().map(|Head { id }| id)
}

/// Serves until the input ends, which is the only sign that the host has gone.
pub fn serve(paths: Paths, mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
    let mut engine = Engine::new(paths);
    let mut line = Vec::new();
    while input.read_until(b'\n', &mut line)? > 0 {
        secateur_opencode::json::mend_surrogates(&mut line);
        let id = id_of(&line);
        let outcome = serde_json::from_slice(&line).map_err(Failure::Protocol).and_then(|call| engine.call(call));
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
        line.clear();
    }
    Ok(())
}
