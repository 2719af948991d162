//! The owner of a function's instructions, and the only way to erase them.

use super::{Builder, Function, Instruction, Ty, Value, shim};
use llvm_sys::prelude::LLVMValueRef;
use std::cell::RefCell;

pub struct Body {
    function: LLVMValueRef,
    /// Instructions to erase if nothing needs them.
    suspects: RefCell<Vec<LLVMValueRef>>,
    /// Stores to erase.
    stores: RefCell<Vec<LLVMValueRef>>,
    /// Allocas to turn into registers.
    variables: RefCell<Vec<LLVMValueRef>>,
}

impl Body {
    /// # Safety
    /// `function` must outlive the body, and nothing else may erase its instructions meanwhile.
    pub(super) unsafe fn new(function: LLVMValueRef) -> Self {
        Self {
            function,
            suspects: RefCell::default(),
            stores: RefCell::default(),
            variables: RefCell::default(),
        }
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

    /// An `alloca` that lasts until [`Self::promote_variables`]. It may only be loaded and stored whole.
    pub fn variable(&self, ty: Ty) -> Value<'_> {
        let builder = Builder::new(self.function());
        builder.insert_before(
            self.function().entry().instructions().next().expect("it has a terminator"),
        );
        let variable = builder.alloca(ty);
        self.variables.borrow_mut().push(variable.raw);
        variable
    }

    pub fn promote_variables(&mut self) {
        let variables = self.variables.take();
        if !variables.is_empty() {
            // SAFETY: all are allocas of this function, to whose loads and stores no handle exists now.
            unsafe { shim::polarityPromote(variables[..].into()) }
        }
    }

    /// Erases the discarded stores, the suspects that are dead, and whatever only those used.
    pub fn erase_dead(&mut self) {
        let (stores, suspects) = (self.stores.take(), self.suspects.take());
        // SAFETY: all are instructions of this function, to which no handle exists now.
        unsafe { shim::polarityEraseDead(stores[..].into(), suspects[..].into()) }
    }
}
