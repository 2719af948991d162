; RUN: %opt -passes='polarity<rules=to-bitcast;force>' -S %s | FileCheck %s

; Two compares of adjacent loads become one.
; CHECK-LABEL: @weights(
; CHECK-NEXT:  [[T1:%[0-9]+]] = load <4 x i32>, ptr %p, align 4
; CHECK-NEXT:  [[T2:%[0-9]+]] = icmp slt <4 x i32> [[T1]], zeroinitializer
; CHECK-NEXT:  [[T3:%[0-9]+]] = bitcast <4 x i1> [[T2]] to i4
; CHECK-NEXT:  [[T4:%[0-9]+]] = zext i4 [[T3]] to i64
; CHECK-NEXT:  %r = shl i64 [[T4]], 2
; CHECK-NEXT:  ret i64 %r
define i64 @weights(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 8
  %a = load <2 x i32>, ptr %p, align 4
  %b = load <2 x i32>, ptr %q, align 4
  %c = icmp slt <2 x i32> %a, zeroinitializer
  %d = icmp slt <2 x i32> %b, zeroinitializer
  %low = select <2 x i1> %c, <2 x i64> <i64 4, i64 8>, <2 x i64> zeroinitializer
  %high = select <2 x i1> %d, <2 x i64> <i64 16, i64 32>, <2 x i64> zeroinitializer
  %both = or <2 x i64> %low, %high
  %r = call i64 @llvm.vector.reduce.or.v2i64(<2 x i64> %both)
  ret i64 %r
}

; CHECK-LABEL: @lane_by_lane(
; CHECK-NEXT:  %c = icmp eq <2 x i32> %a, %b
; CHECK-NEXT:  [[T1:%[0-9]+]] = bitcast <2 x i1> %c to i2
; CHECK-NEXT:  [[T2:%[0-9]+]] = call i2 @llvm.ctpop.i2(i2 [[T1]])
; CHECK-NEXT:  [[T3:%[0-9]+]] = zext i2 [[T2]] to i32
; CHECK-NEXT:  %r = add i32 %n, [[T3]]
; CHECK-NEXT:  ret i32 %r
define i32 @lane_by_lane(<2 x i32> %a, <2 x i32> %b, i32 %n) {
  %c = icmp eq <2 x i32> %a, %b
  %p = extractelement <2 x i1> %c, i64 0
  %q = extractelement <2 x i1> %c, i64 1
  %i = zext i1 %p to i32
  %j = zext i1 %q to i32
  %part = add nsw i32 %n, %i
  %r = add nsw i32 %part, %j
  ret i32 %r
}

; CHECK-LABEL: @first_element(
; CHECK-NEXT:  %c = icmp eq <4 x i32> %a, %b
; CHECK-NEXT:  [[T1:%[0-9]+]] = bitcast <4 x i1> %c to i4
; CHECK-NEXT:  [[T2:%[0-9]+]] = call i4 @llvm.cttz.i4(i4 [[T1]], i1 false)
; CHECK-NEXT:  %r = zext i4 [[T2]] to i64
; CHECK-NEXT:  ret i64 %r
define i64 @first_element(<4 x i32> %a, <4 x i32> %b) {
  %c = icmp eq <4 x i32> %a, %b
  %r = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %c, i1 false)
  ret i64 %r
}

; CHECK-LABEL: @own_bits(
; CHECK-NEXT:  [[T1:%[0-9]+]] = trunc i32 %k to i4
; CHECK-NEXT:  %c = bitcast i4 [[T1]] to <4 x i1>
; CHECK-NEXT:  ret <4 x i1> %c
define <4 x i1> @own_bits(i32 %k) {
  %first = insertelement <4 x i32> poison, i32 %k, i64 0
  %copies = shufflevector <4 x i32> %first, <4 x i32> poison, <4 x i32> zeroinitializer
  %own = and <4 x i32> %copies, <i32 1, i32 2, i32 4, i32 8>
  %c = icmp ne <4 x i32> %own, zeroinitializer
  ret <4 x i1> %c
}

; The lanes that are not read may be poison.
; CHECK-LABEL: @some_lanes(
; CHECK-NEXT:  %c = icmp eq <4 x i32> %a, %b
; CHECK-NEXT:  %p = extractelement <4 x i1> %c, i64 0
; CHECK-NEXT:  %q = extractelement <4 x i1> %c, i64 1
; CHECK-NEXT:  %i = zext i1 %p to i32
; CHECK-NEXT:  %j = zext i1 %q to i32
; CHECK-NEXT:  %r = add i32 %i, %j
; CHECK-NEXT:  ret i32 %r
define i32 @some_lanes(<4 x i32> %a, <4 x i32> %b) {
  %c = icmp eq <4 x i32> %a, %b
  %p = extractelement <4 x i1> %c, i64 0
  %q = extractelement <4 x i1> %c, i64 1
  %i = zext i1 %p to i32
  %j = zext i1 %q to i32
  %r = add i32 %i, %j
  ret i32 %r
}

; An `or` of equal weights is no count.
; CHECK-LABEL: @overlapping(
; CHECK-NEXT:  %c = icmp eq <2 x i32> %a, %b
; CHECK-NEXT:  %w = zext <2 x i1> %c to <2 x i32>
; CHECK-NEXT:  %r = call i32 @llvm.vector.reduce.or.v2i32(<2 x i32> %w)
; CHECK-NEXT:  ret i32 %r
define i32 @overlapping(<2 x i32> %a, <2 x i32> %b) {
  %c = icmp eq <2 x i32> %a, %b
  %w = zext <2 x i1> %c to <2 x i32>
  %r = call i32 @llvm.vector.reduce.or.v2i32(<2 x i32> %w)
  ret i32 %r
}
