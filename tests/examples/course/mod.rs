//! The course: its book, and the machinery in `examples/course/`.

mod figures;
mod grade;
mod lab;
mod notes;
mod platforms;
mod runs;
mod solution;
