// Runs a target's code generator in a private context and reports what it made.

#include "counter.h"
#include "ffi.h"
#include "versions.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/PrintPasses.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/thread.h"
#include "llvm/Target/TargetLoweringObjectFile.h"

#include <mutex>

using namespace llvm;
using namespace polarity;

extern "C" {
struct Section {
  uint64_t Bytes;
  bool IsCode;
};
}

namespace {
/// Turns off the host's global printing and timing flags while any thread is in
/// a probe. It writes only to those that are on.
class Hush {
  static inline std::mutex Lock;
  static inline unsigned Depth;
  static inline SmallVector<unique_function<void()>, 0> Restore;

  template <typename T> void clear(T &Flag) {
    if (Flag != T())
      Restore.push_back(
          [&Flag, Old = std::exchange(Flag, T())] { Flag = Old; });
  }

public:
  Hush() {
    std::lock_guard Guard(Lock);
    if (Depth++)
      return;
    for (StringRef Name : {"print-after-all", "print-before-all",
                           "print-after-isel", "print-isel-input"})
      if (cl::Option *Flag = cl::getRegisteredOptions().lookup(Name))
        clear(static_cast<cl::opt<bool> *>(Flag)->getValue());
    clear(PrintChanged.getValue());
    clear(TimePassesIsEnabled);
  }

  ~Hush() {
    std::lock_guard Guard(Lock);
    if (!--Depth)
      for (auto &Undo : std::exchange(Restore, {}))
        Undo();
  }
};

/// Runs `Work` out of sight of -ftime-trace, which profiles thread by thread.
void untraced(function_ref<void()> Work) {
  constexpr std::optional<unsigned> StackSize = 8 << 20; // As clang's own.
  if (timeTraceProfilerEnabled())
    llvm::thread(StackSize, Work).join();
  else
    Work();
}

/// Swallows every diagnostic and remark, and notes the errors.
struct Silence final : DiagnosticHandler {
  bool Failed = false;

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    Failed |= Info.getSeverity() == DS_Error;
    return true;
  }
  bool isAnalysisRemarkEnabled(StringRef) const override { return false; }
  bool isMissedOptRemarkEnabled(StringRef) const override { return false; }
  bool isPassedOptRemarkEnabled(StringRef) const override { return false; }
};

} // namespace

class Backend {
  CodeGenMachine &TM;
  OptPassGate NoBisection;
  LLVMContext Context;
  legacy::PassManager Pipeline; // Building it costs more than a small probe.
  Silence *Diagnostics = new Silence; // Owned by Context.
  Counter *Count = new Counter;       // Owned by Pipeline.
  MCContext *Symbols;                 // Owned by Pipeline.

  void addLibraries(legacy::PassManager &PM) {
    PM.add(new TargetLibraryInfoWrapperPass(TM.getTargetTriple()));
    addRuntimeLibrary(PM, TM);
  }

  bool run(legacy::PassManager &PM, Text Bitcode) {
    auto M = expectedToOptional(
        parseBitcodeFile(MemoryBufferRef(Bitcode.ref(), "probe"), Context));
    if (!M)
      return false;
    (*M)->setDataLayout(TM.createDataLayout());
    untraced([&] { PM.run(**M); });
    return !std::exchange(Diagnostics->Failed, false);
  }

public:
  bool IsComplete;

  explicit Backend(CodeGenMachine &TM) : TM(TM) {
    Hush Quiet;
    Context.setDiagnosticHandler(std::unique_ptr<Silence>(Diagnostics));
    Context.setOptPassGate(NoBisection);
    Context.setDiscardValueNames(true);
    addLibraries(Pipeline);
    auto *MMI = new MachineModuleInfoWrapperPass(&TM);
    TargetPassConfig *Config = TM.createPassConfig(Pipeline);
    Config->setDisableVerify(true);
    Pipeline.add(Config);
    Pipeline.add(MMI);
    Symbols = &MMI->getMMI().getContext();
    IsComplete = !Config->addISelPasses();
    if (IsComplete)
      Config->addMachinePasses();
    Config->setInitialized();
    Pipeline.add(Count);
    Pipeline.add(createFreeMachineFunctionPass());
  }

  bool compile(Text Bitcode, Sink<MachineBlock> Out) {
    Hush Quiet;
    Count->Out = Out;
    // The assembly printer would do this. What it made for the last module, or
    // in `assemble`, has been freed.
    TM.getObjFileLowering()->Initialize(*Symbols, TM);
    return run(Pipeline, Bitcode);
  }

  bool assemble(Text Bitcode, Sink<Section> Out) {
    Hush Quiet;
    SmallString<0> Bytes;
    raw_svector_ostream OS(Bytes);
    legacy::PassManager PM;
    addLibraries(PM);
    if (TM.addPassesToEmitFile(PM, OS, nullptr, CodeGenFileType::ObjectFile) ||
        !run(PM, Bitcode))
      return false;
    auto File = expectedToOptional(
        object::ObjectFile::createObjectFile(MemoryBufferRef(Bytes, "probe")));
    if (!File)
      return false;
    for (object::SectionRef S : (*File)->sections())
      if (S.isBerkeleyText() || S.isData())
        Out({S.getSize(), S.isText()});
    return true;
  }
};

extern "C" {
/// The C API has these two, but a statically linked host leaves them out.
TargetMachine *polarityCreateMachine(Text Name, Text CPU, Text Features,
                                     CodeGenOptLevel Level, bool IsPIC) {
  TripleArgument TT(Name.ref());
  std::string Error;
  const Target *T = TargetRegistry::lookupTarget(TT, Error);
  return T ? T->createTargetMachine(
                 TT, CPU.ref(), Features.ref(), TargetOptions(),
                 IsPIC ? std::optional(Reloc::PIC_) : std::nullopt,
                 std::nullopt, Level)
           : nullptr;
}

void polarityDisposeMachine(TargetMachine *TM) { delete TM; }

/// Null without an instruction selector, or when -stop-after or its like would
/// cut the pipeline short.
Backend *polarityCreateBackend(CodeGenMachine *TM) {
  if (TargetPassConfig::hasLimitedCodeGenPipeline())
    return nullptr;
  auto B = std::make_unique<Backend>(*TM);
  return B->IsComplete ? B.release() : nullptr;
}

void polarityDisposeBackend(Backend *B) { delete B; }

bool polarityCompile(Backend *B, Text Bitcode, Sink<MachineBlock> Out) {
  return B->compile(Bitcode, Out);
}

bool polarityAssemble(Backend *B, Text Bitcode, Sink<Section> Out) {
  return B->assemble(Bitcode, Out);
}

bool polarityKnowsProcessor(TargetMachine *TM, Text Name) {
  return TM->getMCSubtargetInfo()->isCPUStringValid(Name.ref());
}

/// Lists the target's features: all of them, or those that `TM` has.
void polarityListFeatures(TargetMachine *TM, bool OnlyEnabled, Sink<Text> Out) {
  const MCSubtargetInfo &Info = *TM->getMCSubtargetInfo();
  for (const SubtargetFeatureKV &Feature : Info.getAllProcessorFeatures())
    if (!OnlyEnabled || Info.hasFeature(Feature.Value))
      Out(Text::of(Feature.Key));
}
}
