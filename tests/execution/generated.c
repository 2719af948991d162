// Runs each generated loop twice on the same data. Its reference, compiled at
// -O0, has room to spare and notes the bytes that it touches. The loop under
// test then gets just those bytes, beside unmapped pages and, on AArch64,
// between granules with another tag. Prints a line for each loop: the trials
// that agreed in the low half, and the first that did not in the high one.

#include "../common/kernel.h"
#include "system.h"

extern const struct kernel references[], subjects[];

enum { FENCE = 65536, ROOM = 32768, MARGIN = 8192, TRIALS = 96 };
enum { KEY = 124, LONGEST = 1500, SLACK = 160, FUEL = 40000 };
enum { A, B, OUT, RANGE, MOVED, ARENAS };

static _Alignas(16) byte data[ARENAS][ROOM], roomy[ARENAS][ROOM];
static byte memory[(2 * ARENAS + 2) * FENCE], *tight[ARENAS];

// Where each arena starts in the run under way, and what the reference touched.
static byte *base[ARENAS];
static size low[ARENAS], high[ARENAS];

// A place in an arena. One in ARENAS is null, or for `at` a variable.
struct place {
  int arena;
  long offset;
};

static struct {
  struct place a, b, out, r, at;
  size n, capacity;
  int key, mischief;
} trial;

byte kinds[256];
static struct stream stream;
static size cursor;
static const struct kernel *kernel = references;
static unsigned fuel, calls, number, agreed, failed;
static word result, expected;
static enum { START, REFERENCE_DONE, SUBJECT_DONE, DISCARDED } phase;

#ifdef __aarch64__
static byte *const TAG = (byte *)(1ull << 56);

static void enable_tags(void) {
  // prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE | PR_MTE_TCF_SYNC)
  __asm__ volatile("mov x0, 55; mov x1, 3; mov x2, 0; mov x3, 0; mov x4, 0;"
                   "mov x8, 167; svc 0" ::
                       : "x0", "x1", "x2", "x3", "x4", "x8", "memory");
  for (int arena = 0; arena < ARENAS; arena++)
    system_call(PROTECT, (long)tight[arena], FENCE, 0x23); // With PROT_MTE.
}

// Gives the granules of these bytes the tag that `from` has.
static void tag(byte *from, size bytes) {
  for (size at = (size)from & -16; at < (size)from + bytes; at += 16)
    __asm__ volatile(".arch_extension memtag; stg %0, [%0]" ::"r"(at)
                     : "memory");
}
#else
static byte *const TAG = 0;
static void enable_tags(void) {}
static void tag(byte *from, size bytes) {}
#endif

static void put(byte *array, long i, int value) {
  put_number(array + i * kernel->bytes, kernel->bytes, kernel->is_float, value);
}

// Both kinds of NaN, denormals, a negative zero and the infinities.
static void put_special(byte *array, long i) {
  static const unsigned floats[] = {0x7fa00000, 0x7fc00000, 0xffa00000,
                                    1,          0x80000001, 0x80000000,
                                    0x7f800000, 0xff800000};
  static const word doubles[] = {
      0x7ff4ull << 48, 0x7ff8ull << 48, 0xfff4ull << 48, 1,
      1ull << 63 | 1,  1ull << 63,      0x7ffull << 52,  0xfffull << 52};
  if (kernel->is_float && kernel->bytes == 4)
    ((unsigned *)array)[i] = floats[below(8)];
  else if (kernel->is_float)
    ((word *)array)[i] = doubles[below(8)];
}

static void put_event(byte *array, long i) {
  static const int events[] = {125, 127, 125, 126, '\n', '\n', '"',   '\\',
                               ',', ' ', 0,   -1,  -128, '7',  0x161, 0x4022};
  put(array, i, events[below(16)]);
  if (below(2))
    put_special(array, i + (1 << below(4)) * ((int)below(3) - 1));
}

// Letters, zeros or one letter, with events from never to always.
static void fill(long n) {
  static const unsigned gaps[] = {0, 0, 0, 200, 40, 40, 9, 2, 1};
  unsigned gap = gaps[below(9)], kind = below(6), period = below(5) ? 0 : gap;
  byte *a = data[A] + MARGIN, *b = data[B] + MARGIN;
  trial.key = kind == 0 ? 0 : below(8) ? KEY : (int)below(800) - 400;
  for (long i = -SLACK, phase = 0; i < n + SLACK; i++) {
    int value = kind == 0 ? 0 : kind == 1 ? 'm' : 'a' + below(26);
    put(a, i, value), put(b, i, value);
    if (period ? ++phase == period : gap && !below(gap))
      phase = 0, put_event(below(8) ? a : b, i);
  }
  if (!gap && n && below(4))
    put_event(a, below(n));
  if (below(4))
    put(a, n, 0);
  memset(data[OUT] + MARGIN - SLACK, 0x5a, 8 * n + 2 * SLACK);
  *(struct range *)(data[RANGE] + MARGIN) = (struct range){'a', trial.key};
}

static void draw_trial(void) {
  long n = below(4) ? below(260) : below(LONGEST), bytes = kernel->bytes;
  fill(n);
  trial.n = trial.capacity = n;
  trial.a = (struct place){A, 0}, trial.b = (struct place){B, 0};
  trial.out = (struct place){OUT, 0}, trial.at = (struct place){ARENAS, 0};
  trial.r = (struct place){below(8) ? RANGE : ARENAS, 0};
  trial.mischief = below(8);
  if (!below(3))
    trial.capacity = below(n + 2);
  if (!below(4)) {
    // The length is overstated, for a loop that goes one way or the other.
    long more = below(SLACK);
    trial.n += more;
    if (below(2))
      trial.a.offset = trial.b.offset = -more * bytes;
  }
  if (kernel->may_overlap && !below(3)) {
    long distance = below(3) ? (long)below(9) - 4 : (long)below(281) - 140;
    trial.out = (struct place){below(4) ? A : B, distance * kernel->out_bytes};
  }
  if (kernel->may_overlap && !below(6)) {
    trial.at = (struct place){below(2) ? A : OUT, below(n + 1) & -8};
    *(size *)(data[trial.at.arena] + MARGIN + trial.at.offset) = 0;
  }
}

