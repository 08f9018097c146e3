//! The one error of every reader and writer: a file, and what is wrong with it.

use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::escape::printable;

/// The result of reading or writing a file.
pub type Result<T> = std::result::Result<T, Error>;

/// A file that could not be read or written. It prints as one line, `path: cause`.
///
/// Control characters in the line are escaped, so no file can send commands to a terminal.
pub struct Error {
    path: PathBuf,
    cause: io::Error,
}

impl Error {
    pub(crate) fn new(path: &Path, cause: io::Error) -> Self {
        Self { path: path.to_owned(), cause }
    }

    /// A file whose contents are [`invalid`].
    pub(crate) fn invalid(path: &Path, cause: impl Into<String>) -> Self {
        Self::new(path, invalid(cause))
    }

    /// The file or folder at fault.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The kind of fault: `InvalidData` for bad contents, `UnexpectedEof` for a file cut short,
    /// `OutOfMemory`, or whatever the operating system reported, such as `NotFound`.
    pub fn kind(&self) -> ErrorKind {
        self.cause.kind()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(format!("{}: {}", self.path.display(), self.cause)))
    }
}

/// The same line as `Display`, because this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(error.kind(), error)
    }
}

/// Does some work on a file, and puts the file's name on its failure. Parsers report only causes.
pub(crate) fn in_file<T>(path: &Path, work: impl FnOnce() -> io::Result<T>) -> Result<T> {
    work().map_err(|cause| Error::new(path, cause))
}

/// The cause for contents that break their format's rules.
pub(crate) fn invalid(cause: impl Into<String>) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.into())
}

/// The cause for a file that ends too soon.
pub(crate) fn truncated(detail: impl fmt::Display) -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, format!("the file is truncated: {detail}"))
}

/// Says in which part of a file a cause lies, as in `tensor "bias": …`.
pub(crate) fn about(part: &str, name: &str) -> impl Fn(io::Error) -> io::Error {
    move |cause| io::Error::new(cause.kind(), format!("{part} {}: {cause}", quoted(name)))
}

/// Text from a file, in quotes and cut to a length that suits a message.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(100) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// Returns early with an [`invalid`] cause, written as for `format!`.
macro_rules! refuse {
    ($($cause:tt)*) => {
        return Err($crate::io::error::invalid(format!($($cause)*)))
    };
}
pub(crate) use refuse;
