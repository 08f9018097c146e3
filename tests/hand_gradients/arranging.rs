//! Sorting, padding, repeating and scattering: each gradient returns to where its value came from.

use super::*;

#[test]
fn sort() {
    let x = leaf([7.0, 5.0, 7.0, 6.0]);
    let (values, indices) = x.sort(0, true);
    assert_eq!(indices.to_vec(), [0, 2, 3, 1]);
    back(values, [7.0, 7.0, 6.0, 5.0], [1.0, 2.0, 3.0, 4.0]);
    assert_grad(&x, [1.0, 4.0, 2.0, 3.0]); // g[i] goes to indices[i]
}

#[test]
fn topk() {
    let x = leaf([6.0, 5.0, 7.0]);
    back(x.topk(2, 0).0, [7.0, 6.0], [3.0, 5.0]);
    assert_grad(&x, [5.0, 0.0, 3.0]); // The 5 was not chosen.
}

#[test]
fn unbind_and_chunk() {
    let x = leaf([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    let (columns, chunks) = (x.unbind(1), x.chunk(2, 1));
    assert_eq!((columns.len(), chunks.len()), (3, 2));
    back(columns[1].clone(), [2.0, 5.0], [3.0, 5.0]);
    back(chunks[1].clone(), [[3.0], [6.0]], [[7.0], [9.0]]);
    assert_grad(&x, [[0.0, 3.0, 7.0], [0.0, 5.0, 9.0]]); // Column 1, and the short last chunk
}

#[test]
fn pad() {
    let x = leaf([[1.0, 2.0]]);
    let g = [[3.0, 4.0, 5.0], [6.0, 7.0, 8.0]];
    back(x.pad([0, 1], [1, 0], 9.0), [[9.0, 1.0, 2.0], [9.0, 9.0, 9.0]], g);
    assert_grad(&x, [[4.0, 5.0]]); // g without its border
}

#[test]
fn roll() {
    let x = leaf([1.0, 2.0, 3.0]);
    back(x.roll(1, 0), [3.0, 1.0, 2.0], [3.0, 5.0, 7.0]);
    assert_grad(&x, [5.0, 7.0, 3.0]); // g rolled the other way
}

#[test]
fn repeat() {
    let x = leaf([1.0, 2.0]);
    back(x.repeat([1, 2]), [[1.0, 2.0, 1.0, 2.0]], [[3.0, 5.0, 7.0, 11.0]]);
    assert_grad(&x, [10.0, 16.0]); // The copies add: 3 + 7, 5 + 11
}

#[test]
fn diagonal() {
    let x = leaf([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0]]);
    back(x.diagonal(), [1.0, 4.0], [3.0, 5.0]);
    assert_grad(&x, [[3.0, 0.0], [0.0, 5.0], [0.0, 0.0], [0.0, 0.0]]); // g on the diagonal
}

#[test]
fn outer() {
    let (x, y) = (leaf([1.0, 2.0]), leaf([3.0, 4.0]));
    back(x.outer(&y), [[3.0, 4.0], [6.0, 8.0]], [[1.0, 2.0], [3.0, 5.0]]);
    assert_grad(&x, [11.0, 29.0]); // g·y: 3 + 8, 9 + 20
    assert_grad(&y, [7.0, 12.0]); // gᵀ·x: 1 + 6, 2 + 10
}

#[test]
fn masked_select() {
    let (x, mask) = (leaf([1.0, 2.0, 3.0]), [[true, false, true], [false, false, true]]);
    back(x.masked_select(&mask.into()), [1.0, 3.0, 3.0], [3.0, 5.0, 7.0]);
    assert_grad(&x, [3.0, 0.0, 12.0]); // x broadcasts, and its last is chosen twice: 5 + 7
}

#[test]
fn scatter_add() {
    let (x, source) = (leaf([10.0, 20.0, 30.0]), leaf([1.0, 2.0, 4.0]));
    back(x.scatter_add(0, &Array::from([2, 0, 2]), &source), [12.0, 20.0, 35.0], [3.0, 5.0, 7.0]);
    assert_grad(&x, [3.0, 5.0, 7.0]); // g
    assert_grad(&source, [7.0, 3.0, 7.0]); // g[index]
}

#[test]
fn slice_scatter() {
    let (x, source) = (leaf([1.0, 2.0, 3.0, 4.0]), leaf([8.0, 9.0]));
    back(x.slice_scatter(&source, 0, 1..3), [1.0, 8.0, 9.0, 4.0], [3.0, 5.0, 7.0, 11.0]);
    assert_grad(&x, [3.0, 0.0, 0.0, 11.0]); // g outside the slice
    assert_grad(&source, [5.0, 7.0]); // g inside it
}
