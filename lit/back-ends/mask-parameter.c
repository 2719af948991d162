// MVE cannot pass <2 x i1> as an argument, so a slice must not take one.
// RUN: %clang --target=thumbv8.1m.main-none-eabi -mcpu=cortex-m55 -mfloat-abi=hard -Os -fopenmp-simd -S %s -o - | FileCheck %s
// CHECK: count:

unsigned long long count(unsigned long long *a, int n, unsigned long long k) {
  unsigned long long s = 0;
#pragma omp simd reduction(+ : s)
  for (int i = 0; i < n; i++)
    s += a[i] <= k;
  return s;
}
