//! The files of the `gpt2` example, which the stage of that name shares.

#![allow(dead_code, reason = "the grader uses only a part of each")]

use super::super::common;

#[path = "../../../gpt2/folder.rs"]
pub mod folder;
#[path = "../../../gpt2/letters.rs"]
pub mod letters;
#[path = "../../../gpt2/model.rs"]
pub mod model;
#[path = "../../../gpt2/prompt.rs"]
pub mod prompt;
#[path = "../../../gpt2/stream.rs"]
pub mod stream;
#[path = "../../../gpt2/tokenizer.rs"]
pub mod tokenizer;
