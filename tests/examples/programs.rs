//! The examples themselves, included by path.

#![allow(dead_code, reason = "most of the examples' `main`s are not called")]
#![allow(clippy::duplicate_mod, reason = "each example includes `common` for itself")]

#[path = "../../examples/course/figures/main.rs"]
pub mod figures;
#[path = "../../examples/gpt/main.rs"]
pub mod gpt;
#[path = "../../examples/gpt2/main.rs"]
pub mod gpt2;
#[path = "../../examples/course/grade/main.rs"]
pub mod grade;
#[path = "../../examples/course/lab/main.rs"]
pub mod lab;
#[path = "../../examples/mnist/main.rs"]
pub mod mnist;
#[path = "../../examples/moons.rs"]
pub mod moons;
#[path = "../../examples/newton.rs"]
pub mod newton;
#[path = "../../examples/scalar.rs"]
pub mod scalar;
#[path = "../../examples/spring.rs"]
pub mod spring;
#[path = "../../examples/vae/main.rs"]
pub mod vae;
