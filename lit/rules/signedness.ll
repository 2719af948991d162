; RUN: %opt -passes='polarity<rules=signedness;force>' -S %s | FileCheck %s

; Both operands are known not to be negative.
; CHECK-LABEL: @compare(
; CHECK-NEXT:  %a = zext <2 x i8> %x to <2 x i16>
; CHECK-NEXT:  %b = zext <2 x i8> %y to <2 x i16>
; CHECK-NEXT:  %c = icmp slt <2 x i16> %a, %b
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @compare(<2 x i8> %x, <2 x i8> %y) {
  %a = zext <2 x i8> %x to <2 x i16>
  %b = zext <2 x i8> %y to <2 x i16>
  %c = icmp ult <2 x i16> %a, %b
  ret <2 x i1> %c
}

; CHECK-LABEL: @minimum(
; CHECK-NEXT:  %a = zext <2 x i8> %x to <2 x i16>
; CHECK-NEXT:  %r = call <2 x i16> @llvm.smin.v2i16(<2 x i16> %a, <2 x i16> <i16 7, i16 9>)
; CHECK-NEXT:  ret <2 x i16> %r
define <2 x i16> @minimum(<2 x i8> %x) {
  %a = zext <2 x i8> %x to <2 x i16>
  %r = call <2 x i16> @llvm.umin.v2i16(<2 x i16> %a, <2 x i16> <i16 7, i16 9>)
  ret <2 x i16> %r
}

; One known sign is not enough.
; CHECK-LABEL: @one_side(
; CHECK-NEXT:  %a = zext <2 x i8> %x to <2 x i16>
; CHECK-NEXT:  %c = icmp ult <2 x i16> %a, %b
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @one_side(<2 x i8> %x, <2 x i16> %b) {
  %a = zext <2 x i8> %x to <2 x i16>
  %c = icmp ult <2 x i16> %a, %b
  ret <2 x i1> %c
}
