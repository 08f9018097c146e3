//! Chains of views, each step checked against index arithmetic.

use ndgrad::prelude::*;

use super::slow::*;

fn with(list: &[usize], change: impl FnOnce(&mut Vec<usize>)) -> Vec<usize> {
    let mut list = list.to_vec();
    change(&mut list);
    list
}

/// One random view of both, and its name.
fn random_view(a: &Array<f64>, slow: &Slow, rng: &mut Rng) -> (Array<f64>, Slow, String) {
    let (shape, ndim) = (&slow.shape[..], slow.shape.len());
    let axis = rng.below(ndim.max(1));
    let (named, len) = (either_end(axis, ndim, rng), shape.get(axis).copied().unwrap_or(0));
    let moved = |shape: Vec<usize>, source: &dyn Fn(&mut Vec<usize>)| {
        Slow::from_fn(&shape, |index| slow.at(&with(index, source)))
    };
    let reshaped = |shape| Slow { shape, values: slow.values.clone() };
    match rng.below(if ndim == 0 { 3 } else { 11 }) {
        0 => {
            let new = rng.below(ndim + 1);
            let view = a.unsqueeze(either_end(new, ndim + 1, rng));
            (view, reshaped(with(shape, |s| s.insert(new, 1))), format!("unsqueeze {new}"))
        }
        1 if a.len() < 200 => {
            let grown = |&size| if size == 1 { rng.below(4) } else { size };
            let wide = with(&Vec::from_iter(shape.iter().map(grown)), |s| s.insert(0, 2));
            (a.expand(&wide), moved(wide, &|_| ()), "expand".into())
        }
        1 | 2 => {
            let new = Vec::from_iter(random_order(ndim, rng).into_iter().map(|axis| shape[axis]));
            let mut asked = Vec::from_iter(new.iter().map(|&size| size as i64));
            if ndim > 0 && !a.is_empty() {
                asked[axis] = -1;
            }
            (a.reshape(&asked), reshaped(new), format!("reshape {asked:?}"))
        }
        3 => {
            let order = random_order(ndim, rng);
            let new = order.iter().map(|&axis| shape[axis]).collect();
            let want = moved(new, &|i| order.iter().zip(i.clone()).for_each(|(&a, at)| i[a] = at));
            (a.permute(&order), want, format!("permute {order:?}"))
        }
        4 => {
            let other = rng.below(ndim);
            let want = moved(with(shape, |s| s.swap(axis, other)), &|i| i.swap(axis, other));
            (a.transpose(named, other), want, format!("transpose {axis} {other}"))
        }
        5 if len > 0 => {
            let at = rng.below(len);
            let want = moved(with(shape, |s| _ = s.remove(axis)), &|i| i.insert(axis, at));
            (a.select(named, either_end(at, len, rng)), want, format!("select {axis} {at}"))
        }
        6 => {
            let last = axis + rng.below(ndim - axis);
            let merged = shape[axis..=last].iter().product();
            let want = reshaped(with(shape, |s| _ = s.splice(axis..=last, [merged])));
            (a.flatten(named, last), want, format!("flatten {axis} {last}"))
        }
        7 => {
            let new = with(shape, |s| _ = (len == 1).then(|| s.remove(axis)));
            (a.squeeze(named), reshaped(new), format!("squeeze {axis}"))
        }
        8 => {
            let want = moved(shape.to_vec(), &|i| i[axis] = len - 1 - i[axis]);
            (a.flip(named), want, format!("flip {axis}"))
        }
        _ => {
            let (start, end, step) = (rng.below(len / 2 + 2), rng.below(3) + len / 2, rng.below(3));
            let kept = Vec::from_iter((start..end.min(len)).step_by(step + 1));
            let want = moved(with(shape, |s| s[axis] = kept.len()), &|i| i[axis] = kept[i[axis]]);
            let name = format!("slice {axis} {start}..{end} by {}", step + 1);
            (a.slice_step(named, start..end, step + 1), want, name)
        }
    }
}

