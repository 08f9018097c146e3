use ndgrad::io::{Result, Storable, csv};

use super::gzip::pack;
use super::{Folder, assert_fails};

fn read<T: Storable>(bytes: impl AsRef<[u8]>) -> Result<(Vec<usize>, Vec<T>)> {
    let table = csv::load(Folder::new().write("table.csv", bytes))?;
    Ok((table.shape().to_vec(), table.to_vec()))
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

#[test]
fn reads_one_table_however_it_is_saved() {
    let texts = [
        "1,2.5,-3\n4,5,600",
        "a,b,c\n1,2.5,-3\n4,5,600\n",
        "\u{feff}1,2.5,-3\r\n4,5,600\r\n",
        "a,b,c\r1,2.5,-3\r4,5,600\r",
        "\n\na,b,c\n\n1,2.5,-3\n  \n,,\n4,5,600\n\n\x1a",
        "Results of 2024\n\na,b,c\n1,2.5,-3\n4,5,600\n",
        "Results of 2024\n1,2.5,-3\n4,5,600\n",
        "Year,2024,\nBy site; 5\" disks,,\na,b,c\nm,kg,s\n1,2.5,-3\n4,5,600\n",
        "\"a, \"\"first\"\"\",\"b\n1,2,3\",c\n\"1\",\"2.5\", \"-3\"\n 4 , +5 ,6e2\n",
        "a;b;c\n1;2,5;-3\n4;5;600\n",
        "sep=;\n1;2,5;\u{2212}3\n4;5;6,0E+02\n",
        "Sizes, by site\na\tb, in m\tc\n1\t2,5\t-3\n4\t5\t600\n",
        "1,\"2,5\",-3\n4,5,600\n",
        "a,b,c\n1,2.5,-3,\n4,5,600,\n",
        "a;b;c;\n1;2.5;-3;\n4;5;600;\n",
        "# a b c\n1.0e+00 2.5e+00 -3.0e+00\n  4   5 600\n# the end\n",
    ];
    let tabs = "🦀\tb\tc\r\n1\t2.5\t-3\r\n4\t5\t600\r\n";
    let others = [
        pack(texts[1].as_bytes()),
        utf16(tabs, u16::to_le_bytes),
        utf16(tabs, u16::to_be_bytes),
        b"gr\xf6\xdfe,b,c\n1,2.5,-3\n4,5,600".to_vec(),
    ];
    for bytes in texts.map(Vec::from).into_iter().chain(others) {
        let expected = (vec![2, 3], vec![1.0, 2.5, -3.0, 4.0, 5.0, 600.0]);
        let table = read::<f64>(&bytes).map_err(|error| error.to_string());
        assert_eq!(table, Ok(expected), "{}", bytes.escape_ascii());
    }
}

#[test]
fn reads_one_column_one_row_and_many_rows() {
    assert_eq!(read::<u8>("Title\nx\n1\n2\n").unwrap(), (vec![2, 1], vec![1, 2]));
    assert_eq!(read::<f32>("x\n\"1,5\"\n2\n").unwrap(), (vec![2, 1], vec![1.5, 2.0]));
    assert_eq!(read::<u8>("1,2").unwrap(), (vec![1, 2], vec![1, 2]));
    let text: String = (0..20_000).map(|i| format!("{},{}\r\n", 2 * i, 2 * i + 1)).collect();
    for bytes in [utf16(&text, u16::to_le_bytes), text.clone().into()] {
        assert!(read::<usize>(bytes).unwrap() == (vec![20_000, 2], (0..40_000).collect()));
    }
    assert_fails(read::<usize>(text + "1,x"), &["line 20001, column 2"]);
}

#[test]
fn keeps_large_integers_and_special_floats() {
    assert_eq!(read::<u64>("18446744073709551615,3.0").unwrap().1, [u64::MAX, 3]);
    assert_eq!(format!("{:?}", read::<f32>("nan,-inf,-0").unwrap().1), "[NaN, -inf, -0.0]");
    assert_eq!(read::<f64>("1;1,234").unwrap().1, [1.0, 1.234]);
    assert_eq!(read::<f64>("0,5\t1,234").unwrap().1, [0.5, 1.234]);
}

#[test]
fn gives_the_names_of_the_columns() {
    let folder = Folder::new();
    let names = |text| csv::load_with_names::<f32>(folder.write("a", text)).unwrap().1;
    assert_eq!(names("Title\n a ,\"b, \"\"c\"\"\"\n1,2"), ["a", "b, \"c\""]);
    assert_eq!(names("# a b\n1 2"), ["a", "b"]);
    assert_eq!(names("y,0,1,2,3\n5,5,5,5,5"), ["y", "0", "1", "2", "3"]);
    assert!(names("1,2").is_empty());
}

#[test]
fn a_fault_gives_its_line_and_column() {
    let cases = [
        ("a,b\n1,2\n\n3\n", "line 4, column 2: the row has 1 cell"),
        ("1,2\r\n3,4,5\r\n", "line 2, column 3: the row has 3 cells"),
        ("1,2,3\n4,,6\n", "line 2, column 2: the cell is empty"),
        ("\"a\nb\",c\n1,2\n3,four\n", "line 4, column 2: \"four\" is not a number"),
        ("1,2,\n3,4,\n5,6,7\n", "line 1, column 3: the cell is empty"),
        ("1,2\n3,1e999\n", "line 2, column 2: \"1e999\" is too large"),
        ("1,2\n3,1e39\n", "line 2, column 2: the value 1e39 does not fit f32"),
        ("1,2\n3,\x1b[2J\n", r#"line 2, column 2: "\u{1b}[2J""#),
        ("1,2\n3,\"4\n5,6\n", "line 2 opens a quote"),
        ("1,2\n3,\0\n", "line 2 holds binary data"),
        ("a,b\n", "no rows"),
        ("\n\n", "no rows"),
        ("a,b\n# 1,2\n", "no rows"),
    ];
    for (text, cause) in cases {
        assert_fails(read::<f32>(text), &["table.csv: ", cause]);
    }
}

#[test]
fn a_faulty_first_row_is_never_taken_for_a_header() {
    let cases = [
        ("1,x,3\n4,5,6\n", "line 1, column 2"),
        ("x,2,3\n4,5,6\n", "line 1, column 1"),
        (",2,3\n4,5,6\n", "line 1, column 1"),
        ("1,2\n4,5,6\n", "line 2, column 3"),
        ("x,2\n4,5,6\n", "3 cells, but line 1 has 2"),
        ("a,b,c\n1,,3\n4,5,6\n", "line 2, column 2"),
        ("a,b,c\n1,2,\n4,5,6\n", "line 2, column 3"),
        ("a,b,c\n1,2\n4,5,6\n", "line 2, column 3"),
        ("a,b,c\noops\n4,5,6\n", "line 2, column 1"),
        ("a,b,c\nNA,NA,NA\n4,5,6\n", "line 2, column 1"),
        ("a,b,c\n1,2,3,4\n4,5,6\n", "line 2, column 4"),
        ("x\nN/A\n1\n", "line 2, column 1"),
        ("name,size\nrose,1\niris,2\n", "line 2, column 1"),
        ("name,colour\nrose,red\n", "line 2, column 1"),
    ];
    for (text, cause) in cases {
        assert_fails(read::<f32>(text), &[cause]);
    }
}

#[test]
fn an_ambiguous_mark_is_not_guessed_at() {
    assert_fails(read::<f32>("a,b\n1,\"1,234\"\n"), &["line 2, column 2", "ambiguous"]);
    assert_fails(read::<f32>("15;1.200\n"), &["line 1, column 2", "ambiguous"]);
    assert_fails(read::<f32>("0,5;1.234\n"), &["line 1, column 2", "decimal mark"]);
    assert_fails(read::<f32>("1;1.234,5\n"), &["line 1, column 2", "not a number"]);
    assert_fails(read::<f32>("price\n1,5\n2,25\n"), &["line 2", "decimal comma"]);
}
