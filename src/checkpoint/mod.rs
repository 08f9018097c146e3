//! Saving a model and loading it again, here or in PyTorch.
//!
//! A checkpoint is a [`safetensors`] file. [`save`] writes a model's parameters and buffers under
//! PyTorch's names and layouts and no other tensor, so the matching PyTorch model takes it with
//! `model.load_state_dict(safetensors.torch.load_file(path))`. [`load`] takes what
//! `safetensors.torch.save_file(model.state_dict(), path)` wrote.
//!
//! ```
//! # use ndgrad::prelude::*;
//! use ndgrad::checkpoint;
//!
//! let path = std::env::temp_dir().join("ndgrad-example-model.safetensors");
//! let mut rng = Rng::new(0);
//! let (trained, fresh) = (Mlp::new([4, 8, 2], &mut rng), Mlp::new([4, 8, 2], &mut rng));
//! checkpoint::save(&path, &trained)?;
//! checkpoint::load(&path, &fresh)?;
//!
//! let x = Tensor::ones([1, 4]);
//! assert_eq!(fresh.forward(&x).array().to_vec(), trained.forward(&x).array().to_vec());
//! # std::fs::remove_file(path)?;
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! To stop training and carry on later, bit for bit, use [`Saver`] and [`Loader`]. To keep a copy
//! in memory, see [`state`]. To compile weights into a program, see [`Loader::load_bytes`].
//!
//! # Other people's checkpoints
//!
//! Loading is strict: every name and shape must match. Where a file differs from your model, tell
//! the [`Loader`] how, and it stays strict about the rest. It first renames the file's entries,
//! then skips, then transposes.
//!
//! ```no_run
//! # use ndgrad::{checkpoint::Loader, prelude::*};
//! # let [gpt2, resnet] = [(); 2].map(|()| Mlp::new([1, 1], &mut Rng::new(0)));
//! // GPT-2 stores its causal masks, and its linear layers as [in, out].
//! Loader::new(gpt2.parameters())
//!     .strip_prefix("transformer.")
//!     .skip(|name| name.ends_with(".attn.bias"))
//!     .transpose(|name| name.contains(".c_") && name.ends_with(".weight"))
//!     .load("gpt2/model.safetensors")?;
//!
//! // A new head, for other classes, keeps its random start.
//! let left_out = Loader::new(resnet.parameters())
//!     .skip(|name| name.starts_with("fc."))
//!     .load_and_report("resnet18/model.safetensors")?;
//! assert_eq!(left_out.of_model, ["fc.weight", "fc.bias"]);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! # Large models
//!
//! A load replaces the old values only when it has read all the new ones, so for a moment it holds
//! both. Build the model with [`Rng::for_loading`](crate::Rng::for_loading), and there are no old
//! ones: nothing is drawn, and the weights are in memory once.
//!
//! ```no_run
//! # use ndgrad::{checkpoint::{self, Loader}, io::safetensors::Reader, prelude::*};
//! let mut rng = Rng::new(0);
//! let model = Mlp::new([8192, 8192, 8192], &mut rng.for_loading());
//! checkpoint::load("model.safetensors", &model)?;
//!
//! // If the weights are in several files, load from each those that it has.
//! for path in ["model-1-of-2.safetensors", "model-2-of-2.safetensors"] {
//!     let file = Reader::open(path)?;
//!     let part = model.parameters().iter().filter(|(name, _)| file.shape(name).is_some());
//!     Loader::new(Parameters::from_iter(part)).load(path)?;
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! - **Until it is loaded, a weight is NaN**, and so is whatever is computed from it.
//! - **To skip such a weight is an error.** Build a new head with `rng` itself, or
//!   [`set`](crate::nn::Parameter::set) its values before the load.
//! - **Arithmetic fills the array in.** For a weight of your own, write
//!   `Array::normal(shape, 0.0, 0.02, rng)`, and not `Array::randn(shape, rng) * 0.02`.
//! - **A weight that is transposed, or stored under two names, is there twice** while it is read.
//!   The largest are read first, so this shows only if a few of them are most of the model.
//!
//! # Tied weights
//!
//! A file cannot say that two names are one tensor. The tie is in the model's code, on both sides,
//! and loading neither makes nor breaks one.
//!
//! - **From here to PyTorch**, the weight is written in full under each of its names, which is what
//!   a strict `load_state_dict` wants.
//! - **From PyTorch to here**, one name is enough, and that is all that `save_pretrained` and
//!   `safetensors.torch.save_model` write. If the file has several, their values must be equal.
//!   A model that does not tie them finds the other name missing.
//! - **Skipping** one name of a tied weight does not keep it from loading under another.
//!
//! # Format 1
//!
//! Every later release will read it. Names that start with `ndgrad.` are reserved.
//!
//! | Name | Kind | Holds |
//! |---|---|---|
//! | As in the model | Tensor | A parameter or a buffer; a shared one under each of its names |
//! | `ndgrad.optimizer.0.*` | Tensor | The [state](crate::optim::Optimizer::state) of the first optimizer |
//! | `ndgrad.format` | Metadata | `1`; a file without it is taken to be PyTorch's |
//! | `ndgrad.generator.0` | Metadata | The first generator, as four 64-bit words in decimal |
//! | `ndgrad.model.*` | Metadata | The generator of each [`Dropout`](crate::nn::Dropout), likewise |
//! | `format` | Metadata | `pt`, which transformers asks for, or the user's own text; older files lack it |
//! | `ndgrad.format_set_by` | Metadata | `ndgrad` or `user`: who set `format`. Without it, the user did |
//!
//! [`safetensors`]: crate::io::safetensors

mod fit;
mod load;
mod rules;
mod save;
pub mod state;

pub use load::{LeftOut, Loader, load, metadata, metadata_from_bytes};
pub use save::{Saver, save};

const RESERVED: &str = "ndgrad.";
const FORMAT_KEY: &str = "ndgrad.format";
const FORMAT: &str = "1";

/// Says whose layouts the tensors have. Without it, transformers 4 refuses the file.
const FRAMEWORK_KEY: &str = "format";
/// A user may store `pt` there too, so the value alone cannot tell whether to give it back.
const FRAMEWORK_AUTHOR_KEY: &str = "ndgrad.format_set_by";

fn optimizer_prefix(index: usize) -> String {
    format!("{RESERVED}optimizer.{index}.")
}

fn generator_key(index: usize) -> String {
    format!("{RESERVED}generator.{index}")
}

/// PyTorch's layers have no generators of their own, and it would refuse a tensor that held one.
const LAYER_GENERATOR: &str = "ndgrad.model.";
