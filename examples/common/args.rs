//! A command line of `--name value` or `--name=value` pairs.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use super::Stop;

/// The flags that were given. Of a flag given twice, the last value counts.
pub struct Args(Vec<(&'static str, OsString)>);

impl Args {
    /// Pairs each of `words` that is one of `names` with its value. `--help` stops with `help`.
    pub fn parse(
        words: impl IntoIterator<Item = OsString>,
        names: &[&'static str],
        help: &'static str,
    ) -> Result<Self, Stop> {
        let mut words = words.into_iter();
        let mut pairs = Vec::new();
        while let Some(word) = words.next() {
            let (name, value) = match word.to_str() {
                Some("--help" | "-h") => return Err(Stop::Help(help)),
                Some(word) => word.split_once('=').map_or((word, None), |(a, b)| (a, Some(b))),
                None => {
                    let advice = "give such a path as a word of its own, after its flag";
                    return Err(Stop::BadFlag(format!("{word:?} is not UTF-8; {advice}")));
                }
            };
            let Some(&name) = names.iter().find(|&&known| known == name) else {
                return Err(Stop::BadFlag(format!("there is no flag \"{name}\"")));
            };
            // In `--save --epochs 1`, the user has forgotten the file, not named it `--epochs`.
            let next = || words.next().filter(|word| !word.as_encoded_bytes().starts_with(b"--"));
            match value.map(OsString::from).or_else(next) {
                Some(value) => pairs.push((name, value)),
                None => return Err(Stop::BadFlag(format!("{name} needs a value"))),
            }
        }
        Ok(Self(pairs))
    }

    /// A flag's value as a path, which need not be UTF-8.
    pub fn path(&self, name: &str) -> Result<Option<PathBuf>, Stop> {
        match self.raw(name) {
            Some(raw) if raw.is_empty() => Err(Stop::BadFlag(format!("{name} needs a value"))),
            raw => Ok(raw.map(PathBuf::from)),
        }
    }

    /// A flag's value as a whole number within `range`.
    pub fn whole<N: FromStr + PartialOrd + Display>(
        &self,
        name: &str,
        range: RangeInclusive<N>,
    ) -> Result<Option<N>, Stop> {
        let wanted = format!("a whole number from {} to {}", range.start(), range.end());
        self.value(name, &wanted, |text| text.parse().ok().filter(|n| range.contains(n)))
    }

    /// A flag's value as `read` understands it. If it does not, the error says what is `wanted`.
    pub fn value<V>(
        &self,
        name: &str,
        wanted: &str,
        read: impl FnOnce(&str) -> Option<V>,
    ) -> Result<Option<V>, Stop> {
        let Some(raw) = self.raw(name) else { return Ok(None) };
        match raw.to_str().and_then(read) {
            None => {
                Err(Stop::BadFlag(format!("{name} must be {wanted}, not \"{}\"", raw.display())))
            }
            value => Ok(value),
        }
    }

    fn raw(&self, name: &str) -> Option<&OsStr> {
        self.0.iter().rfind(|(given, _)| *given == name).map(|(_, value)| value.as_os_str())
    }
}
