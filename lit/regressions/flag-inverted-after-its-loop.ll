; A flag that is only computed at the end of its loop was once inverted where the old one stood.
; RUN: %opt -passes='polarity<force;rules=flag-loop+any-all+invert>' -S %s | FileCheck %s
; RUN: %opt -passes='polarity<force=1;rules=flag-loop+any-all+invert>' -S %s | FileCheck %s

; CHECK-NOT: phi <4 x i1>
; CHECK:     @llvm.vector.reduce
define i1 @f(ptr %p, <4 x i32> %k, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %all = phi <4 x i1> [ <i1 true, i1 true, i1 true, i1 true>, %entry ], [ %next, %loop ]
  %a = getelementptr <4 x i32>, ptr %p, i64 %i
  %v = load <4 x i32>, ptr %a
  %c = icmp uge <4 x i32> %v, %k
  %next = and <4 x i1> %all, %c
  %j = add i64 %i, 1
  %done = icmp eq i64 %j, %n
  br i1 %done, label %exit, label %loop
exit:
  %bits = bitcast <4 x i1> %next to i4
  %r = icmp ne i4 %bits, -1
  ret i1 %r
}
