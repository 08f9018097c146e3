//! MNIST, and every data set that is shaped like it: small grey pictures, each with a class.

mod find;
mod name;
mod read;

use std::path::{Path, PathBuf};

use self::find::{Copies, Files};
use self::read::Examples;
use crate::array::Array;
use crate::io::error::in_file;
use crate::io::source::{self, Source};
use crate::io::{Error, Result, npz};

/// Pictures and their classes, split for training and testing: MNIST, Fashion-MNIST, KMNIST,
/// EMNIST, QMNIST, or your own in the same formats.
///
/// ```no_run
/// let mnist = ndgrad::data::Mnist::load("examples/mnist/data")?;
/// assert_eq!(mnist.train.images.shape(), [60_000, 28, 28]);
/// assert_eq!(mnist.test.labels.shape(), [10_000]);
/// assert_eq!((mnist.classes, mnist.held_out), (10, false));
/// # Ok::<(), ndgrad::io::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mnist {
    /// The examples to train on. There is at least one.
    pub train: Split,
    /// The examples to test on. There is at least one.
    pub test: Split,
    /// One more than the highest label. EMNIST's letters, numbered 1 to 26, give 27.
    pub classes: usize,
    /// Whether the data had no labelled test set, so that `test` is the last fifth of the training
    /// examples, which `train` leaves out. If they are sorted by class, it is every fifth instead.
    pub held_out: bool,
    /// The files that make up the data set, with any spare copies. Data from bytes has none.
    pub files: Vec<PathBuf>,
}

/// Some examples of an [`Mnist`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Split {
    /// The pixels, from 0 to 255, with shape `[examples, rows, columns]`.
    pub images: Array<u8>,
    /// The classes, with shape `[examples]`.
    pub labels: Array<usize>,
}

impl Mnist {
    /// Finds the data set in a folder, or up to four folders below it, and reads it.
    ///
    /// A file's contents tell what it is, and a word of its name tells its split: `train`, or
    /// `test` or `t10k`, in any letter case. What comes before that word names the data set.
    ///
    /// | Format, gzipped or not | Holds |
    /// |---|---|
    /// | IDX, any element type | Images `[n, rows, columns]`, or square ones as `[n, pixels]` |
    /// | IDX, any element type | Labels `[n]`, or QMNIST's `[n, 8]` with the class first |
    /// | CSV | In each row a label, then the pixels of a square picture |
    /// | CSV | The same after a row number, under a header such as pandas' `,label,pixel0,…` |
    ///
    /// Keras's `mnist.npz` is read too: any `.npz` with the arrays `x_train` and `y_train`, and
    /// perhaps `x_test` and `y_test`. Give its path, or a folder that has no other data set.
    ///
    /// Pictures come as they are stored. EMNIST stores its own transposed, so they lie on their
    /// side: `images.transpose(1, 2)` sets them upright.
    ///
    /// Pixels are whole numbers from 0 to 255, or else all lie between 0 and 1 and are scaled up.
    /// Labels are whole numbers below 10,000. If there is no test set, or it has no labels, as on
    /// Kaggle, one is [held out](Self::held_out).
    ///
    /// Hidden files are passed over. Of several copies of a file, packed or not, the first sound
    /// one is read. A data set in the folder itself is preferred to those below it. To choose among
    /// several, give the path of any file of the one that you want. The search takes the nearest
    /// folders first, and ends after 20,000 entries.
    ///
    /// # Errors
    /// If there is no data set or more than one, if a file is missing or damaged, or if the files
    /// do not agree on the number of examples or the size of a picture.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        match find::data_set(path.as_ref())? {
            Files::Npz(path) => {
                let file = npz::Reader::open(&path)?;
                let read = |names| read::npz(&file, &path, names);
                let train = read(["x_train", "y_train"])?;
                let has_test = file.names().any(|name| name == "y_test");
                let test = has_test.then(|| read(["x_test", "y_test"])).transpose()?;
                Self::new(train, test, vec![path])
            }
            Files::Splits { train, test } => {
                let cause = "the rows hold pixels alone; each needs its label first";
                let examples = read_split(&train)?.ok_or(Error::invalid(&train[0][0], cause))?;
                Self::new(examples, read_split(&test)?, [train.concat(), test.concat()].concat())
            }
        }
    }

    /// Reads the bytes of one IDX file of images and one of labels, gzipped or not, and
    /// [holds out](Self::held_out) a fifth of them for testing.
    ///
    /// ```
    /// let images = std::fs::read("examples/mnist/data/t10k-images-idx3-ubyte.gz")?;
    /// let labels = std::fs::read("examples/mnist/data/t10k-labels-idx1-ubyte.gz")?;
    /// let mnist = ndgrad::data::Mnist::from_bytes(&images, &labels)?;
    /// assert_eq!((mnist.train.labels.len(), mnist.test.labels.len()), (8_000, 2_000));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`load`](Self::load). The error's path is `<images>` or `<labels>`.
    pub fn from_bytes(images: &[u8], labels: &[u8]) -> Result<Self> {
        let (images_path, labels_path) = (Path::new("<images>"), Path::new("<labels>"));
        let pictures =
            in_file(images_path, || read::idx_pictures(source::unpack(Box::new(images))?))?;
        let labels = in_file(labels_path, || read::idx_labels(source::unpack(Box::new(labels))?))?;
        let examples = in_file(labels_path, || Examples::new(pictures, labels, images_path))?;
        Self::new(examples, None, Vec::new())
    }

    fn new(train: Examples, test: Option<Examples>, files: Vec<PathBuf>) -> Result<Self> {
        let held_out = test.is_none();
        let [train, test] = train.with_test(test)?;
        let classes = 1 + train.labels.iter().chain(test.labels.iter()).fold(0, usize::max);
        Ok(Self { train, test, classes, held_out, files })
    }
}

/// Reads the files of one split. `None` if there are none, or they hold no labels.
fn read_split(files: &[Copies]) -> Result<Option<Examples>> {
    match files {
        [images, labels] => {
            let (labels, path) = first_sound(labels, read::idx_labels)?;
            let (pictures, images_path) = first_sound(images, read::idx_pictures)?;
            in_file(path, || Examples::new(pictures, labels, images_path).map(Some))
        }
        [table] => {
            let ((pictures, labels), path) = first_sound(table, read::csv)?;
            in_file(path, || labels.map(|labels| Examples::new(pictures, labels, path)).transpose())
        }
        _ => Ok(None),
    }
}

/// Reads the first of some copies of a file that can be read. If none can, blames the first.
fn first_sound<T>(
    copies: &[PathBuf],
    read: fn(Source<'static>) -> std::io::Result<T>,
) -> Result<(T, &Path)> {
    let mut attempts =
        copies.iter().map(|path| in_file(path, || Ok((read(source::open(path)?)?, &**path))));
    let first = attempts.next().expect("a file has at least one copy");
    first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))
}
