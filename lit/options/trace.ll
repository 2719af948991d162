; RUN: %opt -passes='polarity<trace>' -disable-output %s 2>&1 | FileCheck %s
; CHECK:      polarity: f
; CHECK-NEXT:   region:
; CHECK-NEXT:   | %0 = icmp ult <8 x i1> %2, %3
; CHECK-NEXT:   | %1 = select <8 x i32> %0, %4, %5 ; escapes
; CHECK:        as written: [[#BEFORE:]] instructions
; CHECK-NEXT:   candidate invert 1/2: [[#BEFORE - 2]] instructions
; CHECK:        decision: respelled with invert

; RUN: %opt -passes='polarity<trace;trace=off>' -disable-output %s 2>&1 | count 0

; RUN: %opt -passes=polarity -disable-output %s -time-trace -time-trace-granularity=0 -time-trace-file=%t
; RUN: FileCheck %s --check-prefix=PHASES < %t
; PHASES-DAG: PolarityLift
; PHASES-DAG: PolaritySplit
; PHASES-DAG: PolaritySearch
; PHASES-DAG: PolarityConfirm

target triple = "x86_64-unknown-linux-gnu"

define <8 x i32> @f(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y) "target-cpu"="haswell" {
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}
