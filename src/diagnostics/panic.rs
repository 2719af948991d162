//! Turns a panic into a message.

use crate::llvm::{Host, warn};
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

thread_local! {
    /// What the panic that is being contained on this thread has said, once it has.
    static MESSAGE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs `work`. If it panics, prints nothing and returns what went wrong, and where.
pub fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    // The plugin has its own copy of the standard library, so this does not replace rustc's hook.
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match MESSAGE.take() {
            Some(_) => MESSAGE.set(Some(info.to_string().replace('\n', " "))),
            None => usual(info),
        }));
    });
    let outer = MESSAGE.replace(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let message = MESSAGE.replace(outer);
    result.map_err(|_| message.unwrap_or_default())
}

/// Planning does not touch the function, so after a panic in it the compile can go on.
pub fn or_warn<T: Default>(host: &Host, plan: impl FnOnce() -> T) -> T {
    contain_panic(plan).unwrap_or_else(|panic| {
        warn(&format!("left {} alone after an internal error: {panic}", host.function().name()));
        T::default()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_guard_gets_the_cause_and_the_place() {
        let inner = contain_panic(|| contain_panic(|| panic!("no site")));
        let message: String = inner.unwrap().unwrap_err();
        assert!(message.contains("no site") && message.contains("panic.rs"), "{message}");
    }
}
