// The plain types that cross between the shim and src/llvm/shim.rs.

#ifndef POLARITY_FFI_H
#define POLARITY_FFI_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace polarity {
/// Borrowed bytes.
struct Text {
  const char *Data;
  size_t Size;

  static Text of(llvm::StringRef S) { return {S.data(), S.size()}; }
  llvm::StringRef ref() const { return {Data, Size}; }
};

/// A borrowed array.
template <typename T> struct List {
  const T *Data;
  size_t Size;

  static List of(llvm::ArrayRef<T> A) { return {A.data(), A.size()}; }
  llvm::ArrayRef<T> ref() const { return {Data, Size}; }
};

/// Receives a function's results, one at a time.
template <typename T> struct Sink {
  void *State;
  void (*Receive)(void *State, T Item);

  void operator()(T Item) const { Receive(State, Item); }
};
} // namespace polarity

#endif
