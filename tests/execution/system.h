// The little that a driver needs of its system. There is no C library, so any
// target that lld can link for will do.

typedef unsigned char byte;
typedef unsigned long long word;
typedef __SIZE_TYPE__ size;

void run(void);

#if defined(__wasm__)
// wasm.mjs supplies these.
__attribute__((import_name("print"))) void print(const char *text, size length);

__attribute__((import_name("quit"))) _Noreturn void quit(void);

void _start(void) { run(); }

// WebAssembly cannot protect its pages.
static void forbid(void *pages, size length) {}
#else

#if defined(__x86_64__)
enum { WRITE = 1, EXIT = 60, PROTECT = 10 };
#define SYSTEM_CALL "syscall", "rax", "rax", "rdi", "rsi", "rdx", "rcx", "r11"
#elif defined(__i386__)
enum { WRITE = 4, EXIT = 1, PROTECT = 125 };
#define SYSTEM_CALL "int $0x80", "eax", "eax", "ebx", "ecx", "edx", "cc"
#elif defined(__aarch64__)
enum { WRITE = 64, EXIT = 93, PROTECT = 226 };
#define SYSTEM_CALL "svc 0", "x8", "x0", "x0", "x1", "x2", "cc"
#elif defined(__arm__)
enum { WRITE = 4, EXIT = 1, PROTECT = 125 };
#define SYSTEM_CALL "svc 0", "r7", "r0", "r0", "r1", "r2", "cc"
#elif defined(__powerpc__)
enum { WRITE = 4, EXIT = 1, PROTECT = 125 };
#define SYSTEM_CALL "sc", "r0", "r3", "r3", "r4", "r5", "cr0"
#elif defined(__s390x__)
enum { WRITE = 4, EXIT = 1, PROTECT = 125 };
#define SYSTEM_CALL "svc 0", "r1", "r2", "r2", "r3", "r4", "cc"
#elif defined(__riscv)
enum { WRITE = 64, EXIT = 93, PROTECT = 226 };
#define SYSTEM_CALL "ecall", "a7", "a0", "a0", "a1", "a2", "t0"
#elif defined(__loongarch__)
enum { WRITE = 64, EXIT = 93, PROTECT = 226 };
#define SYSTEM_CALL "syscall 0", "a7", "a0", "a0", "a1", "a2", "t0"
#endif

// The instruction, then the registers for the number, the result and three
// arguments, then what else it changes.
#define CALL_WITH(instruction, rn, rr, ra, rb, rc, ...)                        \
  register long n __asm__(rn) = number, x __asm__(ra) = a, y __asm__(rb) = b,  \
                  z __asm__(rc) = c, result __asm__(rr);                       \
  __asm__ volatile(instruction                                                 \
                   : "=r"(result)                                              \
                   : "r"(n), "r"(x), "r"(y), "r"(z)                            \
                   : "memory", __VA_ARGS__);                                   \
  return result;
#define CALL(...) CALL_WITH(__VA_ARGS__)

__attribute__((noinline)) static long system_call(long number, long a, long b,
                                                  long c) {
  CALL(SYSTEM_CALL)
}

static void print(const char *text, size length) {
  system_call(WRITE, 1, (long)text, length);
}

static void forbid(void *pages, size length) {
  if (system_call(PROTECT, (long)pages, length, 0))
    system_call(EXIT, 2, 0, 0);
}

_Noreturn static void quit(void) {
  for (;;)
    system_call(EXIT, 0, 0, 0);
}

void _start(void) {
  run();
  quit();
}
#endif

// Back ends call these.
void *memcpy(void *to, const void *from, size length) {
  while (length--)
    ((byte *)to)[length] = ((const byte *)from)[length];
  return to;
}

void *memset(void *to, int value, size length) {
  while (length--)
    ((byte *)to)[length] = value;
  return to;
}

#ifdef __arm__
// At -O0 the difference of two pointers is divided by their element's size.
int __aeabi_idiv(int bytes, int size) { return bytes >> __builtin_ctz(size); }

unsigned __aeabi_uidiv(unsigned dividend, unsigned divisor) {
  unsigned quotient = 0;
  for (int bit = 31; bit >= 0; bit--)
    if (dividend >> bit >= divisor)
      dividend -= divisor << bit, quotient |= 1u << bit;
  return quotient;
}
#endif

static inline void put_number(void *to, int bytes, int is_float, int value) {
  if (is_float && bytes == 4)
    *(float *)to = value;
  else if (is_float)
    *(double *)to = value;
  else if (bytes == 1)
    *(byte *)to = value;
  else if (bytes == 2)
    *(short *)to = value;
  else if (bytes == 4)
    *(int *)to = value;
  else
    *(long long *)to = value;
}

static void print_hash(word hash) {
  char line[17];
  for (int digit = 0; digit < 16; digit++, hash >>= 4)
    line[digit] = "0123456789abcdef"[hash & 15];
  line[16] = '\n';
  print(line, sizeof line);
}

static word mix(word hash, word value) {
  return (hash ^ hash >> 29 ^ value) * 1099511628211;
}

// A number below `limit`, which is at most 65536.
static unsigned below(unsigned limit) {
  static unsigned state = 1;
  state = state * 1664525 + 1013904223;
  return (state >> 16) * limit >> 16;
}
