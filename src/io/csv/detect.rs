//! Works out from a file's first lines what separates its cells, and where its data starts.
//!
//! The danger is to take a faulty first row for a header and drop it without a word. So whatever
//! could be data counts as data, and a fault in it is reported like any other.

use std::collections::BTreeMap;
use std::io;

use super::lines::{Line, SEPARATORS, unquote};
use super::{Options, parse_number};
use crate::io::error::refuse;
use crate::io::limits::MAX_NAMES;

/// How a file sets out its table.
pub(crate) struct Outline {
    pub(super) separator: u8,
    /// The names in the header, if there is one.
    pub(crate) names: Vec<String>,
    pub(crate) columns: usize,
    /// The cells in a row: the columns, and any empty cells that end every row.
    pub(super) cells: usize,
    /// The number of the line that sets the width.
    pub(super) pattern: u64,
    /// How many of the lines are titles or the header.
    pub(super) skipped: usize,
    /// The end of an error's message: the option that may help, if the first lines suggest one.
    pub(super) advice: &'static str,
}

/// What the rows may hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Cells {
    Numbers,
    Text,
}

impl Outline {
    pub(super) fn detect(lines: &[Line], options: Options, kind: Cells) -> io::Result<Self> {
        let separators = options.separator.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
        let model = match (kind, options.header) {
            (Cells::Numbers, None) => find_row_of_numbers(lines, separators),
            _ => find_typical_row(lines, separators),
        };
        let Some((model, separator)) = model else { refuse!("the file has no rows of data") };
        let width = |line: &Line| line.width(separator);
        let count = |line: &Line| line.cells(separator).count();
        let (cells, model_width) = (count(&lines[model]), width(&lines[model]));
        let (header, skipped) = match options.header {
            Some(true) => {
                let first = lines.iter().position(|line| !line.is_comment).unwrap_or(model);
                (Some(&lines[first]), first + 1)
            }
            Some(false) => (None, 0),
            None => find_header(lines, model, separator, kind)?,
        };
        let rows = &lines[skipped..];
        let Some(first) = rows.iter().find(|row| !row.is_comment) else {
            refuse!("the file has no rows of data below its header; see Options::header");
        };

        let widest = || rows.iter().filter(|row| count(row) == cells).map(width).max();
        let mut columns = match (header, kind) {
            // A header that is known to be one may end in empty names.
            (Some(h), _) if options.header.is_some() => width(h).max(count(h).min(model_width)),
            (Some(header), _) => width(header),
            (None, Cells::Numbers) => widest().unwrap_or(cells),
            (None, Cells::Text) => cells,
        }
        .max(1);
        // R gives no name to the first column, in which it names the rows.
        let is_name_short = header.is_some() && model_width == columns + 1 && count(first) == cells;
        let unnamed = (is_name_short && options.header.is_some()).then_some("");
        columns += usize::from(unnamed.is_some());
        if columns > MAX_NAMES {
            refuse!("the table has more columns than the limit of {MAX_NAMES}");
        }
        let is_unstated = options.separator.is_none() && options.header.is_none();
        if is_unstated && header.is_none() && separator == b',' && columns == 2 {
            refuse_lone_decimal_column(lines[..skipped].last(), rows)?;
        }
        let names = header.map_or(Vec::new(), |header| {
            let names = unnamed.into_iter().chain(header.raw_cells(separator));
            names.take(columns).map(unquote).collect()
        });
        let cells = if model_width > columns { columns } else { cells.max(columns) };
        let pattern = header.filter(|_| cells == columns && unnamed.is_none());
        let pattern = pattern.unwrap_or(&lines[model]).number;

        let has_runs = |row: &Line| !row.is_comment && row.cells(b' ').count() != count(row);
        let advice = if (separator == b'\t' || columns == 1) && rows.iter().any(has_runs) {
            "; if any run of tabs and spaces separates the cells, use Options::separator(' ')"
        } else if options.header.is_some() {
            ""
        } else if is_name_short {
            "; the header is one name short, as R writes it, which Options::header(true) reads"
        } else if header.is_none() || count(first) != cells {
            "; Options::header and Options::skip say where the data starts"
        } else {
            ""
        };
        Ok(Self { separator, names, columns, cells, pattern, skipped, advice })
    }
}

/// The first line that is all numbers, with its separator. Failing that, the first that has any,
/// or else the line below a header, so that there is a row to report.
fn find_row_of_numbers(lines: &[Line], separators: &[u8]) -> Option<(usize, u8)> {
    let fallback = if let [stated] = *separators { stated } else { b',' };
    let find = |is_model: fn(&Line, u8) -> bool| {
        lines.iter().enumerate().filter(|(_, line)| !line.is_comment).find_map(|(i, line)| {
            let separator = separators.iter().find(|&&s| line.cells(s).nth(1).is_some());
            let separator = *separator.unwrap_or(&fallback);
            is_model(line, separator).then_some((i, separator))
        })
    };
    find(is_all_numbers)
        .or_else(|| find(|line, s| s != b' ' && line.cells(s).any(is_number)))
        .or_else(|| (1..lines.len()).find(|&i| !lines[i].is_comment).map(|i| (i, fallback)))
}

