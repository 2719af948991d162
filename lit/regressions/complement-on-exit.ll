; A value that holds only once its loop is left was complemented where the old one had stood, above
; its own definition. The verifier is the check; FileCheck makes sure that flag-loop took part.
; RUN: %opt -S -passes='polarity<rules=flag-loop+invert;force=1>' %s | FileCheck %s
; RUN: %opt -S -passes='polarity<rules=flag-loop+any-all+invert;force=1>' %s | FileCheck %s

; CHECK-LABEL: @none(
; CHECK: phi <2 x i64>
define i1 @none(ptr %p, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %found = phi <2 x i1> [ zeroinitializer, %entry ], [ %gathered, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %x = load <2 x i64>, ptr %at
  %hit = icmp eq <2 x i64> %x, splat (i64 128)
  %gathered = or <2 x i1> %found, %hit
  %next = add i64 %i, 2
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop

exit:
  %c = icmp eq <2 x i64> %x, zeroinitializer
  %both = or <2 x i1> %gathered, %c
  %bits = bitcast <2 x i1> %both to i2
  %none = icmp eq i2 %bits, 0
  ret i1 %none
}
