//! Reads JSON with comments and trailing commas, the dialect that OpenCode reads.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, ParseResult};

/// A larger file is refused. The parser itself refuses more than 512 levels of nesting.
pub const MAX_BYTES: u64 = 2 << 20;

const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Why a file gave no value. It never quotes the file, which may hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a regular file")]
    NotAFile,
    #[error("larger than the limit of {} MiB", .0 >> 20)]
    TooLarge(u64),
    #[error("line {line}, column {column}: {reason}")]
    Syntax { line: usize, column: usize, reason: String },
}

/// A file's bytes, or `None` if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    read_within(path, MAX_BYTES)
}

/// [`read`], with another limit.
pub fn read_within(path: &Path, max_bytes: u64) -> Result<Option<Vec<u8>>, Error> {
    match path.metadata() {
        // Opening a pipe would block.
        Ok(metadata) if !metadata.is_file() => return Err(Error::NotAFile),
        Ok(_) => {}
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(error.into()),
    }
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size > max_bytes {
        return Err(Error::TooLarge(max_bytes));
    }
    // Some of the kernel's files pass for empty regular ones, and block or never end when they are read.
    let mut bytes = Vec::new();
    file.take(size).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// The text of UTF-8, or of UTF-16 with a byte order mark. Every kind of line end becomes `\n`.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// The syntax tree with its tokens, comments among them. It has no value if the text is empty or all comments.
pub fn parse(text: &str) -> Result<ParseResult<'_>, Error> {
    let collect = CollectOptions { tokens: true, comments: CommentCollectionStrategy::AsTokens };
    jsonc_parser::parse_to_ast(text, &collect, &DIALECT).map_err(|error| Error::Syntax {
        line: error.line_display(),
        column: error.column_display(),
        reason: error.kind().to_string().to_lowercase(),
    })
}
