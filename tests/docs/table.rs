//! Runs the ndgrad column of the tables of names and recipes, and compares each row with what the PyTorch
//! column gave. `record.py` wrote those answers, from the same starting values.

use std::path::Path;

use ndgrad::checkpoint::state::State;
use ndgrad::io::safetensors::Reader;
use ndgrad::nn::*;
use ndgrad::prelude::*;

use crate::common::is_close;

/// sin(1.7i + phase), in row-major order.
pub fn wave(shape: &[usize], phase: usize) -> Array {
    let values = (0..shape.iter().product()).map(|i: usize| (1.7 * i as f64 + phase as f64).sin());
    Array::from_iter(values).cast::<f32>().reshape(shape)
}

pub fn waved<M: Module>(layer: M, phase: usize) -> M {
    for (k, (_, parameter)) in layer.parameters().iter().enumerate() {
        parameter.set(wave(&parameter.shape(), phase + k));
    }
    layer
}

pub fn output(layer: impl Module, shape: &[usize]) -> Tensor {
    waved(layer, 0).forward(&wave(shape, 9).into())
}

fn descend(model: &Linear, mut optimizer: Sgd) -> Vec<Parameter> {
    for _ in 0..2 {
        optimizer.zero_grad();
        model.forward(&wave(&[3, 3], 9).into()).powf(2.0).mean().backward();
        optimizer.step();
    }
    values(model.parameters())
}

fn values(parameters: Parameters) -> Vec<Parameter> {
    parameters.iter().map(|(_, parameter)| parameter).collect()
}

/// An array gives its shape and then its values, and a name gives its bytes.
pub trait Numbers {
    fn numbers(&self) -> Vec<f64>;
}

macro_rules! numbers {
    ($([$($generics:tt)*] $Type:ty: |$it:ident| $numbers:expr;)*) => {$(
        impl<$($generics)*> Numbers for $Type {
            fn numbers(&self) -> Vec<f64> {
                let $it = self;
                $numbers
            }
        }
    )*};
}
numbers! {
    [] f64: |it| vec![*it];
    [] usize: |it| vec![*it as f64];
    [] bool: |it| vec![f64::from(*it)];
    [] String: |it| it.bytes().map(f64::from).collect();
    [] Tensor: |it| it.array().numbers();
    [] Parameter: |it| it.array().numbers();
    [T: ndgrad::Cast] Array<T>: |it| [it.shape().numbers(), it.cast::<f64>().to_vec()].concat();
    [N: Numbers] [N]: |it| it.iter().flat_map(N::numbers).collect();
    [N: Numbers] Vec<N>: |it| it[..].numbers();
    [A: Numbers, B: Numbers] (A, B): |it| [it.0.numbers(), it.1.numbers()].concat();
}

/// Runs each expression, and gives its text and its numbers. After `=>` comes how to look at a
/// result that is random, or is not numbers.
macro_rules! run {
    (@ $code:expr) => { $code.numbers() };
    // A `match`, unlike a `let`, keeps the temporaries of the code alive.
    (@ $code:expr, $it:pat_param, $look:expr) => { match $code { $it => $look.numbers() } };
    ($($code:expr $(=> |$it:pat_param| $look:expr)?;)*) => {
        [$((stringify!($code), run!(@ $code $(, $it, $look)?))),*]
    };
}
pub(super) use run;

