//! Reads the files that `opencode export` (1.x) and `opencode session export` (2.x) print.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use secateur_core::transcript::{Content, Recording};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::{FORK_TITLE, json, v1, v2};

/// The largest export that is read, after any decompression.
pub const MAX_BYTES: u64 = 1 << 30;
/// How many JSON log lines may precede the export.
const MAX_LOG_LINES: usize = 1_000;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is larger than 1 GiB")]
    TooLarge,
    #[error("it is not UTF-8, nor UTF-16 with a byte-order mark; export it again, straight to a file")]
    Encoding,
    #[error("it is empty")]
    Empty,
    #[error("it is cut short; export it again, straight to a file and not through a pipe")]
    CutShort,
    #[error("it is not valid JSON: {0}")]
    Syntax(serde_json::Error),
    #[error("it is not an OpenCode export, which is a JSON object with \"info\" and \"messages\"")]
    NotAnExport,
    #[error("message {0} does not have the shape that OpenCode exports: {1}")]
    Message(usize, serde_json::Error),
    #[error("it was exported with --sanitize, which removes the text; export it again without that flag")]
    Sanitized,
    #[error("it holds more than one export; give each its own file")]
    Several,
}

#[derive(Deserialize)]
struct Export<'a> {
    info: Info,
    #[serde(borrow)]
    messages: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Info {
    id: String,
    title: Option<String>,
    directory: Option<String>,
    location: Option<Location>,
    #[serde(rename = "parentID")]
    parent: Option<String>,
    fork: Option<IgnoredAny>,
    time: Option<Time>,
}

#[derive(Deserialize)]
struct Location {
    directory: Option<String>,
}

#[derive(Deserialize)]
struct Time {
    created: Option<f64>,
}

impl From<Info> for Recording {
    fn from(info: Info) -> Recording {
        let title = info.title.unwrap_or_default();
        let is_fork = info.fork.is_some() || title.contains(FORK_TITLE);
        Recording {
            id: info.id,
            title,
            directory: info.directory.or_else(|| info.location?.directory).unwrap_or_default(),
            parent: info.parent,
            forked: info.time.and_then(|time| time.created).filter(|_| is_fork).map(|time| time as i64),
            ..Recording::default()
        }
    }
}

pub fn read(path: &Path) -> Result<Recording, Error> {
    let file = File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES {
        return Err(Error::TooLarge);
    }
    let mut file = BufReader::new(file);
    let is_gzip = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    let source: Box<dyn Read> =
        if is_gzip { Box::new(flate2::bufread::MultiGzDecoder::new(file)) } else { Box::new(file) };
    let mut bytes = Vec::new();
    match source.take(MAX_BYTES + 1).read_to_end(&mut bytes) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(Error::CutShort),
        Ok(length) if length as u64 > MAX_BYTES => Err(Error::TooLarge),
        read => read.map_err(Error::from).and_then(|_| parse(&bytes)),
    }
}

pub fn parse(bytes: &[u8]) -> Result<Recording, Error> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let mut text = text.into_owned().into_bytes();
    json::mend_surrogates(&mut text);
    let found = find_export(&text);
    // A cut can fall inside a character, and is then the cause to name.
    if malformed && !matches!(found, Err(Error::CutShort)) {
        return Err(Error::Encoding);
    }
    let (Export { info, messages }, rest) = found?;
    if find_export(rest).is_ok() {
        return Err(Error::Several);
    }

    let mut recording = Recording::from(info);
    #[derive(Deserialize)]
    struct Shape {
        #[serde(rename = "type")]
        v2_type: Option<IgnoredAny>,
    }
    let is_v2 = messages
        .first()
        .is_some_and(|first| matches!(serde_json::from_str(first.get()), Ok(Shape { v2_type: Some(_) })));
    for (i, raw) in messages.into_iter().enumerate() {
        let stored =
            if is_v2 { serde_json::from_str(raw.get()).map(v2::stored::assemble) } else { v1::read(raw).map(Some) };
        if let Some(stored) = stored.map_err(|error| Error::Message(i + 1, error))? {
            stored.add_to(&mut recording);
        }
    }
    if is_sanitized(&recording) { Err(Error::Sanitized) } else { Ok(recording) }
}

/// The host and its plugins may print lines of their own around the export. Returns what follows it too.
fn find_export(text: &[u8]) -> Result<(Export<'_>, &[u8]), Error> {
    let mut failure = if text.trim_ascii().is_empty() { Error::Empty } else { Error::NotAnExport };
    // The host's own line has no line end in some versions, so a document may start anywhere.
    let mut from = 0;
    for _ in 0..MAX_LOG_LINES {
        let Some(start) = memchr::memchr(b'{', &text[from..]).map(|found| from + found) else { break };
        from = memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |found| start + found);
        let mut documents = serde_json::Deserializer::from_slice(&text[start..]).into_iter();
        let first_key = text[start + 1..].trim_ascii_start();
        let is_the_export = first_key.starts_with(b"\"info\"") || first_key.starts_with(b"\"messages\"");
        match documents.next() {
            Some(Ok(export)) => return Ok((export, &text[start + documents.byte_offset()..])),
            Some(Err(error)) if error.is_eof() => return Err(Error::CutShort),
            Some(Err(error)) if error.is_syntax() && is_the_export => return Err(Error::Syntax(error)),
            Some(Err(error)) if error.is_syntax() && matches!(failure, Error::NotAnExport) => {
                failure = Error::Syntax(error)
            }
            _ => {}
        }
    }
    Err(failure)
}

fn is_sanitized(recording: &Recording) -> bool {
    let contents = recording.messages.iter().flat_map(|message| message.contents());
    let mut texts = contents.filter(|(_, content)| matches!(content, Content::Text(..))).peekable();
    texts.peek().is_some() && texts.all(|(_, content)| content.body().starts_with("[redacted:"))
}
