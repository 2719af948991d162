// The back end never finishes the inverse of this compare.
// RUN: timeout 120 %clang --target=aarch64-linux-gnu -O2 -S %s -o - | FileCheck %s
// CHECK: less:

#pragma float_control(precise, off)
void less(short *restrict m, const _Float16 *a, const _Float16 *b, int n) {
  for (int i = 0; i < n; i++)
    m[i] = a[i] < b[i];
}
