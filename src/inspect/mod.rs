//! Tools that show the engine's work and diagnose mistakes.

mod dry_run;
mod gradcheck;

pub use gradcheck::{GradcheckError, gradcheck};
