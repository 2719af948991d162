; RUN: %opt -passes='polarity<rules=strictness;force>' -S %s | FileCheck %s

; CHECK-LABEL: @less(
; CHECK-NEXT:  %c = icmp sle <2 x i8> %x, <i8 4, i8 -1>
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @less(<2 x i8> %x) {
  %c = icmp slt <2 x i8> %x, <i8 5, i8 0>
  ret <2 x i1> %c
}

; CHECK-LABEL: @poison_lane(
; CHECK-NEXT:  %c = icmp uge <2 x i8> %x, <i8 -128, i8 poison>
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @poison_lane(<2 x i8> %x) {
  %c = icmp ugt <2 x i8> %x, <i8 127, i8 poison>
  ret <2 x i1> %c
}

; The second lane has no predecessor.
; CHECK-LABEL: @end_of_range(
; CHECK-NEXT:  %c = icmp slt <2 x i8> %x, <i8 5, i8 -128>
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @end_of_range(<2 x i8> %x) {
  %c = icmp slt <2 x i8> %x, <i8 5, i8 -128>
  ret <2 x i1> %c
}
