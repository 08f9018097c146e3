//! A model's whole state in memory, for early stopping and target networks.
//!
//! A loop over `parameters()` is not enough for a copy: it misses the buffers, such as the running
//! statistics of batch norm. Import [`State`] to get the two methods.
//!
//! ```
//! # use ndgrad::prelude::*;
//! use ndgrad::checkpoint::state::State;
//!
//! let mut rng = Rng::new(0);
//! let mut network = || Sequential::new(Linear::new(4, 2, &mut rng)).then(BatchNorm::new(2));
//! let (online, target) = (network(), network());
//! let x = Tensor::randn([8, 4], &mut rng);
//! let _ = online.forward(&x); // This moves the running statistics.
//!
//! target.load_state_dict(&online.state_dict());
//! online.eval();
//! target.eval();
//! assert_eq!(target.forward(&x).array(), online.forward(&x).array());
//! ```

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use super::fit::{self, NewValues, Shapes};
use crate::io::error::quoted;
use crate::nn::{Entry, Module, Parameters};
use crate::{Array, Float};

/// The parameters, buffers and counters of a model at one moment, by name. Unlike PyTorch's, it
/// does not change as training goes on. Values are copied only when the model first writes to them.
///
/// Gradients, the mode, and the generator of a [`Dropout`](crate::nn::Dropout) are not in it.
#[derive(Clone, Debug)]
#[must_use]
pub struct StateDict<T: Float = f32> {
    arrays: BTreeMap<String, Array<T>>,
    counts: BTreeMap<String, u64>,
}

impl<T: Float> StateDict<T> {
    /// The value of the parameter or buffer with this dotted name.
    pub fn get(&self, name: &str) -> Option<&Array<T>> {
        self.arrays.get(name)
    }

    fn load_into(&self, parameters: &Parameters<T>) -> Result<(), String> {
        let entries = parameters.entries();
        let arrays = self.arrays.iter().map(|(name, array)| (&**name, array.shape().to_vec()));
        let counts = self.counts.keys().map(|name| (&**name, Vec::new()));
        let shapes: Shapes = arrays.chain(counts).collect();
        fit::check(&entries, &shapes, &fit::absent(&entries, &shapes))
            .map_err(|faults| format!("the state {faults}"))?;

        let (mut values, mut counts) = (NewValues::default(), Vec::new());
        for (name, entry) in &entries {
            match (entry, self.arrays.get(name), self.counts.get(name)) {
                (Entry::Generator(_), ..) | (_, None, None) => {}
                (Entry::Parameter(own) | Entry::Buffer(own), Some(new), _) => {
                    values.add(name, own, new.clone())?;
                }
                (Entry::Counter(counter), _, Some(&count)) => counts.push((counter, count)),
                _ => return Err(format!("{} is a count on one side only", quoted(name))),
            }
        }
        values.set();
        counts.into_iter().for_each(|(counter, count)| counter.store(count, Relaxed));
        Ok(())
    }
}

/// Copies the state of any [`Module`], or of [`Parameters`], out and in again.
///
/// These are not methods of `Module`, where they would hide or clash with your own of the same
/// names. `Kind` is always inferred: it only keeps the two implementations apart.
pub trait State<T: Float, Kind> {
    /// A copy of every parameter, buffer and counter.
    fn state_dict(&self) -> StateDict<T>;

    /// Sets every parameter, buffer and counter. Gradients, and what is frozen, stay as they are.
    ///
    /// # Panics
    /// If `state` does not fit, by the rules of [`load`](super::load). Nothing is changed then.
    #[track_caller]
    fn load_state_dict(&self, state: &StateDict<T>);
}

impl<T: Float> State<T, ()> for Parameters<T> {
    fn state_dict(&self) -> StateDict<T> {
        let (mut arrays, mut counts) = (BTreeMap::new(), BTreeMap::new());
        for (name, entry) in self.entries() {
            match entry {
                Entry::Parameter(own) | Entry::Buffer(own) => _ = arrays.insert(name, own.array()),
                Entry::Counter(counter) => _ = counts.insert(name, counter.load(Relaxed)),
                Entry::Generator(_) => {}
            }
        }
        StateDict { arrays, counts }
    }

    fn load_state_dict(&self, state: &StateDict<T>) {
        if let Err(fault) = state.load_into(self) {
            panic!("load_state_dict: {fault}");
        }
    }
}

impl<T: Float, Input, M: Module<T, Input> + ?Sized> State<T, (Input,)> for M {
    fn state_dict(&self) -> StateDict<T> {
        self.parameters().state_dict()
    }

    fn load_state_dict(&self, state: &StateDict<T>) {
        self.parameters().load_state_dict(state);
    }
}
