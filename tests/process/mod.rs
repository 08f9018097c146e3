//! What belongs to a whole process: its settings, which are read once, and its memory. Each test
//! here runs itself again in a child process.

use std::hash::{DefaultHasher, Hasher};
use std::process::Command;
use std::{env, thread};

use ndgrad::prelude::*;

use crate::common::grad;

const IS_CHILD: &str = "NDGRAD_TEST_CHILD";

/// In the child, prints what `work` returns, and says that the test has no more to do.
fn runs_as_child(work: impl FnOnce() -> String) -> bool {
    env::var_os(IS_CHILD).inspect(|_| println!("<answer>{}</answer>", work())).is_some()
}

/// Runs this test in a child with these variables. Returns its answer and its standard error.
fn ask_child(test: &str, variables: &[(&str, &str)]) -> (String, String) {
    let mut command = Command::new(env::current_exe().unwrap());
    let name = format!("process::{test}");
    command.args(["--exact", &name, "--nocapture"]).env(IS_CHILD, "1");
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(output.status.success(), "{out}{errors}");
    let answer = out.split_once("<answer>").and_then(|(_, rest)| rest.split_once("</answer>"));
    (answer.expect("the child answers").0.into(), errors)
}

/// Self-attention over `[batch, tokens, 64]`, with four heads.
struct Attend(Linear);

impl Module for Attend {
    fn forward(&self, x: &Tensor) -> Tensor {
        let heads = self.0.forward(x).reshape((x.size(0), x.size(1), -1, 16)).transpose(1, 2);
        let [q, k, v] = &heads.split(1, 4)[..] else { unreachable!() };
        x + attention(q, k, v, true).transpose(1, 2).reshape(x.shape())
    }

    fn parameters(&self) -> Parameters {
        Parameters::new().child("qkv", &self.0)
    }
}

/// A hash of every bit of the weights, after three steps on a model with ten classes.
fn trained<Input>(model: &impl Module<f32, Input>, x: Input, mut optimizer: impl Optimizer) -> u64 {
    for step in 0..3 {
        let logits = model.forward(&x);
        let labels = Array::randint(10, &logits.shape()[..logits.ndim() - 1], &mut Rng::new(step));
        optimizer.zero_grad();
        cross_entropy(&logits, &labels).mean().backward();
        clip_grad_norm(model.parameters(), 0.1);
        optimizer.step();
    }
    let mut hasher = DefaultHasher::new();
    for (name, parameter) in model.parameters() {
        assert!(parameter.grad().unwrap().abs().max().item() > 0.0, "{name} is not being trained");
        parameter.array().iter().for_each(|value| hasher.write_u32(value.to_bits()));
    }
    hasher.finish()
}

/// The sizes are large enough for threads in every layer, and do not divide evenly among them.
fn train_three_models() -> [u64; 3] {
    let rng = &mut Rng::new(0);
    let mlp = Mlp::new([784, 257, 129, 10], rng);
    let conv = Sequential::new(Conv2d::new(1, 6, 5, rng).padding(2))
        .then(BatchNorm::new(6))
        .then(Relu)
        .then(MaxPool2d::new(2))
        .then(Conv2d::new(6, 16, 5, rng))
        .then(AvgPool2d::new(2))
        .then(Conv2d::new(16, 16, 3, rng).stride(2).padding(3))
        .then(Flatten)
        .then(Linear::new(400, 10, rng));
    let transformer = Sequential::new(Embedding::new(10, 64, rng))
        .then(LayerNorm::new(64))
        .then(Attend(Linear::new(64, 192, rng)))
        .then(Dropout::new(0.1, rng))
        .then(Gelu)
        .then(Linear::new(64, 10, rng));
    let tokens = Array::randint(10, [17, 67], rng);
    [
        trained(
            &mlp,
            Tensor::randn([301, 784], rng),
            Sgd::new(mlp.parameters(), 0.1).momentum(0.9),
        ),
        trained(&conv, Tensor::randn([37, 1, 28, 28], rng), Adam::new(conv.parameters(), 0.01)),
        trained(&transformer, tokens, AdamW::new(transformer.parameters(), 0.01)),
    ]
}

#[test]
fn trained_weights_do_not_depend_on_the_threads() {
    if runs_as_child(|| format!("{} {:x?}", ndgrad::thread_count(), train_three_models())) {
        return;
    }
    // Two callers at once, so that the pool is not always free when one of them wants it.
    let other_caller = thread::spawn(train_three_models);
    let want = train_three_models();
    assert_eq!(other_caller.join().unwrap(), want);
    for threads in ["1", "2", "5"] {
        let variables = [("NDGRAD_THREADS", threads)];
        let (answer, _) = ask_child("trained_weights_do_not_depend_on_the_threads", &variables);
        assert_eq!(answer, format!("{threads} {want:x?}"));
    }
}

