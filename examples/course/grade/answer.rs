//! `--answer`: the grader's language, spoken with ndgrad.

pub mod part_two;
mod runs;

use std::any::Any;
use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::str::FromStr;

use ndgrad::data::Mnist;
use ndgrad::io::idx;
use ndgrad::ops::{log_back, multiply_back0, multiply_back1, unbroadcast};
use ndgrad::prelude::*;

use super::common::terminal::escape;
use super::stages::{command_of, definitions};

type Result<T> = std::result::Result<T, String>;

/// A slip in a size should be an error, not the end of the machine's memory.
const MOST_VALUES: usize = 100_000_000;

/// Answers each line of `input`. A bad line gets a complaint on standard error, and changes
/// nothing. True if there was none.
pub fn serve(input: impl BufRead, mut output: impl Write) -> bool {
    let (mut engine, mut all_is_well) = (Engine::default(), true);
    for line in input.split(b'\n').map_while(io::Result::ok) {
        let line = String::from_utf8_lossy(&line);
        match catch_unwind(AssertUnwindSafe(|| engine.run(&line))) {
            Ok(Ok(None)) => {}
            Ok(Ok(Some(answer))) => {
                if writeln!(output, "{answer}").and_then(|()| output.flush()).is_err() {
                    return false;
                }
            }
            Ok(Err(problem)) => {
                complain(&problem);
                all_is_well = false;
            }
            Err(_) => all_is_well = false, // The panic hook has spoken.
        }
    }
    all_is_well
}

/// Reports a panic of ndgrad's, such as shapes that do not fit, as it would a bad line.
pub fn complain_of(panic: &dyn Any) {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    complain(text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("ndgrad panicked"));
}

fn complain(problem: &str) {
    _ = writeln!(io::stderr(), "error: {}", escape(problem));
}

/// The part of a line that is still to be read.
struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    fn word(&mut self, what: &str) -> Result<&'a str> {
        let (word, rest) = self.0.split_once(char::is_whitespace).unwrap_or((self.0, ""));
        self.0 = rest.trim_start();
        if word.is_empty() { Err(format!("{what} is missing")) } else { Ok(word) }
    }

    fn read<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let word = self.word(what)?;
        word.parse().map_err(|_| format!("`{word}` is not {what}"))
    }

    fn list<T: FromStr>(&mut self, what: &str) -> Result<Vec<T>> {
        (0..self.read::<usize>("a count")?).map(|_| self.read(what)).collect()
    }

    fn shape(&mut self) -> Result<Vec<usize>> {
        let shape: Vec<usize> = self.list("a size")?;
        match shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size)) {
            Some(..=MOST_VALUES) => Ok(shape),
            _ => Err(format!("the shape {shape:?} is too big")),
        }
    }

    fn path(&mut self) -> Result<&'a str> {
        Some(std::mem::take(&mut self.0))
            .filter(|path| !path.is_empty())
            .ok_or("the path is missing".into())
    }

    fn end(&self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(format!("`{}` is left over", self.0)) }
    }
}

/// What a name stands for. A leaf is a parameter, so that a step can change it.
enum Value {
    Leaf(Parameter),
    Other(Tensor),
}

#[derive(Default)]
struct Names(HashMap<String, Value>);

impl Names {
    /// The value that the next word names.
    fn value(&self, words: &mut Words) -> Result<&Value> {
        let name = words.word("a name")?;
        self.0.get(name).ok_or_else(|| format!("nothing is named `{name}`"))
    }

    fn tensor(&self, words: &mut Words) -> Result<Tensor> {
        Ok(match self.value(words)? {
            Value::Leaf(parameter) => parameter.tensor(),
            Value::Other(tensor) => tensor.clone(),
        })
    }

    fn array(&self, words: &mut Words) -> Result<Array> {
        Ok(self.tensor(words)?.array().clone())
    }

