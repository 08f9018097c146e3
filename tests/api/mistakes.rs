//! A mistake panics at the caller's line, and names the op and the shapes.

use ndgrad::autograd::{BackFuncs, backprop, wrap_forward_fn};
use ndgrad::forward_mode::{hessian, hvp, jvp};
use ndgrad::nn::{self, avg_pool2d, batch_norm, conv2d, init, layer_norm, linear, max_pool2d};
use ndgrad::prelude::*;

use crate::common::{catch, leaf};

/// The panic must blame the line that called this, and its message must hold each piece of
/// `pattern`, between which `*` stands for anything. The first piece starts the message.
#[track_caller]
fn refuses<R>(pattern: &str, mistake: impl FnOnce() -> R) {
    let mut mistake = Some(mistake);
    check(pattern, &mut || drop(mistake.take().unwrap()()));
}

#[track_caller]
fn check(pattern: &str, mistake: &mut dyn FnMut()) {
    let (panic, here) = (catch(mistake).expect_err("no panic"), std::panic::Location::caller());
    let mut pieces = pattern.split('*');
    let starts_well = panic.message.starts_with(pieces.next().unwrap());
    assert!(starts_well && pieces.all(|piece| panic.message.contains(piece)), "{panic:?}");
    assert_eq!((&panic.file[..], panic.line), (here.file(), here.line()), "{}", panic.message);
}

/// Makes the mistake with arrays and with tensors, `x` of shape `[2, 3]` and `y` of shape `[4]`.
/// Inside a macro, every line counts as the line that invoked it.
macro_rules! both_refuse {
    ($pattern:literal, |$x:ident, $y:ident| $mistake:expr) => {{
        #[allow(unused_variables)]
        let ($x, $y) = (&Array::zeros([2, 3]), &Array::zeros([4]));
        refuses($pattern, || $mistake);
        #[allow(unused_variables)]
        let ($x, $y) = (&leaf($x.clone()), &leaf($y.clone()));
        refuses($pattern, || $mistake);
    }};
}

fn zeros<const N: usize>(shape: [usize; N]) -> Tensor {
    leaf(Array::zeros(&shape[..]))
}

const HUGE: usize = 1 << (usize::BITS - 2);

#[test]
fn sorting_and_rearranging() {
    both_refuse!("sort: axis 2*[2, 3]", |x, y| x.sort(2, false));
    both_refuse!("argsort: axis -3*[2, 3]", |x, y| x.argsort(-3, false));
    both_refuse!("topk: axis 2*[2, 3]", |x, y| x.topk(1, 2));
    both_refuse!("topk: axis 1*[2, 3]*4 elements", |x, y| x.topk(4, -1));
    both_refuse!("unbind: axis 2*[2, 3]", |x, y| x.unbind(2));
    both_refuse!("chunk: axis 2*[2, 3]", |x, y| x.chunk(1, 2));
    both_refuse!("chunk: *[2, 3]*0 pieces", |x, y| x.chunk(0, 1));
    both_refuse!("pad: *[2, 3]*[1] and [1, 1]", |x, y| x.pad(1, [1, 1], 0.0));
    both_refuse!("pad: *[4]*[0] and [-1]", |x, y| y.pad(0, -1, 0.0));
    both_refuse!("pad: *too large", |x, y| y.pad(HUGE, 0, 0.0));
    both_refuse!("roll: axis 2*[2, 3]", |x, y| x.roll(1, 2));
    both_refuse!("repeat: *[2, 3]*not [2]", |x, y| x.repeat(2));
    both_refuse!("repeat: *[4]*not [-1]", |x, y| y.repeat(-1));
    both_refuse!("repeat: *too large", |x, y| y.repeat(HUGE));
    both_refuse!("diagonal: *[4]*two axes", |x, y| y.diagonal());
    both_refuse!("outer: *[2, 3] and [4]", |x, y| x.outer(y));
}

