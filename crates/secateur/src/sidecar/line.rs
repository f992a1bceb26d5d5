//! Reads one of the plugin's lines as a call.

use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde::de::Error as _;
use serde_json::Error;

use super::wire::Call;
use crate::VERSION;

/// The plugin sends a long history in pieces, so only one message can come near this.
const MAX_BYTES: u64 = 256 << 20;

pub struct Line {
    pub id: Option<u64>,
    pub call: Result<Call, Error>,
}

/// `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Line>> {
    let mut line = Vec::new();
    if input.by_ref().take(MAX_BYTES + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(None);
    }
    let call = if line.len() as u64 > MAX_BYTES && !line.ends_with(b"\n") {
        input.skip_until(b'\n')?;
        Err(Error::custom(format!("a line of more than {} MiB", MAX_BYTES >> 20)))
    } else {
        secateur_opencode::json::mend_surrogates(&mut line);
        serde_json::from_slice(&line).map_err(|error| Error::custom(cause(&line, &error)))
    };
    Ok(Some(Line { id: id_of(&line), call }))
}

/// The plugin puts the id first, which spares a second pass over a long line.
fn id_of(line: &[u8]) -> Option<u64> {
    #[derive(Deserialize)]
    struct Head {
        id: u64,
    }
    let head = [line.split(|byte| *byte == b',').next()?, b"}"].concat();
    serde_json::from_slice(&head).or_else(|_| serde_json::from_slice(line)).ok().map(|Head { id }| id)
}

fn cause(line: &[u8], error: &Error) -> String {
    /// Every version's greeting has this much.
    #[derive(Deserialize)]
    struct Greeting {
        params: Versioned,
    }
    #[derive(Deserialize)]
    struct Versioned {
        version: String,
    }
    let mismatch = serde_json::from_slice(line).ok().and_then(|Greeting { params }| version_mismatch(&params.version));
    mismatch.unwrap_or_else(|| secateur_opencode::json::without_quotation(error))
}

pub fn version_mismatch(plugin: &str) -> Option<String> {
    (plugin != VERSION).then(|| {
        format!("The plugin is {plugin} and the engine is {VERSION}. Run `secateur install`, then restart OpenCode")
    })
}
