//! What the caller can state about a file, so that it need not be worked out.

/// The gaps of any column, unless others are stated.
const GAPS: [&str; 5] = ["", "NA", "?", "NaN", "nan"];

/// What else pandas reads as NaN. In a column of text, these may well be classes.
#[rustfmt::skip]
pub(super) const MISSING_NUMBERS: [&str; 13] = [
    "N/A", "n/a", "NULL", "null", "None", "<NA>", "#N/A", "#NA", "#N/A N/A",
    "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN",
];

/// How a file is set out, for [`load_with`](super::load_with) and
/// [`Table::load_with`](super::Table::load_with). What is not stated is worked out from the file.
///
/// ```
/// use ndgrad::io::csv::Options;
///
/// let options = Options::new().skip(2).separator(' ').comment(Some('%')).header(false);
/// let options = Options::new().gaps(&["", "-999"]).keep_empty_rows(true);
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) separator: Option<u8>,
    /// `Some(None)` states that there are no comments.
    pub(super) comment: Option<Option<u8>>,
    pub(super) skip: usize,
    pub(super) header: Option<bool>,
    pub(super) gaps: Option<&'static [&'static str]>,
    pub(super) keeps_empty_rows: bool,
    /// Whether the rows may hold text, as those of a `Table` do.
    pub(super) takes_text: bool,
}

impl Options {
    /// States nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// What separates the cells. `' '` stands for any run of spaces and tabs, whereas with `'\t'`
    /// two tabs have an empty cell between them.
    ///
    /// # Panics
    /// If it is a quote, a line break, or not ASCII.
    #[track_caller]
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(to_byte(separator)), ..self }
    }

    /// Skips the lines that start with this mark, in place of those that start with `# `.
    /// With `None`, no line is a comment.
    ///
    /// # Panics
    /// If it is a quote, a line break, or not ASCII.
    #[track_caller]
    pub fn comment(self, mark: Option<char>) -> Self {
        let Some(mark) = mark else { return Self { comment: Some(None), ..self } };
        Self { comment: Some(Some(to_byte(mark))), ..self }
    }

    /// Skips so many lines at the top of the file, blank ones included.
    pub fn skip(self, lines: usize) -> Self {
        Self { skip: lines, ..self }
    }

    /// Whether the first line names the columns, whatever it holds. No line is then taken for a
    /// title: [`skip`](Self::skip) those. If the header is one name short, as R writes it, the
    /// first column is named `""`.
    ///
    /// `numpy.savetxt` writes its header as a comment, `# a,b`. So if the first other line is all
    /// numbers and gaps, the header is the last `# ` line above it that has a name for each
    /// column. [`comment(Some('#'))`](Self::comment) rules that out.
    ///
    /// Above a row with text in it, `# a,b` stays a comment. To make it the header, add
    /// [`comment(None)`](Self::comment), which names the first column `"# a"`. Or pass over it
    /// with `skip(1).header(false)`, and the columns are numbered.
    pub fn header(self, has_header: bool) -> Self {
        Self { header: Some(has_header), ..self }
    }

    /// The cells that are gaps, in every column and in place of [the usual ones](super::Table#gaps).
    /// With `&[""]`, only a blank cell is a gap, and `NA` can be North America.
    ///
    /// They are compared as text, so `"-999"` is not `-999.0`. [`load_with`](super::load_with),
    /// which otherwise takes no gaps, reads these as NaN.
    pub fn gaps(self, gaps: &'static [&'static str]) -> Self {
        Self { gaps: Some(gaps), ..self }
    }

    /// Whether a row of bare separators, such as `,,`, is a row of blank cells. Otherwise it is
    /// skipped, as that is how a spreadsheet saves the space around a table. In a table of one
    /// column, such a row is a blank line.
    pub fn keep_empty_rows(self, keep: bool) -> Self {
        Self { keeps_empty_rows: keep, ..self }
    }

    pub(super) fn is_gap(&self, cell: &str) -> bool {
        self.gaps.unwrap_or(&GAPS).contains(&cell)
    }

    pub(super) fn is_gap_among_numbers(&self, cell: &str) -> bool {
        self.is_gap(cell) || self.gaps.is_none() && MISSING_NUMBERS.contains(&cell)
    }
}

#[track_caller]
fn to_byte(mark: char) -> u8 {
    let is_fit = mark.is_ascii() && !"\"\r\n".contains(mark);
    assert!(is_fit, "csv::Options: {mark:?} is a quote, a line break, or not ASCII");
    mark as u8
}
