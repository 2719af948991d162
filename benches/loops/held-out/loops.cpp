// Held out: do not tune the plugin to these loops.

#include <algorithm>
#include <cstddef>
#include <cstdint>

extern "C" {

void rot13(char *out, const char *text, size_t n) {
  std::transform(text, text + n, out, [](char c) -> char {
    if (c >= 'a' && c <= 'm')
      return c + 13;
    if (c >= 'n' && c <= 'z')
      return c - 13;
    return c;
  });
}

bool fits_latin1(const uint16_t *units, size_t n) {
  bool wide = false;
  for (size_t i = 0; i < n; ++i)
    wide |= units[i] > 0xFF;
  return !wide;
}

void paint_nearer(uint32_t *colours, const float *depths, const float *nearest,
                  size_t n, uint32_t colour) {
  for (size_t i = 0; i < n; ++i)
    if (depths[i] < nearest[i])
      colours[i] = colour;
}
}
