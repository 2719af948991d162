// What a generated loop is given, and the words that loops.c.in spells it with.

typedef unsigned char byte;
typedef unsigned long long word;
typedef __SIZE_TYPE__ size;

struct range {
  int low, high;
};

// State that a loop keeps in memory, and that `handle` may change.
struct stream {
  void *text, *top, *end;
  size at, length, used;
};

// `r` may be null, and `at` may lie in one of the arrays.
#define PARAMETERS(T, O)                                                       \
  O *out, T *a, T *b, size n, int key, struct range *r, struct stream *s,      \
      size *at

struct kernel {
  word (*run)(PARAMETERS(void, void));
  byte bytes, out_bytes, is_float, may_overlap;
};

// Notes that the reference reads or writes these bytes.
void *touch(void *address, size bytes);

// May write ahead of `position`, change `s`, move its text, or never return.
void handle(struct stream *s, void *position);

// A table that is known only at run time, which `handle` may change too.
extern byte kinds[256];

static const byte classes[256] = {
    [0] = 3,   ['\n'] = 5, ['"'] = 1, [','] = 4,   ['\\'] = 1,
    [' '] = 8, ['m'] = 16, [125] = 1, [127] = 129, [255] = 4};

// Each access to an array is written R(a[i]).
#ifdef REFERENCE
#define R(place) (*(__typeof__(place) *)touch(&(place), sizeof(place)))
#else
#define R(place) (place)
#endif

// The low byte of an integer. Not every float has one.
#define LOW(x) _Generic((x), float: 0, double: 0, default: (byte)(x))

// The grammar has other uses for braces and bars.
#define or ||
#define bitor |
#define or_eq |=
