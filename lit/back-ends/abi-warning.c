// A probe does not repeat the warning that the host gives about this ABI.
// RUN: clang --target=loongarch64-linux-gnu -msingle-float -O2 -S %s -o %t.s 2> %t.stock
// RUN: %clang --target=loongarch64-linux-gnu -msingle-float -O2 -S %s -o %t.s 2>&1 | diff %t.stock -

typedef unsigned v4 __attribute__((vector_size(16)));
void f(v4 *a, v4 *b) { *a = *a > *b; }
