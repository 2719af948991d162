; RUN: %opt -passes='polarity<rules=saturation;force>' -S %s | FileCheck %s

; CHECK-LABEL: @low_bound(
; CHECK-NEXT:  [[T1:%[0-9]+]] = call <2 x i8> @llvm.uadd.sat.v2i8(<2 x i8> %x, <2 x i8> <i8 87, i8 77>)
; CHECK-NEXT:  %c = icmp slt <2 x i8> [[T1]], zeroinitializer
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @low_bound(<2 x i8> %x) {
  %c = icmp ugt <2 x i8> %x, <i8 40, i8 50>
  ret <2 x i1> %c
}

; CHECK-LABEL: @high_bound(
; CHECK-NEXT:  [[T1:%[0-9]+]] = call <2 x i8> @llvm.usub.sat.v2i8(<2 x i8> %x, <2 x i8> <i8 89, i8 79>)
; CHECK-NEXT:  %c = icmp slt <2 x i8> [[T1]], zeroinitializer
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @high_bound(<2 x i8> %x) {
  %c = icmp ugt <2 x i8> %x, <i8 -40, i8 -50>
  ret <2 x i1> %c
}

; CHECK-LABEL: @as_one(
; CHECK-NEXT:  [[T1:%[0-9]+]] = call <2 x i8> @llvm.usub.sat.v2i8(<2 x i8> %b, <2 x i8> %a)
; CHECK-NEXT:  %r = call <2 x i8> @llvm.umin.v2i8(<2 x i8> [[T1]], <2 x i8> {{.*}}i8 1{{.*}})
; CHECK-NEXT:  ret <2 x i8> %r
define <2 x i8> @as_one(<2 x i8> %a, <2 x i8> %b) {
  %c = icmp ult <2 x i8> %a, %b
  %r = zext <2 x i1> %c to <2 x i8>
  ret <2 x i8> %r
}

; One lane would need an add, and the other a subtraction.
; CHECK-LABEL: @both_sides(
; CHECK-NEXT:  %c = icmp ugt <2 x i8> %x, <i8 40, i8 -50>
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @both_sides(<2 x i8> %x) {
  %c = icmp ugt <2 x i8> %x, <i8 40, i8 -50>
  ret <2 x i1> %c
}

; CHECK-LABEL: @wider_one(
; CHECK-NEXT:  %c = icmp ult <2 x i8> %a, %b
; CHECK-NEXT:  %r = zext <2 x i1> %c to <2 x i16>
; CHECK-NEXT:  ret <2 x i16> %r
define <2 x i16> @wider_one(<2 x i8> %a, <2 x i8> %b) {
  %c = icmp ult <2 x i8> %a, %b
  %r = zext <2 x i1> %c to <2 x i16>
  ret <2 x i16> %r
}
