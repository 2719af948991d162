; RUN: %opt -passes='polarity<rules=pack;force=0>' -S %s | FileCheck %s --check-prefixes=CHECK,PARTS
; RUN: %opt -passes='polarity<rules=pack;force=1>' -S %s | FileCheck %s --check-prefixes=CHECK,REDUCE
; RUN: %opt -passes='polarity<rules=pack;force=2>' -S %s | FileCheck %s --check-prefixes=CHECK,MULTIPLY
; RUN: %opt -passes='polarity<rules=pack;force=3>' -S %s | FileCheck %s --check-prefixes=CHECK,PAIRS

; The extension takes the result at whatever width it is made.
; CHECK-LABEL: @bitmask(
; PARTS-NEXT:  %c = icmp eq <16 x i16> %a, %b
; PARTS-NEXT:  [[T1:%[0-9]+]] = shufflevector <16 x i1> %c, <16 x i1> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
; PARTS-NEXT:  [[T2:%[0-9]+]] = bitcast <8 x i1> [[T1]] to i8
; PARTS-NEXT:  [[T3:%[0-9]+]] = shufflevector <16 x i1> %c, <16 x i1> poison, <8 x i32> <i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
; PARTS-NEXT:  [[T4:%[0-9]+]] = bitcast <8 x i1> [[T3]] to i8
; PARTS-NEXT:  [[T5:%[0-9]+]] = zext i8 [[T2]] to i32
; PARTS-NEXT:  [[T6:%[0-9]+]] = zext i8 [[T4]] to i32
; PARTS-NEXT:  [[T7:%[0-9]+]] = shl i32 [[T6]], 8
; PARTS-NEXT:  %r = or i32 [[T5]], [[T7]]
; PARTS-NEXT:  ret i32 %r
; REDUCE-NEXT: %c = icmp eq <16 x i16> %a, %b
; REDUCE-NEXT: [[T1:%[0-9]+]] = select <16 x i1> %c, <16 x i16> <i16 1, i16 2, i16 4, i16 8, i16 16, i16 32, i16 64, i16 128, i16 256, i16 512, i16 1024, i16 2048, i16 4096, i16 8192, i16 16384, i16 -32768>, <16 x i16> zeroinitializer
; REDUCE-NEXT: %bits = call i16 @llvm.vector.reduce.add.v16i16(<16 x i16> [[T1]])
; REDUCE-NEXT: %r = zext i16 %bits to i32
; REDUCE-NEXT: ret i32 %r
; MULTIPLY-NEXT: %c = icmp eq <16 x i16> %a, %b
; MULTIPLY-NEXT: [[T1:%[0-9]+]] = select <16 x i1> %c, <16 x i8> <i8 1, i8 2, i8 4, i8 8, i8 16, i8 32, i8 64, i8 -128, i8 1, i8 2, i8 4, i8 8, i8 16, i8 32, i8 64, i8 -128>, <16 x i8> zeroinitializer
; MULTIPLY-NEXT: [[T2:%[0-9]+]] = bitcast <16 x i8> [[T1]] to <2 x i64>
; MULTIPLY-NEXT: [[T3:%[0-9]+]] = extractelement <2 x i64> [[T2]], i32 0
; MULTIPLY-NEXT: [[T4:%[0-9]+]] = mul i64 [[T3]], 72340172838076673
; MULTIPLY-NEXT: [[T5:%[0-9]+]] = lshr i64 [[T4]], 56
; MULTIPLY-NEXT: [[T6:%[0-9]+]] = extractelement <2 x i64> [[T2]], i32 1
; MULTIPLY-NEXT: [[T7:%[0-9]+]] = mul i64 [[T6]], 72340172838076673
; MULTIPLY-NEXT: [[T8:%[0-9]+]] = lshr i64 [[T7]], 56
; MULTIPLY-NEXT: [[T9:%[0-9]+]] = shl i64 [[T8]], 8
; MULTIPLY-NEXT: [[T10:%[0-9]+]] = or i64 [[T5]], [[T9]]
; MULTIPLY-NEXT: %r = trunc i64 [[T10]] to i32
; MULTIPLY-NEXT: ret i32 %r
; PAIRS-NEXT:  %c = icmp eq <16 x i16> %a, %b
; PAIRS-NEXT:  [[T1:%[0-9]+]] = sext <16 x i1> %c to <16 x i8>
; PAIRS-NEXT:  [[T2:%[0-9]+]] = or <16 x i8> [[T1]], <i8 -2, i8 -3, i8 -5, i8 -9, i8 -17, i8 -33, i8 -65, i8 127, i8 -2, i8 -3, i8 -5, i8 -9, i8 -17, i8 -33, i8 -65, i8 127>
; PAIRS-NEXT:  [[T3:%[0-9]+]] = shufflevector <16 x i8> [[T2]], <16 x i8> poison, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 8, i32 10, i32 12, i32 14>
; PAIRS-NEXT:  [[T4:%[0-9]+]] = shufflevector <16 x i8> [[T2]], <16 x i8> poison, <8 x i32> <i32 1, i32 3, i32 5, i32 7, i32 9, i32 11, i32 13, i32 15>
; PAIRS-NEXT:  [[T5:%[0-9]+]] = add <8 x i8> [[T3]], [[T4]]
; PAIRS-NEXT:  [[T6:%[0-9]+]] = shufflevector <8 x i8> [[T5]], <8 x i8> poison, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 0, i32 2, i32 4, i32 6>
; PAIRS-NEXT:  [[T7:%[0-9]+]] = shufflevector <8 x i8> [[T5]], <8 x i8> poison, <8 x i32> <i32 1, i32 3, i32 5, i32 7, i32 1, i32 3, i32 5, i32 7>
; PAIRS-NEXT:  [[T8:%[0-9]+]] = add <8 x i8> [[T6]], [[T7]]
; PAIRS-NEXT:  [[T9:%[0-9]+]] = shufflevector <8 x i8> [[T8]], <8 x i8> poison, <8 x i32> <i32 0, i32 2, i32 4, i32 6, i32 0, i32 2, i32 4, i32 6>
; PAIRS-NEXT:  [[T10:%[0-9]+]] = shufflevector <8 x i8> [[T8]], <8 x i8> poison, <8 x i32> <i32 1, i32 3, i32 5, i32 7, i32 1, i32 3, i32 5, i32 7>
; PAIRS-NEXT:  [[T11:%[0-9]+]] = add <8 x i8> [[T9]], [[T10]]
; PAIRS-NEXT:  [[T12:%[0-9]+]] = add <8 x i8> [[T11]], {{.*}}i8 7{{.*}}
; PAIRS-NEXT:  [[T13:%[0-9]+]] = bitcast <8 x i8> [[T12]] to <4 x i16>
; PAIRS-NEXT:  %bits = extractelement <4 x i16> [[T13]], i32 0
; PAIRS-NEXT:  %r = zext i16 %bits to i32
; PAIRS-NEXT:  ret i32 %r
define i32 @bitmask(<16 x i16> %a, <16 x i16> %b) {
  %c = icmp eq <16 x i16> %a, %b
  %bits = bitcast <16 x i1> %c to i16
  %r = zext i16 %bits to i32
  ret i32 %r
}

; This is for any-all.
; CHECK-LABEL: @only_tested(
; CHECK-NEXT:  %c = icmp eq <8 x i16> %a, %b
; CHECK-NEXT:  %bits = bitcast <8 x i1> %c to i8
; CHECK-NEXT:  %r = icmp ne i8 %bits, 0
; CHECK-NEXT:  ret i1 %r
define i1 @only_tested(<8 x i16> %a, <8 x i16> %b) {
  %c = icmp eq <8 x i16> %a, %b
  %bits = bitcast <8 x i1> %c to i8
  %r = icmp ne i8 %bits, 0
  ret i1 %r
}

; CHECK-LABEL: @three_lanes(
; CHECK-NEXT:  %c = icmp eq <3 x i32> %a, %b
; CHECK-NEXT:  %r = bitcast <3 x i1> %c to i3
; CHECK-NEXT:  ret i3 %r
define i3 @three_lanes(<3 x i32> %a, <3 x i32> %b) {
  %c = icmp eq <3 x i32> %a, %b
  %r = bitcast <3 x i1> %c to i3
  ret i3 %r
}
