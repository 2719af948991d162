// A sanitizer instruments what the pass leaves: a joined load would hide a race, and no price holds.
// DEFINE: %{clang} = env POLARITY_OPTIONS=report %clang -O2 -march=x86-64-v3 -c %s -o %t
// RUN: %{clang} 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: %{clang} -fsanitize=thread 2>&1 | FileCheck %s
// RUN: %{clang} -fsanitize=address 2>&1 | FileCheck %s
// RUN: %{clang} -fsanitize=hwaddress 2>&1 | FileCheck %s
// RUN: %{clang} -fsanitize=memory 2>&1 | FileCheck %s
// PLAIN: differences
// CHECK: polarity: ran
// CHECK-NOT: differences

long differences(const char *a, const char *b, long n) {
  long count = 0;
  for (long i = 0; i < n; i++)
    count += a[i] != b[i];
  return count;
}
