//! What every part of the library promises: calls that read well, mistakes that are explained at
//! the caller's line, and values that threads may share.

mod everyday;
mod mistakes;
mod threads;
