// Offers the two passes to each host's pipeline. Rust decides what to do in
// each place, and does the work.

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
struct RustPipeline;

/// What a pipeline's passes share. src/plugin/entry.rs explains the fields.
struct Setting {
  Text CommandLine;
  Text Parameters;
};

struct Place {
  bool IsEarly;
  int Level;
  bool IsPreLink;
  bool Vectorizes;
};

RustPipeline *polarity_create(const Setting *);
bool polarity_run(RustPipeline *, const Place *, Function *,
                  FunctionAnalysisManager *);
void polarity_destroy(RustPipeline *);
}

namespace {
cl::opt<std::string> Options("polarity-options",
                             cl::desc("Options of the polarity pass"),
                             cl::value_desc("key=value;..."));

/// Caches that know nothing of plugins do know their compiler's arguments.
cl::opt<std::string>
    CacheKey("polarity-cache-key", cl::Hidden,
             cl::desc("Is ignored, but for being an argument"));

/// Whether an optimiser in this process was offered the pass.
std::atomic<bool> OfferedToOptimizer;

/// What the passes of one pipeline share. The early pass is added before the
/// pipeline has shown its phase or its vectoriser, so it reads them when it
/// runs.
struct Pipeline {
  std::unique_ptr<RustPipeline, decltype(&polarity_destroy)> Impl;
  std::string Parameters;
  int Level = 3;
  bool IsPreLink = false;
  bool Vectorizes = true;

  explicit Pipeline(StringRef Parameters = "")
      : Impl(nullptr, polarity_destroy), Parameters(Parameters) {
    Setting Given{Text::of(Options), Text::of(Parameters)};
    Impl.reset(polarity_create(&Given));
  }
};

template <bool IsEarly> struct Polarity : PassInfoMixin<Polarity<IsEarly>> {
  static constexpr const char *Flag = IsEarly ? "polarity-loops" : "polarity";
  std::shared_ptr<Pipeline> Shared;

  explicit Polarity(std::shared_ptr<Pipeline> Shared) : Shared(Shared) {}

  static StringRef name() {
    return IsEarly ? "PolarityLoopsPass" : "PolarityPass";
  }

  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) {
    OS << Flag;
    if (!Shared->Parameters.empty())
      OS << '<' << Shared->Parameters << '>';
  }

  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    Place Here{IsEarly, Shared->Level,
               Shared->IsPreLink || awaitsFullLTO(*F.getParent()),
               Shared->Vectorizes};
    if (!polarity_run(Shared->Impl.get(), &Here, &F, &AM))
      return PreservedAnalyses::all();
    if (IsEarly)
      return PreservedAnalyses::none();
    // Every edge stays, but a branch may list its two in the other order.
    PreservedAnalyses PA = PreservedAnalyses::allInSet<CFGAnalyses>();
    PA.abandon<BranchProbabilityAnalysis>();
    PA.abandon<BlockFrequencyAnalysis>();
    return PA;
  }
};

using Early = Polarity<true>;
using Late = Polarity<false>;

template <typename Pass> void add(FunctionPassManager &FPM, Pass P) {
  FPM.addPass(std::move(P));
}

template <typename Pass> void add(ModulePassManager &MPM, Pass P) {
  MPM.addPass(createModuleToFunctionPassAdaptor(std::move(P)));
}

template <typename Pass, typename Manager>
bool addByName(StringRef Name, Manager &PM,
               ArrayRef<PassBuilder::PipelineElement>) {
  if (!Name.consume_front(Pass::Flag) ||
      !(Name.empty() || (Name.consume_front("<") && Name.consume_back(">"))))
    return false;
  add(PM, Pass(std::make_shared<Pipeline>(Name)));
  return true;
}

/// Whether a pipeline has a loop vectoriser that is on. A plugin cannot read
/// the tuning options, where -fno-vectorize ends up.
bool vectorizes(ModulePassManager &MPM) {
  std::string Printed;
  raw_string_ostream OS(Printed);
  MPM.printPipeline(OS, [](StringRef Name) { return Name; });
  return StringRef(Printed).contains("no-vectorize-forced-only");
}

/// Follows the building of default pipelines, one after another.
class Builder {
  std::shared_ptr<Pipeline> Open;

  std::shared_ptr<Pipeline> current() {
    return Open ? Open : Open = std::make_shared<Pipeline>();
  }

public:
  template <typename Manager>
  void addEarly(Manager &PM, OptimizationLevel Level) {
    if (Level != OptimizationLevel::O0)
      add(PM, Early(current()));
  }

  void addLate(ModulePassManager &MPM, OptimizationLevel Level,
               bool IsPreLink) {
    OfferedToOptimizer = true;
    current()->Level = Level.getSpeedupLevel();
    Open->IsPreLink = IsPreLink;
    Open->Vectorizes = vectorizes(MPM);
    // The link will canonicalise the code again, and would undo the work.
    if (!IsPreLink && Level != OptimizationLevel::O0)
      add(MPM, Late(Open));
    Open.reset();
  }
};

template <typename Pass> void offerByName(PassBuilder &PB) {
  if (auto *PIC = PB.getPassInstrumentationCallbacks())
    PIC->addClassToPassName(Pass::name(), Pass::Flag);
  PB.registerPipelineParsingCallback(addByName<Pass, FunctionPassManager>);
  PB.registerPipelineParsingCallback(addByName<Pass, ModulePassManager>);
}

void registerCallbacks(PassBuilder &PB) {
  offerByName<Early>(PB);
  offerByName<Late>(PB);
  auto B = std::make_shared<Builder>();
  PB.registerVectorizerStartEPCallback(
      [B](FunctionPassManager &FPM, OptimizationLevel Level) {
        B->addEarly(FPM, Level);
      });
  atOptimizerLast(PB,
                  [B](ModulePassManager &MPM, OptimizationLevel Level,
                      bool IsPreLink) { B->addLate(MPM, Level, IsPreLink); });
  PB.registerFullLinkTimeOptimizationLastEPCallback(
      [B](ModulePassManager &MPM, OptimizationLevel Level) {
        if (!FullLTOHasVectorizerStart)
          B->addEarly(MPM, Level);
        B->addLate(MPM, Level, /*IsPreLink=*/false);
      });
}

/// llc has no optimiser, so the pass brings a pass manager of its own.
bool runBeforeCodeGen(Module &M, TargetMachine &TM, CodeGenFileType,
                      raw_pwrite_stream &) {
  if (OfferedToOptimizer)
    return false;
  auto Shared = std::make_shared<Pipeline>();
  Shared->Level = static_cast<int>(TM.getOptLevel());
  if (!Shared->Level)
    return false;
  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CGAM;
  ModuleAnalysisManager MAM;
  PassInstrumentationCallbacks PIC;
  StandardInstrumentations SI(M.getContext(), /*DebugLogging=*/false);
  SI.registerCallbacks(PIC, &MAM);
  PIC.addClassToPassName(Late::name(), Late::Flag);

  PassBuilder PB(&TM, PipelineTuningOptions(), std::nullopt, &PIC);
  PB.registerModuleAnalyses(MAM);
  PB.registerFunctionAnalyses(FAM);
  PB.crossRegisterProxies(LAM, FAM, CGAM, MAM);

  ModulePassManager MPM;
  add(MPM, Late(Shared));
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
