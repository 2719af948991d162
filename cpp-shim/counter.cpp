#include "counter.h"

#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineLoopInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"

using namespace llvm;
using namespace polarity;

namespace {
/// The class of `MI`, as these headers lay it out. An LLVM that can dump puts a
/// name in front of the other fields, and the host need not be built as the
/// headers were: Debian's can, and rustc's cannot. So the host is asked to read
/// a field from a ruler.
const MCSchedClassDesc *classOf(const MachineInstr &MI,
                                const TargetSchedModel &Model) {
  alignas(MCSchedClassDesc) static const uint16_t Ruler[16] = {0, 2, 4, 6, 8};
  MCSchedClassDesc Ours;
  std::memcpy(&Ours, Ruler, sizeof Ours);
  int Theirs = Model.getNumMicroOps(
      &MI, reinterpret_cast<const MCSchedClassDesc *>(Ruler));
  auto *Start = reinterpret_cast<const char *>(Model.resolveSchedClass(&MI));
  return reinterpret_cast<const MCSchedClassDesc *>(Start + Theirs -
                                                    Ours.NumMicroOps);
}

/// What the scheduling model says about one block.
struct Work {
  const TargetSubtargetInfo &STI;
  const TargetSchedModel &Model;
  uint32_t MicroOps = 0;
  SmallVector<Demand, 64> Demands = {};
  SmallVector<Operand, 64> Operands = {};

  void add(const MachineInstr &MI, uint32_t Position) {
    const MCSchedClassDesc *Class = classOf(MI, Model);
    MicroOps += Model.getNumMicroOps(&MI);
    if (!Class->isValid())
      return;
    for (const MCWriteProcResEntry &Use :
         make_range(Model.getWriteProcResBegin(Class),
                    Model.getWriteProcResEnd(Class))) {
      float Units = Model.getProcResource(Use.ProcResourceIdx)->NumUnits;
      Demands.push_back({Use.ProcResourceIdx,
                         (Use.ReleaseAtCycle - Use.AcquireAtCycle) / Units});
    }
    unsigned Reads = 0;
    for (const MachineOperand &MO : MI.operands()) {
      if (!MO.isReg() || !(MO.isDef() || MO.readsReg()))
        continue;
      int Cycle =
          MO.isDef()
              ? Model.computeOperandLatency(&MI, MO.getOperandNo(), nullptr, 0)
              : STI.getReadAdvanceCycles(Class, Reads++, 0);
      if (MO.getReg().isPhysical())
        for (auto Unit : STI.getRegisterInfo()->regunits(MO.getReg()))
          Operands.push_back({Position, uint32_t(Unit), Cycle, MO.isDef()});
    }
  }
};
} // namespace

void Counter::getAnalysisUsage(AnalysisUsage &AU) const {
  AU.addRequired<MachineLoopInfoWrapperPass>();
  AU.addRequired<MachineBlockFrequencyInfoWrapperPass>();
  AU.setPreservesAll();
  MachineFunctionPass::getAnalysisUsage(AU);
}

bool Counter::runOnMachineFunction(MachineFunction &MF) {
  auto &Loops = getAnalysis<MachineLoopInfoWrapperPass>().getLI();
  auto &MBFI = getAnalysis<MachineBlockFrequencyInfoWrapperPass>().getMBFI();
  TargetSchedModel Model;
  Model.init(&MF.getSubtarget());
  for (MachineBasicBlock &MBB : MF) {
    MachineBlock Block{};
    Block.LoopDepth = Loops.getLoopDepth(&MBB);
    Block.Frequency = MBFI.getBlockFreqRelativeToEntryBlock(&MBB);
    if (Block.LoopDepth && Model.hasInstrSchedModel() &&
        !Model.hasInstrItineraries()) {
      MachineBasicBlock *Header = Loops.getLoopFor(&MBB)->getHeader();
      Block.LoopHeader = Header->getNumber();
      Block.LoopFrequency =
          Block.Frequency / MBFI.getBlockFreqRelativeToEntryBlock(Header);
      Block.IssueWidth = Model.getIssueWidth();
      Block.IsInOrder = !Model.getMCSchedModel()->isOutOfOrder();
    }
    Work W{MF.getSubtarget(), Model};
    for (const MachineInstr &MI : MBB.instrs()) {
      if (MI.isMetaInstruction() || MI.isBundle())
        continue;
      if (Block.IssueWidth)
        W.add(MI, Block.Instructions);
      ++Block.Instructions;
    }
    Block.MicroOps = W.MicroOps;
    Block.Demands = List<Demand>::of(W.Demands);
    Block.Operands = List<Operand>::of(W.Operands);
    Out(Block);
  }
  return false;
}
