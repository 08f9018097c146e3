//! A backward pass that shows its work.

use super::graph::Graph;
use super::steps::{Pass, Share, Step};
use super::text::{brief, is_summarised};
use crate::escape::printable;
use crate::{Array, Float};

impl<T: Float> Graph<T> {
    /// Runs the real backward pass, and tells each step: the op and its line, the gradient that
    /// comes in, the gradient that goes to each parent, each sum that undoes a broadcast, and the
    /// running total where paths meet. A tensor with no name goes by the number of its step.
    ///
    /// Arrays of up to 12 elements appear as numbers, and others as shape and norm. Numbers
    /// are rounded to four or five digits. The stored gradients stay as they were.
    pub fn trace(&self) -> String {
        if !self.end.needs_grad() {
            return "This tensor is a constant, so no gradient flows back from it.\n".into();
        }
        let pass = Pass::new(self);
        let mut text = String::new();
        for (Step { tensor, grad, shares }, number) in pass.steps.iter().zip(1..) {
            text += &format!("step {number}: {}", pass.call(tensor, usize::MAX));
            text.extend(tensor.recipe().map(|op| format!(" at {}", printable(op.location()))));
            text += &format!("\n  gradient in: {}\n", brief(grad));
            for Share { position, parent, grad, sums, meeting } in shares {
                let name = pass.name(parent);
                text += &format!("  to {name} (argument {position}): {}\n", brief(grad));
                for (before, after) in sums {
                    let (wide, own, before) = (before.shape(), after.shape(), brief(before));
                    text += &format!("    unbroadcast {wide:?} to {own:?}: the sum of {before}\n");
                }
                if let Some((earlier, total)) = meeting {
                    let [earlier, grad, total] = [earlier, grad, total].map(term);
                    text += &format!("    paths meet at {name}: {earlier} + {grad} = {total}\n");
                }
            }
        }
        text
    }
}

/// One term of a sum. Norms do not add, so the brackets keep a summary in one piece.
fn term<T: Float>(array: &Array<T>) -> String {
    if is_summarised(array) { format!("({})", brief(array)) } else { brief(array) }
}
