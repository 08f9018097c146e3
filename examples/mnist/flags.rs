//! The command line, and the settings that each recipe starts from.

use std::ffi::OsString;
use std::path::PathBuf;

use super::common::Stop;
use super::common::args::Args;

const HELP: &str = "\
Trains a network to read handwritten digits, and draws what it gets wrong.

Usage: cargo run --release --example mnist -- [FLAGS]

  --recipe NAME   mlp (the default), classic or lenet
  --data PATH     a folder with MNIST, or a data set like it, as IDX or CSV;
                  or Keras's mnist.npz
  --epochs N      passes over the training set; 0 only tests
  --batch-size N  images in each step
  --lr RATE       the learning rate at the start
  --shift N       move each training image by up to N pixels each way, anew
                  in every epoch (default 0); 2 suits lenet
  --seed N        decides the first weights, the shuffling and the shifts
                  (default 0)
  --save FILE     write the model after every epoch, as safetensors that
                  PyTorch can load
  --load FILE     start from a saved model; give the same --recipe
  --help          show this

  recipe   network              epochs  batch  lr    SGD
  mlp      784-256-128-10            5    128  0.1   momentum, cosine schedule
  classic  784-64-64-10              5    512  0.01  plain
  lenet    two convolutions,        12    128  0.05  momentum, cosine schedule,
           then 400-120-84-10                        weight decay";

/// A network and a way to train it: what `--recipe` chooses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Preset {
    /// Two hidden layers, trained well.
    Mlp,
    /// The small network and plain SGD of the ARENA course's backpropagation chapter.
    Classic,
    /// LeCun's LeNet-5, with ReLU and max pooling.
    Lenet,
}

/// The settings of a run: the recipe's, except where a flag says otherwise.
#[derive(Debug)]
pub struct Flags {
    /// Which network.
    pub recipe: Preset,
    /// Where the data set is, if not in the usual place.
    pub data: Option<PathBuf>,
    /// Passes over the training set.
    pub epochs: usize,
    /// Images in each step.
    pub batch_size: usize,
    /// The learning rate of the first step.
    pub rate: f64,
    /// SGD's momentum.
    pub momentum: f64,
    /// SGD's weight decay.
    pub weight_decay: f64,
    /// The most pixels by which a training image is moved, along each axis.
    pub shift: usize,
    /// For the first weights, the shuffling and the shifts.
    pub seed: u64,
    /// Where to write the trained model.
    pub save: Option<PathBuf>,
    /// A model to start from.
    pub load: Option<PathBuf>,
}

impl Flags {
    /// Reads the words after the program's name.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self, Stop> {
        let names = [
            "--recipe",
            "--data",
            "--epochs",
            "--batch-size",
            "--lr",
            "--shift",
            "--seed",
            "--save",
            "--load",
        ];
        let args = Args::parse(words, &names, HELP)?;
        let recipe = args.value("--recipe", "mlp, classic or lenet", |name| match name {
            "mlp" => Some(Preset::Mlp),
            "classic" => Some(Preset::Classic),
            "lenet" => Some(Preset::Lenet),
            _ => None,
        })?;
        let recipe = recipe.unwrap_or(Preset::Mlp);
        let (epochs, batch_size, rate, momentum, weight_decay) = match recipe {
            Preset::Mlp => (5, 128, 0.1, 0.9, 0.0),
            Preset::Classic => (5, 512, 0.01, 0.0, 0.0),
            Preset::Lenet => (12, 128, 0.05, 0.9, 5e-4),
        };
        let positive = |text: &str| text.parse().ok().filter(|&x: &f64| x > 0.0 && x.is_finite());
        Ok(Self {
            recipe,
            data: args.path("--data")?,
            epochs: args.whole("--epochs", 0..=1_000_000)?.unwrap_or(epochs),
            batch_size: args.whole("--batch-size", 1..=1_000_000)?.unwrap_or(batch_size),
            rate: args.value("--lr", "a finite number above 0", positive)?.unwrap_or(rate),
            momentum,
            weight_decay,
            shift: args.whole("--shift", 0..=1_000_000)?.unwrap_or(0),
            seed: args.whole("--seed", 0..=u64::MAX)?.unwrap_or(0),
            save: args.path("--save")?,
            load: args.path("--load")?,
        })
    }

    /// What to tell someone whose `--load` failed. A sound file most likely holds another network.
    pub fn unloadable(&self, error: ndgrad::io::Error) -> Stop {
        if ndgrad::checkpoint::metadata(error.path()).is_err() {
            return error.into();
        }
        let recipe = format!("{:?}", self.recipe).to_lowercase();
        Stop::Failed(format!("{error}; was it saved with --recipe {recipe}, for data like this?"))
    }

    /// What to tell someone whose loss has become NaN or infinite, after this many steps.
    pub fn diverged(&self, loss: f32, steps: usize) -> Stop {
        match &self.load {
            Some(path) if steps == 0 => {
                Stop::file(path, format!("these weights give a loss of {loss}"))
            }
            _ => Stop::Failed(format!(
                "the loss became {loss} after step {steps}; try a --lr well below {:?}",
                self.rate
            )),
        }
    }
}
