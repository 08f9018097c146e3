use std::fs;
use std::path::Path;

use ndgrad::data::{Mnist, Split};

use super::gzip::pack;
use super::idx::{TYPES, encode};
use super::{Folder, assert_fails, fixture, fixture_bytes};

const CLEAN: [&str; 4] = [
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
];
const TRAIN: [u8; 10] = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3];
const TEST: [u8; 3] = [2, 7, 1];

/// A 4×4 picture for each label. The first pixels could be on either scale.
fn pixels(labels: &[u8]) -> Vec<f64> {
    labels.iter().flat_map(|&label| (0..16).map(move |i| f64::from(i * (label % 8)))).collect()
}

fn images(type_code: u8, labels: &[u8]) -> Vec<u8> {
    encode(type_code, &[labels.len() as u32, 4, 4], &pixels(labels))
}

fn labels(type_code: u8, labels: &[u8]) -> Vec<u8> {
    encode(type_code, &[labels.len() as u32], &labels.iter().map(|&l| l.into()).collect::<Vec<_>>())
}

fn four_files(code: u8) -> [Vec<u8>; 4] {
    [images(code, &TRAIN), labels(code, &TRAIN), images(code, &TEST), labels(code, &TEST)]
}

/// Writes the four files under names and with contents derived from the clean ones.
fn write(folder: &Folder, name: impl Fn(&str) -> String, contents: impl Fn(&[u8]) -> Vec<u8>) {
    for (clean, bytes) in CLEAN.iter().zip(four_files(8)) {
        folder.write(&name(clean), contents(&bytes));
    }
}

fn clean_folder() -> Folder {
    let folder = Folder::new();
    write(&folder, str::to_owned, <[u8]>::to_vec);
    folder
}

/// Makes a row of CSV from a label and the pixels.
type Row = fn(u8, &str) -> String;

pub fn table(header: &str, labels: &[u8], row: Row) -> String {
    let cells = |label| pixels(&[label]).iter().map(f64::to_string).collect::<Vec<_>>().join(",");
    labels.iter().fold(header.to_owned(), |text, &label| text + "\n" + &row(label, &cells(label)))
}

pub fn label_first(label: u8, pixels: &str) -> String {
    format!("{label},{pixels}")
}

#[track_caller]
fn assert_split(split: &Split, labels: &[u8]) {
    assert_eq!(split.images.shape(), [labels.len(), 4, 4]);
    assert!(split.images.to_vec().into_iter().map(f64::from).eq(pixels(labels)));
    assert_eq!(split.labels.to_vec(), labels.iter().map(|&l| l.into()).collect::<Vec<usize>>());
}

#[track_caller]
fn assert_loads(path: &Path) {
    let mnist = Mnist::load(path).unwrap();
    assert_split(&mnist.train, &TRAIN);
    assert_split(&mnist.test, &TEST);
    assert_eq!((mnist.classes, mnist.held_out), (10, false));
}

#[track_caller]
fn assert_held_out(mnist: Mnist) {
    assert_split(&mnist.train, &TRAIN[..8]);
    assert_split(&mnist.test, &TRAIN[8..]);
    assert_eq!((mnist.classes, mnist.held_out), (10, true));
}

#[test]
fn reads_the_real_test_digits() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/mnist/data");
    let read = |name| fs::read(folder.join(format!("{name}.gz"))).unwrap();
    let Mnist { train, test, classes, .. } =
        Mnist::from_bytes(&read(CLEAN[2]), &read(CLEAN[3])).unwrap();
    assert_eq!(
        (train.images.shape(), test.images.shape()),
        (&[8000, 28, 28][..], &[2000, 28, 28][..])
    );
    assert_eq!((classes, &train.labels.to_vec()[..5]), (10, &[7, 2, 1, 0, 4][..]));
    // The sums are NumPy's.
    let ink = |split: &Split| split.images.to_vec().into_iter().map(u64::from).sum::<u64>();
    assert_eq!((ink(&train), ink(&test)), (208_058_241, 56_864_959));
}