#[test]
fn scattering_and_assigning() {
    let (x, y, index) = (zeros([2, 3]), zeros([1, 2]), Array::from([[0, 2]]));
    refuses("norm: axis 2*[2, 3]", || x.norm_over(2));
    refuses("masked_select: *[2, 3] and [1, 2]", || x.masked_select(&y.gt(0.0)));
    refuses("scatter_add: *[2, 3]*[1, 2]", || x.scatter_add(1, &index, &x));
    refuses("scatter_add: index 2*[2, 3]", || x.scatter_add(0, &index, &y));
    refuses("scatter_add: axis 2*[2, 3]", || x.scatter_add(2, &index, &y));
    refuses("scatter_add: *[1, 2]*[4]", || zeros([4]).scatter_add(0, &index, &y));
    refuses("slice_scatter: *[1, 2]*[2, 2]", || x.slice_scatter(&y, 1, 1..));
    refuses("slice_scatter: axis 2*[2, 3]", || x.slice_scatter(&y, 2, 1..));
    let (mut a, b) = (Array::zeros([2, 3]), Array::zeros([3, 1, 1]));
    refuses("set_slice: axis 2*[2, 3]", || a.set_slice(2, .., 0.0));
    refuses("set_slice: *values*[3, 1, 1] to [2, 2]", || a.set_slice(1, 1.., &b));
    refuses("set_where: *mask*[3, 1, 1] to [2, 3]", || a.set_where(&b.gt(0.0), 0.0));
    refuses("set_where: *values*[3, 1, 1] to [2, 3]", || a.set_where(&a.gt(0.0), &b));
}

#[test]
fn shapes_that_do_not_broadcast() {
    both_refuse!("add: *[2, 3] and [4]*equal or 1", |x, y| x + y);
    both_refuse!("subtract: *[2, 3] and [4]", |x, y| x.clone() - y);
    both_refuse!("multiply: *[2, 3] and [4]", |x, y| x * y.clone());
    both_refuse!("divide: *[2, 3] and [4]", |x, y| x / y);
    both_refuse!("add: *[2, 3]*[4]", |x, y| *Box::new(x.clone()) += y);
    both_refuse!("pow: *[2, 3] and [4]", |x, y| x.pow(y));
    both_refuse!("maximum: *[2, 3] and [4]", |x, y| x.maximum(y));
    both_refuse!("minimum: *[2, 3] and [4]", |x, y| x.minimum(y));
    both_refuse!("lt: *[2, 3] and [4]", |x, y| x.lt(y));
    both_refuse!("allclose: *[2, 3] and [4]", |x, y| x.allclose(y, 0.0, 0.0));
    both_refuse!("and: *[2, 3] and [4]", |x, y| x.gt(0.0) & y.gt(0.0));
    both_refuse!("where: *[2, 3] and [4]", |x, y| x.where_(&x.gt(0.0), y));
    both_refuse!("where: *[2, 3] and [4]", |x, y| x.where_(&y.gt(0.0), x));
    both_refuse!("masked_fill: *[2, 3] and [4]", |x, y| x.masked_fill(&y.gt(0.0), 0.0));
    let wide = Array::zeros([2, 3]);
    refuses("zip: *[4] and [2, 3]", || Array::zeros(4).zip(&wide, f32::max));
    refuses("zip_: *[2, 3] to [3]*in place", || Array::zeros(3).zip_(&wide, f32::max));
    refuses("add_: *[2, 3] to [3]*in place", || Array::zeros(3).add_(&wide, 1.0));
    refuses("unbroadcast: *[2, 3]*[2]", || ndgrad::ops::unbroadcast(&wide, &[2]));
}

