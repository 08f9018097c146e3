//! Unpacking a GPT-2's weights, each into an IDX file of floats.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

use ndgrad::prelude::*;

use super::super::common::Stop;
use super::super::digits::{beside_grader, write_whole};
use super::example::model::Gpt2;

/// The layers of a block, in the order of the `block` command.
const LAYERS: [&str; 6] = ["ln_1", "attn.c_attn", "attn.c_proj", "ln_2", "mlp.c_fc", "mlp.c_proj"];

/// The names that the weights have in the download, in the order of the `gpt` command.
pub fn names(depth: usize) -> Vec<String> {
    let layers = (0..depth).flat_map(|i| LAYERS.map(|layer| format!("h.{i}.{layer}")));
    let pairs = layers.chain(["ln_f".into()]).flat_map(|l| [format!("{l}.weight"), l + ".bias"]);
    ["wte.weight".into(), "wpe.weight".into()].into_iter().chain(pairs).collect()
}

/// Writes the weights that are not there yet, and gives each one's file, in the order of [`names`].
/// `model` came from `download`.
pub fn unpack(model: &Gpt2, download: &Path) -> Result<Vec<PathBuf>, Stop> {
    let source = download.join("model.safetensors");
    let stamp = stamp(&source).map_err(|error| Stop::file(&source, error))?;
    let folder = beside_grader("unpacked-gpt2")?.join(format!("{stamp:016x}"));
    fs::create_dir_all(&folder).map_err(|error| Stop::file(&folder, error))?;
    let parameters = model.parameters();
    let unpack_one = |name: &String| {
        let path = folder.join(format!("{name}.idx"));
        if !path.exists() {
            let weight = parameters.get(name).expect("the model has these names").array();
            write_whole(&path, &idx_bytes(&weight)).map_err(|error| Stop::file(&path, error))?;
        }
        Ok(path)
    };
    names(model.sizes.depth).iter().map(unpack_one).collect()
}

/// A number that changes with the file, so that one model is never taken for another.
fn stamp(path: &Path) -> io::Result<u64> {
    let (mut hasher, file) = (DefaultHasher::new(), path.metadata()?);
    (path.canonicalize()?, file.len(), file.modified()?).hash(&mut hasher);
    Ok(hasher.finish())
}

fn idx_bytes(weight: &Array) -> Vec<u8> {
    let mut bytes = vec![0, 0, 13, weight.ndim() as u8];
    bytes.extend(weight.shape().iter().flat_map(|&size| (size as u32).to_be_bytes()));
    bytes.extend(weight.to_vec().into_iter().flat_map(f32::to_be_bytes));
    bytes
}
