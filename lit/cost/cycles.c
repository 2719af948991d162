// Fewer instructions are not faster code. Each of these loops has a shorter spelling that was timed
// on a Zen 5 and lost, and the scheduling model with its margin refuses them all.
// REQUIRES: llvm-22
// DEFINE: %{clang} = env POLARITY_OPTIONS=rules=-loops %clang -O3 -c -o %t -Rpass=polarity %s
// RUN: %{clang} -march=znver5 -DANY -DALL -DCOUNT -DBYTES=int 2>&1 | count 0
// RUN: %{clang} -march=x86-64-v4 -DANY -DALL -DBYTES=long 2>&1 | count 0
// RUN: %{clang} -march=x86-64-v2 -DLAST 2>&1 | count 0

// A loop that does gain is told in cycles, and its epilogue is left alone.
// RUN: %{clang} -march=x86-64-v3 -DBYTES=short -Rpass-missed=polarity 2>&1 | FileCheck %s
// CHECK-DAG: respelled with store-join: {{[0-9.]+}} -> {{[0-9.]+}} cycles per iteration
// CHECK-DAG: not priced: it is in a vector epilogue

// Without a scheduling model the price is in instructions.
// RUN: %{clang} --target=wasm32 -msimd128 -DWIDE_COUNT -Rpass-missed=polarity 2>&1 | FileCheck %s --check-prefix=NO-MODEL
// NO-MODEL: remark: {{[-a-z, ]+}}: [[#]] -> [[#]] instructions

#define EACH for (long i = 0; i < n; i++)

#ifdef ANY
_Bool any(const int *a, long n, int k) {
  _Bool found = 0;
  EACH found |= a[i] > k;
  return found;
}
#endif

#ifdef ALL
int all(const int *a, const int *b, long n) {
  int same = 1;
  EACH if (a[i] != b[i]) same = 0;
  return same;
}
#endif

#ifdef COUNT
unsigned count(const float *a, const float *b, long n) {
  unsigned count = 0;
  EACH count += a[i] <= b[i];
  return count;
}
#endif

#ifdef WIDE_COUNT
long long count(const char *a, long n) {
  long long count = 0;
  EACH count += a[i] > 9;
  return count;
}
#endif

#ifdef BYTES
void bytes(char *restrict out, const BYTES *a, const BYTES *b, long n) { EACH out[i] = a[i] < b[i]; }
#endif

#ifdef LAST
long last(const unsigned char *a, long n, unsigned char k) {
  long last = -1;
  EACH if (a[i] > k) last = i;
  return last;
}
#endif

// An in-order core, such as the one that AArch64 is tuned for by default, waits for each result.
// RUN: env POLARITY_OPTIONS=trace %clang --target=aarch64-linux-gnu -O3 -c -o %t %s -DANY 2>&1 | FileCheck %s --check-prefix=IN-ORDER
// IN-ORDER: cycles (issue {{[0-9]}}.{{[0-9]+}}, carried {{[1-9][0-9]}}.
