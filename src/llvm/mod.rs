//! Bindings to LLVM, through its C API and `cpp-shim`. Nothing here makes a decision.
//!
//! A handle such as [`Value`] borrows the [`Body`] that owns what it points to, and erasing an
//! instruction needs that body exclusively. So no handle outlives its instruction or its module,
//! which is what "live" means in the safety comments.

mod backend;
mod body;
mod builder;
mod cfg;
mod control;
mod encoding;
mod evolution;
mod function;
mod handle;
mod host;
mod instruction;
mod loops;
mod module;
mod outline;
mod process;
mod shim;
mod value;

pub use backend::{Backend, Bytes, MachineBlock, Subtarget, Work};
#[cfg(test)]
pub use backend::{Demand, Operand};
pub use body::Body;
pub use builder::Builder;
pub use cfg::Twins;
pub use evolution::Affine;
pub use function::{FUNCTION_INDEX, Offsets};
pub use handle::{Attribute, BasicBlock, Function, Instruction, Loop, Scev, Ty, Use, Value};
pub use host::Host;
pub use llvm_sys::{LLVMOpcode as Opcode, LLVMValueKind as ValueKind};
pub use loops::LoopKey;
pub use module::Scratch;
pub use process::{timed, warn};
pub use value::TyKind;
#[cfg(not(test))]
pub use {
    process::{PluginInfo, fail},
    shim::Text,
};

/// The major version of the LLVM that the plugin is built for.
pub const VERSION: u32 = match u32::from_str_radix(env!("LLVM_MAJOR"), 10) {
    Ok(version) => version,
    Err(_) => panic!("build.rs sets a number"),
};
