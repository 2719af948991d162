; RUN: %opt -passes='polarity<rules=borrow;force>' -S %s | FileCheck %s

; CHECK-LABEL: @signed(
; CHECK-NEXT:  [[T1:%[0-9]+]] = freeze <2 x i64> %a
; CHECK-NEXT:  [[T2:%[0-9]+]] = freeze <2 x i64> %b
; CHECK-NEXT:  [[T3:%[0-9]+]] = sub <2 x i64> [[T1]], [[T2]]
; CHECK-NEXT:  [[T4:%[0-9]+]] = xor <2 x i64> [[T1]], [[T2]]
; CHECK-NEXT:  [[T5:%[0-9]+]] = xor <2 x i64> [[T1]], [[T3]]
; CHECK-NEXT:  [[T6:%[0-9]+]] = and <2 x i64> [[T4]], [[T5]]
; CHECK-NEXT:  [[T7:%[0-9]+]] = xor <2 x i64> [[T3]], [[T6]]
; CHECK-NEXT:  %r = ashr <2 x i64> [[T7]], {{.*}}i64 63{{.*}}
; CHECK-NEXT:  ret <2 x i64> %r
define <2 x i64> @signed(<2 x i64> %a, <2 x i64> %b) {
  %c = icmp slt <2 x i64> %a, %b
  %r = sext <2 x i1> %c to <2 x i64>
  ret <2 x i64> %r
}

; CHECK-LABEL: @above(
; CHECK-NEXT:  [[T1:%[0-9]+]] = freeze <2 x i64> %x
; CHECK-NEXT:  [[T2:%[0-9]+]] = sub <2 x i64> <i64 5000, i64 7>, [[T1]]
; CHECK-NEXT:  [[T3:%[0-9]+]] = or <2 x i64> [[T1]], [[T2]]
; CHECK-NEXT:  %c = icmp slt <2 x i64> [[T3]], zeroinitializer
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @above(<2 x i64> %x) {
  %c = icmp ugt <2 x i64> %x, <i64 5000, i64 7>
  ret <2 x i1> %c
}

; This has to be inverted first.
; CHECK-LABEL: @at_most(
; CHECK-NEXT:  %c = icmp sle <2 x i64> %a, %b
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @at_most(<2 x i64> %a, <2 x i64> %b) {
  %c = icmp sle <2 x i64> %a, %b
  ret <2 x i1> %c
}
