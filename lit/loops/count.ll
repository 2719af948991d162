; RUN: %opt -passes='polarity-loops<force;rules=loops>,instcombine' -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; Bytes are counted in bytes, four registers a step, for at most 63 steps before they are widened.
; CHECK-LABEL: @bytes(
; CHECK:       sweep.chunk:
; CHECK:         @llvm.umin.i64(i64 {{.*}}, i64 3968)
; CHECK:       sweep.step:
; CHECK-COUNT-4: icmp sgt <16 x i8>
; CHECK-NOT:     icmp sgt <
; CHECK:         @llvm.vector.reduce.add.v16i32
define i64 @bytes(ptr %a, i64 %n, i8 %k) "target-cpu"="x86-64" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi i64 [ 0, %entry ], [ %sum, %loop ]
  %p = getelementptr i8, ptr %a, i64 %i
  %x = load i8, ptr %p
  %c = icmp sgt i8 %x, %k
  %one = zext i1 %c to i64
  %sum = add i64 %count, %one
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %sum
}

; A sum of elements is LLVM's, though its loop is in every other way the same.
; CHECK-LABEL: @sum(
; CHECK-NOT:     x i8>
; CHECK:         ret i64
define i64 @sum(ptr %a, i64 %n) "target-cpu"="x86-64" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi i64 [ 0, %entry ], [ %sum, %loop ]
  %p = getelementptr i8, ptr %a, i64 %i
  %x = load i8, ptr %p
  %wide = zext i8 %x to i64
  %sum = add i64 %count, %wide
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %sum
}
