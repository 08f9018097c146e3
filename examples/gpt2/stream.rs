//! Showing text as it comes, when a token may end in the middle of a character.

use std::io::{self, Write};

use super::common::terminal::escape;

/// Takes bytes, and passes on whole characters that are safe for a terminal.
pub struct Stream<W> {
    out: W,
    /// The start of a character whose end has yet to come.
    pending: Vec<u8>,
}

impl<W: Write> Stream<W> {
    /// A stream into `out`.
    pub fn new(out: W) -> Self {
        Self { out, pending: Vec::new() }
    }

    /// Shows all that `bytes` complete. What can never be UTF-8 is shown as `�`.
    pub fn show(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.pending.extend(bytes);
        let tail = self.pending.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let may_go_on = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        let ready = self.pending.len() - if may_go_on { tail.len() } else { 0 };

        let spell =
            |c: char| if matches!(c, '\n' | '\t') { c.into() } else { escape(&c.to_string()) };
        let text: String =
            String::from_utf8_lossy(&self.pending[..ready]).chars().map(spell).collect();
        self.pending.drain(..ready);
        self.out.write_all(text.as_bytes())?;
        self.out.flush()
    }
}
