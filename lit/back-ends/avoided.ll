; What a back end is known to get wrong is not emitted for it, even by force.
; DEFINE: %{run} = %opt -passes='polarity<force=2;rules=first-lane>,polarity<force;rules=invert>,polarity<force;rules=bitmask>' -S %s
; RUN: %{run} -mtriple=x86_64 | FileCheck %s --check-prefixes=CHECK,INVERTED,BITMASK,ELEMENTS
; RUN: %{run} -mtriple=aarch64 | FileCheck %s --check-prefixes=CHECK,KEPT,BITMASK,ZEROS
; RUN: %{run} -mtriple=aarch64_be | FileCheck %s --check-prefixes=CHECK,KEPT,LANES

; CHECK-LABEL: @one_bound(
; INVERTED:    fcmp olt
; KEPT-NOT:    fcmp olt
define <4 x i32> @one_bound(<4 x float> %a, <4 x float> %b, <4 x float> %k, <4 x i32> %x) {
  %c = fcmp uge <4 x float> %a, %k
  %d = fcmp uge <4 x float> %b, %k
  %m = and <4 x i1> %c, %d
  %r = select <4 x i1> %m, <4 x i32> %x, <4 x i32> splat (i32 7)
  ret <4 x i32> %r
}

; CHECK-LABEL: @min_max(
; CHECK-NEXT:  %c = fcmp nsz ult
define <4 x float> @min_max(<4 x float> %a, <4 x float> %b) {
  %c = fcmp nsz ult <4 x float> %a, %b
  %r = select <4 x i1> %c, <4 x float> %a, <4 x float> %b
  ret <4 x float> %r
}

; CHECK-LABEL: @lanes(
; BITMASK:     bitcast <4 x i1>
; LANES-NOT:   bitcast
define void @lanes(<4 x i32> %a, ptr %p) {
  %c = icmp eq <4 x i32> %a, zeroinitializer
  %first = extractelement <4 x i1> %c, i64 0
  %second = extractelement <4 x i1> %c, i64 1
  store volatile i1 %first, ptr %p
  store volatile i1 %second, ptr %p
  ret void
}

; CHECK-LABEL: @maybe_empty(
; ELEMENTS:    cttz.elts
; ZEROS-NOT:   cttz.elts
define i4 @maybe_empty(<4 x i32> %a) {
  %c = icmp eq <4 x i32> %a, zeroinitializer
  %bits = bitcast <4 x i1> %c to i4
  %r = call i4 @llvm.cttz.i4(i4 %bits, i1 false)
  ret i4 %r
}

; CHECK-LABEL: @three_bytes(
; INVERTED:    icmp eq <3 x i64>
; KEPT-NOT:    icmp eq
define void @three_bytes(<3 x i64> %a, <3 x i64> %b, ptr %p) {
  %c = icmp ne <3 x i64> %a, %b
  %r = sext <3 x i1> %c to <3 x i8>
  store <3 x i8> %r, ptr %p
  ret void
}
