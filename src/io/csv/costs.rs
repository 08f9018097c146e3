//! A wide table, or one of many classes, must cost only as much more as it is larger. Under test,
//! `Table` keeps its names in this map, which counts how often a name is hashed.

use std::cell::Cell;
use std::hash::{BuildHasher, DefaultHasher};
use std::{collections, env, fs, process};

use super::Table;

pub(super) type HashMap<K, V> = collections::HashMap<K, V, Counting>;

thread_local! {
    static HASHED: Cell<usize> = const { Cell::new(0) };
}

#[derive(Clone, Default)]
pub(super) struct Counting;

impl BuildHasher for Counting {
    type Hasher = DefaultHasher;

    fn build_hasher(&self) -> DefaultHasher {
        HASHED.set(HASHED.get() + 1);
        DefaultHasher::new()
    }
}

const N: usize = 2000;

/// Fewer than `N` hashes would mean a search through the names. A map that grows hashes its keys
/// again, which comes to less than twice more for each.
#[track_caller]
fn assert_linear<R>(work: impl FnOnce() -> R) -> R {
    HASHED.set(0);
    let result = work();
    assert!((N..=4 * N).contains(&HASHED.get()), "{} hashes for {N} names", HASHED.get());
    result
}

fn load(name: &str, text: String) -> Table {
    let path = env::temp_dir().join(format!("ndgrad-{name}-{}.csv", process::id()));
    fs::write(&path, text).unwrap();
    let table = Table::load(&path);
    fs::remove_file(path).unwrap();
    table.unwrap()
}

#[test]
fn a_column_is_found_in_one_step() {
    let names = Vec::from_iter((0..N).map(|i| format!("c{i}")));
    let values = Vec::from_iter((0..N).map(|i| i.to_string()));
    let table = assert_linear(|| load("wide", names.join(",") + "\n" + &values.join(",")));
    let names = Vec::from_iter(names.iter().rev().map(String::as_str));
    assert!(assert_linear(|| table.numbers::<usize>(&names)).unwrap().iter().eq((0..N).rev()));
    let one_by_one = names.iter().map(|name| table.numbers::<usize>(&[name]).unwrap().item());
    assert!(assert_linear(|| one_by_one.eq((0..N).rev())));
    assert_eq!(assert_linear(|| table.drop_gaps(&names)).unwrap().rows(), 1);
}

#[test]
fn a_class_is_found_in_one_step() {
    let table = load("classes", (0..N).rev().fold("y".into(), |text, i| format!("{text}\n{i}")));
    let (labels, names) = assert_linear(|| table.classes("y")).unwrap();
    assert!(labels.iter().eq((0..N).rev()));
    assert_eq!(assert_linear(|| table.classes_with("y", &names)).unwrap(), labels);
}
