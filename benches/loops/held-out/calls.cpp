// What the held-out loops are called with.

#include "../data.hpp"

void addLoops(Loops &loops) {
  const char *kind = "count";
  loops.add<unsigned>(kind, "count_zero_crossings", uniform<int16_t>(), N);
  loops.add<size_t>(kind, "count_gc", uniform('A', 'H'), N);

  kind = "threshold";
  loops.add(kind, "mask_motion", filled<uint8_t>(), uniform<uint8_t>(),
            uniform<uint8_t>(), N);
  loops.add(kind, "clip_highlights", filled<uint16_t>(), uniform<uint16_t>(), N,
            uint16_t(50000));

  kind = "range check";
  loops.add(kind, "rot13", filled<char>(), text(), N);
  loops.add(kind, "flag_errors", filled<bool>(), uniform(100u, 650u), N);

  kind = "any/all";
  auto ids = uniform<uint64_t>();
  loops.add<bool>(kind, "same_ids", ids, spoiled<uint64_t>(ids, 0), N);
  loops.add<bool>(kind, "fits_latin1",
                  spoiled<uint16_t>(uniform<uint16_t>(0, 255), 256), N);

  kind = "conditional update";
  loops.add(kind, "reduce_once", filled<uint32_t>(), uniform(0u, 6656u), N,
            3329u);
  loops.add(kind, "paint_nearer", filled<uint32_t>(), uniform<float>(0, 1),
            uniform<float>(0, 1), N, 0x336699u);
}