#[test]
fn axes_that_do_not_exist() {
    both_refuse!("size: axis 2*[2, 3]", |x, y| x.size(2));
    both_refuse!("sum: axis -3*[2, 3]", |x, y| x.sum_over(-3));
    both_refuse!("sum: *[1, -1]*[2, 3]*twice", |x, y| x.sum_over(keepdim([1, -1])));
    both_refuse!("mean: axis 2*[2, 3]", |x, y| x.mean_over(2));
    both_refuse!("max: axis 2*[2, 3]", |x, y| x.max_over(2));
    both_refuse!("min: axis 2*[2, 3]", |x, y| x.min_over(2));
    both_refuse!("argmax: axis 2*[2, 3]", |x, y| x.argmax(2));
    both_refuse!("argmin: axis 2*[2, 3]", |x, y| x.argmin(2));
    both_refuse!("prod: axis 2*[2, 3]", |x, y| x.prod_over(2));
    both_refuse!("var: axis 2*[2, 3]", |x, y| x.var_over(2, 0));
    both_refuse!("std: axis 2*[2, 3]", |x, y| x.std_over(2, 0));
    both_refuse!("cumsum: axis 2*[2, 3]", |x, y| x.cumsum(2));
    both_refuse!("logsumexp: axis 2*[2, 3]", |x, y| x.logsumexp_over(2));
    both_refuse!("softmax: axis 2*[2, 3]", |x, y| x.softmax(2));
    both_refuse!("log_softmax: axis 2*[2, 3]", |x, y| x.log_softmax(2));
    both_refuse!("all: axis 2*[2, 3]", |x, y| x.gt(0.0).all_over(2));
    both_refuse!("any: axis 2*[2, 3]", |x, y| x.gt(0.0).any_over(2));
    both_refuse!("flip: axis 2*[2, 3]", |x, y| x.flip(2));
    both_refuse!("transpose: axis 2*[2, 3]", |x, y| x.transpose(0, 2));
    both_refuse!("flatten: axis 2*[2, 3]", |x, y| x.flatten(0, 2));
    both_refuse!("squeeze: axis 2*[2, 3]", |x, y| x.squeeze(2));
    both_refuse!("unsqueeze: *axis 3*[2, 3]", |x, y| x.unsqueeze(3));
    both_refuse!("select: axis 2*[2, 3]", |x, y| x.select(2, 0));
    both_refuse!("slice: axis 2*[2, 3]", |x, y| x.slice(2, ..));
    both_refuse!("split: axis 2*[2, 3]", |x, y| x.split(2, 1));
    both_refuse!("take: axis 2*[2, 3]", |x, y| x.take(2, 0));
    both_refuse!("gather: axis 2*[2, 3]", |x, y| x.gather(2, &Array::from([[0]])));
    both_refuse!("tril: *[4]*two axes", |x, y| y.tril(0));
    both_refuse!("triu: *[4]*two axes", |x, y| y.triu(0));
    both_refuse!("max: *[0]*no element", |x, y| y.slice(0, ..0).max());
    both_refuse!("min: *[0]*no element", |x, y| y.slice(0, ..0).min());
}

#[test]
fn views_that_cannot_be_made() {
    both_refuse!("reshape: *[2, 3]*[5]", |x, y| x.reshape(5));
    both_refuse!("reshape: *[2, 3]*[4, -1]", |x, y| x.reshape([4, -1]));
    both_refuse!("reshape: *[2, 3]*[-1, -1]", |x, y| x.reshape([-1, -1]));
    both_refuse!("reshape: *[2, 3]*[0, -1]", |x, y| x.reshape([0, -1]));
    both_refuse!("reshape: *[-2, -3]*negative", |x, y| x.reshape([-2, -3]));
    both_refuse!("flatten: *[2, 3]*after", |x, y| x.flatten(1, 0));
    both_refuse!("permute: *[0]*[2, 3]", |x, y| x.permute([0]));
    both_refuse!("permute: *[0, 0]*[2, 3]", |x, y| x.permute([0, 0]));
    both_refuse!("expand: *[2, 3] to [4, 3]", |x, y| x.expand([4, 3]));
    both_refuse!("expand: *[2, 3] to [3]", |x, y| x.expand(3));
    both_refuse!("expand: *[-1, 4]", |x, y| y.expand([-1, 4]));
    both_refuse!("slice: *step*[2, 3]", |x, y| x.slice_step(0, .., 0));
    both_refuse!("split: *[2, 3]*size 0", |x, y| x.split(0, 0));
}

#[test]
fn indices_out_of_range() {
    both_refuse!("item: *[2, 3]", |x, y| x.item());
    both_refuse!("select: index 3*[2, 3]", |x, y| x.select(1, 3));
    both_refuse!("getitem: index -3*[2, 3]", |x, y| x.getitem(-3));
    both_refuse!("getitem: index 3*[2, 3]", |x, y| x.getitem((0, &Array::from([0, 3]))));
    both_refuse!("getitem: 3 indices*[2, 3]", |x, y| x.getitem([0, 0, 0]));
    let (two, three) = (Array::from(0..2), Array::from(0..3));
    both_refuse!("getitem: *[2] and [3]", |x, y| x.getitem([&two, &three]));
    both_refuse!("take: index 2*[2, 3]", |x, y| x.take(0, &three));
    both_refuse!("gather: index 2*[2, 3]", |x, y| x.gather(0, &three.unsqueeze(0)));
    both_refuse!("gather: *[3, 1]*[2, 3]", |x, y| x.gather(1, &three.unsqueeze(1)));
    both_refuse!("gather: *[2]*[2, 3]", |x, y| x.gather(0, &two));
    refuses("get: index 3*[2, 3]", || Array::zeros([2, 3]).get([0, 3]));
    refuses("get: *[2, 3]*[0]", || Array::zeros([2, 3]).get(0));
    refuses("set: index 2*[2, 3]", || Array::zeros([2, 3]).set([2, 0], 1.0));
    refuses("one_hot: label 2*2 classes", || three.one_hot(2));
}

