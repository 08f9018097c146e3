//! Tables in text, as spreadsheets, pandas and `numpy.savetxt` write them.
//!
//! [`load`] takes nothing but numbers. A [`Table`] may also hold text and gaps, and gives its
//! columns by name. [`Options`] state what a file leaves in doubt.
//!
//! | Part | What is taken |
//! |---|---|
//! | Separator | Commas, semicolons, tabs or spaces; also after the last cell of every row |
//! | Above the data | Up to 100 lines of titles, then a header of words; both are optional |
//! | Skipped | Blank lines, [rows of bare separators](Options::keep_empty_rows), and comments that start with `# ` |
//! | Cells | Integers, decimals, exponents, `nan` and `inf`, with or without quotes |
//! | Decimal commas | Between semicolons, tabs or quotes, unless the file also has decimal points |
//! | Encoding | UTF-8, or UTF-16 with a byte-order mark; LF, CRLF or CR; gzipped or not |
//!
//! Unless [`Options`] state them, the separator, the titles and the header are settled from the
//! first 128 lines. A single column whose cells hold commas or semicolons can look like a title
//! above several columns: give it a [separator](Options::separator) that it lacks.
//!
//! A line above the first good row is data, and so an error if it is faulty, when its cells are
//! numbers, numbers with a mark or a unit (`$1.50`, `5%`), gaps, or a spreadsheet's error values
//! (`#DIV/0!`). Names that look like gaps, beside other names (`RI,Na,Mg`), are a header. A first
//! row that mixes words and numbers is an error, as it could be either, except for pandas'
//! `label,0,1,2,3`. A bare `0,1,2` is data: if it is a header, say so with [`Options::header`].
//!
//! Thousands separators are not read. A file is refused if all its decimals could be thousands:
//! `1.234` between semicolons, or `1,234` between anything else.

#[cfg(test)]
mod costs;
mod detect;
mod lines;
mod options;
mod table;

pub use self::options::Options;
pub use self::table::Table;

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use self::detect::Outline;
use self::lines::{Line, Lines, inside_quotes};
use super::error::{Result, in_file, invalid, quoted, refuse};
use super::limits::{MAX_TEXT, make_room};
use super::number::Storable;
use super::source::{self, Source};
use crate::array::Array;
use crate::number::Number;

/// Reads a table as an array of shape `[rows, columns]`.
///
/// ```
/// let path = std::env::temp_dir().join("ndgrad-example.csv");
/// std::fs::write(&path, "Irises\n\nlength;width\n5,1;3,5\n4,9;3\n")?;
/// let table = ndgrad::io::csv::load::<f32>(&path)?;
/// assert_eq!(table.shape(), [2, 2]);
/// assert_eq!(table.to_vec(), [5.1, 3.5, 4.9, 3.0]);
/// # std::fs::remove_file(path)?;
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
/// If the file is unreadable or has no rows. A ragged row, an empty cell, a word, or a value that
/// [does not fit](super#element-types) `T` is reported with its line and column. For text and
/// gaps, use a [`Table`].
pub fn load<T: Storable>(path: impl AsRef<Path>) -> Result<Array<T>> {
    Ok(load_with_names(path)?.0)
}

/// As [`load`], with the names of the columns. There are none if the file has no header.
///
/// # Errors
/// As for [`load`].
pub fn load_with_names<T: Storable>(path: impl AsRef<Path>) -> Result<(Array<T>, Vec<String>)> {
    load_with(path, Options::new())
}

/// As [`load_with_names`], with what you can state about the file.
///
/// # Errors
/// As for [`load`].
pub fn load_with<T: Storable>(
    path: impl AsRef<Path>,
    options: Options,
) -> Result<(Array<T>, Vec<String>)> {
    let path = path.as_ref();
    in_file(path, || {
        let mut table = Reader::new(source::open(path)?, options)?;
        let (mut values, advice) = (Vec::new(), table.outline.advice.clone());
        let explain = |cause| advise(cause, &advice, "; csv::Table reads text and gaps");
        while table.read_row(&mut values).map_err(explain)?.is_some() {}
        let Outline { columns, names, .. } = table.outline;
        let rows = values.len() / columns;
        Ok((Array::from_vec(values, [rows, columns]), names))
    })
}

