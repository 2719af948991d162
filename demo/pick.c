#include <stdint.h>

// For each of 1024 pixels, the colour of whichever layer is nearer.
__attribute__((noinline)) // Keeps it in sight under LTO.
void pick(uint32_t *restrict out, const uint16_t *depth_a, const uint32_t *a,
          const uint16_t *depth_b, const uint32_t *b) {
  for (int i = 0; i < 1024; i++) {
    uint32_t x = a[i], y = b[i];
    out[i] = depth_a[i] < depth_b[i] ? x : y;
  }
}
