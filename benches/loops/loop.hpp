// A loop under test: an exported function and the data that it is called with.

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <tuple>
#include <vector>

/// Elements in every array. Loops see them whole or in short pieces.
constexpr size_t Elements = 16000;

template <class T> struct alignas(64) Array : std::array<T, Elements> {};

/// Stands for the length among a loop's arguments.
constexpr struct Length {
} N;

class Loop {
public:
  Loop(const char *kind, const char *name) : kind(kind), name(name) {}
  virtual ~Loop() = default;

  /// Calls `function` on each piece of `length` elements; hashes the results.
  virtual uint64_t sweep(void *function, size_t length) = 0;
  /// Sweeps the original data; hashes the results and what is in the arrays.
  virtual uint64_t check(void *function, size_t length) = 0;

  const char *const kind, *const name;
};

template <class Result, class... Arguments> class Call final : public Loop {
public:
  Call(const char *kind, const char *name, const Arguments &...arguments)
      : Loop(kind, name), original(arguments...), current(original) {}

  uint64_t sweep(void *function, size_t length) override {
    uint64_t hash = 0;
    for (size_t start = 0; start < Elements; start += length) {
      size_t n = std::min(length, Elements - start);
      auto onPiece = [&](auto &...all) {
        return call(function, piece(all, start, n)...);
      };
      hash = hash * 31 + std::apply(onPiece, current);
    }
    return hash;
  }

  uint64_t check(void *function, size_t length) override {
    current = original;
    uint64_t hash = sweep(function, length);
    std::apply([&](auto &...all) { ((hash = hash * 31 + digest(all)), ...); },
               current);
    return hash;
  }

private:
  template <class... Ts> static uint64_t call(void *function, Ts... values) {
    auto *typed = reinterpret_cast<Result (*)(Ts...)>(function);
    if constexpr (std::is_void_v<Result>)
      return typed(values...), 0;
    else
      return typed(values...);
  }

  template <class T> static T *piece(Array<T> &array, size_t start, size_t) {
    return &array[start];
  }
  static size_t piece(Length, size_t, size_t n) { return n; }
  template <class T> static T piece(T scalar, size_t, size_t) { return scalar; }

  template <class T> static uint64_t digest(Array<T> &array) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<char *>(array.data()), Elements * sizeof(T)});
  }
  template <class T> static uint64_t digest(T) { return 0; }

  const std::tuple<Arguments...> original;
  std::tuple<Arguments...> current;
};

struct Loops : std::vector<std::unique_ptr<Loop>> {
  /// The types of `arguments` must be those of the function called `name`.
  template <class Result = void, class... Arguments>
  void add(const char *kind, const char *name, const Arguments &...arguments) {
    emplace_back(new Call<Result, Arguments...>(kind, name, arguments...));
  }
};

/// Defined by the calls.cpp of each set.
void addLoops(Loops &loops);
