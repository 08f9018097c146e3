//! The naive, blocked and tuned products.

use ndgrad::nn::linear;
use ndgrad::prelude::*;

use super::slow::*;

/// For matrices and batches of them.
fn product(a: &Slow, b: &Slow) -> Slow {
    let (a_batch, &[m, k]) = a.shape.split_last_chunk().unwrap();
    let (b_batch, &[_, n]) = b.shape.split_last_chunk().unwrap();
    let (batch, mut values) = (broadcast(&[a_batch, b_batch]), Vec::new());
    for_each_index(&batch, |index| {
        let corner = [index, &[0, 0]].concat();
        let (from_a, from_b) = (a.position(&corner), b.position(&corner));
        let term = |i, p, j| a.values[from_a + i * k + p] * b.values[from_b + p * n + j];
        values.extend((0..m * n).map(|at| (0..k).map(|p| term(at / n, p, at % n)).sum::<f64>()));
    });
    Slow { shape: [&batch[..], &[m, n]].concat(), values }
}

fn check<T: Float>(a_shape: &[usize], b_shape: &[usize], rng: &mut Rng) {
    let ((a, mut x), (b, mut y)) = (sample::<T>(a_shape, rng), sample::<T>(b_shape, rng));
    if a.ndim() == 1 {
        x.shape.insert(0, 1);
    }
    if b.ndim() == 1 {
        y.shape.push(1);
    }
    let mut want = product(&x, &y);
    let (n, m) = (want.shape.pop(), want.shape.pop());
    want.shape.extend(m.filter(|_| a.ndim() > 1).into_iter().chain(n.filter(|_| b.ndim() > 1)));

    let what = format!("{a_shape:?} × {b_shape:?}, strides {:?}, {:?}", a.strides(), b.strides());
    assert_same(&a.matmul_naive(&b), &want, &format!("naive {what}"));
    assert_same(&a.matmul_blocked(&b), &want, &format!("blocked {what}"));
    assert_same(&a.matmul(&b), &want, &format!("tuned {what}"));
}

fn check_sizes([m, k, n]: [usize; 3], rng: &mut Rng) {
    check::<f32>(&[m, k], &[k, n], rng);
    check::<f64>(&[m, k], &[k, n], rng);
}

#[test]
fn vectors_matrices_and_broadcast_batches() {
    let mut rng = Rng::new(13);
    for _ in 0..1500 {
        let (batch, [m, k, n]) = (random_shape(3, &mut rng), [(); 3].map(|()| rng.below(8)));
        let [a, b] = [[m, k], [k, n]].map(|matrix| match rng.below(5) {
            0 => vec![k],
            _ => [&narrower(&batch, &mut rng)[..], &matrix].concat(),
        });
        check::<f64>(&a, &b, &mut rng);
    }
}

/// A tile is 6 rows by up to 64 columns, in registers of 2 to 16. A tuned block is 96 rows by 128
/// or 256 columns, and 256 deep; a plain block is 64 each way.
#[test]
fn sizes_on_both_sides_of_every_tile_and_block_edge() {
    let mut rng = Rng::new(14);
    for edge in [4, 6, 8, 12, 16, 18, 24, 32, 48, 64, 96, 128, 192, 256, 512] {
        for size in [edge - 1, edge, edge + 1] {
            for axis in [0, 1, 2].repeat(3) {
                let mut sizes = [(); 3].map(|()| [1, 2, 7, 20, 33][rng.below(5)]);
                sizes[axis] = size;
                check_sizes(sizes, &mut rng);
            }
        }
    }
}

#[test]
fn long_vectors() {
    let mut rng = Rng::new(15);
    for k in [4095, 4096, 4097].repeat(3) {
        for sizes in [[1, k, 1], [5, k, 1], [1, k, 5]] {
            check_sizes(sizes, &mut rng);
        }
    }
}

#[test]
fn products_that_are_shared_among_threads() {
    let mut rng = Rng::new(16);
    for sizes in [[97, 257, 129], [700, 33, 35], [7, 130, 700], [1, 800, 700], [800, 700, 1]] {
        check_sizes(sizes, &mut rng);
    }
    check::<f32>(&[5, 1, 33, 40], &[7, 40, 31], &mut rng);
    check::<f32>(&[2, 97, 70], &[2, 70, 100], &mut rng);
    check::<f32>(&[9, 50, 40], &[40, 65], &mut rng);
}

#[test]
fn linear_starts_every_row_from_the_bias() {
    let mut rng = Rng::new(17);
    let inputs: [&[usize]; 7] =
        [&[1, 5], &[7, 0], &[0, 5], &[13, 257], &[3, 2, 9], &[2, 1, 300], &[130, 70]];
    for shape in inputs.repeat(2) {
        for outputs in [0, 1, 17, 65] {
            let (x, slow_x) = sample::<f64>(shape, &mut rng);
            let (weight_t, slow_weight_t) = sample(&[x.size(-1), outputs], &mut rng);
            let (bias, slow_bias) = sample(&[outputs], &mut rng);
            let got = linear(&x.into(), &weight_t.t().into(), Some(&bias.into()));
            let plain = product(&slow_x, &slow_weight_t);
            let want = Slow::from_fn(&plain.shape, |i| plain.at(i) + slow_bias.at(i));
            assert_same(got.array(), &want, &format!("{shape:?} to {outputs}"));
        }
    }
}

#[test]
fn zero_times_infinity_is_nan_in_all_three() {
    let (a, mut b) = (Array::zeros([7, 3]), Array::ones([3, 17]));
    b.set([1, 16], f32::INFINITY);
    let want = Slow::from_fn(&[7, 17], |i| if i[1] == 16 { f64::NAN } else { 0.0 });
    for product in [a.matmul_naive(&b), a.matmul_blocked(&b), a.matmul(&b)] {
        assert_same(&product, &want, "only the last column");
    }
}

#[test]
fn einsum_agrees_with_a_loop_over_every_letter() {
    let mut rng = Rng::new(18);
    let spell = |letters: &[usize]| String::from_iter(letters.iter().map(|&l| b"ijkl"[l] as char));
    for _ in 0..500 {
        let sizes = [(); 4].map(|()| if rng.below(20) == 0 { 0 } else { 1 + rng.below(3) });
        let terms = Vec::from_iter(
            (0..=rng.below(3)).map(|_| Vec::from_iter((0..rng.below(4)).map(|_| rng.below(4)))),
        );
        let (used, mut output) = (terms.concat(), random_order(4, &mut rng));
        output.retain(|letter| used.contains(letter) && rng.below(2) == 0);
        let pick = |letters: &[usize], of: &[usize]| Vec::from_iter(letters.iter().map(|&l| of[l]));
        let (arrays, slow): (Vec<_>, Vec<_>) =
            terms.iter().map(|term| sample::<f64>(&pick(term, &sizes), &mut rng)).unzip();

        let mut want = Slow::from_fn(&pick(&output, &sizes), |_| 0.0);
        for_each_index(&[0, 1, 2, 3].map(|l| if used.contains(&l) { sizes[l] } else { 1 }), |i| {
            let factors = terms.iter().zip(&slow).map(|(term, slow)| slow.at(&pick(term, i)));
            want.add_at(&pick(&output, i), factors.product());
        });
        let inputs = Vec::from_iter(terms.iter().map(|term| spell(term))).join(",");
        let equation = format!("{inputs}->{}", spell(&output));
        assert_same(&Array::einsum(&equation, &arrays), &want, &equation);
    }
}
