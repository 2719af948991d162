// Runs each of `programs` on the same seeded inputs and prints one hash of its
// outputs a line. It needs no C library, so any target that lld can link for
// will do.

typedef unsigned char byte;
typedef unsigned long long word;
// Returns the number of bytes that it wrote.
typedef int program(const byte *in, byte *out, long length);

extern program *const programs[];

enum { SIZE = 65536, ROUNDS = 24 };

static _Alignas(64) byte in[ROUNDS][SIZE], out[SIZE];

static long system_call(long number, long a, long b, long c) {
#if defined(__x86_64__)
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c)
                   : "rcx", "r11", "memory");
  return number;
#define WRITE 1
#define EXIT 60
#elif defined(__aarch64__)
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = a,
                   x1 __asm__("x1") = b, x2 __asm__("x2") = c;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
#define WRITE 64
#define EXIT 93
#elif defined(__s390x__)
  register long r1 __asm__("r1") = number, r2 __asm__("r2") = a,
                   r3 __asm__("r3") = b, r4 __asm__("r4") = c;
  __asm__ volatile("svc 0" : "+r"(r2) : "r"(r1), "r"(r3), "r"(r4) : "memory");
  return r2;
#define WRITE 4
#define EXIT 1
#endif
}

static word next(void) {
  static word state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 33;
}

// Few distinct bytes make wide lanes equal often, and make extremes, infinities
// and NaNs.
static void fill(byte *bytes, int round) {
  static const byte edges[] = {0, 0xff, 0x80, 0x7f, 1, 0xfe};
  int kinds = round % 8;
  for (int i = 0; i < SIZE; i++)
    bytes[i] = kinds == 0   ? next()
               : kinds == 7 ? (next() % 16 ? 0 : next())
                            : edges[next() % kinds];
}

void _start(void) {
  // Around the vector widths, and long enough for an 8-bit count to wrap in
  // every lane.
  static const long lengths[ROUNDS] = {
      0,   1,   15,  16,  17,  31,  32,  63,   64,   65,   127,   128,
      129, 255, 256, 257, 511, 600, 999, 2048, 4097, 8191, 16384, 32768};
  for (int round = 0; round < ROUNDS; round++)
    fill(in[round], round);
  for (program *const *run = programs; *run; run++) {
    word hash = 0;
    for (int round = 0; round < ROUNDS; round++) {
      int written = (*run)(in[round], out, lengths[round]);
      for (int i = 0; i < written; i++)
        hash = (hash ^ out[i]) * 1099511628211;
    }
    char line[17];
    for (int digit = 0; digit < 16; digit++)
      line[digit] = "0123456789abcdef"[hash >> 4 * digit & 15];
    line[16] = '\n';
    system_call(WRITE, 1, (long)line, sizeof line);
  }
  system_call(EXIT, 0, 0, 0);
}
