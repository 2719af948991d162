; POWER would make an average of `sext + 1` and the shift, and lose the wrapping.
; DEFINE: %{run} = %opt -passes='polarity<force;rules=count-step>' -S %s
; RUN: %{run} -mtriple=x86_64 | FileCheck %s --check-prefix=CHANGED
; RUN: %{run} -mtriple=powerpc64le | FileCheck %s --check-prefix=KEPT

; CHANGED: sext <4 x i1>
; KEPT:    zext <4 x i1>
define <4 x i32> @halved(<4 x i32> %a, <4 x i32> %b, <4 x i32> %n) {
  %c = icmp ne <4 x i32> %a, %b
  %one = zext <4 x i1> %c to <4 x i32>
  %sum = add <4 x i32> %n, %one
  %r = lshr <4 x i32> %sum, splat (i32 1)
  ret <4 x i32> %r
}
