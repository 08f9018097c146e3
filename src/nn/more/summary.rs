//! Printing a model as a tree.

use std::fmt;

use super::parameters::Child;
use crate::escape::printable;
use crate::nn::*;
use crate::number::Float;

/// The text of [`Module::summary`]: a line for `title`, and a branch for each child.
pub fn tree<T: Float>(title: &str, parameters: &Parameters<T>) -> String {
    let mut text = printable(title);
    match parameters.count() {
        0 => {}
        1 => text += ": 1 parameter",
        count => text += &format!(": {} parameters", with_commas(count)),
    }
    let children = &parameters.children;
    for (i, Child { name, description, parameters }) in children.iter().enumerate() {
        let is_last = i + 1 == children.len();
        let (branch, below) = if is_last { ("└─", "\n   ") } else { ("├─", "\n│  ") };
        let subtree = tree(&format!("({name}) {description}"), parameters);
        text += &format!("\n{branch} {}", subtree.replace('\n', below));
    }
    text
}

/// `Mlp`, from `ndgrad::nn::linear::Mlp<f32>`.
pub fn short_name(type_name: &str) -> String {
    let path = type_name.split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or_default().into()
}

fn with_commas(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", with_commas(count / 1000), count % 1000),
    }
}

/// Lets `{}` print each built-in layer as its [`Module::summary`].
macro_rules! display_as_summary {
    ($($Layer:ident)*; $($Plain:ident)*) => {
        $(impl<T: Float> fmt::Display for $Layer<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.summary())
            }
        })*
        $(impl fmt::Display for $Plain {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&Module::<f32>::summary(self))
            }
        })*
    };
}
display_as_summary!(
    Linear Mlp Conv1d Conv2d ConvTranspose2d Embedding LayerNorm BatchNorm
    RmsNorm GroupNorm Lstm Gru MultiheadAttention;
    Relu LeakyRelu Gelu Tanh Sigmoid Flatten MaxPool2d AvgPool2d Dropout
);