#[test]
fn products_and_joins_that_do_not_fit() {
    both_refuse!("matmul: *[2, 3] and [4]*inner", |x, y| x.matmul(y));
    both_refuse!("matmul: *[] and [4]", |x, y| x.sum().matmul(y));
    let (x, y, batch) = (zeros([2, 3]), zeros([4]), zeros([3, 2, 2]));
    let (a, b) = (x.array(), y.array());
    refuses("matmul: *[3, 2, 2] and [4, 2, 2]*batch", || batch.matmul(zeros([4, 2, 2])));
    refuses("matmul: *[2, 3] and [4]", || a.matmul_naive(b));
    refuses("matmul: *[2, 3] and [4]", || a.matmul_blocked(b));
    refuses("concat: *[2, 3] and [4]", || Array::concat([a, b], 0));
    refuses("concat: *[2, 3] and [3, 2]", || Tensor::concat([&x, &x.t()], 0));
    refuses("concat: axis 2*[2, 3]", || Tensor::concat([&x], 2));
    refuses("concat: *nothing", || Tensor::concat(Vec::<Tensor>::new(), 0));
    refuses("stack: *[2, 3] and [4]", || Array::stack([a, b], 0));
    refuses("stack: *axis 3*[2, 3]", || Tensor::stack([&x], 3));
    refuses("stack: *nothing", || Tensor::stack(Vec::<Tensor>::new(), 0));
    refuses("einsum: *[[2, 3], [4]]*both 3 and 4", || Array::einsum("ij,j->i", [a, b]));
    refuses("einsum: *[[2, 3]]*`->`", || Tensor::einsum("ij", [&x]));
    refuses("einsum: *one letter for each", || Tensor::einsum("i->i", [&x]));
    refuses("einsum: *'.' is not a letter", || Tensor::einsum("...->", [&x]));
    refuses("einsum: *'k' in the output", || Tensor::einsum("ij->k", [&x]));
    refuses("einsum: *'i' in the output", || Tensor::einsum("ij->ii", [&x]));
}

#[test]
fn sizes_that_overflow() {
    let (rng, root) = (&mut Rng::new(0), 1usize << (usize::BITS / 2));
    refuses("zeros: *overflows", || Array::zeros([root, root]));
    refuses("ones: *overflows", || Tensor::ones(HUGE));
    refuses("full: *overflows", || Tensor::full([0, root, root], 1.0));
    refuses("eye: *overflows", || Tensor::eye(root));
    refuses("randn: *overflows", || Tensor::randn([root, root], rng));
    refuses("arange: *overflows", || Tensor::arange(0.0, 1e30, 1.0));
    refuses("linspace: *overflows", || Tensor::linspace(0.0, 1.0, HUGE));
    refuses("from_vec: *overflows", || Array::<f32>::from_vec(vec![], [root, root]));
    both_refuse!("expand: *overflows", |x, y| y.expand([HUGE, 4]));
    // The product wraps round to exactly the 4 elements that there are.
    both_refuse!("reshape: *overflows", |x, y| y.reshape([HUGE + 1, 4]));

    let tall = zeros([1, 1]).expand([root, 1]);
    refuses("add: *overflows", || &tall + tall.t());
    refuses("where: *overflows", || tall.where_(&Array::from(true), tall.t()));
    refuses("matmul: *overflows", || tall.matmul(tall.t()));
    refuses("concat: *overflows", || Tensor::concat([&zeros([1]).expand(HUGE / 4); 17], 0));
    refuses("conv2d: *overflows", || conv2d(&zeros([1; 4]), &zeros([1; 4]), None, 1, i32::MAX));
    refuses("uniform: *overflows", || Mlp::new([root, root], rng));
}

