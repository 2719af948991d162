// A loop under test: an exported function and the data that it is called with.

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <random>
#include <string_view>
#include <tuple>
#include <vector>

/// Elements in every array. Loops see them whole or in pieces.
constexpr size_t Elements = 16000;

template <class T> struct alignas(64) Array : std::array<T, Elements> {};

/// An array in which a search finds nothing until `hit` is put there.
template <class T> struct Haystack : Array<T> {
  T hit;
};

/// Stands for the length among a loop's arguments.
constexpr struct Length {
} N;

struct Piece {
  uint32_t start, length;
};

/// The calls that make up one sweep of a loop.
struct Scenario {
  std::vector<Piece> pieces;
  /// Where haystacks get their hits.
  std::vector<uint32_t> hits;
  /// Whether each call waits for the last one's result, as in a tokeniser.
  bool chained = false;
  /// Whether the data is shuffled before each sweep, so that none is learnt.
  bool fresh = false;
};

class Loop {
public:
  Loop(const char *kind, const char *name) : kind(kind), name(name) {}
  virtual ~Loop() = default;

  /// Restores the arrays, and puts the scenario's hits into them.
  virtual void prepare(const Scenario &scenario) = 0;
  /// Reorders all arrays alike, in a way that `seed` picks.
  virtual void shuffle(unsigned seed) = 0;
  /// Calls `function` on each piece; hashes the results.
  virtual uint64_t sweep(void *function, const Scenario &scenario) = 0;
  /// Hashes what is in the arrays.
  virtual uint64_t digest() const = 0;

  const char *const kind, *const name;
};

template <class Result, class... Arguments> class Call final : public Loop {
public:
  Call(const char *kind, const char *name, const Arguments &...arguments)
      : Loop(kind, name), original(arguments...), current(original) {}

  void prepare(const Scenario &scenario) override {
    current = original;
    std::apply([&](auto &...all) { (plant(all, scenario), ...); }, current);
  }

  void shuffle(unsigned seed) override {
    std::apply([&](auto &...all) { (shuffle(all, seed), ...); }, current);
  }

  uint64_t sweep(void *function, const Scenario &scenario) override {
    return scenario.chained ? sweep<true>(function, scenario.pieces)
                            : sweep<false>(function, scenario.pieces);
  }

  uint64_t digest() const override {
    uint64_t hash = 0;
    std::apply([&](auto &...all) { ((hash = hash * 31 + digest(all)), ...); },
               current);
    return hash;
  }

private:
  template <class T> static constexpr bool IsArray = requires(T t) { t[0]; };

  template <bool Chained>
  uint64_t sweep(void *function, const std::vector<Piece> &pieces) {
    static volatile uint64_t opaqueZero;
    uint64_t hash = 0, result = 0, zero = opaqueZero;
    for (Piece piece : pieces) {
      if constexpr (Chained)
        piece.start += result & zero;
      auto onPiece = [&](auto &...all) {
        return call(function, part(all, piece)...);
      };
      result = std::apply(onPiece, current);
      hash = hash * 3 + result;
    }
    return hash;
  }

  template <class... Ts> static uint64_t call(void *function, Ts... values) {
    auto *typed = reinterpret_cast<Result (*)(Ts...)>(function);
    if constexpr (std::is_void_v<Result>)
      return typed(values...), 0;
    else
      return typed(values...);
  }

  template <class T> static auto part(T &argument, Piece piece) {
    if constexpr (IsArray<T>)
      return &argument[piece.start];
    else if constexpr (std::is_same_v<T, Length>)
      return size_t(piece.length);
    else
      return argument;
  }

  template <class T> static void plant(T &argument, const Scenario &scenario) {
    if constexpr (requires { argument.hit; })
      for (uint32_t index : scenario.hits)
        argument[index] = argument.hit;
  }

  template <class T> static void shuffle(T &argument, unsigned seed) {
    if constexpr (IsArray<T>)
      std::shuffle(argument.begin(), argument.end(), std::minstd_rand(seed));
  }

  template <class T> static uint64_t digest(const T &argument) {
    if constexpr (IsArray<T>)
      return std::hash<std::string_view>()(
          {reinterpret_cast<const char *>(argument.data()),
           Elements * sizeof(argument[0])});
    else
      return 0;
  }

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
