//! An LLVM pass plugin that picks the cheapest spelling of each comparison.
