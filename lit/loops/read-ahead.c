// A search reads ahead only where memory is known to come in pages.
// DEFINE: %{cross} = %clang -O3 -c -o /dev/null -Rpass=polarity -Rpass-missed=polarity %s
// RUN: %remarks %s --target=x86_64-unknown-none 2>&1 | FileCheck %s --check-prefix=UNSAFE
// RUN: %if llvm-ge-20 %{ %remarks %s --target=x86_64-unknown-uefi 2>&1 | FileCheck %s --check-prefix=UNSAFE %}
// RUN: %remarks %s -mcmodel=kernel -fno-pic 2>&1 | FileCheck %s --check-prefix=UNSAFE
// RUN: %{cross} --target=arm-rtems-eabihf -mcpu=cortex-m55 2>&1 | FileCheck %s --check-prefix=UNSAFE
// RUN: %{cross} --target=arm-linux-gnueabihf -mcpu=cortex-m55 2>&1 | FileCheck %s --check-prefix=UNSAFE
// RUN: %{cross} --target=arm-linux-gnueabihf -mcpu=cortex-r52 2>&1 | FileCheck %s --check-prefix=UNSAFE
// RUN: %{cross} --target=wasm32-wasi -msimd128 2>&1 | FileCheck %s --check-prefix=UNSAFE
// UNSAFE: safe to read ahead

// RUN: %{cross} --target=aarch64-linux-android 2>&1 | FileCheck %s --check-prefix=SAFE
// RUN: %{cross} --target=arm64-apple-macosx 2>&1 | FileCheck %s --check-prefix=SAFE
// RUN: %{cross} --target=x86_64-pc-windows-msvc 2>&1 | FileCheck %s --check-prefix=SAFE
// SAFE: vectorised with loops-search

// Under LTO it waits for the link.
// RUN: %remarks %s -flto 2>&1 | FileCheck %s --check-prefix=LATER
// LATER: vectorised at the link
// DEFINE: %{link} = ld.lld --load-pass-plugin=%plugin -shared %t.o -o %t.so && llvm-objdump -d %t.so
// RUN: %clang --target=x86_64-linux-gnu -O2 -fPIC -flto -c %s -o %t.o && %{link} | grep pmovmskb
// RUN: %clang --target=x86_64-linux-gnu -O2 -fPIC -flto=thin -c %s -o %t.o && %{link} | grep pmovmskb

// However often its bitcode is optimised again, the vector loads go through an opaque pointer.
// RUN: %clang --target=x86_64-linux-gnu -O2 -S -emit-llvm %s -o - | sed s/noinline// | opt -O3 -S | FileCheck %s
// CHECK: asm "", "=r,0"(ptr
// CHECK: load <16 x i8>

char text[1000];

long find(long n) {
  for (long i = 0; i < n; i++)
    if (text[i] == ',')
      return i;
  return -1;
}

// Where only sixteen bytes are readable together, one array is worth vector code and two wide ones are not.
// RUN: %{cross} --target=aarch64-linux-gnu 2>&1 | FileCheck %s --check-prefix=TAGGED
long index_of(const int *a, long n, int k) {
  for (long i = 0; i < n; i++)
    // TAGGED: :[[#@LINE+1]]:{{.*}} vectorised with loops-search
    if (a[i] == k)
      return i;
  return -1;
}

long mismatch(const int *a, const int *b, long n) {
  for (long i = 0; i < n; i++)
    // TAGGED: :[[#@LINE+1]]:{{.*}} would gain too little
    if (a[i] != b[i])
      return i;
  return -1;
}
