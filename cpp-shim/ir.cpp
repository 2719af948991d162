// The IR queries and edits that the C API lacks.

#include "ffi.h"
#include "versions.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;
using namespace polarity;

extern "C" {
struct ScaledIndex {
  Value *Index;
  int64_t Scale;
};
}

namespace {
/// Declares in a module the globals that a constant from another one names.
struct Declarer final : ValueMaterializer {
  Module &M;

  explicit Declarer(Module &M) : M(M) {}

  Value *materialize(Value *V) override {
    auto *Old = dyn_cast<GlobalValue>(V);
    if (!Old)
      return nullptr;
    if (GlobalValue *Known = M.getNamedValue(Old->getName()))
      return Known;
    GlobalValue *New = declare(*Old);
    New->setVisibility(Old->getVisibility());
    New->setDSOLocal(Old->isDSOLocal());
    New->setUnnamedAddr(Old->getUnnamedAddr());
    New->setThreadLocalMode(Old->getThreadLocalMode());
    return New;
  }

  GlobalValue *declare(GlobalValue &Old) {
    auto Linkage = GlobalValue::ExternalLinkage;
    StringRef Name = Old.hasName() ? Old.getName() : "unnamed";
    if (auto *Signature = dyn_cast<FunctionType>(Old.getValueType())) {
      auto *New =
          Function::Create(Signature, Linkage, Old.getAddressSpace(), Name, &M);
      if (auto *F = dyn_cast<Function>(&Old)) {
        New->setCallingConv(F->getCallingConv());
        New->setAttributes(F->getAttributes());
      }
      return New;
    }
    auto *Variable = dyn_cast<GlobalVariable>(&Old);
    auto *New = new GlobalVariable(
        M, Old.getValueType(), Variable && Variable->isConstant(), Linkage,
        nullptr, Name, nullptr, GlobalValue::NotThreadLocal,
        Old.getAddressSpace());
    New->setAlignment(Old.getPointerAlignment(M.getDataLayout()));
    return New;
  }
};
} // namespace

extern "C" {
bool polarityHasSameSign(ICmpInst *Cmp) { return hasSameSign(*Cmp); }

bool polarityHasSideEffects(Instruction *I) { return I->mayHaveSideEffects(); }

Constant *polaritySplatValue(Constant *C) { return C->getSplatValue(); }

Text polarityArchitecture(Module *M) {
  return Text::of(
      Triple::getArchTypeName(Triple(M->getTargetTriple()).getArch()));
}

Text polarityOperatingSystem(Module *M) {
  return Text::of(Triple::getOSTypeName(Triple(M->getTargetTriple()).getOS()));
}

bool polarityHasKernelCodeModel(Module *M) {
  return M->getCodeModel() == CodeModel::Kernel;
}

bool polarityIsDereferenceable(Module *M, Value *Pointer, uint64_t Bytes) {
  const DataLayout &DL = M->getDataLayout();
  APInt Size(DL.getIndexTypeSizeInBits(Pointer->getType()), Bytes);
  return isDereferenceableAndAlignedPointer(Pointer, Align(1), Size, DL);
}

bool polarityHasProfile(Function *F) { return F->hasProfileData(); }

void polarityDemangle(Text Symbol, Sink<Text> Out) {
  Out(Text::of(demangle(Symbol.ref())));
}

/// The base of a scalar GEP, or else null. It adds `Bytes` and each of `Terms`.
Value *polarityOffsets(Module *M, Value *Address, int64_t *Bytes,
                       Sink<ScaledIndex> Terms) {
  auto *GEP = dyn_cast<GEPOperator>(Address);
  const DataLayout &DL = M->getDataLayout();
  if (!GEP || !GEP->getType()->isPointerTy())
    return nullptr;
  unsigned Width = DL.getIndexTypeSizeInBits(GEP->getType());
  OffsetMap Variable;
  APInt Constant(Width, 0);
  if (Width != DL.getPointerSizeInBits() ||
      !GEP->collectOffset(DL, Width, Variable, Constant))
    return nullptr;
  *Bytes = Constant.getSExtValue();
  for (auto &[Index, Scale] : Variable)
    Terms({Index, Scale.getSExtValue()});
  return GEP->getPointerOperand();
}

bool polarityIsInConstant(Value *Pointer) {
  auto *G = dyn_cast<GlobalVariable>(getUnderlyingObject(Pointer));
  return G && G->isConstant() && G->hasDefinitiveInitializer();
}

/// An integer from within the constant `Table`; or 0 or 1 for a pointer that is
/// known to be null or not.
bool polarityLoadFromConstant(Module *M, Value *Table, int64_t Offset, Type *T,
                              int64_t *Out) {
  const DataLayout &DL = M->getDataLayout();
  int64_t Start = 0;
  auto *G = dyn_cast<GlobalVariable>(
      GetPointerBaseWithConstantOffset(Table, Start, DL));
  Offset += Start;
  if (!G || !polarityIsInConstant(G) || Offset < 0 ||
      Offset + DL.getTypeStoreSize(T) > DL.getTypeAllocSize(G->getValueType()))
    return false;
  Constant *C =
      ConstantFoldLoadFromConst(G->getInitializer(), T, APInt(64, Offset), DL);
  if (!C || isa<UndefValue>(C))
    return false;
  auto *Integer = dyn_cast<ConstantInt>(C);
  *Out = Integer ? Integer->getSExtValue() : !C->isNullValue();
  return Integer || C->isNullValue() ||
         (T->isPointerTy() && isKnownNonZero(C, DL));
}

/// The line in the function's own source, outside all that was inlined; or 0.
unsigned polarityOutermostLine(Instruction *I, Text *File) {
  const DILocation *Place = I->getDebugLoc();
  while (Place && Place->getInlinedAt())
    Place = Place->getInlinedAt();
  if (!Place)
    return 0;
  *File = Text::of(Place->getFilename());
  return Place->getLine();
}

bool polarityLoopHint(Instruction *Latch, Text Name, int64_t *Value) {
  MDNode *Hint = findOptionMDForLoopID(Latch->getMetadata(LLVMContext::MD_loop),
                                       Name.ref());
  if (!Hint)
    return false;
  auto *Number = Hint->getNumOperands() == 2
                     ? mdconst::dyn_extract<ConstantInt>(Hint->getOperand(1))
                     : nullptr;
  *Value = Number ? Number->getZExtValue() : 1;
  return true;
}

/// LLVM 22 no longer has these among a switch's operands.
void polarityCaseValues(SwitchInst *Switch, Sink<Value *> Out) {
  for (auto &Case : Switch->cases())
    Out(Case.getCaseValue());
}

void polaritySwapWeights(Instruction *I) { I->swapProfMetadata(); }

Text polarityOpcodeName(Instruction *I) { return Text::of(I->getOpcodeName()); }

/// Empty unless `I` calls an intrinsic.
Text polarityIntrinsicName(Instruction *I) {
  auto *Call = dyn_cast<CallBase>(I);
  Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || !Callee->isIntrinsic())
    return {};
  Intrinsic::ID ID = Callee->getIntrinsicID();
  return Text::of(ID ? Intrinsic::getBaseName(ID) : "llvm.unknown");
}

