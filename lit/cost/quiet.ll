; Probes stay out of the host's bisection, remarks, printing and timing.
; RUN: %opt -passes=polarity -disable-output %s -opt-bisect-limit=1 2>&1 | FileCheck %s --check-prefix=BISECT --implicit-check-not=BISECT
; RUN: %opt -passes=polarity -disable-output %s -pass-remarks=. -pass-remarks-analysis=. 2>&1 | FileCheck %s --check-prefix=REMARK --implicit-check-not=remark
; RUN: %opt -passes=polarity -disable-output %s -print-after-all -print-before-all 2>&1 | FileCheck %s --implicit-check-not=probe
; RUN: %opt -passes=polarity -disable-output %s -print-changed 2>&1 | FileCheck %s --implicit-check-not=probe
; RUN: %opt -passes=polarity -disable-output %s -time-passes 2>&1 | FileCheck %s --check-prefix=TIME --implicit-check-not=Selection

; RUN: %opt -passes=polarity -disable-output %s -time-trace -time-trace-granularity=0 -time-trace-file=%t.json
; RUN: FileCheck %s --check-prefix=TIME --implicit-check-not=Selection --implicit-check-not=probe < %t.json

; BISECT: BISECT: running pass (1) {{polarity|PolarityPass}} on f
; REMARK: remark: {{.*}} respelled with invert: [[#]] -> [[#]] instructions (TTI cost [[#]], inverted [[#]])
; CHECK:  icmp uge
; TIME:   PolarityPass

target triple = "x86_64-unknown-linux-gnu"

define <8 x i32> @f(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y) "target-cpu"="haswell" {
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}
