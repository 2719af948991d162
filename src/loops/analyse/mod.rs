//! Finds out what a loop does. Nothing here changes the function, or knows how a mask is used.

pub mod access;
pub mod body;
mod control;
pub mod eligible;
pub mod lanes;
pub mod operation;
pub mod path;
pub mod read;
pub mod scope;
pub mod stock;
