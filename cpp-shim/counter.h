// Stands where the assembly printer would, and describes the machine code.

#ifndef POLARITY_COUNTER_H
#define POLARITY_COUNTER_H

#include "ffi.h"

#include "llvm/CodeGen/MachineFunctionPass.h"

namespace polarity {
// src/llvm/backend.rs and src/llvm/shim.rs explain the fields.
struct Demand {
  uint32_t Resource;
  float Cycles;
};

struct Operand {
  uint32_t Instruction;
  uint32_t Unit;
  int32_t Cycle;
  bool IsDef;
};

struct MachineBlock {
  uint32_t Instructions;
  uint32_t LoopDepth;
  uint32_t LoopHeader;
  uint32_t IssueWidth; // Zero outside loops, or without a scheduling model.
  double Frequency;
  double LoopFrequency;
  uint32_t MicroOps;
  bool IsInOrder;
  List<Demand> Demands;
  List<Operand> Operands;
};

struct Counter final : llvm::MachineFunctionPass {
  static inline char ID;
  Sink<MachineBlock> Out{};

  Counter() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(llvm::AnalysisUsage &AU) const override;
  bool runOnMachineFunction(llvm::MachineFunction &MF) override;
};
} // namespace polarity

#endif
