//! What counts as a gap in a table, and what becomes of a row that has nothing else.

use ndgrad::io::csv::{Options, Table};

use super::assert_fails;
use super::table::{both, classes, table_with};

/// Printing makes NaN equal to itself.
fn numbers(table: &Table, name: &str) -> String {
    format!("{:?}", table.numbers::<f32>(&[name]).unwrap().to_vec())
}

/// What the strict reader and the table give, or their errors.
fn printed(text: &str, options: Options) -> [String; 2] {
    both(text, options).map(|read| read.map_or_else(|e| e.to_string(), |r| format!("{:?}", r.1)))
}

#[test]
fn stated_gaps_replace_the_usual_ones() {
    let text = "region,x,y\nEU,1,N/A\nNA,,2\nAS,3,2\n,4,2\n";
    let table = table_with(text, Options::new().gaps(&[""])).unwrap();
    assert_eq!(numbers(&table, "x"), "[1.0, NaN, 3.0, 4.0]");
    assert_fails(table.numbers::<f32>(&["y"]), &["\"N/A\" is not a number", "Options::gaps"]);
    let table = table.drop_gaps(&["region", "y"]).unwrap();
    assert_eq!(classes(&table, "region"), (vec![1, 2, 0], "AS|EU|NA".into()));
    let table = table_with(text, Options::new().gaps(&[])).unwrap();
    assert_eq!(classes(&table, "region"), (vec![2, 3, 1, 0], "|AS|EU|NA".into()));
}

#[test]
fn both_readers_take_stated_gaps_even_in_the_first_row() {
    let options = Options::new().gaps(&["", "-999", "no data", "lost"]);
    for row in ["-999,\"-999\"", "lost,lost", "no data,lost", "\"\",\"\""] {
        for header in ["a,b\n", ""] {
            let text = format!("{header}{row}\n1,2\n");
            assert_eq!(printed(&text, options), ["[NaN, NaN, 1.0, 2.0]"; 2], "{text:?}");
        }
    }
}

#[test]
fn what_pandas_reads_as_nan_is_a_gap_among_numbers_only() {
    let words = "N/A,n/a,NULL,null,None,<NA>,#N/A,#NA,#N/A N/A,1.#IND,-1.#QNAN,-nan,NAN";
    for word in words.split(',') {
        let text = format!("x,kind\n{word},rose\n1.5,{word}\n2,rose\n");
        let table = table_with(text, Options::new()).unwrap();
        assert_eq!(numbers(&table, "x"), "[NaN, 1.5, 2.0]", "{word}");
        assert_eq!(table.classes("x").unwrap().1, ["1.5", "2", word]);
        let table = table.drop_gaps(&["kind", "x"]).unwrap();
        assert_eq!(numbers(&table, "x"), "[1.5, 2.0]", "{word}");
        assert_eq!(classes(&table, "kind"), (vec![0, 1], format!("{word}|rose")));
    }
}

#[test]
fn a_first_row_of_such_gaps_is_no_header() {
    for word in ["N/A", "NULL", "#N/A", "<NA>", "#NA"] {
        for header in ["a,b\n", ""] {
            let [strict, table] = printed(&format!("{header}{word},{word}\n1,2\n"), Options::new());
            assert!(strict.contains("is not a number; "), "{strict}");
            assert_eq!(table, "[NaN, NaN, 1.0, 2.0]");
        }
    }
}

#[test]
fn a_row_of_quoted_blanks_is_a_row_of_gaps() {
    let cases = [
        ("a,b\n1,2\n\"\",\"\"\n", "[1.0, 2.0, NaN, NaN]"),
        ("a;b\r\n\"\";\"\"\r\n1;2\r\n", "[NaN, NaN, 1.0, 2.0]"),
        ("\"\",\n1,2\n", "[NaN, NaN, 1.0, 2.0]"),
        ("a b\n1 2\n\"\" \"\"\n", "[1.0, 2.0, NaN, NaN]"),
        ("\"\",\"\"\n\"Title\",\"\"\n\"\",\"\"\n\"a\",\"b\"\n1,2\n", "[1.0, 2.0]"),
    ];
    for (text, values) in cases {
        assert_eq!(printed(text, Options::new()), ["[1.0, 2.0]", values], "{text:?}");
    }
    assert_eq!(numbers(&table_with("a,b\n\"\",\"\"\n", Options::new()).unwrap(), "b"), "[NaN]");
}

#[test]
fn bare_separators_are_a_row_only_with_the_option() {
    let keep = Options::new().keep_empty_rows(true);
    for (separator, end) in [(",", "\n"), (";", "\r\n"), ("\t", "\r")] {
        let text = "Title,\n,\na,b\n,\n\n1,2\n,\n".replace(',', separator).replace('\n', end);
        assert_eq!(printed(&text, Options::new()), ["[1.0, 2.0]"; 2]);
        assert_eq!(printed(&text, keep.gaps(&[""])), ["[NaN, NaN, 1.0, 2.0, NaN, NaN]"; 2]);
        let [strict, table] = printed(&text, keep);
        assert!(strict.contains("line 4, column 1: the cell is empty"), "{strict}");
        assert_eq!(table, "[NaN, NaN, 1.0, 2.0, NaN, NaN]");

        let column = "\ny\n1\n\n3\n".replace('\n', end);
        assert_eq!(printed(&column, Options::new()), ["[1.0, 3.0]"; 2]);
        assert_eq!(printed(&column, keep)[1], "[1.0, NaN, 3.0]");
    }
    // Far below the lines that settle the header, and with more empty rows than those.
    let text = format!("a,b\n{}{}", ",\n".repeat(200), "1,2\n,\n\"\",\"\"\n".repeat(200));
    assert_eq!([Options::new(), keep].map(|o| table_with(&text, o).unwrap().rows()), [400, 800]);
}

#[test]
fn a_row_of_punctuation_is_not_empty() {
    let table = table_with("word\ttag\nyes\tUH\n,\t,\nsir\tNN\n", Options::new()).unwrap();
    assert_eq!(classes(&table, "tag"), (vec![2, 0, 1], ",|NN|UH".into()));
    let table = table_with("word\nyes\n;\n,,\nsir\n", Options::new()).unwrap();
    assert_eq!(classes(&table, "word"), (vec![2, 0, 1], ";|sir|yes".into()));
}
