// Held out: do not tune the plugin to these loops.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string_view>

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

size_t count_outliers(const double *values, size_t n, double low, double high) {
  return std::count_if(values, values + n,
                       [=](double x) { return x < low || x > high; });
}

bool needs_surrogates(const uint32_t *points, size_t n) {
  return std::accumulate(
      points, points + n, false,
      [](bool seen, uint32_t point) { return seen | (point > 0xFFFF); });
}

void changed_cells(uint32_t *bits, const uint16_t *before,
                   const uint16_t *after, size_t n) {
  for (size_t row = 0; row + 32 <= n; row += 32) {
    uint32_t dirty = 0;
    for (size_t column = 0; column != 32; ++column)
      dirty |= before[row + column] == after[row + column] ? 0 : 1u << column;
    bits[row / 32] = dirty;
  }
}

size_t indentation(const char *line, size_t n) {
  return std::string_view(line, n).find_first_not_of(" \t");
}

size_t first_breach(const double *prices, size_t n, double stop) {
  return std::find_if(prices, prices + n,
                      [=](double price) { return price <= stop; }) -
         prices;
}
}
