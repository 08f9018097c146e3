//! Tables with text and gaps, and the rule for the first lines, which both readers keep.

use ndgrad::io::Result;
use ndgrad::io::csv::{self, Options, Table};

use super::{Folder, assert_fails};

fn table(text: impl AsRef<[u8]>) -> Result<Table> {
    table_with(text, Options::new())
}

pub fn table_with(text: impl AsRef<[u8]>, options: Options) -> Result<Table> {
    Table::load_with(Folder::new().write("t.csv", text), options)
}

/// The names and the numbers, as the strict reader gives them and as the table does.
pub fn both(text: &str, options: Options) -> [Result<(String, Vec<f64>)>; 2] {
    let folder = Folder::new();
    let path = folder.write("t.csv", text);
    let strict = csv::load_with(&path, options).map(|(a, names)| (names.join("|"), a.to_vec()));
    let table = Table::load_with(&path, options).and_then(|table| {
        let names: Vec<&str> = table.names().iter().map(String::as_str).collect();
        Ok((names.join("|"), table.numbers(&names)?.to_vec()))
    });
    [strict, table]
}

#[track_caller]
pub fn assert_both_read(text: &str, options: Options, names: &str, values: &[f64]) {
    for result in both(text, options) {
        assert_eq!(result.unwrap(), (names.to_owned(), values.to_vec()), "{text:?}");
    }
}

#[track_caller]
pub fn assert_both_fail(text: &str, parts: &[&str]) {
    for result in both(text, Options::new()) {
        assert_fails(result, parts);
    }
}

pub fn classes(table: &Table, name: &str) -> (Vec<usize>, String) {
    let (labels, names) = table.classes(name).unwrap();
    (labels.to_vec(), names.join("|"))
}

#[test]
fn gives_numbers_by_name_with_gaps_as_nan() {
    let text = "kind,x,y\nb,,NA\na,1.5,?\nb,3,4\n";
    let saved = [
        text.to_owned(),
        text.replace(',', ";").replace('.', ","),
        text.replace(',', "\t").replace('\n', "\r\n"),
        format!("Survey, 2024\n\n{text},,\n"),
        format!("Survey,,\n{text}# the end\n"),
    ];
    for text in saved {
        let table = table(&text).unwrap();
        assert_eq!(table.names(), ["kind", "x", "y"], "{text:?}");
        let numbers = table.numbers::<f32>(&["y", "x"]).unwrap();
        assert_eq!(numbers.shape(), [3, 2]);
        assert_eq!(format!("{:?}", numbers.to_vec()), "[NaN, NaN, NaN, 1.5, 4.0, 3.0]");
        assert_eq!(classes(&table.drop_gaps(&["x"]).unwrap(), "kind"), (vec![0, 1], "a|b".into()));
    }
}

#[test]
fn numbers_the_classes_in_sorted_order() {
    let table = table("a,b,c,d\nrose,TRUE,10,true\niris,false,9,true\nrose,True,x,true\n").unwrap();
    assert_eq!(classes(&table, "a"), (vec![1, 0, 1], "iris|rose".into()));
    assert_eq!(classes(&table, "b"), (vec![1, 0, 1], "false|true".into()));
    assert_eq!(classes(&table, "c"), (vec![1, 0, 2], "9|10|x".into()));
    assert_eq!(classes(&table, "d"), (vec![1, 1, 1], "false|true".into()));
}

#[test]
fn quoted_cells_hold_separators_and_line_breaks() {
    let quoted = table("n,say\n1,\"a,\n\"\"b\"\"\"\n2,c;d\n3,5\" disk\nx,\",\"\n").unwrap();
    assert_eq!(classes(&quoted, "say"), (vec![2, 3, 1, 0], ",|5\" disk|a,\n\"b\"|c;d".into()));
    assert_fails(quoted.numbers::<f32>(&["n"]), &["t.csv: line 6, column 1", "\"n\""]);
    assert_eq!(table("id,tags\n1,a;b\n2,c;d\n").unwrap().names(), ["id", "tags"]);
    assert_fails(table("say\na \"b\nc \"d\n"), &["line 2", "Options::separator"]);
}

