//! Pages to look things up in. There is no code here.

// Each page ends with links to source files, for those who read it in the repository. The first
// definition of a link wins, so those below take their place in rustdoc.

/// [`jvp`]: crate::forward_mode::jvp
/// [`hvp`]: crate::forward_mode::hvp
/// [`Dual`]: crate::Dual
/// [`jacobian`]: crate::forward_mode::jacobian
/// [`hessian`]: crate::forward_mode::hessian
/// [`grad`]: crate::grad
///
#[doc = include_str!("duals.md")]
pub mod duals {}

/// [`grad`]: crate::grad
/// [`cross_entropy_with`]: crate::nn::cross_entropy_with
///
#[doc = include_str!("pytorch.md")]
#[doc(alias("square", "rsqrt", "reciprocal", "repeat_interleave", "cumprod", "normalize", "SiLU"))]
#[doc(alias("RoPE", "rotary", "GQA", "grouped_query_attention", "grouped-query", "from_rows"))]
#[doc(alias("adaptive_avg_pool2d", "AdaptiveAvgPool2d", "apply_rotary_pos_emb", "enable_gqa"))]
pub mod pytorch {}

/// [`thread_count`]: crate::thread_count
/// [`simd_name`]: crate::simd_name
/// [`Rng`]: crate::Rng
///
#[doc = include_str!("running.md")]
pub mod running {}

#[doc = include_str!("web.md")]
pub mod web {}
