// What the held-out loops are called with.

#include "../data.hpp"

void addLoops(Loops &loops) {
  const char *kind = "count";
  loops.add<unsigned>(kind, "count_zero_crossings", uniform<int16_t>(), N);
  loops.add<size_t>(kind, "count_gc", uniform('A', 'H'), N);
  loops.add<size_t>(kind, "count_outliers", uniform(0., 1.), N, 0.05, 0.95);

  kind = "any/all";
  auto ids = uniform<uint64_t>();
  loops.add<bool>(kind, "same_ids", ids, spoiled<uint64_t>(ids, 0), N);
  loops.add<bool>(kind, "fits_latin1",
                  spoiled<uint16_t>(uniform<uint16_t>(0, 255), 256), N);
  loops.add<bool>(kind, "needs_surrogates",
                  spoiled(uniform(0u, 0xFFFFu), 0x1F600u), N);
  loops.add<bool>(kind, "all_in_stock",
                  spoiled<uint16_t>(uniform<uint16_t>(9, 99), 0),
                  uniform<uint16_t>(1, 9), N);

  kind = "pack";
  auto cells = uniform<uint16_t>();
  loops.add(kind, "occupied_slots", filled<uint16_t>(),
            mixed(uniform<uint8_t>(0, 127), filled<uint8_t>(255), 3), N);
  loops.add(kind, "changed_cells", filled<uint32_t>(), cells,
            mixed(cells, uniform<uint16_t>(), 10), N);
  loops.add(kind, "hot_pixels", filled<uint32_t>(), uniform(0.f, 1.f), N, 0.9f);

  kind = "store";
  loops.add(kind, "fill_holes", filled<uint16_t>(), uniform<uint16_t>(0, 19),
            cells, N);
  loops.add(kind, "paint_nearer", filled<uint32_t>(), uniform<float>(0, 1),
            uniform<float>(0, 1), N, 0x336699u);
  loops.add(kind, "mask_low_quality", uniform('A', 'H'),
            uniform<uint8_t>(0, 60), N, uint8_t(10));

  kind = "search";
  auto limbs = uniform(1u);
  loops.add<size_t>(kind, "leading_silence",
                    haystack<int16_t>(uniform<int16_t>(-9, 9), 900), N,
                    int16_t(50));
  loops.add<int>(kind, "compare_limbs", haystack(limbs, 0u), limbs, N);
  loops.add<size_t>(kind, "indentation", haystack(filled(' '), 'x'), N);
  loops.add<size_t>(kind, "first_breach", haystack(uniform(90., 110.), 50.), N,
                    80.);
  loops.add<size_t>(kind, "word_length", haystack(uniform('a', 'z'), ' '), N);
  loops.add<bool>(kind, "dominates", haystack(uniform(50u, 99u), 0u),
                  uniform(1u, 50u), N);

  kind = "select";
  loops.add(kind, "mask_motion", filled<uint8_t>(), uniform<uint8_t>(),
            uniform<uint8_t>(), N);
  loops.add(kind, "clip_highlights", filled<uint16_t>(), uniform<uint16_t>(), N,
            uint16_t(50000));
  loops.add(kind, "rot13", filled<char>(), text(), N);
  loops.add(kind, "flag_errors", filled<bool>(), uniform(100u, 650u), N);
  loops.add(kind, "reduce_once", filled<uint32_t>(), uniform(0u, 6656u), N,
            3329u);
}
