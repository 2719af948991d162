// Runs a target's code generator in a private context and reports what it made.

#include "ffi.h"
#include "versions.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/IR/PrintPasses.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Target/TargetLoweringObjectFile.h"

using namespace llvm;
using namespace polarity;

extern "C" {
struct MachineBlock {
  uint32_t Instructions;
  uint32_t LoopDepth;
  double Frequency; // Runs for each run of the function.
};

struct Section {
  uint64_t Bytes;
  bool IsCode;
};
}

namespace {
/// Turns off the host's global printing and timing flags while it lives. It
/// writes only to those that are on.
class Hush {
  SmallVector<unique_function<void()>, 0> Restore;

  template <typename T> void clear(T &Flag) {
    if (Flag != T())
      Restore.push_back(
          [&Flag, Old = std::exchange(Flag, T())] { Flag = Old; });
  }

public:
  Hush() {
    for (StringRef Name : {"print-after-all", "print-before-all",
                           "print-after-isel", "print-isel-input"})
      if (cl::Option *Flag = cl::getRegisteredOptions().lookup(Name))
        clear(static_cast<cl::opt<bool> *>(Flag)->getValue());
    clear(PrintChanged.getValue());
    clear(TimePassesIsEnabled);
  }

  ~Hush() {
    for (auto &Undo : Restore)
      Undo();
  }
};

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

/// Stands where the assembly printer would.
struct Counter final : MachineFunctionPass {
  static inline char ID;
  Sink<MachineBlock> Out{};

  Counter() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &AU) const override {
    AU.addRequired<MachineLoopInfoWrapperPass>();
    AU.addRequired<MachineBlockFrequencyInfoWrapperPass>();
    AU.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(AU);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    auto &Loops = getAnalysis<MachineLoopInfoWrapperPass>().getLI();
    auto &Frequencies =
        getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI();
    for (MachineBasicBlock &MBB : MF) {
      uint32_t Count = count_if(MBB.instrs(), [](const MachineInstr &MI) {
        return !MI.isMetaInstruction() && !MI.isBundle();
      });
      Out({Count, Loops.getLoopDepth(&MBB),
           Frequencies.getBlockFreqRelativeToEntryBlock(&MBB)});
    }
    return false;
  }
};
} // namespace

class Backend {
  CodeGenMachine &TM;
  OptPassGate NoBisection;
  LLVMContext Context;
  legacy::PassManager Pipeline; // Building it costs more than a small probe.
  Silence *Diagnostics = new Silence; // Owned by Context.
  Counter *Count = new Counter;       // Owned by Pipeline.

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
    PM.run(**M);
    return !std::exchange(Diagnostics->Failed, false);
  }

public:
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
    TM.getObjFileLowering()->Initialize(MMI->getMMI().getContext(), TM);
    Config->addISelPasses();
    Config->addMachinePasses();
    Config->setInitialized();
    Pipeline.add(Count);
    Pipeline.add(createFreeMachineFunctionPass());
  }

  bool compile(Text Bitcode, Sink<MachineBlock> Out) {
    Hush Quiet;
    Count->Out = Out;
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
/// Null when -stop-after or its like would cut the pipeline short.
Backend *polarityCreateBackend(CodeGenMachine *TM) {
  return TargetPassConfig::hasLimitedCodeGenPipeline() ? nullptr
                                                       : new Backend(*TM);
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
