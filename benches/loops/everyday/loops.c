// Everyday loops in C. calls.cpp gives them their data.

#include <math.h>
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

// Selects

void binarize(uint8_t *out, const uint8_t *grey, size_t n, uint8_t level) {
  for (size_t i = 0; i < n; i++)
    out[i] = grey[i] > level ? 255 : 0;
}

void drop_far(uint16_t *out, const uint16_t *depth, size_t n) {
  for (size_t i = 0; i < n; i++)
    out[i] = depth[i] > 40000 ? 0 : depth[i];
}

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

void tally_brighter(uint8_t *votes, const uint8_t *frame,
                    const uint8_t *background, size_t n) {
  for (size_t i = 0; i < n; i++)
    votes[i] += frame[i] > background[i];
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

// Conditional stores

void blit_keyed(uint32_t *screen, const uint32_t *sprite, size_t n,
                uint32_t key) {
  for (size_t i = 0; i < n; i++)
    if (sprite[i] != key)
      screen[i] = sprite[i];
}

void paint_masked(uint8_t *canvas, const uint8_t *mask, size_t n, uint8_t ink) {
  for (size_t i = 0; i < n; i++)
    if (mask[i] >= 128)
      canvas[i] = ink;
}

// Bitmaps

void dither_row(uint8_t *bits, const uint8_t *grey, const uint8_t *pattern,
                size_t n) {
  for (size_t i = 0; i < n / 8; i++) {
    uint8_t byte = 0;
    for (int j = 0; j < 8; j++)
      byte = byte << 1 | (grey[8 * i + j] > pattern[8 * i + j]);
    bits[i] = byte;
  }
}

void select_rows(uint64_t *bits, const int32_t *column, size_t n,
                 int32_t limit) {
  for (size_t i = 0; i < n; i += 64) {
    size_t rows = n - i < 64 ? n - i : 64;
    uint64_t word = 0;
    for (size_t j = 0; j < rows; j++)
      word |= (uint64_t)(column[i + j] < limit) << j;
    *bits++ = word;
  }
}

// Searches

size_t find_escape(const uint8_t *text, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (text[i] == '"' || text[i] == '\\' || text[i] < ' ')
      return i;
  return n;
}

int index_of(const int32_t *ids, size_t n, int32_t id) {
  for (int i = 0, count = n; i < count; i++)
    if (ids[i] == id)
      return i;
  return -1;
}

size_t significant_limbs(const uint64_t *limbs, size_t n) {
  while (n > 0 && limbs[n - 1] == 0)
    n--;
  return n;
}

bool all_close(const float *a, const float *b, size_t n, float tolerance) {
  for (size_t i = 0; i < n; i++)
    if (fabsf(a[i] - b[i]) > tolerance)
      return false;
  return true;
}
