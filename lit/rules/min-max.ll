; RUN: %opt -passes='polarity<rules=min-max;force>' -S %s | FileCheck %s

; CHECK-LABEL: @one_bound(
; CHECK-NEXT:  [[T1:%[0-9]+]] = freeze <2 x i8> %b
; CHECK-NEXT:  [[T2:%[0-9]+]] = call <2 x i8> @llvm.smax.v2i8(<2 x i8> %a, <2 x i8> [[T1]])
; CHECK-NEXT:  %c = icmp eq <2 x i8> [[T2]], [[T1]]
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @one_bound(<2 x i8> %a, <2 x i8> %b) {
  %c = icmp sle <2 x i8> %a, %b
  ret <2 x i1> %c
}

; CHECK-LABEL: @outside(
; CHECK-NEXT:  [[T1:%[0-9]+]] = freeze <2 x i8> %x
; CHECK-NEXT:  [[T2:%[0-9]+]] = call <2 x i8> @llvm.umax.v2i8(<2 x i8> [[T1]], <2 x i8> %low)
; CHECK-NEXT:  [[T3:%[0-9]+]] = call <2 x i8> @llvm.umin.v2i8(<2 x i8> [[T1]], <2 x i8> %high)
; CHECK-NEXT:  %c = icmp ne <2 x i8> [[T2]], [[T3]]
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @outside(<2 x i8> %x, <2 x i8> %low, <2 x i8> %high) {
  %a = icmp ult <2 x i8> %x, %low
  %b = icmp ugt <2 x i8> %x, %high
  %c = or <2 x i1> %a, %b
  ret <2 x i1> %c
}

; A strict compare is no fixed point of a min or max.
; CHECK-LABEL: @strict(
; CHECK-NEXT:  %c = icmp slt <2 x i8> %a, %b
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @strict(<2 x i8> %a, <2 x i8> %b) {
  %c = icmp slt <2 x i8> %a, %b
  ret <2 x i1> %c
}

; CHECK-LABEL: @mixed_signedness(
; CHECK-NEXT:  %a = icmp slt <2 x i8> %x, %low
; CHECK-NEXT:  %b = icmp ugt <2 x i8> %x, %high
; CHECK-NEXT:  %c = or <2 x i1> %a, %b
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @mixed_signedness(<2 x i8> %x, <2 x i8> %low, <2 x i8> %high) {
  %a = icmp slt <2 x i8> %x, %low
  %b = icmp ugt <2 x i8> %x, %high
  %c = or <2 x i1> %a, %b
  ret <2 x i1> %c
}