    fn indices(&self, words: &mut Words) -> Result<Array<usize>> {
        let array = self.array(words)?;
        match array.to_vec().into_iter().find(|&x| x < 0.0 || x.fract() != 0.0) {
            Some(x) => Err(format!("an index or label is a whole number from 0 up, not {x}")),
            None => Ok(array.map(|x| x as usize)),
        }
    }

    fn leaf(&self, words: &mut Words) -> Result<Parameter> {
        let name = command_of(words.0);
        match self.value(words)? {
            Value::Leaf(parameter) => Ok(parameter.clone()),
            Value::Other(_) => Err(format!("`{name}` is not a leaf that needs a gradient")),
        }
    }

    /// A count, and then that many words for `read`.
    fn several<T>(
        &self,
        words: &mut Words,
        read: fn(&Self, &mut Words) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..words.read::<usize>("a count")?).map(|_| read(self, words)).collect()
    }
}

/// All that a program has made so far.
#[derive(Default)]
pub struct Engine {
    scalars: Names,
    tensors: Names,
    guards: Vec<NoGrad>,
    histories: part_two::Histories,
    runs: runs::Runs,
}

impl Engine {
    /// Carries out one line, and gives its answer if it has one.
    pub fn run(&mut self, line: &str) -> Result<Option<String>> {
        let mut words = Words(line.trim());
        let Ok(command) = words.word("a command") else { return Ok(None) };
        self.obey(command, &mut words).map_err(|problem| {
            match definitions().find(|definition| command_of(definition.usage) == command) {
                Some(definition) => format!("{problem}; the form is `{}`", definition.usage),
                None => problem,
            }
        })
    }

    /// What `name` stands for, in the scalar engine or among the tensors.
    pub fn tensor(&self, name: &str, is_scalar: bool) -> Option<Tensor> {
        if is_scalar { &self.scalars } else { &self.tensors }.tensor(&mut Words(name)).ok()
    }

    /// The leaf that `name` stands for.
    pub fn leaf(&self, name: &str) -> Option<Parameter> {
        self.tensors.leaf(&mut Words(name)).ok()
    }

    /// Makes `name` stand for `tensor`.
    pub fn define(&mut self, name: &str, tensor: Tensor) {
        self.tensors.0.insert(name.into(), Value::Other(tensor));
    }

    fn obey(&mut self, command: &str, words: &mut Words) -> Result<Option<String>> {
        // A scalar is a tensor with no axes, in a table of its own.
        let (names, op) = match command.strip_prefix("scalar_") {
            Some(op @ ("add" | "mul" | "exp" | "log" | "relu" | "backward")) => {
                (&mut self.scalars, op)
            }
            _ if command.starts_with("scalar") => (&mut self.scalars, command),
            _ => (&mut self.tensors, command),
        };
        match op {
            "reset" => words.end().map(|()| *self = Self::default())?,
            "no_grad" => words.end().map(|()| self.guards.push(NoGrad::new()))?,
            "end_no_grad" => {
                words.end()?;
                drop(self.guards.pop().ok_or("no `no_grad` is in force")?);
            }
            "requires_grad" => {
                let name = command_of(words.0);
                let x = last(names.tensor(words), words)?;
                if !x.needs_grad() {
                    names.0.insert(name.into(), Value::Leaf(Parameter::new(x.array().clone())));
                }
            }
            "backward" => last(names.tensor(words), words)?.backward(),
            "backward_with" => {
                names.tensor(words)?.backward_with(&last(names.array(words), words)?)
            }
            "zero_grad" | "scalar_zero" => last(names.tensor(words), words)?.zero_grad(),
            "scalar_step" => descend(&[names.leaf(words)?], last(words.read("a rate"), words)?),
            "sgd" => {
                let rate = words.read("a rate")?;
                descend(&last(names.several(words, Names::leaf), words)?, rate);
            }
            "momentum" | "adam" | "adamw" | "gpt_step" => {
                return self.histories.obey(op, names, words);
            }
            "print" | "grad" | "needs_grad" | "scalar_value" | "scalar_grad" => {
                return Ok(Some(look_at(op, &last(names.tensor(words), words)?)));
            }
            _ if runs::COMMANDS.contains(&op) => return self.runs.obey(op, names, words),
            "train_step" => return train_step(names, words).map(|loss| Some(loss.to_string())),
            "accuracy" => {
                let (images, labels) = (names.tensor(words)?, names.indices(words)?);
                let logits = mlp(images, &last(names.several(words, Names::tensor), words)?)?;
                return Ok(Some(accuracy(&logits, &labels).to_string()));
            }
            "train_mnist" => {
                return train_mnist(words.path()?).map(|share| Some(share.to_string()));
            }
            _ => {
                let name = words.word("a name");
                match (make(op, names, words), name) {
                    (Ok(None), _) => return Ok(Some(format!("unknown {}", escape(command)))),
                    (_, Err(problem)) | (Err(problem), _) => return Err(problem),
                    (Ok(Some(value)), Ok(name)) => {
                        words.end()?;
                        names.0.insert(name.into(), value);
                    }
                }
            }
        }
        Ok(None)
    }
}

