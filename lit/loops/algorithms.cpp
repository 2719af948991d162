// The standard library's searches, with libstdc++'s loops that are unrolled by hand.
// RUN: env POLARITY_OPTIONS=report %clang -std=c++17 -O2 -march=x86-64-v3 -c %s -o %t 2>&1 | grep loops-search | FileCheck %s

// A name from the report, with or without its mangling, selects a function.
// RUN: env 'POLARITY_OPTIONS=report;functions=use::sorted+_ZN3use4findERKSt6vectorIiSaIiEEi' \
// RUN:   %clang -std=c++17 -O2 -march=x86-64-v3 -c %s -o %t 2>&1 | grep loops-search | count 2

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace use {
using Ints = const std::vector<int> &;

// CHECK: use::find(std::vector<int, {{.*}} [_ZN3use4findERKSt6vectorIiSaIiEEi]
auto find(Ints v, int k) { return std::find(v.begin(), v.end(), k); }

// CHECK: use::all(
bool all(Ints v) { return std::all_of(v.begin(), v.end(), [](int x) { return x > 0; }); }

// CHECK: use::mismatch(
auto mismatch(Ints a, Ints b) { return std::mismatch(a.begin(), a.end(), b.begin()).first; }

// CHECK: use::less(
bool less(Ints a, Ints b) { return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end()); }

// CHECK: use::sorted(
bool sorted(Ints v) { return std::is_sorted(v.begin(), v.end()); }

// CHECK: use::repeat(
auto repeat(Ints v) { return std::adjacent_find(v.begin(), v.end()); }

// CHECK: use::word(
auto word(std::string_view s) { return s.find_first_not_of(" \t\n"); }

// CHECK: use::escape(
void escape(std::string &out, std::string_view text) {
  for (char c : text)
    if (c == '<')
      out += "&lt;";
    else
      out += c;
}
} // namespace use
