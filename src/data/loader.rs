//! Step 11: cutting a data set into batches.

use crate::{Array, Element, Rng};

/// Serves inputs and their targets in batches. The first axis of both counts the examples.
///
/// ```
/// # use ndgrad::prelude::*;
/// let loader = DataLoader::new(Array::zeros([10, 3]), Array::from(0..10), 4);
/// let mut rng = Rng::new(0);
/// let sizes: Vec<usize> = loader.shuffled(&mut rng).map(|(_inputs, labels)| labels.len()).collect();
/// assert_eq!(sizes, [4, 4, 2]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct DataLoader<X: Element = f32, Y: Element = usize> {
    inputs: Array<X>,
    targets: Array<Y>,
    batch_size: usize,
    drop_last: bool,
}

impl<X: Element, Y: Element> DataLoader<X, Y> {
    /// A loader whose last batch holds whatever is left over.
    ///
    /// # Panics
    /// If the two arrays hold different numbers of examples, or `batch_size` is 0.
    #[track_caller]
    pub fn new(inputs: Array<X>, targets: Array<Y>, batch_size: usize) -> Self {
        let (x, y) = (inputs.shape(), targets.shape());
        assert!(
            inputs.ndim() > 0 && targets.ndim() > 0 && x[0] == y[0],
            "DataLoader: inputs of shape {x:?} and targets of shape {y:?} must have the same first axis"
        );
        assert!(batch_size > 0, "DataLoader: the batch size must be at least 1");
        // Rows are quickest to pick when each lies in one piece.
        let (inputs, targets) = (inputs.contiguous(), targets.contiguous());
        Self { inputs, targets, batch_size, drop_last: false }
    }

    /// Leaves out a last batch that would be smaller than the others.
    pub fn drop_last(self) -> Self {
        Self { drop_last: true, ..self }
    }

    /// The number of batches in one pass.
    pub fn len(&self) -> usize {
        let examples = self.inputs.size(0);
        if self.drop_last { examples / self.batch_size } else { examples.div_ceil(self.batch_size) }
    }

    /// Whether a pass has no batches.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One pass over the examples, in their stored order.
    pub fn iter(&self) -> impl Iterator<Item = (Array<X>, Array<Y>)> {
        self.batches((0..self.inputs.size(0)).collect())
    }

    /// One pass over the examples, in an order drawn from `rng`. Call it again for each epoch.
    // `use<…>` lists what the batches borrow. It leaves out `rng`, which is free again at once.
    pub fn shuffled(
        &self,
        rng: &mut Rng,
    ) -> impl Iterator<Item = (Array<X>, Array<Y>)> + use<'_, X, Y> {
        let mut order: Vec<usize> = (0..self.inputs.size(0)).collect();
        rng.shuffle(&mut order); // Fisher and Yates: from the end, swap each with one at or before it.
        self.batches(order)
    }

    /// Every batch in turn. Each is made only when it is asked for.
    fn batches(&self, order: Vec<usize>) -> impl Iterator<Item = (Array<X>, Array<Y>)> {
        (0..self.len()).map(move |index| self.batch(&order, index))
    }

    /// Batch number `index`, when the examples are taken in this `order`.
    fn batch(&self, order: &[usize], index: usize) -> (Array<X>, Array<Y>) {
        let start = index * self.batch_size;
        let end = order.len().min(start + self.batch_size);
        let rows = Array::from(&order[start..end]);
        (self.inputs.getitem(&rows), self.targets.getitem(&rows))
    }
}