/// The separator that splits the most lines, and the fullest line with the commonest number of
/// cells. Text has spaces of its own, so those count only between numbers.
fn find_typical_row(lines: &[Line], separators: &[u8]) -> Option<(usize, u8)> {
    // Of equals, `max_by_key` takes the last, so going backwards makes it take the first.
    let rows = || lines.iter().enumerate().rev().filter(|(_, line)| !line.is_comment);
    let splits =
        |line: &Line, s| line.cells(s).count() > 1 && (s != b' ' || is_all_numbers(line, s));
    let votes = |s: &u8| rows().filter(|(_, line)| splits(line, *s)).count();
    let separator = separators.iter().copied().rev().max_by_key(votes)?;
    let mut by_count = BTreeMap::<_, Vec<_>>::new();
    rows().for_each(|(i, line)| by_count.entry(line.cells(separator).count()).or_default().push(i));
    let commonest = by_count.into_values().max_by_key(Vec::len)?;
    Some((commonest.into_iter().max_by_key(|&i| lines[i].width(separator))?, separator))
}

/// The header, and the number of lines above the data.
fn find_header(
    lines: &[Line],
    model: usize,
    separator: u8,
    kind: Cells,
) -> io::Result<(Option<&Line>, usize)> {
    let (width, full) = (|line: &Line| line.width(separator), lines[model].width(separator));
    let mut end = (0..model).find(|&i| is_data(&lines[i], separator, full)).unwrap_or(model);
    if kind == Cells::Text {
        // A row of words may be data here, so only the first full line can be the header.
        let is_full = |line| width(line) == full || separator != b' ' && width(line) > full;
        end = (0..end).find(|&i| !lines[i].is_comment && is_full(&lines[i])).unwrap_or(end);
        let is_below_cells = lines[..end].last().is_some_and(|above| {
            !above.is_comment && above.number + 1 == lines[end].number && width(above) > 1
        });
        let is_doubtful = is_below_cells && separator != b' ';
        end += usize::from(!is_doubtful && !is_data(&lines[end], separator, full));
    }
    let above = &lines[..end];

    // The header is the last line with words enough for every column. Titles may precede it.
    let header = above.iter().rposition(|l| width(l) >= full && !(l.is_comment && width(l) > full));
    // With too few words it is still no title if it has several cells, and the rows will fail.
    // Between spaces, only quotes tell such names from the words of a title.
    let has_cells = |line: &Line| match separator {
        b' ' => line.text.starts_with('"') && width(line) + 1 == full,
        _ => !line.is_comment && width(line) > 1,
    };
    let header = header.or(above.last().filter(|last| has_cells(last)).map(|_| end - 1));
    let skipped = header.map_or(end, |header| header + 1);
    let header = header.map(|i| &lines[i]).filter(|&h| separator != b' ' || width(h) <= full);

    if let (Cells::Text, None, Some(first)) = (kind, header, lines.get(skipped)) {
        // pandas leaves the first name empty, above its row numbers.
        let is_name = |(i, cell): (usize, &str)| !is_value(cell) || i == 0 && cell.is_empty();
        if full > 1 && first.cells(separator).enumerate().any(is_name) {
            let line = first.number;
            refuse!("line {line} could be the header or a row; say which with Options::header");
        }
    }
    Ok((header, skipped))
}

/// Whether a line above the first good row is a row too, rather than a title or a header.
fn is_data(line: &Line, separator: u8, full: usize) -> bool {
    let (mut cells, width) = (line.cells(separator), line.width(separator));
    // pandas numbers the columns that have no names, as in `label,0,1,2,3`.
    let counts_from = |start: usize| {
        let mut numbered = line.cells(separator).skip(1).zip(start..);
        full > 4 && width == full && numbered.all(|(cell, i)| cell.parse() == Ok(i))
    };
    let first = cells.clone().next().unwrap_or("");
    let is_title = full > 1 && width <= 1 && (first.is_empty() || first.contains(' '));
    if line.is_comment || is_title || !is_number(first) && (counts_from(0) || counts_from(1)) {
        return false;
    }
    cells.clone().all(is_value)
        || is_number(first) && separator != b' '
        || width >= full && cells.any(|cell| is_number(cell) || is_error_value(cell))
}

fn is_number(cell: &str) -> bool {
    parse_number(cell).is_some()
}

fn is_all_numbers(line: &Line, separator: u8) -> bool {
    !line.is_lone_gap() && line.cells(separator).take(line.width(separator)).all(is_number)
}

/// What a spreadsheet shows when a formula fails, such as `#DIV/0!`.
fn is_error_value(cell: &str) -> bool {
    cell.starts_with('#') && cell.ends_with(['!', '?']) && !cell.contains(' ') || cell == "#N/A"
}

/// Whether a cell is a gap, an error value or a number, even one such as `$1,200.50` or `5 kg`.
fn is_value(cell: &str) -> bool {
    const GAPS: [&str; 8] = ["", "na", "n/a", "null", "none", "-", "?", "."];
    let digits = cell.trim_start_matches(|c: char| !c.is_alphanumeric() && !"#_".contains(c));
    let digits = digits.trim_end_matches(|c: char| !c.is_ascii_digit());
    is_number(cell)
        || is_number(&digits.replace(|c: char| c.is_whitespace() || ",'".contains(c), ""))
        || is_error_value(cell)
        || GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell))
}

/// `price`, `1,5`, `2,25` may be a header and one column, or a title and two.
fn refuse_lone_decimal_column(title: Option<&Line>, rows: &[Line]) -> io::Result<()> {
    let line = rows[0].number;
    let is_below_title = title.is_some_and(|title| !title.is_comment && title.number + 1 == line);
    if is_below_title && rows.iter().all(|row| is_number(row.text.trim())) {
        refuse!(
            "line {line} could be two columns, or one with a decimal comma; give each column a \
             name in a header, or use Options::separator"
        );
    }
    Ok(())
}
