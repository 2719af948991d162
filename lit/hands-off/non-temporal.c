// Streaming accesses are not joined into ordinary ones.
// RUN: env POLARITY_OPTIONS='force;rules=count-join+store-join' %clang -O2 -march=x86-64-v3 -S -emit-llvm %s -o - | FileCheck %s

typedef signed char bytes __attribute__((vector_size(16)));

// CHECK-LABEL: @stream(
// CHECK:       store <16 x i8> {{.*}}!nontemporal
// CHECK:       store <16 x i8> {{.*}}!nontemporal
void stream(bytes *restrict out, const bytes *restrict a, const bytes *restrict b) {
  bytes x = a[0] > b[0], y = a[1] > b[1];
  __builtin_nontemporal_store(x, out);
  __builtin_nontemporal_store(y, out + 1);
}

// CHECK-LABEL: @count(
// CHECK-NOT:   load {{.*align [0-9]+(, !tbaa ![0-9]+)?$}}
long count(const unsigned char *a, long n) {
  long count = 0;
  for (long i = 0; i < n; i++)
    count += __builtin_nontemporal_load(a + i) != 3;
  return count;
}