#[test]
fn settings_that_make_no_sense() {
    let (rng, w) = (&mut Rng::new(0), Parameter::new(Array::zeros(3)));
    both_refuse!("clamp: *min 1*max 0", |x, y| x.clamp(1.0, 0.0));
    refuses("zeros: *[2, -1]*negative", || Tensor::zeros([2, -1]));
    refuses("from_vec: *[2, 3]*6*not 1", || Array::from_vec(vec![1.0f32], [2, 3]));
    refuses("arange: *steps of 0", || Tensor::arange(0.0, 1.0, 0.0));
    refuses("randint: ", || Array::randint(0, 1, rng));
    refuses("sample_categorical: *row 0", || Array::zeros(2).sample_categorical(rng));
    refuses("sample_categorical: *row 0", || Array::new([2.0, -1.0]).sample_categorical(rng));
    refuses("sample_categorical: *[2, 0]", || Array::zeros([2, 0]).sample_categorical(rng));
    refuses("Mlp: *[3]", || Mlp::new([3], rng));
    refuses("Dropout: *1.5", || Dropout::new(1.5, rng));
    refuses("Conv2d: *window size*[0]", || Conv2d::new(1, 1, 0, rng));
    refuses("Conv2d: *padding*[-1]", || Conv2d::new(1, 1, 1, rng).padding(-1));
    refuses("MaxPool2d: *stride*[1, 1, 1]", || MaxPool2d::new(2).stride([1, 1, 1]));
    refuses("init: *[3]", || init::xavier_uniform(&w, rng));
    refuses("set: *[4]*[3]", || w.set(Array::zeros(4)));
    refuses("add_: *[4]*[3]", || w.add_(&Array::zeros(4), 1.0));
    refuses("parameters: *\"0\"*twice", || Parameters::from([&w]).child("0", &Relu));
    refuses("optim: *learning rate*-1", || Sgd::new([&w], -1.0));
    refuses("optim: *momentum*NaN", || Sgd::new([&w], 1.0).momentum(f64::NAN));
    refuses("optim: *betas*1.0", || Adam::new([&w], 1.0).betas(0.9, 1.0));
    refuses("optim: *learning rate*inf", || Adam::new([&w], 1.0).set_learning_rate(f64::INFINITY));
    refuses("optim: *norm*-1", || clip_grad_norm([&w], -1.0));
    refuses("Schedule: *0 steps", || Schedule::step(1.0, 0, 0.5));
    refuses("DataLoader: *[3]*[2]", || DataLoader::new(w.array(), Array::from(0..2), 1));
    refuses("DataLoader: *[]", || DataLoader::new(Array::new(1.0), Array::from(1usize), 1));
    refuses("DataLoader: *batch size", || DataLoader::new(w.array(), Array::from(0..3), 0));
}

#[test]
fn losses_and_layer_functions() {
    let (x, row, images) = (&zeros([2, 3]), &zeros([4]), &zeros([1, 2, 4, 4]));
    refuses("cross_entropy: *[2, 3]*[3]", || cross_entropy(x, &Array::from(0..3)));
    refuses("cross_entropy: *[2, 3]*[2, 1]", || cross_entropy(x, &Array::from([[0], [0]])));
    refuses("cross_entropy: label 3*[2, 3]", || cross_entropy(x, &Array::from([0, 3])));
    refuses("mse_loss: *[4, 1] and [4]", || mse_loss(&zeros([4, 1]), row));
    refuses("bce_with_logits: *[4, 1] and [4]", || bce_with_logits(&zeros([4, 1]), row));
    refuses("linear: *[4]*[2, 3]", || linear(row, x, None));
    refuses("linear: *[]*[2, 3]", || linear(&zeros([]), x, None));
    refuses("linear: *[2, 3]*bias*[4]", || linear(x, x, Some(row)));
    refuses("conv2d: *[1, 2, 4, 4]*[2, 3]", || conv2d(images, x, None, 1, 0));
    refuses("conv2d: *bias*[4]", || conv2d(images, images, Some(row), 1, 0));
    refuses("conv2d: *stride*[0]", || conv2d(images, images, None, 0, 0));
    refuses("conv2d: *[5, 1]*[1, 2, 4, 4]", || conv2d(images, &zeros([1, 2, 5, 1]), None, 1, 0));
    refuses("max_pool2d: *[2, 3]", || max_pool2d(x, 2, 2, 0));
    refuses("max_pool2d: *no pixels", || max_pool2d(&zeros([1, 1, 0, 2]), 2, 2, 1));
    refuses("avg_pool2d: *[0, 2]*half", || avg_pool2d(images, 3, 1, [0, 2]));
    refuses("layer_norm: *[2, 3]*[4]", || layer_norm(x, row, row, 0.1));
    refuses("batch_norm: *[2, 3]*[4]", || batch_norm(x, row, row, 0.1));
    refuses("batch_norm: *[1, 4]*too few", || batch_norm(&zeros([1, 4]), row, row, 0.1));
    refuses("attention: *[[2, 3], [3, 2], [2, 3]]", || attention(x, &x.t(), x, false));
    let (two, three) = (&zeros([2, 1, 1]), &zeros([3, 1, 1]));
    refuses("attention: *[2, 1, 1]*[3, 1, 1]*broadcast", || nn::attention(two, two, three, true));
}

