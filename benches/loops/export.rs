// Shared by the Rust loops of both sets, through `include!`.

/// Exports functions of slices as C functions of pointers and one length, as the driver calls them.
macro_rules! export {
    ($($name:ident([$($out:ident: $O:ty)?] [$($in:ident: $I:ty),*] $($value:ident: $V:ty),*) $(-> $R:ty)?;)*) => {
        mod exported {
            use std::slice::{from_raw_parts, from_raw_parts_mut};
            $(
                #[unsafe(no_mangle)]
                unsafe extern "C" fn $name(
                    $($out: *mut $O,)? $($in: *const $I,)* n: usize, $($value: $V),*
                ) $(-> $R)? {
                    // SAFETY: the driver passes separate arrays of `n` elements.
                    unsafe {
                        super::$name($(from_raw_parts_mut($out, n),)? $(from_raw_parts($in, n),)* $($value),*)
                    }
                }
            )*
        }
    };
}