#[test]
fn any_chain_of_views_holds_the_right_elements() {
    let mut rng = Rng::new(1);
    for _ in 0..1500 {
        let (shape, mut count) = (random_shape(6, &mut rng), 0..);
        let mut slow = Slow::from_fn(&shape, |_| count.next().unwrap().into());
        let (mut array, mut story) = (slow.dense(), format!("{shape:?}"));
        for _ in 0..6 {
            let step;
            (array, slow, step) = random_view(&array, &slow, &mut rng);
            story += &format!(", {step}");
            // Every way to read an array.
            assert_same(&array, &slow, &story);
            assert_eq!(Vec::from_iter(array.iter()), slow.values, "{story}");
            assert!(array.as_slice().is_none_or(|values| values == slow.values), "{story}");
            assert_eq!(array.contiguous().as_slice(), Some(&slow.values[..]), "{story}");
            for_each_index(&slow.shape, |i| assert_eq!(array.get(i), slow.at(i), "{story}"));
        }
    }
}

#[test]
fn views_change_the_strides_and_copy_nothing() {
    let a = Array::zeros([2, 3, 4]);
    assert_eq!(a.strides(), [12, 4, 1]);
    assert_eq!(a.permute([2, 0, 1]).strides(), [1, 12, 4]);
    assert_eq!(a.slice_step(2, 1.., 2).strides(), [12, 4, 2]);
    assert_eq!(a.slice(1, ..1).expand([5, -1, 7, -1]).strides(), [0, 12, 0, 1]);

    let start = |array: Array| array.as_slice().unwrap().as_ptr();
    assert_eq!(start(a.t().t().reshape([4, 6]).unsqueeze(0).contiguous()), start(a.clone()));
    assert_eq!(start(a.select(0, 1).flatten(0, 1)), start(a.clone()).wrapping_add(12));
}

#[test]
#[allow(clippy::reversed_empty_ranges)] // `1..-1` is not empty here.
fn ranges_are_read_as_python_reads_them() {
    let a = Array::from(0..5);
    assert_eq!(a.slice(0, 1..-1).to_vec(), [1, 2, 3]);
    assert_eq!(a.slice(0, -2..).to_vec(), [3, 4]);
    assert_eq!(a.slice(0, -9..9).to_vec(), [0, 1, 2, 3, 4]);
    assert_eq!(a.slice(0, ..=-1).to_vec(), [0, 1, 2, 3, 4]);
    assert_eq!(a.slice(0, 1..=2).to_vec(), [1, 2]);
    assert_eq!(a.slice(0, 3..=usize::MAX).to_vec(), [3, 4]);
    assert_eq!(a.slice(0, 4..2).shape(), [0]);
    assert_eq!(a.slice_step(0, 1.., usize::MAX).to_vec(), [1]);
}

#[test]
fn concat_undoes_split_and_stack_undoes_select() {
    let mut rng = Rng::new(2);
    for _ in 0..500 {
        let shape = with(&random_shape(3, &mut rng), |shape| shape.push(1 + rng.below(7)));
        let (array, slow) = sample::<f64>(&shape, &mut rng);
        let (axis, size) = (rng.below(shape.len()), 1 + rng.below(3));
        let what = format!("{shape:?} along {axis} in pieces of {size}");
        let pieces = array.split(axis, size);
        assert_eq!(pieces.len(), shape[axis].div_ceil(size).max(1), "{what}");
        assert_same(&Array::concat(&pieces, axis), &slow, &what);
        if shape[axis] > 0 {
            let rows = (0..shape[axis]).map(|i| array.select(axis, i));
            assert_same(&Array::stack(rows, either_end(axis, shape.len(), &mut rng)), &slow, &what);
        }
    }
}

#[test]
fn a_transpose_is_copied_correctly_around_every_block_edge() {
    let sizes = [2, 7, 8, 9, 63, 64, 65, 300];
    for (rows, columns) in sizes.into_iter().flat_map(|rows| sizes.map(|columns| (rows, columns))) {
        let stored = Slow::from_fn(&[columns, rows + 1], |i| (1000 * i[0] + i[1]) as f64);
        let want = Slow::from_fn(&[rows, columns], |i| stored.at(&[i[1], i[0] + 1]));
        assert_same(&stored.dense().slice(1, 1..).t(), &want, "f64");
        assert_same(&stored.dense().cast::<f32>().slice(1, 1..).t(), &want, "f32");
    }
}
