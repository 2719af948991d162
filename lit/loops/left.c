// A loop that is left to LLVM gets a remark that says why, and is not touched.
// RUN: %remarks %s 2>&1 | grep "left to" | sort -t: -nk2 | FileCheck %s
// RUN: env POLARITY_OPTIONS=rules=loops %clang -O3 -march=x86-64-v3 -S %s -o %t.s
// RUN: clang -O3 -march=x86-64-v3 -S %s -o - | diff - %t.s

#define EACH for (long i = 0; i < n; i++)
#define FIND(test) EACH if (test) return i; return -1

// CHECK: a pragma says how to transform it
long pragma(const char *a, long n) {
#pragma clang loop vectorize(disable)
  FIND(a[i] == 1);
}

// CHECK: a pragma says how to transform it
long rolled(const char *a, long n) {
#pragma nounroll
  FIND(a[i] == 1);
}

// CHECK: a pragma says how to transform it
void word_in_pragma(char *out, const char *a, long n) {
#pragma clang loop vectorize(disable)
  EACH {
    unsigned word = 0;
    for (int j = 0; j < 8; j++)
      word |= (a[i * 8 + j] > 5) << j;
    out[i] = word;
  }
}

// CHECK: every iteration has a volatile or atomic access
long device(const volatile char *a, long n) { FIND(a[i] == 1); }

// CHECK: in a table behind a pointer; a constant array, or a global or member one of 256 entries, would do
long table(const unsigned char *a, const char *is_space, long n) { FIND(is_space[a[i]]); }

// CHECK: every iteration calls a function that is not inlined: is_special
int is_special(int);
long call(const char *a, long n) { FIND(is_special(a[i])); }

// CHECK: it follows a chain of pointers
struct node { struct node *next; int key; };
struct node *list(struct node *node) {
  while (node->key != 5)
    node = node->next;
  return node;
}

// CHECK: it computes a running value, such as a sum or a hash, from every element
unsigned hash(const char *a) {
  unsigned hash = 0;
  while (*a)
    hash = hash * 31 + *a++;
  return hash;
}

// CHECK: it has too few iterations
long few(long n) {
  static int twelve[12];
  void fill(int *);
  fill(twelve);
  FIND(twelve[i] == 1);
}

// CHECK: it is cold
__attribute__((noinline)) long cold(const char *a, long n, int failed) {
  long count = 0;
  if (__builtin_expect_with_probability(failed, 1, 0.0))
    EACH count += a[i] == 1;
  return count;
}

// CHECK: it passes over one word, number or the like, and those are mostly short; a profile
long aside(const char *a, long n, void (*work)(long)) {
  long end = 0;
  while (end < n && a[end] >= '0' && a[end] <= '9')
    end++;
  EACH for (long j = 0; j < end; j++) work(j);
  return end;
}

// CHECK: it searches a list of pointers
long pointers(void **a, long n, void *p) { FIND(a[i] == p); }

// CHECK: the target has a masked store
void masked(int *restrict out, const int *a, long n) { EACH if (a[i] > 0) out[i] = 1; }

// CHECK: it would gain too little: {{.*}} cycles per element
long same_width(const long *a, long n) {
  long count = 0;
  EACH count += a[i] > 0;
  return count;
}

// CHECK: it stores for every element
void map(char *restrict out, const char *a, long n) { EACH out[i] = a[i] > 0; }
