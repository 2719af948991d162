// The pass bounds what it reads of a block, and what it adds to a loop and to a function.
// RUN: env POLARITY_OPTIONS='rules=loops;force' %remarks %s -march=x86-64 2>&1 | FileCheck %s

typedef unsigned char byte;
void g(unsigned long);

#define TWICE(code) code code
#define FOUR(code) TWICE(TWICE(code))
#define MIX x = (x + y) ^ 5; y -= x >> 1;
#define STORE(work)                                                            \
  for (long i = 0; i < n; i++) {                                               \
    unsigned x = a[i];                                                         \
    unsigned y = b[i];                                                         \
    work if (a[i] > 9) out[i] = x;                                             \
  }                                                                            \
  g(0);

// CHECK: too long to copy
void long_body(unsigned *out, unsigned *a, unsigned *b, long n) { STORE(FOUR(FOUR(TWICE(MIX)))) }

// CHECK-DAG: vectorised with loops-store
// CHECK-DAG: too many such loops
void many_loops(unsigned *out, unsigned *a, unsigned *b, long n) { TWICE(FOUR(STORE(FOUR(MIX)))) }

// Each partial sum would be read from the start, and uses up the budget before the word is reached.
// CHECK-NOT: loops-pack
#define SUM s += *a++; h *= s;
#define BIT w = w << 1 | (*b++ > 7);
unsigned long sums(unsigned long *a, const byte *b) {
  unsigned long s = 0, h = 1;
  FOUR(FOUR(FOUR(SUM)))
  unsigned short w = 0;
  FOUR(FOUR(BIT))
  return h ^ w;
}

// CHECK: :[[#@LINE+3]]:{{.*}} loops-pack
unsigned short word(const byte *b) {
  unsigned short w = 0;
  FOUR(FOUR(BIT))
  return w;
}
