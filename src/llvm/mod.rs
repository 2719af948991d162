//! The boundary with LLVM.
//!
//! `entry`, `shim`, `ir`, `builder`, `host` and `backend` wrap foreign calls, and hold all of the
//! crate's `unsafe`. The rest is safe code written on top of them.

#[allow(unsafe_code)]
mod backend;
#[allow(unsafe_code)]
mod builder;
// A test binary has no host to supply LLVM's symbols; without an entry point it needs none.
#[cfg(not(test))]
#[allow(unsafe_code)]
mod entry;
#[allow(unsafe_code)]
mod host;
#[allow(unsafe_code)]
mod ir;
#[allow(unsafe_code)]
mod shim;

mod bugs;
mod emit;
mod lift;
mod replica;
mod slice;
mod spelling;
mod vet;

pub use backend::{Backend, MachineBlock, Subtarget};
pub use bugs::Bugs;
pub use emit::Emitter;
pub use host::{Host, warn};
pub use ir::{Instruction, Opcode};
pub use lift::Lifted;
pub use replica::Replica;
pub use slice::{Slice, specimen};
pub use vet::{Vet, Vetted, vet_target};