void polarityEraseDead(List<Instruction *> Stores,
                       List<Instruction *> Suspects) {
  SmallVector<WeakVH> Left(Suspects.ref());
  for (Instruction *Store : Stores.ref())
    Store->eraseFromParent();
  // LLVM would salvage a vector's debug records with DWARF's scalar operators.
  auto DropRecords = [](Value *V) {
    if (isa<Instruction>(V) && V->getType()->isVectorTy())
      replaceDbgUsesWithUndef(cast<Instruction>(V));
  };
  auto BeforeErasing = [&](Value *V) {
    for (Value *Operand : cast<User>(V)->operands())
      if (Operand->hasOneUser())
        DropRecords(Operand);
  };
  for (WeakVH &V : reverse(Left))
    if (V && isInstructionTriviallyDead(cast<Instruction>(V))) {
      DropRecords(V);
      RecursivelyDeleteTriviallyDeadInstructions(V, nullptr, nullptr,
                                                 BeforeErasing);
    }
  for (WeakVH &V : reverse(Left))
    if (auto *Phi = dyn_cast_or_null<PHINode>(V))
      RecursivelyDeleteDeadPHINode(Phi);
}

void polarityReplaceUsesOutsideBlock(Instruction *Old, Value *New) {
  Old->replaceUsesOutsideBlock(New, Old->getParent());
}

Constant *polarityImport(Module *Into, Constant *C) {
  ValueToValueMapTy Map;
  Declarer Globals(*Into);
  return MapValue(C, Map, RF_None, nullptr, &Globals);
}

/// The C API's list of flag behaviours is incomplete, and aborts on the rest.
void polarityCopyModuleFlag(Module *From, Module *Into, Text Key) {
  if (Metadata *Flag = From->getModuleFlag(Key.ref()))
    Into->addModuleFlag(Module::Warning, Key.ref(), Flag);
}

/// The C API's writer loses the order of uses, which the back end notices.
void polarityWriteBitcode(Module *M, Sink<Text> Out) {
  SmallVector<char, 4096> Buffer;
  BitcodeWriter Writer(Buffer);
  Writer.writeModule(*M, /*ShouldPreserveUseListOrder=*/true);
  Writer.writeStrtab();
  Out({Buffer.data(), Buffer.size()});
}
}
