; RUN: %opt -passes='polarity<force;rules=invert>' -verify-analysis-invalidation -S %s | FileCheck %s

; Users that can absorb the inversion do, in any block; the others share one `not`.
; CHECK-LABEL: @shared(
; CHECK:       [[GE:%.*]] = icmp uge i32 %a, %b
; CHECK-NEXT:  %c = xor i1 [[GE]], true
; CHECK-NEXT:  store i1 %c
; CHECK-NEXT:  store i1 %c
; CHECK-NEXT:  br i1 [[GE]], label %no, label %yes, !prof [[BRANCH:![0-9]+]]
; CHECK:       %r = select i1 [[GE]], i32 %b, i32 %a, !prof [[SELECT:![0-9]+]], !unpredictable
define i32 @shared(i32 %a, i32 %b, ptr %p, ptr %q) {
  %c = icmp ult i32 %a, %b
  store i1 %c, ptr %p
  store i1 %c, ptr %q
  br i1 %c, label %yes, label %no, !prof !0
yes:
  %r = select i1 %c, i32 %a, i32 %b, !prof !1, !unpredictable !{}
  ret i32 %r
no:
  ret i32 0
}

; CHECK-LABEL: @logical_and(
; CHECK-NEXT:  [[C:%.*]] = fcmp nnan uge
; CHECK-NEXT:  [[D:%.*]] = icmp eq
; CHECK-NEXT:  [[OR:%.*]] = select <vscale x 4 x i1> [[C]], <vscale x 4 x i1> {{.*true.*}}, <vscale x 4 x i1> [[D]]
; CHECK-NEXT:  %r = select nsz <vscale x 4 x i1> [[OR]], <vscale x 4 x float> %y, <vscale x 4 x float> %x
define <vscale x 4 x float> @logical_and(<vscale x 4 x float> %x, <vscale x 4 x float> %y, <vscale x 4 x i32> %a) {
  %c = fcmp nnan olt <vscale x 4 x float> %x, %y
  %d = icmp ne <vscale x 4 x i32> %a, zeroinitializer
  %m = select <vscale x 4 x i1> %c, <vscale x 4 x i1> %d, <vscale x 4 x i1> zeroinitializer
  %r = select nsz <vscale x 4 x i1> %m, <vscale x 4 x float> %x, <vscale x 4 x float> %y
  ret <vscale x 4 x float> %r
}

; CHECK-LABEL: @nested_min_max(
; CHECK:       store i8 %ny
; CHECK-NEXT:  [[MIN:%.*]] = call i8 @llvm.smin.i8(i8 %y, i8 %z)
; CHECK-NEXT:  [[MAX:%.*]] = call i8 @llvm.umax.i8(i8 [[MIN]], i8 %x)
; CHECK-NEXT:  %r = xor i8 [[MAX]], -1
define i8 @nested_min_max(i8 %x, i8 %y, i8 %z, ptr %p) {
  %nx = xor i8 %x, -1
  %ny = xor i8 %y, -1
  %nz = xor i8 %z, -1
  store i8 %ny, ptr %p
  %m = call i8 @llvm.smax.i8(i8 %ny, i8 %nz)
  %r = call i8 @llvm.umin.i8(i8 %m, i8 %nx)
  ret i8 %r
}

; The complement of a bitmask moves past its extension.
; CHECK-LABEL: @extended_bitmask(
; CHECK-NEXT:  [[C:%.*]] = icmp eq <4 x i32> %a, %b
; CHECK-NEXT:  [[BITS:%.*]] = bitcast <4 x i1> [[C]] to i4
; CHECK-NEXT:  [[WIDE:%.*]] = zext i4 [[BITS]] to i32
; CHECK-NEXT:  %r = xor i32 [[WIDE]], 15
define i32 @extended_bitmask(<4 x i32> %a, <4 x i32> %b) {
  %c = icmp ne <4 x i32> %a, %b
  %bits = bitcast <4 x i1> %c to i4
  %r = zext i4 %bits to i32
  ret i32 %r
}

; abs has no dual.
; CHECK-LABEL: @abs_of_min(
; CHECK-NEXT:  [[MAX:%.*]] = call i8 @llvm.smax.i8(i8 %x, i8 -8)
; CHECK-NEXT:  %m = xor i8 [[MAX]], -1
; CHECK-NEXT:  %r = call i8 @llvm.abs.i8(i8 %m, i1 false)
define i8 @abs_of_min(i8 %x) {
  %nx = xor i8 %x, -1
  %m = call i8 @llvm.smin.i8(i8 %nx, i8 7)
  %r = call i8 @llvm.abs.i8(i8 %m, i1 false)
  ret i8 %r
}

; CHECK-LABEL: @strict(
; CHECK-NEXT:  %c = icmp ult
define i32 @strict(i32 %a, i32 %b) strictfp {
  %c = icmp ult i32 %a, %b
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

; Unreachable code may refer to itself.
; CHECK-LABEL: @unreachable(
; CHECK:       %n = xor i1 %n, true
define i1 @unreachable(i1 %a) {
  ret i1 %a
dead:
  %n = xor i1 %n, true
  br i1 %n, label %dead, label %dead
}

; CHECK-DAG: [[BRANCH]] = !{!"branch_weights", i32 2, i32 1}
; CHECK-DAG: [[SELECT]] = !{!"branch_weights", i32 4, i32 3}
!0 = !{!"branch_weights", i32 1, i32 2}
!1 = !{!"branch_weights", i32 3, i32 4}
