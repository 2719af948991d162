// Offers the pass to each host's pipeline. Rust decides whether to take the
// place, and does the work.

#include "ffi.h"
#include "versions.h"

#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/WithColor.h"

#include <atomic>

using namespace llvm;
using namespace polarity;

extern "C" {
struct RustPass;

/// Where in a pipeline the pass is offered.
struct Place {
  Text CommandLine;
  Text Parameters;
  int Level; // Negative when the pass is asked for by name.
  bool IsPreLink;
};

RustPass *polarity_create(const Place *);
bool polarity_run(RustPass *, Function *, FunctionAnalysisManager *);
void polarity_destroy(RustPass *);
}

namespace {
cl::opt<std::string> Options("polarity-options",
                             cl::desc("Options of the polarity pass"),
                             cl::value_desc("key=value;..."));

/// Whether an optimiser in this process was offered the pass.
std::atomic<bool> OfferedToOptimizer;

class PolarityPass : public PassInfoMixin<PolarityPass> {
  std::unique_ptr<RustPass, decltype(&polarity_destroy)> Impl;
  std::string Parameters;

public:
  PolarityPass(StringRef Parameters, int Level, bool IsPreLink)
      : Impl(nullptr, polarity_destroy), Parameters(Parameters) {
    Place Here{Text::of(Options), Text::of(Parameters), Level, IsPreLink};
    Impl.reset(polarity_create(&Here));
  }

  explicit operator bool() const { return bool(Impl); }

  static StringRef name() { return "PolarityPass"; }

  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) {
    OS << "polarity";
    if (!Parameters.empty())
      OS << '<' << Parameters << '>';
  }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    if (awaitsFullLTO(*F.getParent()) || !polarity_run(Impl.get(), &F, &AM))
      return PreservedAnalyses::all();
    // Every edge stays, but a branch may list its two in the other order.
    PreservedAnalyses PA = PreservedAnalyses::allInSet<CFGAnalyses>();
    PA.abandon<BranchProbabilityAnalysis>();
    PA.abandon<BlockFrequencyAnalysis>();
    return PA;
  }
};

void add(FunctionPassManager &FPM, PolarityPass Pass) {
  if (Pass)
    FPM.addPass(std::move(Pass));
}

void add(ModulePassManager &MPM, PolarityPass Pass) {
  if (Pass)
    MPM.addPass(createModuleToFunctionPassAdaptor(std::move(Pass)));
}

template <typename Manager>
bool addByName(StringRef Name, Manager &PM,
               ArrayRef<PassBuilder::PipelineElement>) {
  if (!Name.consume_front("polarity") ||
      !(Name.empty() || (Name.consume_front("<") && Name.consume_back(">"))))
    return false;
  add(PM, PolarityPass(Name, /*Level=*/-1, /*IsPreLink=*/false));
  return true;
}

void addLast(ModulePassManager &MPM, OptimizationLevel Level, bool IsPreLink) {
  OfferedToOptimizer = true;
  add(MPM, PolarityPass("", Level.getSpeedupLevel(), IsPreLink));
}

void namePass(PassInstrumentationCallbacks &PIC) {
  PIC.addClassToPassName(PolarityPass::name(), "polarity");
}

void registerCallbacks(PassBuilder &PB) {
  if (auto *PIC = PB.getPassInstrumentationCallbacks())
    namePass(*PIC);
  PB.registerPipelineParsingCallback(addByName<FunctionPassManager>);
  PB.registerPipelineParsingCallback(addByName<ModulePassManager>);
  atOptimizerLast(PB, addLast);
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &MPM, OptimizationLevel Level) {
        addLast(MPM, Level, /*IsPreLink=*/false);
      });
}

/// llc has no optimiser, so the pass brings a pass manager of its own.
bool runBeforeCodeGen(Module &M, TargetMachine &TM, CodeGenFileType,
                      raw_pwrite_stream &) {
  if (OfferedToOptimizer)
    return false;
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  PassInstrumentationCallbacks PIC;
  StandardInstrumentations SI(M.getContext(), /*DebugLogging=*/false);
  SI.registerCallbacks(PIC, &MAM);
  namePass(PIC);

  PassBuilder PB(&TM, PipelineTuningOptions(), std::nullopt, &PIC);
  PB.registerModuleAnalyses(MAM);
  PB.registerFunctionAnalyses(FAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);

  ModulePassManager MPM;
  add(MPM, PolarityPass("", static_cast<int>(TM.getOptLevel()), false));
  MPM.run(M, MAM);
  return false;
}
} // namespace

extern "C" void polarityDescribePlugin(PassPluginLibraryInfo *Info,
                                       const char *Version) {
  *Info = {LLVM_PLUGIN_API_VERSION, "polarity", Version, registerCallbacks};
  setPreCodeGenHook(*Info, runBeforeCodeGen);
}

extern "C" void polarityBeginPhase(Text Name) {
  timeTraceProfilerBegin(Name.ref(), "");
}

extern "C" void polarityEndPhase() { timeTraceProfilerEnd(); }

/// Not a diagnostic of the host's, which -Werror would make fatal.
extern "C" void polarityWarn(Text Message) {
  WithColor::warning() << Message.ref() << '\n';
}

/// Ends the compile as the host's own errors do, without a crash report.
extern "C" void polarityFail(Text Message) {
  // Not report_fatal_error, after which clang asks for a bug report.
  WithColor::error() << Message.ref() << '\n';
  sys::RunInterruptHandlers(); // Removes half-written outputs.
  std::_Exit(1);
}
