//! The built `shinchaku`, run as a person or a script would run it.

mod harness;
mod manners;
mod probes;
mod sessions;
