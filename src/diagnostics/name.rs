//! Demangles the names of functions.

use crate::llvm::Value;

/// The name that a function has in its source.
pub fn readable_name(function: Value) -> String {
    without_rust_escapes(function.demangled_name())
}

/// Rust's older mangling is C++'s, with a hash as the last name and escapes for punctuation.
fn without_rust_escapes(name: String) -> String {
    const ESCAPES: &str = "_$LT$ < $LT$ < $GT$ > $RF$ & $BP$ * $LP$ ( $RP$ ) $C$ , $u5b$ [ $u5d$ ] \
                           _$u7b$ { $u7b$ { $u7d$ } $u3b$ ; $u2b$ + $u27$ ' $u3d$ = .. ::";
    let is_hash =
        |text: &str| text.len() >= 16 && text.bytes().take(16).all(|byte| byte.is_ascii_hexdigit());
    let Some((path, _)) = name.rsplit_once("::h").filter(|(_, hash)| is_hash(hash)) else {
        return name;
    };
    let words = Vec::from_iter(ESCAPES.split(' '));
    words.chunks(2).fold(path.replace("$u20$", " "), |path, pair| path.replace(pair[0], pair[1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rust_names_lose_their_hash_and_escapes() {
        let name = "_$LT$$RF$$u5b$T$u5d$$u20$as$u20$a..Op$GT$::eq::h0123456789abcdef (.llvm.7)";
        assert_eq!(without_rust_escapes(name.into()), "<&[T] as a::Op>::eq");
        assert_eq!(without_rust_escapes("ns::head(int)".into()), "ns::head(int)");
    }
}
