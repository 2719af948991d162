// Stops a host whose LLVM is not the one that the plugin was built for.
//
// LLVM's C++ ABI changes with every major version, and a mismatch strikes in
// static initialisers, before the entry point is called. This runs first.

#include "llvm-c/Core.h"
#include "llvm/Config/llvm-config.h"

#include <cstdio>
#include <cstdlib>
#include <string>

#pragma weak LLVMGetVersion // Added in LLVM 16.

extern "C" __attribute__((constructor(101))) void polarityCheckHostVersion() {
  unsigned Major = 0;
  if (LLVMGetVersion)
    LLVMGetVersion(&Major, nullptr, nullptr);
  if (Major == LLVM_VERSION_MAJOR)
    return;
  std::fprintf(stderr,
               "polarity: error: this plugin was built for LLVM %d but loaded "
               "into LLVM %s; use a build that matches the compiler\n",
               LLVM_VERSION_MAJOR,
               Major ? std::to_string(Major).c_str() : "15 or older");
  std::_Exit(1);
}
