; RUN: %opt -passes='polarity<rules=count-join;force>' -S %s | FileCheck %s

; CHECK-LABEL: @total(
; CHECK-NEXT:  entry:
; CHECK-NEXT:  br label %loop
; CHECK:       loop:
; CHECK-NEXT:  [[T0:%[0-9]+]] = phi i32 [ 0, %entry ], [ %r, %loop ]
; CHECK-NEXT:  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
; CHECK-NEXT:  %v = load volatile <2 x i32>, ptr %p, align 8
; CHECK-NEXT:  %c = icmp ne <2 x i32> %v, %k
; CHECK-NEXT:  %j = add i32 %i, 1
; CHECK-NEXT:  %done = icmp eq i32 %j, %n
; CHECK-NEXT:  [[T1:%[0-9]+]] = bitcast <2 x i1> %c to i2
; CHECK-NEXT:  [[T2:%[0-9]+]] = zext i2 [[T1]] to i32
; CHECK-NEXT:  [[T3:%[0-9]+]] = call i32 @llvm.ctpop.i32(i32 [[T2]])
; CHECK-NEXT:  %r = add i32 [[T0]], [[T3]]
; CHECK-NEXT:  br i1 %done, label %exit, label %loop
; CHECK:       exit:
; CHECK-NEXT:  ret i32 %r
define i32 @total(ptr %p, i32 %n, <2 x i32> %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %sum = phi <2 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %v = load volatile <2 x i32>, ptr %p, align 8
  %c = icmp ne <2 x i32> %v, %k
  %one = zext <2 x i1> %c to <2 x i32>
  %more = add <2 x i32> %sum, %one
  %j = add i32 %i, 1
  %done = icmp eq i32 %j, %n
  br i1 %done, label %exit, label %loop
exit:
  %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %more)
  ret i32 %r
}

; The lanes are needed one by one.
; CHECK-LABEL: @lanes(
; CHECK-NEXT:  entry:
; CHECK-NEXT:  br label %loop
; CHECK:       loop:
; CHECK-NEXT:  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
; CHECK-NEXT:  %sum = phi <2 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
; CHECK-NEXT:  %v = load volatile <2 x i32>, ptr %p, align 8
; CHECK-NEXT:  %c = icmp ne <2 x i32> %v, %k
; CHECK-NEXT:  %one = zext <2 x i1> %c to <2 x i32>
; CHECK-NEXT:  %more = add <2 x i32> %sum, %one
; CHECK-NEXT:  %j = add i32 %i, 1
; CHECK-NEXT:  %done = icmp eq i32 %j, %n
; CHECK-NEXT:  br i1 %done, label %exit, label %loop
; CHECK:       exit:
; CHECK-NEXT:  ret <2 x i32> %more
define <2 x i32> @lanes(ptr %p, i32 %n, <2 x i32> %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %sum = phi <2 x i32> [ zeroinitializer, %entry ], [ %more, %loop ]
  %v = load volatile <2 x i32>, ptr %p, align 8
  %c = icmp ne <2 x i32> %v, %k
  %one = zext <2 x i1> %c to <2 x i32>
  %more = add <2 x i32> %sum, %one
  %j = add i32 %i, 1
  %done = icmp eq i32 %j, %n
  br i1 %done, label %exit, label %loop
exit:
  ret <2 x i32> %more
}
