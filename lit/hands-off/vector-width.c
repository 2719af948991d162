// No register is wider than the preferred width, whether or not the target has wider ones.
// RUN: env POLARITY_OPTIONS=force %clang -O3 -march=x86-64-v3 -mprefer-vector-width=128 -S %s -o - | FileCheck %s --implicit-check-not=ymm
// RUN: %clang -O3 -march=x86-64-v3 -mprefer-vector-width=128 -S %s -o - | FileCheck %s --implicit-check-not=ymm

// rustc does not set min-legal-vector-width, so there the back end does not split wide vectors.
// RUN: clang -O3 -march=skylake-avx512 -Xclang -disable-llvm-passes -S -emit-llvm %s -o - | sed 's/"min-legal-vector-width"="0"//' \
// RUN:   | %opt -passes='default<O3>' | llc | FileCheck %s --check-prefix=RUST

// CHECK: mark:
void mark(unsigned char *restrict flags, const unsigned *a, unsigned k, long n) {
  for (long i = 0; i < n; i++)
    flags[i] = a[i] > k;
}

// CHECK: count:
// RUST:  count:
// RUST-NOT: zmm
long count(const unsigned *a, unsigned k, long n) {
  long count = 0;
  for (long i = 0; i < n; i++)
    count += a[i] > k;
  return count;
}
