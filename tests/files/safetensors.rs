use std::fs;

use ndgrad::Array;
use ndgrad::io::Storable;
use ndgrad::io::safetensors::{Reader, Writer};

use super::{Folder, assert_extremes, assert_fails, fixture, fixture_bytes};

const ODD_NAME: &str = "a \"quoted\" \\ näme 🦀";
const NOTE: &str = "two\nlines, a \"quote\" and \x1b";

fn load<T: Storable>(name: &str) -> Array<T> {
    Reader::open(fixture("types.safetensors")).unwrap().tensor(name).unwrap()
}

fn with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

#[test]
fn reads_every_type() {
    assert_extremes!(load);
    let tiny = f32::MIN_POSITIVE / 128.0;
    assert_eq!(load::<f32>("bf16").to_vec(), [1.0, -2.5, 2f32.powi(127), tiny]);
    assert_eq!((load::<f32>("scalar").ndim(), load::<f32>("scalar").to_vec()), (0, vec![2.5]));
    assert_eq!(load::<f32>("empty").shape(), [0, 3]);
}

#[test]
fn an_unknown_type_fails_only_when_asked_for() {
    let file = Reader::open(fixture("types.safetensors")).unwrap();
    assert_eq!((file.dtype("fp8"), file.shape("fp8")), (Some("F8_E4M3"), Some(&[3][..])));
    assert_fails(file.tensor::<f32>("fp8"), &["types.safetensors", "\"fp8\"", "F8_E4M3"]);
    assert_fails(file.tensor::<f32>("absent"), &["\"absent\"", "not in the file"]);
    assert_fails(file.tensor::<u8>("i1"), &["\"i1\"", "-128 does not fit u8"]);
}

#[test]
fn reads_names_and_metadata() {
    let file = Reader::open(fixture("small.safetensors")).unwrap();
    assert!(file.names().eq([ODD_NAME, "steps", "weight"]));
    assert_eq!(file.metadata()["note"], NOTE);
}

#[test]
fn reads_any_alignment_escape_and_extra_field() {
    let header = r#" { "__metadata__": null, "\ud83e\udd80\u00e9\/\t": {"data_offsets": [0, 4],
        "more": [{"a": -1.5e3}, true, null, "}"], "shape": [], "dtype": "F32"}}"#;
    let folder = Folder::new();
    // Among these sizes are those that begin like gzip, a pickle, and a tag of HTML.
    for size in (200..208).chain([0x8b1f, 0x0280, 0x023c]) {
        let padded = header.to_owned() + &" ".repeat(size - header.len());
        let file = Reader::open(folder.write("a", with_header(&padded, &[0, 0, 0xc0, 0x3f])));
        assert_eq!(file.unwrap().tensor::<f32>("🦀é/\t").unwrap().to_vec(), [1.5]);
    }
}

#[test]
fn writes_the_same_bytes_as_safetensors() {
    let folder = Folder::new();
    let counting = Array::from_vec(vec![0f32, 1.0, 2.0, 3.0, 4.0, 5.0], [2, 3]);
    Writer::new()
        .tensor(ODD_NAME, &Array::from_vec(vec![true, false, true], [3]))
        .tensor("weight", &counting.permute([1, 0]))
        .tensor("steps", &Array::from_vec(vec![-7i64], []))
        .metadata("note", NOTE)
        .save(folder.path("a"))
        .unwrap();
    assert_eq!(fs::read(folder.path("a")).unwrap(), fixture_bytes("small.safetensors"));
}

#[test]
fn keeps_every_bit_of_a_large_array() {
    let folder = Folder::new();
    let bits: Vec<u32> = (0..50_000u32).map(|i| i.wrapping_mul(2_654_435_761)).collect();
    let array = Array::from_vec(bits.iter().map(|&b| f32::from_bits(b)).collect(), [50_000]);
    Writer::new().tensor("a", &array).save(folder.path("a")).unwrap();
    let array = Reader::open(folder.path("a")).unwrap().tensor::<f32>("a").unwrap();
    assert!(array.to_vec().into_iter().map(f32::to_bits).eq(bits));
}

#[test]
fn refuses_damage() {
    let entry = |name: &str, shape: &str, start: u64, end: u64| {
        format!(r#""{name}":{{"dtype":"U8","shape":[{shape}],"data_offsets":[{start},{end}]}}"#)
    };
    let good = entry("a", "2", 0, 2);
    let cases = [
        (entry("a", "3", 0, 3), "2 of its 3 bytes"),
        (entry("a", "1", 0, 1), "more data than"),
        (entry("a", "3", 0, 2), "do not suit"),
        (entry("a", "2", 2, 0), "do not suit"),
        (entry("a", "1", 1, 2), "gap"),
        (entry("a", "-2", 0, 2), "expected a size"),
        (entry("a", "2.0", 0, 2), "expected a size"),
        (entry("a", "4294967296,4294967296,0", 0, 0), "limit"),
        (entry("a", &["1"; 65].join(","), 0, 1), "limit of 64"),
        (entry(r"\ud83e", "2", 0, 2), "valid string"),
        (format!("{good},{}", entry("b", "2", 0, 2)), "overlaps"),
        (format!("{good},{good}"), "twice"),
        (format!("{good},"), "malformed"),
        (format!("{good}}}{{"), "expected the end"),
        (format!(r#"{good},"__metadata__":{{"a":1}}"#), "malformed"),
        (r#""a":{"dtype":"U8"}"#.into(), "it needs"),
        (format!(r#""a":{{"more":{}"#, "[".repeat(100_000)), "nests deeper"),
    ];
    let folder = Folder::new();
    for (members, cause) in cases {
        let bytes = with_header(&format!("{{{members}}}"), &[1, 2]);
        assert_fails(Reader::open(folder.write("a.bin", bytes)), &["a.bin: ", cause]);
    }
    assert_fails(
        Reader::open(folder.write("a", b"\xff\xff\xff\xff\xff\xff\xff\xff{}")),
        &["limit"],
    );
    assert_fails(Reader::open(folder.write("a", b"\xff\xff\0\0\0\0\0\0{}")), &["truncated"]);
    assert_fails(Reader::open(fixture("f4.npy")), &["not a safetensors file", "NUMPY"]);
}
