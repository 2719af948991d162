; RUN: %opt -passes='polarity<rules=bitmask;force=0>' -S %s | FileCheck %s --check-prefixes=CHECK,SET
; RUN: %opt -passes='polarity<rules=bitmask;force=1>' -S %s | FileCheck %s --check-prefixes=CHECK,CLEAR

; CHECK-LABEL: @two_lanes(
; SET-NEXT:    %c = icmp ult <4 x i8> %a, %b
; SET-NEXT:    [[T1:%[0-9]+]] = freeze <4 x i1> %c
; SET-NEXT:    [[T2:%[0-9]+]] = bitcast <4 x i1> [[T1]] to i4
; SET-NEXT:    [[T3:%[0-9]+]] = and i4 [[T2]], 1
; SET-NEXT:    %first = icmp ne i4 [[T3]], 0
; SET-NEXT:    store i1 %first, ptr %p, align 1
; SET-NEXT:    [[T4:%[0-9]+]] = and i4 [[T2]], 4
; SET-NEXT:    %third = icmp ne i4 [[T4]], 0
; SET-NEXT:    ret i1 %third
; CLEAR-NEXT:  [[T1:%[0-9]+]] = icmp uge <4 x i8> %a, %b
; CLEAR-NEXT:  [[T2:%[0-9]+]] = freeze <4 x i1> [[T1]]
; CLEAR-NEXT:  [[T3:%[0-9]+]] = bitcast <4 x i1> [[T2]] to i4
; CLEAR-NEXT:  [[T4:%[0-9]+]] = and i4 [[T3]], 1
; CLEAR-NEXT:  %first = icmp eq i4 [[T4]], 0
; CLEAR-NEXT:  store i1 %first, ptr %p, align 1
; CLEAR-NEXT:  [[T5:%[0-9]+]] = and i4 [[T3]], 4
; CLEAR-NEXT:  %third = icmp eq i4 [[T5]], 0
; CLEAR-NEXT:  ret i1 %third
define i1 @two_lanes(<4 x i8> %a, <4 x i8> %b, ptr %p) {
  %c = icmp ult <4 x i8> %a, %b
  %first = extractelement <4 x i1> %c, i64 0
  store i1 %first, ptr %p, align 1
  %third = extractelement <4 x i1> %c, i64 2
  ret i1 %third
}

; Only one lane is read at a known place.
; CHECK-LABEL: @unknown_lane(
; CHECK-NEXT:  %c = icmp ult <4 x i8> %a, %b
; CHECK-NEXT:  %first = extractelement <4 x i1> %c, i64 0
; CHECK-NEXT:  store i1 %first, ptr %p, align 1
; CHECK-NEXT:  %other = extractelement <4 x i1> %c, i64 %i
; CHECK-NEXT:  ret i1 %other
define i1 @unknown_lane(<4 x i8> %a, <4 x i8> %b, ptr %p, i64 %i) {
  %c = icmp ult <4 x i8> %a, %b
  %first = extractelement <4 x i1> %c, i64 0
  store i1 %first, ptr %p, align 1
  %other = extractelement <4 x i1> %c, i64 %i
  ret i1 %other
}