#[test]
fn options_of_losses() {
    let (x, row, labels) = (&zeros([2, 3]), &zeros([3]), &Array::from([0, 5]));
    let plain = nn::CrossEntropyOptions::<f32>::new;
    let (ignoring, four) = (&plain().ignore_index(5), &Array::ones(4));
    let weighted = &ignoring.clone().class_weights(four);
    refuses("cross_entropy: label 5*[2, 3]", || nn::cross_entropy_with(x, labels, &plain()));
    refuses("cross_entropy: *[3]*[2]", || nn::cross_entropy_with(row, labels, ignoring));
    refuses("cross_entropy: *[2, 3]*[4]", || nn::cross_entropy_with(x, labels, weighted));
    refuses("cross_entropy: *[2, 3]*[classes]", || plain().class_weights(x.array()));
    refuses("cross_entropy: *1.5", || plain().label_smoothing(1.5));
    refuses("huber_loss: *[2, 3] and [3]", || nn::huber_loss(x, row, 1.0));
    refuses("huber_loss: delta 0", || nn::huber_loss(x, x, 0.0));
}

#[test]
fn norms_and_masked_attention() {
    let (rng, x, one) = (&mut Rng::new(0), &zeros([2, 3]), &zeros([1]));
    refuses("rms_norm: *[2, 3]*[1]", || nn::RmsNorm::new(1).forward(x));
    refuses("group_norm: *[2, 3]*[4]", || nn::GroupNorm::new(2, 4).forward(x));
    refuses("group_norm: *[1]", || nn::group_norm(one, 1, one, one, 0.1));
    refuses("group_norm: 3 channels*2", || nn::group_norm(x, 2, &zeros([3]), &zeros([3]), 0.1));
    refuses("group_norm: 4 channels*0", || nn::GroupNorm::new(0, 4));

    let mask = &nn::AttentionMask::new().only(&Array::from_elem([4, 1, 2], true));
    refuses("attention: *[4, 1, 2]*[2, 2]", || nn::attention_with(x, x, x, mask));
    refuses("*[4, 1, 2]*[3]", || mask.clone().only(&Array::from([true; 3])));
    refuses("MultiheadAttention: *3*2 equal", || nn::MultiheadAttention::new(3, 2, rng));
    refuses("MultiheadAttention: *3*0 equal", || nn::MultiheadAttention::new(3, 0, rng));
    let (layer, batch) = (nn::MultiheadAttention::new(3, 1, rng), &zeros([5, 2, 3]));
    refuses("MultiheadAttention: *[3, 2]*queries, 3]", || layer.forward(&x.t()));
    refuses("MultiheadAttention: *[5, 2, 3]", || layer.attend(batch, x, x, mask));
    refuses("MultiheadAttention: *[5, 2, 3]", || layer.attend(x, x, batch, mask));
    refuses("attention: *[4, 1, 2]*[5, 1, 2, 2]", || layer.attend(batch, batch, batch, mask));

    let padding =
        |shape: &[usize]| nn::AttentionMask::new().padding(&Array::from_elem(shape, false));
    let [square, turned, lone, none] = [&[2, 2][..], &[2, 5], &[1, 2], &[]].map(padding);
    refuses("attention: padding*[2, 2]", || nn::attention_with(x, x, x, &square));
    refuses("attention: padding*[]", || nn::attention_with(x, x, x, &none));
    refuses("attention: pad*[2, 5]*[5, 1, 2, 2]", || layer.attend(batch, batch, batch, &turned));
    refuses("attention: pad*[2, 2]*[5, 1, 2, 2]", || layer.attend(batch, batch, batch, &square));
    // With no batch axis, its first axis must not pass for the heads.
    refuses("MultiheadAttention: padding*[1, 2]*[2, 3]", || layer.attend(x, x, x, &lone));
}