#[test]
fn any_usual_name_will_do_packed_or_not() {
    let names: [fn(&str) -> String; 11] = [
        |name| name.into(),
        |name| format!("{name}.gz"),
        |name| name.replace("-idx", ".idx"),
        |name| name.to_uppercase(),
        |name| format!("emnist-digits-{}", name.replace("t10k", "test")),
        |name| format!("{name} (1).bin"),
        |name| format!("{name}/{}", name.replace("-idx", ".idx")),
        |name| format!("qmnist-{name}.gz/qmnist-{name}"),
        |name| format!("data/MNIST/raw/{name}"),
        |name| name.replacen('-', "/", 1),
        |name| format!("test/{name}"),
    ];
    let in_two_members = |bytes: &[u8]| [pack(&bytes[..3]), pack(&bytes[3..])].concat();
    for name in names {
        for contents in [<[u8]>::to_vec, pack, in_two_members] {
            let folder = Folder::new();
            write(&folder, name, contents);
            assert_loads(&folder.0);
            assert_loads(&folder.path(&name(CLEAN[3])));
        }
    }
}

#[test]
fn copies_and_clutter_do_no_harm() {
    let folder = Folder::new();
    write(&folder, |name| format!("MNIST/raw/{name}"), <[u8]>::to_vec);
    write(&folder, |name| format!("MNIST/raw/{name}.gz"), pack);
    write(&folder, |name| format!("MNIST/raw/._{name}"), |_| b"\0\x05\x16\x07".to_vec());
    write(&folder, |name| format!("__MACOSX/._{name}"), |_| b"\0\x05\x16\x07".to_vec());
    folder.write("train.py", "import torch");
    folder.write("train_images.png", b"\x89PNG\r\n\x1a\n\0\0");
    folder.write("train_log.csv", "epoch,loss\n1,0.5\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink("..", folder.path("MNIST/loop")).unwrap();
    assert_loads(&folder.0);
    // An unpacking that was interrupted leaves the packed copy good.
    folder.write(&format!("MNIST/raw/{}", CLEAN[0]), &images(8, &TRAIN)[..50]);
    assert_loads(&folder.0);
}

#[test]
fn any_element_type_will_do() {
    for code in TYPES {
        let folder = Folder::new();
        for (name, bytes) in CLEAN.iter().zip(four_files(code)) {
            folder.write(name, bytes);
        }
        assert_loads(&folder.0);
    }
}

#[test]
fn reads_qmnist_labels_and_flat_pictures_of_fractions() {
    let folder = clean_folder();
    fs::remove_file(folder.path(CLEAN[1])).unwrap();
    let rows = TRAIN.map(|label| [label.into(), 4.0, 2578.0, 69.0, 37.0, 279_260.0, 0.0, 0.0]);
    folder.write("train-labels-idx2-int.gz", pack(&encode(0x0c, &[10, 8], rows.as_flattened())));
    let fractions: Vec<_> = pixels(&TEST).iter().map(|pixel| pixel / 255.0).collect();
    folder.write(CLEAN[2], encode(0x0d, &[3, 16], &fractions));
    assert_loads(&folder.0);
}

#[test]
fn the_labels_give_the_number_of_classes() {
    let mnist = Mnist::from_bytes(&images(8, &[1, 26, 3]), &labels(8, &[1, 26, 3])).unwrap();
    assert_eq!(mnist.classes, 27);
}

#[test]
fn reads_csv() {
    let names = ["p"; 16].join(",");
    let label_last = |label, pixels: &str| format!("{pixels},{label}");
    let layouts: [(String, Row); 3] = [
        (String::new(), label_first),
        (format!("label,{names}"), label_first),
        (format!("{names},class"), label_last),
    ];
    for (header, row) in layouts {
        let folder = Folder::new();
        folder.write("mnist_train.csv", table(&header, &TRAIN, row));
        folder.write("mnist_train_3.csv", table(&header, &TRAIN[..3], row));
        folder.write("mnist_test.csv.gz", pack(table(&header, &TEST, row).as_bytes()));
        assert_loads(&folder.0);
    }
    let folder = Folder::new();
    let unnamed = folder.write("train.csv", table("", &TRAIN, label_last));
    assert_fails(Mnist::load(unnamed), &["train.csv", "label must be the first"]);
}

#[test]
fn holds_out_a_test_set_when_there_is_none() {
    let (folder, names) = (Folder::new(), ["p"; 16].join(","));
    folder.write("train.csv", table(&format!("label,{names}"), &TRAIN, label_first));
    folder.write("sample_submission.csv", "ImageId,Label\n1,0\n");
    assert_held_out(Mnist::load(&folder.0).unwrap());
    folder.write("test.csv", table(&names, &TEST, |_, pixels| pixels.into()));
    assert_held_out(Mnist::load(&folder.0).unwrap());
    folder.write("test.csv", table(&format!("id,{names}"), &TEST, label_first));
    assert_held_out(Mnist::load(&folder.0).unwrap());

    let folder = Folder::new();
    folder.write("images.bin", images(8, &TRAIN));
    folder.write("labels.bin", labels(8, &TRAIN));
    assert_held_out(Mnist::load(&folder.0).unwrap());
    assert_held_out(Mnist::from_bytes(&pack(&images(8, &TRAIN)), &labels(8, &TRAIN)).unwrap());
}

#[test]
fn sorted_examples_are_held_out_evenly() {
    let sorted = [0, 0, 1, 1, 1, 2, 2, 3, 3, 3];
    let mnist = Mnist::from_bytes(&images(8, &sorted), &labels(8, &sorted)).unwrap();
    assert_split(&mnist.train, &[0, 0, 1, 1, 2, 2, 3, 3]);
    assert_split(&mnist.test, &[1, 3]);
}

#[test]
fn several_data_sets_are_listed_and_can_be_chosen() {
    let folder = Folder::new();
    for prefix in ["emnist-digits-", "emnist-letters-"] {
        write(&folder, |name| format!("{prefix}{name}"), <[u8]>::to_vec);
    }
    assert_fails(
        Mnist::load(&folder.0),
        &["2 data sets", "emnist-digits-train", "emnist-letters-train"],
    );
    folder.write(&format!("emnist-digits-{}", CLEAN[0]), "");
    assert_loads(&folder.path(&format!("emnist-letters-{}", CLEAN[0])));

    let folder = Folder::new();
    for set in ["FashionMNIST", "KMNIST"] {
        write(&folder, |name| format!("{set}/raw/{name}"), <[u8]>::to_vec);
    }
    assert_fails(Mnist::load(&folder.0), &["2 data sets", "FashionMNIST", "KMNIST"]);
    assert_loads(&folder.path("KMNIST"));
    write(&folder, str::to_owned, pack);
    assert_loads(&folder.0);
}

#[test]
fn each_bad_file_is_named_with_its_cause() {
    for (name, good) in CLEAN.into_iter().zip(four_files(8)) {
        let mut wrong_sum = pack(&good);
        wrong_sum[good.len() + 14] ^= 1;
        let cases = [
            (Vec::new(), "empty"),
            (b"<!doctype html><title>Not Found</title>".to_vec(), "HTML"),
            (pack(b"<html><title>Not Found</title>"), "HTML"),
            (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "Git LFS"),
            (b"Not Found".to_vec(), "not an IDX file"),
            (good[..good.len() - 1].to_vec(), "truncated"),
            (pack(&good)[..30].to_vec(), "truncated"),
            (wrong_sum, "checksum"),
        ];
        let folder = clean_folder();
        for (bytes, cause) in cases {
            folder.write(name, bytes);
            assert_fails(Mnist::load(&folder.0), &[&format!("{name}: "), cause]);
        }
        fs::remove_file(folder.path(name)).unwrap();
        assert_fails(Mnist::load(&folder.0), &[&format!("{name}: "), "missing"]);
    }
}

#[test]
fn files_must_agree_and_make_sense() {
    let cases = [
        (1, labels(8, &TRAIN[..9]), "9 labels for the 10 images"),
        (2, encode(8, &[3, 2, 8], &pixels(&TEST)), "2×8"),
        (2, encode(8, &[0, 4, 4], &[]), "no pictures"),
        (2, encode(8, &[3, 0, 4], &[]), "no pictures"),
        (2, encode(0x0b, &[3, 4, 4], &[256.0; 48]), "from 0 to 255"),
        (2, encode(0x0d, &[3, 4, 4], &[-0.42; 48]), "from 0 to 255"),
        (2, encode(0x0d, &[3, 4, 4], &[0.5, 2.0].repeat(24)), "from 0 to 255"),
        (3, encode(0x0c, &[3], &[1.0, 2e9, 1.0]), "label 2000000000"),
        (3, encode(0x09, &[3], &[1.0, -1.0, 1.0]), "label -1"),
    ];
    for (file, bytes, cause) in cases {
        let folder = clean_folder();
        folder.write(CLEAN[file], bytes);
        assert_fails(Mnist::load(&folder.0), &[&format!("{}: ", CLEAN[file]), cause]);
    }
    assert_fails(Mnist::from_bytes(&images(8, &[1]), &labels(8, &[1])), &["too few"]);
}

#[test]
fn a_path_without_data_is_an_error() {
    let folder = Folder::new();
    assert_fails(Mnist::load(folder.path("absent")), &["absent: "]);
    assert_fails(Mnist::load(folder.write("notes.txt", "hello")), &["notes.txt: ", "neither"]);
    assert_fails(Mnist::load(folder.write("mnist.zip", b"PK\x03\x04")), &["zip archive"]);
    assert_fails(Mnist::load(&folder.0), &["no data set"]);
}

#[test]
fn reads_the_npz_of_keras() {
    assert_loads(&fixture("keras.npz"));
    assert_held_out(Mnist::load(fixture("keras-floats.npz")).unwrap());
    let uneven = ["keras-uneven.npz: ", "3 labels for the 10 images of x_train"];
    assert_fails(Mnist::load(fixture("keras-uneven.npz")), &uneven);
    assert_fails(Mnist::load(fixture("stored.npz")), &["\"x_train\": it is not in the file"]);

    let (folder, keras) = (Folder::new(), fixture_bytes("keras.npz"));
    folder.write("other.npz", fixture_bytes("stored.npz"));
    folder.write("mnist.npz", &keras[..500]);
    assert_fails(Mnist::load(&folder.0), &["mnist.npz: ", "truncated"]);
    let path = folder.write("mnist.npz", &keras);
    assert_loads(&folder.0);
    assert_eq!(Mnist::load(&folder.0).unwrap().files, [path]);
    folder.write("fashion.npz", &keras);
    assert_fails(Mnist::load(&folder.0), &["2 data sets", "fashion.npz", "mnist.npz"]);
}

#[test]
fn reads_rows_that_pandas_has_numbered() {
    let names = (0..16).map(|i| format!("pixel{i}")).collect::<Vec<_>>().join(",");
    let layouts: [(String, Row); 2] = [
        (format!(",label,{names}"), |label, pixels| {
            format!("{},{label},{pixels}", 300 - u32::from(label))
        }),
        (format!(",{names},label"), |label, pixels| format!("300,{pixels},{label}")),
    ];
    for (header, row) in layouts {
        let folder = Folder::new();
        folder.write("train.csv", table(&header, &TRAIN, row));
        folder.write("test.csv", table(&header, &TEST, row));
        assert_loads(&folder.0);
    }
}

#[test]
fn emnist_comes_as_it_is_stored() {
    let folder = Folder::new();
    write(&folder, |name| format!("emnist-digits-{name}"), <[u8]>::to_vec);
    assert_loads(&folder.0);
    let files = CLEAN.map(|name| folder.path(&format!("emnist-digits-{name}")));
    assert_eq!(Mnist::load(&folder.0).unwrap().files, files);
}
