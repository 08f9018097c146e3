//! PyTorch's answers: runs every `*.txt` in `tests/cases/`, or in the folder that `NDGRAD_CASES`
//! names. `tests/cases/README.md` describes the format.

mod common;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fs};

use common::{catch, difference, strided};
use ndgrad::nn::{ConvOptions, conv_transpose2d, conv1d, conv2d_with, upsample};
use ndgrad::nn::{avg_pool2d, batch_norm, conv2d, layer_norm, linear, max_pool2d};
use ndgrad::prelude::*;
use ndgrad::{Element, grads_with};

#[test]
fn f64_dense() {
    run_folder::<f64>(Layout::Dense, 1e-9);
}

#[test]
fn f64_strided() {
    run_folder::<f64>(Layout::Strided, 1e-9);
}

#[test]
fn f32_dense() {
    run_folder::<f32>(Layout::Dense, 1e-4);
}

#[test]
fn f32_strided() {
    run_folder::<f32>(Layout::Strided, 1e-4);
}

fn run_folder<T: Float>(layout: Layout, tolerance: f64) {
    let own = || Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let folder = env::var_os("NDGRAD_CASES").map_or_else(own, PathBuf::from);
    let cases = read_folder(&folder).unwrap_or_else(|problem| panic!("{problem}"));
    let failures = Vec::from_iter(cases.iter().filter_map(|case| {
        let problem = check::<T>(case, layout, tolerance).err()?;
        Some(format!("{} ({}): {problem}", case.name, case.op))
    }));
    let (failed, all) = (failures.len(), cases.len());
    assert!(failed == 0, "{failed} of {all} cases failed:\n{}", failures.join("\n"));
    println!("{all} cases passed");
}

