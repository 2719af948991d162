// What clang really emits for everyday loops gains from the late pass alone, on more than one target.
// RUN: env POLARITY_OPTIONS='report;rules=-loops' %clang -O2 -march=haswell -c %s -o %t 2>&1 | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: env POLARITY_OPTIONS='report;rules=-loops' %clang -O3 -march=x86-64-v2 -c %s -o %t 2>&1 | FileCheck %s --check-prefixes=CHECK,SSE
// RUN: env POLARITY_OPTIONS='report;rules=-loops' %clang -O3 --target=aarch64-linux-gnu -c %s -o %t 2>&1 | FileCheck %s

// The output is the same with -g, and with the functions in another order.
// RUN: %clang -O3 -march=haswell -c %s -o %t.plain.o
// RUN: %clang -O3 -march=haswell -c %s -o %t.debug.o -g
// RUN: llvm-objcopy -O binary -j .text %t.plain.o && llvm-objcopy -O binary -j .text %t.debug.o
// RUN: cmp %t.plain.o %t.debug.o
// RUN: clang -O3 -march=haswell -emit-llvm -c %s -o %t.bc
// RUN: %opt -passes=polarity %t.bc | llvm-extract -func=count_controls | opt -passes=strip -S > %t.last
// RUN: llvm-extract -func=count_controls %t.bc | %opt -passes=polarity | llvm-extract -func=count_controls | opt -passes=strip -S | diff %t.last -

// A second run finds nothing to undo.
// RUN: %opt -passes=polarity %t.bc | %opt -passes='polarity<report>' -disable-output 2>&1 | FileCheck %s --check-prefix=AGAIN
// AGAIN-NOT: count-

// A budget that is reached is named. A function too large to confirm still has its loops done.
// DEFINE: %{run} = %opt -disable-output -pass-remarks=polarity -pass-remarks-missed=polarity %t.bc
// RUN: %{run} -passes='polarity<region-size=3>' 2>&1 | FileCheck %s --check-prefix=BUDGET -DLIMIT=region-size=3
// RUN: %{run} -passes='polarity<probe-budget=1>' 2>&1 | FileCheck %s --check-prefix=BUDGET -DLIMIT=probe-budget=1
// RUN: %{run} -passes='polarity<function-size=1>' 2>&1 | FileCheck %s --check-prefix=BUDGET -DLIMIT=function-size=1
// RUN: %{run} -passes='polarity<function-size=70;functions=count_bytes>' 2>&1 | FileCheck %s --check-prefix=HOTTEST
// BUDGET-NOT:  respelled
// BUDGET:      not priced: the budget [[LIMIT]] was reached
// BUDGET-NOT:  respelled
// HOTTEST:     respelled with count-join

// CHECK: count_bytes: {{.*}}count-join
long count_bytes(const char *a, const char *b, long n) {
  long count = 0;
  for (long i = 0; i < n; i++)
    count += a[i] != b[i];
  return count;
}

// AVX2: count_words: {{.*}}count-hoist
int count_words(const int *a, long n, int key) {
  int count = 0;
  for (long i = 0; i < n; i++)
    count += a[i] != key;
  return count;
}

// SSE: any_above: {{.*}}flag-loop
int any_above(const unsigned *a, long n, unsigned limit) {
  int found = 0;
  for (long i = 0; i < n; i++)
    if (a[i] > limit)
      found = 1;
  return found;
}

// AVX2: mark: {{.*}}store-join
void mark(char *restrict out, const short *a, long n, short limit) {
  for (long i = 0; i < n; i++)
    out[i] = a[i] > limit;
}

// CHECK: count_controls: {{.*}}count-
int count_controls(const unsigned char *a, long n) {
  int count = 0;
  for (long i = 0; i < n; i++)
    count += a[i] < 32;
  return count;
}
