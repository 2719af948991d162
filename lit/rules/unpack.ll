; RUN: %opt -passes='polarity<rules=unpack;force=0>' -S %s | FileCheck %s --check-prefixes=CHECK,DATA
; RUN: %opt -passes='polarity<rules=unpack;force=1>' -S %s | FileCheck %s --check-prefixes=CHECK,NARROW

; CHECK-LABEL: @pick(
; DATA-NEXT:   [[T1:%[0-9]+]] = zext i4 %k to i32
; DATA-NEXT:   [[T2:%[0-9]+]] = insertelement <4 x i32> poison, i32 [[T1]], i32 0
; DATA-NEXT:   [[T3:%[0-9]+]] = shufflevector <4 x i32> [[T2]], <4 x i32> poison, <4 x i32> zeroinitializer
; DATA-NEXT:   [[T4:%[0-9]+]] = and <4 x i32> [[T3]], <i32 1, i32 2, i32 4, i32 8>
; DATA-NEXT:   %c = icmp ne <4 x i32> [[T4]], zeroinitializer
; DATA-NEXT:   %r = select <4 x i1> %c, <4 x i32> %x, <4 x i32> %y
; DATA-NEXT:   ret <4 x i32> %r
; NARROW-NEXT: [[T1:%[0-9]+]] = zext i4 %k to i8
; NARROW-NEXT: [[T2:%[0-9]+]] = insertelement <4 x i8> poison, i8 [[T1]], i32 0
; NARROW-NEXT: [[T3:%[0-9]+]] = shufflevector <4 x i8> [[T2]], <4 x i8> poison, <4 x i32> zeroinitializer
; NARROW-NEXT: [[T4:%[0-9]+]] = and <4 x i8> [[T3]], <i8 1, i8 2, i8 4, i8 8>
; NARROW-NEXT: %c = icmp ne <4 x i8> [[T4]], zeroinitializer
; NARROW-NEXT: %r = select <4 x i1> %c, <4 x i32> %x, <4 x i32> %y
; NARROW-NEXT: ret <4 x i32> %r
define <4 x i32> @pick(i4 %k, <4 x i32> %x, <4 x i32> %y) {
  %c = bitcast i4 %k to <4 x i1>
  %r = select <4 x i1> %c, <4 x i32> %x, <4 x i32> %y
  ret <4 x i32> %r
}

; CHECK-LABEL: @narrow_lanes(
; DATA-NEXT:   [[T1:%[0-9]+]] = zext i16 %k to i64
; DATA-NEXT:   [[T2:%[0-9]+]] = bitcast i64 [[T1]] to <8 x i8>
; DATA-NEXT:   [[T3:%[0-9]+]] = shufflevector <8 x i8> [[T2]], <8 x i8> poison, <16 x i32> <i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1>
; DATA-NEXT:   [[T4:%[0-9]+]] = and <16 x i8> [[T3]], <i8 1, i8 2, i8 4, i8 8, i8 16, i8 32, i8 64, i8 -128, i8 1, i8 2, i8 4, i8 8, i8 16, i8 32, i8 64, i8 -128>
; DATA-NEXT:   %c = icmp ne <16 x i8> [[T4]], zeroinitializer
; DATA-NEXT:   %r = sext <16 x i1> %c to <16 x i8>
; DATA-NEXT:   ret <16 x i8> %r
; NARROW-NEXT: [[T1:%[0-9]+]] = insertelement <16 x i16> poison, i16 %k, i32 0
; NARROW-NEXT: [[T2:%[0-9]+]] = shufflevector <16 x i16> [[T1]], <16 x i16> poison, <16 x i32> zeroinitializer
; NARROW-NEXT: [[T3:%[0-9]+]] = and <16 x i16> [[T2]], <i16 1, i16 2, i16 4, i16 8, i16 16, i16 32, i16 64, i16 128, i16 256, i16 512, i16 1024, i16 2048, i16 4096, i16 8192, i16 16384, i16 -32768>
; NARROW-NEXT: %c = icmp ne <16 x i16> [[T3]], zeroinitializer
; NARROW-NEXT: %r = sext <16 x i1> %c to <16 x i8>
; NARROW-NEXT: ret <16 x i8> %r
define <16 x i8> @narrow_lanes(i16 %k) {
  %c = bitcast i16 %k to <16 x i1>
  %r = sext <16 x i1> %c to <16 x i8>
  ret <16 x i8> %r
}

; CHECK-LABEL: @from_a_vector(
; CHECK-NEXT:  %c = bitcast <2 x i2> %k to <4 x i1>
; CHECK-NEXT:  %r = sext <4 x i1> %c to <4 x i8>
; CHECK-NEXT:  ret <4 x i8> %r
define <4 x i8> @from_a_vector(<2 x i2> %k) {
  %c = bitcast <2 x i2> %k to <4 x i1>
  %r = sext <4 x i1> %c to <4 x i8>
  ret <4 x i8> %r
}
