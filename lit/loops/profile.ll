; With a profile, the vector loop gets the iterations and the original loop next to none.
; RUN: %opt -passes='polarity-loops,function(print<block-freq>)' -disable-output %s 2>&1 | FileCheck %s
; CHECK: - loop: {{.*}} count = {{[0-9]?[0-9]?[0-9]$}}
; CHECK: - sweep.step: {{.*}} count = 3{{[0-9][0-9][0-9][0-9][0-9]$}}

target triple = "x86_64-unknown-linux-gnu"

; Twenty calls of a million elements. The pseudo probe is no side effect.
define i64 @count(ptr %a, i64 %n, i8 %k) "target-cpu"="x86-64" !prof !0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi i64 [ 0, %entry ], [ %sum, %loop ]
  call void @llvm.pseudoprobe(i64 1, i64 2, i32 0, i64 -1)
  %p = getelementptr i8, ptr %a, i64 %i
  %x = load i8, ptr %p
  %c = icmp sgt i8 %x, %k
  %one = zext i1 %c to i64
  %sum = add i64 %count, %one
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop, !prof !1
exit:
  ret i64 %sum
}

!0 = !{!"function_entry_count", i64 20}
!1 = !{!"branch_weights", i32 20, i32 19999980}
