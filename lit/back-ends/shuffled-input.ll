; With AVX alone, LLVM 22 hangs on this shuffle of a volatile load, which is how a slice reads %v.
; RUN: timeout 120 %opt -passes=polarity -mtriple=x86_64 -mcpu=sandybridge -S %s | FileCheck %s
; CHECK: @f(

define void @f(ptr %p, <8 x i16> %a, <8 x i16> %b) {
  %v = load volatile <8 x double>, ptr %p
  %c = icmp ult <8 x i16> %a, %b
  %s = shufflevector <8 x double> %v, <8 x double> poison, <8 x i32> <i32 3, i32 0, i32 7, i32 0, i32 3, i32 7, i32 4, i32 5>
  %r = select <8 x i1> %c, <8 x double> %s, <8 x double> splat (double 1.0)
  store <8 x double> %r, ptr %p
  ret void
}
