; RUN: %opt -passes='polarity<rules=any-all;force>' -S %s | FileCheck %s

; CHECK-LABEL: @any(
; CHECK-NEXT:  %c = icmp ult <4 x i8> %a, %b
; CHECK-NEXT:  %r = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %c)
; CHECK-NEXT:  ret i1 %r
define i1 @any(<4 x i8> %a, <4 x i8> %b) {
  %c = icmp ult <4 x i8> %a, %b
  %bits = bitcast <4 x i1> %c to i4
  %r = icmp ne i4 %bits, 0
  ret i1 %r
}

; CHECK-LABEL: @none(
; CHECK-NEXT:  [[T1:%[0-9]+]] = icmp uge <4 x i8> %a, %b
; CHECK-NEXT:  %r = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> [[T1]])
; CHECK-NEXT:  ret i1 %r
define i1 @none(<4 x i8> %a, <4 x i8> %b) {
  %c = icmp ult <4 x i8> %a, %b
  %bits = bitcast <4 x i1> %c to i4
  %r = icmp eq i4 %bits, 0
  ret i1 %r
}

; CHECK-LABEL: @one_pattern(
; CHECK-NEXT:  %c = icmp ult <4 x i8> %a, %b
; CHECK-NEXT:  %bits = bitcast <4 x i1> %c to i4
; CHECK-NEXT:  %r = icmp eq i4 %bits, 1
; CHECK-NEXT:  ret i1 %r
define i1 @one_pattern(<4 x i8> %a, <4 x i8> %b) {
  %c = icmp ult <4 x i8> %a, %b
  %bits = bitcast <4 x i1> %c to i4
  %r = icmp eq i4 %bits, 1
  ret i1 %r
}
