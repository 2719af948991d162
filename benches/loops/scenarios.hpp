// The ways in which a loop is called.

#pragma once

#include "loop.hpp"

#include <random>

/// Calls in an unpredictable sweep: more than a branch predictor can learn.
constexpr size_t RandomCalls = 16384;

/// Walks the arrays in pieces of `length` elements.
inline Scenario even(uint32_t length) {
  Scenario scenario;
  for (uint32_t start = 0; start < Elements; start += length)
    scenario.pieces.push_back(
        {start, std::min<uint32_t>(length, Elements - start)});
  return scenario;
}

/// As `even`, with a hit about every `period` elements.
inline Scenario evenWithHits(uint32_t length, uint32_t period) {
  std::minstd_rand random(length);
  Scenario scenario = even(length);
  for (uint32_t at = 0; (at += 1 + random() % (2 * period)) < Elements;)
    scenario.hits.push_back(at);
  return scenario;
}

/// Pieces of 1 to 15 elements.
inline Scenario tiny() {
  std::minstd_rand random;
  Scenario scenario;
  for (size_t i = 0; i < RandomCalls; ++i)
    scenario.pieces.push_back(
        {uint32_t(random() % (Elements - 15)), uint32_t(1 + random() % 15)});
  return scenario;
}

/// Long pieces with a hit among the `reach` elements at either end, so that
/// forward and backward searches both stop there.
inline Scenario stoppingWithin(uint32_t reach) {
  constexpr uint32_t Spacing = 16, Span = 125 * Spacing;
  std::minstd_rand random;
  Scenario scenario{.chained = true};
  for (uint32_t at = 0; at < Elements; at += Spacing)
    scenario.hits.push_back(at);
  for (size_t i = 0; i < RandomCalls; ++i) {
    uint32_t hit = (1 + random() % ((Elements - Span) / Spacing - 2)) * Spacing;
    uint32_t before = random() % reach, after = random() % reach;
    scenario.pieces.push_back({hit - before, before + Span + 1 + after});
  }
  return scenario;
}

struct NamedScenario {
  const char *name;
  Scenario scenario;
  /// The one kind of loop that it is for, if not for all.
  std::string_view kind = {};

  bool suits(const Loop &loop) const {
    return kind.empty() || kind == loop.kind;
  }
};

inline std::vector<NamedScenario> timedScenarios() {
  return {{"long", even(Elements)},
          {"short", even(100)},
          {"tiny", tiny()},
          {"fresh", {.pieces = {{0, Elements}}, .fresh = true}, "store"},
          {"near", stoppingWithin(16), "search"},
          {"first", stoppingWithin(1), "search"}};
}
