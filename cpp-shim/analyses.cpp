// The host's function analyses, which the C API does not reach.

#include "ffi.h"
#include "host.h"
#include "versions.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace polarity;

extern "C" {
struct RemarkPart {
  Text Key;
  Text Value;
};
}

/// Negative for an invalid cost.
static int64_t encode(InstructionCost Cost) {
  return Cost.isValid() ? valueOf(Cost) : -1;
}

extern "C" {
int64_t polarityCompareCost(Host H, CmpInst *Cmp, CmpInst::Predicate P) {
  return encode(compareCost(get<TargetIRAnalysis>(H), *Cmp, P));
}

int64_t polarityInstructionCost(Host H, Instruction *I) {
  return encode(get<TargetIRAnalysis>(H).getInstructionCost(
      I, TargetTransformInfo::TCK_RecipThroughput));
}

bool polarityIsTypeLegal(Host H, Type *T) {
  return get<TargetIRAnalysis>(H).isTypeLegal(T);
}

unsigned polarityPreferredVectorBits(Host H) {
  return get<TargetIRAnalysis>(H)
      .getRegisterBitWidth(TargetTransformInfo::RGK_FixedWidthVector)
      .getFixedValue();
}

unsigned polarityInterleaveFactor(Host H, unsigned Lanes) {
  return get<TargetIRAnalysis>(H).getMaxInterleaveFactor(
      ElementCount::getFixed(Lanes));
}

bool polarityHasMaskedStore(Host H, Type *T, unsigned Alignment) {
  return hasMaskedStore(get<TargetIRAnalysis>(H), T, Align(Alignment));
}

bool polarityHasCompress(Host H, Type *T) {
  return get<TargetIRAnalysis>(H).isLegalMaskedCompressStore(T, Align(8));
}

bool polarityHasExactVectorFloats(Host H) {
  return !get<TargetIRAnalysis>(H).isFPVectorizationPotentiallyUnsafe();
}

/// The sign that every lane of the integer `V` has at `At`: 1, -1 or 0 for
/// unknown.
int polarityKnownSign(Host H, Value *V, Instruction *At) {
  SimplifyQuery Query(H.F->getDataLayout(), &get<DominatorTreeAnalysis>(H),
                      &get<AssumptionAnalysis>(H), At);
  return isKnownNonNegative(V, Query) ? 1 : -isKnownNegative(V, Query);
}

uint64_t polarityBlockFrequency(Host H, BasicBlock *BB) {
  return get<BlockFrequencyAnalysis>(H).getBlockFreq(BB).getFrequency();
}

uint64_t polarityProfileCount(Host H, BasicBlock *BB) {
  return get<BlockFrequencyAnalysis>(H).getBlockProfileCount(BB).value_or(0);
}

const Loop *polarityInnermostLoop(Host H, BasicBlock *BB) {
  return get<LoopAnalysis>(H).getLoopFor(BB);
}

void polarityRemark(Host H, bool Passed, Text Name, Instruction *At,
                    List<RemarkPart> Parts) {
  auto Fill = [&](auto Remark) {
    for (const RemarkPart &Part : Parts.ref())
      Remark << ore::NV(Part.Key.ref(), Part.Value.ref());
    return Remark;
  };
  auto &ORE = get<OptimizationRemarkEmitterAnalysis>(H);
  if (Passed)
    ORE.emit(
        [&] { return Fill(OptimizationRemark("polarity", Name.ref(), At)); });
  else
    ORE.emit([&] {
      return Fill(OptimizationRemarkMissed("polarity", Name.ref(), At));
    });
}
}
