; RUN: %opt -passes='polarity<rules=wide-mask;force>' -S %s | FileCheck %s

; CHECK-LABEL: @phi(
; CHECK-NEXT:  entry:
; CHECK-NEXT:  %c = icmp sgt <4 x i32> %a, %b
; CHECK-NEXT:  [[T0:%[0-9]+]] = sext <4 x i1> %c to <4 x i32>
; CHECK-NEXT:  br i1 %flag, label %then, label %join
; CHECK:       then:
; CHECK-NEXT:  br label %join
; CHECK:       join:
; CHECK-NEXT:  [[T1:%[0-9]+]] = phi <4 x i32> [ [[T0]], %entry ], [ <i32 -1, i32 0, i32 -1, i32 0>, %then ]
; CHECK-NEXT:  %m = icmp slt <4 x i32> [[T1]], zeroinitializer
; CHECK-NEXT:  ret <4 x i1> %m
define <4 x i1> @phi(<4 x i32> %a, <4 x i32> %b, i1 %flag) {
entry:
  %c = icmp sgt <4 x i32> %a, %b
  br i1 %flag, label %then, label %join
then:
  br label %join
join:
  %m = phi <4 x i1> [ %c, %entry ], [ <i1 true, i1 false, i1 true, i1 false>, %then ]
  ret <4 x i1> %m
}

; The extension takes the wide mask as it is.
; CHECK-LABEL: @select(
; CHECK-NEXT:  %c = icmp sgt <4 x i32> %a, %b
; CHECK-NEXT:  [[T1:%[0-9]+]] = sext <4 x i1> %c to <4 x i32>
; CHECK-NEXT:  %d = icmp eq <4 x i32> %a, %b
; CHECK-NEXT:  [[T2:%[0-9]+]] = sext <4 x i1> %d to <4 x i32>
; CHECK-NEXT:  %r = select i1 %flag, <4 x i32> [[T1]], <4 x i32> [[T2]]
; CHECK-NEXT:  ret <4 x i32> %r
define <4 x i32> @select(<4 x i32> %a, <4 x i32> %b, i1 %flag) {
  %c = icmp sgt <4 x i32> %a, %b
  %d = icmp eq <4 x i32> %a, %b
  %m = select i1 %flag, <4 x i1> %c, <4 x i1> %d
  %r = sext <4 x i1> %m to <4 x i32>
  ret <4 x i32> %r
}

; Back ends make an `and` of this themselves.
; CHECK-LABEL: @logical_and(
; CHECK-NEXT:  %c = icmp sgt <4 x i32> %a, %b
; CHECK-NEXT:  %d = icmp ne <4 x i32> %a, zeroinitializer
; CHECK-NEXT:  %m = select <4 x i1> %c, <4 x i1> %d, <4 x i1> zeroinitializer
; CHECK-NEXT:  ret <4 x i1> %m
define <4 x i1> @logical_and(<4 x i32> %a, <4 x i32> %b) {
  %c = icmp sgt <4 x i32> %a, %b
  %d = icmp ne <4 x i32> %a, zeroinitializer
  %m = select <4 x i1> %c, <4 x i1> %d, <4 x i1> zeroinitializer
  ret <4 x i1> %m
}
