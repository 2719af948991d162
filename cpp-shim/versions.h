// Every difference between LLVM 19, 20, 21 and 22 that the shim has to know.

#ifndef POLARITY_VERSIONS_H
#define POLARITY_VERSIONS_H

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/InstructionCost.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/LoopPeel.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace polarity {
using namespace llvm;

#if LLVM_VERSION_MAJOR >= 22
template <typename Hook>
void setPreCodeGenHook(PassPluginLibraryInfo &Info, Hook H) {
  Info.PreCodeGenCallback = H;
}

inline void addRuntimeLibrary(legacy::PassManager &PM, TargetMachine &TM) {
  const TargetOptions &O = TM.Options;
  PM.add(new RuntimeLibraryInfoWrapper(TM.getTargetTriple(), O.ExceptionModel,
                                       O.FloatABIType, O.EABIVersion));
}

inline SCEVExpander makeExpander(ScalarEvolution &SE) {
  return SCEVExpander(SE, "polarity");
}
#else
template <typename Hook>
void setPreCodeGenHook(PassPluginLibraryInfo &, Hook) {}

inline void addRuntimeLibrary(legacy::PassManager &, TargetMachine &) {}

inline SCEVExpander makeExpander(ScalarEvolution &SE) {
  return SCEVExpander(SE, SE.getDataLayout(), "polarity");
}
#endif

#if LLVM_VERSION_MAJOR >= 21
using TripleArgument = Triple;

inline int64_t valueOf(InstructionCost Cost) { return Cost.getValue(); }

constexpr bool FullLTOHasVectorizerStart = true;

inline bool hasMaskedStore(const TargetTransformInfo &TTI, Type *T, Align A) {
  return TTI.isLegalMaskedStore(T, A, /*AddressSpace=*/0);
}

inline void peelFirst(Loop *L, unsigned Count, LoopInfo &LI,
                      ScalarEvolution &SE, DominatorTree &DT,
                      AssumptionCache &AC) {
  ValueToValueMapTy Map;
  peelLoop(L, Count, /*PeelLast=*/false, &LI, &SE, DT, &AC,
           /*PreserveLCSSA=*/false, Map);
}
#else
using TripleArgument = StringRef;

inline int64_t valueOf(InstructionCost Cost) { return *Cost.getValue(); }

constexpr bool FullLTOHasVectorizerStart = false;

inline bool hasMaskedStore(const TargetTransformInfo &TTI, Type *T, Align A) {
  return TTI.isLegalMaskedStore(T, A);
}

inline void peelFirst(Loop *L, unsigned Count, LoopInfo &LI,
                      ScalarEvolution &SE, DominatorTree &DT,
                      AssumptionCache &AC) {
  ValueToValueMapTy Map;
  peelLoop(L, Count, &LI, &SE, DT, &AC, /*PreserveLCSSA=*/false, Map);
}
#endif

#if LLVM_VERSION_MAJOR >= 20
using CodeGenMachine = TargetMachine;
using OffsetMap = SmallMapVector<Value *, APInt, 4>;

inline bool hasSameSign(const ICmpInst &Cmp) { return Cmp.hasSameSign(); }

inline InstructionCost compareCost(const TargetTransformInfo &TTI,
                                   const CmpInst &Cmp, CmpInst::Predicate P) {
  const Value *A = Cmp.getOperand(0), *B = Cmp.getOperand(1);
  return TTI.getCmpSelInstrCost(Cmp.getOpcode(), A->getType(), Cmp.getType(), P,
                                TargetTransformInfo::TCK_RecipThroughput,
                                TTI.getOperandInfo(A), TTI.getOperandInfo(B));
}

/// Calls `Add(MPM, Level, IsPreLink)` at the end of the optimiser.
template <typename Callback>
void atOptimizerLast(PassBuilder &PB, Callback Add) {
  PB.registerOptimizerLastEPCallback([=](ModulePassManager &MPM,
                                         OptimizationLevel Level,
                                         ThinOrFullLTOPhase Phase) {
    Add(MPM, Level,
        Phase == ThinOrFullLTOPhase::ThinLTOPreLink ||
            Phase == ThinOrFullLTOPhase::FullLTOPreLink);
  });
}

inline bool awaitsFullLTO(const Module &) { return false; }
#else
using CodeGenMachine = LLVMTargetMachine;
using OffsetMap = MapVector<Value *, APInt>;

inline bool hasSameSign(const ICmpInst &) { return false; }

inline InstructionCost compareCost(const TargetTransformInfo &TTI,
                                   const CmpInst &Cmp, CmpInst::Predicate P) {
  return TTI.getCmpSelInstrCost(Cmp.getOpcode(), Cmp.getOperand(0)->getType(),
                                Cmp.getType(), P,
                                TargetTransformInfo::TCK_RecipThroughput);
}

/// LLVM 19 does not name the phase, but only ThinLTO's pre-link pipeline gets
/// to its end without a vectoriser.
template <typename Callback>
void atOptimizerLast(PassBuilder &PB, Callback Add) {
  auto Vectorizes = std::make_shared<bool>(false);
  PB.registerVectorizerStartEPCallback(
      [=](FunctionPassManager &, OptimizationLevel) { *Vectorizes = true; });
  PB.registerOptimizerLastEPCallback(
      [=](ModulePassManager &MPM, OptimizationLevel Level) {
        Add(MPM, Level, !std::exchange(*Vectorizes, false));
      });
}

/// Full LTO's pre-link pipeline looks like any other; clang marks the module,
/// and the linker gives the merged one a fixed name.
inline bool awaitsFullLTO(const Module &M) {
  auto *Thin =
      mdconst::extract_or_null<ConstantInt>(M.getModuleFlag("ThinLTO"));
  return Thin && Thin->isZero() && M.getName() != "ld-temp.o";
}
#endif
} // namespace polarity

#endif
