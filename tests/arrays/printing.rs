//! Printing, against what NumPy printed. `numpy_prints.py` writes `numpy_prints.txt`.

use std::fmt::Debug;
use std::str::FromStr;

use ndgrad::Element;
use ndgrad::prelude::*;

fn print<T: Element + FromStr<Err: Debug>>(shape: &str, values: &[&str], digits: &str) -> String {
    let sizes = shape.trim_matches(['[', ']']).split_terminator(',');
    let shape: Vec<usize> = sizes.map(|size| size.parse().unwrap()).collect();
    let mut values = values.iter().map(|value| value.parse::<T>().unwrap()).cycle();
    let array = Array::from_fn(shape, |_| values.next().unwrap());
    digits.parse().map_or_else(|_| array.to_string(), |digits: usize| format!("{array:.digits$}"))
}

#[test]
fn arrays_print_as_in_numpy() {
    let cases = Vec::from_iter(include_str!("numpy_prints.txt").split("case ").skip(1));
    assert!(!cases.is_empty());
    let mut failures = Vec::new();
    for case in cases {
        let (question, want) = case.trim_end().split_once('\n').unwrap();
        let got = match Vec::from_iter(question.split_whitespace())[..] {
            ["float32", digits, shape, ref values @ ..] => print::<f32>(shape, values, digits),
            ["float64", digits, shape, ref values @ ..] => print::<f64>(shape, values, digits),
            ["int64", digits, shape, ref values @ ..] => print::<i64>(shape, values, digits),
            _ => panic!("cannot read {question:?}"),
        };
        if got != want {
            failures.push(format!("{question}\nNumPy:\n{want}\nndgrad:\n{got}"));
        }
    }
    assert!(failures.is_empty(), "{} differ:\n{}", failures.len(), failures.join("\n\n"));
}

#[test]
fn a_view_prints_its_own_elements() {
    assert_eq!(Array::from(0..6).reshape([2, 3]).t().slice(0, 1..).to_string(), "[[1 4]\n [2 5]]");
}

#[test]
fn masks_are_spelled_as_in_rust() {
    assert_eq!(format!("{:.2}", Array::from([true, false])), "[ true false]");
}

#[test]
fn debug_adds_the_shape() {
    let text = format!("{:.1?}", Array::new([[1.0, 2.0], [3.0, 4.0]]));
    assert_eq!(text, "Array([[1.0 2.0]\n       [3.0 4.0]], shape=[2, 2])");
}