fn results() -> Vec<(&'static str, Vec<f64>)> {
    let mut rng = Rng::new(0);
    let [x, y, q, k, v] = [0, 1, 2, 3, 4].map(|i| Tensor::from(2.0 * wave(&[3, 3], i)));
    let (x, y) = (x.requires_grad(), y.requires_grad());
    let linear = |phase| waved(Linear::new(3, 3, &mut Rng::new(0)), phase);
    let [model, layer, target, a, b] = [0, 1, 2, 3, 4].map(linear);
    let (g, mut array) = (wave(&[3, 3], 5), wave(&[3, 3], 6));
    let (images, mask) = (Tensor::from(wave(&[1, 1, 2, 3], 7)), wave(&[3, 3], 8).gt(0.0));
    let p = Array::new([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
    let [rows, columns, labels] = [[2usize, 0, 2], [1, 2, 0], [1, 0, 2]].map(Array::from);
    let (inputs, targets) = (Array::zeros([150, 1]), Array::from(0..150));
    let w = Parameter::new(Array::new(3.0));
    (&w * &w).backward();
    (&x * y.array()).sum().backward();
    let (n, step) = (3, 30);
    let path = &Path::new(env!("CARGO_TARGET_TMPDIR")).join("guide.safetensors");
    let mut results = Vec::from(run! {
        Tensor::new([1.0, 2.0]).requires_grad()
            => |it| (it.clone(), (it.needs_grad(), size_of_val(&it.to_vec()[0])));
        Tensor::from(Array::from([1.0f64, 2.0]))
            => |it| (it.array().clone(), (it.needs_grad(), size_of_val(&it.to_vec()[0])));
        Rng::new(0) => |mut it| Array::rand([9], &mut it) == Array::rand([9], &mut Rng::new(0));
        Tensor::randn([2, 3], &mut rng) => |it| it.shape().to_vec();
        Array::from(0..n);
        Array::randperm(n, &mut rng) => |it| it.sort(0, false).0;
        x.shape();
        x.size(-1);
        x.array().len();
        x.array();
        x.array().cast::<f64>();
        x.needs_grad();
        x.grad() => |it| it.unwrap();
        x.recipe() => |it| it.is_none();
        y.backward_with(&g) => |()| y.grad().unwrap();
        ndgrad::grad(&x.exp().sum(), &x) => |it| (it.clone(), it.needs_grad());
        no_grad(|| model.forward(&x)) => |it| (it.clone(), it.needs_grad());
        x.matmul(&y);
        x.powf(2.0);
        x.gelu_exact();
        x.gelu();
        [&x, &y].into_iter().sum::<Tensor>();
        x.sum_over([0, 1]);
        x.mean_over(keepdim(-1));
        x.max_over(0);
        x.var_over(0, 1);
        x.norm_over(1);
        x.sort(-1, true);
        x.topk(2, -1);
        x.reshape((n, -1));
        x.flatten(1, -1);
        x.getitem(0);
        x.select(1, 1);
        x.slice(1, 1..3);
        x.slice_step(0, .., 2);
        x.getitem([&rows, &columns]);
        x.take(1, &columns);
        x.masked_select(&x.gt(0.0));
        array.set_slice(1, 1.., 0.0) => |()| array.clone();
        array.set_where(&array.lt(0.0), 9.0) => |()| array.clone();
        x.where_(&x.gt(0.0), &y);
        Tensor::concat([&x, &y], 0);
        x.split(1, 2);
        x.chunk(2, 1);
        x.pad([0, 1], [0, 2], 0.0);
        upsample(&images, 2);
        Tensor::einsum("ij,jk->ik", [&x, &y]);
        p.sample_categorical(&mut rng);
        cross_entropy(&x, &labels).mean();
        cross_entropy_with(&x, &labels, &CrossEntropyOptions::new().ignore_index(0));
        huber_loss(&x, &y, 1.0).mean();
        attention(&q, &k, &v, true);
        attention_with(&q, &k, &v, &AttentionMask::new().only(&mask));
        Linear::new(3, 2, &mut rng).without_bias() => |it| output(it, &[2, 3]);
        Conv2d::new(1, 6, 5, &mut rng).padding(2) => |it| output(it, &[1, 1, 2, 3]);
        Conv1d::grouped(4, 6, 2, 2, &mut rng).dilation(2) => |it| output(it, &[1, 4, 5]);
        ConvTranspose2d::new(1, 2, 3, &mut rng).stride(2) => |it| output(it, &[1, 1, 2, 2]);
        BatchNorm::new(6) => |it| (output(it.clone(), &[3, 6]), output(it, &[2, 6, 1, 2]));
        GroupNorm::new(2, 4) => |it| output(it, &[2, 4, 3]);
        RmsNorm::new(3) => |it| output(it, &[2, 3]);
        Lstm::new(3, 4, 1, &mut rng) => |it| output(it, &[2, 5, 3]);
        Gru::new(3, 4, 2, &mut rng) => |it| output(it, &[2, 5, 3]);
        MultiheadAttention::new(4, 2, &mut rng) => |it| output(it, &[2, 3, 4]);
        Sequential::new(Flatten).then(layer).then(Relu) => |it| output(it, &[2, 1, 3]);
        model.forward(&x);
        model.parameters().iter() => |it| Vec::from_iter(it);
        target.load_state_dict(&model.state_dict()) => |()| target.forward(&x);
        model.parameters().freeze()
            => |()| Vec::from_iter(model.parameters().iter().map(|(_, it)| !it.is_frozen()));
        Parameters::new().child("a", &a).child("b", &b) => |it| values(it);
        w.add_(&w.grad().unwrap(), -0.1) => |()| w;
    });

    // These rows each need a model that no other has changed.
    let model = linear(0);
    let mut sgd = Sgd::new(model.parameters(), 0.1);
    results.extend(run! {
        Sgd::new(model.parameters(), 0.1).momentum(0.9) => |it| descend(&model, it);
        sgd.set_learning_rate(Schedule::cosine(0.1, 0.0, 100).at(step)) => |()| sgd.learning_rate();
    });
    let model = linear(0);
    model.forward(&x).sum().backward();
    results.extend(run! {
        clip_grad_norm(model.parameters(), 1.0)
            => |it| (it, values(model.parameters())[0].grad().unwrap());
        DataLoader::new(inputs, targets, 64).shuffled(&mut rng) => |it| {
            let batches = Vec::from_iter(it.map(|(_, labels)| labels.to_vec()));
            let (sizes, seen) = (batches.iter().map(Vec::len), Array::from(batches.concat()));
            (Vec::from_iter(sizes), (seen == Array::from(0..150), seen.sort(0, false).0))
        };
        ndgrad::checkpoint::save(path, &model) => |it| {
            let file = it.and_then(|()| Reader::open(path)).unwrap();
            let read = |name: &str| (name.to_string(), file.tensor::<f32>(name).unwrap());
            Vec::from_iter(file.names().map(read))
        };
    });
    std::fs::remove_file(path).unwrap();
    results
}

pub const GUIDE: &str = include_str!("../../src/guide/pytorch.md");

/// Code, without what `stringify!` or a table's cell may add to it.
pub fn bare(code: &str) -> String {
    code.replace([' ', '\n', '\\'], "")
}

/// The rows of the guide's table that has this header.
pub fn rows(header: &str) -> impl Iterator<Item = &str> {
    GUIDE.lines().skip_while(move |line| *line != header).skip(2).take_while(|row| !row.is_empty())
}

#[test]
fn each_row_gives_what_pytorch_gives() {
    let rows = rows("| PyTorch | ndgrad |").chain(rows("| In PyTorch | Write |"));
    let mut results = results().into_iter().chain(super::recipes::results());
    let mut answers = include_str!("answers.txt").lines();
    for row in rows {
        let (theirs, ours) = row[2..].split_once(" | ").unwrap();
        let (recorded, answer) = answers.next().and_then(|line| line.split_once('\t')).unwrap();
        assert_eq!(theirs, recorded, "the table has changed: run record.py");
        let want = Vec::from_iter(answer.split(' ').map(|word| word.parse::<f64>().unwrap()));
        let mut got = Vec::new();
        for code in ours.split('`').skip(1).step_by(2) {
            let (ran, numbers) = results.next().unwrap();
            assert_eq!(bare(code), bare(ran));
            got.extend(numbers);
        }
        let close = got.iter().zip(&want).all(|(&got, &want)| is_close(got, want, 1e-5));
        assert!(got.len() == want.len() && close, "{row}\ngave {got:?},\nnot {want:?}");
    }
    assert_eq!((results.next(), answers.next()), (None, None));
}
