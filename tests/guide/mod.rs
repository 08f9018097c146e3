//! Keeps the tables of `guide::pytorch` true.

mod departures;
mod table;
