//! A table whose cells are kept as text until a column is asked for.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::detect::{Cells, Outline};
use super::lines::{Line, unquote};
use super::{DecimalMarks, Options, Reader, advise, at};
use crate::array::Array;
use crate::io::error::{Error, Result, in_file, quoted, refuse};
use crate::io::limits::make_room;
use crate::io::{Storable, source};
use crate::number::Number;

/// Named columns of numbers, text and gaps. A gap is a blank cell, `NA`, `?`, `NaN` or `nan`.
///
/// From a file to a trained classifier:
///
/// ```
/// use ndgrad::{data::split_rows, io::csv::Table, prelude::*};
///
/// # let path = std::env::temp_dir().join(format!("ndgrad-penguins-{}.csv", std::process::id()));
/// # let kinds = [("Adelie", 37, 3500), ("Chinstrap", 48, 3600), ("Gentoo", 46, 5000)];
/// # let mut text = String::from("species,island,bill_length_mm,body_mass_g\nAdelie,Dream,,NA\n");
/// # for (i, (kind, bill, mass)) in kinds.iter().cycle().take(60).enumerate() {
/// #     text += &format!("{kind},Dream,{}.5,{}\n", bill + i % 4, mass + i % 7 * 50);
/// # }
/// # std::fs::write(&path, text)?;
/// // species,island,bill_length_mm,body_mass_g
/// // Adelie,Dream,37.5,3500
/// let features = ["bill_length_mm", "body_mass_g"];
/// let table = Table::load(&path)?.drop_gaps(&features)?;
/// let inputs = table.numbers::<f32>(&features)?;
/// let (labels, species) = table.classes("species")?;
///
/// let mut rng = Rng::new(0);
/// let (train, validation) = split_rows(table.rows(), 0.2, &mut rng);
/// // Grams would swamp millimetres. Only the training rows may decide the scale.
/// let seen = inputs.getitem(&train);
/// let inputs = (inputs - seen.mean_over(0)) / seen.std_over(0, 1);
/// let loader = DataLoader::new(inputs.getitem(&train), labels.getitem(&train), 16);
///
/// let model = Mlp::new([features.len(), 16, species.len()], &mut rng);
/// let mut adam = Adam::new(model.parameters(), 0.02);
/// for _epoch in 0..20 {
///     for (inputs, labels) in loader.shuffled(&mut rng) {
///         adam.zero_grad();
///         cross_entropy(&model.forward(&inputs.into()), &labels).mean().backward();
///         adam.step();
///     }
/// }
/// let guesses = model.forward(&inputs.getitem(&validation).into()).argmax(-1);
/// let accuracy = guesses.eq(labels.getitem(&validation)).cast::<f32>().mean().item();
/// assert!(accuracy > 0.9);
/// # std::fs::remove_file(path)?;
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// The file is read as [the module](super) describes, with these differences:
///
/// - The header is the first line that fills every column, and all below it is data, even a row
///   of units. So a file of text without a header needs [`Options::header`].
/// - Without a header, the columns are named `"0"`, `"1"` and so on.
/// - Spaces separate text only if [`Options::separator`] says so.
/// - Below the header, a `# ` line with a cell for each column needs [`Options::comment`].
///
/// Quoted cells may hold separators, line breaks and doubled quotes, as in RFC 4180. White space
/// around a cell is dropped, inside quotes too.
#[derive(Clone)]
pub struct Table {
    path: PathBuf,
    names: Vec<String>,
    /// The text of all the cells, end to end. Cell `i` is `text[bounds[i]..bounds[i + 1]]`.
    text: Vec<u8>,
    bounds: Vec<usize>,
    rows: Vec<Row>,
    separator: u8,
    advice: &'static str,
}

#[derive(Clone, Copy)]
struct Row {
    line: u64,
    first_cell: usize,
}

