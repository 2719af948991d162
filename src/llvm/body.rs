//! The owner of a function's instructions, and the only way to erase them.

use super::{Function, Instruction, Value, shim};
use llvm_sys::prelude::LLVMValueRef;
use std::cell::RefCell;

pub struct Body {
    function: LLVMValueRef,
    /// Instructions to erase if nothing needs them.
    suspects: RefCell<Vec<LLVMValueRef>>,
    /// Stores to erase.
    stores: RefCell<Vec<LLVMValueRef>>,
}

impl Body {
    /// # Safety
    /// `function` must outlive the body, and nothing else may erase its instructions meanwhile.
    pub(super) unsafe fn new(function: LLVMValueRef) -> Self {
        Self { function, suspects: RefCell::default(), stores: RefCell::default() }
    }

    pub fn function(&self) -> Function<'_> {
        Function(Value::new(self.function))
    }

    /// Notes that `instruction` may have lost its last use.
    pub fn suspect(&self, instruction: Instruction) {
        assert!(instruction.block().function() == self.function());
        self.suspects.borrow_mut().push(instruction.raw);
    }

    /// Notes that another store does the work of this one.
    pub fn discard_store(&self, store: Instruction) {
        assert!(store.block().function() == self.function() && !store.is_data());
        store
            .operands()
            .filter_map(Value::as_instruction)
            .for_each(|operand| self.suspect(operand));
        if !self.stores.borrow().contains(&store.raw) {
            self.stores.borrow_mut().push(store.raw);
        }
    }

    /// Erases the discarded stores, the suspects that are dead, and whatever only those used.
    pub fn erase_dead(&mut self) {
        let (stores, suspects) = (self.stores.take(), self.suspects.take());
        // SAFETY: all are instructions of this function, to which no handle exists now.
        unsafe { shim::polarityEraseDead(stores[..].into(), suspects[..].into()) }
    }
}
