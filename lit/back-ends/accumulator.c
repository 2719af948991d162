// On POWER10, <512 x i1> is a matrix accumulator. No stand-in may treat it as a mask.
// RUN: %clang --target=powerpc64le-linux-gnu -mcpu=pwr10 -O2 -w -S %s -o - | FileCheck %s
// CHECK: xvi8ger4pp

typedef unsigned v4 __attribute__((vector_size(16)));
void step(__vector_quad *acc, v4 *a) {
  v4 x = (v4)(a[0] != a[1]) & 1;
  __builtin_mma_xvi8ger4pp(acc, (__vector unsigned char)x, (__vector unsigned char)a[2]);
}
