//! Works out from a file's first lines what separates its cells, and where its data starts.
//!
//! The danger is to take a faulty first row for a header and drop it without a word. So whatever
//! could be data counts as data, and a fault in it is reported like any other.

use std::io;

use super::lines::Line;
use super::parse_number;
use crate::io::error::refuse;
use crate::io::limits::MAX_NAMES;

pub(super) struct Layout {
    pub(super) separator: u8,
    /// The names in the header, if there is one.
    pub(super) names: Vec<String>,
    pub(super) columns: usize,
    /// The cells in a row: the columns, and any empty cells that end every row.
    pub(super) cells: usize,
    /// The number of the line that sets the width.
    pub(super) pattern: u64,
    /// How many of the lines are titles or the header.
    pub(super) skipped: usize,
}

impl Layout {
    pub(super) fn of(lines: &[Line]) -> io::Result<Self> {
        let Some((model, separator)) = find_model_row(lines) else {
            refuse!("the file has no rows of numbers");
        };
        let width = |line: &Line| filled_width(line, separator);
        let model_width = width(&lines[model]);
        let first_suspect = (0..model).find(|&i| could_be_data(&lines[i], separator, model_width));
        let above = &lines[..first_suspect.unwrap_or(model)];

        // The header is the last line with words enough for every column. Titles may precede it.
        let header = above.iter().rposition(|line| {
            width(line) >= model_width && !(is_comment(line) && width(line) > model_width)
        });
        // With too few words it is still no title if it has several cells, and the rows will fail.
        let has_cells = |line| separator != b' ' && !is_comment(line) && width(line) > 1;
        let header =
            header.or(above.last().filter(|last| has_cells(last)).map(|_| above.len() - 1));
        let skipped = header.map_or(above.len(), |header| header + 1);
        // Between spaces, the words of a title cannot be told from the names of columns.
        let header =
            header.map(|i| &lines[i]).filter(|&h| separator != b' ' || width(h) == model_width);

        let rows = &lines[skipped..];
        let cells = lines[model].cells(separator).count();
        let alike = rows.iter().filter(|row| row.cells(separator).count() == cells);
        let columns = header.map_or_else(|| alike.map(width).max().unwrap_or(cells), width);
        if columns > MAX_NAMES {
            refuse!("the table has more columns than the limit of {MAX_NAMES}");
        }
        if let ([.., title], None, b',', 2) = (above, header, separator, columns) {
            refuse_lone_decimal_column(title, rows)?;
        }
        let names = header.map_or(Vec::new(), |header| {
            let uncommented = Line { number: 0, text: uncomment(header).to_owned() };
            let names = uncommented.cells(separator).take(columns);
            names.map(|name| name.replace("\"\"", "\"")).collect()
        });
        let cells = if model_width > columns { columns } else { cells.max(columns) };
        let pattern = header.filter(|_| cells == columns).unwrap_or(&lines[model]).number;
        Ok(Self { separator, names, columns, cells, pattern, skipped })
    }
}

/// The first line that is all numbers, with its separator. Failing that, the first that has any,
/// or else the line below a header, so that there is a row to report.
fn find_model_row(lines: &[Line]) -> Option<(usize, u8)> {
    let find = |is_model: fn(&Line, u8) -> bool| {
        lines.iter().enumerate().filter(|(_, line)| !is_comment(line)).find_map(|(i, line)| {
            // A comma comes after the two separators that leave it free to mark decimals.
            let mut separators = b"\t;, ".iter().filter(|&&s| line.cells(s).nth(1).is_some());
            let separator = *separators.next().unwrap_or(&b',');
            is_model(line, separator).then_some((i, separator))
        })
    };
    find(|line, separator| line.cells(separator).take(filled_width(line, separator)).all(is_number))
        .or_else(|| {
            find(|line, separator| separator != b' ' && line.cells(separator).any(is_number))
        })
        .or_else(|| (1..lines.len()).find(|&i| !is_comment(&lines[i])).map(|i| (i, b',')))
}

fn is_number(cell: &str) -> bool {
    parse_number(cell).is_some()
}

/// NumPy's `savetxt` puts a `#` before its header.
pub(super) fn is_comment(line: &Line) -> bool {
    line.text.starts_with("# ") || line.text.trim_end() == "#"
}

fn uncomment(line: &Line) -> &str {
    if is_comment(line) { &line.text[1..] } else { &line.text }
}

/// The number of cells up to the last that is not empty.
fn filled_width(line: &Line, separator: u8) -> usize {
    let filled = line.cells(separator).enumerate().filter(|(_, cell)| !cell.is_empty());
    let hash = usize::from(separator == b' ' && is_comment(line));
    filled.last().map_or(0, |(last, _)| last + 1).saturating_sub(hash)
}

/// Whether a line above the first good row may be a faulty row, rather than a title or a header.
fn could_be_data(line: &Line, separator: u8, width: usize) -> bool {
    const GAPS: [&str; 8] = ["na", "n/a", "#n/a", "null", "none", "-", "?", "."];
    let is_value =
        |cell: &str| is_number(cell) || GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell));
    let mut cells = line.cells(separator);
    // pandas numbers the columns that have no names, as in `label,0,1,2,3`.
    let counts_from = |start: usize| {
        let mut numbered = line.cells(separator).skip(1).zip(start..);
        width > 4 && numbered.all(|(cell, i)| cell.parse() == Ok(i))
    };
    if is_comment(line)
        || (counts_from(0) || counts_from(1)) && filled_width(line, separator) == width
    {
        return false;
    }
    let starts_with_number = cells.clone().next().is_some_and(is_number) && separator != b' ';
    starts_with_number || filled_width(line, separator) >= width && cells.any(is_value)
}

/// `price`, `1,5`, `2,25` may be a header and one column, or a title and two.
fn refuse_lone_decimal_column(title: &Line, rows: &[Line]) -> io::Result<()> {
    let is_decimal = |row: &Line| is_number(row.text.trim());
    if !is_comment(title) && rows[0].number == title.number + 1 && rows.iter().all(is_decimal) {
        refuse!(
            "line {} could be two columns, or one with a decimal comma; give each column a name \
             in a header, or use decimal points",
            rows[0].number
        );
    }
    Ok(())
}
