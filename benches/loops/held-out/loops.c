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
