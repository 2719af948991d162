// The function that a pass is running on, and its analyses.

#ifndef POLARITY_HOST_H
#define POLARITY_HOST_H

#include "llvm/IR/PassManager.h"

namespace polarity {
struct Host {
  llvm::Function *F;
  llvm::FunctionAnalysisManager *AM;
};

template <typename Analysis> auto &get(Host H) {
  return H.AM->getResult<Analysis>(*H.F);
}
} // namespace polarity

#endif
