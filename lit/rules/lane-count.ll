; RUN: %opt -passes='polarity<rules=lane-count;force=0>' -S %s | FileCheck %s --check-prefixes=CHECK,PARTS
; RUN: %opt -passes='polarity<rules=lane-count;force=1>' -S %s | FileCheck %s --check-prefixes=CHECK,WORD
; RUN: %opt -passes='polarity<rules=lane-count;force=2>' -S %s | FileCheck %s --check-prefixes=CHECK,ONES
; RUN: %opt -passes='polarity<rules=lane-count;force=3>' -S %s | FileCheck %s --check-prefixes=CHECK,NEGATED

; CHECK-LABEL: @count(
; PARTS-NEXT:  %c = icmp eq <4 x i64> %a, %b
; PARTS-NEXT:  [[T1:%[0-9]+]] = shufflevector <4 x i1> %c, <4 x i1> poison, <2 x i32> <i32 0, i32 1>
; PARTS-NEXT:  [[T2:%[0-9]+]] = bitcast <2 x i1> [[T1]] to i2
; PARTS-NEXT:  [[T3:%[0-9]+]] = shufflevector <4 x i1> %c, <4 x i1> poison, <2 x i32> <i32 2, i32 3>
; PARTS-NEXT:  [[T4:%[0-9]+]] = bitcast <2 x i1> [[T3]] to i2
; PARTS-NEXT:  [[T5:%[0-9]+]] = zext i2 [[T2]] to i32
; PARTS-NEXT:  [[T6:%[0-9]+]] = call i32 @llvm.ctpop.i32(i32 [[T5]])
; PARTS-NEXT:  [[T7:%[0-9]+]] = zext i2 [[T4]] to i32
; PARTS-NEXT:  [[T8:%[0-9]+]] = call i32 @llvm.ctpop.i32(i32 [[T7]])
; PARTS-NEXT:  [[T9:%[0-9]+]] = add i32 [[T6]], [[T8]]
; PARTS-NEXT:  %r = trunc i32 [[T9]] to i4
; PARTS-NEXT:  ret i4 %r
; WORD-NEXT:   %c = icmp eq <4 x i64> %a, %b
; WORD-NEXT:   [[T1:%[0-9]+]] = sext <4 x i1> %c to <4 x i16>
; WORD-NEXT:   [[T2:%[0-9]+]] = bitcast <4 x i16> [[T1]] to i64
; WORD-NEXT:   [[T3:%[0-9]+]] = call i64 @llvm.ctpop.i64(i64 [[T2]])
; WORD-NEXT:   [[T4:%[0-9]+]] = lshr i64 [[T3]], 4
; WORD-NEXT:   %r = trunc i64 [[T4]] to i4
; WORD-NEXT:   ret i4 %r
; ONES-NEXT:   %c = icmp eq <4 x i64> %a, %b
; ONES-NEXT:   [[T1:%[0-9]+]] = zext <4 x i1> %c to <4 x i64>
; ONES-NEXT:   [[T2:%[0-9]+]] = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> [[T1]])
; ONES-NEXT:   %r = trunc i64 [[T2]] to i4
; ONES-NEXT:   ret i4 %r
; NEGATED-NEXT: %c = icmp eq <4 x i64> %a, %b
; NEGATED-NEXT: [[T1:%[0-9]+]] = sext <4 x i1> %c to <4 x i64>
; NEGATED-NEXT: [[T2:%[0-9]+]] = call i64 @llvm.vector.reduce.add.v4i64(<4 x i64> [[T1]])
; NEGATED-NEXT: [[T3:%[0-9]+]] = sub i64 0, [[T2]]
; NEGATED-NEXT: %r = trunc i64 [[T3]] to i4
; NEGATED-NEXT: ret i4 %r
define i4 @count(<4 x i64> %a, <4 x i64> %b) {
  %c = icmp eq <4 x i64> %a, %b
  %bits = bitcast <4 x i1> %c to i4
  %r = call i4 @llvm.ctpop.i4(i4 %bits)
  ret i4 %r
}

; CHECK-LABEL: @unequal_weights(
; CHECK-NEXT:  %c = icmp eq <2 x i32> %a, %b
; CHECK-NEXT:  %w = select <2 x i1> %c, <2 x i32> <i32 1, i32 3>, <2 x i32> zeroinitializer
; CHECK-NEXT:  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %w)
; CHECK-NEXT:  ret i32 %r
define i32 @unequal_weights(<2 x i32> %a, <2 x i32> %b) {
  %c = icmp eq <2 x i32> %a, %b
  %w = select <2 x i1> %c, <2 x i32> <i32 1, i32 3>, <2 x i32> zeroinitializer
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %w)
  ret i32 %r
}
