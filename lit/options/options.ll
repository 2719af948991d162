; Pass parameters win over -polarity-options, which wins over the environment.
; RUN: env POLARITY_OPTIONS='rules=none' %opt -passes=polarity -S %s | FileCheck %s --check-prefix=NONE
; RUN: env POLARITY_OPTIONS='rules=none' %opt -passes=polarity -polarity-options='Rules = All' -S %s | FileCheck %s --check-prefix=BOTH
; RUN: %opt -passes='polarity<functions=-g>' -polarity-options=functions=g -S %s | FileCheck %s --check-prefix=ONLY-F

; NONE-NOT:       icmp uge
; BOTH-COUNT-2:   icmp uge
; ONLY-F:         icmp uge
; ONLY-F:         icmp ult

; With no rules, the pass does not so much as look for regions.
; RUN: %opt -passes='polarity<rules=none;region-size=1>' -pass-remarks-missed=polarity -disable-output %s 2>&1 | count 0

; A report is appended to its file, whatever the path looks like.
; RUN: rm -f '%t $(a b).txt'
; RUN: env 'POLARITY_OPTIONS=report=%t $(a b).txt' %opt -passes='polarity,polarity' -disable-output %s
; RUN: FileCheck %s --check-prefix=REPORT < '%t $(a b).txt'
; REPORT-DAG: options.ll: g: [[#]] -> [[#]] instructions (invert)
; REPORT-DAG: options.ll: f: [[#]] -> [[#]] instructions (invert)
; REPORT-DAG: polarity: ran, version

; RUN: not %opt -passes='polarity<report=%t.missing/r>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=UNWRITABLE
; UNWRITABLE: cannot write the report to {{.*}}.missing/r

; RUN: not %opt -passes='polarity<rules=invrt>' -disable-output %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; UNKNOWN: unknown rule 'invrt', expected one of: {{.*}}invert

; RUN: %opt -passes='default<O1>,polarity<cost=tti>' -print-pipeline-passes -disable-output %s | FileCheck %s --check-prefix=PIPELINE
; PIPELINE: function(polarity){{.*}}function(polarity<cost=tti>)

target triple = "x86_64-unknown-linux-gnu"

define <8 x i32> @f(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y) "target-cpu"="haswell" {
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %x, <8 x i32> %y
  ret <8 x i32> %r
}

define <8 x i32> @g(<8 x i16> %a, <8 x i16> %b, <8 x i32> %x, <8 x i32> %y) "target-cpu"="haswell" {
  %c = icmp ult <8 x i16> %a, %b
  %r = select <8 x i1> %c, <8 x i32> %y, <8 x i32> %x
  ret <8 x i32> %r
}