/// Adds advice to a cause that was made by [`at`], and more if the cell holds text or a gap.
fn advise(cause: io::Error, advice: &str, for_text: &str) -> io::Error {
    let text = cause.to_string();
    let is_in_cell = text.starts_with("line ") && text.contains(", column ");
    let is_text = text.contains("is not a number") || text.contains("the cell is empty");
    if is_in_cell { invalid(text + advice + if is_text { for_text } else { "" }) } else { cause }
}

/// A table whose outline is known, read a row at a time.
pub(crate) struct Reader<'a> {
    pub(crate) outline: Outline,
    /// The rows that were read to find the outline.
    first_rows: VecDeque<Line>,
    lines: Lines<'a>,
    marks: DecimalMarks,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(input: Source<'a>, options: Options) -> io::Result<Self> {
        let (mut lines, mut size) = (Lines::new(input, options)?, 0);
        let (mut first, mut empty) = (Vec::new(), Vec::new());
        while first.len() < 128 && size < MAX_TEXT {
            let Some(line) = lines.next()? else { break };
            size += size_of::<Line>() + line.text.len();
            // Excel's `sep=;` only says what the rows will show.
            if !(first.is_empty() && line.text.trim_matches('"').starts_with("sep=")) {
                if line.is_empty { &mut empty } else { &mut first }.push(line);
            }
        }
        let outline = Outline::detect(&first, options)?;
        lines.options.separator = Some(outline.separator);
        first.append(&mut empty);
        first.retain(|line| line.number > outline.last_above);
        first.sort_unstable_by_key(|line| line.number);
        let reader = Self { outline, first_rows: first.into(), lines, marks: Default::default() };
        if reader.first_rows.iter().all(|line| reader.is_skipped(line)) {
            refuse!("the file has no rows of data below its header; see Options::header");
        }
        Ok(reader)
    }

    /// Appends the next row to `values`, and gives its line number. `None` at the end.
    pub(crate) fn read_row<T: Storable>(&mut self, values: &mut Vec<T>) -> io::Result<Option<u64>> {
        let Some(line) = self.next_row()? else {
            return self.marks.finish(self.outline.separator).map(|()| None);
        };
        make_room(values, self.outline.columns, usize::MAX)?;
        self.outline.each_cell(&line, |cell, column| {
            let cell = inside_quotes(cell).unwrap_or(cell);
            let is_gap = self.lines.options.gaps.is_some_and(|gaps| gaps.contains(&cell));
            let value = self.marks.parse(cell, is_gap, (line.number, column)).and_then(Number::to);
            values.push(value.map_err(|cause| at(line.number, column, cause))?);
            Ok(())
        })?;
        Ok(Some(line.number))
    }

    /// The next line of data. Where a row may hold text, it may also start as a comment does.
    fn next_row(&mut self) -> io::Result<Option<Line>> {
        let Outline { separator, columns, .. } = self.outline;
        let may_be_row = self.lines.options.takes_text && separator != b' ';
        loop {
            match self.first_rows.pop_front().map_or_else(|| self.lines.next(), |l| Ok(Some(l)))? {
                Some(line) if line.is_comment && may_be_row && line.count(separator) == columns => {
                    let fix = "say which with Options::comment";
                    refuse!("line {} could be a comment or a row; {fix}", line.number);
                }
                Some(line) if self.is_skipped(&line) => {}
                line => return Ok(line),
            }
        }
    }

    /// A spreadsheet saves the space around a table as bare separators. But `"",""` was written
    /// on purpose, and so was a comma between tabs. One empty cell is no row of several columns.
    fn is_skipped(&self, line: &Line) -> bool {
        let Outline { separator, columns, cells, .. } = self.outline;
        let by = if cells > 1 { separator } else { b',' };
        let Options { keeps_empty_rows, takes_text, gaps, .. } = self.lines.options;
        let is_written = || line.text.contains('"') || line.width(by) > 0;
        let is_kept = || keeps_empty_rows || (takes_text || gaps.is_some()) && is_written();
        let is_empty = line.is_empty && (!is_kept() || columns > 1 && line.count(separator) == 1);
        line.is_comment || is_empty || line.is_lone_gap() && columns > 1
    }
}

