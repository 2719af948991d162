// Vector units that take denormals for zero get no float loops, whatever TargetTransformInfo says.
// DEFINE: %{cross} = env POLARITY_OPTIONS=force %clang -O3 -c -o /dev/null -Rpass=polarity -Rpass-missed=polarity %s
// RUN: %{cross} --target=powerpc64-linux-gnu 2>&1 | FileCheck %s --check-prefixes=STORE,FLAG
// RUN: %{cross} --target=armv7-apple-ios 2>&1 | FileCheck %s --check-prefixes=STORE,FLAG
// RUN: %{cross} --target=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55 2>&1 | FileCheck %s --check-prefixes=STORE,FLAG

// llvm#223089: these join two compares with one bound into a maximum, which a signalling NaN wins.
// RUN: %{cross} --target=aarch64-linux-gnu 2>&1 | FileCheck %s --check-prefixes=EXACT,FLAG
// RUN: %{cross} --target=powerpc64le-linux-gnu -mcpu=pwr9 2>&1 | FileCheck %s --check-prefixes=EXACT,FLAG

void store(int *out, const float *a, long n) {
  for (long i = 0; i < n; i++)
    // STORE: :[[#@LINE+2]]:{{.*}} {{known to miscompile|no vectors for it}}
    // EXACT: :[[#@LINE+1]]:{{.*}} vectorised with
    if (a[i] > 0)
      out[i] = 1;
}

int any(const float *a, long n, float k) {
  _Bool found = 0;
  for (long i = 0; i < n; i++)
    // FLAG: :[[#@LINE+1]]:{{.*}} {{known to miscompile|no vectors for it}}
    found |= a[i] >= k;
  return found;
}
