//! What the caller can state about a file, so that it need not be worked out.

/// How a file is set out, for [`load_with`](super::load_with) and
/// [`Table::load_with`](super::Table::load_with). What is not stated is worked out from the file.
///
/// ```
/// use ndgrad::io::csv::Options;
///
/// let options = Options::new().skip(2).separator(' ').comment(Some('%')).header(false);
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) separator: Option<u8>,
    /// `Some(None)` states that there are no comments.
    pub(super) comment: Option<Option<u8>>,
    pub(super) skip: usize,
    pub(super) header: Option<bool>,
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
    pub fn header(self, has_header: bool) -> Self {
        Self { header: Some(has_header), ..self }
    }
}

#[track_caller]
fn to_byte(mark: char) -> u8 {
    let is_fit = mark.is_ascii() && !"\"\r\n".contains(mark);
    assert!(is_fit, "csv::Options: {mark:?} is a quote, a line break, or not ASCII");
    mark as u8
}
