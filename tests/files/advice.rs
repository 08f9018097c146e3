//! Each piece of advice in the errors of the table readers, followed to the right values.

use ndgrad::io::csv::{Options, Table};

use super::assert_fails;
use super::table::{assert_both_fail, assert_both_read, both, classes, table_with};

/// The cells of a column, in the order of the rows.
fn column(table: ndgrad::io::Result<Table>, name: &str) -> Vec<String> {
    let (labels, names) = table.unwrap().classes(name).unwrap();
    labels.iter().map(|label| names[label].clone()).collect()
}

#[test]
fn one_column_needs_a_separator_that_it_lacks() {
    let cases = [
        ("a;b\nc\ne", '\t'),
        ("c\ne\nNew York, NY", '\t'),
        ("a b;c\nd e\nf g", '\t'),
        ("a;b\nc;d\nf;g\ne", '\t'),
        ("a;b,c\nd\ne", '\t'),
        ("a\tb\nc d\ne", '|'),
    ];
    for (cells, separator) in cases {
        for options in [Options::new(), Options::new().header(true)] {
            let text = format!("tags\n{cells}\n");
            let advice = format!("one column, use Options::separator({separator:?})");
            assert_fails(table_with(&text, options), &[&advice]);
            let table = table_with(&text, options.separator(separator));
            assert_eq!(column(table, "tags").join("\n"), cells);
        }
    }
    let text = "x\n1\n2,5\n3\n";
    assert_both_fail(text, &[r"Options::separator('\t')"]);
    assert_both_read(text, Options::new().separator('\t'), "x", &[1.0, 2.5, 3.0]);
}

#[test]
fn spaces_are_advised_only_where_they_would_do() {
    for text in ["kind n\nrose 1\niris 2\n", "My own flowers\nkind n\nrose 1\niris 2\n"] {
        assert_fails(
            table_with(text, Options::new()).unwrap().classes("kind"),
            &["separator(' ')"],
        );
        assert_eq!(
            column(table_with(text, Options::new().separator(' ')), "kind"),
            ["rose", "iris"]
        );
    }
    for text in ["city\nNew York\nSan Jose\n", "city\tn\nNew York\t1\nSan Jose\t2\nRome\n"] {
        let error =
            table_with(text, Options::new()).and_then(|table| table.classes("town")).unwrap_err();
        assert!(!error.to_string().contains("separator"), "{error}");
    }
}

#[test]
fn a_header_below_titles_needs_them_skipped() {
    let text = "Flowers\n5.1,rose\n4.9,iris\n";
    assert_fails(table_with(text, Options::new()), &["line 2", "Options::header", "Options::skip"]);
    assert_fails(
        table_with(text, Options::new().header(false)),
        &["Options::skip passes over titles"],
    );
    assert_eq!(
        column(table_with(text, Options::new().skip(1).header(false)), "1"),
        ["rose", "iris"]
    );

    let text = "Sizes\n\na,b\n0,5,6\n1,7,8\n";
    assert_both_fail(text, &["Options::header(true)", "Options::skip"]);
    assert_both_read(text, Options::new().skip(2).header(true), "|a|b", &[0., 5., 6., 1., 7., 8.]);

    let text = "2024,1\n7,8,9\n4,5,6\n";
    assert_both_fail(text, &["Options::header and Options::skip say where the data starts"]);
    assert_both_read(text, Options::new().skip(1).header(true), "7|8|9", &[4.0, 5.0, 6.0]);

    assert_fails(table_with("rose,red\n", Options::new()), &["no rows", "Options::header"]);
    assert_eq!(column(table_with("rose,red\n", Options::new().header(false)), "1"), ["red"]);
}

#[test]
fn a_commented_header_with_another_separator_is_not_passed_over() {
    let stated = Options::new().header(true);
    for text in ["# a,b\n1.5 2\n3 4\n", "# a b\n1.5,2\n3,4\n"] {
        for result in both(text, stated) {
            assert_fails(result, &["line 2", "header(false)", "comment(Some('#'))"]);
        }
        for result in both(text, Options::new().header(false)) {
            assert_eq!(result.unwrap().1, [1.5, 2.0, 3.0, 4.0]);
        }
        assert_both_read(text, stated.comment(Some('#')), "1.5|2", &[3.0, 4.0]);
    }
}

#[test]
fn a_comment_or_a_row() {
    let text = "a,b\n# 1 hit,2\nx,3\n";
    assert_fails(table_with(text, Options::new()), &["Options::comment"]);
    assert_eq!(column(table_with(text, Options::new().comment(None)), "a"), ["# 1 hit", "x"]);
    assert_eq!(column(table_with(text, Options::new().comment(Some('#'))), "a"), ["x"]);
}

#[test]
fn a_quote_in_mid_cell() {
    let text = "n,say\n1,a \"b\n2,c\" d\n";
    assert_fails(table_with(text, Options::new()), &["Options::separator"]);
    assert_eq!(column(table_with(text, Options::new().separator(',')), "say"), ["a \"b", "c\" d"]);
}

#[test]
fn decimal_marks() {
    let text = "price\n1,5\n2,25\n";
    assert_both_fail(text, &["a name in a header", "Options::separator"]);
    assert_both_read(text, Options::new().separator(';'), "price", &[1.5, 2.25]);
    assert_both_read("a,b\n1,5\n2,25\n", Options::new(), "a|b", &[1.0, 5.0, 2.0, 25.0]);
    assert_both_fail("a;b\n1;1.200\n", &["remove thousands separators, or use decimal commas"]);
    assert_both_read("a;b\n1;1200\n", Options::new(), "a|b", &[1.0, 1200.0]);
    assert_both_read("a;b\n1;1,200\n", Options::new(), "a|b", &[1.0, 1.2]);
}

#[test]
fn a_gap_or_a_class() {
    let text = "region,x\nEU,1\nNA,-\n";
    let table = table_with(text, Options::new()).unwrap();
    assert_fails(table.classes("region"), &["\"NA\" is a gap", "drop_gaps", "Options::gaps"]);
    assert_fails(table.numbers::<f32>(&["x"]), &["\"-\" is not a number", "Options::gaps"]);
    assert_eq!(classes(&table.drop_gaps(&["region"]).unwrap(), "region").1, "EU");
    let table = table_with(text, Options::new().gaps(&["-"])).unwrap();
    assert_eq!(classes(&table, "region").1, "EU|NA");
    assert!(table.numbers::<f32>(&["x"]).unwrap().to_vec()[1].is_nan());
}

#[test]
fn classes_in_another_encoding() {
    assert_fails(table_with(b"y\n\xe4\n\xf6\n", Options::new()).unwrap().classes("y"), &["UTF-8"]);
    assert_eq!(column(table_with("y\nä\nö\n", Options::new()), "y"), ["ä", "ö"]);
}

#[test]
fn the_table_is_advised_only_for_what_it_reads() {
    for text in ["a,b\n1,\n", "a,b\n1,N/A\n"] {
        let [strict, table] = both(text, Options::new());
        assert_fails(strict, &["csv::Table"]);
        assert_eq!(format!("{:?}", table.unwrap().1), "[1.0, NaN]");
    }
    for text in ["a,b\n1,2\n3\n", "a,b\n1,1e999\n", "a;b\n0,5;1.5\n"] {
        let [strict, table] = both(text, Options::new()).map(|read| read.unwrap_err().to_string());
        assert!(!strict.contains("csv::Table") && !table.contains("gaps"), "{strict}\n{table}");
    }
}
