// LoopInfo, ScalarEvolution and the loop utilities, which the C API lacks.

#include "ffi.h"
#include "host.h"
#include "versions.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace polarity;

extern "C" {
struct Affine {
  const SCEV *Start;
  int64_t Step;
  const SCEV *Limit;
};

struct Object {
  Value *Base;
  uint64_t Bytes;
  bool HasSize;
};
}

namespace {
/// Reads the extension of a narrow induction as a wide induction, and notes for
/// how many iterations the two agree.
struct Unwrapper final : SCEVRewriteVisitor<Unwrapper> {
  const Loop *L;
  const SCEV *Limit = nullptr;

  Unwrapper(ScalarEvolution &SE, const Loop *L)
      : SCEVRewriteVisitor(SE), L(L) {}

  const SCEV *visitZeroExtendExpr(const SCEVZeroExtendExpr *S) {
    return widen(S, false);
  }
  const SCEV *visitSignExtendExpr(const SCEVSignExtendExpr *S) {
    return widen(S, true);
  }

  /// Such an extension may reach the next iteration through a phi of its own.
  const SCEV *visitUnknown(const SCEVUnknown *S) {
    auto *Phi = dyn_cast<PHINode>(S->getValue());
    BasicBlock *Before = L->getLoopPredecessor(), *Latch = L->getLoopLatch();
    if (!Phi || Phi->getParent() != L->getHeader() || !Before || !Latch)
      return S;
    const SCEV *Next = SE.getSCEV(Phi->getIncomingValueForBlock(Latch));
    auto *Wide = isa<SCEVZeroExtendExpr, SCEVSignExtendExpr>(Next)
                     ? dyn_cast<SCEVAddRecExpr>(visit(Next))
                     : nullptr;
    if (!Wide)
      return S;
    const SCEV *Start = SE.getSCEV(Phi->getIncomingValueForBlock(Before)),
               *Step = Wide->getStepRecurrence(SE);
    return SE.getAddExpr(Start, Step) == Wide->getStart()
               ? SE.getAddRecExpr(Start, Step, L, SCEV::FlagAnyWrap)
               : S;
  }

  const SCEV *widen(const SCEVCastExpr *S, bool IsSigned) {
    auto *Narrow = dyn_cast<SCEVAddRecExpr>(S->getOperand());
    auto *Step = Narrow && Narrow->getLoop() == L
                     ? dyn_cast<SCEVConstant>(Narrow->getStepRecurrence(SE))
                     : nullptr;
    if (!Step)
      return S;
    const APInt &By = Step->getAPInt();
    Type *Wide = S->getType();
    const SCEV *Start = Narrow->getStart(), *Room = Start;
    if (IsSigned)
      Room = SE.getAddExpr(
          Room, SE.getConstant(APInt::getSignMask(By.getBitWidth())));
    if (!By.isNegative())
      Room = SE.getNotSCEV(Room);
    const SCEV *Steps = SE.getZeroExtendExpr(
        SE.getUDivExpr(Room, SE.getConstant(By.abs())), Wide);
    const SCEV *Own = SE.getAddExpr(Steps, SE.getOne(Wide));
    Limit = Limit ? SE.getUMinFromMismatchedTypes(Limit, Own) : Own;
    return SE.getAddRecExpr(IsSigned ? SE.getSignExtendExpr(Start, Wide)
                                     : SE.getZeroExtendExpr(Start, Wide),
                            SE.getSignExtendExpr(Step, Wide), L,
                            SCEV::FlagAnyWrap);
  }
};

/// A number of iterations for which `A Holds B` is certain, where `A` is an
/// induction. ScalarEvolution gives up if that might step over `B` or wrap,
/// as it seeks the exact count.
const SCEV *iterationsWhile(ScalarEvolution &SE, const Loop *L,
                            CmpInst::Predicate Holds, const SCEV *A,
                            const SCEV *B) {
  if (SE.isLoopInvariant(A, L)) {
    std::swap(A, B);
    Holds = CmpInst::getSwappedPredicate(Holds);
  }
  auto *AR = dyn_cast<SCEVAddRecExpr>(A);
  auto *Step = AR && AR->getLoop() == L
                   ? dyn_cast<SCEVConstant>(AR->getStepRecurrence(SE))
                   : nullptr;
  if (!Step || !SE.isLoopInvariant(B, L))
    return nullptr;
  bool IsDown = Step->getAPInt().isNegative();
  const SCEV *Low = IsDown ? B : AR->getStart(),
             *High = IsDown ? AR->getStart() : B;
  if (IsDown ? ICmpInst::isGT(Holds) || ICmpInst::isGE(Holds)
             : ICmpInst::isLT(Holds) || ICmpInst::isLE(Holds))
    High = ICmpInst::isSigned(Holds) ? SE.getSMaxExpr(Low, High)
                                     : SE.getUMaxExpr(Low, High);
  else if (Holds != CmpInst::ICMP_NE)
    return nullptr;
  return SE.getUDivExpr(SE.getMinusSCEV(High, Low),
                        SE.getConstant(Step->getAPInt().abs()));
}

const SCEV *ifExpandable(Host H, const SCEV *S) {
  auto &SE = get<ScalarEvolutionAnalysis>(H);
  return !isa<SCEVCouldNotCompute>(S) && makeExpander(SE).isSafeToExpand(S)
             ? S
             : nullptr;
}

bool asInteger(const SCEV *S, int64_t *Out) {
  auto *C = dyn_cast<SCEVConstant>(S);
  if (!C || !C->getAPInt().isSignedIntN(64))
    return false;
  *Out = C->getAPInt().getSExtValue();
  return true;
}
} // namespace

