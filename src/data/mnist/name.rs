//! What the name of a file or a folder says about the data in it.

use std::path::Path;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Train,
    Test,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Images,
    Labels,
    /// A CSV file, which holds both.
    Table,
}

/// The parts of a name such as `emnist-digits-train-images-idx3-ubyte.gz`.
pub(super) struct Name {
    /// The words before the purpose: `emnist-digits`.
    pub(super) set: String,
    pub(super) purpose: Option<Purpose>,
    /// A guess, for a file too damaged to show its role.
    pub(super) role: Option<Role>,
    /// The words after the purpose that tell two files apart, as `100` in `mnist_train_100.csv`.
    /// Extensions and a download's ` (1)` do not: those mark copies.
    pub(super) variant: String,
}

impl Name {
    pub(super) fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let (before, purpose, after) = split_at_purpose(&name);
        let roles = || words(&name).filter_map(role);
        let role = roles().find(|&role| role == Role::Table).or(roles().last());
        let after = after.split(['.', '(']).next().unwrap_or_default();
        Self { set: telling_words(before), purpose, role, variant: telling_words(after) }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
}

/// Splits at the last word that gives a purpose, or else at the extension.
fn split_at_purpose(name: &str) -> (&str, Option<Purpose>, &str) {
    let mut parts = (name.split('.').next().unwrap_or(name), None, "");
    let mut end = 0;
    for piece in name.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let (start, word) = (end, piece.trim_end_matches(|c: char| !c.is_alphanumeric()));
        end += piece.len();
        let purpose = match word {
            "train" | "training" => Purpose::Train,
            "test" | "testing" | "t10k" => Purpose::Test,
            _ => continue,
        };
        parts = (&name[..start], Some(purpose), &name[start + word.len()..]);
    }
    parts
}

fn role(word: &str) -> Option<Role> {
    match word {
        "images" | "image" | "idx3" => Some(Role::Images),
        "labels" | "label" | "idx1" | "idx2" => Some(Role::Labels),
        "csv" | "tsv" => Some(Role::Table),
        _ => None,
    }
}

/// The words of `text`, less those that describe a format.
fn telling_words(text: &str) -> String {
    let plain = ["", "x", "y", "idx", "ubyte", "byte", "short", "int", "float", "double", "copy"];
    let telling = words(text).filter(|word| role(word).is_none() && !plain.contains(word));
    telling.collect::<Vec<_>>().join("-")
}
