//! Bytes into lines, and lines into cells.

use std::io::{self, BufRead, BufReader, Read};
use std::iter;

use super::Options;
use crate::io::error::{refuse, truncated};
use crate::io::limits::MAX_TEXT;
use crate::io::source::Source;

/// A line of the file. A line break inside quotes does not end it.
pub(super) struct Line {
    pub(super) number: u64,
    pub(super) text: String,
    /// Whether it starts with `# ` when no comment mark was stated. NumPy writes its header so.
    pub(super) is_comment: bool,
    /// Whether it has only separators and empty cells, and so tells nothing about the table.
    pub(super) is_empty: bool,
}

impl Line {
    /// The cells, without their quotes or the spaces around them.
    pub(super) fn cells(&self, separator: u8) -> impl Iterator<Item = &str> + Clone {
        self.raw_cells(separator).map(|cell| inside_quotes(cell).unwrap_or(cell))
    }

    /// The cells with their quotes. A space as the `separator` stands for any run of white space.
    pub(super) fn raw_cells(&self, separator: u8) -> impl Iterator<Item = &str> + Clone {
        let mut rest = Some(&self.text[usize::from(self.is_comment)..]);
        iter::from_fn(move || {
            let text = if separator == b' ' { rest?.trim_ascii() } else { rest? };
            let mut quotes = Quotes::default();
            let end = text.bytes().position(|byte| {
                let separates = separates(byte, Some(separator));
                !quotes.step(byte, separates) && separates
            });
            rest = end.map(|end| &text[end + 1..]);
            Some(text[..end.unwrap_or(text.len())].trim())
        })
    }

    /// The number of cells.
    pub(super) fn count(&self, separator: u8) -> usize {
        self.raw_cells(separator).count()
    }

    /// The number of cells up to the last that is not empty.
    pub(super) fn width(&self, separator: u8) -> usize {
        let filled = self.cells(separator).enumerate().filter(|(_, cell)| !cell.is_empty());
        filled.last().map_or(0, |(last, _)| last + 1)
    }

    /// pandas writes a gap as `""` when there is one column, lest it be a blank line.
    pub(super) fn is_lone_gap(&self) -> bool {
        self.text == "\"\""
    }
}

pub(super) fn inside_quotes(cell: &str) -> Option<&str> {
    Some(cell.strip_prefix('"')?.strip_suffix('"')?.trim())
}

/// The text that a raw cell stands for. Between quotes, a quote is written twice.
pub(super) fn unquote(cell: &str) -> String {
    inside_quotes(cell).map_or_else(|| cell.to_owned(), |text| text.replace("\"\"", "\""))
}

/// The usual separators. A comma comes after the two that leave it free to mark decimals.
pub(super) const SEPARATORS: [u8; 4] = *b"\t;, ";

/// Whether a byte ends a cell. Until the separator is known, any of the usual ones may.
#[inline]
fn separates(byte: u8, separator: Option<u8>) -> bool {
    separator.map_or(SEPARATORS.contains(&byte), |s| byte == s || s == b' ' && byte == b'\t')
}

/// Follows RFC 4180's quoting. A quote in mid-cell, as in `5" disk`, is an ordinary character.
#[derive(Clone, Copy, Default, PartialEq)]
enum Quotes {
    #[default]
    MayOpen,
    MidCell,
    Open,
}

impl Quotes {
    /// Passes over a byte, and says whether quotes are open after it.
    #[inline]
    fn step(&mut self, byte: u8, separates: bool) -> bool {
        *self = match (*self, byte) {
            // A doubled quote closes them and opens them again.
            (Self::Open, b'"') => Self::MayOpen,
            (Self::Open, _) | (Self::MayOpen, b'"') => Self::Open,
            (Self::MayOpen, b' ' | b'\t') => Self::MayOpen,
            _ if separates => Self::MayOpen,
            _ => Self::MidCell,
        };
        *self == Self::Open
    }
}

pub(super) struct Lines<'a> {
    input: Source<'a>,
    number: u64,
    after_return: bool,
    pub(super) options: Options,
}