#[test]
fn recurrence() {
    let (rng, x, h) = (&mut Rng::new(0), &zeros([2, 3]), &zeros([2, 1]));
    let weights = [&zeros([4, 3]), &zeros([4, 1]), &zeros([4]), &zeros([4])];
    let lone = &zeros([1, 1]);
    refuses("lstm_cell: *[2, 1], [1, 1]", || nn::lstm_cell(x, (h, lone), weights));
    refuses("lstm_cell: *[2, 3], [1, 1]", || nn::lstm_cell(x, (lone, lone), weights));
    refuses("gru_cell: *[4, 3]*3 × hidden", || nn::gru_cell(x, h, weights));
    let short = [weights[0], weights[1], weights[2], &zeros([3])];
    refuses("lstm_cell: *[4], [3]]*twice [4 × hidden]", || nn::lstm_cell(x, (h, h), short));

    let (lstm, gru) = (nn::Lstm::new(3, 4, 2, rng), nn::Gru::new(3, 4, 1, rng));
    let (steps, state) = (&zeros([5, 7, 3]), &zeros([2, 5, 4]));
    refuses("Lstm: *[2, 3]*[batch, steps, 3]", || lstm.forward(x));
    refuses("Lstm: *[5, 0, 3]*one step", || lstm.forward(&zeros([5, 0, 3])));
    refuses("Lstm: *[2, 1]*[2, 5, 4]", || lstm.run(steps, Some((state, h))));
    refuses("Gru: *[2, 5, 4]*[batch, steps, 3]", || gru.forward(state));
    refuses("Gru: *[2, 5, 4]*[1, 5, 4]", || gru.run(steps, Some(state)));
    refuses("Gru: *[3, 4, 0]", || nn::Gru::new(3, 4, 0, rng));

    let both = nn::Gru::bidirectional(3, 4, 2, rng);
    refuses("Gru: *[2, 5, 4]*directions*[4, 5, 4]", || both.run(steps, Some(state)));
    refuses("Lstm: *[3, 0, 1]", || nn::Lstm::bidirectional(3, 0, 1, rng));
    let [empty, long] = [0, 8].map(|length| Array::from([7, 1, length, 2, 3]));
    refuses("Lstm: length 0 *[5, 7, 3]", || lstm.with_lengths(&empty).forward(steps));
    refuses("Gru: length 8 *[5, 7, 3]", || both.with_lengths(&long).forward(steps));
    let [one, column] = [Array::from([7]), Array::from_elem([5, 1], 7)];
    refuses("Lstm: lengths*[1]*[5, 7, 3]", || lstm.with_lengths(&one).forward(steps));
    refuses("Gru: lengths*[5, 1]*[5, 7, 3]", || gru.with_lengths(&column).forward(steps));
}

#[test]
fn through_layers_and_containers() {
    let (rng, x) = (&mut Rng::new(0), &zeros([2, 3]));
    let (layer, tokens) = (Linear::new(4, 5, rng), Embedding::new(7, 3, rng));
    refuses("linear: *[2, 3]*[5, 4]", || layer.forward(x));
    refuses("linear: *[2, 3]*[5, 4]", || Mlp::new([4, 5, 6], rng).forward(x));
    refuses("conv2d: *[2, 3]", || Conv2d::new(1, 1, 1, rng).forward(x));
    refuses("max_pool2d: *[2, 3]", || MaxPool2d::new(2).forward(x));
    refuses("avg_pool2d: *[2, 3]", || AvgPool2d::new(2).forward(x));
    refuses("flatten: *[4]", || Flatten.forward(&zeros([4])));
    refuses("layer_norm: *[2, 3]*[4]", || LayerNorm::new(4).forward(x));
    refuses("getitem: index 7*[7, 3]", || tokens.forward(&Array::from([7])));
    let norm = BatchNorm::new(4);
    refuses("batch_norm: *[2, 3]*[4]", || norm.forward(x));
    norm.eval();
    refuses("batch_norm: *[2, 3]*[4]", || norm.forward(x));

    let boxed: Box<dyn Module> = Box::new(layer.clone());
    refuses("linear: *[2, 3]*[5, 4]", || boxed.forward(x));
    refuses("linear: *[2, 3]*[5, 4]", || (&layer as &dyn Module).forward(x));
    refuses("linear: *[2, 3]*[5, 4]", || vec![boxed].forward(x));
    refuses("linear: *[2, 3]*[5, 4]", || Sequential::new(layer.clone()).forward(x));
    let nested = Sequential::new(tokens).then(Sequential::new(Relu).then(layer));
    refuses("linear: *[2, 3]*[5, 4]", || nested.forward(&Array::from([0, 1])));
}

