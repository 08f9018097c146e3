//! Enough JSON (RFC 8259) for the header of a safetensors file.
//!
//! The caller asks for each value as it comes. No tree is built, so a header can make us keep
//! only what the caller wants kept.

use std::io;

use super::error::{invalid, refuse};
use super::limits::MAX_NESTING;

/// Writes text as a JSON string.
pub(super) fn string(text: &str) -> String {
    let mut json = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => json.extend(['\\', c]),
            '\n' => json += "\\n",
            '\0'..' ' => json += &format!("\\u{:04x}", c as u32),
            _ => json.push(c),
        }
    }
    json + "\""
}

/// Writes an object, given its keys and the JSON of their values.
pub(super) fn object<'a>(members: impl Iterator<Item = (&'a str, String)>) -> String {
    let members: Vec<_> = members.map(|(key, value)| format!("{}:{value}", string(key))).collect();
    format!("{{{}}}", members.join(","))
}

pub(super) struct Parser<'a> {
    rest: &'a str,
    size: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text, size: text.len(), depth: 0 }
    }

    fn expected(&self, what: &str) -> io::Error {
        let at = self.size - self.rest.len();
        invalid(format!("the JSON header is malformed: expected {what} at byte {at}"))
    }

    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
        self.rest.chars().next()
    }

    /// Reads `token` if it comes next.
    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> io::Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(super) fn end(&mut self) -> io::Result<()> {
        if self.peek().is_none() { Ok(()) } else { Err(self.expected("the end")) }
    }

    /// Reads an object. `value` is given each key, and must read the value that follows it.
    pub(super) fn object(
        &mut self,
        mut value: impl FnMut(&mut Self, String) -> io::Result<()>,
    ) -> io::Result<()> {
        self.list(["{", "}"], &mut |json| {
            let key = json.string()?;
            json.expect(":")?;
            value(json, key)
        })
    }

    /// Reads what stands between two brackets, such as an array. `item` must read one item.
    pub(super) fn list(
        &mut self,
        [open, close]: [&str; 2],
        item: &mut dyn FnMut(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.expect(open)?;
        self.depth += 1;
        if self.depth > MAX_NESTING {
            refuse!("the JSON nests deeper than the limit of {MAX_NESTING}");
        }
        if !self.eat(close) {
            item(self)?;
            while self.eat(",") {
                item(self)?;
            }
            self.expect(close)?;
        }
        self.depth -= 1;
        Ok(())
    }

    pub(super) fn string(&mut self) -> io::Result<String> {
        self.expect("\"")?;
        let (mut chars, mut string) = (self.rest.chars(), String::new());
        loop {
            let c = match chars.next() {
                Some('"') => break,
                Some('\\') => unescape(&mut chars),
                c => c.filter(|&c| c >= ' '),
            };
            string.push(c.ok_or_else(|| self.expected("a valid string"))?);
        }
        self.rest = chars.as_str();
        Ok(string)
    }

    /// Reads a number of type `N`, which an error calls `what`.
    pub(super) fn number<N: std::str::FromStr>(&mut self, what: &str) -> io::Result<N> {
        let starts_as_json = matches!(self.peek(), Some('-' | '0'..='9'));
        let rest = self.rest.trim_start_matches(|c| "0123456789+-.eE".contains(c));
        let text = &self.rest[..self.rest.len() - rest.len()];
        let number = text.parse().ok().filter(|_| starts_as_json);
        number.ok_or_else(|| self.expected(what)).inspect(|_| self.rest = rest)
    }

    /// Reads a value of any kind, and forgets it.
    pub(super) fn skip(&mut self) -> io::Result<()> {
        match self.peek() {
            Some('{') => self.object(|json, _| json.skip()),
            Some('[') => self.list(["[", "]"], &mut Self::skip),
            Some('"') => self.string().map(drop),
            _ if self.eat("true") || self.eat("false") || self.eat("null") => Ok(()),
            _ => self.number::<f64>("a value").map(drop),
        }
    }
}

/// Reads what follows a backslash.
fn unescape(chars: &mut std::str::Chars) -> Option<char> {
    let hex = |chars: &mut std::str::Chars| {
        (0..4).try_fold(0, |unit, _| Some(unit << 4 | chars.next()?.to_digit(16)? as u16))
    };
    Some(match chars.next()? {
        c @ ('"' | '\\' | '/') => c,
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'u' => match hex(chars)? {
            // A character past 16 bits is written as a pair of UTF-16 surrogates.
            high @ 0xd800..0xdc00 => {
                *chars = chars.as_str().strip_prefix("\\u")?.chars();
                char::decode_utf16([high, hex(chars)?]).next()?.ok()?
            }
            unit => char::from_u32(unit.into())?,
        },
        _ => return None,
    })
}
