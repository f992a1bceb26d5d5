//! Reads the files that `opencode export` (1.x) and `opencode session export` (2.x) print.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use secateur_core::transcript::{Message, Recording, Source};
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
    Syntax(String),
    #[error("it is not an OpenCode export, which is a JSON object with \"info\" and \"messages\"")]
    NotAnExport,
    #[error("its session is not in the shape that OpenCode exports: {}", json::without_quotation(.0))]
    Session(serde_json::Error),
    #[error("message {} is not in the shape that OpenCode exports: {}", .0, json::without_quotation(.1))]
    Message(usize, serde_json::Error),
    #[error("it was exported with --sanitize, which removes the text; export it again without that flag")]
    Sanitized,
    #[error("it holds more than one export; give each its own file")]
    Several,
}

#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow)]
    info: &'a RawValue,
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
            forked: info.time.and_then(|time| time.created).filter(|_| is_fork).and_then(json::time),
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
    let is_unmarked_utf16 = text.iter().take(2).any(|byte| *byte == 0);
    if (malformed || is_unmarked_utf16) && !matches!(found, Err(Error::CutShort)) {
        return Err(Error::Encoding);
    }
    let (Export { info, messages }, rest) = found?;
    if find_export(rest).is_ok() {
        return Err(Error::Several);
    }

    let mut recording = Recording::from(serde_json::from_str::<Info>(info.get()).map_err(Error::Session)?);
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
    if text.trim_ascii_start().strip_prefix(b"[").is_some_and(|list| list.trim_ascii_start().starts_with(b"{")) {
        return Err(failure);
    }
    // The host's own line has no line end in some versions, so a document may start anywhere.
    let mut from = 0;
    for _ in 0..MAX_LOG_LINES {
        let Some(start) = memchr::memchr(b'{', &text[from..]).map(|found| from + found) else { break };
        let rest = &text[start..];
        let mut documents = serde_json::Deserializer::from_slice(rest).into_iter();
        if let Some(Ok(export)) = documents.next() {
            return Ok((export, &rest[documents.byte_offset()..]));
        }
        // Whatever else it is, it is passed over whole, so that no byte is read again and again.
        let mut others = serde_json::Deserializer::from_slice(rest).into_iter::<IgnoredAny>();
        let error = match others.next() {
            Some(Err(error)) if error.is_eof() => return Err(Error::CutShort),
            Some(Err(error)) => error,
            _ => {
                from = start + others.byte_offset();
                continue;
            }
        };
        let first_key = rest[1..].trim_ascii_start();
        if first_key.starts_with(b"\"info\"") || first_key.starts_with(b"\"messages\"") {
            let line = memchr::memchr_iter(b'\n', &text[..start]).count() + error.line();
            failure = Error::Syntax(format!("{} on line {line}", json::without_quotation(&error)));
            break;
        }
        // A log line that is cut short shows its fault only on the next line, where the export may start.
        let line_ends = memchr::memchr2_iter(b'\n', b'\r', rest).nth(error.line().saturating_sub(2));
        from = start + line_ends.unwrap_or(rest.len());
    }
    Err(failure)
}

fn is_sanitized(recording: &Recording) -> bool {
    let said = |message| [Source::User, Source::Assistant].map(|source| Message::texts_from(message, source));
    let mut texts = recording.messages.iter().flat_map(said).flatten().peekable();
    texts.peek().is_some() && texts.all(|text| text.starts_with("[redacted:"))
}