/// What each name in `generate.py`'s `OPS` table is called here. `None` for any other name.
fn apply<T: Float>(case: &Case, x: &[Tensor<T>], layout: Layout) -> Option<Tensor<T>> {
    let index = Vec::from_iter(case.indices.iter().map(|index| layout.of(index, usize::MAX)));
    let (int, real) = (|key| case.arg::<i64>(key), |key| case.arg::<f64>(key));
    let ints = |key| case.list::<i64>(key);
    // PyTorch reads an empty list as every axis.
    let axes = || match case.args.get("axes") {
        Some(axes) if axes.is_empty() => Vec::from_iter(0..x[0].ndim() as i64),
        Some(_) => ints("axes"),
        None => ints("axis"),
    };
    macro_rules! reduce {
        ($method:ident $(, $more:expr)?) => {
            match int("keepdim") {
                0 => x[0].$method(axes() $(, $more)?),
                _ => x[0].$method(keepdim(axes()) $(, $more)?),
            }
        };
    }
    Some(match case.op.as_str() {
        "neg" => -&x[0],
        "exp" => x[0].exp(),
        "log" => x[0].log(),
        "sqrt" => x[0].sqrt(),
        "abs" => x[0].abs(),
        "sin" => x[0].sin(),
        "cos" => x[0].cos(),
        "tanh" => x[0].tanh(),
        "sigmoid" => x[0].sigmoid(),
        "relu" => x[0].relu(),
        "gelu" => x[0].gelu(),
        "leaky_relu" => x[0].leaky_relu(real("slope")),
        "powf" => x[0].powf(real("exponent")),
        "clamp" => x[0].clamp(real("min"), real("max")),
        "erf" => x[0].erf(),
        "gelu_exact" => x[0].gelu_exact(),
        "silu" => x[0].silu(),
        "softplus" => x[0].softplus(),
        "log1p" => x[0].log1p(),
        "floor" => x[0].floor(),
        "round" => x[0].round(),
        "sign" => x[0].sign(),
        "add" => &x[0] + &x[1],
        "sub" => &x[0] - &x[1],
        "mul" => &x[0] * &x[1],
        "div" => &x[0] / &x[1],
        "pow" => x[0].pow(&x[1]),
        "maximum" => x[0].maximum(&x[1]),
        "minimum" => x[0].minimum(&x[1]),
        "matmul" => x[0].matmul(&x[1]),
        "where" => x[0].where_(&layout.of(&case.masks[0], true), &x[1]),
        "reshape" => x[0].reshape(ints("shape")),
        "permute" => x[0].permute(ints("axes")),
        "expand" => x[0].expand(ints("shape")),
        "squeeze" => x[0].squeeze(int("axis")),
        "unsqueeze" => x[0].unsqueeze(int("axis")),
        "flip" => x[0].flip(int("axis")),
        "slice" => x[0].slice_step(int("axis"), int("start")..int("end"), case.arg("step")),
        "concat" => Tensor::concat(x, int("axis")),
        "stack" => Tensor::stack(x, int("axis")),
        "getitem" => x[0].getitem(&index[..]),
        "take" => x[0].take(int("axis"), &index[0]),
        "gather" => x[0].gather(int("axis"), &index[0]),
        "sort" => x[0].sort(int("axis"), int("descending") != 0).0,
        "argsort" => x[0].argsort(int("axis"), int("descending") != 0).cast().into(),
        "topk" => x[0].topk(case.arg("k"), int("axis")).0,
        "pad" => x[0].pad(ints("before"), ints("after"), real("value")),
        "roll" => x[0].roll(int("shift"), int("axis")),
        "repeat" => x[0].repeat(ints("counts")),
        "diagonal" => x[0].diagonal(),
        "outer" => x[0].outer(&x[1]),
        "masked_select" => x[0].masked_select(&layout.of(&case.masks[0], true)),
        "scatter_add" => x[0].scatter_add(int("axis"), &index[0], &x[1]),
        "slice_scatter" => x[0].slice_scatter(&x[1], int("axis"), int("start")..int("end")),
        "norm" => reduce!(norm_over),
        "sum" => reduce!(sum_over),
        "mean" => reduce!(mean_over),
        "max" => reduce!(max_over),
        "min" => reduce!(min_over),
        "logsumexp" => reduce!(logsumexp_over),
        "prod" => reduce!(prod_over),
        "var" => reduce!(var_over, case.arg("correction")),
        "argmax" => reduce!(argmax).cast().into(),
        "argmin" => reduce!(argmin).cast().into(),
        "cumsum" => x[0].cumsum(int("axis")),
        "einsum" => Tensor::einsum(&case.list::<String>("equation").concat(), x),
        "softmax" => x[0].softmax(int("axis")),
        "log_softmax" => x[0].log_softmax(int("axis")),
        // PyTorch has the classes on axis 1, and we have them last.
        "cross_entropy" if x[0].ndim() > 2 => {
            let classes_last = [0].into_iter().chain(2..x[0].ndim()).chain([1]);
            cross_entropy(&x[0].permute(Vec::from_iter(classes_last)), &index[0])
        }
        "cross_entropy" => cross_entropy(&x[0], &index[0]),
        "mse_loss" => mse_loss(&x[0], &x[1]),
        "bce_with_logits" => bce_with_logits(&x[0], &x[1]),
        "linear" => linear(&x[0], &x[1], x.get(2)),
        "conv2d" => conv2d(&x[0], &x[1], x.get(2), ints("stride"), ints("padding")),
        "conv1d" => conv1d(&x[0], &x[1], x.get(2), conv_options(case)),
        "conv2d_with" => conv2d_with(&x[0], &x[1], x.get(2), conv_options(case)),
        "conv_transpose2d" => conv_transpose2d(&x[0], &x[1], x.get(2), conv_options(case)),
        "upsample" => upsample(&x[0], case.arg::<usize>("scale")),
        "max_pool2d" => max_pool2d(&x[0], ints("size"), ints("stride"), ints("padding")),
        "avg_pool2d" => avg_pool2d(&x[0], ints("size"), ints("stride"), ints("padding")),
        "layer_norm" => layer_norm(&x[0], &x[1], &x[2], real("eps")),
        "batch_norm" => batch_norm(&x[0], &x[1], &x[2], real("eps")),
        "attention" => attention(&x[0], &x[1], &x[2], int("causal") != 0),
        "masked_attention" => {
            let mask = ndgrad::nn::AttentionMask::new().only(&layout.of(&case.masks[0], true));
            ndgrad::nn::attention_with(&x[0], &x[1], &x[2], &mask)
        }
        "cross_entropy_with" => {
            let weights = Array::<f64>::from(case.list::<f64>("weight")).cast();
            let options = ndgrad::nn::CrossEntropyOptions::new()
                .class_weights(&layout.of(&weights, T::from_f64(f64::NAN)))
                .label_smoothing(real("label_smoothing"))
                .ignore_index(case.arg("ignore_index"));
            ndgrad::nn::cross_entropy_with(&x[0], &index[0], &options)
        }
        "huber_loss" => ndgrad::nn::huber_loss(&x[0], &x[1], real("delta")),
        "rms_norm" => ndgrad::nn::rms_norm(&x[0], &x[1], real("eps")),
        "group_norm" => {
            ndgrad::nn::group_norm(&x[0], case.arg("groups"), &x[1], &x[2], real("eps"))
        }
        "lstm_cell" => {
            let (h, c) = ndgrad::nn::lstm_cell(&x[0], (&x[1], &x[2]), [&x[3], &x[4], &x[5], &x[6]]);
            Tensor::stack([h, c], 0)
        }
        "gru_cell" => ndgrad::nn::gru_cell(&x[0], &x[1], [&x[2], &x[3], &x[4], &x[5]]),
        "sgd" | "adam" | "adamw" => optimize(case, x[0].array(), x[1].array()).into(),
        _ => return None,
    })
}

