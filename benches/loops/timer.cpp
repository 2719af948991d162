// Runs several builds of the loops. Each output line starts with a loop's name.
//
//     timer list
//     timer check NAME,NAME... LIBRARY...   fails if the builds disagree
//     timer once  NAME,NAME... LIBRARY...   one long call: NAME KIND HASH
//     timer time  NAME,NAME... LIBRARY...   NAME KIND SCENARIO LIBRARY BEST-NS

#include "data.hpp"
#include "scenarios.hpp"

#include <chrono>
#include <cinttypes>
#include <cmath>
#include <dlfcn.h>
#include <err.h>
#include <string>

namespace {

/// Long enough to dwarf the clock, short enough to fit between interrupts.
constexpr double SampleNanoseconds = 100'000;
constexpr int Rounds = 5;
/// Beyond two iterations of the widest unrolled loop, so every tail is checked.
constexpr size_t LongestCheckedPiece = 300;

struct Build {
  const char *library;
  void *function;
  double best = INFINITY;
};

struct Entrant {
  Loop &loop;
  std::vector<Build> builds;
};

/// The builds of one loop, racing in one scenario.
struct Race : Entrant {
  const NamedScenario &named;
};

std::vector<Build> findBuilds(const Loop &loop, char **libraries) {
  std::vector<Build> builds;
  for (; *libraries; ++libraries) {
    void *handle = dlopen(*libraries, RTLD_NOW);
    if (!handle)
      errx(1, "%s", dlerror());
    if (void *function = dlsym(handle, loop.name))
      builds.push_back({*libraries, function});
  }
  return builds;
}

uint64_t outcome(Loop &loop, const Build &build, const Scenario &scenario) {
  loop.prepare(scenario);
  uint64_t results = loop.sweep(build.function, scenario);
  return results * 31 + loop.digest();
}

void check(const std::vector<Entrant> &entrants) {
  auto checkEqual = [&](const Scenario &scenario, const std::string &label) {
    for (auto &[loop, builds] : entrants) {
      uint64_t expected = outcome(loop, builds[0], scenario);
      for (size_t i = 1; i < builds.size(); ++i)
        if (outcome(loop, builds[i], scenario) != expected)
          errx(1, "%s, %s: %s and %s disagree", loop.name, label.c_str(),
               builds[0].library, builds[i].library);
    }
  };
  for (const NamedScenario &named : timedScenarios())
    checkEqual(named.scenario, named.name);
  for (size_t length = 1; length <= LongestCheckedPiece; ++length)
    checkEqual(evenWithHits(length, length),
               "length " + std::to_string(length));
}

void once(const std::vector<Entrant> &entrants) {
  for (auto &[loop, builds] : entrants)
    printf("%s\t%s\t%" PRIx64 "\n", loop.name, loop.kind,
           outcome(loop, builds[0], even(Elements)));
}

double nanosecondsPerSweep(Race &race, const Build &build, int sweeps) {
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < sweeps; ++i)
    race.loop.sweep(build.function, race.named.scenario);
  std::chrono::duration<double, std::nano> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / sweeps;
}

double sample(Race &race, const Build &build) {
  // The first sweeps warm the caches and the branch predictor.
  double estimate = std::min(build.best, nanosecondsPerSweep(race, build, 3));
  if (!race.named.scenario.fresh)
    return nanosecondsPerSweep(race, build,
                               std::ceil(SampleNanoseconds / estimate));
  race.loop.shuffle(generator());
  return nanosecondsPerSweep(race, build, 1);
}

void runRound(Race &race) {
  race.loop.prepare(race.named.scenario);
  std::shuffle(race.builds.begin(), race.builds.end(), generator);
  for (Build &build : race.builds)
    build.best = std::min(build.best, sample(race, build));
}

void time(const std::vector<Entrant> &entrants) {
  std::vector<NamedScenario> scenarios = timedScenarios();
  std::vector<Race> races;
  for (const Entrant &entrant : entrants)
    for (const NamedScenario &named : scenarios)
      if (named.suits(entrant.loop))
        races.push_back({entrant, named});

  // Rounds are outermost, so that a busy moment cannot spoil all of one race.
  for (int round = 0; round < Rounds; ++round)
    for (Race &race : races)
      runRound(race);

  for (const Race &race : races)
    for (const Build &build : race.builds)
      printf("%s\t%s\t%s\t%s\t%g\n", race.loop.name, race.loop.kind,
             race.named.name, build.library, build.best);
}

} // namespace

int main(int argc, char **argv) {
  Loops loops;
  addLoops(loops);
  std::string_view action = argc > 1 ? argv[1] : "";
  if (action == "list") {
    for (auto &loop : loops)
      puts(loop->name);
    return 0;
  }
  if (argc < 4)
    errx(2, "usage: timer check|once|time NAME,NAME... LIBRARY...");

  std::string names = std::string(",") + argv[2] + ",";
  std::vector<Entrant> entrants;
  for (auto &loop : loops)
    if (names.find(std::string(",") + loop->name + ",") != names.npos)
      if (auto builds = findBuilds(*loop, argv + 3); !builds.empty())
        entrants.push_back({*loop, builds});

  if (action == "check")
    check(entrants);
  else if (action == "once")
    once(entrants);
  else if (action == "time")
    time(entrants);
  else
    errx(2, "no action is called %s", argv[1]);
}
