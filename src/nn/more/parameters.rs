//! Everything that a model stores, as a tree of names.

use std::collections::{BTreeSet, HashSet};

use super::{Entry, Mode};
use crate::nn::common::*;

/// The parameters of a model, under dotted names such as `blocks.0.weight`.
///
/// [`Module::parameters`] builds one, and optimizers and checkpoints read it. It holds handles,
/// not copies. For loose parameters, use `Parameters::from([&a, &b])`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Parameters<T: Float = f32> {
    own: Vec<(String, Entry<T>)>,
    pub(super) children: Vec<Child<T>>,
    /// The names in `own` and `children`, as a set, so that a new one is checked without a search.
    taken: BTreeSet<String>,
    pub(super) modes: Vec<Mode>,
}

#[derive(Clone, Debug)]
pub(super) struct Child<T: Float> {
    pub name: String,
    pub description: String,
    pub parameters: Parameters<T>,
}

impl<T: Float> Parameters<T> {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a parameter. An `Option<&Parameter>` may be `None`, and then adds nothing.
    ///
    /// # Panics
    /// If the name is taken; so do [`buffer`](Self::buffer) and [`child`](Self::child).
    #[track_caller]
    pub fn parameter<'a>(self, name: &str, parameter: impl Into<Option<&'a Parameter<T>>>) -> Self {
        let Some(parameter) = parameter.into() else { return self };
        self.entry(name, Entry::Parameter(parameter.clone()))
    }

    /// Adds a value that is saved with the model but never trained.
    #[track_caller]
    pub fn buffer(self, name: &str, buffer: &Parameter<T>) -> Self {
        self.entry(name, Entry::Buffer(buffer.clone()))
    }

    /// Adds everything in `module`, with `name` and a dot before each of its names.
    /// A `Vec` or an `Option` is itself a module only if its layers take a tensor. For any other
    /// list, use [`children`](Self::children).
    #[track_caller]
    pub fn child<Input>(self, name: &str, module: &(impl Module<T, Input> + ?Sized)) -> Self {
        self.with_child(name, module.describe(), module.parameters())
    }

    /// Adds a list of modules, whatever their input, as `name.0`, `name.1` and so on.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let tables = [7, 12].map(|tokens| Embedding::new(tokens, 4, &mut Rng::new(0)));
    /// let list = Parameters::new().children("tables", &tables);
    /// assert_eq!(list.names(), ["tables.0.weight", "tables.1.weight"]);
    /// ```
    #[doc(alias = "ModuleList")]
    #[track_caller]
    pub fn children<Input>(self, name: &str, modules: &[impl Module<T, Input>]) -> Self {
        self.with_child(name, "Vec".into(), Self::new().numbered(modules))
    }

    /// Adds each module under its place among the children.
    pub(super) fn numbered<Input>(self, modules: &[impl Module<T, Input>]) -> Self {
        let places = self.children.len()..;
        places.zip(modules).fold(self, |list, (i, module)| list.child(&i.to_string(), module))
    }

    /// [`children`](Self::children) for parts that are not [`Module`]s, such as a decoder's blocks:
    /// `.groups("blocks", self.blocks.iter().map(Block::parameters))`.
    #[track_caller]
    pub fn groups(self, name: &str, parts: impl IntoIterator<Item = Self>) -> Self {
        let add = |list: Self, (i, part): (usize, Self)| list.group(&i.to_string(), part);
        self.with_child(name, "Vec".into(), parts.into_iter().enumerate().fold(Self::new(), add))
    }

    /// [`child`](Self::child) for a part that is not a [`Module`], such as one with two inputs.
    /// For an `Option` of any part, pass `part.as_ref().map(Part::parameters).unwrap_or_default()`.
    #[track_caller]
    pub fn group(self, name: &str, parameters: impl Into<Self>) -> Self {
        self.with_child(name, "Group".into(), parameters.into())
    }

    #[track_caller]
    fn with_child(mut self, name: &str, description: String, parameters: Self) -> Self {
        self.take_name(name);
        self.children.push(Child { name: name.into(), description, parameters });
        self
    }

    #[track_caller]
    pub(crate) fn entry(mut self, name: &str, entry: Entry<T>) -> Self {
        self.take_name(name);
        self.own.push((name.into(), entry));
        self
    }

    #[track_caller]
    fn take_name(&mut self, name: &str) {
        let was_free = self.taken.insert(name.into());
        assert!(
            was_free,
            "parameters: the name {name:?} is used twice; to join two models, give each a name, \
             as in `Parameters::new().child(\"a\", &a).child(\"b\", &b)`"
        );
    }

    /// All that is stored, in PyTorch's order. A shared parameter appears under each of its names.
    pub(crate) fn entries(&self) -> Vec<(String, Entry<T>)> {
        let mut entries = self.own.clone();
        for child in &self.children {
            let inner = child.parameters.entries().into_iter();
            entries.extend(inner.map(|(name, entry)| (format!("{}.{name}", child.name), entry)));
        }
        entries
    }

    /// Each parameter with its name. One that is shared appears once, under its first name.
    #[doc(alias = "named_parameters")]
    pub fn iter(&self) -> std::vec::IntoIter<(String, Parameter<T>)> {
        let mut seen = HashSet::new();
        let parameters = self.entries().into_iter().filter_map(|(name, entry)| match entry {
            Entry::Parameter(parameter) if seen.insert(parameter.id()) => Some((name, parameter)),
            _ => None,
        });
        Vec::from_iter(parameters).into_iter()
    }

    /// The current value of each parameter that is not frozen, as [`grads`](crate::grads) takes them.
    pub fn tensors(&self) -> Vec<Tensor<T>> {
        self.iter().map(|(_, parameter)| parameter.tensor()).filter(Tensor::needs_grad).collect()
    }

    /// The names that [`iter`](Self::iter) gives.
    pub fn names(&self) -> Vec<String> {
        self.iter().map(|(name, _)| name).collect()
    }

    /// The parameter or buffer with this dotted name.
    pub fn get(&self, name: &str) -> Option<Parameter<T>> {
        self.entries().iter().find(|(own, _)| own == name)?.1.value().cloned()
    }

    /// The number of values in all the parameters.
    #[doc(alias = "numel")]
    pub fn count(&self) -> usize {
        self.iter().map(|(_, parameter)| parameter.array().len()).sum()
    }

    /// Forgets every gradient.
    pub fn zero_grad(&self) {
        self.iter().for_each(|(_, parameter)| parameter.zero_grad());
    }

    /// [Freezes](Parameter::freeze) every parameter.
    pub fn freeze(&self) {
        self.iter().for_each(|(_, parameter)| parameter.freeze());
    }

    /// Undoes [`freeze`](Self::freeze).
    pub fn unfreeze(&self) {
        self.iter().for_each(|(_, parameter)| parameter.unfreeze());
    }
}

