//! Keeps README.md and the tables of `guide::pytorch` true.

mod departures;
mod readme;
mod recipes;
mod table;
