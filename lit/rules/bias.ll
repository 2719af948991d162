; RUN: %opt -passes='polarity<rules=bias;force=0>' -S %s | FileCheck %s --check-prefixes=CHECK,PLAIN
; RUN: %opt -passes='polarity<rules=bias;force=1>' -S %s | FileCheck %s --check-prefixes=CHECK,TURNED

; The rebuilt add may wrap.
; CHECK-LABEL: @range(
; PLAIN-NEXT:  [[T1:%[0-9]+]] = add <2 x i8> %x, <i8 31, i8 80>
; PLAIN-NEXT:  %c = icmp slt <2 x i8> [[T1]], <i8 -102, i8 -118>
; PLAIN-NEXT:  ret <2 x i1> %c
; TURNED-NEXT: [[T1:%[0-9]+]] = add <2 x i8> %x, <i8 5, i8 70>
; TURNED-NEXT: %c = icmp sgt <2 x i8> [[T1]], <i8 101, i8 117>
; TURNED-NEXT: ret <2 x i1> %c
define <2 x i1> @range(<2 x i8> %x) {
  %d = add nsw <2 x i8> %x, <i8 -97, i8 -48>
  %c = icmp ult <2 x i8> %d, <i8 26, i8 10>
  ret <2 x i1> %c
}

; CHECK-LABEL: @signed(
; CHECK-NEXT:  %c = icmp slt <2 x i8> %x, <i8 26, i8 10>
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @signed(<2 x i8> %x) {
  %c = icmp slt <2 x i8> %x, <i8 26, i8 10>
  ret <2 x i1> %c
}

; CHECK-LABEL: @variable_bound(
; CHECK-NEXT:  %c = icmp ult <2 x i8> %x, %y
; CHECK-NEXT:  ret <2 x i1> %c
define <2 x i1> @variable_bound(<2 x i8> %x, <2 x i8> %y) {
  %c = icmp ult <2 x i8> %x, %y
  ret <2 x i1> %c
}
