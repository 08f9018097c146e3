//! The everyday API must compile as it stands here, with no annotations and no `clone()`.

#[test]
#[rustfmt::skip]
#[allow(clippy::needless_borrows_for_generic_args)] // `matmul` must take a borrowed temporary too.
fn compiles_and_runs() {
    use ndgrad::prelude::*;

    let x = Tensor::new([[1.0, 2.0], [3.0, 4.0]]).requires_grad();   // f32; Tensor::new(3.0) is 0-d
    let y = (&x * &x + 2.0 * &x - 1.0).log().matmul(&x.t()).sum();
    y.backward();
    println!("{} {}", y.item(), x.grad().unwrap());                  // grad() is an Option<Array>

    let a = Array::ones([2, 3]);
    assert_eq!(a.sum_over(0).to_vec(), [2.0, 2.0, 2.0]);             // also -1, [0, 1]
    assert_eq!(a.mean_over(keepdim(-1)).shape(), [2, 1]);

    let mut rng = Rng::new(0);
    let model = Mlp::new([784, 256, 128, 10], &mut rng);
    let mut sgd = Sgd::new(model.parameters(), 0.1).momentum(0.9);
    let (images, labels) = (Tensor::randn([8, 784], &mut rng), Array::from(vec![3usize; 8]));
    sgd.zero_grad();
    cross_entropy(&model.forward(&images), &labels).mean().backward();
    sgd.step();
    let guesses = no_grad(|| model.forward(&images).argmax(-1));     // Array<usize>

    // The logarithm is of [[2, 7], [14, 23]], and the columns of x sum to 4 and 6.
    let (y, guesses): (f32, Array<usize>) = (y.item(), guesses);
    assert!((y - (4.0 * 28f32.ln() + 6.0 * 161f32.ln())).abs() < 1e-4);
    assert_eq!(guesses.shape(), [8]);
}
