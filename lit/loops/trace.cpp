// The trace has each loop's function and line, and then its recipe or what stopped it.
// RUN: env POLARITY_OPTIONS='trace;rules=loops' %clang --target=x86_64-linux-gnu -O2 -g -c %s -o %t 2>&1 | FileCheck %s

// CHECK:      polarity-loops: count(char const*, long)
// CHECK-NEXT:   loop at {{.*}}trace.cpp:[[#@LINE+8]]:
// CHECK-NEXT:   count + 1 if [[MASK:%[0-9]+]]
// CHECK-NEXT:     [[BYTE:%[0-9]+]] = i8 load of array 0, byte 0
// CHECK-NEXT:     [[MASK]] = i1 icmp eq [[BYTE]], 10
// CHECK:        decision: vectorised with loops-count
long count(const char *a, long n) {
  long count = 0;
  for (long i = 0; i < n; i++)
    count += a[i] == '\n';
  return count;
}

// CHECK:      polarity-loops: divide(int const*, long, int)
// CHECK-NEXT:   loop at {{.*}}trace.cpp:[[#@LINE+5]]:
// CHECK-NEXT:   stopped at: %{{.*}} = sdiv i32
// CHECK-NEXT:   decision: loop left to LLVM
long divide(const int *a, long n, int k) {
  for (long i = 0; i < n; i++)
    if (a[i] / k == 7)
      return i;
  return -1;
}
