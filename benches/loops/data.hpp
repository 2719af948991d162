// Seeded data for the loops.

#pragma once

#include "loop.hpp"

#include <limits>
#include <random>

inline std::mt19937_64 generator;

template <class T>
Array<T> uniform(T low = std::numeric_limits<T>::min(),
                 T high = std::numeric_limits<T>::max()) {
  using Distribution = std::conditional_t<
      std::is_floating_point_v<T>, std::uniform_real_distribution<double>,
      std::conditional_t<std::is_signed_v<T>,
                         std::uniform_int_distribution<int64_t>,
                         std::uniform_int_distribution<uint64_t>>>;
  Distribution distribution(low, high);
  Array<T> array;
  for (T &element : array)
    element = distribution(generator);
  return array;
}

template <class T> Array<T> filled(T value = {}) {
  Array<T> array;
  array.fill(value);
  return array;
}

/// `usual`, with about one element in `period` taken from `rare`.
template <class T>
Array<T> mixed(Array<T> usual, const Array<T> &rare, unsigned period) {
  for (size_t i = 0; i < Elements; ++i)
    if (generator() % period == 0)
      usual[i] = rare[i];
  return usual;
}

/// `array` with one odd element near its end. An any or all loop then does all
/// of its work, and still has both answers to give.
template <class T> Array<T> spoiled(Array<T> array, T odd) {
  array[Elements - 70] = odd;
  return array;
}

template <class T> Haystack<T> haystack(const Array<T> &array, T hit) {
  return {array, hit};
}

template <class T> Array<T> sorted(Array<T> array) {
  std::sort(array.begin(), array.end());
  return array;
}

inline Array<char> printable() { return uniform<char>(' ', '~'); }

/// Lines of printable ASCII, with a few bytes beyond it.
inline Array<char> text() {
  Array<char> lines = mixed(printable(), filled('\n'), 60);
  return mixed(lines, uniform<char>(-128, -1), 20);
}