extern "C" {
void polarityLoops(Host H, Sink<Loop *> Out) {
  for (Loop *L : get<LoopAnalysis>(H).getLoopsInPreorder())
    Out(L);
}

Loop *polarityParentLoop(Loop *L) { return L->getParentLoop(); }
bool polarityIsInnermost(Loop *L) { return L->isInnermost(); }
bool polarityLoopContains(Loop *L, BasicBlock *BB) { return L->contains(BB); }
bool polarityIsSafeToClone(Loop *L) { return L->isSafeToClone(); }

unsigned polarityMostTrips(Host H, Loop *L) {
  return get<ScalarEvolutionAnalysis>(H).getSmallConstantMaxTripCount(L);
}

bool polarityIsCountable(Host H, Loop *L) {
  PredicatedScalarEvolution PSE(get<ScalarEvolutionAnalysis>(H), *L);
  return !isa<SCEVCouldNotCompute>(PSE.getBackedgeTakenCount());
}

void polarityLoopBlocks(Host H, Loop *L, Sink<BasicBlock *> Out) {
  LoopBlocksRPO Order(L);
  Order.perform(&get<LoopAnalysis>(H));
  for (BasicBlock *BB : Order)
    Out(BB);
}

uint64_t polarityEntryFrequency(Host H, Loop *L) {
  BlockFrequency Sum;
  BasicBlock *Header = L->getHeader();
  for (BasicBlock *From : predecessors(Header))
    if (!L->contains(From))
      Sum += get<BlockFrequencyAnalysis>(H).getBlockFreq(From) *
             get<BranchProbabilityAnalysis>(H).getEdgeProbability(From, Header);
  return Sum.getFrequency();
}

BasicBlock *polarityLoopHeader(Loop *L) { return L->getHeader(); }
BasicBlock *polarityLoopLatch(Loop *L) { return L->getLoopLatch(); }
BasicBlock *polarityLoopPreheader(Loop *L) { return L->getLoopPreheader(); }

void polarityAddLoopHint(Instruction *Latch, Text Name) {
  LLVMContext &C = Latch->getContext();
  Metadata *Hint[] = {
      MDString::get(C, Name.ref()),
      ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(C), 1))};
  Latch->setMetadata(LLVMContext::MD_loop,
                     makePostTransformationMetadata(
                         C, Latch->getMetadata(LLVMContext::MD_loop), {},
                         MDNode::get(C, Hint)));
}

