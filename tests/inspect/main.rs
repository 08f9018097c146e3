//! The tools of `ndgrad::inspect`.

mod gradcheck;
