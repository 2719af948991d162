// The bytes of a 64-lane bitmask were taken out of its vectors lane by lane, at half the speed.
// RUN: %clang --target=x86_64-linux-gnu -march=x86-64-v3 -O3 -S %s -o - | FileCheck %s --implicit-check-not=vpextrb
// CHECK: vpermd

long keep(float *out, const float *a, long n) {
  long m = 0;
  for (long i = 0; i < n; i++)
    if (a[i] > 26)
      out[m++] = a[i];
  return m;
}
