// Checks that several builds of the loops agree, then times them in turns.
//
//     timer --list
//     timer NAME,NAME... LENGTH,LENGTH... ROUNDS LIBRARY...
//
// Prints a line for each loop, each length and each library with that loop:
//
//     NAME  KIND  LENGTH  LIBRARY  BEST-NANOSECONDS-PER-ELEMENT

#include "data.hpp"

#include <chrono>
#include <cmath>
#include <dlfcn.h>
#include <err.h>
#include <sstream>

namespace {

/// Long enough to dwarf the clock, short enough to fit between interrupts.
constexpr double SampleNanoseconds = 100'000;
/// Beyond two iterations of the widest unrolled loop, so every tail is checked.
constexpr size_t LongestCheckedPiece = 300;

struct Build {
  const char *library;
  void *function;
  double best = INFINITY;
};

/// The builds of one loop, racing at one length.
struct Race {
  Loop &loop;
  size_t length;
  std::vector<Build> builds;
};

std::vector<std::string> split(const char *list) {
  std::vector<std::string> items;
  std::istringstream stream(list);
  for (std::string item; std::getline(stream, item, ',');)
    items.push_back(item);
  return items;
}

std::vector<Build> findBuilds(const Loop &loop, char **libraries) {
  std::vector<Build> builds;
  for (; *libraries; ++libraries) {
    void *handle = dlopen(*libraries, RTLD_NOW);
    if (!handle)
      errx(1, "%s", dlerror());
    if (void *function = dlsym(handle, loop.name))
      builds.push_back({*libraries, function});
  }
  if (builds.empty())
    errx(1, "no library exports %s", loop.name);
  return builds;
}

void checkEqual(Loop &loop, const std::vector<Build> &builds, size_t length) {
  uint64_t expected = loop.check(builds[0].function, length);
  for (const Build &build : builds)
    if (loop.check(build.function, length) != expected)
      errx(1, "%s on %zu elements: %s and %s disagree", loop.name, length,
           builds[0].library, build.library);
}

double nanosecondsPerSweep(Race &race, const Build &build, int sweeps) {
  auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < sweeps; ++i)
    race.loop.sweep(build.function, race.length);
  std::chrono::duration<double, std::nano> elapsed =
      std::chrono::steady_clock::now() - start;
  return elapsed.count() / sweeps;
}

void runRound(Race &race) {
  std::shuffle(race.builds.begin(), race.builds.end(), generator);
  for (Build &build : race.builds) {
    // The first sweeps warm the caches and the branch predictor.
    double estimate = std::min(build.best, nanosecondsPerSweep(race, build, 4));
    int sweeps = std::ceil(SampleNanoseconds / estimate);
    build.best = std::min(build.best, nanosecondsPerSweep(race, build, sweeps));
  }
}

} // namespace

int main(int argc, char **argv) {
  Loops loops;
  addLoops(loops);
  if (argc == 2 && argv[1] == std::string_view("--list")) {
    for (auto &loop : loops)
      puts(loop->name);
    return 0;
  }
  if (argc < 5)
    errx(2, "usage: timer NAME,NAME... LENGTH,LENGTH... ROUNDS LIBRARY...");

  std::vector<std::string> names = split(argv[1]);
  std::vector<Race> races;
  for (auto &loop : loops) {
    if (!std::count(names.begin(), names.end(), loop->name))
      continue;
    std::vector<Build> builds = findBuilds(*loop, argv + 4);
    for (size_t length = 1; length <= LongestCheckedPiece; ++length)
      checkEqual(*loop, builds, length);
    for (const std::string &length : split(argv[2])) {
      races.push_back({*loop, std::stoul(length), builds});
      checkEqual(*loop, builds, races.back().length);
    }
  }

  // Rounds are outermost, so that a busy moment cannot spoil all of one race.
  for (int rounds = std::stoi(argv[3]); rounds > 0; --rounds)
    for (Race &race : races)
      runRound(race);

  for (const Race &race : races)
    for (const Build &build : race.builds)
      printf("%s\t%s\t%zu\t%s\t%g\n", race.loop.name, race.loop.kind,
             race.length, build.library, build.best / Elements);
}
