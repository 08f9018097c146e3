//! Einstein summation, lowered onto indexing, permute, sum, reshape and matmul.

use std::collections::HashMap;

use super::*;

impl<T: Float> Array<T> {
    /// Einstein summation; see [`Tensor::einsum`](crate::Tensor::einsum).
    #[track_caller]
    pub fn einsum(equation: &str, operands: impl IntoIterator<Item: AsRef<Self>>) -> Self {
        einsum(equation, operands.into_iter().map(|array| array.as_ref().clone()).collect())
    }
}

/// What [`einsum`] asks of an operand. Arrays and tensors both have these methods, so the one
/// lowering serves both.
pub trait Factor: Sized {
    fn shape(&self) -> &[usize];
    #[track_caller]
    fn permute(&self, axes: &[usize]) -> Self;
    #[track_caller]
    fn reshape(&self, shape: &[usize]) -> Self;
    #[track_caller]
    fn sum_over(&self, axes: &[usize]) -> Self;
    #[track_caller]
    fn getitem(&self, indices: &[Array<usize>]) -> Self;
    #[track_caller]
    fn matmul(&self, other: &Self) -> Self;
}

impl<T: Float> Factor for Array<T> {
    fn shape(&self) -> &[usize] {
        Array::shape(self)
    }
    fn permute(&self, axes: &[usize]) -> Self {
        Array::permute(self, axes)
    }
    fn reshape(&self, shape: &[usize]) -> Self {
        Array::reshape(self, shape)
    }
    fn sum_over(&self, axes: &[usize]) -> Self {
        Array::sum_over(self, axes)
    }
    fn getitem(&self, indices: &[Array<usize>]) -> Self {
        Array::getitem(self, indices)
    }
    fn matmul(&self, other: &Self) -> Self {
        Array::matmul(self, other)
    }
}

/// Multiplies the operands from left to right. Each product sums over the letters that neither
/// the output nor a later operand needs.
#[track_caller]
pub fn einsum<F: Factor>(equation: &str, operands: Vec<F>) -> F {
    let shapes: Vec<&[usize]> = operands.iter().map(F::shape).collect();
    let (inputs, output) = match parse(equation, &shapes) {
        Ok(parsed) => parsed,
        Err(problem) => {
            panic!("einsum: cannot apply {equation:?} to shapes {shapes:?}: {problem}")
        }
    };
    let mut result: Option<Term<F>> = None;
    for (i, values) in operands.into_iter().enumerate() {
        let term = Term { values, letters: inputs[i].clone() }.without_repeats();
        let needed_later = [&output[..], &inputs[i + 1..].concat()].concat();
        result = Some(match result {
            Some(so_far) => so_far.times(term, &needed_later),
            None => term,
        });
    }
    result.expect("an equation has an operand").arranged(&output)
}

/// The letters of each operand, and of the output.
#[inline]
fn parse(equation: &str, shapes: &[&[usize]]) -> Result<(Vec<Vec<char>>, Vec<char>), String> {
    let letters = |text: &str| Vec::from_iter(text.chars().filter(|c| !c.is_whitespace()));
    let (inputs, output) = equation.split_once("->").ok_or("write the output after `->`")?;
    let (inputs, output) = (Vec::from_iter(inputs.split(',').map(letters)), letters(output));
    if let Some(other) = inputs.iter().flatten().chain(&output).find(|c| !c.is_ascii_alphabetic()) {
        return Err(format!("{other:?} is not a letter"));
    }
    if !inputs.iter().map(Vec::len).eq(shapes.iter().map(|shape| shape.len())) {
        return Err("each operand needs one letter for each of its axes".into());
    }
    let mut sizes = HashMap::new();
    for (letter, size) in inputs.concat().into_iter().zip(shapes.concat()) {
        if let Some(other) = sizes.insert(letter, size).filter(|&other| other != size) {
            return Err(format!("{letter:?} stands for both {other} and {size}"));
        }
    }
    match output.iter().find(|letter| sizes.remove(letter).is_none()) {
        Some(letter) => Err(format!("{letter:?} in the output is repeated, or in no operand")),
        None => Ok((inputs, output)),
    }
}

/// An operand, or a product of some, with a letter for each axis.
struct Term<F> {
    values: F,
    letters: Vec<char>,
}

impl<F: Factor> Term<F> {
    fn axis(&self, letter: char) -> usize {
        self.letters.iter().position(|&own| own == letter).expect("the term has the letter")
    }

    fn sizes(&self, letters: &[char]) -> Vec<usize> {
        letters.iter().map(|&letter| self.values.shape()[self.axis(letter)]).collect()
    }

    fn letters_where(&self, keep: impl Fn(&char) -> bool) -> Vec<char> {
        self.letters.iter().copied().filter(keep).collect()
    }

    /// Takes the diagonal wherever a letter repeats, by indexing both axes with the same indices.
    #[track_caller]
    fn without_repeats(self) -> Self {
        let firsts =
            self.letters.iter().enumerate().filter(|&(axis, &letter)| self.axis(letter) == axis);
        let letters: Vec<char> = firsts.map(|(_, &letter)| letter).collect();
        if letters == self.letters {
            return self;
        }
        let index_of = |letter: &char| {
            let axis = letters.iter().position(|own| own == letter).expect("every letter is kept");
            Array::from_fn(self.sizes(&letters), |index| index[axis])
        };
        let indices: Vec<Array<usize>> = self.letters.iter().map(index_of).collect();
        Self { values: self.values.getitem(&indices), letters }
    }

    /// The values with the axes `wanted`, in that order, and summed over all others.
    #[track_caller]
    fn arranged(&self, wanted: &[char]) -> F {
        let unwanted = self.letters_where(|letter| !wanted.contains(letter));
        let order = Vec::from_iter(wanted.iter().chain(&unwanted).map(|&letter| self.axis(letter)));
        let moved = self.values.permute(&order);
        let summed = Vec::from_iter(wanted.len()..order.len());
        if summed.is_empty() { moved } else { moved.sum_over(&summed) }
    }

    /// The values with one axis for each group of letters.
    #[track_caller]
    fn grouped(&self, groups: [&[char]; 3]) -> F {
        self.arranged(&groups.concat())
            .reshape(&groups.map(|group| self.sizes(group).iter().product::<usize>()))
    }

    /// The product, as `[batch, rows, inner]` times `[batch, inner, columns]`.
    #[track_caller]
    fn times(self, other: Self, needed: &[char]) -> Self {
        let batch = self.letters_where(|l| other.letters.contains(l) && needed.contains(l));
        let inner = self.letters_where(|l| other.letters.contains(l) && !needed.contains(l));
        let rows = self.letters_where(|l| !other.letters.contains(l) && needed.contains(l));
        let columns = other.letters_where(|l| !self.letters.contains(l) && needed.contains(l));
        let left = self.grouped([&batch, &rows, &inner]);
        let product = left.matmul(&other.grouped([&batch, &inner, &columns]));
        let shape = [self.sizes(&batch), self.sizes(&rows), other.sizes(&columns)].concat();
        Self { values: product.reshape(&shape), letters: [batch, rows, columns].concat() }
    }
}
