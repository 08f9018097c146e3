//! A table whose cells are kept as text until a column is asked for.

use std::collections::BTreeSet;
#[cfg(not(test))]
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fmt, io};

#[cfg(test)]
use super::costs::HashMap;
use super::detect::Outline;
use super::lines::unquote;
use super::{DecimalMarks, Options, Reader, advise, at, parse_number};
use crate::array::Array;
use crate::io::error::{Result, in_file, quoted, refuse};
use crate::io::limits::make_room;
use crate::io::{Storable, source};

const TRUTHS: [&str; 2] = ["false", "true"];
const AS_GAP: &str = "; if it is a gap, list it in Options::gaps";
const NO_CLASS: &str = "is a gap; use Table::drop_gaps, or Options::gaps if it is a class";

/// Named columns of numbers, text and gaps.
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
///
/// # Gaps
///
/// | Where | A gap is |
/// |---|---|
/// | In any column | A blank cell, `NA`, `?`, `NaN` or `nan` |
/// | Among numbers | Also `N/A`, `NULL`, `None`, `#N/A`, `<NA>` and the rest of pandas' list |
/// | With [`Options::gaps`] | What you list, and nothing else |
///
/// A row of `"",""` is a row of gaps. A row of bare separators, such as `,,`, is skipped, and so
/// is a blank line. pandas writes a row of nothing but NaN in that way, so if the rows must line
/// up with those of another file, use [`Options::keep_empty_rows`].
#[derive(Clone)]
pub struct Table {
    path: PathBuf,
    outline: Outline,
    options: Options,
    /// The columns that have each name.
    places: HashMap<String, Vec<usize>>,
    /// The text of all the cells, end to end. Cell `i` is `text[bounds[i]..bounds[i + 1]]`.
    text: Vec<u8>,
    bounds: Vec<usize>,
    /// The line of each row that was read.
    lines: Vec<u64>,
    /// Those of the rows that have not been dropped.
    rows: Vec<usize>,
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
        in_file(path, || Self::read(path, Options { takes_text: true, ..options }))
    }

    #[inline]
    fn read(path: &Path, options: Options) -> io::Result<Self> {
        let mut reader = Reader::new(source::open(path)?, options)?;
        let (columns, advice) = (reader.outline.columns, reader.outline.advice.clone());
        let (mut text, mut bounds, mut lines) = (Vec::new(), vec![0], Vec::new());
        while let Some(line) = reader.next_row()? {
            make_room(&mut lines, 1, usize::MAX)?;
            make_room(&mut bounds, columns, usize::MAX)?;
            make_room(&mut text, line.text.len(), usize::MAX)?;
            lines.push(line.number);
            let keep = |cell: &str, column| {
                if !cell.starts_with('"') && cell.contains(['\r', '\n']) {
                    let cause = "a quote in mid-cell joins two lines; use Options::separator";
                    return Err(at(line.number, column, cause));
                }
                text.extend(unquote(cell).as_bytes());
                bounds.push(text.len());
                Ok(())
            };
            reader.outline.each_cell(&line, keep).map_err(|cause| advise(cause, &advice, ""))?;
        }
        let (mut outline, mut places) = (reader.outline, HashMap::<_, Vec<_>>::default());
        outline.names.extend((outline.names.len()..columns).map(|column| column.to_string()));
        for (column, name) in outline.names.iter().enumerate() {
            places.entry(name.clone()).or_default().push(column);
        }
        let rows = (0..lines.len()).collect();
        Ok(Self { path: path.to_owned(), outline, options, places, text, bounds, lines, rows })
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        &self.outline.names
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// The named columns as an array of shape `[rows, names.len()]`, with NaN for each [gap](#gaps).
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
                    let is_gap = self.options.is_gap_among_numbers(cell);
                    let number = marks.parse(cell, is_gap, (self.lines[row], column + 1));
                    // A cell with a space in it may be several cells.
                    let hint = if cell.contains([' ', '\t']) { &*self.outline.advice } else { "" };
                    let fault = |cause| advise(self.fault(row, column, cause), hint, AS_GAP);
                    values.push(number.and_then(|number| number.to()).map_err(fault)?);
                }
            }
            marks.finish(self.outline.separator)?;
            Ok(Array::from_vec(values, [self.rows(), columns.len()]))
        })
    }

    /// A column as class numbers, and the name of each class.
    ///
    /// The names are sorted, numbers by value and before text, so the order of the rows does not
    /// matter. A column of `true` and `false`, in any case, always has `false` as 0 and `true` as 1.
    /// Other text must match exactly: `Rose` and `rose` are two classes.
    ///
    /// The numbers depend on which classes this table has. For a second file, such as a test set,
    /// give the names from the first to [`classes_with`](Self::classes_with).
    ///
    /// # Errors
    /// If the name is not that of exactly one column, or a cell is a gap or is not UTF-8.
    #[inline]
    pub fn classes(&self, name: &str) -> Result<(Array<usize>, Vec<String>)> {
        let column = in_file(&self.path, || self.column(name))?;
        let mut names = Vec::from_iter(self.cells(column).collect::<BTreeSet<_>>());
        if names.iter().all(|name| truth(name).is_some()) {
            names = TRUTHS.into();
        }
        let value = |name: &str| name.parse().ok().filter(|x: &f64| x.is_finite());
        let key = |name: &str| value(name).unwrap_or(f64::INFINITY);
        names.sort_by(|a, b| key(a).total_cmp(&key(b)));
        Ok((self.classes_with(name, &names)?, names.into_iter().map(String::from).collect()))
    }

    /// A column as class numbers, where class `i` is `names[i]`. Not every class need occur.
    ///
    /// Text must match exactly, except that the names `false` and `true`, with no others beside
    /// them, match in any case.
    ///
    /// ```
    /// # use ndgrad::io::csv::Table;
    /// # let path = std::env::temp_dir().join(format!("ndgrad-animals-{}.csv", std::process::id()));
    /// # let load = |text| std::fs::write(&path, text).map(|()| Table::load(&path));
    /// # let (train, test) = (load("animal\ncat\ndog\nfox")??, load("animal\nfox\ncat")??);
    /// let (_, animals) = train.classes("animal")?;
    /// assert_eq!(animals, ["cat", "dog", "fox"]);
    /// // The test file has a fox and a cat, but no dog.
    /// assert_eq!(test.classes_with("animal", &animals)?.to_vec(), [2, 0]);
    /// # std::fs::remove_file(path)?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`classes`](Self::classes), or if a cell is not among `names`, or a name comes twice.
    pub fn classes_with(&self, column: &str, names: &[impl AsRef<str>]) -> Result<Array<usize>> {
        in_file(&self.path, || {
            let (column, mut numbers) = (self.column(column)?, HashMap::<_, _>::default());
            for (number, name) in names.iter().map(AsRef::as_ref).enumerate() {
                if numbers.insert(name, number).is_some() {
                    refuse!("the class {} is given twice", quoted(name));
                }
            }
            let any_case = numbers.keys().all(|name| TRUTHS.contains(name));
            let label = |&row| {
                let cell = self.cell(row, column);
                let cause = match numbers.get(truth(cell).filter(|_| any_case).unwrap_or(cell)) {
                    _ if self.options.is_gap(cell) => NO_CLASS,
                    // Unreadable letters all become U+FFFD, which could make two classes one.
                    _ if cell.contains('\u{fffd}') => "is not UTF-8; save the file as that",
                    Some(&number) => return Ok(number),
                    None => &format!("is not among the classes {}", listed(names)),
                };
                Err(self.fault(row, column, format!("{} {cause}", quoted(cell))))
            };
            self.rows.iter().map(label).collect::<io::Result<Vec<_>>>().map(Array::from)
        })
    }

    /// Leaves out the rows that have a [gap](#gaps) in any of the named columns, as pandas'
    /// `dropna` does.
    ///
    /// In a column of nothing but numbers and gaps, that is every cell for which
    /// [`numbers`](Self::numbers) gives NaN. In a column with other text, `N/A` and `None` stay.
    ///
    /// # Errors
    /// If a name is not that of exactly one column.
    #[inline]
    pub fn drop_gaps(self, names: &[&str]) -> Result<Self> {
        let is_nan = |c| self.options.is_gap_among_numbers(c) || c.parse().is_ok_and(f64::is_nan);
        let is_numeric = |&i: &_| self.cells(i).all(|c| parse_number(c).is_some() || is_nan(c));
        let (numeric, text): (Vec<_>, _) = self.columns(names)?.into_iter().partition(is_numeric);
        let mut rows = self.rows.clone();
        rows.retain(|&row| !numeric.iter().any(|&i| is_nan(self.cell(row, i))));
        rows.retain(|&row| !text.iter().any(|&i| self.options.is_gap(self.cell(row, i))));
        Ok(Self { rows, ..self })
    }

    #[inline]
    fn columns(&self, names: &[&str]) -> Result<Vec<usize>> {
        in_file(&self.path, || names.iter().map(|name| self.column(name)).collect())
    }

    #[inline]
    fn column(&self, name: &str) -> io::Result<usize> {
        let Outline { names, advice, .. } = &self.outline;
        let Some(found) = self.places.get(name) else {
            refuse!("no column is named {}; there are {}{advice}", quoted(name), listed(names));
        };
        if let [first, second, ..] = found[..] {
            refuse!("columns {} and {} are both named {}", first + 1, second + 1, quoted(name));
        }
        Ok(found[0])
    }

    fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().map(move |&row| self.cell(row, column))
    }

    fn cell(&self, row: usize, column: usize) -> &str {
        let i = row * self.outline.columns + column;
        str::from_utf8(&self.text[self.bounds[i]..self.bounds[i + 1]]).expect("cells are text")
    }

    fn fault(&self, row: usize, column: usize, cause: impl fmt::Display) -> io::Error {
        at(self.lines[row], column + 1, format!("{cause} (in {})", quoted(&self.names()[column])))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table").field("names", &self.names()).field("rows", &self.rows()).finish()
    }
}

/// `true` or `false`, if the cell is one of them in any case.
fn truth(cell: &str) -> Option<&str> {
    TRUTHS.into_iter().find(|truth| truth.eq_ignore_ascii_case(cell))
}

/// The first few names, for a message.
fn listed(names: &[impl AsRef<str>]) -> String {
    let first = Vec::from_iter(names.iter().take(30).map(|name| quoted(name.as_ref())));
    first.join(", ") + if names.len() > 30 { ", …" } else { "" }
}
