// A class of bytes is looked up by shuffles, also if its table is only filled in at run time.
// RUN: %remarks %s 2>&1 | FileCheck %s --check-prefixes=CHECK,SHUFFLE
// RUN: %remarks %s -march=x86-64 2>&1 | FileCheck %s --check-prefixes=CHECK,NONE

// Loops of one shape share their vector code, whatever their sets.
// RUN: %clang --target=x86_64-linux-gnu -march=x86-64-v3 -O3 -S -emit-llvm %s -o - | grep 'define.*polarity.scan' | count 1

typedef unsigned char byte;
#define FIND(test) for (long i = 0; i < n; i++) if (test) return i; return -1

static const byte markup[256] = {['<'] = 1, ['>'] = 1, ['&'] = 1, ['"'] = 1, ['\t'] = 1, ['\r'] = 1};
static const byte syntax[256] = {['{'] = 1, ['['] = 1, [','] = 1, [':'] = 1, ['\n'] = 1, ['\\'] = 1};
extern byte classes[256];

// CHECK: :[[#@LINE+1]]:{{.*}} vectorised with loops-search
long xml(const byte *a, long n) { FIND(markup[a[i]]); }

// CHECK: :[[#@LINE+1]]:{{.*}} vectorised with loops-search
long json(const byte *a, long n) { FIND(syntax[a[i]]); }

// SHUFFLE: :[[#@LINE+2]]:{{.*}} vectorised with loops-search
// NONE: :[[#@LINE+1]]:{{.*}} no shuffle to index it
long filled(const byte *a, long n) { FIND(classes[a[i]] & 4); }

// SHUFFLE: :[[#@LINE+2]]:{{.*}} vectorised with loops-search
// NONE: :[[#@LINE+1]]:{{.*}} no shuffle to index it
long member(const byte *a, long n, const byte object[static 300]) { FIND(object[44 + a[i]]); }

// CHECK: :[[#@LINE+1]]:{{.*}} table behind a pointer
long short_member(const byte *a, long n, const byte object[static 299]) { FIND(object[44 + a[i]]); }
