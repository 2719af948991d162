; RUN: %opt -passes='polarity<rules=count-hoist;force>' -S %s | FileCheck %s

; CHECK-LABEL: @counted(
; CHECK-NEXT:  entry:
; CHECK-NEXT:  [[T0:%[0-9]+]] = sub i32 %n, 0
; CHECK-NEXT:  [[T1:%[0-9]+]] = add i32 [[T0]], -1
; CHECK-NEXT:  [[T2:%[0-9]+]] = lshr i32 [[T1]], 0
; CHECK-NEXT:  [[T3:%[0-9]+]] = add i32 [[T2]], 1
; CHECK-NEXT:  [[T4:%[0-9]+]] = mul i32 [[T3]], 1
; CHECK-NEXT:  [[T5:%[0-9]+]] = insertelement <2 x i32> poison, i32 [[T4]], i32 0
; CHECK-NEXT:  [[T6:%[0-9]+]] = shufflevector <2 x i32> [[T5]], <2 x i32> poison, <2 x i32> zeroinitializer
; CHECK-NEXT:  [[T7:%[0-9]+]] = add <2 x i32> zeroinitializer, [[T6]]
; CHECK-NEXT:  br label %loop
; CHECK:       loop:
; CHECK-NEXT:  [[T8:%[0-9]+]] = phi <2 x i32> [ [[T7]], %entry ], [ %more, %loop ]
; CHECK-NEXT:  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
; CHECK-NEXT:  %v = load volatile <2 x i32>, ptr %p, align 8
; CHECK-NEXT:  [[T9:%[0-9]+]] = icmp eq <2 x i32> %v, %k
; CHECK-NEXT:  [[T10:%[0-9]+]] = sext <2 x i1> [[T9]] to <2 x i32>
; CHECK-NEXT:  %j = add i32 %i, 1
; CHECK-NEXT:  %done = icmp eq i32 %j, %n
; CHECK-NEXT:  %more = add <2 x i32> [[T8]], [[T10]]
; CHECK-NEXT:  br i1 %done, label %exit, label %loop
; CHECK:       exit:
; CHECK-NEXT:  ret <2 x i32> %more
define <2 x i32> @counted(ptr %p, i32 %n, <2 x i32> %k) {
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

; The loop must leave on equality.
; CHECK-LABEL: @ordered_exit(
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
; CHECK-NEXT:  %done = icmp sge i32 %j, %n
; CHECK-NEXT:  br i1 %done, label %exit, label %loop
; CHECK:       exit:
; CHECK-NEXT:  ret <2 x i32> %more
define <2 x i32> @ordered_exit(ptr %p, i32 %n, <2 x i32> %k) {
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
  %done = icmp sge i32 %j, %n
  br i1 %done, label %exit, label %loop
exit:
  ret <2 x i32> %more
}
