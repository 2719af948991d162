//! What both provers are made of: a reader of textual IR, its meaning as SMT terms, and z3. None of it
//! shares code with the plugin.

pub mod ir;
pub mod lane;
pub mod machine;
pub mod solver;
pub mod term;
