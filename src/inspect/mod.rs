//! Tools that show the engine's work, and that say where a computation went wrong.
//!
//! | Question | Tool |
//! |---|---|
//! | What does the backward pass do, step by step? | [`Graph::trace`], [`Graph::to_html`] |
//! | What does the graph look like? | [`Graph::to_svg`], [`Graph::to_dot`], [`Graph::to_mermaid`] |
//! | Is my backward function right, and if not, why? | [`gradcheck`], and [`gradgradcheck`] for second derivatives |
//! | Where did this NaN come from? | [`check_finite`] |
//! | Why does this parameter not learn? | [`unreached`] |
//!
//! They watch the real engine through [`observe`](crate::autograd::observe), on the calling thread,
//! and leave every stored gradient as they found it.

mod draw;
mod finite;
mod gradcheck;
mod graph;
mod page;
mod picture;
mod placement;
mod record;
mod steps;
mod svg;
mod text;
mod trace;
mod unreached;

pub use finite::{NonFiniteError, check_finite};
pub use gradcheck::{GradcheckError, gradcheck, gradgradcheck};
pub use graph::Graph;
pub use unreached::{Unreached, unreached};
