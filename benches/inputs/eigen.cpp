// Eigen is all templates, so this file instantiates its comparisons.

#include <Eigen/Core>
#include <cstdint>

template <class T> using View = Eigen::Map<Eigen::ArrayX<T>>;

template <class T> struct Comparisons {
  using V = View<T>;

  static long above(V &x, T limit) { return (x > limit).count(); }
  static long differing(V &x, V &y) { return (x != y).count(); }
  static void below(View<bool> &out, V &x, V &y) { out = x < y; }
  static void between(View<bool> &out, V &x, T min, T max) {
    out = (x >= min) && (x <= max);
  }
  static void gate(V &out, V &x, T limit) { out = (x > limit).select(x, T(0)); }
  static void choose(V &out, V &x, V &y, V &yes, V &no) {
    out = (x < y).select(yes, no);
  }
};

template struct Comparisons<int32_t>;
template struct Comparisons<uint8_t>;
template struct Comparisons<uint16_t>;
template struct Comparisons<uint32_t>;
template struct Comparisons<uint64_t>;
