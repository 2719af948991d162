// Runs each of `programs` on the same seeded inputs, and prints one hash of its
// outputs a line.

#include "system.h"

// Returns the number of bytes that it wrote.
typedef int program(const byte *in, byte *out, int length);

extern program *const programs[];

enum { SIZE = 65536, POOLS = 12, WINDOW = 4096 };

static _Alignas(64) byte in[POOLS][SIZE], out[SIZE];

// A lane of `bits` bits. As an integer it is near an end of the signed or the
// unsigned range; as a float it is a zero of either sign, an infinity, a quiet
// or a signalling NaN, or an ordinary number.
static word edge(int bits, int kinds) {
  word sign = 1ull << (bits - 1);
  word infinity = bits == 64 ? 0x7ff0ull << 48 : 0x7f800000;
  word quiet = bits == 64 ? 1ull << 51 : 1 << 22;
  word edges[] = {0,
                  sign,
                  infinity | 1,
                  infinity >> 1 & infinity,
                  -1ull,
                  sign - 1,
                  1,
                  infinity | quiet,
                  infinity,
                  sign | infinity,
                  sign + 1,
                  -2ull};
  int kind = below(kinds);
  if (kind < sizeof edges / sizeof *edges)
    return edges[kind];
  return mix(below(65536), below(65536)) * 0x9e3779b97f4a7c15;
}

// Each lane width has a pool with few values, so that lanes are often equal,
// one with all the edges, and one that is mostly random.
static void fill(byte *bytes, int pool) {
  int bits = 8 << pool % 4, kinds = (int[]){4, 13, 64}[pool / 4];
  for (byte *end = bytes + SIZE; bytes < end; bytes += bits / 8) {
    word lane = edge(bits, kinds);
    if (bits == 8)
      *bytes = lane;
    else if (bits == 16)
      *(unsigned short *)bytes = lane;
    else if (bits == 32)
      *(unsigned *)bytes = lane;
    else
      *(word *)bytes = lane;
  }
}

static word call(word hash, program *run, const byte *in, int length) {
  int written = run(in, out, length);
  for (word *at = (word *)out; (byte *)at < out + written; *at++ = 0)
    hash = mix(hash, *at);
  return hash;
}

void run(void) {
  // Around the vector widths, and long enough for an 8-bit count to wrap in
  // every lane.
  static const int lengths[2 * POOLS] = {
      0,   1,   15,  16,  17,  31,  32,  63,   64,   65,   127,   128,
      129, 255, 256, 257, 511, 600, 999, 2048, 4097, 8191, 16384, 32768};
  for (int pool = 0; pool < POOLS; pool++)
    fill(in[pool], pool);
  for (program *const *each = programs; *each; each++) {
    word hash = 0;
    for (int round = 0; round < 2 * POOLS; round++)
      hash = call(hash, *each, in[round / 2], lengths[round]);
    for (int pool = 0; pool < POOLS; pool++)
      for (int window = 1; window < 6; window++)
        hash = call(hash, *each, in[pool] + window * WINDOW, 40);
    print_hash(hash);
  }
}
