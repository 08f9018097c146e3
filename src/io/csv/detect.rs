//! Works out from a file's first lines what separates its cells, and where its data starts.
//!
//! The danger is to take a faulty first row for a header and drop it without a word. So whatever
//! could be data counts as data, and a fault in it is reported like any other.

use std::collections::BTreeMap;
use std::io;

use super::lines::{Line, SEPARATORS, unquote};
use super::options::MISSING_NUMBERS;
use super::{Options, parse_number};
use crate::io::error::refuse;
use crate::io::limits::MAX_NAMES;

/// How a file sets out its table.
#[derive(Clone)]
pub(crate) struct Outline {
    pub(super) separator: u8,
    /// The names in the header, if there is one.
    pub(crate) names: Vec<String>,
    pub(crate) columns: usize,
    /// The cells in a row: the columns, and any empty cells that end every row.
    pub(super) cells: usize,
    /// The number of the line that sets the width.
    pub(super) pattern: u64,
    /// The number of the last line that is a title or the header, or 0.
    pub(super) last_above: u64,
    /// The end of an error's message: the option that may help, if the first lines suggest one.
    pub(super) advice: String,
}

impl Outline {
    pub(super) fn detect(lines: &[Line], options: Options) -> io::Result<Self> {
        let separators = options.separator.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
        let model = match options.header {
            None if !options.takes_text => find_row_of_numbers(lines, separators),
            _ => find_typical_row(lines, separators),
        };
        let Some((model, separator)) = model else { refuse!("the file has no rows of data") };
        let width = |line: &Line| line.width(separator);
        let count = |line: &Line| line.count(separator);
        let (cells, model_width) = (count(&lines[model]), width(&lines[model]));
        let top = lines.iter().position(|line| !line.is_comment).unwrap_or(model);
        let (header, skipped) = match options.header {
            Some(true) => {
                let header = stated_header(&lines[..=top], &lines[model], separator, options)?;
                (Some(&lines[header]), header + 1)
            }
            Some(false) => (None, 0),
            None => find_header(lines, model, separator, options)?,
        };
        let rows = Vec::from_iter(lines[skipped..].iter().filter(|row| !row.is_comment));
        let first = rows.first().copied().unwrap_or(&lines[model]);

        let widest = || rows.iter().filter(|row| count(row) == cells).map(|row| width(row)).max();
        let mut columns = match header {
            // A header that is known to be one may end in empty names.
            Some(h) if options.header.is_some() => width(h).max(count(h).min(model_width)),
            Some(header) => width(header),
            None if options.takes_text => cells,
            None => widest().unwrap_or(cells),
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
            refuse_lone_decimal_column(lines[..skipped].last(), &lines[skipped..])?;
        }
        let names = header.map_or(Vec::new(), |header| {
            let names = unnamed.into_iter().chain(header.raw_cells(separator));
            names.take(columns).map(unquote).collect()
        });
        let cells = if model_width > columns { columns } else { cells.max(columns) };
        let pattern = header.filter(|_| cells == columns && unnamed.is_none());
        let pattern = pattern.unwrap_or(&lines[model]).number;

        // Under a name of one cell, only some of the rows are split.
        let mut counts = rows.iter().map(|row| count(row)).skip_while(|&count| count == 1);
        let is_one_column = count(&lines[top]) == 1 && counts.any(|n| n == 1 || cells == 1);
        let unused = "\t|,;".chars().find(|&s| !lines.iter().any(|line| line.text.contains(s)));
        let advice = if is_set_out_by_spaces(header, &rows, separator, columns) {
            "; if any run of tabs and spaces separates the cells, use Options::separator(' ')"
        } else if let Some(unused) = unused.filter(|_| is_one_column) {
            &format!("; if the file has one column, use Options::separator({unused:?})")
        } else if options.header.is_some() {
            if count(&lines[top]) < cells { "; Options::skip passes over titles" } else { "" }
        } else if is_name_short {
            "; the header is one name short, as R writes it, which Options::header(true) reads \
             once Options::skip has passed over any titles"
        } else if header.is_none() || count(first) != cells {
            "; Options::header and Options::skip say where the data starts"
        } else {
            ""
        };
        let last_above = lines[..skipped].last().map_or(0, |line| line.number);
        Ok(Self { separator, names, columns, cells, pattern, last_above, advice: advice.into() })
    }
}

