; One instruction fewer, but a new constant: a gain for speed, and a loss for size.
; RUN: %opt -passes=polarity -pass-remarks-missed=polarity -S %s 2>&1 | FileCheck %s
; REQUIRES: llvm-22

target triple = "x86_64-unknown-linux-gnu"

; CHECK: remark: {{.*}} would add bytes

; CHECK-LABEL: @fast(
; CHECK-NOT:   icmp ult
define <32 x i8> @fast(<32 x i8> %a, <32 x i8> %b, <32 x i8> %n) "target-cpu"="haswell" {
  %c = icmp ult <32 x i8> %a, %b
  %z = zext <32 x i1> %c to <32 x i8>
  %r = add <32 x i8> %n, %z
  ret <32 x i8> %r
}

; CHECK-LABEL: @small(
; CHECK-NEXT:  icmp ult
define <32 x i8> @small(<32 x i8> %a, <32 x i8> %b, <32 x i8> %n) optsize "target-cpu"="haswell" {
  %c = icmp ult <32 x i8> %a, %b
  %z = zext <32 x i1> %c to <32 x i8>
  %r = add <32 x i8> %n, %z
  ret <32 x i8> %r
}