fn conv_options(case: &Case) -> ConvOptions {
    case.args.keys().fold(ConvOptions::new(), |options, key| match key.as_str() {
        "stride" => options.stride(case.list::<i64>(key)),
        "padding" => options.padding(case.list::<i64>(key)),
        "dilation" => options.dilation(case.list::<i64>(key)),
        "output_padding" => options.output_padding(case.list::<i64>(key)),
        "groups" => options.groups(case.arg(key)),
        _ => panic!("a convolution has no argument {key}"),
    })
}

/// The value of `start` after one step for each row of `grads`.
fn optimize<T: Float>(case: &Case, start: &Array<T>, grads: &Array<T>) -> Array<T> {
    let value = Parameter::new(start.clone());
    let (rate, decay) = (case.arg("lr"), case.arg("weight_decay"));
    macro_rules! adam {
        ($Adam:ident) => {{
            let betas = case.list("betas");
            let adam = $Adam::new([&value], rate).betas(betas[0], betas[1]);
            Box::new(adam.eps(case.arg("eps")).weight_decay(decay))
        }};
    }
    let mut optimizer: Box<dyn Optimizer<T>> = match case.op.as_str() {
        "adam" => adam!(Adam),
        "adamw" => adam!(AdamW),
        _ => Box::new(Sgd::new([&value], rate).momentum(case.arg("momentum")).weight_decay(decay)),
    };
    for step in 0..grads.size(0) {
        value.tensor().set_grad(grads.select(0, step));
        optimizer.step();
    }
    value.array()
}