#[test]
fn a_fault_names_its_place() {
    let faulty = table(b"a,b,b,c\nx,1,2,\xe4\n,1,2,\xf6\n").unwrap();
    assert_fails(faulty.numbers::<f32>(&["z"]), &["t.csv: no column is named \"z\"", "\"a\""]);
    assert_fails(faulty.numbers::<f32>(&["b"]), &["columns 2 and 3"]);
    assert_fails(faulty.classes("a"), &["line 3, column 1", "drop_gaps"]);
    assert_fails(faulty.classes("c"), &["line 2, column 4", "UTF-8"]);
    assert_fails(table("a,b\nx,1\ny\n"), &["line 3, column 2"]);
    assert_fails(table("a,b\n"), &["no rows"]);
    assert_fails(table("a,b\n# 1 hit,2\nx,3\n"), &["line 2", "Options::comment"]);
    assert_fails(table("5.1,rose\n4.9,iris\n"), &["line 1", "Options::header"]);
    assert_fails(table("a,b\nx,y,z\nu,v,w\n"), &["one name short"]);
    let [strict, _] = both("a,b\n1,rose\n", Options::new());
    assert_fails(strict, &["line 2, column 2", "csv::Table"]);
}

#[test]
fn options_state_the_layout() {
    let options = Options::new().skip(2).separator('|').comment(Some('%'));
    let text = "9|9 \"\r\n\r\n% 5 |\"\r\na|b\r\n1|2\r\n%3|4\r\n|\r\n5|6\r\n";
    assert_both_read(text, options, "a|b", &[1.0, 2.0, 5.0, 6.0]);
    assert_both_read(
        "# of legs,b\n1,2\n",
        Options::new().comment(None),
        "# of legs|b",
        &[1.0, 2.0],
    );
    let folder = Folder::new();
    let path = folder.write("t.csv", "rose,red\niris,blue\n");
    let table = Table::load_with(path, Options::new().header(false)).unwrap();
    assert_eq!(classes(&table, "1"), (vec![1, 0], "blue|red".into()));
}

#[test]
fn marked_numbers_and_error_values_are_faulty_rows() {
    assert_both_fail("price\n$1.50\n$2.25\n4\n5\n", &["line 2, column 1"]);
    assert_both_fail("growth\n#DIV/0!\n0.5\n", &["line 2, column 1"]);
    assert_both_fail("a,b\n5%,6%\n3,4\n", &["line 2, column 1"]);
    assert_both_fail("5 kg;1.200,50 €\n3;4\n", &["line 1, column 1"]);
    assert_both_fail("x,2,\n4,5,6\n", &["line 2, column 3"]);
    assert_both_fail("1 ?\n4 5 6\n7 8 9\n", &["line 1, column"]);
}

#[test]
fn names_and_titles_with_digits_are_not_rows() {
    assert_both_read("min,25%\n1,2\n", Options::new(), "min|25%", &[1.0, 2.0]);
    assert_both_read("2024 results\n1x1,1x2\n1,2\n", Options::new(), "1x1|1x2", &[1.0, 2.0]);
}

#[test]
fn two_quotes_alone_are_an_empty_cell() {
    let [strict, table] = both("y\n1.0\n\"\"\n3.0\n", Options::new());
    assert_fails(strict, &["line 3, column 1: the cell is empty"]);
    assert_eq!(format!("{:?}", table.unwrap().1), "[1.0, NaN, 3.0]");
    let [strict, table] = both("y\n\"\"\n3.0\n", Options::new());
    assert_fails(strict, &["line 2, column 1: the cell is empty"]);
    assert_eq!(format!("{:?}", table.unwrap().1), "[NaN, 3.0]");
    assert_both_read("a,b\n\"\"\n1,2\n", Options::new(), "a|b", &[1.0, 2.0]);
}

#[test]
fn sodium_is_a_name() {
    assert_both_read(
        "RI,Na,Mg\n1.52,13.64,4.49\n",
        Options::new(),
        "RI|Na|Mg",
        &[1.52, 13.64, 4.49],
    );
}

#[test]
fn runs_of_tabs_and_spaces_need_the_option() {
    for text in ["a\tb\tc\n1\t\t2\t3\n4\t5\t6\n", "a b\tc\n1  2\t3\n 4 \t5 6\n"] {
        assert_both_fail(text, &["Options::separator(' ')"]);
        assert_both_read(text, Options::new().separator(' '), "a|b|c", &[1., 2., 3., 4., 5., 6.]);
    }
    let [_, table] = both("a\tb\tc\n1\t\t3\n", Options::new());
    assert_eq!(format!("{:?}", table.unwrap().1), "[1.0, NaN, 3.0]");
}