/// `argument`, which must have been the last on its line.
fn last<T>(argument: Result<T>, words: &Words) -> Result<T> {
    argument.and_then(|argument| words.end().map(|()| argument))
}

/// The value that `op` makes, or `None` if there is no such op.
fn make(op: &str, names: &Names, words: &mut Words) -> Result<Option<Value>> {
    let tensor = match op {
        "scalar" => {
            return Ok(Some(Value::Leaf(Parameter::new(Array::scalar(words.read("a number")?)))));
        }
        "array" => {
            let shape = words.shape()?;
            let values = (0..shape.iter().product()).map(|_: usize| words.read("a number"));
            Array::from_vec(values.collect::<Result<_>>()?, shape).into()
        }
        "load_idx" => idx::load::<f32>(words.path()?).map_err(|error| error.to_string())?.into(),
        "reshape" => names.tensor(words)?.reshape(words.list::<i64>("a size")?),
        "permute" => names.tensor(words)?.permute(words.list::<i64>("an axis")?),
        "slice" => {
            let (x, axis) = (names.tensor(words)?, words.read::<i64>("an axis")?);
            let range = words.read::<usize>("a start")?..words.read("an end")?;
            x.slice_step(axis, range, words.read("a step")?)
        }
        "expand" => names.tensor(words)?.expand(words.shape()?),
        "neg" => -names.tensor(words)?,
        "exp" => names.tensor(words)?.exp(),
        "log" => names.tensor(words)?.log(),
        "relu" => names.tensor(words)?.relu(),
        "detach" => names.tensor(words)?.detach(),
        "add" => names.tensor(words)? + names.tensor(words)?,
        "sub" => names.tensor(words)? - names.tensor(words)?,
        "mul" => names.tensor(words)? * names.tensor(words)?,
        "div" => names.tensor(words)? / names.tensor(words)?,
        "maximum" => names.tensor(words)?.maximum(names.tensor(words)?),
        "matmul" => names.tensor(words)?.matmul(&names.tensor(words)?),
        "sum" | "mean" | "max" => {
            let (x, axes) = (names.tensor(words)?, words.list::<i64>("an axis")?);
            match words.word("KEEPDIM")? {
                "0" => reduce(op, &x, axes),
                "1" => reduce(op, &x, keepdim(axes)),
                other => return Err(format!("KEEPDIM is 0 or 1, not `{other}`")),
            }
        }
        "argmax" => names.array(words)?.argmax(words.read::<i64>("an axis")?).cast::<f32>().into(),
        "getitem" => names.tensor(words)?.getitem(&names.several(words, Names::indices)?[..]),
        "unbroadcast" => unbroadcast(&names.array(words)?, &words.shape()?).into(),
        "log_back" => {
            log_back(&names.array(words)?, &names.array(words)?, &names.array(words)?).into()
        }
        "multiply_back0" | "multiply_back1" => {
            let back = if op == "multiply_back0" { multiply_back0 } else { multiply_back1 };
            let mut next = || names.array(words);
            back(&next()?, &next()?, &next()?, &next()?).into()
        }
        "linear" => linear(&names.tensor(words)?, &names.tensor(words)?, &names.tensor(words)?),
        "cross_entropy" => cross_entropy(&names.tensor(words)?, &names.indices(words)?),
        "gradient" => ndgrad::grad(&names.tensor(words)?, &names.tensor(words)?),
        _ => return Ok(part_two::make(op, names, words)?.map(Value::Other)),
    };
    Ok(Some(Value::Other(tensor)))
}

