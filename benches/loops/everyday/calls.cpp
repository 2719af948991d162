// What the everyday loops are called with.

#include "../data.hpp"

#include <cmath>

void addLoops(Loops &loops) {
  auto bytes = uniform<uint8_t>();
  auto words = uniform<uint16_t>();
  auto samples = uniform<int16_t>();
  auto floats = uniform<float>(-1, 1);
  auto stamps = uniform<uint64_t>();

  const char *kind = "count";
  loops.add<size_t>(kind, "count_mismatches", bytes,
                    mixed(bytes, uniform<uint8_t>(), 10), N);
  loops.add<int>(kind, "count_passing", uniform<int32_t>(0, 100), N, 60);
  loops.add<size_t>(kind, "count_newlines", text(), N);
  loops.add<size_t>(kind, "count_above", floats, N, 0.5f);
  loops.add<size_t>(kind, "count_chars", text(), N);
  loops.add<size_t>(kind, "count_saturated", words, N, uint16_t(60000));

  kind = "any/all";
  auto keys = sorted(uniform<int32_t>(0, 1 << 30));
  loops.add<bool>(kind, "is_opaque",
                  spoiled<uint8_t>(filled<uint8_t>(255), 254), N);
  loops.add<int>(kind, "any_out_of_bounds", spoiled(uniform(0u, 999u), 1000u),
                 N, 1000u);
  loops.add<bool>(kind, "is_clipped",
                  spoiled<int16_t>(uniform<int16_t>(-9000, 9000), 32000), N,
                  int16_t(30000));
  loops.add<bool>(kind, "is_ascending", spoiled(keys, -1), N);
  loops.add<bool>(kind, "has_control", spoiled(printable(), '\x1f'), N);
  loops.add<bool>(kind, "all_finite", spoiled(floats, INFINITY), N);

  kind = "pack";
  loops.add(kind, "dither_row", filled<uint8_t>(), bytes, uniform<uint8_t>(),
            N);
  loops.add(kind, "select_rows", filled<uint64_t>(), uniform(0, 999), N, 300);
  loops.add(kind, "sign_bits", filled<uint32_t>(), floats, N);
  loops.add(kind, "index_commas", filled<uint64_t>(), text(), N);
  loops.add(kind, "validity", filled<uint8_t>(), uniform<uint16_t>(0, 9), N,
            uint16_t(0));
  loops.add(kind, "later_than", filled<uint64_t>(), uniform<int64_t>(), N,
            int64_t(0));

  kind = "store";
  loops.add(kind, "blit_keyed", uniform<uint32_t>(),
            mixed(uniform<uint32_t>(), filled(0xFF00FFu), 4), N, 0xFF00FFu);
  loops.add(kind, "paint_masked", filled<uint8_t>(), bytes, N, uint8_t(7));
  loops.add(kind, "add_selected", filled<int32_t>(), uniform(-9, 9),
            uniform<uint8_t>(0, 1), N);
  loops.add(kind, "patch_samples", filled<int16_t>(), samples, N);
  loops.add(kind, "overlay", filled<char>(), mixed(printable(), filled(' '), 6),
            N);
  loops.add(kind, "copy_valid", filled<double>(), uniform<double>(-1, 9), N);

  kind = "search";
  auto letters = uniform('a', 'z');
  auto units = uniform<uint16_t>(0, 1023);
  loops.add<size_t>(kind, "find_escape", haystack(letters, '"'), N);
  loops.add<int>(kind, "index_of", haystack(uniform(1, 9999), 0), N, 0);
  loops.add<size_t>(kind, "significant_limbs",
                    haystack<uint64_t>(filled<uint64_t>(), 1), N);
  loops.add<bool>(kind, "all_close", haystack(floats, 9.f), floats, N, 0.01f);
  loops.add<bool>(kind, "all_ten_bit", haystack<uint16_t>(units, 1024), N);
  loops.add<size_t>(kind, "find_handle", haystack(uniform(8u), 7u), N, 7u);
  loops.add<size_t>(kind, "common_prefix", haystack(letters, '.'), letters, N);
  loops.add<bool>(kind, "keys_sorted", haystack(keys, INT32_MAX), N);
  loops.add<bool>(kind, "any_overdrawn",
                  haystack<int64_t>(uniform<int64_t>(0), -1), N);
  loops.add<size_t>(kind, "digits_length", haystack(uniform('0', '9'), ','), N);
  loops.add<size_t>(kind, "line_start", haystack(printable(), '\n'), N);
  loops.add<int>(kind, "compare_utf16", haystack<uint16_t>(units, 2000), units,
                 N);

  kind = "select";
  loops.add(kind, "binarize", filled<uint8_t>(), bytes, N, uint8_t(140));
  loops.add(kind, "drop_far", filled<uint16_t>(), words, N);
  loops.add(kind, "gate", filled<int16_t>(), samples, N, int16_t(500));
  loops.add(kind, "leaky_relu", filled<float>(), floats, N);
  loops.add(kind, "flag_slow", filled<bool>(), uniform<uint32_t>(0, 500), N,
            400u);
  loops.add(kind, "clear_expired", filled<uint64_t>(), stamps, N, stamps[0]);
  loops.add(kind, "to_lower", filled<char>(), text(), N);
  loops.add(kind, "mark_window", filled<uint8_t>(), samples, N, int16_t(-1000),
            int16_t(9000));
  loops.add(kind, "hide_unprintable", filled<char>(), text(), N);
  loops.add<uint32_t>(kind, "sum_between", uniform<uint32_t>(0, 1000), N, 200u,
                      700u);
  loops.add(kind, "mark_digits", filled<bool>(), text(), N);
  loops.add(kind, "replace_surrogates", filled<uint16_t>(), words, N);
  loops.add(kind, "tally_brighter", uniform<uint8_t>(), bytes,
            uniform<uint8_t>(), N);
  loops.add(kind, "keep_newest", uniform<uint64_t>(), stamps, N);
  loops.add(kind, "age_unchanged", uniform<uint16_t>(), words,
            mixed(words, uniform<uint16_t>(), 10), N);
}