#[test]
fn the_headers_of_pandas_and_r_need_the_option() {
    let cases = [
        (",0,1,2\n0,5,6,7\n", "|0|1|2", "Options::header"),
        ("0,1,2,label\n0,5,6,7\n", "0|1|2|label", "Options::header"),
        ("a,b,c\n0,5,6,7\n", "|a|b|c", "one name short"),
        ("\"a\" \"b\" \"c\"\n\"0\" 5 6 7\n", "|a|b|c", "one name short"),
    ];
    for (text, names, advice) in cases {
        assert_both_fail(text, &[advice, "Options::header"]);
        assert_both_read(text, Options::new().header(true), names, &[0.0, 5.0, 6.0, 7.0]);
    }
    assert_both_read("0,1,2\n5,6,7\n", Options::new().header(true), "0|1|2", &[5.0, 6.0, 7.0]);
    for result in both("0,1,2\n5,6,7\n", Options::new()) {
        assert_eq!(result.unwrap().1, [0.0, 1.0, 2.0, 5.0, 6.0, 7.0]);
    }
}

#[test]
fn a_second_file_takes_the_classes_of_the_first() {
    let (_, animals) = table("y\ncat\ndog\nfox\n").unwrap().classes("y").unwrap();
    let test = table("y,z\nfox,owl\ncat,\n").unwrap();
    assert_eq!(test.classes_with("y", &animals).unwrap().to_vec(), [2, 0]);
    assert_eq!(test.classes_with("y", &["fox", "eel", "cat"]).unwrap().to_vec(), [0, 2]);
    let stranger = r#"t.csv: line 2, column 2: "owl" is not among the classes "cat", "dog", "fox""#;
    assert_fails(test.classes_with("z", &animals), &[stranger]);
    assert_fails(test.classes_with("z", &["owl", ""]), &["line 3, column 2", "is a gap"]);
    assert_fails(test.classes_with("y", &["Fox", "cat"]), &["\"fox\" is not among"]);
    assert_fails(test.classes_with("y", &["fox", "cat", "fox"]), &["\"fox\" is given twice"]);
    assert_fails(test.classes_with("x", &animals), &["no column is named \"x\""]);
    let many = Vec::from_iter((0..5000).map(|i| i.to_string()));
    assert!(test.classes_with("y", &many).unwrap_err().to_string().len() < 500);
}

#[test]
fn truths_match_in_any_case_in_a_second_file_too() {
    let (_, names) = table("y\nTrue\nTrue\n").unwrap().classes("y").unwrap();
    let test = table("y\nTRUE\nFalse\n").unwrap();
    assert_eq!(test.classes_with("y", &names).unwrap().to_vec(), [1, 0]);
    assert_eq!(test.classes_with("y", &["False", "true", "TRUE"]).unwrap().to_vec(), [2, 0]);
    assert_fails(test.classes_with("y", &["false", "true", "maybe"]), &["\"TRUE\" is not among"]);
}

#[test]
fn the_header_of_savetxt_is_a_comment() {
    let stated = Options::new().header(true);
    let texts = [
        "# a,b\n1,2\n3,4\n",
        "# a, b\r\n1,2\r\n3,4\r\n# the end\r\n",
        "# a b\n1.0e+00 2.0e+00\n3.0e+00 4.0e+00\n",
        "# a\tb\n1\t2\n3\t4\n",
        "# a;b\n1,0;2\n3;4\n",
        "# by me, 2024\n#\n# a,b\n# a remark\n\n1,2\n3,4\n",
        "# by me, 2024\na,b\n1,2\n3,4\n",
    ];
    for text in texts {
        assert_both_read(text, stated, "a|b", &[1.0, 2.0, 3.0, 4.0]);
    }
    assert_both_read("# a,b\n1,2\n", stated, "a|b", &[1.0, 2.0]);
    assert_both_read("# y\n1\n2\n", stated, "y", &[1.0, 2.0]);
    assert_both_read("# by me, 2024\nid,0\n1,2\n", stated, "id|0", &[1.0, 2.0]);
    assert_both_read("# from pandas\n0,1\n1,2\n", stated, "0|1", &[1.0, 2.0]);
    assert_both_read("# by me, 2024\n0,1\n1,2\n", stated.comment(Some('#')), "0|1", &[1.0, 2.0]);
    for gap in ["", "nan", "N/A"] {
        let [_, table] = both(&format!("# a,b\n1,{gap}\n3,4\n"), stated);
        assert_eq!(format!("{:?}", table.unwrap()), r#"("a|b", [1.0, NaN, 3.0, 4.0])"#);
    }
}

#[test]
fn above_text_the_header_of_savetxt_needs_an_option() {
    let (text, stated) = ("# kind,n\nrose,1\niris,2\n", Options::new().header(true));
    let named = table_with(text, stated.comment(None)).unwrap();
    assert_eq!(classes(&named, "# kind"), (vec![1, 0], "iris|rose".into()));
    let numbered = table_with(text, Options::new().skip(1).header(false)).unwrap();
    assert_eq!(classes(&numbered, "0"), (vec![1, 0], "iris|rose".into()));
}
