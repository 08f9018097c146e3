//! Finds the files of a data set, as a download or a library has left them.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::name::{Name, Purpose, Role};
use super::read::square;
use crate::io::error::in_file;
use crate::io::{Error, Result, csv, idx, npz, source};

const MAX_DEPTH: usize = 4;
/// Where the search gives up, should it be pointed at a home folder.
const MAX_ENTRIES: usize = 20_000;

/// The copies of one file, the likeliest first.
pub(super) type Copies = Vec<PathBuf>;

/// A split is IDX images and then their labels, or one CSV table. `test` may be empty.
pub(super) enum Files {
    Splits { train: Vec<Copies>, test: Vec<Copies> },
    Npz(PathBuf),
}

/// Finds the one data set in a folder, or the data set to which a file belongs.
pub(super) fn data_set(path: &Path) -> Result<Files> {
    let kind = in_file(path, || fs::metadata(path))?.file_type();
    if kind.is_file() && is_zip(path) {
        return Ok(Files::Npz(path.to_owned()));
    }
    let chosen = (!kind.is_dir()).then_some(path);
    let root = if chosen.is_some() { home(path) } else { path };
    let mut sets = BTreeMap::<_, Vec<Candidate>>::new();
    let paths = in_file(root, || walk(root, chosen.is_some()))?;
    // A folder named `test` that holds training files is a whole data set, not half of one.
    let mut homes = HashSet::from([root]);
    homes.extend(paths.iter().filter(|file| contradicts_folder(file)).flat_map(|f| f.parent()));
    for file in &paths {
        let home = file.parent().filter(|folder| homes.contains(folder)).unwrap_or(home(file));
        if let Some(file) = Candidate::new(file, home, chosen) {
            let key = (home, file.name.set.clone(), file.role == Role::Table);
            sets.entry(key).or_default().push(file);
        }
    }

    // Stray files lose to a set with more of these merits, of which the first count for most.
    let merits = |set: &[Candidate]| {
        [
            set.iter().any(|file| file.is_chosen),
            set.iter().any(|file| file.is_sound),
            set.iter().any(|file| file.name.purpose.is_some()),
            set.iter().any(|file| file.purpose() == Purpose::Train),
            set.iter().any(|file| file.home == root),
        ]
    };
    let best = sets.values().map(|set| merits(set)).max();
    let sets: Vec<_> = sets.values().filter(|set| Some(merits(set)) == best).collect();
    match sets[..] {
        _ if chosen.is_some() && best.is_none_or(|[is_chosen, ..]| !is_chosen) => {
            if kind.is_file() {
                in_file(path, || source::open(path))?; // This may say what the file is instead.
            }
            Err(Error::invalid(path, "this is neither a folder nor a file of a data set"))
        }
        [set] => files(set),
        [] => match paths.iter().filter(|file| is_keras(file)).collect::<Vec<_>>()[..] {
            [file] => Ok(Files::Npz(file.clone())),
            [] => Err(not_found(
                path,
                "no data set is here; expected IDX files such as train-images-idx3-ubyte.gz, a CSV \
                 file such as mnist_train.csv, or mnist.npz, and not inside a zip or tar archive",
            )),
            ref files => Err(several(path, files.iter().copied())),
        },
        _ => {
            let order = |file: &&Candidate| (file.purpose() == Purpose::Test, !file.is_sound);
            let examples = sets.iter().filter_map(|set| set.iter().min_by_key(order));
            Err(several(path, examples.map(|file| &file.path)))
        }
    }
}

fn contradicts_folder(file: &Path) -> bool {
    let folders = file.parent().and_then(|folder| Name::of(folder).purpose);
    Name::of(file).purpose.zip(folders).is_some_and(|(own, folders)| own != folders)
}

fn several<'a>(path: &Path, examples: impl Iterator<Item = &'a PathBuf>) -> Error {
    let list: Vec<_> = examples.map(|file| file.display().to_string()).collect();
    let (count, list) = (list.len(), list.join(", "));
    Error::invalid(path, format!("{count} data sets are here; choose one by its path: {list}"))
}

fn is_zip(path: &Path) -> bool {
    let start = File::open(path).and_then(|mut file| source::read_field(&mut file));
    start.is_ok_and(|start| start == *b"PK\x03\x04")
}

/// Whether a file is like Keras's `mnist.npz`. A damaged one goes by its name, to be reported.
fn is_keras(path: &Path) -> bool {
    let has_images = |file: npz::Reader| file.names().any(|name| name == "x_train");
    npz::Reader::open(path).map_or(path.extension() == Some("npz".as_ref()), has_images)
}

fn not_found(path: &Path, cause: impl Into<String>) -> Error {
    Error::new(path, io::Error::new(ErrorKind::NotFound, cause.into()))
}

/// The folder of the data set that a file is part of. It may be above a `train/`, or a folder
/// that an unpacker has named after the file.
fn home(file: &Path) -> &Path {
    let folder = file.parent().unwrap_or(file);
    let (name, outer) = (Name::of(file), Name::of(folder));
    let agrees = name.purpose == outer.purpose && (outer.set.is_empty() || outer.set == name.set);
    let is_wrapper = outer.purpose.is_some() && (name.purpose.is_none() || agrees);
    if is_wrapper { folder.parent().unwrap_or(folder) } else { folder }
}