bool polarityDominates(Host H, BasicBlock *A, BasicBlock *B) {
  return get<DominatorTreeAnalysis>(H).dominates(A, B);
}

const SCEV *polarityScev(Host H, Value *V) {
  return get<ScalarEvolutionAnalysis>(H).getSCEV(V);
}

bool polarityAffine(Host H, Loop *L, Value *V, Affine *Out) {
  auto &SE = get<ScalarEvolutionAnalysis>(H);
  if (!SE.isSCEVable(V->getType()))
    return false;
  Unwrapper Wide(SE, L);
  const SCEV *S = Wide.visit(SE.getSCEV(V));
  *Out = {S, 0, Wide.Limit};
  // A phi must also be right in the iteration after the last.
  if (Wide.Limit && isa<PHINode>(V))
    Out->Limit = SE.getMinusSCEV(Wide.Limit, SE.getOne(Wide.Limit->getType()));
  if (auto *AR = dyn_cast<SCEVAddRecExpr>(S);
      AR && AR->getLoop() == L &&
      asInteger(AR->getStepRecurrence(SE), &Out->Step))
    Out->Start = AR->getStart();
  return SE.isAvailableAtLoopEntry(Out->Start, L) &&
         ifExpandable(H, Out->Start) &&
         (!Out->Limit || ifExpandable(H, Out->Limit));
}

/// `Base`, if `Pointer` is `Base + Bytes * (i / Period)` in iteration `i`.
const SCEV *polarityBaseOfDividedIndex(Host H, Loop *L, Value *Pointer,
                                       unsigned Bytes, unsigned Period) {
  auto &SE = get<ScalarEvolutionAnalysis>(H);
  Type *Index = SE.getEffectiveSCEVType(Pointer->getType());
  const SCEV *I = SE.getAddRecExpr(SE.getZero(Index), SE.getOne(Index), L,
                                   SCEV::FlagAnyWrap);
  const SCEV *Offset =
      SE.getMulExpr(SE.getConstant(Index, Bytes),
                    SE.getUDivExpr(I, SE.getConstant(Index, Period)));
  const SCEV *Base = SE.getMinusSCEV(SE.getSCEV(Pointer), Offset);
  return SE.isAvailableAtLoopEntry(Base, L) ? ifExpandable(H, Base) : nullptr;
}

const SCEV *polarityLatchCount(Host H, Loop *L) {
  return ifExpandable(
      H, get<ScalarEvolutionAnalysis>(H).getExitCount(L, L->getLoopLatch()));
}

/// A number of iterations in none of which `Cmp` is `Outcome`.
const SCEV *polarityIterationsBefore(Host H, Loop *L, ICmpInst *Cmp,
                                     bool Outcome) {
  auto &SE = get<ScalarEvolutionAnalysis>(H);
  if (!SE.isSCEVable(Cmp->getOperand(0)->getType()))
    return nullptr;
  const SCEV *Count =
      SE.computeExitLimitFromCond(L, Cmp, Outcome, /*ControlsOnlyExit=*/false)
          .ExactNotTaken;
  if (!isa<SCEVCouldNotCompute>(Count))
    return ifExpandable(H, Count);
  Unwrapper Wide(SE, L);
  const SCEV *Sides[2];
  for (int Side : {0, 1}) {
    const SCEV *S = SE.getSCEV(Cmp->getOperand(Side));
    if (S->getType()->isPointerTy())
      S = SE.getPtrToIntExpr(S, SE.getEffectiveSCEVType(S->getType()));
    if (isa<SCEVCouldNotCompute>(S))
      return nullptr;
    Sides[Side] = Wide.visit(S);
  }
  auto Holds = Outcome ? Cmp->getInversePredicate() : Cmp->getPredicate();
  // `(i & 0x80000000) == 0` is `int(i) >= 0`, once an index has been widened.
  Value *Index;
  const APInt *Sign;
  if (Holds == CmpInst::ICMP_EQ && match(Cmp->getOperand(1), m_Zero()) &&
      match(Cmp->getOperand(0), m_And(m_Value(Index), m_Power2(Sign)))) {
    Type *Narrow = IntegerType::get(Cmp->getContext(), Sign->getActiveBits());
    Sides[0] = SE.getTruncateOrNoop(SE.getSCEV(Index), Narrow);
    Sides[1] = SE.getMinusOne(Narrow);
    Holds = CmpInst::ICMP_SGT;
  }
  Count = iterationsWhile(SE, L, Holds, Sides[0], Sides[1]);
  if (Count && Wide.Limit)
    Count = SE.getUMinFromMismatchedTypes(Count, Wide.Limit);
  return Count ? ifExpandable(H, Count) : nullptr;
}

