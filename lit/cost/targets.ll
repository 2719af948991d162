; A target that cannot be probed is left alone, with a remark and no fall-back to TTI.
; DEFINE: %{run} = %opt -passes=polarity -pass-remarks-missed=polarity -S %s
; RUN: %{run} 2>&1 | FileCheck %s -DWHY='the module has no target triple'
; RUN: %{run} -mtriple=amdgcn-amd-amdhsa 2>&1 | FileCheck %s -DWHY='cannot be probed safely'
; RUN: %{run} -mtriple=riscv32 -mattr=+zve32x 2>&1 | FileCheck %s -DWHY='32-bit vector registers'
; RUN: %{run} -mtriple=bpf 2>&1 | FileCheck %s -DWHY='cannot be probed safely'
; RUN: %{run} -mtriple=x86_64 -mattr=+avx2,+nonesuch 2>&1 | FileCheck %s -DWHY="does not know '+nonesuch'"

; CHECK: remark: {{.*}} not priced: {{.*}}[[WHY]]
; CHECK: %c = icmp ult

; The function's own CPU decides.
; RUN: %{run} -mtriple=x86_64 -mcpu=haswell | FileCheck %s --check-prefix=CHANGED
; RUN: %{run} -mtriple=amd64-unknown-freebsd -mcpu=haswell | FileCheck %s --check-prefix=CHANGED
; RUN: %{run} -mtriple=x86_64 -mcpu=x86-64-v4 | FileCheck %s --check-prefix=KEPT
; CHANGED-NOT: icmp ult
; KEPT:        icmp ult

define <8 x i32> @f(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y) {
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}
