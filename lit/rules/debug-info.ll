; Locations are kept, and no record comes to describe the inverted compare.
; RUN: %opt -passes='polarity<force;rules=invert>' -S %s | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT:  [[GE:%.*]] = icmp uge <4 x i32> %a, %b, !dbg [[COMPARE:![0-9]+]]
; CHECK-NEXT:  #dbg_value(<4 x i1> poison,
; CHECK-NEXT:  %r = select <4 x i1> [[GE]], <4 x i32> %b, <4 x i32> %x, !dbg [[SELECT:![0-9]+]]
; CHECK-NEXT:  #dbg_value(<4 x i32> %r,
; CHECK-DAG:   [[COMPARE]] = !DILocation(line: 2,
; CHECK-DAG:   [[SELECT]] = !DILocation(line: 3,
define <4 x i32> @f(<4 x i32> %a, <4 x i32> %b, <4 x i32> %x) !dbg !3 {
  %c = icmp ult <4 x i32> %a, %b, !dbg !7
    #dbg_value(<4 x i1> %c, !5, !DIExpression(), !7)
  %r = select <4 x i1> %c, <4 x i32> %x, <4 x i32> %b, !dbg !8
    #dbg_value(<4 x i32> %r, !6, !DIExpression(), !8)
  ret <4 x i32> %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "less", scope: !3, file: !1)
!6 = !DILocalVariable(name: "picked", scope: !3, file: !1)
!7 = !DILocation(line: 2, scope: !3)
!8 = !DILocation(line: 3, scope: !3)
