//! How the entries of someone else's file become those of our model.

use std::fmt;

type Rule<R> = Box<dyn Fn(&str) -> R + Send + Sync>;

/// What a [`Loader`](super::Loader) was told. Only `renames` sees the names as the file has them.
#[derive(Default)]
pub(super) struct Rules {
    pub renames: Vec<Rule<String>>,
    pub skips: Vec<Rule<bool>>,
    pub transposes: Vec<Rule<bool>>,
}

impl Rules {
    pub fn renamed(&self, name: &str) -> String {
        self.renames.iter().fold(name.into(), |name, rename| rename(&name))
    }

    pub fn skips(&self, name: &str) -> bool {
        !name.starts_with(super::RESERVED) && self.skips.iter().any(|rule| rule(name))
    }

    pub fn transposes(&self, name: &str) -> bool {
        !name.starts_with(super::RESERVED) && self.transposes.iter().any(|rule| rule(name))
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rules").finish_non_exhaustive()
    }
}
