//! The widgets that the designers share.

pub mod alternatives;
pub mod grid;
pub mod tools;
