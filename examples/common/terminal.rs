//! Printing that survives a closed pipe, colour where it is welcome, and a progress bar.

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

/// The columns that every drawing fits into.
pub const WIDTH: usize = 80;

static OUTPUT_ERROR: OnceLock<io::Error> = OnceLock::new();

/// Prints a line. Where `println!` would panic, this notes the [`output_error`] and carries on.
pub fn say(line: impl Display) {
    if let Err(error) = writeln!(io::stdout(), "{line}") {
        let _ = OUTPUT_ERROR.set(error);
    }
}

/// The first error that [`say`] met. After one, nobody is reading.
pub fn output_error() -> Option<&'static io::Error> {
    OUTPUT_ERROR.get()
}

/// Spells out the characters that a terminal would obey rather than show.
pub fn escape(text: &str) -> String {
    let reorders = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let spell = |c: char| {
        if c.is_control() || reorders(c) { c.escape_default().to_string() } else { c.to_string() }
    };
    text.chars().map(spell).collect()
}

/// [`escape`], for text that keeps its line ends and tabs.
pub fn escape_lines(text: &str) -> String {
    let line = |line: &str| line.split('\t').map(escape).collect::<Vec<_>>().join("\t");
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

/// 60000 as `60,000`.
pub fn commas(n: usize) -> String {
    if n < 1000 { n.to_string() } else { format!("{},{:03}", commas(n / 1000), n % 1000) }
}

/// A style of text, as its ANSI code.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Ink {
    Bold = 1,
    Faint = 2,
    Red = 31,
    Green = 32,
    Yellow = 33,
    Cyan = 36,
}

/// Whether to draw in colour. Every drawing must also make sense without.
#[derive(Clone, Copy)]
pub struct Colour(pub bool);

impl Colour {
    /// Colour on a terminal, unless `NO_COLOR` is set.
    pub fn detect() -> Self {
        let refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || env::var_os("TERM").is_some_and(|name| name == "dumb");
        Self(io::stdout().is_terminal() && !refused)
    }

    /// `text` in this ink, or as it is.
    pub fn paint(self, ink: Ink, text: impl Display) -> String {
        if self.0 { format!("\x1b[{}m{text}\x1b[0m", ink as u8) } else { text.to_string() }
    }
}

/// Passes `items` on, and shows how many of `total` have gone by, if standard error is a terminal.
/// The bar is wiped when the iterator is dropped.
pub fn progress<I: Iterator>(items: I, total: usize) -> impl Iterator<Item = I::Item> {
    let mut bar = io::stderr().is_terminal().then(|| Bar { total, due: Instant::now() });
    items.enumerate().map(move |(done, item)| {
        bar.iter_mut().for_each(|bar| bar.show(done));
        item
    })
}

struct Bar {
    total: usize,
    /// When to draw next. A terminal is slower than a training step.
    due: Instant,
}

impl Bar {
    const CELLS: usize = 40;

    fn show(&mut self, done: usize) {
        if Instant::now() >= self.due {
            self.due = Instant::now() + Duration::from_millis(50);
            let full = Self::CELLS * done / self.total;
            let cells = "█".repeat(full) + &"░".repeat(Self::CELLS - full);
            Self::draw(&format!("{cells} {:3}%", 100 * done / self.total));
        }
    }

    fn draw(line: &str) {
        let _ = io::stderr().write_all(format!("\r{line}\r").as_bytes());
    }
}

impl Drop for Bar {
    fn drop(&mut self) {
        Self::draw(&" ".repeat(Self::CELLS + " 100%".len()));
    }
}
