#include <stdint.h>
#include <stdio.h>

void pick(uint32_t *out, const uint16_t *depth_a, const uint32_t *a,
          const uint16_t *depth_b, const uint32_t *b);

static uint32_t out[1024], red[1024], blue[1024];
static uint16_t ramp[1024], wall[1024];

// A search, which LLVM by itself runs one pixel at a time.
__attribute__((noinline, used)) // Keeps it general, as in a library.
static int red_run(const uint32_t *pixels, int n) {
  for (int i = 0; i < n; i++)
    if (pixels[i] != 0xff0000)
      return i;
  return n;
}

// A red ramp runs into a blue wall, at a depth that only the run knows.
int main(int argc, char **argv) {
  for (int i = 0; i < 1024; i++) {
    red[i] = 0xff0000, ramp[i] = i * 64;
    blue[i] = 0x0000ff, wall[i] = 40000 / argc;
  }
  pick(out, ramp, red, wall, blue);
  printf("%d red pixels\n", red_run(out, 1024));
}
