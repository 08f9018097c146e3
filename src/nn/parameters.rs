//! Everything that a model stores, as a tree of names.

use std::collections::HashSet;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use super::Mode;
use super::common::*;
use crate::escape::printable;

/// A count of steps or batches, which a checkpoint stores as a 0-d i64.
pub type Counter = Arc<AtomicU64>;

/// One named thing that a model or an optimizer stores.
#[derive(Clone, Debug)]
pub enum Entry<T: Float> {
    Parameter(Parameter<T>),
    Buffer(Parameter<T>),
    Counter(Counter),
    Generator(Arc<Mutex<Rng>>),
}

/// The parameters of a model, under dotted names such as `blocks.0.weight`.
///
/// [`Module::parameters`] builds one, and optimizers and checkpoints read it. It holds handles,
/// not copies. For loose parameters, use `Parameters::from([&a, &b])`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Parameters<T: Float = f32> {
    own: Vec<(String, Entry<T>)>,
    children: Vec<Child<T>>,
    modes: Vec<Mode>,
}

#[derive(Clone, Debug)]
struct Child<T: Float> {
    name: String,
    description: String,
    parameters: Parameters<T>,
}

impl<T: Float> Parameters<T> {
    /// An empty list.
    pub fn new() -> Self {
        Self { own: Vec::new(), children: Vec::new(), modes: Vec::new() }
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
    #[track_caller]
    pub fn child<Input>(self, name: &str, module: &(impl Module<T, Input> + ?Sized)) -> Self {
        self.with_child(name, module.describe(), module.parameters())
    }

    /// [`child`](Self::child) for a part that is not a [`Module`], such as one with two inputs.
    #[track_caller]
    pub fn group(self, name: &str, parameters: impl Into<Self>) -> Self {
        self.with_child(name, "Group".into(), parameters.into())
    }

    #[track_caller]
    fn with_child(mut self, name: &str, description: String, parameters: Self) -> Self {
        self.check_is_free(name);
        self.children.push(Child { name: name.into(), description, parameters });
        self
    }

    /// Adds a layer's training switch.
    pub fn mode(mut self, mode: &Mode) -> Self {
        self.modes.push(mode.clone());
        self
    }

    #[track_caller]
    pub(crate) fn entry(mut self, name: &str, entry: Entry<T>) -> Self {
        self.check_is_free(name);
        self.own.push((name.into(), entry));
        self
    }

    #[track_caller]
    fn check_is_free(&self, name: &str) {
        let mut names = self
            .own
            .iter()
            .map(|(name, _)| name)
            .chain(self.children.iter().map(|child| &child.name));
        assert!(
            names.all(|taken| taken != name),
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

    /// The names that [`iter`](Self::iter) gives.
    pub fn names(&self) -> Vec<String> {
        self.iter().map(|(name, _)| name).collect()
    }

    /// The parameter or buffer with this dotted name.
    pub fn get(&self, name: &str) -> Option<Parameter<T>> {
        match self.entries().into_iter().find(|(own, _)| own == name)?.1 {
            Entry::Parameter(parameter) | Entry::Buffer(parameter) => Some(parameter),
            Entry::Counter(_) | Entry::Generator(_) => None,
        }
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

    /// Sets every [`Mode`] in the list, as [`Module::train`] and [`Module::eval`] do.
    pub fn set_training(&self, training: bool) {
        self.modes.iter().for_each(|mode| mode.set_training(training));
        self.children.iter().for_each(|child| child.parameters.set_training(training));
    }

    /// The text of [`Module::summary`].
    pub(super) fn tree(&self, title: &str) -> String {
        let mut text = printable(title);
        match self.count() {
            0 => {}
            1 => text += ": 1 parameter",
            count => text += &format!(": {} parameters", with_commas(count)),
        }
        for (i, Child { name, description, parameters }) in self.children.iter().enumerate() {
            let (branch, below) = if i + 1 < self.children.len() {
                ("├─", "\n│  ")
            } else {
                ("└─", "\n   ")
            };
            text += &format!(
                "\n{branch} {}",
                parameters.tree(&format!("({name}) {description}")).replace('\n', below)
            );
        }
        text
    }
}

fn with_commas(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", with_commas(count / 1000), count % 1000)
    }
}

impl<T: Float> Default for Parameters<T> {
    fn default() -> Self {
        Self::new()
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
