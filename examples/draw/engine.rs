//! What runs in the page, as WebAssembly: the network, and its backward pass aimed at the picture.
//!
//! JavaScript can pass only numbers to these functions, but it can read and write our memory. So it
//! leaves an argument in the mailbox, makes the call, and finds the answer there.

#![allow(unsafe_code, reason = "an export must keep its name, and two such names could clash")]

#[path = "../mnist/lenet.rs"]
mod lenet;

use std::sync::{LazyLock, Mutex};

use ndgrad::{checkpoint::Loader, prelude::*};

static MODEL: LazyLock<Sequential> = LazyLock::new(|| lenet::lenet([28, 28], 10, &mut Rng::new(0)));
static MAILBOX: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Makes the mailbox `length` bytes long, keeping what it holds, and gives its address.
#[unsafe(no_mangle)]
pub extern "C" fn mailbox(length: usize) -> *mut u8 {
    let mut bytes = MAILBOX.lock().unwrap();
    bytes.resize(length, 0);
    bytes.as_mut_ptr()
}

/// Takes a safetensors file as the weights. They are frozen, since only the picture will change.
#[unsafe(no_mangle)]
pub extern "C" fn load() {
    Loader::new(MODEL.parameters()).load_bytes(&MAILBOX.lock().unwrap()).unwrap();
    MODEL.parameters().freeze();
}

/// Takes 784 pixels. Answers with the ten probabilities, the gradient of the loss −log p(`class`)
/// for each pixel, and the pixels after one step down that gradient.
#[unsafe(no_mangle)]
pub extern "C" fn look(class: usize) {
    let mut bytes = MAILBOX.lock().unwrap();
    let pixels = bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect();
    let picture = Tensor::from(Array::from_vec(pixels, [1, 1, 28, 28])).requires_grad();

    let logits = MODEL.forward(&picture);
    // Softmax ignores this subtraction. It keeps the gradient true where p(class) rounds to 1.
    let logits = &logits - logits.select(1, class);
    cross_entropy(&logits, &Array::from_vec(vec![class], [1])).sum().backward();
    let gradient = picture.grad().unwrap();

    // Gradient descent, at the rate that changes the steepest pixel by 0.1. Black is 0 and white 1.
    let rate = 0.1 / gradient.abs().max().item().max(1e-30);
    let next = (picture.array() - &gradient * rate).clamp(0.0, 1.0);
    let answer = [logits.array().softmax(-1), gradient, next];
    *bytes = answer.iter().flat_map(Array::to_vec).flat_map(f32::to_le_bytes).collect();
}
