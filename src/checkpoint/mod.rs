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
//! To stop training and carry on later, bit for bit, use [`Saver`] and [`Loader`].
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
//!
//! [`safetensors`]: crate::io::safetensors

mod load;
mod save;

pub use load::{Loader, load, metadata};
pub use save::{Saver, save};

const RESERVED: &str = "ndgrad.";
const FORMAT_KEY: &str = "ndgrad.format";
const FORMAT: &str = "1";

fn optimizer_prefix(index: usize) -> String {
    format!("{RESERVED}optimizer.{index}.")
}

fn generator_key(index: usize) -> String {
    format!("{RESERVED}generator.{index}")
}

/// PyTorch's layers have no generators of their own, and it would refuse a tensor that held one.
fn layer_generator_key(name: &str) -> String {
    format!("{RESERVED}model.{name}")
}