impl<'a> Lines<'a> {
    /// Reads UTF-16 if a byte-order mark says so, and otherwise UTF-8. Bytes of other encodings
    /// become U+FFFD, which cannot matter to a number.
    pub(super) fn new(mut input: Source<'a>, options: Options) -> io::Result<Self> {
        let (mark, utf16): (usize, Option<ToUnit>) = match input.fill_buf()? {
            [0xef, 0xbb, 0xbf, ..] => (3, None),
            [0xff, 0xfe, ..] => (2, Some(u16::from_le_bytes)),
            [0xfe, 0xff, ..] => (2, Some(u16::from_be_bytes)),
            _ => (0, None),
        };
        input.consume(mark);
        if let Some(to_unit) = utf16 {
            input = Box::new(BufReader::new(Utf16 { input, to_unit }));
        }
        Ok(Self { input, number: 1, after_return: false, options })
    }

    /// The next line that the options do not skip.
    pub(super) fn next(&mut self) -> io::Result<Option<Line>> {
        let Options { separator, comment, skip, .. } = self.options;
        while let Some(&first) = self.input.fill_buf()?.first() {
            let (number, ends_crlf) = (self.number, self.after_return && first == b'\n');
            let is_skipped = ends_crlf || number <= skip as u64 || comment == Some(Some(first));
            let text = String::from_utf8(self.read_line(!is_skipped)?)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
            let is_comment =
                comment.is_none() && (text.starts_with("# ") || text.trim_end() == "#");
            let mut line = Line { number, text, is_comment, is_empty: false };
            // U+001A is the mark that DOS put at the end of a file.
            line.text.truncate(line.text.trim_end_matches('\u{1a}').len());
            line.is_empty = !line.text.contains(char::is_alphanumeric)
                && !line.is_lone_gap()
                && SEPARATORS.into_iter().chain(separator).any(|s| line.width(s) == 0);
            if !(is_skipped || is_comment && line.is_empty) {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    fn read_line(&mut self, heeds_quotes: bool) -> io::Result<Vec<u8>> {
        let (number, mut line, mut quotes) = (self.number, Vec::new(), Quotes::default());
        loop {
            let bytes = self.input.fill_buf()?;
            let end = bytes.iter().position(|&byte| {
                let is_break = byte == b'\r' || byte == b'\n';
                self.number += u64::from(is_break && !(self.after_return && byte == b'\n'));
                self.after_return = byte == b'\r';
                !(heeds_quotes && quotes.step(byte, separates(byte, self.options.separator)))
                    && is_break
            });
            let part = &bytes[..end.unwrap_or(bytes.len())];
            if part.contains(&0) {
                refuse!("line {number} holds binary data, so this is not a CSV file");
            }
            line.extend_from_slice(part);
            if line.len() > MAX_TEXT {
                refuse!("line {number} is longer than the limit of {MAX_TEXT} bytes");
            }
            if bytes.is_empty() && quotes == Quotes::Open {
                refuse!("line {number} opens a quote that is never closed");
            }
            let used = end.map_or(bytes.len(), |end| end + 1);
            self.input.consume(used);
            if end.is_some() || used == 0 {
                return Ok(line);
            }
        }
    }
}

type ToUnit = fn([u8; 2]) -> u16;

/// Turns UTF-16, which Excel saves as "Unicode text", into UTF-8.
struct Utf16<'a> {
    input: Source<'a>,
    to_unit: ToUnit,
}

impl Read for Utf16<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut bytes = Vec::new();
        // A unit grows to at most three bytes. One more may be needed to finish a surrogate pair.
        (&mut self.input).take((out.len() as u64 / 4) * 2).read_to_end(&mut bytes)?;
        if let Some(0xd800..0xdc00) = bytes.last_chunk().copied().map(self.to_unit) {
            (&mut self.input).take(2).read_to_end(&mut bytes)?;
        }
        let (units, []) = bytes.as_chunks() else {
            return Err(truncated("it ends in the middle of a UTF-16 character"));
        };
        let units: Vec<u16> = units.iter().copied().map(self.to_unit).collect();
        String::from_utf16_lossy(&units).as_bytes().read(out)
    }
}
