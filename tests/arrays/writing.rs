//! Writing to one array never changes another.

use ndgrad::prelude::*;

use super::slow::*;
use crate::common::strided;

/// One random update in place, of both.
fn write(array: &mut Array<f64>, slow: &mut Slow, rng: &mut Rng) {
    let shape = slow.shape.clone();
    let (other, y) = sample::<f64>(&narrower(&shape, rng), rng);
    let rule: fn(f64, f64) -> f64 = match rng.below(7) {
        0 if !array.is_empty() => {
            let index = Vec::from_iter(shape.iter().map(|&size| rng.below(size)));
            array.set(&index, slow.at(&index) + 50.0);
            return slow.add_at(&index, 50.0);
        }
        1 => {
            array.as_mut_slice().reverse();
            return slow.values.reverse();
        }
        2 => {
            array.fill_(7.0);
            |_, _| 7.0
        }
        3 => {
            array.map_(|x| x + 1.0);
            |x, _| x + 1.0
        }
        4 => {
            array.add_(&other, 3.0);
            |x, y| x + 3.0 * y
        }
        5 => {
            array.zip_(&other, |x, y| y - x);
            |x, y| y - x
        }
        _ => {
            *array -= &other;
            |x, y| x - y
        }
    };
    *slow = Slow::from_fn(&shape, |index| rule(slow.at(index), y.at(index)));
    assert_same(&other, &y, "the right side");
}

#[test]
fn updates_change_their_own_array_and_no_other() {
    let mut rng = Rng::new(23);
    let large = vec![vec![5, 7001]; 12];
    for shape in Vec::from_iter((0..1500).map(|_| random_shape(4, &mut rng)).chain(large)) {
        let (mut array, mut slow) = sample(&shape, &mut rng);
        for _ in 0..3 {
            let what = format!("{shape:?} with strides {:?}", array.strides());
            // Half of the time nothing else holds the buffer, and the write may go straight to it.
            let witness = (rng.below(2) == 0).then(|| (array.t(), slow.clone()));
            write(&mut array, &mut slow, &mut rng);
            assert_same(&array, &slow, &what);
            witness.inspect(|(view, before)| assert_same(&view.t(), before, &what));
        }
    }
}

#[test]
fn a_broadcast_view_is_copied_even_if_nothing_shares_it() {
    let mut rows = Array::new([1.0, 2.0]).expand([2, 2]);
    rows.set([0, 0], 9.0);
    assert_eq!(rows, Array::new([[9.0, 2.0], [1.0, 2.0]]));
}

#[test]
fn an_array_can_be_updated_from_a_view_of_itself() {
    let mut a = Array::new([[1.0, 2.0], [3.0, 4.0]]);
    a -= a.t();
    assert_eq!(a, Array::new([[0.0, -1.0], [1.0, 0.0]]));
}

#[test]
fn an_unshared_dense_array_is_updated_where_it_lies() {
    let mut a = Array::zeros([4, 4]);
    let start = a.as_slice().unwrap().as_ptr();
    a.set([1, 1], 1.0);
    a += 1.0;
    assert_eq!(a.as_slice().unwrap().as_ptr(), start);
    assert_eq!((a * 2.0).as_slice().unwrap().as_ptr(), start);
}

#[test]
fn a_recycled_buffer_shows_nothing_of_its_last_use() {
    let dirty = || drop(Array::full([100, 100], f32::NAN));
    dirty();
    assert_eq!(Array::zeros([100, 100]).sum().item(), 0.0);
    dirty();
    assert_eq!(Array::ones([100, 0]).matmul(&Array::ones([0, 100])).sum().item(), 0.0);
    dirty();
    assert_eq!(Array::ones([100, 0, 100]).sum_over(1).sum().item(), 0.0);
}

#[test]
fn assignment_changes_one_array_alone() {
    let row = Array::new([1.0, 2.0, 3.0]);
    for original in [row.expand([2, 3]), strided(&row.expand([2, 3]), f32::NAN)] {
        let (mut a, mut b) = (original.clone(), original.clone());
        a.set_slice(-1, 1.., Array::new([[7.0], [8.0]]));
        a.set_slice(0, 2.., 0.0);
        assert_eq!(a, Array::new([[1.0, 7.0, 7.0], [1.0, 8.0, 8.0]]));
        a.set_slice(1, ..2, a.slice(1, 1..) + original.slice(1, 1..));
        assert_eq!(a, Array::new([[9.0, 10.0, 7.0], [10.0, 11.0, 8.0]]));
        b.set_where(&row.ne(2.0), Array::new([[7.0], [8.0]]));
        b.set_where(&b.eq(8.0), 0.0);
        assert_eq!(b, Array::new([[7.0, 2.0, 7.0], [0.0, 2.0, 0.0]]));
        assert_eq!(original, Array::new([[1.0, 2.0, 3.0], [1.0, 2.0, 3.0]]));
    }
}