static void *locate(struct place place) {
  return place.arena == ARENAS ? 0 : base[place.arena] + MARGIN + place.offset;
}

static void start(const struct kernel *kernel) {
  byte *a = locate(trial.a), *out = locate(trial.out);
  size *at = trial.at.arena == ARENAS ? &cursor : locate(trial.at);
  stream = (struct stream){a, out, out + trial.capacity * kernel->out_bytes};
  memcpy(kinds, classes, sizeof kinds);
  stream.length = trial.n, cursor = calls = 0, fuel = FUEL;
  result = kernel->run(out, a, locate(trial.b), trial.n, trial.key,
                       locate(trial.r), &stream, at);
}

// All that a run leaves behind, with pointers as distances.
static word outcome(void) {
  word hash = mix(mix(mix(result, stream.at), stream.used), cursor);
  hash = mix(mix(hash, calls), (byte *)stream.top - (byte *)locate(trial.out));
  for (int arena = 0; arena < ARENAS; arena++)
    for (size i = low[arena]; i < high[arena]; i++)
      hash = mix(hash, base[arena][i]);
  return hash;
}

// Puts the touched bytes against a fence, or across a page boundary.
static void place_tightly(int arena) {
  size bytes = high[arena] - low[arena], where = below(4);
  size unit = trial.at.arena == arena ? 8
              : arena == RANGE        ? 4
              : arena == OUT          ? kernel->out_bytes
              : trial.out.arena == arena && kernel->out_bytes > kernel->bytes
                  ? kernel->out_bytes
                  : kernel->bytes;
  if (low[arena] >= high[arena]) {
    base[arena] = tight[arena] - FENCE + MARGIN;
    return;
  }
  size offset = where == 0
                    ? (FENCE / 2 - below(bytes + 64) - low[arena]) & -unit
                : where == 1 ? -(low[arena] & -unit)
                             : (FENCE - high[arena]) & -unit;
  base[arena] = tight[arena] + offset + (size)TAG;
  tag(base[arena] + low[arena], bytes);
  memcpy(base[arena] + low[arena], data[arena] + low[arena], bytes);
}

// A run that never returns comes back in here, with `phase` saying what is
// next.
_Noreturn static void drive(void) {
  while (kernel->run) {
    if (phase == START) {
      draw_trial();
      for (int arena = 0; arena < ARENAS; arena++)
        base[arena] = roomy[arena], low[arena] = ROOM, high[arena] = 0;
      phase = REFERENCE_DONE, start(kernel);
    } else if (phase == REFERENCE_DONE) {
      expected = outcome();
      for (int arena = 0; arena < ARENAS; arena++)
        place_tightly(arena);
      phase = SUBJECT_DONE, start(subjects + (kernel - references));
    } else {
      if (phase == SUBJECT_DONE && outcome() == expected)
        agreed++;
      else if (phase == SUBJECT_DONE && !failed)
        failed = number + 1;
      for (int arena = 0; arena < ARENAS && phase == SUBJECT_DONE; arena++)
        if (low[arena] < high[arena])
          tag(base[arena] + low[arena] - (size)TAG, high[arena] - low[arena]);
      phase = START;
      if (++number == TRIALS)
        print_hash((word)failed << 32 | agreed), kernel++,
            number = agreed = failed = 0;
    }
  }
  quit();
}

// The first touch of a byte brings it in, so a trial starts with no copying.
void *touch(void *address, size bytes) {
  size at = (byte *)address - roomy[0], arena = at / ROOM, from = at % ROOM;
  if (phase != REFERENCE_DONE || address == &cursor)
    return address;
  if (arena >= ARENAS || from + bytes > ROOM || !fuel--)
    phase = DISCARDED, drive();
  if (low[arena] >= high[arena])
    low[arena] = high[arena] = from;
  for (; low[arena] > from; low[arena]--)
    roomy[arena][low[arena] - 1] = data[arena][low[arena] - 1];
  for (; high[arena] < from + bytes; high[arena]++)
    roomy[arena][high[arena]] = data[arena][high[arena]];
  return address;
}

void handle(struct stream *s, void *position) {
  size bytes = kernel->bytes, ahead = 1 + calls * 7 % 40;
  if (++calls % 3)
    return;
  switch (trial.mischief) {
  case 0:
    put(touch((byte *)position + ahead * bytes, bytes), 0, '\n');
    break;
  case 1:
    s->length -= s->length > ahead ? ahead : 0;
    break;
  case 2:
    s->at += calls < 20 ? ahead : 0;
    break;
  case 3:
    // Like realloc: the rest of the text is read from somewhere else.
    s->text = base[MOVED] + MARGIN;
    for (size i = s->at; i < s->length && calls == 3; i++)
      put(touch((byte *)s->text + i * bytes, bytes), 0, i % 50 ? 'q' : '\n');
    break;
  case 4:
    result = 0, drive();
  case 5:
    kinds['a' + calls % 26] ^= 1;
  }
}

void run(void) {
  byte *at = (byte *)(((size)memory + FENCE - 1) & -(size)FENCE);
  for (int arena = 0; arena < ARENAS; arena++, at += 2 * FENCE)
    forbid(at, FENCE), tight[arena] = at + FENCE;
  forbid(at, FENCE);
  enable_tags();
  drive();
}
