// Held out: do not tune the plugin to these loops.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

unsigned count_zero_crossings(const int16_t *samples, size_t n) {
  unsigned count = 0;
  for (size_t i = 1; i < n; i++)
    if ((samples[i - 1] < 0) != (samples[i] < 0))
      count++;
  return count;
}

void mask_motion(uint8_t *mask, const uint8_t *before, const uint8_t *after,
                 size_t n) {
  for (size_t i = 0; i < n; i++) {
    uint8_t change =
        before[i] > after[i] ? before[i] - after[i] : after[i] - before[i];
    mask[i] = change >= 25 ? 255 : 0;
  }
}

void reduce_once(uint32_t *out, const uint32_t *sums, size_t n,
                 uint32_t modulus) {
  for (size_t i = 0; i < n; i++)
    out[i] = sums[i] >= modulus ? sums[i] - modulus : sums[i];
}

bool same_ids(const uint64_t *a, const uint64_t *b, size_t n) {
  bool same = true;
  for (size_t i = 0; i < n; i++)
    if (a[i] != b[i])
      same = false;
  return same;
}

void occupied_slots(uint16_t *bits, const uint8_t *tags, size_t n) {
  for (; n >= 16; n -= 16, tags += 16) {
    unsigned group = 0;
    for (int slot = 15; slot >= 0; slot--)
      group = 2 * group + (tags[slot] < 0xFE);
    *bits++ = group;
  }
}

void fill_holes(uint16_t *out, const uint16_t *depth, const uint16_t *last,
                size_t n) {
  for (const uint16_t *end = depth + n; depth < end; depth++, last++, out++)
    if (!*depth)
      *out = *last;
}

size_t leading_silence(const int16_t *samples, size_t n, int16_t floor) {
  const int16_t *p = samples, *end = samples + n;
  while (p < end && *p > -floor && *p < floor)
    p++;
  return p - samples;
}

int compare_limbs(const uint32_t *a, const uint32_t *b, size_t n) {
  while (n--)
    if (a[n] != b[n])
      return a[n] > b[n] ? 1 : -1;
  return 0;
}
