; RUN: %opt -passes='polarity<rules=store-join;force>' -S %s | FileCheck %s

; CHECK-LABEL: @adjacent(
; CHECK-NEXT:  [[T1:%[0-9]+]] = shufflevector <2 x i32> %a, <2 x i32> %b, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
; CHECK-NEXT:  [[T2:%[0-9]+]] = icmp eq <4 x i32> [[T1]], zeroinitializer
; CHECK-NEXT:  [[T3:%[0-9]+]] = zext <4 x i1> [[T2]] to <4 x i8>
; CHECK-NEXT:  store <4 x i8> [[T3]], ptr %p, align 1
; CHECK-NEXT:  ret void
define void @adjacent(<2 x i32> %a, <2 x i32> %b, ptr %p, ptr %q) {
  %c = icmp eq <2 x i32> %a, zeroinitializer
  %d = icmp eq <2 x i32> %b, zeroinitializer
  %low = zext <2 x i1> %c to <2 x i8>
  %high = zext <2 x i1> %d to <2 x i8>
  %next = getelementptr i8, ptr %p, i64 2
  store <2 x i8> %low, ptr %p, align 1
  store <2 x i8> %high, ptr %next, align 1
  ret void
}

; CHECK-LABEL: @gap(
; CHECK-NEXT:  %c = icmp eq <2 x i32> %a, zeroinitializer
; CHECK-NEXT:  %d = icmp eq <2 x i32> %b, zeroinitializer
; CHECK-NEXT:  %low = zext <2 x i1> %c to <2 x i8>
; CHECK-NEXT:  %high = zext <2 x i1> %d to <2 x i8>
; CHECK-NEXT:  %next = getelementptr i8, ptr %p, i64 3
; CHECK-NEXT:  store <2 x i8> %low, ptr %p, align 1
; CHECK-NEXT:  store <2 x i8> %high, ptr %next, align 1
; CHECK-NEXT:  ret void
define void @gap(<2 x i32> %a, <2 x i32> %b, ptr %p, ptr %q) {
  %c = icmp eq <2 x i32> %a, zeroinitializer
  %d = icmp eq <2 x i32> %b, zeroinitializer
  %low = zext <2 x i1> %c to <2 x i8>
  %high = zext <2 x i1> %d to <2 x i8>
  %next = getelementptr i8, ptr %p, i64 3
  store <2 x i8> %low, ptr %p, align 1
  store <2 x i8> %high, ptr %next, align 1
  ret void
}

; CHECK-LABEL: @access_between(
; CHECK-NEXT:  %c = icmp eq <2 x i32> %a, zeroinitializer
; CHECK-NEXT:  %d = icmp eq <2 x i32> %b, zeroinitializer
; CHECK-NEXT:  %low = zext <2 x i1> %c to <2 x i8>
; CHECK-NEXT:  %high = zext <2 x i1> %d to <2 x i8>
; CHECK-NEXT:  %next = getelementptr i8, ptr %p, i64 2
; CHECK-NEXT:  store <2 x i8> %low, ptr %p, align 1
; CHECK-NEXT:  store i8 0, ptr %q, align 1
; CHECK-NEXT:  store <2 x i8> %high, ptr %next, align 1
; CHECK-NEXT:  ret void
define void @access_between(<2 x i32> %a, <2 x i32> %b, ptr %p, ptr %q) {
  %c = icmp eq <2 x i32> %a, zeroinitializer
  %d = icmp eq <2 x i32> %b, zeroinitializer
  %low = zext <2 x i1> %c to <2 x i8>
  %high = zext <2 x i1> %d to <2 x i8>
  %next = getelementptr i8, ptr %p, i64 2
  store <2 x i8> %low, ptr %p, align 1
  store i8 0, ptr %q, align 1
  store <2 x i8> %high, ptr %next, align 1
  ret void
}