fn reduce(op: &str, x: &Tensor, axes: impl ndgrad::array::Axes) -> Tensor {
    match op {
        "sum" => x.sum_over(axes),
        "mean" => x.mean_over(axes),
        _ => x.array().max_over(axes).into(),
    }
}

fn look_at(op: &str, x: &Tensor) -> String {
    let spell = |array: &Array| {
        let shape = [array.ndim()].into_iter().chain(array.shape().to_vec()).map(|n| n.to_string());
        shape.chain(array.iter().map(|value| value.to_string())).collect::<Vec<_>>().join(" ")
    };
    match op {
        "print" => spell(x.array()),
        "grad" => x.grad().as_ref().map_or("none".into(), spell),
        "needs_grad" => u8::from(x.needs_grad()).to_string(),
        "scalar_value" => x.item().to_string(),
        _ => x.grad().map_or(0.0, |grad| grad.item()).to_string(),
    }
}

fn linear(x: &Tensor, weight: &Tensor, bias: &Tensor) -> Tensor {
    x.matmul(weight.t()) + bias
}

fn descend(parameters: &[Parameter], rate: f64) {
    for parameter in parameters {
        if let Some(grad) = parameter.grad() {
            parameter.add_(&grad, -rate);
        }
    }
}

/// The logits of the network whose weights and biases are `parameters`.
fn mlp(mut x: Tensor, parameters: &[Tensor]) -> Result<Tensor> {
    if parameters.is_empty() || parameters.len() % 2 == 1 {
        return Err("each layer needs a weight and a bias".into());
    }
    for (layer, pair) in parameters.chunks(2).enumerate() {
        x = linear(&if layer == 0 { x } else { x.relu() }, &pair[0], &pair[1]);
    }
    Ok(x)
}

fn train_step(names: &Names, words: &mut Words) -> Result<f32> {
    let (rate, images, labels) =
        (words.read("a rate")?, names.tensor(words)?, names.indices(words)?);
    let parameters = last(names.several(words, Names::leaf), words)?;
    let logits = mlp(images, &parameters.iter().map(Parameter::tensor).collect::<Vec<_>>())?;
    let loss = cross_entropy(&logits, &labels).mean();
    parameters.iter().for_each(Parameter::zero_grad);
    loss.backward();
    descend(&parameters, rate);
    Ok(loss.item())
}

fn accuracy(logits: &Tensor, labels: &Array<usize>) -> f64 {
    logits.argmax(-1).eq(labels).count_nonzero() as f64 / labels.len() as f64
}

fn train_mnist(folder: &str) -> Result<f64> {
    let Mnist { train, test, .. } = Mnist::load(folder).map_err(|error| error.to_string())?;
    let input = |pixels: &Array<u8>| Tensor::from(pixels.cast::<f32>().reshape([-1, 784]) / 255.0);
    let mut rng = Rng::new(0);
    let model = Mlp::new([784, 64, 10], &mut rng);
    let mut sgd = Sgd::new(model.parameters(), 0.1);
    let batches = DataLoader::new(train.images, train.labels, 64);
    for _ in 0..2 {
        for (pixels, labels) in batches.shuffled(&mut rng) {
            sgd.zero_grad();
            cross_entropy(&model.forward(&input(&pixels)), &labels).mean().backward();
            sgd.step();
        }
    }
    Ok(accuracy(&no_grad(|| model.forward(&input(&test.images))), &test.labels))
}
