// A stand-in for the SME load would widen <vscale x 1 x i1> to a type that has no register.
// RUN: %clang --target=aarch64-linux-gnu -march=armv9-a+sme -ffreestanding -O2 -S %s -o - | FileCheck %s
// CHECK: ld1q

#include <arm_sme.h>
typedef unsigned v4 __attribute__((vector_size(16)));
void f(v4*q,void*p,svbool_t g) __arm_streaming __arm_inout("za") { q[0]=(q[1]!=q[2])&1; svld1_hor_za128(0,0,g,p); }
