//! Reading a model from the folder that it was downloaded to.

use std::env::consts::OS;
use std::fs;
use std::path::Path;

use ndgrad::checkpoint::Loader;
use ndgrad::io::safetensors::Reader;

use super::common::Stop;
use super::model::{Gpt2, HEAD_WIDTH, Sizes};
use super::tokenizer::Tokenizer;

/// A command that downloads distilgpt2, for every shell of the system `os`.
pub fn download_command(os: &str) -> String {
    // In PowerShell 5, plain `curl` is another program, with other flags.
    let curl = if os == "windows" { "curl.exe" } else { "curl" };
    let from = "https://huggingface.co/distilbert/distilgpt2/resolve/main";
    format!(
        r#"{curl} -fL --create-dirs -o "distilgpt2/#1" "{from}/{{merges.txt,model.safetensors}}""#
    )
}

/// The advice that follows any trouble with the folder.
pub fn how_to_download() -> String {
    format!(
        "--model takes a folder with a GPT-2's model.safetensors and merges.txt. \
         For `--model distilgpt2`, download them with: {}",
        download_command(OS)
    )
}

/// Some files have this before every name, and some do not.
const PREFIX: &str = "transformer.";

/// The tokenizer and the model in `folder`.
pub fn load(folder: &Path) -> Result<(Tokenizer, Gpt2), Stop> {
    read(&folder.join("merges.txt"), &folder.join("model.safetensors")).map_err(|stop| match stop {
        Stop::Failed(cause) => Stop::Failed(format!("{cause}. {}", how_to_download())),
        other => other,
    })
}

fn read(merges: &Path, weights: &Path) -> Result<(Tokenizer, Gpt2), Stop> {
    let text = fs::read_to_string(merges).map_err(|error| Stop::file(merges, error))?;
    let tokenizer = Tokenizer::parse(&text).map_err(|cause| Stop::file(merges, cause))?;
    let sizes = sizes(&Reader::open(weights)?)
        .ok_or_else(|| Stop::file(weights, "these are not the weights of a GPT-2"))?;
    if tokenizer.size() != sizes.vocabulary {
        let (made, wanted) = (tokenizer.size(), sizes.vocabulary);
        return Err(Stop::file(merges, format!("it makes {made} tokens; the model has {wanted}")));
    }

    let model = Gpt2::new(sizes);
    Loader::new(model.parameters())
        .strip_prefix(PREFIX)
        // Causal masks, which some files store and `attention_with` makes for itself.
        .skip(|name| name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias"))
        // The file has [inputs, outputs]. `Linear` has [outputs, inputs], in which one token's
        // product is a dot product with each row, and reads the weight straight through memory.
        .transpose(|name| name.contains(".c_") && name.ends_with(".weight"))
        .load(weights)?;
    Ok((tokenizer, model))
}

/// Every size is in the shape of some weight, except the number of heads.
fn sizes(file: &Reader) -> Option<Sizes> {
    let matrix = |name: &str| {
        let shape = file.shape(name).or(file.shape(&format!("{PREFIX}{name}")))?;
        <[usize; 2]>::try_from(shape).ok().filter(|shape| !shape.contains(&0))
    };
    let up = |block: usize| matrix(&format!("h.{block}.mlp.c_fc.weight"));
    let ([vocabulary, width], [context, _]) = (matrix("wte.weight")?, matrix("wpe.weight")?);
    let [_, hidden] = up(0)?;
    let depth = (0..).map_while(up).count();
    width.is_multiple_of(HEAD_WIDTH).then_some(Sizes { vocabulary, context, width, hidden, depth })
}
