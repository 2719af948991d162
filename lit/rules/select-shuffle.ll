; RUN: %opt -passes='polarity<rules=select-shuffle;force>' -S %s | FileCheck %s

; The result has the condition's lane order, which has no poison.
; CHECK-LABEL: @alike(
; CHECK-NEXT:  %c = icmp ult <2 x i8> %a, %b
; CHECK-NEXT:  [[T1:%[0-9]+]] = select <2 x i1> %c, <2 x i8> %a, <2 x i8> zeroinitializer
; CHECK-NEXT:  %r = shufflevector <2 x i8> [[T1]], <2 x i8> poison, <2 x i32> <i32 1, i32 0>
; CHECK-NEXT:  ret <2 x i8> %r
define <2 x i8> @alike(<2 x i8> %a, <2 x i8> %b) {
  %c = icmp ult <2 x i8> %a, %b
  %m = shufflevector <2 x i1> %c, <2 x i1> poison, <2 x i32> <i32 1, i32 0>
  %x = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 poison>
  %r = select <2 x i1> %m, <2 x i8> %x, <2 x i8> zeroinitializer
  ret <2 x i8> %r
}

; CHECK-LABEL: @another_order(
; CHECK-NEXT:  %c = icmp ult <2 x i8> %a, %b
; CHECK-NEXT:  %m = shufflevector <2 x i1> %c, <2 x i1> poison, <2 x i32> <i32 1, i32 0>
; CHECK-NEXT:  %x = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
; CHECK-NEXT:  %r = select <2 x i1> %m, <2 x i8> %x, <2 x i8> zeroinitializer
; CHECK-NEXT:  ret <2 x i8> %r
define <2 x i8> @another_order(<2 x i8> %a, <2 x i8> %b) {
  %c = icmp ult <2 x i8> %a, %b
  %m = shufflevector <2 x i1> %c, <2 x i1> poison, <2 x i32> <i32 1, i32 0>
  %x = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 1>
  %r = select <2 x i1> %m, <2 x i8> %x, <2 x i8> zeroinitializer
  ret <2 x i8> %r
}

; CHECK-LABEL: @no_splat(
; CHECK-NEXT:  %c = icmp ult <2 x i8> %a, %b
; CHECK-NEXT:  %m = shufflevector <2 x i1> %c, <2 x i1> poison, <2 x i32> <i32 1, i32 0>
; CHECK-NEXT:  %r = select <2 x i1> %m, <2 x i8> <i8 1, i8 2>, <2 x i8> zeroinitializer
; CHECK-NEXT:  ret <2 x i8> %r
define <2 x i8> @no_splat(<2 x i8> %a, <2 x i8> %b) {
  %c = icmp ult <2 x i8> %a, %b
  %m = shufflevector <2 x i1> %c, <2 x i1> poison, <2 x i32> <i32 1, i32 0>
  %r = select <2 x i1> %m, <2 x i8> <i8 1, i8 2>, <2 x i8> zeroinitializer
  ret <2 x i8> %r
}
