// Each use of a mask wins by default, on more than one target.
// RUN: %remarks %s 2>&1 | grep vectorised | FileCheck %s
// RUN: %remarks %s -march=x86-64 2>&1 | grep vectorised | FileCheck %s
// RUN: %clang --target=aarch64-linux-gnu -O3 -c -o /dev/null -Rpass=polarity %s 2>&1 | grep vectorised | FileCheck %s

// The options cover the pass.
// RUN: env POLARITY_OPTIONS='rules=loops-store' %remarks %s 2>&1 | grep vectorised | count 1
// RUN: env POLARITY_OPTIONS='functions=find' %remarks %s 2>&1 | grep vectorised | count 1
// RUN: env POLARITY_OPTIONS='rules=-loops' %remarks %s 2>&1 | not grep vectorised
// RUN: env POLARITY_OPTIONS='rules=none' %remarks %s 2>&1 | count 0
// RUN: env POLARITY_OPTIONS='cost=tti' %remarks %s 2>&1 | not grep vectorised
// RUN: %remarks %s -mllvm -opt-bisect-limit=0 2>&1 | grep 'NOT running.*olarity.*oops.* on find'

// It is off wherever LLVM's vectoriser is, and where size is the aim.
// RUN: %remarks %s -fno-vectorize 2>&1 | not grep vectorised
// RUN: %remarks %s -O1 2>&1 | not grep vectorised
// RUN: %remarks %s -Os 2>&1 | not grep vectorised
// RUN: %remarks %s -fsanitize=address 2>&1 | count 0
// RUN: env POLARITY_OPTIONS=report %remarks %s -Os 2>&1 | grep 'polarity: missed .* find: .* optimised for size'
// RUN: env POLARITY_OPTIONS=report %remarks %s -O1 2>&1 | grep 'polarity: missed .* find: .* vectorisation is off'

// `polarity` by name is the late pass alone.
// RUN: clang --target=x86_64-linux-gnu -O1 -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: %opt -passes='default<O1>,polarity' -pass-remarks=polarity -disable-output %t.bc 2>&1 | not grep vectorised

// The code is the same with -g.
// RUN: %clang -O3 -march=haswell -c %s -o %t.plain.o
// RUN: %clang -O3 -march=haswell -c %s -o %t.debug.o -g
// RUN: llvm-objcopy -O binary -j .text %t.plain.o && llvm-objcopy -O binary -j .text %t.debug.o
// RUN: cmp %t.plain.o %t.debug.o

// The report has the speed-up, the line, and the figure that decided.
// RUN: env POLARITY_OPTIONS=report %clang -O3 -march=haswell -g -c %s -o %t 2>&1 | FileCheck %s --check-prefix=REPORT

typedef unsigned char byte;

long count(const byte *a, long n) {
  long count = 0;
  for (long i = 0; i < n; i++)
    // CHECK: :[[#@LINE+2]]:{{.*}} vectorised with loops-count: {{[0-9.]+}} -> {{[0-9.]+}} cycles per element
    // REPORT: polarity: {{[0-9.]+}}x {{.*}}taken.c:[[#@LINE+1]]: count: {{.*}} cycles per element (loops-count)
    count += a[i] == '\n';
  return count;
}

// CHECK-NEXT: loops-any-all
int all(const byte *a, const byte *b, long n) {
  int same = 1;
  for (long i = 0; i < n; i++)
    if (a[i] != b[i])
      same = 0;
  return same;
}

// CHECK-NEXT: loops-store
void store(byte *out, const byte *a, long n) {
  for (long i = 0; i < n; i++)
    if (a[i] > 9)
      out[i] = a[i];
}

// CHECK-NEXT: loops-search
long find(const byte *a, long n, byte k) {
#pragma GCC unroll 4 // As libstdc++ has it.
  for (long i = 0; i < n; i++)
    if (a[i] > k)
      return i;
  return -1;
}

// CHECK-NEXT: loops-pack
void pack(unsigned long *out, const short *a, long n, short k) {
  for (long word = 0; word < n; word++) {
    unsigned long bits = 0;
    for (int i = 0; i < 64; i++)
      bits |= (unsigned long)(a[word * 64 + i] < k) << i;
    out[word] = bits;
  }
}

// CHECK-NEXT: loops-search, loops-skip: {{.*}} cycles per element, if hits are far apart
// REPORT: polarity: varies {{.*}} escape: {{.*}} if hits are far apart (loops-search, loops-skip)
byte *escape(byte *out, const byte *a, long n) {
  for (long i = 0; i < n; i++) {
    if (a[i] == '"' || a[i] == '\\')
      *out++ = '\\';
    *out++ = a[i];
  }
  return out;
}

// CHECK-NEXT: loops-filter
long filter(int *out, const int *a, long n, int k) {
  long m = 0;
  for (long i = 0; i < n; i++)
    if (a[i] < k)
      out[m++] = a[i];
  return m;
}

// CHECK-NEXT: loops-extreme
long argmax(const short *a, long n) {
  long best = 0;
  for (long i = 1; i < n; i++)
    if (a[i] > a[best])
      best = i;
  return best;
}

// REPORT: polarity: missed {{.*}}taken.c:[[#@LINE+3]]: mix: loop left to LLVM, as it compares nothing that it loads
unsigned mix(const byte *a, long n) {
  unsigned hash = 0;
  for (long i = 0; i < n; i++) hash = hash * 31 + a[i];
  return hash;
}