/// The visible files under `root`, nearest first.
fn walk(root: &Path, wrappers_only: bool) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut seen, mut budget) = (Vec::new(), HashSet::new(), MAX_ENTRIES);
    let mut folders = VecDeque::from([(root.to_owned(), 0)]);
    while let Some((folder, depth)) = folders.pop_front() {
        let here = folder.join("."); // The parent of a bare file name is the empty path.
        let entries = match fs::read_dir(&here) {
            Err(error) if depth == 0 => return Err(error),
            Ok(entries) if seen.insert(here.canonicalize().unwrap_or(here)) => entries,
            _ => continue, // Unreadable, or reached before through a link.
        };
        let mut names = Vec::from_iter(entries.flatten().take(budget).map(|e| e.file_name()));
        budget -= names.len();
        names.sort_unstable();
        for name in names.iter().filter(|name| !name.as_encoded_bytes().starts_with(b".")) {
            let path = folder.join(name);
            match fs::metadata(&path) {
                Ok(entry) if entry.is_dir() => {
                    if depth < MAX_DEPTH && (!wrappers_only || Name::of(&path).purpose.is_some()) {
                        folders.push_back((path, depth + 1));
                    }
                }
                Ok(entry) if !entry.is_file() => {} // Opening a pipe could wait for ever.
                _ => files.push(path),
            }
        }
    }
    Ok(files)
}

/// A file that is, or is meant to be, part of a data set.
struct Candidate {
    path: PathBuf,
    home: PathBuf,
    name: Name,
    role: Role,
    /// Whether its contents show its role. If not, its name does, and reading it will say more.
    is_sound: bool,
    is_chosen: bool,
}

impl Candidate {
    fn new(path: &Path, home: &Path, chosen: Option<&Path>) -> Option<Self> {
        let mut name = Name::of(path);
        if let Some(wrapper) = path.parent().filter(|&folder| folder != home).map(Name::of) {
            if name.purpose.is_none() {
                (name.set, name.variant, name.purpose) = (wrapper.set, name.set, wrapper.purpose);
            }
            name.variant += &wrapper.variant;
            name.role = name.role.or(wrapper.role);
        }
        let is_chosen = chosen == Some(path);
        let is_expected = is_chosen || name.purpose.is_some();
        let shown = role_shown(path, is_expected || name.role == Some(Role::Table));
        let role = shown.or(name.role.filter(|_| is_expected))?;
        let (path, home) = (path.to_owned(), home.to_owned());
        Some(Self { path, home, name, role, is_sound: shown.is_some(), is_chosen })
    }

    fn purpose(&self) -> Purpose {
        self.name.purpose.unwrap_or(Purpose::Train)
    }
}

/// What the start of a file shows it to be.
fn role_shown(path: &Path, may_be_table: bool) -> Option<Role> {
    if let Ok((_, shape)) = idx::read_header(&mut source::open(path).ok()?) {
        return match shape[..] {
            [_] | [_, 1 | 8] => Some(Role::Labels),
            [_, pixels] => square(pixels).map(|_| Role::Images),
            [_, _, _] | [_, _, _, _] => Some(Role::Images),
            _ => None,
        };
    }
    let table =
        may_be_table.then(|| csv::Reader::new(source::open(path)?, csv::Options::new()))?.ok()?;
    // A narrow table is more likely to be a log of training than pictures.
    let side = (0..=2).find_map(|others| square(table.outline.columns.checked_sub(others)?))?;
    (side >= 4).then_some(Role::Table)
}

/// Sorts the files of one data set by what they are for.
fn files(set: &[Candidate]) -> Result<Files> {
    let is_table = set[0].role == Role::Table;
    let roles: &[Role] = if is_table { &[Role::Table] } else { &[Role::Images, Role::Labels] };
    let split = |purpose| Result::from_iter(roles.iter().map(|&role| copies(set, purpose, role)));
    let train = split(Purpose::Train)?;
    let has_test = set.iter().any(|file| file.purpose() == Purpose::Test);
    Ok(Files::Splits { train, test: if has_test { split(Purpose::Test)? } else { Vec::new() } })
}

fn copies(set: &[Candidate], purpose: Purpose, role: Role) -> Result<Copies> {
    let found = set.iter().filter(|file| file.purpose() == purpose && file.role == role);
    let is_variant = |file: &Candidate| !file.name.variant.is_empty();
    let doubts = |file: &&Candidate| (!file.is_chosen, !file.is_sound, is_variant(file));
    let first = found.clone().min_by_key(doubts).ok_or_else(|| missing(set, purpose, role))?;
    let mut copies = vec![first.path.clone()];
    for other in found.filter(|file| !first.is_chosen && file.path != first.path) {
        if other.name.variant == first.name.variant {
            copies.push(other.path.clone());
        } else if other.is_sound && is_variant(first) {
            // `train.csv` is the real thing beside `train_small.csv`, but two variants are a choice.
            let cause = format!("{} could be meant instead; move one away", other.path.display());
            return Err(Error::invalid(&first.path, cause));
        }
    }
    Ok(copies)
}

/// Names a missing file as it would usually be named.
fn missing(set: &[Candidate], purpose: Purpose, role: Role) -> Error {
    let Candidate { home, name, .. } = &set[0];
    let prefix = if name.set.is_empty() { String::new() } else { format!("{}-", name.set) };
    let (word, use_) = match purpose {
        Purpose::Train => ("train", "training"),
        Purpose::Test => (if prefix.is_empty() { "t10k" } else { "test" }, "test"),
    };
    let (ending, what) = match role {
        Role::Images => ("-images-idx3-ubyte", "images"),
        Role::Labels => ("-labels-idx1-ubyte", "labels"),
        Role::Table => (".csv", "examples"),
    };
    let cause = format!("the {use_} {what} are missing, under this or any similar name");
    not_found(&home.join(format!("{prefix}{word}{ending}")), cause)
}
