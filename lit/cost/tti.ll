; The one rule of cost=tti: a one-use icmp that reaches a select through one-use shuffles.
; RUN: %opt -passes='polarity<cost=tti>' -mcpu=haswell -S %s | FileCheck %s
; RUN: %opt -passes='polarity<cost=tti>' -mcpu=haswell %s | llc | FileCheck %s --check-prefix=ASM

; Where both predicates cost the same, nothing changes.
; RUN: opt -mcpu=x86-64-v4 -S %s > %t
; RUN: %opt -passes='polarity<cost=tti>' -mcpu=x86-64-v4 -S %s | diff %t -

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @shuffled(
; CHECK:       [[GE:%.*]] = icmp uge <8 x i8> %a, %b
; CHECK-NEXT:  [[MASK:%.*]] = shufflevector <8 x i1> [[GE]]
; CHECK:       %r = select <4 x i1> [[MASK]], <4 x i8> %y, <4 x i8> %x
; ASM-LABEL:   shuffled:
; ASM-NEXT:    # %bb.0
; ASM-COUNT-8: {{^	v}}
; ASM-NEXT:    retq
define <4 x i8> @shuffled(<8 x i8> %a, <8 x i8> %b, <8 x i8> %c, <8 x i8> %d) nounwind {
  %less = icmp ult <8 x i8> %a, %b
  %mask = shufflevector <8 x i1> %less, <8 x i1> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %x = shufflevector <8 x i8> %c, <8 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <8 x i8> %d, <8 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = select <4 x i1> %mask, <4 x i8> %x, <4 x i8> %y
  ret <4 x i8> %r
}

; No predicate is preferred: here the strict one is the cheaper.
; CHECK-LABEL: @toward_strict(
; CHECK-NEXT:  [[LT:%.*]] = icmp slt
; CHECK-NEXT:  select <4 x i1> [[LT]], <4 x i32> %b, <4 x i32> %x
define <4 x i32> @toward_strict(<4 x i32> %a, <4 x i32> %b, <4 x i32> %x) {
  %c = icmp sge <4 x i32> %a, %b
  %r = select <4 x i1> %c, <4 x i32> %x, <4 x i32> %b
  ret <4 x i32> %r
}

; CHECK-LABEL: @shared(
; CHECK-NEXT:  %c = icmp ult
define <4 x i32> @shared(<4 x i32> %a, <4 x i32> %b, <4 x i32> %x) {
  %c = icmp ult <4 x i32> %a, %b
  %r = select <4 x i1> %c, <4 x i32> %x, <4 x i32> %b
  %s = select <4 x i1> %c, <4 x i32> %a, <4 x i32> %r
  ret <4 x i32> %s
}

; CHECK-LABEL: @mixed_with_another_mask(
; CHECK-NEXT:  %c = icmp ult
define <4 x i32> @mixed_with_another_mask(<4 x i32> %a, <4 x i32> %b, <4 x i1> %other) {
  %c = icmp ult <4 x i32> %a, %b
  %m = shufflevector <4 x i1> %c, <4 x i1> %other, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %r = select <4 x i1> %m, <4 x i32> %a, <4 x i32> %b
  ret <4 x i32> %r
}

; CHECK-LABEL: @logical_and(
; CHECK-NEXT:  %c = icmp ult
define <4 x i1> @logical_and(<4 x i32> %a, <4 x i32> %b, <4 x i1> %other) {
  %c = icmp ult <4 x i32> %a, %b
  %r = select <4 x i1> %c, <4 x i1> %other, <4 x i1> zeroinitializer
  ret <4 x i1> %r
}