fn check<T: Float>(case: &Case, layout: Layout, tolerance: f64) -> Result<(), String> {
    let floats = |array: &Array<f64>| layout.of(&array.cast::<T>(), T::from_f64(f64::NAN));
    let compare = |what: &str, got: &Array<T>, want| {
        let difference = difference(got, want, tolerance.max(case.tolerance));
        difference.map_or(Ok(()), |difference| Err(format!("{what}: {difference}")))
    };
    let leaf = |input| Tensor::from(floats(input)).requires_grad();
    let inputs = Vec::from_iter(case.inputs.iter().map(leaf));

    let (out, want) = match (catch(|| apply(case, &inputs, layout)), &case.out) {
        (Ok(None), _) => return Err("unknown op".into()),
        (Ok(Some(out)), Some(want)) => (out, want),
        (Ok(Some(_)), None) => return Err("should have been refused".into()),
        (Err(panic), None) if panic.is_deliberate() && panic.file == file!() => return Ok(()),
        (Err(panic), None) => return Err(format!("refused, but by accident: {panic:?}")),
        (Err(panic), Some(_)) => return Err(format!("{panic:?}")),
    };
    compare("out", out.array(), want)?;

    let Some(grad_out) = &case.grad_out else { return Ok(()) };
    catch(|| out.backward_with(&floats(grad_out))).map_err(|panic| format!("{panic:?}"))?;
    for (i, (input, want)) in inputs.iter().zip(&case.grads).enumerate() {
        let grad = input.grad().ok_or(format!("input {i} got no gradient"))?;
        compare(&format!("grad {i}"), &grad, want)?;
    }

    // The same gradients as tensors, and then the gradient of their sum along the directions.
    let grad_out = leaf(grad_out);
    let grads =
        catch(|| grads_with(&out, &inputs, &grad_out)).map_err(|panic| format!("{panic:?}"))?;
    for (i, (grad, want)) in grads.iter().zip(&case.grads).enumerate() {
        compare(&format!("recorded grad {i}"), grad.array(), want)?;
    }
    let along =
        grads.iter().zip(&case.directions).map(|(grad, along)| (grad * floats(along)).sum());
    let Some(total) = along.reduce(|a, b| a + b) else { return Ok(()) };
    let seconds = ndgrad::grads(&total, inputs.iter().chain([&grad_out]));
    for (i, (second, want)) in seconds.iter().zip(&case.seconds).enumerate() {
        compare(&format!("second {i}"), second.array(), want)?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Layout {
    Dense,
    Strided,
}

impl Layout {
    fn of<T: Element>(self, array: &Array<T>, filler: T) -> Array<T> {
        match self {
            Layout::Dense => array.clone(),
            Layout::Strided => strided(array, filler),
        }
    }
}

#[derive(Debug, Default)]
struct Case {
    name: String,
    op: String,
    args: HashMap<String, Vec<String>>,
    inputs: Vec<Array<f64>>,
    indices: Vec<Array<usize>>,
    masks: Vec<Array<bool>>,
    out: Option<Array<f64>>,
    refused: bool,
    grad_out: Option<Array<f64>>,
    grads: Vec<Array<f64>>,
    directions: Vec<Array<f64>>,
    seconds: Vec<Array<f64>>,
    tolerance: f64,
}

impl Case {
    fn list<V: FromStr>(&self, key: &str) -> Vec<V> {
        let values = self.args.get(key).and_then(|words| parse_all(words).ok());
        values.unwrap_or_else(|| panic!("the argument {key} is missing or malformed"))
    }

    fn arg<V: FromStr>(&self, key: &str) -> V {
        let Ok([value]) = <[V; 1]>::try_from(self.list(key)) else {
            panic!("the argument {key} must be one value")
        };
        value
    }

    fn read_line(&mut self, words: &[&str]) -> Result<(), String> {
        match words {
            ["op", op] => self.op = op.to_string(),
            ["arg", key, values @ ..] => _ = self.args.insert(key.to_string(), parse_all(values)?),
            ["input", array @ ..] => self.inputs.push(parse_array(array)?),
            ["index", array @ ..] => self.indices.push(parse_array(array)?),
            ["mask", array @ ..] => self.masks.push(parse_array::<u8>(array)?.cast()),
            ["out", array @ ..] => self.out = Some(parse_array(array)?),
            ["grad_out", array @ ..] => self.grad_out = Some(parse_array(array)?),
            ["grad", array @ ..] => self.grads.push(parse_array(array)?),
            ["direction", array @ ..] => self.directions.push(parse_array(array)?),
            ["second", array @ ..] => self.seconds.push(parse_array(array)?),
            ["refused"] => self.refused = true,
            ["tolerance", value] => self.tolerance = parse_all(&[value])?[0],
            _ => return Err(format!("cannot read {:?}", words.join(" "))),
        }
        Ok(())
    }

    fn is_complete(&self) -> bool {
        let grads = if self.grad_out.is_some() { self.inputs.len() } else { 0 };
        let twice = (self.directions.len(), self.seconds.len());
        self.refused != self.out.is_some()
            && self.grads.len() == grads
            && (twice == (0, 0) || (grads > 0 && twice == (grads, grads + 1)))
    }
}

fn parse_all<V: FromStr>(words: &[impl AsRef<str>]) -> Result<Vec<V>, String> {
    let parse = |word: &str| word.parse().map_err(|_| format!("cannot read {word:?}"));
    words.iter().map(|word| parse(word.as_ref())).collect()
}

fn parse_array<T: Element + FromStr>(words: &[&str]) -> Result<Array<T>, String> {
    let (shape, values) = words.split_first().ok_or("an array needs a shape")?;
    let sizes = shape.trim_matches(['[', ']']).split_terminator(',');
    let (shape, values) = (parse_all::<usize>(&Vec::from_iter(sizes))?, parse_all(values)?);
    catch(|| Array::from_vec(values, shape)).map_err(|panic| panic.message)
}

fn parse(text: &str) -> Result<Vec<Case>, String> {
    let mut cases: Vec<Case> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        match (&Vec::from_iter(line.split_whitespace())[..], cases.last_mut()) {
            ([], _) => {}
            (["case", name], _) => cases.push(Case { name: name.to_string(), ..Case::default() }),
            (words, Some(case)) => {
                case.read_line(words).map_err(|problem| format!("line {number}: {problem}"))?
            }
            (_, None) => return Err(format!("line {number} comes before any case")),
        }
    }
    match cases.iter().find(|case| !case.is_complete()) {
        Some(case) => Err(format!("case {} lacks its answer or a gradient", case.name)),
        None => Ok(cases),
    }
}

fn read_folder(folder: &Path) -> Result<Vec<Case>, String> {
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    let mut cases = Vec::new();
    for path in paths {
        let text = fs::read_to_string(&path).map_err(|error| error.to_string());
        let read = text.and_then(|text| parse(&text));
        cases.extend(read.map_err(|problem| format!("{}: {problem}", path.display()))?);
    }
    if cases.is_empty() { Err(format!("{} holds no cases", folder.display())) } else { Ok(cases) }
}

/// The runner itself must be able to fail.
mod runner {
    use super::*;

    /// Lines are separated by `;` here.
    fn verdict(lines: &str) -> Result<(), String> {
        let cases = parse(&format!("case test;{lines}").replace(';', "\n"))?;
        check::<f64>(&cases[0], Layout::Strided, 1e-9)
    }

    #[test]
    fn reports_each_kind_of_wrong_answer() {
        assert_eq!(verdict("op neg;input [1] 2;out [1] -2;grad_out [1] 3;grad [1] -3"), Ok(()));
        assert_eq!(verdict("op neg;input [1] 2;out [1] -2.1;tolerance 0.1"), Ok(()));
        for (lines, problem) in [
            ("op neg;input [1] 2;out [1] -2.000001", "out: element 0"),
            ("op neg;input [1] 2;out [] -2", "out: the shape"),
            ("op neg;input [1] 2;out [1] nan", "out: element 0"),
            ("op neg;input [1] nan;out [1] 2", "out: element 0"),
            ("op neg;input [1] inf;out [1] inf", "out: element 0"),
            ("op neg;input [1] 2;out [1] -2;grad_out [1] 3;grad [1] 3", "grad 0: element 0"),
            ("op neg;input [1] 2;out [1] -2;grad_out [1] 3", "lacks"),
            ("op neg;input [1] 2", "lacks"),
            ("op neg;input [2] 2;out [1] -2", "line 3"),
            ("op neg;input [1] 2;refused", "should have been refused"),
            ("op add;input [1] 2;refused", "by accident"),
            ("op flip;input [1] 2;refused", "by accident"),
            ("op fft;input [1] 2;out [1] 2", "unknown op"),
            ("op fft;input [1] 2;refused", "unknown op"),
        ] {
            let said = verdict(lines).expect_err(lines);
            assert!(said.contains(problem), "{lines}: {said}");
        }
    }

    #[test]
    fn reports_a_wrong_second_derivative() {
        // For x² at 2, with grad_out 3 and direction 5, s = 2·x·3·5. Its slopes are 30 and 2·2·5.
        let start =
            "op powf;arg exponent 2;input [] 2;out [] 4;grad_out [] 3;grad [] 12;direction [] 5";
        assert_eq!(verdict(&format!("{start};second [] 30;second [] 20")), Ok(()));
        for (seconds, problem) in [
            ("second [] 31;second [] 20", "second 0: element 0"),
            ("second [] 30;second [] 0", "second 1: element 0"),
            ("second [] 30", "lacks"),
        ] {
            let said = verdict(&format!("{start};{seconds}")).expect_err(seconds);
            assert!(said.contains(problem), "{seconds}: {said}");
        }
    }

    #[test]
    fn refuses_an_empty_or_missing_folder() {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("no_cases");
        fs::create_dir_all(&folder).unwrap();
        assert!(read_folder(&folder).unwrap_err().contains("holds no cases"));
        assert!(read_folder(&folder.join("missing")).unwrap_err().contains("missing"));
    }

    #[test]
    fn strided_inputs_are_views_of_the_same_values() {
        let dense = Array::new([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
        let view = strided(&dense, f32::NAN);
        assert_eq!((view.strides(), &view), (&[2, 10][..], &dense));
    }
}