impl Outline {
    /// Hands over each raw cell of a row with its column, from 1, and checks the row's length.
    fn each_cell(
        &self,
        line: &Line,
        mut take: impl FnMut(&str, usize) -> io::Result<()>,
    ) -> io::Result<()> {
        let Self { separator, columns, cells, pattern, .. } = *self;
        let ragged = |column| {
            let found = line.count(separator);
            let s = if found == 1 { "" } else { "s" };
            let cause = format!("the row has {found} cell{s}, but line {pattern} has {cells}");
            at(line.number, column, cause)
        };
        let mut found = 0;
        for cell in line.raw_cells(separator) {
            found += 1;
            if found <= columns {
                take(cell, found)?;
            } else if found > cells {
                return Err(ragged(found));
            } else if !inside_quotes(cell).unwrap_or(cell).is_empty() {
                let cause = format!("{} lies beyond the {columns} columns", quoted(cell));
                return Err(at(line.number, found, cause));
            }
        }
        if found < columns { Err(ragged(found + 1)) } else { Ok(()) }
    }
}

/// A cause that lies in one cell.
pub(crate) fn at(line: u64, column: usize, cause: impl std::fmt::Display) -> io::Error {
    invalid(format!("line {line}, column {column}: {cause}"))
}

/// Reads a number with either decimal mark. Integers stay exact, even past 2⁵³.
fn parse_number(cell: &str) -> Option<Number> {
    // An `i64` is quicker to parse than an `i128`.
    if let Ok(integer) = cell.parse::<i64>().map(i128::from).or_else(|_| cell.parse()) {
        let is_minus_zero = integer == 0 && cell.starts_with('-');
        return Some(if is_minus_zero { Number::Float(-0.0) } else { Number::Integer(integer) });
    }
    let float = cell.parse().or_else(|_| cell.replacen(',', ".", 1).replacen('−', "-", 2).parse());
    // Digits that parse as infinity have overflowed.
    float.ok().filter(|x: &f64| !x.is_infinite() || cell.contains(['i', 'I'])).map(Number::Float)
}

/// Watches which decimal mark a file uses, because the other one would be marking thousands.
#[derive(Default)]
struct DecimalMarks {
    mark: Option<u8>,
    /// The first cell such as `1,234` or `1.234`, with its line and column.
    doubt: Option<(String, (u64, usize))>,
    /// Whether some cell, such as `0,5`, can only be a decimal.
    is_proven: bool,
}

impl DecimalMarks {
    fn parse(&mut self, cell: &str, is_gap: bool, place: (u64, usize)) -> io::Result<Number> {
        let number = match parse_number(cell) {
            _ if is_gap => return Ok(Number::Float(f64::NAN)),
            Some(integer @ Number::Integer(_)) => return Ok(integer),
            Some(number) => number,
            None if cell.is_empty() => refuse!("the cell is empty"),
            None if cell.parse::<f64>().is_ok() => refuse!("{} is too large", quoted(cell)),
            None => refuse!("{} is not a number", quoted(cell)),
        };
        let Some(mark) = cell.bytes().find(|byte| b".,".contains(byte)) else { return Ok(number) };
        if *self.mark.get_or_insert(mark) != mark {
            refuse!(
                "{} has another decimal mark than the cells before it; use one mark throughout, \
                 and no thousands separators",
                quoted(cell)
            );
        }
        let digits = cell.trim_start_matches(['-', '+', '−']);
        let (whole, fraction) = digits.split_once(char::from(mark)).expect("it has the mark");
        if matches!(whole.len(), 1..=3) && !whole.starts_with('0') && fraction.len() == 3 {
            self.doubt.get_or_insert_with(|| (cell.to_owned(), place));
        } else {
            self.is_proven = true;
        }
        Ok(number)
    }

    fn finish(&self, separator: u8) -> io::Result<()> {
        // Semicolons are the habit of countries that write decimal commas.
        let (usual, name) = if separator == b';' { (b',', "commas") } else { (b'.', "points") };
        let Some((cell, (line, column))) = &self.doubt else { return Ok(()) };
        if self.is_proven || self.mark == Some(usual) {
            return Ok(());
        }
        let fix = format!("remove thousands separators, or use decimal {name}");
        Err(at(*line, *column, format!("{} is ambiguous; {fix}", quoted(cell))))
    }
}
