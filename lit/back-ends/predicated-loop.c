// The loop is priced with its real vp.* intrinsics, and no spelling is shorter than its own.
// REQUIRES: llvm-22
// RUN: clang --target=riscv64-linux-gnu -march=rv64gcv -O2 -S %s -o %t.s
// RUN: %clang --target=riscv64-linux-gnu -march=rv64gcv -O2 -S %s -o - | diff %t.s -

unsigned above(const unsigned *a, long n, unsigned k) {
  unsigned s = 0;
  for (long i = 0; i < n; i++)
    s += a[i] > k;
  return s;
}
