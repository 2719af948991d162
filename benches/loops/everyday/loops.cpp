// Everyday loops in C++. calls.cpp gives them their data.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>

extern "C" {

// Counts

size_t count_newlines(const char *text, size_t n) {
  return std::count(text, text + n, '\n');
}

size_t count_above(const float *values, size_t n, float limit) {
  return std::count_if(values, values + n, [=](float x) { return x > limit; });
}

// Selects

void gate(int16_t *out, const int16_t *samples, size_t n, int16_t floor) {
  std::transform(samples, samples + n, out,
                 [=](int16_t x) { return x >= floor ? x : 0; });
}

void leaky_relu(float *out, const float *in, size_t n) {
  std::transform(in, in + n, out,
                 [](float x) { return x >= 0 ? x : 0.01f * x; });
}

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

void keep_newest(uint64_t *seen, const uint64_t *stamps, size_t n) {
  for (size_t i = 0; i < n; ++i)
    seen[i] = std::max(seen[i], stamps[i]);
}

// Any and all

bool is_clipped(const int16_t *samples, size_t n, int16_t peak) {
  bool clipped = false;
  for (int16_t sample : std::span(samples, n))
    clipped |= sample > peak;
  return clipped;
}

bool is_ascending(const int32_t *keys, size_t n) {
  bool ascending = true;
  for (size_t i = 1; i < n; ++i)
    ascending &= keys[i - 1] <= keys[i];
  return ascending;
}

// Conditional stores

void add_selected(int32_t *totals, const int32_t *amounts,
                  const uint8_t *selected, size_t n) {
  for (size_t i = 0; i < n; ++i)
    if (selected[i])
      totals[i] += amounts[i];
}

void patch_samples(int16_t *track, const int16_t *takes, size_t n) {
  for (int16_t take : std::span(takes, n)) {
    if (take > 0)
      *track = take;
    ++track;
  }
}

// Bitmaps

void sign_bits(uint32_t *bits, const float *weights, size_t n) {
  for (size_t word = 0; word < n / 32; ++word) {
    uint32_t signs = 0;
    for (unsigned bit = 0; bit < 32; ++bit)
      if (weights[32 * word + bit] > 0)
        signs |= 1u << bit;
    bits[word] = signs;
  }
}

void index_commas(uint64_t *bits, const char *text, size_t n) {
  for (std::string_view rest(text, n); rest.size() >= 64;
       rest.remove_prefix(64)) {
    uint64_t word = 0;
    for (int i = 0; i < 64; ++i)
      word += uint64_t(rest[i] == ',') << i;
    *bits++ = word;
  }
}

// Searches

bool all_ten_bit(const uint16_t *samples, size_t n) {
  return std::all_of(samples, samples + n, [](uint16_t x) { return x < 1024; });
}

size_t find_handle(const uint32_t *handles, size_t n, uint32_t handle) {
  return std::find(handles, handles + n, handle) - handles;
}

size_t common_prefix(const char *a, const char *b, size_t n) {
  return std::mismatch(a, a + n, b).first - a;
}

bool keys_sorted(const int32_t *keys, size_t n) {
  return std::is_sorted(keys, keys + n);
}
}
