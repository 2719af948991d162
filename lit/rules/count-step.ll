; RUN: %opt -passes='polarity<rules=count-step;force>' -S %s | FileCheck %s

; CHECK-LABEL: @count(
; CHECK-NEXT:  [[T1:%[0-9]+]] = icmp eq <2 x i32> %a, %b
; CHECK-NEXT:  [[T2:%[0-9]+]] = sext <2 x i1> [[T1]] to <2 x i32>
; CHECK-NEXT:  %r = add <2 x i32> [[T2]], {{.*}}i32 1{{.*}}
; CHECK-NEXT:  ret <2 x i32> %r
define <2 x i32> @count(<2 x i32> %a, <2 x i32> %b) {
  %c = icmp ne <2 x i32> %a, %b
  %r = zext <2 x i1> %c to <2 x i32>
  ret <2 x i32> %r
}

; An argument has no compare to invert.
; CHECK-LABEL: @unknown_mask(
; CHECK-NEXT:  %r = zext <2 x i1> %c to <2 x i32>
; CHECK-NEXT:  ret <2 x i32> %r
define <2 x i32> @unknown_mask(<2 x i1> %c) {
  %r = zext <2 x i1> %c to <2 x i32>
  ret <2 x i32> %r
}
