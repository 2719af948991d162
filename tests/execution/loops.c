// Runs each of `kernels` at every length up to a few hundred, at every
// alignment and against unmapped pages, and prints one hash of its results a
// line. loops.txt says what a kernel of each kind may assume.

#include "system.h"

struct kernel {
  word (*run)(void *out, const void *a, const void *b, size n, int key);
  char kind, bytes, is_float;
};

extern const struct kernel kernels[];

enum { FENCE = 65536, ROOM = 68 * FENCE, LONGEST = 300 };
enum { QUIET = 50, KEY = 63, HIT = 100 };

// Three arrays, each between two fences.
static byte memory[3 * (FENCE + ROOM) + 2 * FENCE];
static byte *low[3], *high[3];
static const struct kernel *kernel;
static word hash;

static void put(byte *array, size i, int value) {
  put_number(array + i * kernel->bytes, kernel->bytes, kernel->is_float, value);
}

static void fill(byte *array, size n, int value) {
  for (size i = 0; i < n; i++)
    put(array, i, value);
}

// Mostly near the key, in runs of up to `run`. Some floats are NaNs.
static void scatter(byte *array, size n, unsigned run) {
  static const int values[] = {0, -1, -128, 127, 62, KEY, 64, HIT, 10, QUIET};
  for (size i = 0, left = 0, value = 0; i < n; i++, left--) {
    if (!left)
      left = 1 + below(run), value = below(11);
    put(array, i, value < 10 ? values[value] : below(65536) - 32768);
    if (value == 10 && kernel->is_float)
      memset(array + i * kernel->bytes, 255, kernel->bytes);
  }
}

// Room for `n` elements: against the upper fence, the lower one, or across a
// page boundary at any alignment.
static byte *place(int array, size n, unsigned where) {
  size bytes = kernel->bytes;
  return where == 0   ? high[array] - n * bytes
         : where == 1 ? low[array]
                      : low[array] + FENCE - below(n + 64) * bytes;
}

static void call(byte *out, byte *a, byte *b, size n, int key) {
  hash = mix(hash, kernel->run(out, a, b, n, key));
}

static void digest(const byte *bytes, size n) {
  while (n--)
    hash = mix(hash, bytes[n]);
}

static void noisy(size n) {
  size bytes = n * kernel->bytes;
  byte *out = place(0, n, below(3)), *a = place(1, n, below(3));
  byte *b = place(2, n, below(3));
  unsigned run = n % 3 ? 1 : 200;
  scatter(a, n, run), scatter(b, n, run), memset(out, 0x5a, bytes);
  call(out, a, b, n, n % 4 ? KEY : (int)below(800) - 400);
  if (kernel->kind != 's' && kernel->kind != 'p')
    return;
  digest(out, bytes);
  // The output overlaps an input, from a little behind it to a little ahead.
  a = low[1] + 1024 * kernel->bytes;
  out = a + ((int)below(141) - 70) * kernel->bytes;
  scatter(a - 70 * kernel->bytes, n + 140, run);
  n % 2 ? call(out, a, b, n, KEY) : call(out, b, a, n, KEY);
  digest(out, bytes);
}

// One hit, or none.
static void quiet(size n) {
  byte *out = place(0, n, 0), *a = place(1, n, below(4));
  byte *b = place(2, n, below(4));
  fill(a, n, QUIET), fill(b, n, QUIET);
  call(out, a, b, n, KEY);
  for (int turn = 0; turn < 3 && n; turn++) {
    size hit = turn == 0 ? 0 : turn == 1 ? n - 1 : below(n);
    put(a, hit, HIT), call(out, a, b, n, KEY), put(a, hit, QUIET);
  }
}

// The length is overstated, and the hit is the last element before a fence.
static void overstated(size n) {
  size bytes = kernel->bytes, more = 1 + below(2000);
  int is_back = kernel->kind == 'b', is_lazy = kernel->kind == 'l';
  byte *a = place(1, n, is_back ? 1 : is_lazy ? below(3) : 0);
  byte *b = place(2, n - is_lazy, is_back);
  fill(a, n, QUIET), fill(b, n - is_lazy, QUIET);
  put(a, is_back ? 0 : n - 1, HIT);
  if (is_back)
    call(0, a - more * bytes, b - more * bytes, n + more, KEY);
  else
    call(0, a, is_lazy && n == 1 ? 0 : b, n + more, KEY);
}

// A store's arrays end with its last hit.
static void unwritten(size n) {
  size more = below(200);
  byte *out = place(0, n, 0), *a = low[1], *b = place(2, n, 0);
  fill(a, n + more, QUIET), fill(a, n, HIT), fill(b, n, 7), fill(out, n, 0);
  call(out, a, b, n + more, KEY);
  digest(out, n * kernel->bytes);
}

// Every element counts, for longer than a lane of its own width can.
static void wrapping(void) {
  size n = kernel->bytes == 2 ? 33 * FENCE + 77 : FENCE + 77;
  fill(low[1], n, HIT);
  call(0, low[1], low[2], n, KEY);
}

void run(void) {
  byte *at = (byte *)(((size)memory + FENCE - 1) & -(size)FENCE);
  for (int array = 0; array < 3; array++, at += FENCE + ROOM) {
    forbid(at, FENCE);
    low[array] = at + FENCE, high[array] = low[array] + ROOM;
  }
  forbid(at, FENCE);
  for (kernel = kernels; kernel->run; kernel++, print_hash(hash), hash = 0) {
    char kind = kernel->kind;
    for (size length = 0; length < LONGEST + 6; length++) {
      size n = length < LONGEST ? length : 500 + below(5000);
      if (kind != 'f' && kind != 'b' && kind != 'l' || n < 40)
        noisy(n);
      if (kind != 'c' && kind != 'p' && kind != 's')
        quiet(n);
      if ((kind == 'f' || kind == 'b' || kind == 'l') && n)
        overstated(n);
      if (kind == 's')
        unwritten(n);
    }
    if (kind == 'c')
      wrapping();
  }
}