/// A hash of the gradients of a weight that is used at each step, and of one that a batch shares.
fn shared_weight_grads() -> u64 {
    let rng = &mut Rng::new(0);
    let [steps, batch] = [(); 2].map(|()| Tensor::randn([129, 129], rng).requires_grad());
    let mut h = Tensor::randn([35, 129], rng);
    for _ in 0..3 {
        h = ndgrad::nn::linear(&h, &steps, None).tanh();
    }
    let out = batch.matmul(h.unsqueeze(-1) * Tensor::randn(9, rng)).tanh();
    out.expand([5, 35, 129, 9]).sum_over([0, 1]).tanh().sum().backward();
    let mut hasher = DefaultHasher::new();
    grad(&steps).iter().chain(&grad(&batch)).for_each(|value| hasher.write_u32(value.to_bits()));
    hasher.finish()
}

#[test]
fn shared_weights_do_not_depend_on_the_threads() {
    if runs_as_child(|| shared_weight_grads().to_string()) {
        return;
    }
    for threads in ["1", "2", "5"] {
        let variables = [("NDGRAD_THREADS", threads)];
        let (answer, _) = ask_child("shared_weights_do_not_depend_on_the_threads", &variables);
        assert_eq!(answer, shared_weight_grads().to_string());
    }
}

#[test]
fn a_bad_setting_is_reported_once_and_ignored() {
    let square = || Array::ones([200, 200]);
    let settings = || format!("{} {}", ndgrad::thread_count(), ndgrad::simd_name());
    if runs_as_child(|| format!("{} {}", square().matmul(&square()).mean(), settings())) {
        return;
    }
    let ask = |threads, simd| {
        let variables = [("NDGRAD_THREADS", threads), ("NDGRAD_SIMD", simd)];
        ask_child("a_bad_setting_is_reported_once_and_ignored", &variables)
    };
    assert_eq!(ask("3", "portable"), ("200.0 3 portable".into(), String::new()));

    let (defaults, errors) = ask("", "");
    let [_, threads, simd] = Vec::from_iter(defaults.split(' '))[..] else { panic!("{defaults}") };
    assert_eq!(errors, "");
    for bad in ["0", "-2", "many", "99999", "\u{1b}[2J"] {
        let problem = "is not a whole number from 1 to 1024";
        let warning = format!("ndgrad: NDGRAD_THREADS={bad:?} {problem}; using {threads}\n");
        assert_eq!(ask(bad, ""), (defaults.clone(), warning));
    }
    let problem = "is not one of avx512, avx2 and portable";
    let warning = format!("ndgrad: NDGRAD_SIMD=\"sse\" {problem}; using {simd}\n");
    assert_eq!(ask("", "sse"), (defaults.clone(), warning));
}

/// The patches of this image would take 250 MB, and a table of their pixels twice that.
#[test]
#[cfg(target_os = "linux")]
fn a_large_window_needs_little_scratch_space() {
    if runs_as_child(|| {
        let x = Tensor::ones([1, 1, 256, 256]).requires_grad();
        let weight = Tensor::ones([1, 1, 31, 31]).requires_grad();
        let pooled = ndgrad::nn::max_pool2d(&x, 31, 1, 15) + ndgrad::nn::avg_pool2d(&x, 31, 1, 15);
        (ndgrad::nn::conv2d(&x, &weight, None, 1, 15) + pooled).sum().backward();
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().into()
    }) {
        return;
    }
    let variables = [("NDGRAD_KERNELS", "on")];
    let (kilobytes, _) = ask_child("a_large_window_needs_little_scratch_space", &variables);
    assert!(kilobytes.parse::<usize>().unwrap() < 64_000, "{kilobytes} kB");
}

#[test]
fn a_bad_kernels_setting_is_reported_once_and_ignored() {
    let square = || Array::ones([200, 200]);
    let settings = || format!("{} {}", ndgrad::thread_count(), ndgrad::simd_name());
    if runs_as_child(|| format!("{} {}", square().matmul(&square()).mean(), settings())) {
        return;
    }
    let ask = |kernels| {
        let variables =
            [("NDGRAD_KERNELS", kernels), ("NDGRAD_THREADS", "3"), ("NDGRAD_SIMD", "portable")];
        ask_child("a_bad_kernels_setting_is_reported_once_and_ignored", &variables)
    };
    let tuned = || String::from("200.0 3 portable");
    assert_eq!(ask(""), (tuned(), String::new()));
    assert_eq!(ask("on"), (tuned(), String::new()));
    let warning = "ndgrad: NDGRAD_KERNELS=\"maybe\" is neither on nor off; using on\n";
    assert_eq!(ask("maybe"), (tuned(), warning.into()));
}

/// The loss of a small convolutional network, after five steps on one batch.
fn loss_after_training() -> f32 {
    let rng = &mut Rng::new(0);
    let model = Sequential::new(Conv2d::new(1, 4, 3, rng))
        .then(BatchNorm::new(4))
        .then(Relu)
        .then(MaxPool2d::new(2))
        .then(Flatten)
        .then(Linear::new(100, 10, rng));
    let (x, labels) = (Tensor::randn([16, 1, 12, 12], rng), Array::randint(10, [16], rng));
    let loss = || cross_entropy(&model.forward(&x), &labels).mean();
    let mut optimizer = Sgd::new(model.parameters(), 0.02).momentum(0.9);
    let before = loss().item();
    for _ in 0..5 {
        optimizer.zero_grad();
        loss().backward();
        optimizer.step();
    }
    let after = loss().item();
    assert!(after < 0.9 * before, "the loss went from {before} to {after}");
    after
}