bool polarityAsInteger(const SCEV *S, int64_t *Out) {
  return asInteger(S, Out);
}

bool polarityDistance(Host H, const SCEV *From, const SCEV *To, int64_t *Out) {
  return From->getType() == To->getType() &&
         asInteger(get<ScalarEvolutionAnalysis>(H).getMinusSCEV(To, From), Out);
}

uint64_t polarityMaximum(Host H, Loop *L, const SCEV *S) {
  auto &SE = get<ScalarEvolutionAnalysis>(H);
  return SE.getUnsignedRangeMax(SE.applyLoopGuards(S, L)).getLimitedValue();
}

Value *polarityExpand(Host H, const SCEV *S, Instruction *Before) {
  return makeExpander(get<ScalarEvolutionAnalysis>(H))
      .expandCodeFor(S, S->getType(), Before->getIterator());
}

void polarityUnderlyingObjects(Host H, Value *Pointer, Sink<Object> Out) {
  SmallVector<const Value *> Bases;
  getUnderlyingObjects(Pointer, Bases, nullptr, /*MaxLookup=*/0);
  for (const Value *Base : Bases) {
    Object Found{const_cast<Value *>(Base), 0, false};
    Found.HasSize = getObjectSize(Base, Found.Bytes, H.F->getDataLayout(),
                                  &get<TargetLibraryAnalysis>(H));
    Out(Found);
  }
}

bool polarityMayAlias(Host H, Value *A, Value *B) {
  return !get<AAManager>(H).isNoAlias(A, B);
}

/// Whether `A` may write what `B` accesses, in any two iterations of a loop.
bool polarityMayClobber(Host H, Instruction *A, Instruction *B) {
  // A noalias scope may hold within one iteration only.
  auto Anywhere = [](Value *Pointer, Instruction *I) {
    AAMDNodes Tags;
    Tags.TBAA = I->getMetadata(LLVMContext::MD_tbaa);
    return MemoryLocation::getBeforeOrAfter(Pointer, Tags);
  };
  auto *Fill = dyn_cast<MemIntrinsic>(A);
  BatchAAResults AA(get<AAManager>(H));
  AA.enableCrossIterationMode();
  return AA.alias(
             Anywhere(Fill ? Fill->getDest() : getLoadStorePointerOperand(A),
                      A),
             Anywhere(getLoadStorePointerOperand(B), B)) !=
         AliasResult::NoAlias;
}

bool polarityIsSpeculatable(LoadInst *Load) {
  return isSafeToSpeculativelyExecute(Load);
}

void polarityInvalidate(Host H) {
  H.AM->invalidate(*H.F, PreservedAnalyses::none());
}

/// Puts `L` in simplified and LCSSA form, with `Peel` iterations before it.
bool polarityPrepareLoop(Host H, Loop *L, unsigned Peel) {
  auto &DT = get<DominatorTreeAnalysis>(H);
  auto &LI = get<LoopAnalysis>(H);
  auto &SE = get<ScalarEvolutionAnalysis>(H);
  auto &AC = get<AssumptionAnalysis>(H);
  simplifyLoop(L, &DT, &LI, &SE, &AC, nullptr, /*PreserveLCSSA=*/false);
  formLCSSA(*L, DT, &LI, &SE);
  bool IsReady = canPeel(L);
  if (IsReady && Peel) {
    peelFirst(L, Peel, LI, SE, DT, AC);
    formLCSSA(*L, DT, &LI, &SE);
  }
  polarityInvalidate(H);
  return IsReady;
}
}
