// Inverted, this select is lowered to a maximum, which turns -0.0 into +0.0.
// RUN: %clang --target=aarch64-linux-gnu -O2 -S %s -o - | FileCheck %s
// RUN: %clang --target=riscv64-linux-gnu -march=rv64gcv -O2 -S %s -o - | FileCheck %s
// RUN: %clang --target=s390x-linux-gnu -march=z15 -O2 -S %s -o - | FileCheck %s
// RUN: %clang --target=powerpc64le-linux-gnu -mcpu=pwr9 -O2 -S %s -o - | FileCheck %s
// CHECK:     relu:
// CHECK-NOT: {{fmax|vmax|xvmax}}

void relu(float *restrict o, const float *a, long n) {
  for (long i = 0; i < n; i++)
    o[i] = a[i] >= 0.0f ? a[i] : 0.0f;
}