#[test]
fn misuse_of_backward() {
    let (x, constant) = (zeros([2, 3]), Tensor::new(1.0));
    refuses("backward: *[2, 3]*`.sum()`", || x.backward());
    refuses("backward: *[0]*`.sum()`", || zeros([0]).backward());
    refuses("backward: *constant*requires_grad", || constant.backward());
    refuses("backward: *[3]*[2, 3]", || x.backward_with(&Array::zeros(3)));
    refuses("backward: *[3, 2]*[2, 3]", || x.backward_with(&Array::zeros([3, 2])));
    refuses("backward: *[]*[2, 3]", || backprop(&x, Array::new(1.0)));
    refuses("set_grad: *[3]*[2, 3]", || x.set_grad(Array::zeros(3)));
    refuses("accumulate_grad: *[3]*[2, 3]", || x.accumulate_grad(Array::zeros(3)));
    refuses("retain_grad: *constant", || constant.retain_grad());

    // The engine does not repair an op's mistakes. It names the op, and where it was used.
    let wrong = Tensor::unary("mine", &x, Array::new(0.0), |grad_out, _, _| grad_out.clone());
    refuses("backward: mine at *mistakes.rs*argument 0*[], not [2, 3]", || wrong.backward());
    let turned = Tensor::unary("mine", &x, Array::new(0.0), |_, _, x| x.t());
    refuses("backward: mine at *[3, 2], not [2, 3]", || turned.backward());
    let lacking = wrap_forward_fn("mine", [&x], &[], Array::new(0.0), BackFuncs::new());
    refuses("backward: mine at *no backward function*argument 0", || lacking.backward());

    let (at, along) = (&Array::from([1.0, 2.0]), &Array::from([1.0f64]));
    refuses("jvp: *[1]*[2]", || jvp(Tensor::sum, at, along));
    refuses("hvp: *[1]*[2]", || hvp(Tensor::sum, at, along));
    refuses("hvp: *scalar*[2]", || hessian(Tensor::exp, at));
}

/// An op that is made of others must still record the user's line, for traces and diagnoses.
#[test]
fn composed_ops_record_the_line_that_called_them() {
    let (x, row, images) = (&zeros([2, 2]), &zeros([2]), &zeros([1, 1, 2, 2]));
    let rng = &mut Rng::new(0);
    let model = Sequential::new(Mlp::new([2, 2, 2], rng)).then(Dropout::new(0.5, rng)).then(Gelu);
    let (steps, lengths) = (&zeros([2, 2, 2]), &Array::from([1, 2]));
    for out in [
        nn::Lstm::bidirectional(2, 1, 2, rng).with_lengths(lengths).forward(steps),
        nn::Gru::bidirectional(2, 1, 2, rng).with_lengths(lengths).run(steps, None).1,
        x.std(1) + x.var(0) + x.t().split(0, 1).remove(0).sum(),
        Tensor::einsum("ii,ij,j->", [x, x, row]),
        mse_loss(x, x) + cross_entropy(x, &Array::from([0, 1])),
        layer_norm(x, x, x, 0.1) + batch_norm(x, row, row, 0.1) + attention(x, x, x, true),
        avg_pool2d(images, 2, 2, 0) + max_pool2d(images, 2, 2, 0),
        model.forward(x),
    ] {
        for recipe in ndgrad::autograd::topological_sort(&out).iter().filter_map(|t| t.recipe()) {
            assert_eq!(recipe.location().file(), file!(), "{recipe}");
        }
    }
}

#[test]
fn a_result_too_large_for_memory_names_its_op_and_shapes() {
    // 4·10¹⁸ bytes, which no machine can promise.
    let row = Array::new(1.0).expand(1_000_000_000);
    let column = row.unsqueeze(1);
    let panic = catch(|| &column - &row).unwrap_err();
    assert!(panic.message.starts_with("subtract: there is no memory"), "{panic:?}");
    assert!(panic.message.ends_with("from shapes [1000000000, 1] and [1000000000]"));
    let others: [&dyn Fn() -> Array; 3] =
        [&|| column.matmul(&column.t()), &|| column.where_(&Array::from(true), &row), &|| {
            Array::zeros([1_000_000_000; 2])
        }];
    for panic in others.map(|op| catch(op).unwrap_err()).iter().chain([&panic]) {
        assert!(panic.message.contains("no memory") && panic.file == file!(), "{panic:?}");
    }
}