/// Whether runs of white space would cut the rows another way, and all into as many cells.
fn is_set_out_by_spaces(header: Option<&Line>, rows: &[&Line], by: u8, columns: usize) -> bool {
    let runs = |line: &Line| line.count(b' ');
    // With one column, what was taken for the header may be a title, or R's, which is a name short.
    let fits = |header| runs(header) == runs(rows[0]) || columns == 1 && runs(header) > 1;
    (by == b'\t' || columns == 1)
        && rows.iter().all(|row| runs(row) == runs(rows[0]) && runs(row) > 1)
        && rows.iter().any(|row| runs(row) != row.count(by))
        && header.is_none_or(fits)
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
    let splits = |line: &Line, s| line.count(s) > 1 && (s != b' ' || is_all_numbers(line, s));
    let votes = |s: &u8| rows().filter(|(_, line)| splits(line, *s)).count();
    let separator = separators.iter().copied().rev().max_by_key(votes)?;
    let mut by_count = BTreeMap::<_, Vec<_>>::new();
    rows().for_each(|(i, line)| by_count.entry(line.count(separator)).or_default().push(i));
    let commonest = by_count.into_values().max_by_key(Vec::len)?;
    Some((commonest.into_iter().max_by_key(|&i| lines[i].width(separator))?, separator))
}

/// Which line is the header, of some comments and the line below them. It is that last line,
/// unless it is a row of numbers: NumPy writes its header as a comment above one.
fn stated_header(lines: &[Line], model: &Line, by: u8, options: Options) -> io::Result<usize> {
    let (top, comments) = lines.split_last().expect("there is a line below the comments");
    let is_row = top.cells(by).all(|cell| is_number(cell) || options.is_gap_among_numbers(cell));
    let columns = model.width(by)..=model.count(by);
    let named = |s| comments.iter().rposition(|line| is_row && columns.contains(&line.width(s)));
    // Most comments have spaces, so those count only above decimals, which are seldom names.
    let is_other = |&s: &u8| (s != b' ' || top.text.contains('.')) && named(s).is_some();
    if named(by).is_none() && SEPARATORS.iter().any(is_other) {
        let fix = "use Options::header(false) if it is a row, or else Options::comment(Some('#'))";
        refuse!("line {} has another separator than the names above it; {fix}", top.number);
    }
    Ok(named(by).unwrap_or(comments.len()))
}

/// The header, and the number of lines above the data.
fn find_header(
    lines: &[Line],
    model: usize,
    separator: u8,
    options: Options,
) -> io::Result<(Option<&Line>, usize)> {
    let (width, full) = (|line: &Line| line.width(separator), lines[model].width(separator));
    let is_data = |i: usize| is_data(&lines[i], separator, full, options);
    let mut end = (0..model).find(|&i| is_data(i)).unwrap_or(model);
    if options.takes_text {
        // A row of words may be data here, so only the first full line can be the header.
        let is_full = |line| width(line) == full || separator != b' ' && width(line) > full;
        end = (0..end).find(|&i| !lines[i].is_comment && is_full(&lines[i])).unwrap_or(end);
        let is_below_cells = lines[..end].last().is_some_and(|above| {
            !above.is_comment && above.number + 1 == lines[end].number && width(above) > 1
        });
        let is_doubtful = is_below_cells && separator != b' ';
        end += usize::from(!is_doubtful && !is_data(end));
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

    if let (true, None, Some(first)) = (options.takes_text, header, lines.get(skipped)) {
        // pandas leaves the first name empty, above its row numbers.
        let is_name = |(i, cell)| !is_value(cell, options) || i == 0 && cell.is_empty();
        if full > 1 && first.cells(separator).enumerate().any(is_name) {
            let (line, fix) = (first.number, "Options::header, and Options::skip for any titles");
            refuse!("line {line} could be the header or a row; say which with {fix}");
        }
    }
    Ok((header, skipped))
}

/// Whether a line above the first good row is a row too, rather than a title or a header.
fn is_data(line: &Line, separator: u8, full: usize, options: Options) -> bool {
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
    cells.clone().all(|cell| is_value(cell, options))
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
fn is_value(cell: &str, options: Options) -> bool {
    let mut gaps = ["", "na", "-", "?", "."].iter().chain(&MISSING_NUMBERS);
    let digits = cell.trim_start_matches(|c: char| !c.is_alphanumeric() && !"#_".contains(c));
    let digits = digits.trim_end_matches(|c: char| !c.is_ascii_digit());
    is_number(cell)
        || is_number(&digits.replace(|c: char| c.is_whitespace() || ",'".contains(c), ""))
        || is_error_value(cell)
        || options.is_gap(cell)
        || gaps.any(|gap| gap.eq_ignore_ascii_case(cell))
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
