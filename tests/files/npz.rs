use std::path::Path;

use ndgrad::io::npz::Reader;

use super::{Folder, assert_fails, fixture, fixture_bytes};

pub const SAME_ARRAYS: [&str; 4] = ["stored.npz", "deflated.npz", "zip64.npz", "piped.npz"];

/// Panics if the file reads as anything but the arrays of `write_npz` in `make_fixtures.py`.
pub fn check_arrays(path: &Path) -> ndgrad::io::Result<()> {
    let file = Reader::open(path)?;
    let weight = file.array::<u8>("weight")?;
    assert_eq!((weight.shape(), weight.to_vec()), (&[2, 3, 4][..], (0..24).collect()));
    assert_eq!(file.array::<usize>("labels")?.to_vec(), [3, 1, 4]);
    assert_eq!(file.array::<f32>("größe")?.item(), 2.5);
    assert!(file.names().eq(["größe", "labels", "weight"]));
    Ok(())
}

fn find(bytes: &[u8], part: &[u8]) -> usize {
    bytes.windows(part.len()).position(|window| window == part).unwrap()
}

#[test]
fn reads_what_numpy_writes() {
    for name in SAME_ARRAYS {
        check_arrays(&fixture(name)).unwrap();
    }
    assert_eq!(Reader::open(fixture("nothing.npz")).unwrap().names().len(), 0);
    let file = Reader::open(fixture("unnamed.npz")).unwrap();
    assert!(file.array::<usize>("arr_0").unwrap().iter().eq((0..300_000).map(|i| i % 7)));
    assert_fails(file.array::<f32>("arr_1"), &["unnamed.npz: array \"arr_1\": ", "pickled"]);
    assert_fails(file.array::<f32>("arr_2"), &["\"arr_2\": it is not in the file"]);
    assert_fails(file.array::<bool>("arr_0"), &["\"arr_0\": "]);
}

#[test]
fn passes_over_members_that_are_not_arrays() {
    check_arrays(&fixture("mixed.npz")).unwrap();
    // A zip archive with no array at all, such as a workbook, is still told what it is.
    let mut bytes = fixture_bytes("mixed.npz");
    while let Some(at) = bytes.windows(4).position(|window| window == b".npy") {
        bytes[at..at + 4].copy_from_slice(b".xml");
    }
    let result = Reader::open(Folder::new().write("book.xlsx", bytes));
    assert_fails(result, &["no .npz, as it holds \"weight.xml\""]);
}

#[test]
fn says_what_is_wrong_with_a_file() {
    let (folder, sound) = (Folder::new(), fixture_bytes("stored.npz"));
    let [entry, end] = [b"PK\x01\x02", b"PK\x05\x06"].map(|magic| find(&sound, magic));
    let damage: [(usize, &[u8], &str); 11] = [
        (find(&sound, &23f32.to_le_bytes()), &22f32.to_le_bytes(), "checksum is wrong"),
        (find(&sound, b"(2, 3, 4)"), b"(99999999999999,), }", "larger than the limit"),
        (30, b"W", "not where the directory says"),
        (entry + 8, &[1], "encrypted"),
        (entry + 10, &[12], "neither stored nor deflated"),
        (entry + 20, &[0, 2], "overlap"),
        (entry + 20, &[255; 4], "directory is corrupt"),
        (entry + 46, b"labels", "\"labels\" appears twice"),
        (entry + 46, b"weight.pkl", "\"weight\": it is not in the file"),
        (end + 10, &[4], "some are missing"),
        (end + 12, &[255; 4], "more than the limit"),
    ];
    for (at, new, cause) in damage {
        let mut bytes = sound.clone();
        bytes[at..at + new.len()].copy_from_slice(new);
        assert_fails(check_arrays(&folder.write("bad.npz", bytes)), &["bad.npz: ", cause]);
    }
    let others: [(&[u8], &str); 4] = [
        (&sound[..sound.len() - 1], "truncated"),
        (b"", "empty"),
        (b"<html>", "HTML page"),
        (&fixture_bytes("f4.npy"), "not a .npz file: it starts with \"\\x93NUMPY\""),
    ];
    for (bytes, cause) in others {
        assert_fails(Reader::open(folder.write("bad.npz", bytes)), &["bad.npz: ", cause]);
    }
    assert_fails(Reader::open(&folder.0), &["a folder"]);
}
