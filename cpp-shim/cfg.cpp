// The edits of control flow that the C API lacks.

#include "ffi.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;
using namespace polarity;

extern "C" {
struct Twins {
  Value *Original;
  Value *Copy;
};

BasicBlock *polaritySplitBefore(Instruction *I) {
  return I->getParent()->splitBasicBlock(I);
}

BasicBlock *polaritySplitEdges(BasicBlock *To, List<BasicBlock *> From) {
  return SplitBlockPredecessors(To, From.ref(), "");
}

void polarityReplaceIncomingBlock(BasicBlock *In, BasicBlock *Old,
                                  BasicBlock *New) {
  In->replacePhiUsesWith(Old, New);
}

/// Copies `Blocks`. The copies leave as the originals do, and nothing enters
/// them.
void polarityCloneBlocks(List<BasicBlock *> Blocks, Sink<Twins> Out) {
  ValueToValueMapTy Map;
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *BB : Blocks.ref()) {
    Copies.push_back(CloneBasicBlock(BB, Map, ".sparse", BB->getParent()));
    Map[BB] = Copies.back();
  }
  for (BasicBlock *Copy : Copies)
    for (PHINode &Phi : Copy->phis())
      Phi.removeIncomingValueIf(
          [&](unsigned I) { return !Map.count(Phi.getIncomingBlock(I)); },
          /*DeletePHIIfEmpty=*/false);
  remapInstructionsInBlocks(Copies, Map);
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(Blocks.ref(), Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Copies, Copies[0]->getContext(), "sparse");

  for (auto [BB, Copy] : zip(Blocks.ref(), Copies)) {
    for (BasicBlock *Exit : successors(BB))
      if (!Map.count(Exit))
        for (PHINode &Phi : Exit->phis())
          Phi.addIncoming(Phi.getIncomingValueForBlock(BB), Copy);
    Out({BB, Copy});
    for (auto [I, Twin] : zip(*BB, *Copy))
      Out({&I, &Twin});
  }
}

/// Has each use of either instruction read whichever of the two ran last.
void polarityMergeTwins(Instruction *Original, Instruction *Copy) {
  SmallVector<Use *> Uses;
  for (Instruction *I : {Original, Copy})
    for (Use &U : I->uses())
      if (auto *User = cast<Instruction>(U.getUser());
          isa<PHINode>(User) || User->getParent() != I->getParent())
        Uses.push_back(&U);
  SSAUpdater Updater;
  Updater.Initialize(Original->getType(), "");
  for (Instruction *I : {Original, Copy})
    Updater.AddAvailableValue(I->getParent(), I);
  for (Use *U : Uses)
    Updater.RewriteUse(*U);
}

void polarityPromote(List<AllocaInst *> Variables) {
  DominatorTree DT(*Variables.ref().front()->getFunction());
  PromoteMemToReg(Variables.ref(), DT);
}
}
