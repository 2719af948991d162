; RUN: %opt -passes='polarity<rules=flag-loop;force=0>' -S %s | FileCheck %s --check-prefixes=CHECK,TOP
; RUN: %opt -passes='polarity<rules=flag-loop;force=1>' -S %s | FileCheck %s --check-prefixes=CHECK,WIDE

; CHECK-LABEL: @any(
; TOP-NEXT:    entry:
; TOP-NEXT:    br label %loop
; TOP:         loop:
; TOP-NEXT:    [[T0:%[0-9]+]] = phi <2 x i32> [ {{.*}}i32 -2147483648{{.*}}, %entry ], [ [[T1:%[0-9]+]], %loop ]
; TOP-NEXT:    %i = phi i32 [ 0, %entry ], [ %j, %loop ]
; TOP-NEXT:    %v = load volatile <2 x i32>, ptr %p, align 8
; TOP-NEXT:    %j = add i32 %i, 1
; TOP-NEXT:    %done = icmp eq i32 %j, %n
; TOP-NEXT:    [[T1]] = call <2 x i32> @llvm.smax.v2i32(<2 x i32> [[T0]], <2 x i32> %v)
; TOP-NEXT:    %more = icmp sgt <2 x i32> [[T1]], %k
; TOP-NEXT:    br i1 %done, label %exit, label %loop
; TOP:         exit:
; TOP-NEXT:    ret <2 x i1> %more
; WIDE-NEXT:   entry:
; WIDE-NEXT:   br label %loop
; WIDE:        loop:
; WIDE-NEXT:   [[T0:%[0-9]+]] = phi <2 x i32> [ zeroinitializer, %entry ], [ [[T2:%[0-9]+]], %loop ]
; WIDE-NEXT:   %i = phi i32 [ 0, %entry ], [ %j, %loop ]
; WIDE-NEXT:   %v = load volatile <2 x i32>, ptr %p, align 8
; WIDE-NEXT:   %c = icmp sgt <2 x i32> %v, %k
; WIDE-NEXT:   %j = add i32 %i, 1
; WIDE-NEXT:   %done = icmp eq i32 %j, %n
; WIDE-NEXT:   [[T1:%[0-9]+]] = sext <2 x i1> %c to <2 x i32>
; WIDE-NEXT:   [[T2]] = or <2 x i32> [[T0]], [[T1]]
; WIDE-NEXT:   %more = icmp slt <2 x i32> [[T2]], zeroinitializer
; WIDE-NEXT:   br i1 %done, label %exit, label %loop
; WIDE:        exit:
; WIDE-NEXT:   ret <2 x i1> %more
define <2 x i1> @any(ptr %p, i32 %n, <2 x i32> %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %seen = phi <2 x i1> [ zeroinitializer, %entry ], [ %more, %loop ]
  %v = load volatile <2 x i32>, ptr %p, align 8
  %c = icmp sgt <2 x i32> %v, %k
  %more = or <2 x i1> %seen, %c
  %j = add i32 %i, 1
  %done = icmp eq i32 %j, %n
  br i1 %done, label %exit, label %loop
exit:
  ret <2 x i1> %more
}

; The loop reads the flag on its way.
; CHECK-LABEL: @read_early(
; CHECK-NEXT:  entry:
; CHECK-NEXT:  br label %loop
; CHECK:       loop:
; CHECK-NEXT:  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
; CHECK-NEXT:  %seen = phi <2 x i1> [ zeroinitializer, %entry ], [ %more, %loop ]
; CHECK-NEXT:  %v = load volatile <2 x i32>, ptr %p, align 8
; CHECK-NEXT:  %c = icmp sgt <2 x i32> %v, %k
; CHECK-NEXT:  %more = or <2 x i1> %seen, %c
; CHECK-NEXT:  store <2 x i1> %more, ptr %p, align 1
; CHECK-NEXT:  %j = add i32 %i, 1
; CHECK-NEXT:  %done = icmp eq i32 %j, %n
; CHECK-NEXT:  br i1 %done, label %exit, label %loop
; CHECK:       exit:
; CHECK-NEXT:  ret <2 x i1> %more
define <2 x i1> @read_early(ptr %p, i32 %n, <2 x i32> %k) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %seen = phi <2 x i1> [ zeroinitializer, %entry ], [ %more, %loop ]
  %v = load volatile <2 x i32>, ptr %p, align 8
  %c = icmp sgt <2 x i32> %v, %k
  %more = or <2 x i1> %seen, %c
  store <2 x i1> %more, ptr %p, align 1
  %j = add i32 %i, 1
  %done = icmp eq i32 %j, %n
  br i1 %done, label %exit, label %loop
exit:
  ret <2 x i1> %more
}
