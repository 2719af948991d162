// A search reads ahead only after all inlining, and only where memory comes in pages.
// RUN: %remarks %s -flto 2>&1 | FileCheck %s --check-prefix=LATER
// RUN: %remarks %s --target=x86_64-unknown-none 2>&1 | FileCheck %s --check-prefix=BARE
// LATER: a search is vectorised at the link
// BARE:  it is not safe to read ahead on bare metal

// DEFINE: %{link} = ld.lld --load-pass-plugin=%plugin -shared %t.o -o %t.so && llvm-objdump -d %t.so
// RUN: %clang --target=x86_64-linux-gnu -O2 -fPIC -flto -c %s -o %t.o && %{link} | grep pmovmskb
// RUN: %clang --target=x86_64-linux-gnu -O2 -fPIC -flto=thin -c %s -o %t.o && %{link} | grep pmovmskb

// It stays inside a variable of known size, and out of any caller that a later link might have.
// RUN: %clang --target=x86_64-linux-gnu -O2 -S -emit-llvm %s -o - | FileCheck %s
// CHECK: Function Attrs: {{.*}}noinline
// CHECK: @llvm.umin.i64(i64 {{.*}}, i64 997)

char text[1000];

long find(long n) {
  for (long i = 0; i < n; i++)
    if (text[i] < 0)
      return i;
  return -1;
}
