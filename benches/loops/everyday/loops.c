// Ten everyday loops in C, two of each kind. calls.cpp gives them their data.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Counts

size_t count_mismatches(const uint8_t *a, const uint8_t *b, size_t n) {
  size_t count = 0;
  for (size_t i = 0; i < n; i++)
    count += a[i] != b[i];
  return count;
}

int count_passing(const int32_t *scores, size_t n, int32_t mark) {
  int count = 0;
  for (size_t i = 0; i < n; i++)
    if (scores[i] >= mark)
      count++;
  return count;
}

// Thresholds

void binarize(uint8_t *out, const uint8_t *grey, size_t n, uint8_t level) {
  for (size_t i = 0; i < n; i++)
    out[i] = grey[i] > level ? 255 : 0;
}

void drop_far(uint16_t *out, const uint16_t *depth, size_t n) {
  for (size_t i = 0; i < n; i++)
    out[i] = depth[i] > 40000 ? 0 : depth[i];
}

// Range checks

void to_lower(char *out, const char *text, size_t n) {
  for (size_t i = 0; i < n; i++) {
    char c = text[i];
    out[i] = c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c;
  }
}

void mark_window(uint8_t *mask, const int16_t *values, size_t n, int16_t low,
                 int16_t high) {
  for (size_t i = 0; i < n; i++)
    mask[i] = values[i] >= low && values[i] <= high;
}

// Any and all

bool is_opaque(const uint8_t *alpha, size_t n) {
  bool opaque = true;
  for (size_t i = 0; i < n; i++)
    opaque &= alpha[i] == 255;
  return opaque;
}

int any_out_of_bounds(const uint32_t *indices, size_t n, uint32_t size) {
  int found = 0;
  for (size_t i = 0; i < n; i++)
    if (indices[i] >= size)
      found = 1;
  return found;
}

// Conditional updates

void blit_keyed(uint32_t *screen, const uint32_t *sprite, size_t n,
                uint32_t key) {
  for (size_t i = 0; i < n; i++)
    if (sprite[i] != key)
      screen[i] = sprite[i];
}

void tally_brighter(uint8_t *votes, const uint8_t *frame,
                    const uint8_t *background, size_t n) {
  for (size_t i = 0; i < n; i++)
    votes[i] += frame[i] > background[i];
}
