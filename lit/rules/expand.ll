; RUN: %opt -passes='polarity<rules=expand;force>' -S %s | FileCheck %s

; CHECK-LABEL: @maximum(
; CHECK-NEXT:  [[T1:%[0-9]+]] = freeze <2 x i8> %a
; CHECK-NEXT:  [[T2:%[0-9]+]] = freeze <2 x i8> %b
; CHECK-NEXT:  [[T3:%[0-9]+]] = icmp sgt <2 x i8> [[T1]], [[T2]]
; CHECK-NEXT:  %r = select <2 x i1> [[T3]], <2 x i8> [[T1]], <2 x i8> [[T2]]
; CHECK-NEXT:  ret <2 x i8> %r
define <2 x i8> @maximum(<2 x i8> %a, <2 x i8> %b) {
  %r = call <2 x i8> @llvm.smax.v2i8(<2 x i8> %a, <2 x i8> %b)
  ret <2 x i8> %r
}

; A constant needs no freeze.
; CHECK-LABEL: @clamp(
; CHECK-NEXT:  [[T1:%[0-9]+]] = freeze <2 x i8> %a
; CHECK-NEXT:  [[T2:%[0-9]+]] = icmp ult <2 x i8> [[T1]], <i8 7, i8 9>
; CHECK-NEXT:  %r = select <2 x i1> [[T2]], <2 x i8> [[T1]], <2 x i8> <i8 7, i8 9>
; CHECK-NEXT:  ret <2 x i8> %r
define <2 x i8> @clamp(<2 x i8> %a) {
  %r = call <2 x i8> @llvm.umin.v2i8(<2 x i8> %a, <2 x i8> <i8 7, i8 9>)
  ret <2 x i8> %r
}

; CHECK-LABEL: @scalar(
; CHECK-NEXT:  %r = call i8 @llvm.smax.i8(i8 %a, i8 %b)
; CHECK-NEXT:  ret i8 %r
define i8 @scalar(i8 %a, i8 %b) {
  %r = call i8 @llvm.smax.i8(i8 %a, i8 %b)
  ret i8 %r
}
