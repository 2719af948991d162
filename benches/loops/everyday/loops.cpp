// Ten everyday loops in C++, two of each kind. calls.cpp gives them their data.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>

extern "C" {

// Counts

size_t count_newlines(const char *text, size_t n) {
  return std::count(text, text + n, '\n');
}

size_t count_above(const float *values, size_t n, float limit) {
  return std::count_if(values, values + n, [=](float x) { return x > limit; });
}

// Thresholds

void gate(int16_t *out, const int16_t *samples, size_t n, int16_t floor) {
  std::transform(samples, samples + n, out,
                 [=](int16_t x) { return x >= floor ? x : 0; });
}

void leaky_relu(float *out, const float *in, size_t n) {
  std::transform(in, in + n, out,
                 [](float x) { return x >= 0 ? x : 0.01f * x; });
}

// Range checks

void hide_unprintable(char *out, const char *text, size_t n) {
  std::replace_copy_if(
      text, text + n, out, [](char c) { return c < ' ' || c > '~'; }, '.');
}

uint32_t sum_between(const uint32_t *prices, size_t n, uint32_t low,
                     uint32_t high) {
  return std::accumulate(prices, prices + n, 0u, [=](uint32_t sum, uint32_t x) {
    return low <= x && x <= high ? sum + x : sum;
  });
}

// Any and all

bool all_ten_bit(const uint16_t *samples, size_t n) {
  return std::all_of(samples, samples + n, [](uint16_t x) { return x < 1024; });
}

bool is_ascending(const int32_t *keys, size_t n) {
  bool ascending = true;
  for (size_t i = 1; i < n; ++i)
    ascending &= keys[i - 1] <= keys[i];
  return ascending;
}

// Conditional updates

void add_selected(int32_t *totals, const int32_t *amounts,
                  const uint8_t *selected, size_t n) {
  for (size_t i = 0; i < n; ++i)
    if (selected[i])
      totals[i] += amounts[i];
}

void keep_newest(uint64_t *seen, const uint64_t *stamps, size_t n) {
  for (size_t i = 0; i < n; ++i)
    seen[i] = std::max(seen[i], stamps[i]);
}
}
