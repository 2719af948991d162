; RUN: %opt -passes='polarity<rules=any-all;force=0>' -S %s | FileCheck %s --check-prefixes=CHECK,REDUCE
; RUN: %opt -passes='polarity<rules=any-all;force=1>' -S %s | FileCheck %s --check-prefixes=CHECK,INVERSE
; RUN: %opt -passes='polarity<rules=any-all;force=2>' -S %s | FileCheck %s --check-prefixes=CHECK,REGISTERS
; RUN: %opt -passes='polarity<rules=any-all;force=3>' -S %s | FileCheck %s --check-prefixes=CHECK,WORDS

; CHECK-LABEL: @none(
; REDUCE-NEXT: %c = icmp ult <4 x i64> %a, %b
; REDUCE-NEXT: [[T1:%[0-9]+]] = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %c)
; REDUCE-NEXT: %r = xor i1 [[T1]], true
; REDUCE-NEXT: ret i1 %r
; INVERSE-NEXT: [[T1:%[0-9]+]] = icmp uge <4 x i64> %a, %b
; INVERSE-NEXT: %r = call i1 @llvm.vector.reduce.and.v4i1(<4 x i1> [[T1]])
; INVERSE-NEXT: ret i1 %r
; REGISTERS-NEXT: %c = icmp ult <4 x i64> %a, %b
; REGISTERS-NEXT: [[T1:%[0-9]+]] = sext <4 x i1> %c to <4 x i64>
; REGISTERS-NEXT: [[T2:%[0-9]+]] = shufflevector <4 x i64> [[T1]], <4 x i64> poison, <2 x i32> <i32 0, i32 1>
; REGISTERS-NEXT: [[T3:%[0-9]+]] = shufflevector <4 x i64> [[T1]], <4 x i64> poison, <2 x i32> <i32 2, i32 3>
; REGISTERS-NEXT: [[T4:%[0-9]+]] = or <2 x i64> [[T2]], [[T3]]
; REGISTERS-NEXT: [[T5:%[0-9]+]] = trunc <2 x i64> [[T4]] to <2 x i1>
; REGISTERS-NEXT: [[T6:%[0-9]+]] = call i1 @llvm.vector.reduce.or.v2i1(<2 x i1> [[T5]])
; REGISTERS-NEXT: %r = xor i1 [[T6]], true
; REGISTERS-NEXT: ret i1 %r
; WORDS-NEXT:  %c = icmp ult <4 x i64> %a, %b
; WORDS-NEXT:  [[T1:%[0-9]+]] = sext <4 x i1> %c to <4 x i64>
; WORDS-NEXT:  [[T2:%[0-9]+]] = shufflevector <4 x i64> [[T1]], <4 x i64> poison, <2 x i32> <i32 0, i32 1>
; WORDS-NEXT:  [[T3:%[0-9]+]] = shufflevector <4 x i64> [[T1]], <4 x i64> poison, <2 x i32> <i32 2, i32 3>
; WORDS-NEXT:  [[T4:%[0-9]+]] = or <2 x i64> [[T2]], [[T3]]
; WORDS-NEXT:  [[T5:%[0-9]+]] = call i64 @llvm.vector.reduce.or.v2i64(<2 x i64> [[T4]])
; WORDS-NEXT:  %r = icmp eq i64 [[T5]], 0
; WORDS-NEXT:  ret i1 %r
define i1 @none(<4 x i64> %a, <4 x i64> %b) {
  %c = icmp ult <4 x i64> %a, %b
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

; An extended bitmask is never all ones.
; CHECK-LABEL: @extended(
; CHECK-NEXT:  %c = icmp ult <4 x i8> %a, %b
; CHECK-NEXT:  %bits = bitcast <4 x i1> %c to i4
; CHECK-NEXT:  %wide = zext i4 %bits to i8
; CHECK-NEXT:  %r = icmp eq i8 %wide, -1
; CHECK-NEXT:  ret i1 %r
define i1 @extended(<4 x i8> %a, <4 x i8> %b) {
  %c = icmp ult <4 x i8> %a, %b
  %bits = bitcast <4 x i1> %c to i4
  %wide = zext i4 %bits to i8
  %r = icmp eq i8 %wide, -1
  ret i1 %r
}