#[test]
fn with_the_kernels_off_one_thread_reaches_the_same_loss() {
    let settings = || format!("{} {}", ndgrad::thread_count(), ndgrad::simd_name());
    if runs_as_child(|| format!("{}, {}", settings(), loss_after_training())) {
        return;
    }
    let [(_, tuned), (settings, plain)] = ["on", "off"].map(|kernels| {
        let variables = [("NDGRAD_KERNELS", kernels), ("NDGRAD_THREADS", "3")];
        let (answer, errors) =
            ask_child("with_the_kernels_off_one_thread_reaches_the_same_loss", &variables);
        assert_eq!(errors, "");
        let (settings, loss) = answer.split_once(", ").unwrap();
        (settings.to_string(), loss.parse::<f64>().unwrap())
    });
    assert!((plain - tuned).abs() < 1e-4, "the loss is {plain}, and {tuned} with the kernels on");
    assert_eq!(settings, "1 none");
}

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_flat_over_dropped_forward_passes() {
    let resident_kib = || -> i64 {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("VmRSS:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    let growth = || {
        let (model, x) = (Mlp::new([4, 8, 3], &mut Rng::new(0)), Tensor::ones([2, 4]));
        let pass =
            |_| assert!(cross_entropy(&model.forward(&x), &Array::from([0, 2])).needs_grad());
        (0..1000).for_each(pass);
        let before = resident_kib();
        (0..100_000).for_each(pass);
        (resident_kib() - before).to_string()
    };
    if runs_as_child(growth) {
        return;
    }
    // The smallest leak, one block of 16 bytes in each pass, would come to 1,562 KiB.
    let (kib, _) = ask_child("memory_stays_flat_over_dropped_forward_passes", &[]);
    assert!(kib.parse::<i64>().unwrap() < 1000, "memory grew by {kib} KiB");
}

#[test]
#[cfg(target_os = "linux")]
fn attention_never_holds_a_whole_matrix_of_scores() {
    use ndgrad::nn::{AttentionMask, attention_with};
    const LENGTH: usize = 2048;
    let peak_kib = || -> usize {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM:")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    let growth = || {
        let run = |length: usize| {
            let x = Tensor::randn([length, 2], &mut Rng::new(0)).requires_grad();
            let padded = AttentionMask::new().causal().only(&Array::from(0..length).gt(9));
            (attention(&x, &x, &x, true) + attention_with(&x, &x, &x, &padded)).sum().backward();
        };
        run(70);
        let before = peak_kib();
        run(LENGTH);
        (peak_kib() - before).to_string()
    };
    if runs_as_child(growth) {
        return;
    }
    let variables = [("NDGRAD_KERNELS", "on"), ("NDGRAD_THREADS", "1")];
    let (kib, _) = ask_child("attention_never_holds_a_whole_matrix_of_scores", &variables);
    // Even a whole mask, at one byte for each score, would be too much.
    assert!(kib.parse::<usize>().unwrap() * 1024 < LENGTH * LENGTH, "memory grew by {kib} KiB");
}

/// The table is two fifths of the weights, stored under both its names, and last in the list.
#[test]
#[cfg(target_os = "linux")]
fn a_model_built_for_loading_holds_its_weights_once() {
    use ndgrad::checkpoint::{Loader, Saver};
    const PATH: &str = "NDGRAD_TEST_WEIGHTS";
    let model = || {
        let rng = &mut Rng::new(0).for_loading();
        let (body, table) = (Mlp::new([512; 13], rng), Embedding::new(4096, 512, rng));
        Parameters::new().child("body", &body).child("in", &table).child("out", &table)
    };
    let peak_kib = || -> usize {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    let growth = || {
        let before = peak_kib();
        let loader = Loader::new(model()).transpose(|name| name.ends_with("0.weight"));
        loader.load(env::var(PATH).unwrap()).unwrap();
        (peak_kib() - before).to_string()
    };
    if runs_as_child(growth) {
        return;
    }
    let (folder, saved) = (crate::common::Folder::new(), model());
    saved.iter().for_each(|(_, weight)| weight.set(Array::new(1.0).expand(weight.shape())));
    let path = folder.path("model");
    Saver::new(&saved).save(&path).unwrap();
    let variables = [(PATH, path.to_str().unwrap()), ("NDGRAD_THREADS", "1")];
    let (kib, _) = ask_child("a_model_built_for_loading_holds_its_weights_once", &variables);
    let times = (kib.parse::<usize>().unwrap() * 1024) as f64 / (4 * saved.count()) as f64;
    assert!((0.9..1.2).contains(&times), "memory grew by {times} times the weights");
}
