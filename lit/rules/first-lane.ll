; RUN: %opt -passes='polarity<rules=first-lane;force=0>' -S %s | FileCheck %s --check-prefixes=CHECK,PARTS
; RUN: %opt -passes='polarity<rules=first-lane;force=1>' -S %s | FileCheck %s --check-prefixes=CHECK,WORD
; RUN: %opt -passes='polarity<rules=first-lane;force=2>' -S %s | FileCheck %s --check-prefixes=CHECK,MINIMUM
; RUN: %opt -passes='polarity<rules=first-lane;force=3>' -S %s | FileCheck %s --check-prefixes=CHECK,ELEMENTS

; The test of the same mask changes too, or it would keep the bitcast alive.
; CHECK-LABEL: @first(
; PARTS-NEXT:  %c = icmp eq <4 x i64> %a, %b
; PARTS-NEXT:  [[T1:%[0-9]+]] = shufflevector <4 x i1> %c, <4 x i1> poison, <2 x i32> <i32 0, i32 1>
; PARTS-NEXT:  [[T2:%[0-9]+]] = bitcast <2 x i1> [[T1]] to i2
; PARTS-NEXT:  [[T3:%[0-9]+]] = shufflevector <4 x i1> %c, <4 x i1> poison, <2 x i32> <i32 2, i32 3>
; PARTS-NEXT:  [[T4:%[0-9]+]] = bitcast <2 x i1> [[T3]] to i2
; PARTS-NEXT:  %any = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %c)
; PARTS-NEXT:  store i1 %any, ptr %p, align 1
; PARTS-NEXT:  [[T5:%[0-9]+]] = zext i2 [[T2]] to i32
; PARTS-NEXT:  [[T6:%[0-9]+]] = zext i2 [[T4]] to i32
; PARTS-NEXT:  [[T7:%[0-9]+]] = shl i32 [[T6]], 2
; PARTS-NEXT:  [[T8:%[0-9]+]] = or i32 [[T5]], [[T7]]
; PARTS-NEXT:  [[T9:%[0-9]+]] = trunc i32 [[T8]] to i4
; PARTS-NEXT:  %r = call i4 @llvm.cttz.i4(i4 [[T9]], i1 true)
; PARTS-NEXT:  ret i4 %r
; WORD-NEXT:   %c = icmp eq <4 x i64> %a, %b
; WORD-NEXT:   [[T1:%[0-9]+]] = sext <4 x i1> %c to <4 x i16>
; WORD-NEXT:   [[T2:%[0-9]+]] = sext <4 x i1> %c to <4 x i16>
; WORD-NEXT:   [[T3:%[0-9]+]] = bitcast <4 x i16> [[T1]] to i64
; WORD-NEXT:   %any = icmp ne i64 [[T3]], 0
; WORD-NEXT:   store i1 %any, ptr %p, align 1
; WORD-NEXT:   [[T4:%[0-9]+]] = bitcast <4 x i16> [[T2]] to i64
; WORD-NEXT:   [[T5:%[0-9]+]] = call i64 @llvm.cttz.i64(i64 [[T4]], i1 true)
; WORD-NEXT:   [[T6:%[0-9]+]] = lshr i64 [[T5]], 4
; WORD-NEXT:   %r = trunc i64 [[T6]] to i4
; WORD-NEXT:   ret i4 %r
; MINIMUM-NEXT: %c = icmp eq <4 x i64> %a, %b
; MINIMUM-NEXT: [[T1:%[0-9]+]] = select <4 x i1> %c, <4 x i32> <i32 0, i32 1, i32 2, i32 3>, <4 x i32> {{.*}}i32 4{{.*}}
; MINIMUM-NEXT: %any = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %c)
; MINIMUM-NEXT: store i1 %any, ptr %p, align 1
; MINIMUM-NEXT: [[T2:%[0-9]+]] = call i32 @llvm.vector.reduce.umin.v4i32(<4 x i32> [[T1]])
; MINIMUM-NEXT: %r = trunc i32 [[T2]] to i4
; MINIMUM-NEXT: ret i4 %r
; ELEMENTS-NEXT: %c = icmp eq <4 x i64> %a, %b
; ELEMENTS-NEXT: %any = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %c)
; ELEMENTS-NEXT: store i1 %any, ptr %p, align 1
; ELEMENTS-NEXT: [[T1:%[0-9]+]] = call i64 @llvm.experimental.cttz.elts.i64.v4i1(<4 x i1> %c, i1 true)
; ELEMENTS-NEXT: %r = trunc i64 [[T1]] to i4
; ELEMENTS-NEXT: ret i4 %r
define i4 @first(<4 x i64> %a, <4 x i64> %b, ptr %p) {
  %c = icmp eq <4 x i64> %a, %b
  %bits = bitcast <4 x i1> %c to i4
  %any = icmp ne i4 %bits, 0
  store i1 %any, ptr %p, align 1
  %r = call i4 @llvm.cttz.i4(i4 %bits, i1 true)
  ret i4 %r
}

; An empty mask gives 32, which is not its number of lanes.
; CHECK-LABEL: @extended(
; CHECK-NEXT:  %c = icmp eq <4 x i32> %a, %b
; CHECK-NEXT:  %bits = bitcast <4 x i1> %c to i4
; CHECK-NEXT:  %wide = zext i4 %bits to i32
; CHECK-NEXT:  %r = call i32 @llvm.cttz.i32(i32 %wide, i1 false)
; CHECK-NEXT:  ret i32 %r
define i32 @extended(<4 x i32> %a, <4 x i32> %b) {
  %c = icmp eq <4 x i32> %a, %b
  %bits = bitcast <4 x i1> %c to i4
  %wide = zext i4 %bits to i32
  %r = call i32 @llvm.cttz.i32(i32 %wide, i1 false)
  ret i32 %r
}
