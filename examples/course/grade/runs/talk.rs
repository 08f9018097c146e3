//! A conversation in which the grader chooses each command from the answers so far.

use std::fmt::Display;
use std::time::{Duration, Instant};

use super::super::child::{Child, Event};
use super::super::common::Stop;
use super::super::judge::Fault;
use super::super::reply::Reply;
use super::super::stages::command_of;

/// How many of the last commands are kept, to be shown after a failure.
const KEPT_LINES: usize = 5;
/// How many values are printed at once. Any spelling of them fits in one line of a [`Child`].
const MOST_PRINTED: usize = 16_384;

/// Why a run ends early.
pub enum Trouble {
    /// The program broke the rules of the language.
    Fault(Fault),
    /// Its results are wrong: what happened, and what that points to.
    Wrong(String, String),
    /// The grader itself cannot go on.
    Stop(Stop),
}

impl From<Stop> for Trouble {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

/// A result, or the end of the run.
pub type Result<T> = std::result::Result<T, Trouble>;

/// Ends a run with what `happened`, and `advice` on it.
pub fn wrong<T>(happened: impl Into<String>, advice: impl Into<String>) -> Result<T> {
    Err(Trouble::Wrong(happened.into(), advice.into()))
}

/// `items` with a space between them.
pub fn spaced<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(" ")
}

/// A running engine.
pub struct Talk {
    child: Child,
    /// How long it may take over a small answer.
    pub patience: Duration,
    /// How long it may take over the next one.
    pub limit: Duration,
    /// The last few commands.
    pub recent: Vec<String>,
}

impl Talk {
    /// A conversation with a program that has just been started.
    pub fn new(child: Child, patience: Duration) -> Self {
        Self { child, patience, limit: patience * 3, recent: Vec::new() }
    }

    /// Sends a command that has no answer.
    pub fn tell(&mut self, line: impl Display) {
        self.child.send(format!("{line}\n"));
        self.recent.push(line.to_string());
        self.recent.drain(..self.recent.len().saturating_sub(KEPT_LINES));
    }

    /// Makes the constant `name` from rows of one length.
    pub fn tell_rows<R: AsRef<[usize]>>(&mut self, name: &str, rows: &[R]) {
        let values = spaced(rows.iter().flat_map(AsRef::as_ref));
        self.tell(format!("array {name} 2 {} {} {values}", rows.len(), rows[0].as_ref().len()));
    }

    fn ask(&mut self, line: &str) -> Result<Reply> {
        self.tell(line);
        Err(Trouble::Fault(match self.child.next(self.limit) {
            Event::Line(text) => match (Reply::read(command_of(line), &text), text) {
                (Ok(reply), _) => return Ok(reply),
                (Err(why), text) => match text.strip_prefix("unknown ") {
                    Some(command) => Fault::Unknown(command.trim().into()),
                    None => Fault::Rubbish(text, why),
                },
            },
            Event::Ended(status) => Fault::Ended(status),
            Event::Flood(stream) => Fault::Flood(stream),
            Event::Silence => {
                // A program that sits on its answer gives it up at exit.
                self.child.close_input();
                match self.child.next(Duration::from_secs(1)) {
                    Event::Line(_) => Fault::Unflushed(self.limit),
                    _ => Fault::Hung(self.limit),
                }
            }
        }))
    }

    /// The answer to a command that answers with one number.
    pub fn number(&mut self, line: &str) -> Result<f64> {
        let Reply::Number(number) = self.ask(line)? else { unreachable!("it is read as one") };
        Ok(number)
    }

    /// The values of `name`, which should have this shape.
    pub fn print(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f64>> {
        match self.ask(&format!("print {name}"))? {
            Reply::Array(yours, values) if yours == shape => Ok(values),
            Reply::Array(mut yours, _) => {
                yours.truncate(8);
                wrong(format!("`{name}` has the shape {yours:?}, and should have {shape:?}."), "")
            }
            _ => unreachable!("it is read as an array"),
        }
    }

    /// The same for an array of any size, which is printed in pieces. No command gives a shape
    /// alone, so the leading axes are read from a sum along the last.
    pub fn print_large(&mut self, name: &str, shape: &[usize]) -> Result<Vec<f64>> {
        let count = shape.iter().product();
        if count <= MOST_PRINTED {
            return self.print(name, shape);
        }
        self.tell(format!("sum totals {name} 1 -1 0"));
        self.print("totals", &shape[..shape.len() - 1]).or_else(|trouble| match trouble {
            Trouble::Wrong(..) => wrong(format!("`{name}` does not have the shape {shape:?}."), ""),
            other => Err(other),
        })?;
        self.tell(format!("reshape flat {name} 1 {count}"));
        let mut values = Vec::new();
        for start in (0..count).step_by(MOST_PRINTED) {
            let end = count.min(start + MOST_PRINTED);
            self.tell(format!("slice piece flat 0 {start} {end} 1"));
            values.extend(self.print("piece", &[end - start])?);
        }
        Ok(values)
    }

    /// Waits until the program has done all that it was told.
    pub fn wait(&mut self) -> Result<()> {
        let recent = self.recent.clone();
        self.tell("array one 0 1");
        let answer = self.print("one", &[]);
        self.recent = recent;
        answer.map(drop)
    }

    /// How long the program takes over `lines`, which have no answers.
    pub fn time(&mut self, lines: &str) -> Result<Duration> {
        let start = Instant::now();
        self.tell(lines);
        self.wait().map(|()| start.elapsed())
    }

    /// Sets the limit for work that should take about this long, with room for a busy machine.
    pub fn expect(&mut self, time: Duration) {
        self.limit = self.patience * 10 + time.mul_f64(2.5 * self.patience.as_secs_f64().max(4.0));
    }

    /// Stops the program, and gives the end of what it wrote to standard error.
    pub fn finish(self) -> String {
        self.child.finish()
    }
}