impl<T: Float> From<&Parameters<T>> for Parameters<T> {
    fn from(parameters: &Parameters<T>) -> Self {
        parameters.clone()
    }
}

macro_rules! from_list {
    ($($List:ty $(, $N:ident)?;)*) => {$(
        /// Names the parameters `0`, `1` and so on.
        impl<T: Float $(, const $N: usize)?> From<$List> for Parameters<T> {
            fn from(list: $List) -> Self {
                (0..list.len()).map(|i| (i.to_string(), list[i].clone())).collect()
            }
        }
    )*};
}
from_list!([&Parameter<T>; N], N; &[Parameter<T>]; &Vec<Parameter<T>>;);

/// Collects named parameters, such as a filtered [`iter`](Parameters::iter).
impl<T: Float> FromIterator<(String, Parameter<T>)> for Parameters<T> {
    fn from_iter<I: IntoIterator<Item = (String, Parameter<T>)>>(named: I) -> Self {
        named
            .into_iter()
            .fold(Self::new(), |list, (name, parameter)| list.parameter(&name, &parameter))
    }
}

impl<T: Float> IntoIterator for Parameters<T> {
    type Item = (String, Parameter<T>);
    type IntoIter = std::vec::IntoIter<Self::Item>;
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: Float> IntoIterator for &Parameters<T> {
    type Item = (String, Parameter<T>);
    type IntoIter = std::vec::IntoIter<Self::Item>;
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
