//! Sorting, and the largest few.

use ndgrad::prelude::*;

#[test]
fn long_rows_sort_stably() {
    let a = Array::randint(9, [300], &mut Rng::new(0));
    let mut want = Vec::from_iter(0..300);
    want.sort_by_key(|&i| std::cmp::Reverse(a.get(i)));
    assert_eq!(a.argsort(0, true).to_vec(), want);
    for k in [0, 1, 77, 300] {
        assert_eq!(a.topk(k, 0).1.to_vec(), want[..k]);
    }
}
