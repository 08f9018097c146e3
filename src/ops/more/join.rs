//! Joining tensors together.

use super::common::*;

impl<T: Float> Tensor<T> {
    /// Joins tensors end to end along `axis`. They must agree on every other axis.
    #[doc(alias = "cat", alias = "concatenate")]
    #[track_caller]
    pub fn concat(parts: impl IntoIterator<Item: AsRef<Self>>, axis: impl Int) -> Self {
        let (parts, axis) = (Vec::from_iter(parts), axis.int());
        let parts = Vec::from_iter(parts.iter().map(AsRef::as_ref));
        let out = Array::concat(parts.iter().map(|part| part.array()), axis);
        // Each part's gradient is its own stretch of `grad_out`.
        let (mut back, mut stretches, mut start) =
            (BackFuncs::from_grad_out_alone(), Vec::new(), 0);
        for (position, part) in parts.iter().enumerate() {
            let end = start + part.size(axis);
            back.add(position, move |grad_out, _, _| grad_out.slice(axis, start..end));
            stretches.push(start..end);
            start = end;
        }
        wrap(Op::Concat(axis, stretches.into()), parts, out, back)
    }

    /// Joins tensors of one shape along a new axis, which is `axis` of the result.
    #[track_caller]
    pub fn stack(parts: impl IntoIterator<Item: AsRef<Self>>, axis: impl Int) -> Self {
        let (parts, axis) = (Vec::from_iter(parts), axis.int());
        let parts = Vec::from_iter(parts.iter().map(AsRef::as_ref));
        let out = Array::stack(parts.iter().map(|part| part.array()), axis);
        let mut back = BackFuncs::from_grad_out_alone();
        for position in 0..parts.len() {
            back.add(position, move |grad_out, _, _| grad_out.select(axis, position));
        }
        wrap(Op::Stack(axis), parts, out, back)
    }
}

impl<T> AsRef<Tensor<T>> for Tensor<T> {
    fn as_ref(&self) -> &Self {
        self
    }
}
