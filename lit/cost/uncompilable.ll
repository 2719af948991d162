; IR that opt accepts and the back end cannot compile: no abort, no diagnostic, and the rest of the
; function is still improved where a stand-in will do.
; RUN: %opt -passes=polarity -mcpu=haswell -S %s 2> %t | FileCheck %s
; RUN: count 0 < %t

target triple = "x86_64-unknown-linux-gnu"

declare amdgpu_gfx void @elsewhere()

; An intrinsic whose feature is missing.
; CHECK-LABEL: @without_its_feature(
; CHECK:       icmp uge
define <8 x i32> @without_its_feature(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p) {
  %v = call <16 x i32> @llvm.x86.avx512.pmaddw.d.512(<32 x i16> zeroinitializer, <32 x i16> zeroinitializer)
  store <16 x i32> %v, ptr %p
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

; An intrinsic of another target.
; CHECK-LABEL: @of_another_target(
; CHECK:       icmp uge
define <8 x i32> @of_another_target(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p) {
  %v = call <8 x i16> @llvm.aarch64.neon.uabd.v8i16(<8 x i16> %a, <8 x i16> %b)
  store <8 x i16> %v, ptr %p
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

; A valid one.
; CHECK-LABEL: @valid_intrinsic(
; CHECK:       icmp uge
define <8 x i32> @valid_intrinsic(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p) {
  %v = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %a, <8 x i16> %b)
  store <4 x i32> %v, ptr %p
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

; Inline assembly that cannot be assembled.
; CHECK-LABEL: @bad_assembly(
; CHECK:       icmp uge
define <8 x i32> @bad_assembly(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p) {
  call void asm sideeffect "nonsense $0", "{nowhere}"(<8 x i16> %a)
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

; Coroutine and matrix intrinsics that were never lowered.
; CHECK-LABEL: @coroutine(
; CHECK:       icmp uge
define <8 x i32> @coroutine(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p) {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %p)
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

; CHECK-LABEL: @matrix(
; CHECK:       icmp uge
define <8 x i32> @matrix(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p) {
  %v = call <8 x i16> @llvm.matrix.transpose.v8i16(<8 x i16> %a, i32 2, i32 4)
  store <8 x i16> %v, ptr %p
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

; Another target's calling convention.
; CHECK-LABEL: @foreign_convention(
; CHECK:       icmp uge
define <8 x i32> @foreign_convention(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p) {
  call amdgpu_gfx void @elsewhere()
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

; Scalable vectors on a target that has none: the function is left alone.
; CHECK-LABEL: @scalable(
; CHECK:       icmp ult
define <8 x i32> @scalable(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p) {
  store <vscale x 4 x i32> zeroinitializer, ptr %p
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

; CHECK-LABEL: @address_space(
; CHECK:       icmp ult
define <8 x i32> @address_space(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p) {
  store i32 0, ptr addrspace(42) null
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

; A token has no stand-in, so it must not become an input or a result of a slice.
; RUN: %opt -passes=polarity -mcpu=haswell -S %s | FileCheck %s --check-prefix=TOKEN
; TOKEN-LABEL: @token_in_a_loop(
; TOKEN-NOT:   icmp ult
define void @token_in_a_loop(<8 x i16> %b, <8 x i32> %x, <8 x i32> %y, ptr %p, i1 %again) {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  br label %loop
loop:
  %frame = call ptr @llvm.coro.begin(token %id, ptr %p)
  %a = load <8 x i16>, ptr %frame
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  store <8 x i32> %r, ptr %p
  br i1 %again, label %loop, label %exit
exit:
  ; Enough other code for the loop to be sliced.
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
  ret void
}