impl Table {
    /// Reads a file.
    ///
    /// # Errors
    /// If the file is unreadable, has no rows or a ragged one, or leaves its header in doubt.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, Options::new())
    }

    /// As [`load`](Self::load), with what you can state about the file.
    ///
    /// # Errors
    /// As for [`load`](Self::load).
    pub fn load_with(path: impl AsRef<Path>, options: Options) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || Self::read(path, options))
    }

    #[inline]
    fn read(path: &Path, options: Options) -> io::Result<Self> {
        let mut reader = Reader::with(source::open(path)?, options, Cells::Text)?;
        let Outline { separator, columns, advice, .. } = reader.outline;
        let check_comment = |line: &Line| {
            if separator != b' ' && line.cells(separator).count() == columns {
                let line = line.number;
                refuse!("line {line} could be a comment or a row; say which with Options::comment");
            }
            Ok(())
        };
        let (mut text, mut bounds, mut rows) = (Vec::new(), vec![0], Vec::new());
        while let Some(line) = reader.next_row(check_comment)? {
            make_room(&mut rows, 1, usize::MAX)?;
            make_room(&mut bounds, columns, usize::MAX)?;
            make_room(&mut text, line.text.len(), usize::MAX)?;
            rows.push(Row { line: line.number, first_cell: bounds.len() - 1 });
            let keep = |cell: &str, column| {
                if !cell.starts_with('"') && cell.contains(['\r', '\n']) {
                    let cause = "a quote in mid-cell joins two lines; use Options::separator";
                    return Err(at(line.number, column, cause));
                }
                text.extend(unquote(cell).as_bytes());
                bounds.push(text.len());
                Ok(())
            };
            reader.outline.each_cell(&line, keep).map_err(|cause| advise(cause, advice))?;
        }
        let mut names = reader.outline.names;
        names.extend((names.len()..columns).map(|column| column.to_string()));
        Ok(Self { path: path.to_owned(), names, text, bounds, rows, separator, advice })
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The named columns as an array of shape `[rows, names.len()]`, with NaN for each gap.
    ///
    /// # Errors
    /// If a name is not that of exactly one column, or a cell is no number that
    /// [fits](crate::io#element-types) `T`.
    pub fn numbers<T: Storable>(&self, names: &[&str]) -> Result<Array<T>> {
        let columns = self.columns(names)?;
        in_file(&self.path, || {
            let (mut values, mut marks) = (Vec::new(), DecimalMarks::default());
            make_room(&mut values, self.rows().saturating_mul(columns.len()), 0)?;
            for &row in &self.rows {
                for &column in &columns {
                    let cell = self.cell(row, column);
                    let number = if is_gap(cell) {
                        Ok(Number::Float(f64::NAN))
                    } else {
                        marks.parse(cell, (row.line, column + 1))
                    };
                    // A cell with a space in it may be several cells.
                    let advice = if cell.contains([' ', '\t']) { self.advice } else { "" };
                    let fault = |cause| advise(self.fault(row, column, cause), advice);
                    values.push(number.and_then(Number::to).map_err(fault)?);
                }
            }
            marks.finish(self.separator)?;
            Ok(Array::from_vec(values, [self.rows(), columns.len()]))
        })
    }

    /// A column as class numbers, and the name of each class.
    ///
    /// The names are sorted, numbers by value and before text, so the order of the rows does not
    /// matter. A column of `true` and `false`, in any case, always has `false` as 0 and `true` as 1.
    /// Other text must match exactly: `Rose` and `rose` are two classes.
    ///
    /// # Errors
    /// If the name is not that of exactly one column, or a cell is a gap or is not UTF-8.
    #[inline]
    pub fn classes(&self, name: &str) -> Result<(Array<usize>, Vec<String>)> {
        let column = in_file(&self.path, || self.column(name))?;
        let cells = || self.rows.iter().map(|&row| self.cell(row, column));
        for (&row, cell) in self.rows.iter().zip(cells()) {
            let cause = match cell {
                _ if is_gap(cell) => "a gap has no class; see Table::drop_gaps",
                // Unreadable letters all become U+FFFD, which could make two classes one.
                _ if cell.contains('\u{fffd}') => "the text is not UTF-8; save it as that",
                _ => continue,
            };
            return Err(Error::new(&self.path, self.fault(row, column, cause)));
        }
        let truths = ["false", "true"];
        let truth = |cell: &str| truths.iter().position(|truth| truth.eq_ignore_ascii_case(cell));
        if let Some(labels) = cells().map(truth).collect() {
            return Ok((Array::from_vec(labels, [self.rows()]), truths.map(String::from).into()));
        }
        let mut names = Vec::from_iter(cells().collect::<BTreeSet<_>>());
        let value = |name: &str| name.parse().ok().filter(|x: &f64| x.is_finite());
        let key = |name: &str| value(name).unwrap_or(f64::INFINITY);
        names.sort_by(|a, b| key(a).total_cmp(&key(b)));
        let numbers: HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
        let labels = Array::from_vec(cells().map(|cell| numbers[cell]).collect(), [self.rows()]);
        Ok((labels, names.into_iter().map(String::from).collect()))
    }

    /// Leaves out the rows that have a gap in any of the named columns, as pandas' `dropna` does.
    ///
    /// # Errors
    /// If a name is not that of exactly one column.
    #[inline]
    pub fn drop_gaps(mut self, names: &[&str]) -> Result<Self> {
        let columns = self.columns(names)?;
        let mut rows = std::mem::take(&mut self.rows);
        rows.retain(|&row| !columns.iter().any(|&column| is_gap(self.cell(row, column))));
        Ok(Self { rows, ..self })
    }

    #[inline]
    fn columns(&self, names: &[&str]) -> Result<Vec<usize>> {
        in_file(&self.path, || names.iter().map(|name| self.column(name)).collect())
    }

    #[inline]
    fn column(&self, name: &str) -> io::Result<usize> {
        let mut found = (0..self.names.len()).filter(|&i| self.names[i] == name);
        let Some(column) = found.next() else {
            let known = Vec::from_iter(self.names.iter().take(30).map(|n| quoted(n))).join(", ");
            let more = if self.names.len() > 30 { ", …" } else { "" };
            refuse!("no column is named {}; there are {known}{more}{}", quoted(name), self.advice);
        };
        if let Some(other) = found.next() {
            refuse!("columns {} and {} are both named {}", column + 1, other + 1, quoted(name));
        }
        Ok(column)
    }

    fn cell(&self, row: Row, column: usize) -> &str {
        let i = row.first_cell + column;
        str::from_utf8(&self.text[self.bounds[i]..self.bounds[i + 1]]).expect("cells are text")
    }

    fn fault(&self, row: Row, column: usize, cause: impl fmt::Display) -> io::Error {
        at(row.line, column + 1, format!("{cause} (in {})", quoted(&self.names[column])))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("names", &self.names).field("rows", &self.rows()).finish()
    }
}

fn is_gap(cell: &str) -> bool {
    matches!(cell, "" | "NA" | "?" | "NaN" | "nan")
}
